"""Build labelled windows from SHARP keywords and a flare list."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import DTypeLike

from sktime_flare._base.constraints import FRACTION_OR_ONE
from sktime_flare._utils.datetime_utils import to_seconds
from sktime_flare.datasets._dataset import (
    SHARP_CHANNELS,
    FlareDataset,
    Origin,
    assign_partitions,
    check_channels,
    check_dtype,
    format_years,
)
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.flares._catalog import FlareCatalog
from sktime_flare.datasets.flares._reading import FlareSource
from sktime_flare.datasets.flares._scale import SCALE, Scale, check_flare_threshold
from sktime_flare.datasets.sharp import _grid
from sktime_flare.datasets.sharp._history import HISTORY_CHANNELS, FlareHistory
from sktime_flare.datasets.sharp._keywords import Keywords, KeywordSource, read_keywords
from sktime_flare.datasets.sharp._regions import MapSource, NoaaNumbers, group_regions
from sktime_flare.datasets.sharp._selection import RegionWindows, select_covered_windows
from sktime_flare.datasets.sharp._unmatched_flares import match_flares
from sktime_flare.exceptions import DataQualityWarning


def load_sharp(
    keywords: KeywordSource,
    flares: FlareSource,
    harp_to_noaa: MapSource | None = None,
    *,
    channels: Sequence[str] = SHARP_CHANNELS,
    history: bool = False,
    window: Any = "12h",
    stride: Any = "1h",
    horizon: Any = "24h",
    lead: Any = "0h",
    flare_threshold: str = "M1.0",
    goes_scale: Scale | None = None,
    min_coverage: float = 0.8,
    cadence: Any = None,
    flares_from: Any = None,
    flares_until: Any = None,
    columns: Mapping[str, str] | None = None,
    dtype: DTypeLike = np.float64,
) -> FlareDataset:
    """Build labelled windows from a table of SHARP keywords and a flare list.

    A window is positive if a flare in its region peaks after its last step and within the horizon.
    Windows that the flare list does not cover are dropped, and counted in ``notes`` and in a
    ``DataQualityWarning``. If fewer than 10% remain, a ``ValueError`` is raised.

    Parameters
    ----------
    keywords : path, DataFrame or a list of them
        ``HARPNUM``, ``T_REC`` and the channels, as text, Parquet or a spreadsheet. Rows that fail
        ``QUALITY``, or contain only zeros, are treated as gaps.
    flares : path, DataFrame or a list of them
        Any source that ``load_flares`` accepts.
    harp_to_noaa : path, DataFrame or dict, optional
        JSOC's map. Without it, ``keywords`` must have the column ``NOAA_ARS``. If no HARP has
        several numbers, the windows that an unmatched flare could belong to are dropped.
    channels : sequence of str
        Keyword names. By default the paper's five, with TOTPOT instead of TOTBSQ.
    history : bool, default=False
        Add flare history channels, computed from the flares that have ended by each step.
    window, stride, horizon : str or timedelta
        ``window`` and ``stride`` are rounded to an integer number of steps.
    lead : str or timedelta, default="0h"
        The time between a window's last step and the start of its horizon.
    flare_threshold : str, default="M1.0"
        The minimum flare class for a positive label.
    goes_scale : {"legacy", "current"}, optional
        The scale of the labels. A legacy M1.0, as issued until December 2019, is a current M1.4.
        The default is legacy if all keywords precede that change and the flare list has the
        classes as issued, and otherwise current.
    min_coverage : float, default=0.8
        The minimum fraction of a window's steps that must have a row.
    cadence : str or timedelta, optional
        The interval between steps; by default, the most frequent interval between rows.
    flares_from, flares_until : str or datetime, optional
        The period in which the flare list is complete; by default from its first flare to its
        last, or the days of the reports. A quiet interval that is too long for the surrounding
        flare rate is still treated as a coverage gap.
    columns : dict, optional
        The flare list's columns, as in ``load_flares``.
    dtype : float32 or float64
    """
    channel_names = check_channels(channels)
    dtype = check_dtype(dtype)
    FRACTION_OR_ONE.check("min_coverage", min_coverage)
    SCALE.check("goes_scale", goes_scale)
    threshold = check_flare_threshold(flare_threshold)
    catalog = FlareCatalog(flares, columns, flares_from, flares_until)
    catalog.flares.require_regions()
    keyword_rows = read_keywords(keywords, channel_names, harp_to_noaa)
    if cadence is None:
        cadence_seconds = _grid.require_cadence(keyword_rows)
    else:
        cadence_seconds = to_seconds(cadence, "cadence")
    rule = WindowRule(
        cadence_seconds=cadence_seconds,
        n_steps=_convert_to_steps(window, "window", cadence_seconds),
        horizon_seconds=to_seconds(horizon, "horizon"),
        flare_threshold=threshold,
        min_coverage=min_coverage,
        history=bool(history),
        goes_scale=goes_scale or catalog.flares.infer_scale(keyword_rows.last_time),
        lead_seconds=to_seconds(lead, "lead", minimum=0),
    )
    matching = match_flares(keyword_rows, catalog.to_scale(rule))
    matching.check_noaa_numbers()

    stride_steps = _convert_to_steps(stride, "stride", cadence_seconds)
    regions, alignment_notes = _find_windows(keyword_rows, rule, stride_steps)
    regions, coverage_notes = select_covered_windows(regions, keyword_rows, catalog, rule)
    noaa_by_harp = keyword_rows.region_map.noaa
    meta = _build_metadata(regions, noaa_by_harp, catalog, rule)
    complete_from = catalog.estimate_complete_class(meta["end"].to_numpy("datetime64[s]"))
    rule = replace(rule, complete_from=complete_from)
    pa.default_memory_pool().release_unused()  # free the parser's memory before allocating X
    notes = [
        *coverage_notes,
        *matching.describe_unmatched_flares(),
        *keyword_rows.notes,
        *alignment_notes,
    ]
    if notes:
        warnings.warn(" ".join(notes), DataQualityWarning, stacklevel=2)
    flare_history = FlareHistory(catalog.flares) if rule.history else None
    return FlareDataset(
        y=meta.pop("y").to_numpy(int),
        groups=group_regions(meta["region"].to_numpy(), noaa_by_harp),
        X=_build_panel(regions, keyword_rows, flare_history, rule.n_steps, dtype),
        channels=channel_names + HISTORY_CHANNELS if rule.history else channel_names,
        meta=meta,
        name=f"SHARP {format_years(meta[['start', 'end']].to_numpy())}",
        rule=rule,
        notes=notes,
        origin=Origin(catalog, meta[["region", "end"]]),
    )


def _convert_to_steps(duration: Any, parameter_name: str, cadence_seconds: int) -> int:
    return max(1, round(to_seconds(duration, parameter_name) / cadence_seconds))


def _find_windows(
    keywords: Keywords, rule: WindowRule, stride_steps: int
) -> tuple[list[RegionWindows], list[str]]:
    """Return each region's windows that satisfy ``min_coverage``, and notes on unused rows."""
    is_table_cadence = rule.cadence_seconds == keywords.cadence
    requires_alignment = not is_table_cadence or max(rule.n_steps, stride_steps) > 1
    grid_cadence = rule.cadence if requires_alignment else None
    regions = []
    n_aligned_rows = 0
    n_sparse_regions = 0
    for _, rows in _grid.iter_region_slices(keywords):
        grid = _grid.build_lifetime_grid(keywords, rows, grid_cadence)
        has_row = grid.has_row
        n_aligned_rows += int(has_row.sum())
        row_counts = _grid.count_per_window(has_row, rule.n_steps)[::stride_steps]
        start_steps = stride_steps * np.flatnonzero(row_counts >= rule.min_rows)
        if len(start_steps):
            regions.append(RegionWindows(grid, start_steps))
        elif len(row_counts) and not (has_row[1:] & has_row[:-1]).any():
            n_sparse_regions += 1
    interval = f"{rule.cadence_seconds / 60:g} minutes"
    if not regions:
        raise ValueError(
            f"No region has a window with at least {rule.min_rows} of {rule.n_steps} rows at "
            f"intervals of {interval}."
        )
    regions.sort(key=lambda region: (assign_partitions(region.grid.times[0]), region.grid.harp))
    notes = []
    n_unaligned_rows = len(keywords.time) - n_aligned_rows
    if is_table_cadence and n_unaligned_rows:
        notes.append(
            f"{n_unaligned_rows:,} rows are ignored, because another row is nearer to their step."
        )
    if n_sparse_regions:
        notes.append(
            f"{n_sparse_regions:,} HARPs have no window, because the intervals between their rows "
            f"exceed {interval}."
        )
    return regions, notes


def _build_panel(
    regions: list[RegionWindows],
    keywords: Keywords,
    history: FlareHistory | None,
    n_steps: int,
    dtype: np.dtype,
) -> np.ndarray:
    """Return the dataset's ``X``."""
    stop_indices = np.cumsum([len(region.start_steps) for region in regions])
    n_channels = len(keywords.values)
    if history is not None:
        n_channels += len(HISTORY_CHANNELS)
    X = np.empty((stop_indices[-1], n_channels, n_steps), dtype)
    for (grid, start_steps), stop in zip(regions, stop_indices, strict=True):
        values = grid.build_channels(keywords, history, keywords.region_map.noaa.get(grid.harp, []))
        X[stop - len(start_steps) : stop] = _grid.extract_windows(values, start_steps, n_steps)
    return X


def _build_metadata(
    regions: list[RegionWindows], noaa_by_harp: NoaaNumbers, catalog: FlareCatalog, rule: WindowRule
) -> pd.DataFrame:
    """Return the dataset's ``meta``, with the labels in an additional column ``y``."""
    tables = []
    for grid, start_steps in regions:
        end_times = grid.times[start_steps + rule.n_steps - 1]
        tables.append(
            {
                "region": np.full(len(start_steps), grid.harp),
                "partition": np.full(len(start_steps), assign_partitions(grid.times[0])),
                "start": grid.times[start_steps].astype("datetime64[us]"),
                "end": end_times.astype("datetime64[us]"),
                **catalog.compute_labels(end_times, rule, noaa_by_harp.get(grid.harp, [])),
            }
        )
    return pd.DataFrame(
        {column: np.concatenate([table[column] for table in tables]) for column in tables[0]}
    )
