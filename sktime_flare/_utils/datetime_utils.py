"""Parse, format and merge times, periods and durations."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

HOUR = np.timedelta64(3600, "s")
DAY = np.timedelta64(86400, "s")
TIME_FORMAT = "%Y-%m-%d %H:%M"
MONTH_NAMES = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MAX_DURATION_SECONDS = 366 * 86400

type Period = tuple[np.datetime64, np.datetime64]


def to_naive_utc(times: pd.Series) -> np.ndarray:
    return times.dt.tz_localize(None).dt.round("s").to_numpy("datetime64[s]", copy=True)


def to_time(value: Any, name: str) -> np.datetime64:
    """Parse the argument ``name``, a time in any year-first format of pandas or JSOC."""
    text = re.sub(r"_TAI$", "", str(value)).replace("_", " ")
    time = pd.to_datetime(pd.Series([text]), errors="coerce", utc=True, format="mixed")
    if time.isna().any() or not re.match(r"\d{4}\D", text):
        raise ValueError(f"{name} must be a time like '2014-02-25 00:49', got {value!r}.")
    return to_naive_utc(time)[0]


def to_period(start: Any, end: Any) -> Period:
    start_time, end_time = to_time(start, "start"), to_time(end, "end")
    if start_time >= end_time:
        raise ValueError(f"start must be before `end`, got {start_time} and {end_time}.")
    return start_time, end_time


def to_seconds(value: Any, name: str, minimum: int = 1) -> int:
    """Parse the argument ``name``, a duration with a unit."""
    try:
        seconds = pd.Timedelta(value).total_seconds()
    except TypeError, ValueError:
        seconds = -1
    # pandas reads a number without a unit as nanoseconds; only 0 needs no unit.
    lacks_unit = re.fullmatch(r"[\d.]*[1-9][\d.]*", str(value))
    if lacks_unit or not minimum <= seconds <= _MAX_DURATION_SECONDS:
        raise ValueError(
            f"{name} must be a duration like '12h' or '36min', up to a year, got {value!r}."
        )
    return round(seconds)


def floor_to_day(times: Any) -> Any:
    """Return the midnight at or before each time, in seconds."""
    return times.astype("datetime64[D]").astype("datetime64[s]")


def format_time(time: Any) -> str:
    """Format a time to the minute, and a missing time as an empty string."""
    return "" if pd.isna(time) else pd.Timestamp(time).strftime(TIME_FORMAT)


def merge_periods(periods: Iterable[Period]) -> list[Period]:
    """Sort ``periods``, and merge those that are adjacent or overlap."""
    merged: list[Period] = []
    for start, end in sorted(periods):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def get_current_time() -> np.datetime64:
    return to_time(pd.Timestamp.now("UTC"), "now")
