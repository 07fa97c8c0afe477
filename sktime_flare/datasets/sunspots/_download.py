"""Download NOAA's Solar Region Summaries, as a table or into a directory with their flares."""

import json
import warnings
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._base.constraints import POSITIVE
from sktime_flare._utils.datetime_utils import DAY, get_current_time, merge_periods, to_period
from sktime_flare._utils.file_io import PathLike, export_csv
from sktime_flare.datasets import _http
from sktime_flare.datasets._download_directory import (
    open_download_directory,
    warn_about_retained_rows,
)
from sktime_flare.datasets.flares._noaa import FLARE_SOURCE_NAME, FlareSourceName
from sktime_flare.datasets.sunspots._reading import merge_rows, read_sunspot_rows
from sktime_flare.datasets.sunspots._rows import tabulate_reports
from sktime_flare.datasets.sunspots._srs import parse_report
from sktime_flare.exceptions import DownloadWarning, StaleDataError

_ARCHIVE = _http.DailyProduct(
    "Sunspot reports from SWPC",
    "solar_region_summaries/{day:%Y/%m/%Y%m%d}SRS.txt",
    lambda text, day: parse_report(text),
    revision_period=timedelta(days=7),
)
_LATEST_REPORT_URL = "https://services.swpc.noaa.gov/text/srs.txt"
_FEED_URL = "https://services.swpc.noaa.gov/json/solar_regions.json"
_FEED_DURATION = 30 * DAY
_FIRST_DAY = np.datetime64("1996-01-01", "s")
_INTEGER_COLUMNS = dict.fromkeys(
    ["region", "carrington_longitude", "area", "extent", "spots"], "Int64"
)


def fetch_sunspots(
    start: Any,
    end: Any,
    *,
    timeout: float = _http.TIMEOUT,
    folder: PathLike | None = None,
    progress: bool = True,
    url: str | None = None,
) -> pd.DataFrame:
    """Download NOAA's daily sunspot reports, from 1996, as a table for ``load_sunspots``.

    A report that is missing or corrupt costs only its own day. The last days, which are not yet
    archived, come from SWPC's current report and its ``solar_regions.json``.

    Parameters
    ----------
    start, end : str or datetime
        The period of the reports' dates. ``end`` is exclusive.
    timeout, folder, progress
        As in ``fetch_sharp``. Each day is one request.
    url : str, optional
        A mirror that serves NOAA's paths.

    Returns
    -------
    DataFrame
        ``date``, ``issued``, ``region`` (five digits since 2002), ``location``,
        ``carrington_longitude``, ``area``, ``mcintosh``, ``extent``, ``spots`` and ``hale``. A
        spotless day has one row without a region, and a missing report has no row.
    """
    POSITIVE.check("timeout", timeout)
    since, until = to_period(start, end)
    current_time = get_current_time()
    days = np.arange(_FIRST_DAY, min(until, current_time), DAY)
    days = days[days >= since]
    base_url = _http.resolve_url(_http.DAILY_REPORTS_URL, url)
    reports = _http.fetch_daily_reports(
        _ARCHIVE, days.astype("datetime64[D]").tolist(), base_url, timeout, folder, progress
    )
    rows = tabulate_reports(list(reports.values()))
    for live_url, parse in ((_LATEST_REPORT_URL, _parse_latest_report), (_FEED_URL, _parse_feed)):
        missing_days = np.setdiff1d(days[days >= current_time - _FEED_DURATION], rows["date"])
        if len(missing_days):
            live_rows = _fetch_live_rows(_http.resolve_url(live_url, url), parse, timeout)
            is_issued = live_rows["issued"] <= current_time  # the feed has placeholders for today
            rows = pd.concat([rows, live_rows[live_rows["date"].isin(missing_days) & is_issued]])
    rows = merge_rows(rows[rows["date"].isin(days)], [])
    if rows.empty:
        error_type = StaleDataError if until >= current_time else ValueError
        raise error_type(f"NOAA has no sunspot report from {since} to {until}.")
    return rows.astype(_INTEGER_COLUMNS)


def download_sunspots(
    start: Any,
    end: Any,
    folder: PathLike,
    *,
    flare_source: FlareSourceName | None = None,
    timeout: float = _http.TIMEOUT,
    progress: bool = True,
    url: str | None = None,
) -> list[Path]:
    """Download sunspot reports and flares into a directory, and return the two paths.

    The paths are in the order of the parameters of ``load_sunspots``. A later call adds its period
    to the directory, which may also contain the files of ``download_sharp``.

    Parameters
    ----------
    start, end : str or datetime
        The period; ``end`` is exclusive.
    folder : path
        The output directory.
    flare_source, timeout, progress, url
        As in ``download_sharp``.
    """
    FLARE_SOURCE_NAME.or_one_of(None).check("flare_source", flare_source)
    POSITIVE.check("timeout", timeout)
    period = to_period(start, end)
    with open_download_directory(
        folder, ["sunspots"], timeout=timeout, progress=progress, url=url
    ) as stored:
        stored.sunspot_periods = merge_periods([period, *stored.sunspot_periods])
        source_name = stored.select_flare_source(flare_source)
        rows = pd.concat(
            [fetch_sunspots(*period, **stored.fetch_options) for period in stored.sunspot_periods]
        )
        flares = stored.fetch_flares(source_name)
        if path := stored.find_path("sunspots"):
            stored_rows = read_sunspot_rows(path)[0].astype(_INTEGER_COLUMNS)
            n_retained = len(np.setdiff1d(stored_rows["date"], rows["date"]))
            warn_about_retained_rows(n_retained, "sunspot reports")
            rows = merge_rows(rows, [stored_rows])
        return stored.write(flares, source_name, {"sunspots": export_csv(rows).encode()})


def _fetch_live_rows(
    url: str, parse: Callable[[bytes], pd.DataFrame], timeout: float
) -> pd.DataFrame:
    """Return the tidy table of a live file. A failure costs only the days that it would add."""
    try:
        return _http.fetch_url(url, parse, timeout=timeout)
    except OSError as error:
        message = f"{_ARCHIVE.description}: the last days may be missing. {error}"
        warnings.warn(message, DownloadWarning, stacklevel=3)
        return tabulate_reports([])


def _parse_latest_report(response: bytes) -> pd.DataFrame:
    return tabulate_reports([parse_report(response.decode(errors="replace"))])


def _parse_feed(response: bytes) -> pd.DataFrame:
    records = json.loads(response)
    return read_sunspot_rows(pd.DataFrame(records))[0] if records else tabulate_reports([])
