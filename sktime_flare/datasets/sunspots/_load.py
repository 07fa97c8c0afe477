"""Build labelled region-days from sunspot reports and a flare list."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import to_seconds
from sktime_flare.datasets._dataset import (
    FlareDataset,
    Origin,
    assign_balanced_partitions,
    check_channels,
    format_years,
)
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.flares._arrays import ALL_TIME
from sktime_flare.datasets.flares._catalog import FlareCatalog
from sktime_flare.datasets.flares._reading import FlareSource
from sktime_flare.datasets.flares._scale import SCALE, Scale, check_flare_threshold
from sktime_flare.datasets.sunspots._catalog import SunspotCatalog
from sktime_flare.datasets.sunspots._channels import (
    HISTORY_CHANNELS,
    REPORT_CHANNELS,
    compute_channels,
)
from sktime_flare.datasets.sunspots._labels import check_region_numbers, find_label_errors
from sktime_flare.datasets.sunspots._reading import SunspotSource
from sktime_flare.datasets.sunspots._windows import build_region_windows, find_step_reports
from sktime_flare.exceptions import DataQualityWarning

_CADENCE_SECONDS = 86400
_MAX_STEPS = 30  # twice the time for which a region is visible


def load_sunspots(
    reports: SunspotSource,
    flares: FlareSource,
    goes_scale: Scale | None = None,
    *,
    channels: Sequence[str] | None = None,
    history: bool = True,
    window: Any = "8D",
    horizon: Any = "24h",
    lead: Any = "0h",
    flare_threshold: str = "M1.0",
    flares_from: Any = None,
    flares_until: Any = None,
    columns: Mapping[str, str] | None = None,
) -> FlareDataset:
    """Build one window for each region in each of NOAA's daily Solar Region Summaries.

    A window has daily steps, and ends at 00:00 UTC of its report's date, so the default label is
    that UTC day's. A day on which the region is not listed is a gap. Windows that the flare list
    does not cover are dropped, as in ``load_sharp``.

    Parameters
    ----------
    reports : path, DataFrame or a list of them
        Raw reports, directories or yearly archives of them, SWPC's ``solar_regions.json``, or
        tables like that of ``fetch_sunspots``. A corrupt report is skipped, with a note.
    flares : path, DataFrame or a list of them
        Any source that ``load_flares`` reads, with NOAA region numbers.
    goes_scale : {"legacy", "current"}, optional
        The scale of the labels. By default legacy if the reports end before December 2019 and the
        list has the classes as issued, and otherwise current.
    channels : sequence of str, optional
        A selection of the channels that are derived from the reports; by default all.
    history : bool, default=True
        Add flare history channels, computed from the flares that have ended by each step.
    window : str or timedelta, default="8D"
        Rounded to an integer number of days, from 1 to 30.
    horizon : str or timedelta, default="24h"
    lead : str or timedelta, default="0h"
        The time from a window's end to its horizon. Days 2 and 3 are ``"24h"`` and ``"48h"``.
    flare_threshold : str, default="M1.0"
        The minimum flare class for a positive label.
    flares_from, flares_until, columns : optional
        As in ``load_sharp``.

    Returns
    -------
    FlareDataset
        Its groups are five-digit NOAA numbers, and ``meta`` also has ``latitude``, ``longitude``
        (positive to the west) and ``mcintosh``. Its five partitions are consecutive ranges of
        regions, with similar numbers of positive windows.

    Examples
    --------
    >>> from sktime_flare.datasets import make_sunspot_tables
    >>> load_sunspots(*make_sunspot_tables(1, random_state=0)).X.shape[1:]
    (21, 8)
    """
    SCALE.check("goes_scale", goes_scale)
    channel_names = _select_channels(channels) + (HISTORY_CHANNELS if history else [])
    rule = WindowRule(
        cadence_seconds=_CADENCE_SECONDS,
        n_steps=_count_steps(window),
        horizon_seconds=to_seconds(horizon, "horizon"),
        flare_threshold=check_flare_threshold(flare_threshold),
        min_coverage=0,
        history=bool(history),
        lead_seconds=to_seconds(lead, "lead", minimum=0),
        sunspots=True,
    )
    catalog = FlareCatalog(flares, columns, flares_from, flares_until)
    catalog.flares.require_regions()
    sunspot_catalog = SunspotCatalog(reports)
    rule = replace(
        rule, goes_scale=goes_scale or catalog.flares.infer_scale(sunspot_catalog.dates[-1])
    )

    step_reports = find_step_reports(
        sunspot_catalog, sunspot_catalog.dates, np.array([ALL_TIME[1]]), rule
    )
    rows = sunspot_catalog.rows[
        sunspot_catalog.rows["report"].isin(step_reports[:, -1])
    ]  # not if corrected
    if rows.empty:
        raise ValueError("The sunspot reports list no region with spots.")
    rows = rows.sort_values("region", kind="stable")
    ends, regions = rows["date"].to_numpy(), rows["region"].to_numpy()
    reasons = find_label_errors(catalog, ends, regions, rule, with_history=rule.history)
    notes = [
        *catalog.describe_dropped_windows(reasons),
        *check_region_numbers(sunspot_catalog, catalog, rule),
        *sunspot_catalog.notes,
    ]
    if notes:
        warnings.warn(" ".join(notes), DataQualityWarning, stacklevel=2)
    rows = rows[reasons == ""]
    ends, regions = rows["date"].to_numpy(), rows["region"].to_numpy()
    rule = replace(rule, complete_from=catalog.estimate_complete_class(ends))

    labels = catalog.compute_region_labels(ends, rule, regions)
    y = labels.pop("y").astype(int)
    meta = pd.DataFrame(
        {
            "region": regions,
            "partition": assign_balanced_partitions(regions, y),
            "start": (ends - rule.span).astype("datetime64[us]"),
            "end": ends.astype("datetime64[us]"),
            **labels,
            **{name: rows[name].array for name in ("latitude", "longitude", "mcintosh")},
        }
    )
    values = compute_channels(sunspot_catalog, catalog.flares if history else None, channel_names)
    return FlareDataset(
        X=build_region_windows(sunspot_catalog, values, step_reports[rows["report"]], regions),
        y=y,
        channels=channel_names,
        groups=regions,
        meta=meta,
        name=f"sunspot regions {format_years(ends)}",
        rule=rule,
        notes=notes,
        origin=Origin(catalog, meta[["region", "end"]]),
    )


def _select_channels(channels: Sequence[str] | None) -> list[str]:
    names = check_channels(REPORT_CHANNELS if channels is None else channels)
    if not set(names) <= set(REPORT_CHANNELS):
        raise ValueError(f"channels must be among {', '.join(REPORT_CHANNELS)}, got {names}.")
    return names


def _count_steps(window: Any) -> int:
    n_steps = round(to_seconds(window, "window") / _CADENCE_SECONDS)
    if not 1 <= n_steps <= _MAX_STEPS:
        raise ValueError(f"window must be from 1 to {_MAX_STEPS} days, like '8D', got {window!r}.")
    return n_steps
