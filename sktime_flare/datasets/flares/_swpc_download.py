"""Download SWPC's daily event reports, and its live feed of the same events."""

import json
from datetime import date, timedelta

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, Period, get_current_time
from sktime_flare._utils.file_io import PathLike
from sktime_flare.datasets import _http
from sktime_flare.datasets._tables import Table
from sktime_flare.datasets.flares._missing_days import subtract_periods
from sktime_flare.datasets.flares._reading import merge_sources, split_live_feed, to_tidy_frame
from sktime_flare.datasets.flares._swpc import EventReport, parse_report

_FEED_URL = "https://services.swpc.noaa.gov/json/edited_events.json"
_REPORT_PATH = "solar_event_reports/{day:%Y/%m/%Y%m%d}events.txt"
_FIRST_DAY = np.datetime64("1996-01-01", "s")
_FEED_DURATION = timedelta(days=30)  # in which SWPC may also edit the events
_MAX_PUBLICATION_DELAY = 4 * DAY  # from the start of a day until its report is archived


def fetch_swpc_flares(
    since: np.datetime64,
    until: np.datetime64,
    mirror_url: str | None,
    timeout: float,
    cache_directory: PathLike | None,
    show_progress: bool,
) -> tuple[list[pd.DataFrame], list[Period]]:
    """Return the period's flares as one tidy table, if any, and the periods that it omits."""
    current_time = get_current_time()
    feed_tables: list[Table] = []
    reports_end = min(until, current_time)
    if until > current_time - np.timedelta64(_FEED_DURATION):
        feed_url = _http.resolve_url(_FEED_URL, mirror_url)
        feed_tables, feed_start = _http.fetch_url(feed_url, _parse_feed, timeout=timeout)
        reports_end = min(until, feed_start, current_time - _MAX_PUBLICATION_DELAY)

    reports: list[EventReport] = []
    if reports_end > max(since, _FIRST_DAY):
        # A flare that peaks after midnight is in the report of the day on which it started.
        first_day = max(since - DAY, _FIRST_DAY).astype("datetime64[D]")
        days = np.arange(first_day, reports_end, DAY).astype("datetime64[D]").tolist()
        product = _http.DailyProduct("Flares from SWPC", _REPORT_PATH, _parse_day, _FEED_DURATION)
        base_url = _http.resolve_url(_http.DAILY_REPORTS_URL, mirror_url)
        reports_by_day = _http.fetch_daily_reports(
            product, days, base_url, timeout, cache_directory, show_progress
        )
        reports = list(reports_by_day.values())
    if not feed_tables and not reports:
        return [], []

    flares = merge_sources(feed_tables, reports)
    missing_periods = subtract_periods([(since, reports_end)], flares.complete_periods)
    # The tidy table has no date for a flare without any valid time.
    is_untimed = np.isnat(flares.peak) & np.isnat(flares.end) & ~flares.in_table
    missing_periods += zip(
        flares.earliest_peak[is_untimed], flares.latest_peak[is_untimed], strict=True
    )
    return [to_tidy_frame(flares)], missing_periods


def _parse_day(text: str, day: date) -> EventReport:
    report = parse_report(text)
    if report is None or report.period[0] != np.datetime64(day):
        raise ValueError(f"the response is not the event report of {day}")
    if report.is_truncated or not report.has_body:
        raise ValueError("the event report is truncated")
    return report


def _parse_feed(response: bytes) -> tuple[list[Table], np.datetime64]:
    """Return the feed's flares by satellite, and the time of its first event of any type."""
    events = pd.DataFrame(json.loads(response))
    if events.empty:
        return [], get_current_time()
    times = pd.to_datetime(events["begin_datetime"], format="ISO8601", errors="coerce", utc=True)
    has_flares = (events["type"] == "XRA").any()
    tables = split_live_feed(Table(events, "SWPC's live feed")) if has_flares else []
    return tables, times.min().to_datetime64().astype("datetime64[s]")
