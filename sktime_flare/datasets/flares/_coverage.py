"""Find the periods that a flare list does not cover, each with a reason."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from sktime_flare._utils.datetime_utils import DAY, Period, format_time, merge_periods
from sktime_flare.datasets.flares._arrays import ALL_TIME, MIN_FLARES, CoverageGap, FlareArrays
from sktime_flare.datasets.flares._quiet_intervals import (
    MAX_QUIET_INTERVAL,
    estimate_max_quiet_interval,
)

_ZERO_DURATION = np.timedelta64(0, "s")
MIN_GAP_DURATION = 10 * DAY
EMPTY_LIST_REASON = "the flare list has no flare and no complete daily report"


def find_gap_reasons(gaps: Sequence[CoverageGap], start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return, for each period, the reason of the first gap that it overlaps, or else ""."""
    reasons = np.full(len(start), "", object)
    for gap in reversed(gaps):
        reasons[(end > gap.start) & (start < gap.end)] = gap.reason
    return reasons


def get_excluded_periods(
    since: np.datetime64 | None, until: np.datetime64 | None
) -> list[CoverageGap]:
    """Return the gaps before ``since`` and after ``until``."""
    since, until = since or ALL_TIME[0], until or ALL_TIME[1]
    return [
        CoverageGap(ALL_TIME[0], since, f"`flares_from` is {format_time(since)}"),
        CoverageGap(until, ALL_TIME[1], f"`flares_until` is {format_time(until)}"),
    ]


def find_time_gaps(
    flares: FlareArrays,
    query_times: np.ndarray,
    since: np.datetime64 | None = None,
    until: np.datetime64 | None = None,
    margin: np.timedelta64 = _ZERO_DURATION,
) -> list[CoverageGap]:
    """Return the gaps before, after and within the list.

    A table covers ``margin`` beyond its first and last flare. The declared bounds ``since`` and
    ``until`` extend the coverage, unless that implies an implausibly long quiet interval at
    ``query_times``.
    """
    periods = get_covered_periods(flares, margin)
    if not periods:
        return [CoverageGap(*ALL_TIME, EMPTY_LIST_REASON)]
    list_start, list_end = periods[0][0], periods[-1][1]
    coverage = describe_coverage(list_start, list_end)
    peaks = np.sort(flares.peak[~np.isnat(flares.peak)])
    has_rate = len(peaks) >= MIN_FLARES  # enough flares to estimate a flare rate
    is_declared = (query_times >= (since or ALL_TIME[0])) & (query_times <= (until or ALL_TIME[1]))
    query_times = query_times[is_declared]
    extension_before = list_start - np.append(query_times, list_start).min()
    extension_after = np.append(query_times, list_end).max() - list_end

    gaps = []
    for parameter, declared_bound, list_bound, extension, (start, end) in (
        ("flares_from", since, list_start, extension_before, (ALL_TIME[0], list_start)),
        ("flares_until", until, list_end, extension_after, (list_end, ALL_TIME[1])),
    ):
        if declared_bound is None:
            reason = add_declaration_advice(coverage, parameter)
            gaps.append(CoverageGap(start, end, reason))
        elif has_rate and extension > estimate_max_quiet_interval(peaks, list_bound, list_bound):
            reason = describe_implausible_extension(coverage, parameter)
            gaps.append(CoverageGap(start, end, reason))
    interior_gaps = _iter_interior_gaps(flares, peaks, query_times if since and until else None)
    return [*gaps, *flares.gaps, *find_missing_days(flares), *interior_gaps]


def find_missing_days(flares: FlareArrays) -> list[CoverageGap]:
    """Return the gaps between daily reports, or between a report and a table."""
    periods = get_covered_periods(flares, _ZERO_DURATION)
    return [make_missing_report_gap(end, start) for (_, end), (start, _) in pairwise(periods)]


def make_missing_report_gap(start: np.datetime64, end: np.datetime64) -> CoverageGap:
    reason = f"no complete daily report covers {format_time(start)} to {format_time(end)}"
    return CoverageGap(start, end, reason)


def get_covered_periods(flares: FlareArrays, margin: np.timedelta64) -> list[Period]:
    """Return the reports' days and the tables' time range, merged and sorted."""
    periods = list(flares.complete_periods)
    table_peaks = flares.peak[flares.in_table & ~np.isnat(flares.peak)]
    if len(table_peaks):
        periods.append((table_peaks.min() - margin, table_peaks.max() + margin))
    return merge_periods(periods)


def _iter_interior_gaps(
    flares: FlareArrays, peaks: np.ndarray, query_times: np.ndarray | None
) -> Iterator[CoverageGap]:
    """Yield the implausibly long quiet intervals within the tables.

    With ``query_times``, the duration of an interval is twice the largest distance from a query
    time within it to the nearest flare.
    """
    table_peaks = flares.peak[flares.in_table & ~np.isnat(flares.peak)]
    if not len(table_peaks):
        return
    first_table_peak, last_table_peak = table_peaks.min(), table_peaks.max()
    for index in np.flatnonzero(np.diff(peaks) > MIN_GAP_DURATION):
        start, end = peaks[index], peaks[index + 1]
        duration = end - start
        if query_times is not None:
            distances = np.minimum(query_times - start, end - query_times)
            duration = 2 * distances.max(initial=_ZERO_DURATION)
        if len(peaks) >= MIN_FLARES:
            is_too_long = duration > estimate_max_quiet_interval(peaks, start, end)
        else:  # too few flares to estimate a flare rate
            is_too_long = query_times is None and duration > MAX_QUIET_INTERVAL
        is_within_tables = first_table_peak <= start and last_table_peak >= end
        if is_within_tables and is_too_long:
            yield CoverageGap(start, end, describe_quiet_gap(start, end))


def describe_coverage(start: np.datetime64, end: np.datetime64) -> str:
    return f"the flare list covers only {format_time(start)} to {format_time(end)}"


def add_declaration_advice(coverage: str, parameter: str) -> str:
    return f"{coverage}; if it is complete for a longer period, pass `{parameter}`"


def describe_implausible_extension(coverage: str, parameter: str) -> str:
    return (
        f"{coverage}, and its flare rate is too high for a quiet interval that extends to "
        f"`{parameter}`"
    )


def describe_quiet_gap(start: np.datetime64, end: np.datetime64) -> str:
    return (
        f"the flare list has no flare from {format_time(start)} to {format_time(end)}, "
        "a quiet interval too long for the surrounding flare rate"
    )
