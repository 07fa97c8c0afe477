"""Download a flare list from NOAA: SWPC's event reports, or NCEI's flare report."""

import warnings
from typing import Any, Literal

import numpy as np
import pandas as pd

from sktime_flare._base.constraints import POSITIVE, require_one_of
from sktime_flare._utils.datetime_utils import DAY, Period, format_time, merge_periods, to_period
from sktime_flare._utils.file_io import PathLike
from sktime_flare.datasets import _http
from sktime_flare.datasets.flares._missing_days import format_missing_days
from sktime_flare.datasets.flares._ncei_download import fetch_ncei_reports
from sktime_flare.datasets.flares._quiet_intervals import MAX_QUIET_INTERVAL
from sktime_flare.datasets.flares._swpc_download import fetch_swpc_flares
from sktime_flare.datasets.flares._updating import get_flare_times
from sktime_flare.exceptions import DownloadWarning

type FlareSourceName = Literal["swpc", "ncei"]
FLARE_SOURCE_NAME = require_one_of("swpc", "ncei")
# The feed counts as stale after `_STALE_FEED_TIMEOUT` without a flare, if the preceding
# `_ACTIVITY_WINDOW` contains at least `_MIN_ACTIVE_FLARES`.
_STALE_FEED_TIMEOUT = 2 * DAY
_ACTIVITY_WINDOW = 5 * DAY
_MIN_ACTIVE_FLARES = 20


class NoFlaresError(ValueError):
    """NOAA lists no flare in the period."""


def fetch_flares(
    start: Any,
    end: Any,
    *,
    flare_source: FlareSourceName = "swpc",
    timeout: float = _http.TIMEOUT,
    folder: PathLike | None = None,
    progress: bool = True,
    url: str | None = None,
) -> pd.DataFrame:
    """Download NOAA's flares with their regions, in the format of ``load_flares``.

    A day whose report is missing or corrupt is listed in the column ``missing_days``, which the
    loaders treat as a coverage gap.

    Parameters
    ----------
    start, end : str or datetime
        The period of the peak times. ``end`` is exclusive.
    flare_source : {"swpc", "ncei"}, default="swpc"
        SWPC's daily event reports from 1996 and its live feed, with the classes as issued. Or
        NCEI's flare report from 1995 until about yesterday, on the current GOES scale, which lists
        more flares and lacks many regions. Live forecasts use SWPC's list.
    timeout, folder, progress
        As in ``fetch_sharp``.
    url : str, optional
        A mirror that serves the paths of NOAA's servers.
    """
    FLARE_SOURCE_NAME.check("flare_source", flare_source)
    POSITIVE.check("timeout", timeout)
    since, until = to_period(start, end)
    missing_periods: list[Period] = []
    if flare_source == "swpc":
        tables, missing_periods = fetch_swpc_flares(since, until, url, timeout, folder, progress)
    else:
        tables = fetch_ncei_reports(since, until, url, timeout, folder, progress)
    tables = [table[get_flare_times(table).between(since, until, "left")] for table in tables]
    if not any(map(len, tables)):
        other_source = "ncei" if flare_source == "swpc" else "swpc"
        raise NoFlaresError(
            f"NOAA lists no flare from {since} to {until} with flare_source={flare_source!r}. "
            f"Select another period, or pass flare_source={other_source!r}."
        )
    flares = pd.concat(tables).sort_values("peak_time", kind="stable", ignore_index=True)
    if missing_periods:
        missing_periods = merge_periods(missing_periods)
        flares["missing_days"] = format_missing_days(missing_periods)
        n_days = sum((period[1] - period[0]) / DAY for period in missing_periods)
        warnings.warn(
            f"SWPC has no complete event report for {n_days:,.1f} days, the first at "
            f"{format_time(missing_periods[0][0])}. The column missing_days lists them, so the "
            "loaders drop their windows.",
            DownloadWarning,
            stacklevel=2,
        )
    return flares


def fetch_recent_flares(
    since: np.datetime64, until: np.datetime64, url: str | None
) -> tuple[pd.DataFrame, np.datetime64]:
    """Return the flares of a period, and the time until which they are assumed to be complete.

    If the period has no flare, the table contains earlier flares.
    """
    try:
        flares = fetch_flares(since - _ACTIVITY_WINDOW, until, progress=False, url=url)
    except NoFlaresError:
        flares = fetch_flares(since - MAX_QUIET_INTERVAL, until, progress=False, url=url)
    peaks = flares["peak_time"].dropna().to_numpy("datetime64[s]")
    last_peak = peaks.max()
    if (peaks > last_peak - _ACTIVITY_WINDOW).sum() >= _MIN_ACTIVE_FLARES:
        return flares, min(until, last_peak + _STALE_FEED_TIMEOUT)
    return flares, until
