"""Check that a flare list covers the history of a forecast, using no flare that ends later.

A hindcast therefore makes the same decisions as forecasts in real time.
"""

import numpy as np

from sktime_flare._utils.datetime_utils import DAY, merge_periods
from sktime_flare.datasets.flares import _completeness, _coverage, _size_distribution
from sktime_flare.datasets.flares._arrays import ALL_TIME, MIN_FLARES, CoverageGap, FlareArrays
from sktime_flare.datasets.flares._quiet_intervals import (
    MAX_QUIET_INTERVAL,
    predict_max_quiet_interval,
)
from sktime_flare.datasets.flares._scale import (
    C_FLUX,
    M_FLUX,
    X_FLUX,
    format_flare_class,
    rescale_flux,
)

FORECAST_MARGIN = DAY  # a table is assumed to cover this time before and after its flares
_DECLARED_LIMIT_FACTOR = 2  # `flares_until` is evidence that the list is up to date
_MIN_DECLARED_SAMPLE_DURATION = 27 * DAY  # in under a rotation, one region can dominate the rate


class HistoryCoverage:
    """The causal coverage checks of a list that is declared complete from ``since`` to ``until``.

    Each history period has a ``start`` and an ``end``. A reason is empty if the list covers it.
    """

    def __init__(
        self, flares: FlareArrays, since: np.datetime64 | None, until: np.datetime64 | None
    ) -> None:
        self._flares, self._since, self._until = flares, since, until
        timed_indices = np.flatnonzero(~np.isnat(flares.peak))
        self._indices = timed_indices[np.argsort(flares.end[timed_indices], kind="stable")]
        self._times = flares.end[self._indices]
        self._in_table = flares.in_table[self._indices]
        self._flux = rescale_flux(flares.flux, flares.is_current, "legacy")[self._indices]
        self._c_flare_times = self._times[self._flux >= C_FLUX]
        self._quiet_limits: dict[int, np.timedelta64] = {}

    def find_time_reasons(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Return the reason that each period is outside the list, or overlaps a coverage gap."""
        flares = self._flares
        periods = _coverage.get_covered_periods(flares, FORECAST_MARGIN)
        if not periods:
            return np.full(len(start), _coverage.EMPTY_LIST_REASON, object)
        list_start, list_end = periods[0][0], periods[-1][1]
        coverage = _coverage.describe_coverage(list_start, list_end)
        gaps = _coverage.get_excluded_periods(self._since, self._until)
        if self._since is None:
            reason = _coverage.add_declaration_advice(coverage, "flares_from")
            gaps.append(CoverageGap(ALL_TIME[0], list_start, reason))
        end_reason = _coverage.add_declaration_advice(coverage, "flares_until")
        ends_with_report = any(list_end == report_end for _, report_end in flares.complete_periods)
        if self._until is None and ends_with_report:
            gaps.append(CoverageGap(list_end, ALL_TIME[1], end_reason))
        gaps += [*flares.gaps, *_coverage.find_missing_days(flares)]
        return _select_first_reasons(
            _coverage.find_gap_reasons(gaps, start, end),
            self._find_ongoing_gap_reasons(end, coverage),
            self._find_past_gap_reasons(start, end),
        )

    def find_class_reasons(self, start: np.ndarray, end: np.ndarray, min_flux: float) -> np.ndarray:
        """Return the reason that each period lacks flares from ``min_flux``, or magnitudes."""
        reasons = np.full(len(start), "", object)
        is_classified = self._in_table & (self._flux > 0)
        if not is_classified.any():
            return reasons
        indices = self._indices[is_classified]
        times, flux = self._times[is_classified], self._flux[is_classified]
        listed_flux = self._flares.flux[indices]
        requirement = _completeness.describe_requirement(min_flux, "legacy", for_history=True)
        stop_indices = times.searchsorted(end, "right")
        last_indices = np.maximum(stop_indices - 1, 0)

        # In ascending order of priority.
        is_truncated = _find_truncated_prefixes(listed_flux)[last_indices]
        for index in np.flatnonzero(is_truncated):
            reasons[index] = _completeness.describe_truncation(listed_flux[: stop_indices[index]])

        limits = _estimate_period_limits(times, flux, start, end, min_flux)
        for limit in np.unique(limits[limits > min_flux]):
            reasons[limits == limit] = _completeness.describe_limit(limit, requirement)

        start_indices = np.minimum(times.searchsorted(start), stop_indices - MIN_FLARES).clip(0)
        letter_counts = np.append(0, np.cumsum(self._flares.max_flux[indices] > listed_flux))
        n_letters = letter_counts[stop_indices] - letter_counts[start_indices]
        has_only_letters = 2 * n_letters > stop_indices - start_indices
        reasons[has_only_letters] = _completeness.describe_missing_magnitudes(requirement)

        # A list of a few M and X flares is too short for the size distribution.
        weakest_flux = np.minimum.accumulate(listed_flux)[last_indices]
        has_only_major = (stop_indices > 1) & (weakest_flux >= M_FLUX) & (min_flux < M_FLUX)
        for weakest in np.unique(weakest_flux[has_only_major]):
            reason = _completeness.describe_weakest_class(format_flare_class(weakest), requirement)
            reasons[has_only_major & (weakest_flux == weakest)] = reason

        is_exempt = stop_indices == 0
        if self._flares.complete_periods:  # daily reports beyond the tables are unaffected
            is_exempt |= start >= times[-1]
        reasons[is_exempt] = ""
        return reasons

    def _find_ongoing_gap_reasons(self, end: np.ndarray, coverage: str) -> np.ndarray:
        """Return a reason for each time that is implausibly long after the last flare or report."""
        last_indices = self._times.searchsorted(end, "right") - 1
        covered_until = np.append(self._times, ALL_TIME[0])[last_indices]
        for report_start, report_end in merge_periods(self._flares.complete_periods):
            has_started = end >= report_start
            covered_until[has_started] = np.maximum(covered_until[has_started], report_end)
        durations = end - covered_until

        reasons = np.full(len(end), "", object)
        for flare_index in np.unique(last_indices[durations > FORECAST_MARGIN]).tolist():
            is_gap = (last_indices == flare_index) & (durations > self._get_limit(flare_index))
            if not is_gap.any():
                continue
            if flare_index < 0:
                reason = coverage
            elif flare_index < len(self._times) - 1:
                reason = _coverage.describe_quiet_gap(*self._times[flare_index : flare_index + 2])
            elif self._until is None:
                reason = _coverage.add_declaration_advice(coverage, "flares_until")
            else:
                reason = _coverage.describe_implausible_extension(coverage, "flares_until")
            reasons[is_gap] = reason
        return reasons

    def _find_past_gap_reasons(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Return a reason for each period that overlaps an implausible interval that has ended."""
        reasons = np.full(len(end), "", object)
        times, table_times = self._times, self._times[self._in_table]
        for index in np.flatnonzero(np.diff(times) > _coverage.MIN_GAP_DURATION).tolist():
            gap_start, gap_end = times[index : index + 2]
            overlaps = (start < gap_end) & (end >= gap_end)
            is_within_tables = (table_times <= gap_start).any() and (table_times >= gap_end).any()
            if not (is_within_tables and overlaps.any()):
                continue
            durations = np.full(len(end), gap_end - gap_start)
            if self._since and self._until:  # only the part that the history needs is in doubt
                durations = gap_end - np.maximum(start, gap_start)
            has_rate = index + 1 >= MIN_FLARES
            limit = self._get_limit(index) if has_rate else MAX_QUIET_INTERVAL
            is_gap = overlaps & (durations > max(limit, _coverage.MIN_GAP_DURATION))
            reasons[is_gap] = _coverage.describe_quiet_gap(gap_start, gap_end)
        return reasons

    def _get_limit(self, flare_index: int) -> np.timedelta64:
        """Return the longest plausible quiet interval after a flare; the index -1 is no flare."""
        if flare_index not in self._quiet_limits:
            self._quiet_limits[flare_index] = self._predict_limit(flare_index)
        return self._quiet_limits[flare_index]

    def _predict_limit(self, flare_index: int) -> np.timedelta64:
        if flare_index < 0:
            return FORECAST_MARGIN if self._until is None else _coverage.MIN_GAP_DURATION
        first_time, last_time = self._times[0], self._times[flare_index]
        # Only some lists have B flares, so they do not count towards the rate.
        c_flare_times = self._c_flare_times[: self._c_flare_times.searchsorted(last_time)]
        sample_times = np.concatenate([[first_time], c_flare_times, [last_time]])
        limit = max(predict_max_quiet_interval(sample_times), FORECAST_MARGIN)
        if self._until is None:
            return limit
        if flare_index + 1 < MIN_FLARES or last_time - first_time < _MIN_DECLARED_SAMPLE_DURATION:
            return MAX_QUIET_INTERVAL
        return max(_DECLARED_LIMIT_FACTOR * limit, _coverage.MIN_GAP_DURATION)


def _estimate_period_limits(
    times: np.ndarray, flux: np.ndarray, start: np.ndarray, end: np.ndarray, min_flux: float
) -> np.ndarray:
    """Return the highest completeness limit in each period, from the days before its ``end``."""
    minima = _size_distribution.compute_daily_minima(times, flux)
    day_limits = _size_distribution.estimate_completeness_limits(minima, min_flux, is_causal=True)
    # The estimate of a day applies from its end until the next estimate.
    start_indices, stop_indices = (minima.days + DAY).searchsorted([start, end], "right")
    start_indices = np.maximum(start_indices - 1, 0)
    limits = np.full(len(start), min_flux)
    for limit in np.unique(day_limits[day_limits > min_flux]):
        day_counts = np.append(0, np.cumsum(day_limits == limit))
        limits[day_counts[stop_indices] > day_counts[start_indices]] = limit
    return limits


def _find_truncated_prefixes(flux: np.ndarray) -> np.ndarray:
    """Return, for each flare, whether the list up to that flare omits the strongest classes."""
    max_flux = np.maximum.accumulate(flux)
    is_truncated = np.zeros(len(flux), bool)
    for letter_flux, next_letter_flux in ((C_FLUX, M_FLUX), (M_FLUX, X_FLUX)):
        flare_counts = np.cumsum(flux >= letter_flux)
        is_truncated |= _completeness.is_truncated_below(next_letter_flux, max_flux, flare_counts)
    return is_truncated


def _select_first_reasons(*reason_arrays: np.ndarray) -> np.ndarray:
    return np.select([reasons != "" for reasons in reason_arrays], reason_arrays, "")
