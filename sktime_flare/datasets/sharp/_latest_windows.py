"""Build each region's latest window at each forecast time, or a note on why it has none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import HOUR, to_seconds
from sktime_flare.datasets._dataset import FlareDataset
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.flares import _region_history
from sktime_flare.datasets.flares._catalog import FlareCatalog
from sktime_flare.datasets.sharp import _grid
from sktime_flare.datasets.sharp._history import HISTORY_CHANNELS, LOOKBACK, FlareHistory
from sktime_flare.datasets.sharp._keywords import Keywords
from sktime_flare.datasets.sharp._regions import group_regions, group_rows_by_noaa
from sktime_flare.datasets.sharp._selection import find_label_errors
from sktime_flare.datasets.sharp._unmatched_flares import (
    SECONDARY_NUMBER_REASON,
    find_histories_with_unmatched_flares,
    match_flares,
)

# After an outage, a few recent rows have more skill than the last complete window. The limit is
# the longest outage measured, 24 hours, plus the 12 hours until the next complete window.
MAX_OUTAGE = 36 * HOUR
_MIN_ROWS_AFTER_OUTAGE = 5
MAX_AGE = "4h"  # near-real-time keywords have a latency of one to two hours
_COLUMN_DTYPES: dict[str, Any] = {
    "time": "datetime64[s]",
    "region": int,
    "noaa": object,
    "end": "datetime64[s]",
    "note": object,
    "has_window": bool,
}


@dataclass
class LatestWindows:
    """The input of region forecasts.

    Attributes
    ----------
    regions : DataFrame
        One row for each time and each region that is not stale at that time: ``time``, ``region``,
        ``noaa``, ``end``, ``note`` and ``has_window``. Rows that forecast the same flares have the
        same ``group``.
    X : ndarray of shape (n_windows, n_channels, n_steps)
        The windows of the rows in which ``has_window`` is true.
    """

    regions: pd.DataFrame
    X: np.ndarray


class RegionArchive:
    """Point-in-time queries on parsed keyword tables."""

    def __init__(
        self,
        keywords: Keywords,
        catalog: FlareCatalog | None,
        channels: Sequence[str],
        rule: WindowRule,
        max_age: Any,
    ) -> None:
        self._max_age = np.timedelta64(to_seconds(max_age, "max_age"), "s")
        self._catalog = catalog
        self._rule = rule
        self._n_channels = len(channels)
        self._keyword_channels = channels[: -len(HISTORY_CHANNELS)] if rule.history else channels
        self._keywords = keywords
        table_cadence = _grid.require_cadence(self._keywords)
        if rule.cadence_seconds % table_cadence:
            raise ValueError(
                f"The model requires a row every {rule.cadence_seconds // 60} minutes, "
                f"but the cadence of the keywords is {table_cadence // 60} minutes."
            )
        self._history = FlareHistory(catalog.flares) if catalog and rule.history else None
        self._rows_by_harp = dict(_grid.iter_region_slices(self._keywords))
        self.period = self._keywords.first_times.min(), self._keywords.last_time
        self.notes = self._keywords.notes

    def build_windows(self, times: np.ndarray) -> LatestWindows:
        """Build the windows at the sorted ``times``, using no data after each forecast time."""
        batches = [
            batch for harp in self._rows_by_harp for batch in self._iter_region_batches(harp, times)
        ]
        columns = {
            name: np.concatenate([np.empty(0, dtype), *(batch[name] for batch in batches)])
            for name, dtype in _COLUMN_DTYPES.items()
        }
        regions = pd.DataFrame(columns).astype({"noaa": "str", "note": "str"})
        empty_panel = np.empty((0, self._n_channels, self._rule.n_steps))
        X = np.concatenate([empty_panel, *(batch["X"] for batch in batches)])
        groups = group_rows_by_noaa(regions["time"], regions["noaa"])
        return LatestWindows(regions.assign(group=groups), X)

    def find_stale_regions(self, time: np.datetime64) -> pd.DataFrame:
        """Return the regions that have rows before ``time``, but no usable row in ``max_age``."""
        keywords = self._keywords
        stale_regions = []
        for harp in keywords.all_harps[keywords.first_times <= time].tolist():
            row_times = keywords.time[self._rows_by_harp.get(harp, slice(0))]
            row_times = row_times[: row_times.searchsorted(time, "right")]
            if len(row_times):
                end_time = row_times[-1]
                if time - end_time <= self._max_age:
                    continue
                note = f"stale: last row {(time - end_time) / HOUR:.1f} h ago"
            else:
                end_time = np.datetime64("NaT", "s")
                note = "no usable rows"
            ((_, noaa_numbers),) = keywords.region_map.iter_noaa_numbers(harp, np.array([time]))
            stale_regions.append((harp, _format_noaa_numbers(noaa_numbers), end_time, note))
        dtypes = {"region": int, "noaa": "str", "end": "datetime64[s]", "note": "str"}
        return pd.DataFrame(stale_regions, columns=list(dtypes)).astype(dtypes)

    def find_history_errors(self, regions: pd.DataFrame) -> pd.Series:
        """Return an error message for each forecast time whose flare history is incomplete."""
        times, starts, ends = self._compute_history_periods(regions)
        if self._catalog is None or not len(times):
            return pd.Series(index=times, dtype=object)
        self._catalog.flares.require_regions()
        if not self._keywords.region_map.is_specified:
            raise ValueError(
                "Flare history requires each HARP's NOAA numbers. Include the keyword NOAA_ARS, or "
                "pass a map that contains these HARPs as `harp_to_noaa`."
            )
        error_messages = _region_history.find_history_errors(
            self._catalog, starts, ends, self._rule.complete_from
        )
        windows = regions[regions["has_window"]]
        harps, end_times = windows["region"].to_numpy(), windows["end"].to_numpy()
        history_starts = end_times - self._rule.span - LOOKBACK
        has_unmatched_flare = find_histories_with_unmatched_flares(
            self._keywords.region_map, self._catalog.flares, harps, history_starts, end_times
        )
        is_affected = times.isin(windows["time"][has_unmatched_flare]) & (error_messages == "")
        error_messages[is_affected] = f"The flare history is uncertain: {SECONDARY_NUMBER_REASON}."
        return pd.Series(error_messages, times, object)[error_messages != ""]

    def get_history_notes(self, regions: pd.DataFrame) -> list[str]:
        """Return notes on the flare history of the windows at a single forecast time."""
        times, starts, ends = self._compute_history_periods(regions)
        if self._catalog is None or not len(times):
            return []
        return _region_history.get_history_notes(self._catalog, starts, ends)

    def compute_outcomes(self, regions: pd.DataFrame, rule: WindowRule) -> pd.DataFrame:
        """Return each row's ``observed`` label (NA if unknown), ``flared_before`` and ``group``.

        Outcomes may use later data, so ``group`` links HARPs with a common NOAA number at any time.
        """
        catalog, keywords = self._catalog, self._keywords
        assert catalog is not None
        catalog.flares.require_regions()
        match_flares(keywords, catalog.to_scale(rule)).check_noaa_numbers()
        harps, end_times = regions["region"].to_numpy(), regions["end"].to_numpy()
        noaa_by_harp = keywords.region_map.noaa
        observed, flared_before = np.zeros((2, len(harps)), bool)
        for harp, indices in regions.groupby("region").indices.items():
            labels = catalog.compute_labels(end_times[indices], rule, noaa_by_harp.get(harp, []))
            observed[indices] = labels["y"]
            flared_before[indices] = labels["flared_before"]
        has_label = find_label_errors(harps, end_times, keywords, catalog, rule) == ""
        return pd.DataFrame(
            {
                "observed": pd.Series(observed, dtype="Int64").where(has_label),
                "flared_before": flared_before,
                "group": group_regions(harps, noaa_by_harp),
            }
        )

    def _compute_history_periods(
        self, regions: pd.DataFrame
    ) -> tuple[pd.Index, np.ndarray, np.ndarray]:
        """Return the forecast times that use flare history, and its start and end for each."""
        uses_history = regions["has_window"] & self._rule.history
        ends_by_time = regions[uses_history].groupby("time")["end"]
        earliest_ends, latest_ends = ends_by_time.min(), ends_by_time.max()
        starts = earliest_ends.to_numpy() - self._rule.span - LOOKBACK
        return earliest_ends.index, starts, latest_ends.to_numpy()

    def _iter_region_batches(self, harp: int, times: np.ndarray) -> Iterator[dict[str, np.ndarray]]:
        """Yield a region's windows, in batches with the same NOAA numbers and grid phase."""
        rows = self._rows_by_harp[harp]
        row_times = self._keywords.time[rows]
        start = times.searchsorted(row_times[0])
        stop = times.searchsorted(row_times[-1] + self._max_age, "right")
        times = times[start:stop]
        if not len(times):
            return
        end_rows = rows.start + row_times.searchsorted(times, "right") - 1
        is_current = times - self._keywords.time[end_rows] <= self._max_age
        times, end_rows = times[is_current], end_rows[is_current]
        # A window is aligned to its last row, so windows with the same phase can use one grid.
        phases = self._keywords.time[end_rows].astype(int) % self._rule.cadence_seconds
        for time_mask, noaa_numbers in self._keywords.region_map.iter_noaa_numbers(harp, times):
            for phase in np.unique(phases[time_mask]):
                batch_mask = time_mask & (phases == phase)
                batch = self._build_batch(harp, noaa_numbers, end_rows[batch_mask])
                yield {"time": times[batch_mask], **batch}

    def _build_batch(
        self, harp: int, noaa_numbers: list[int], end_rows: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return the windows that end at the row indices ``end_rows``, and their metadata."""
        rule, keywords = self._rule, self._keywords
        end_times = keywords.time[end_rows]
        # Extend the grid backwards, to find the last complete window before an outage.
        n_outage_steps = int(MAX_OUTAGE // rule.cadence)
        start_steps = n_outage_steps + (end_times - end_times[0]) // rule.cadence
        step_offsets = np.arange(start_steps[-1] + rule.n_steps) - n_outage_steps
        grid_times = end_times[0] - rule.span + rule.cadence * step_offsets
        grid = _grid.align_rows(keywords, self._rows_by_harp[harp], grid_times, rule.cadence)
        values = grid.build_channels(keywords, self._history, noaa_numbers)

        has_window, notes = self._assess_coverage(values, start_steps, n_outage_steps)
        if rule.history and self._catalog and self._catalog.flares.is_ambiguous.any():
            starts = end_times - rule.span - LOOKBACK
            is_ambiguous = self._catalog.find_ambiguous_history(starts, end_times, noaa_numbers)
            notes[is_ambiguous] = "a recent flare has no readable time or class"
            has_window &= ~is_ambiguous
        for note_mask, note in (
            (keywords.is_near_limb[end_rows], "near the limb, where keywords are unreliable"),
            (np.full(len(end_times), not noaa_numbers), "no NOAA number"),
        ):
            notes[note_mask & (notes != "")] += "; "
            notes[note_mask] += note
        return {
            "region": np.full(len(end_times), harp),
            "noaa": np.full(len(end_times), _format_noaa_numbers(noaa_numbers), object),
            "end": end_times,
            "note": notes,
            "has_window": has_window,
            "X": _grid.extract_windows(values, start_steps[has_window], rule.n_steps),
        }

    def _assess_coverage(
        self, values: np.ndarray, start_steps: np.ndarray, n_outage_steps: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return whether each window has enough rows for a forecast, and a note if incomplete."""
        rule, channels = self._rule, self._keyword_channels
        row_counts = _grid.count_per_window(~np.isnan(values[: len(channels)]), rule.n_steps)
        is_complete = row_counts.min(axis=0) >= rule.min_rows
        n_complete_windows = _grid.count_per_window(is_complete, n_outage_steps + 1)
        was_recently_complete = n_complete_windows[start_steps - n_outage_steps] > 0
        row_counts, is_complete = row_counts[:, start_steps], is_complete[start_steps]
        min_row_counts = row_counts.min(axis=0)
        is_after_outage = was_recently_complete & (min_row_counts >= _MIN_ROWS_AFTER_OUTAGE)

        notes = np.full(len(start_steps), "", object)
        for index in np.flatnonzero(~is_complete):
            if is_after_outage[index]:
                notes[index] = f"after an outage: {min_row_counts[index]} of {rule.n_steps} rows"
            else:
                notes[index] = _describe_low_coverage(row_counts[:, index], channels, rule)
        return is_complete | is_after_outage, notes


def select_latest_windows(
    data: FlareDataset, channels: Sequence[str], rule: WindowRule
) -> LatestWindows:
    """Select each region's latest window from ``data``, regardless of its age."""
    missing_channels = [channel for channel in channels if channel not in data.channels]
    if missing_channels:
        raise ValueError(
            f"The dataset has no channel {missing_channels[0]}, which the model requires. "
            f"Available channels: {', '.join(data.channels)}."
        )
    if (data.rule.cadence_seconds, data.X.shape[2]) != (rule.cadence_seconds, rule.n_steps):
        raise ValueError(
            f"The model requires {rule.n_steps} steps of {rule.cadence_seconds} s, but the dataset "
            f"has {data.X.shape[2]} steps of {data.rule.cadence_seconds} s."
        )
    meta = data.meta.reset_index(drop=True)
    end_times = meta["end"].to_numpy("datetime64[s]")
    latest_indices = meta.groupby("region")["end"].idxmax()
    X = data.X[latest_indices][:, [data.channels.index(channel) for channel in channels]]
    is_keyword_channel = [channel not in HISTORY_CHANNELS for channel in channels]
    row_counts = (~np.isnan(X[:, is_keyword_channel])).sum(axis=2)
    has_window = row_counts.min(axis=1) >= rule.min_rows
    coverage_notes = [_describe_low_coverage(counts, channels, rule) for counts in row_counts]
    columns = {
        "time": end_times.max(),
        "region": latest_indices.index,
        "noaa": "",
        "end": end_times[latest_indices],
        "note": np.where(has_window, "", coverage_notes),
        "has_window": has_window,
        "group": np.asarray(data.groups)[latest_indices],
    }
    return LatestWindows(pd.DataFrame(columns), X[has_window])


def _describe_low_coverage(
    row_counts: np.ndarray, channels: Sequence[str], rule: WindowRule
) -> str:
    """Return the note for a window, naming its sparsest channel if the ``row_counts`` differ."""
    reason = "too few rows"
    if row_counts.min() < row_counts.max():
        reason += f" with {channels[int(row_counts.argmin())]}"
    return f"{reason}: {row_counts.min()} of {rule.n_steps}, needs {rule.min_rows}"


def _format_noaa_numbers(noaa_numbers: list[int]) -> str:
    return " ".join(map(str, noaa_numbers))
