"""Parse the start, peak and end times of flares, and check them against each other."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, HOUR
from sktime_flare.datasets._tables import Table, parse_times, to_text
from sktime_flare.datasets.flares._arrays import ALL_TIME

TIME_ROLES = ("start", "peak", "end")
_HALF_DAY = 12 * HOUR
_DEFAULT_DECAY_TIME = HOUR  # from peak to end, for a flare without an end time
_MAX_DURATION = DAY
_ORDER_TOLERANCE = HOUR  # NOAA's own lists have ends that precede their peaks by minutes
_NAT = np.datetime64("NaT", "s")


def parse_flare_times(table: Table, columns: Mapping[str, pd.Series]) -> dict[str, np.ndarray]:
    """Return the time fields of ``FlareArrays``. An invalid or contradictory peak is NaT."""
    time_columns = {role: columns[role] for role in TIME_ROLES if role in columns}
    times = dict.fromkeys(TIME_ROLES, np.full(len(table.frame), _NAT))
    parsed_columns = parse_times(list(time_columns.values()), table.origin)
    times.update(zip(time_columns, parsed_columns, strict=True))

    date = times["start"].astype("datetime64[D]")
    if "date" in columns:
        date = _parse_dates(table, to_text(columns["date"]).str.removesuffix(" 00:00:00"))
    for role, column in time_columns.items():
        if np.isnat(times[role]).any():
            times[role] = _coalesce_times(times[role], date + _parse_times_of_day(column))
    start = times["start"]
    onset = _coalesce_times(start, times["peak"])
    peak_column = time_columns["peak" if "peak" in time_columns else "start"]
    table.reject_frequent_values(
        peak_column, np.isnat(onset), "is not a date and time like 2014-02-25 00:49"
    )
    if np.isnat(onset).any():
        date_prefixes = to_text(peak_column).str.extract(r"^(\d{4}\D\d\d\D\d\d)")[0]
        date = _coalesce_times(date, _parse_dates(table, date_prefixes))

    peak, end = (_roll_over_midnight(times[role], onset) for role in ("peak", "end"))
    start, peak, end = _discard_outliers(start, peak, end)
    is_contradictory = _is_conflict(start, peak) | _is_conflict(peak, end)
    is_contradictory |= np.isnat(peak) & _is_conflict(start, end)
    table.reject_frequent_values(
        peak_column,
        is_contradictory,
        "contradicts its row, whose start, peak and end must be in that order and within a day",
    )
    # No time of such a row is more credible than another, so together they only bound the peak.
    earliest_time = np.fmin.reduce([start, peak, end])
    latest_time = np.fmax.reduce([start, peak, end])
    peak = np.where(is_contradictory, _NAT, _coalesce_times(peak, start))
    start = np.where(is_contradictory, earliest_time, start)
    end = np.where(is_contradictory, latest_time, end)
    return {
        "start": start,
        "peak": peak,
        "earliest_peak": _coalesce_times(peak, start, end - _HALF_DAY, date, ALL_TIME[0]),
        "latest_peak": _coalesce_times(peak, end, date + DAY + _HALF_DAY, ALL_TIME[1]),
        "end": _coalesce_times(np.maximum(end, peak), end, peak + _DEFAULT_DECAY_TIME),
    }


def _roll_over_midnight(times: np.ndarray, onset: np.ndarray) -> np.ndarray:
    """Add a day to ``times`` after midnight, for which some lists repeat the date of ``onset``."""
    is_after_midnight = (onset - times > _HALF_DAY) & (onset - times < DAY)
    return np.where(is_after_midnight, times + DAY, times)


def _is_conflict(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Return the mask of pairs that cannot belong to one flare. NaT conflicts with no time."""
    interval = later - earlier
    return (interval < -_ORDER_TOLERANCE) | (interval > _MAX_DURATION)


def _discard_outliers(
    start: np.ndarray, peak: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Replace a time with NaT if it conflicts with both others, and those are consistent.

    A peak retains its time of day if that lies between the start and the end.
    """
    is_invalid_rise = _is_conflict(start, peak)
    is_invalid_decay = _is_conflict(peak, end)
    is_invalid_duration = _is_conflict(start, end)
    is_start_outlier = is_invalid_rise & is_invalid_duration & ~is_invalid_decay
    is_end_outlier = is_invalid_decay & is_invalid_duration & ~is_invalid_rise
    is_peak_outlier = is_invalid_rise & is_invalid_decay & ~is_invalid_duration

    peak = peak.copy()
    outlier_start, outlier_end = start[is_peak_outlier], end[is_peak_outlier]
    redated_peak = outlier_start + (peak[is_peak_outlier] - outlier_start) % DAY
    peak[is_peak_outlier] = np.where(redated_peak <= outlier_end, redated_peak, _NAT)
    return np.where(is_start_outlier, _NAT, start), peak, np.where(is_end_outlier, _NAT, end)


def _parse_dates(table: Table, dates: pd.Series) -> np.ndarray:
    return parse_times([dates + " 00:00"], table.origin)[0]


def _parse_times_of_day(column: pd.Series) -> np.ndarray:
    """Return values like 04:01:00 or 401 as offsets from midnight, and other values as NaT."""
    text = to_text(column).str.removesuffix(".0").str.zfill(4)
    pattern = re.compile(r"^[A-Z]?([01]?\d|2[0-4]):?([0-5]\d)(?::([0-5]\d))?$")
    fields = text.str.extract(pattern).astype(float)
    seconds = 3600 * fields[0] + 60 * fields[1] + fields[2].fillna(0)
    return pd.to_timedelta(seconds, "s").to_numpy("timedelta64[s]")


def _coalesce_times(times: np.ndarray, *fallbacks: np.ndarray | np.datetime64) -> np.ndarray:
    """Replace each NaT in ``times`` with the first of ``fallbacks`` that is not NaT."""
    for fallback in fallbacks:
        times = np.where(np.isnat(times), fallback, times)
    return times
