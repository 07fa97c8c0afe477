"""Query a flare list for labels and for its coverage."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, HOUR, Period, format_time, to_time
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.flares import _completeness, _coverage
from sktime_flare.datasets.flares._arrays import CoverageGap, FlareArrays, shift_by_region
from sktime_flare.datasets.flares._history_coverage import FORECAST_MARGIN, HistoryCoverage
from sktime_flare.datasets.flares._reading import FlareSource, read_flares, to_tidy_frame
from sktime_flare.datasets.flares._scale import C_FLUX, Scale, format_flare_class, parse_flare_class

AMBIGUOUS_FLARE_REASON = "a flare in their region has no readable time or class"
_MIN_RETAINED_FRACTION = 0.1
_MAX_NOTES = 6


class FlareCatalog:
    """A parsed flare list, and the period ``since`` to ``until`` in which it is declared complete.

    A method's ``noaa`` selects regions by number, or the full disc if it is None. A reason is a
    clause that follows "because", and is empty for a period that the list covers.
    """

    def __init__(
        self,
        source: FlareSource,
        columns: Mapping[str, str] | None = None,
        since: Any = None,
        until: Any = None,
    ) -> None:
        self.flares = read_flares(source, columns)
        self.since = None if since is None else to_time(since, "flares_from")
        self.until = None if until is None else to_time(until, "flares_until")
        self._flares_by_scale: dict[Scale, FlareArrays] = {}

    @cached_property
    def period(self) -> Period:
        """The start and end of the list, regardless of coverage gaps between them."""
        peaks = self.flares.peak[~np.isnat(self.flares.peak)]
        times = np.append(peaks, np.array(self.flares.complete_periods, peaks.dtype))
        if not len(times):
            raise ValueError("The flare list has no flare and no complete daily report.")
        return self.since or times.min(), self.until or times.max()

    @property
    def last_covered_time(self) -> np.datetime64:
        """``until``, or else the later of the end of the list and the end of its last flare."""
        end_times = self.flares.end[~np.isnat(self.flares.end)]
        return self.until or np.append(end_times, self.period[1]).max()

    def to_scale(self, rule: WindowRule) -> FlareArrays:
        """Return the flares on the scale of ``rule``. Each scale is computed once and cached."""
        scale = rule.goes_scale or "legacy"
        if scale not in self._flares_by_scale:
            self._flares_by_scale[scale] = self.flares.to_scale(scale)
        return self._flares_by_scale[scale]

    def to_frame(self, rule: WindowRule) -> pd.DataFrame:
        """Return the table of ``load_flares`` on the scale of ``rule``, with ``flux`` in W/m²."""
        table = to_tidy_frame(self.to_scale(rule))
        return table.assign(flux=table["goes_class"].fillna("").map(parse_flare_class) * 1e-6)

    def compute_labels(
        self, end: np.ndarray, rule: WindowRule, noaa: Sequence[int] | None
    ) -> dict[str, np.ndarray]:
        """Return ``y``, ``flare_class`` and ``flared_before`` for each window ``end``."""
        return _label_windows(self.to_scale(rule), self._find_flare_indices(noaa), end, rule)

    def compute_region_labels(
        self, end: np.ndarray, rule: WindowRule, regions: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return ``compute_labels`` for windows that each have one NOAA number in ``regions``."""
        flares = self.to_scale(rule).separate_regions()
        indices = self._find_flare_indices(None)
        return _label_windows(flares, indices, shift_by_region(end, regions), rule)

    def find_ambiguous_labels(
        self, end: np.ndarray, rule: WindowRule, noaa: Sequence[int] | None
    ) -> np.ndarray:
        """Return the mask of windows whose label depends on a flare of unknown time or class."""
        min_flux = parse_flare_class(rule.flare_threshold)
        indices = self._find_flare_indices(noaa)
        indices = indices[self.to_scale(rule).is_ambiguous_for_labels(min_flux)[indices]]
        horizon_start = end + rule.lead
        return self.flares.can_peak_between(indices, horizon_start, horizon_start + rule.horizon)

    def find_ambiguous_history(
        self, start: np.ndarray, end: np.ndarray, noaa: Sequence[int] | None
    ) -> np.ndarray:
        """Return the mask of periods that may contain a flare of unknown time or class."""
        indices = self._find_flare_indices(noaa)
        indices = indices[self.flares.is_ambiguous_for_history[indices]]
        return self.flares.can_peak_between(indices, start, end)

    def find_ambiguous_regions(
        self, start: np.ndarray, end: np.ndarray, regions: np.ndarray, flare_mask: np.ndarray
    ) -> np.ndarray:
        """Return whether a flare in ``flare_mask`` can peak in each period, in its NOAA region."""
        return self.flares.separate_regions().can_peak_between(
            np.flatnonzero(flare_mask),
            shift_by_region(start, regions),
            shift_by_region(end, regions),
        )

    def find_label_errors(
        self, end: np.ndarray, rule: WindowRule, history_from: np.ndarray | None = None
    ) -> np.ndarray:
        """Return a reason for each window whose horizon or history the list does not cover.

        The history is checked only if ``history_from``, its start for each window, is provided.
        """
        min_flux = parse_flare_class(rule.flare_threshold)
        completeness_gaps = _completeness.find_class_gaps(
            self.flares, min_flux, rule.goes_scale or "legacy", for_history=False
        )
        if history_from is not None:
            completeness_gaps += self._history_class_gaps
            min_flux = min(min_flux, C_FLUX)
        if not rule.disc:
            completeness_gaps += _completeness.find_periods_without_regions(self.flares, min_flux)
        noon_times = np.unique(end.astype("datetime64[D]")) + 12 * HOUR
        time_gaps = _coverage.find_time_gaps(self.flares, noon_times, self.since, self.until)
        gaps = [*self._excluded_periods, *completeness_gaps, *time_gaps]
        start = end + rule.lead if history_from is None else history_from
        return _coverage.find_gap_reasons(gaps, start, end + rule.lead + rule.horizon)

    def estimate_complete_class(self, times: np.ndarray) -> str:
        """Return the legacy class from which the list is complete at all ``times``."""
        return format_flare_class(_completeness.estimate_complete_flux(self.flares, times))

    def find_history_errors(
        self, start: np.ndarray, end: np.ndarray, complete_from: str | None = None
    ) -> np.ndarray:
        """Return an error message for each history period of a forecast; empty if it is covered.

        ``complete_from`` is that of the model's rule. Flares after a period do not affect it.
        """
        time_reasons = self._history_coverage.find_time_reasons(start, end)
        class_reasons = self._find_class_reasons(start, end, complete_from)
        errors = np.where(time_reasons != "", time_reasons, class_reasons)
        for index in np.flatnonzero(errors):
            period = f"{format_time(start[index])} to {format_time(end[index])}"
            errors[index] = f"The model needs the flare history from {period}, but {errors[index]}."
        return errors

    def lacks_history_classes(self, times: np.ndarray, complete_from: str | None) -> bool:
        """Return whether the list omits classes that flare history needs, at any of ``times``."""
        return any(self._find_class_reasons(times - DAY, times, complete_from))

    def _find_class_reasons(
        self, start: np.ndarray, end: np.ndarray, complete_from: str | None
    ) -> np.ndarray:
        min_flux = parse_flare_class(complete_from) if complete_from else C_FLUX
        return self._history_coverage.find_class_reasons(start, end, min_flux)

    def get_history_notes(self, start: np.ndarray, end: np.ndarray) -> list[str]:
        """Return the assumptions about one history period. ``start`` and ``end`` have length 1."""
        query_times = np.append(start, end)
        gaps = _coverage.find_time_gaps(self.flares, query_times, margin=FORECAST_MARGIN)
        if reason := _coverage.find_gap_reasons(gaps, start, end).item():
            reason_without_advice = reason.partition(";")[0]
            return [f"Uncovered time is assumed to have no flare; {reason_without_advice}."]
        gaps = _coverage.find_time_gaps(self.flares, query_times, since=start[0])
        if self.until is None and _coverage.find_gap_reasons(gaps, start, end).item():
            return [
                f"The flare list ends at {format_time(self.period[1])}; no later flare is assumed."
            ]
        return []

    def describe_dropped_windows(self, reasons: np.ndarray) -> list[str]:
        """Return notes that count the dropped windows by reason. Raise an error if few remain."""
        counts = pd.Series(reasons, dtype=object).value_counts()
        n_retained = counts.get("", 0)
        dropped_counts = counts.drop("", errors="ignore")
        notes = [
            f"Dropped {count:,} windows, because {reason}."
            for reason, count in dropped_counts[:_MAX_NOTES].items()
        ]
        remaining_counts = dropped_counts[_MAX_NOTES:]
        if len(remaining_counts):
            notes.append(
                f"Dropped {remaining_counts.sum():,} windows in {len(remaining_counts)} more "
                "coverage gaps."
            )
        n_excluded = sum(dropped_counts.get(gap.reason, 0) for gap in self._excluded_periods)
        n_requested = len(reasons) - n_excluded
        if not n_retained or n_retained < _MIN_RETAINED_FRACTION * n_requested:
            raise ValueError(
                f"The flare list can label only {n_retained:,} of {len(reasons):,} windows; the "
                f"minimum is {_MIN_RETAINED_FRACTION:.0%} of those requested. {' '.join(notes)} "
                "Pass a more complete list, or restrict the data to the period that it covers."
            )
        return notes

    def _find_flare_indices(self, noaa: Sequence[int] | None) -> np.ndarray:
        if noaa is None:
            return np.arange(len(self.flares.flux))
        return self.flares.find_region_indices(noaa)

    @property
    def _excluded_periods(self) -> list[CoverageGap]:
        return _coverage.get_excluded_periods(self.since, self.until)

    @cached_property
    def _history_coverage(self) -> HistoryCoverage:
        return HistoryCoverage(self.flares, self.since, self.until)

    @cached_property
    def _history_class_gaps(self) -> list[CoverageGap]:
        return _completeness.find_class_gaps(self.flares, C_FLUX, "legacy", for_history=True)


def _label_windows(
    flares: FlareArrays, indices: np.ndarray, end: np.ndarray, rule: WindowRule
) -> dict[str, np.ndarray]:
    min_flux = parse_flare_class(rule.flare_threshold)
    indices = indices[~np.isnat(flares.peak[indices]) & (flares.flux[indices] > 0)]
    indices = indices[np.argsort(flares.flux[indices], kind="stable")]
    flux, peaks = flares.flux[indices], flares.peak[indices]

    # Flux ranks in chronological order. Rank 0 denotes a horizon without a flare.
    flux_ranks = 1 + np.argsort(peaks, kind="stable")
    horizon_start = end + rule.lead
    bounds = np.sort(peaks).searchsorted([horizon_start, horizon_start + rule.horizon], "right")
    max_rank = np.maximum.reduceat(np.append(flux_ranks, 0), bounds.T.ravel())[::2]
    max_rank[bounds[0] == bounds[1]] = 0

    event_times = flares.end[indices] if rule.disc else peaks
    positive_times = np.sort(event_times[flux >= min_flux])
    cumulative_counts = positive_times.searchsorted([end - rule.horizon, end], "right")
    return {
        "y": np.append(0, flux)[max_rank] >= min_flux,
        "flare_class": np.array(["FQ", *flares.goes_class[indices]], object)[max_rank],
        "flared_before": cumulative_counts[1] > cumulative_counts[0],
    }
