"""Estimate the longest plausible interval without a flare from the surrounding flare rate."""

import numpy as np

from sktime_flare._utils.datetime_utils import DAY

MAX_QUIET_INTERVAL = 400 * DAY  # the limit where the flare rate is unknown
# The minimum sample on each side of an interval.
_MIN_SAMPLE_DURATION = 60 * DAY
_MIN_SAMPLE_SIZE = 10
_LARGE_SAMPLE_SIZE = 100
# In mean waiting times. In SWPC's list of 1996-2009, a quiet interval reaches about 13.
_MAX_WAITING_TIME_RATIO = 20


def estimate_max_quiet_interval(
    peaks: np.ndarray, start: np.datetime64, end: np.datetime64
) -> np.timedelta64:
    """Return the maximum plausible duration of the quiet interval from ``start`` to ``end``.

    ``peaks`` must be sorted. The curve bounds every quiet interval in NOAA's lists of 1996 to 2022,
    for thresholds C1.0 and M1.0. It is 13 days near solar maximum, and years near solar minimum.
    """
    sample_duration = max(_MIN_SAMPLE_DURATION, end - start)
    before, after = peaks[: peaks.searchsorted(start, "right")], peaks[peaks.searchsorted(end) :]
    n_before = len(before) - before.searchsorted(start - sample_duration)
    n_after = after.searchsorted(end + sample_duration, "right")
    waiting_days = max(
        _estimate_waiting_days(before[::-1][: max(_MIN_SAMPLE_SIZE, n_before)]),
        _estimate_waiting_days(after[: max(_MIN_SAMPLE_SIZE, n_after)]),
    )
    return DAY * (10 + 8 * waiting_days + waiting_days**2 / 6)


def predict_max_quiet_interval(times: np.ndarray) -> np.timedelta64:
    """Return the maximum plausible duration of a quiet interval after the last of ``times``.

    ``times`` are the sorted times of the earlier flares of at least C1.0. The result is about five
    days at the highest activity, and ``MAX_QUIET_INTERVAL`` near solar minimum.
    """
    n_recent = len(times) - int(times.searchsorted(times[-1] - _MIN_SAMPLE_DURATION))
    waiting_days = np.diff(times[-1 - max(_MIN_SAMPLE_SIZE, n_recent) :]) / DAY
    if not waiting_days.any():
        return 0 * DAY
    mean_days = float(np.average(waiting_days, weights=waiting_days))  # discounts bursts
    max_days = _MAX_WAITING_TIME_RATIO * mean_days
    return min(MAX_QUIET_INTERVAL, DAY.astype("timedelta64[s]") * max_days)


def _estimate_waiting_days(peaks: np.ndarray) -> float:
    """Return the median waiting time in days, weighted by duration to discount bursts."""
    waiting_days = np.abs(np.diff(peaks)) / DAY
    if not waiting_days.any():
        return 0
    waiting_days.sort()
    cumulative_days = waiting_days.cumsum()  # np.quantile with weights takes ten times as long
    median = waiting_days[cumulative_days.searchsorted(cumulative_days[-1] / 2)]
    if len(waiting_days) > _LARGE_SAMPLE_SIZE:
        # Without this cap, adjacent coverage gaps would be mistaken for a low flare rate.
        return float(min(median, 2 * np.quantile(waiting_days, 0.95)))
    return float(median)
