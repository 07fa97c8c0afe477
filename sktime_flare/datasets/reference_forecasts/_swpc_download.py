"""Download SWPC's full-disc flare probabilities."""

import re
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._base.constraints import POSITIVE
from sktime_flare._utils.datetime_utils import DAY, get_current_time, to_period
from sktime_flare._utils.file_io import PathLike
from sktime_flare.datasets import _http
from sktime_flare.datasets.reference_forecasts._swpc_events import SWPC_ISSUE_TIME

_REPORT_PATH = "reports_solar_geophysical_activity/{day:%Y/%m/%Y%m%d}RSGA.txt"
_ISSUE_LINE = re.compile(r"^:issued: *(\d{4} +[a-z]{3} +\d\d?) ", re.MULTILINE)
_FIRST_DAY = np.datetime64("1996-01-01")


def fetch_swpc_forecasts(
    start: Any,
    end: Any,
    *,
    timeout: float = _http.TIMEOUT,
    folder: PathLike | None = None,
    progress: bool = True,
    url: str | None = None,
) -> pd.DataFrame:
    """Download the full-disc flare probabilities that SWPC's forecasters issued, from 1996.

    Parameters
    ----------
    start, end : str or datetime
        The period of the issue times. ``end`` is exclusive.
    timeout, folder, progress
        As in ``fetch_sharp``. Each day is one request.
    url : str, optional
        A mirror that serves NOAA's paths.

    Returns
    -------
    DataFrame
        ``issued``, at 22:00 UTC, and the probabilities of an M and of an X flare on the next
        three UTC days: ``m_day1`` to ``x_day3``. Days whose report is missing or corrupt, or
        was issued on another day, are omitted.
    """
    POSITIVE.check("timeout", timeout)
    since, until = to_period(start, end)
    first_issue_time = max(since.astype("datetime64[D]"), _FIRST_DAY) + SWPC_ISSUE_TIME
    if first_issue_time < since:
        first_issue_time += DAY
    issue_times = np.arange(first_issue_time, min(until, get_current_time()), DAY)
    product = _http.DailyProduct("Forecasts from SWPC", _REPORT_PATH, _parse_report)
    days = issue_times.astype("datetime64[D]").tolist()
    base_url = _http.resolve_url(_http.DAILY_REPORTS_URL, url)
    reports = _http.fetch_daily_reports(product, days, base_url, timeout, folder, progress)
    rows = [
        {"issued": np.datetime64(day) + SWPC_ISSUE_TIME, **probabilities}
        for day, probabilities in reports.items()
        if probabilities
    ]
    if not rows:
        raise ValueError(f"NOAA has no forecast that was issued from {since} to {until}.")
    return pd.DataFrame(rows).astype({"issued": "datetime64[s]"})


def _parse_report(text: str, day: date) -> dict[str, float]:
    """Return the probabilities, or none if the report has no forecast issued on ``day``."""
    text = text.lower()
    # A misfiled report or a later correction has information that was unknown on `day`.
    issue_line = _ISSUE_LINE.search(text)
    if issue_line and datetime.strptime(issue_line[1], "%Y %b %d").date() != day:
        return {}
    probabilities: dict[str, float] = {}
    for letter in "mx":
        if match := re.search(rf"class +{letter} +(\d\d?)/ ?(\d\d?)/ ?(\d\d?)\s", text):
            probabilities |= {f"{letter}_day{day}": int(match[day]) / 100 for day in (1, 2, 3)}
        elif "penticton" in text:  # the next section: the report is complete, but has no forecast
            return {}
        else:
            raise ValueError("the response is not a complete forecast report")
    return probabilities
