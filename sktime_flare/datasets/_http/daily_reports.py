"""Download SWPC's daily reports concurrently, and cache them by month."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from multiprocessing.pool import ThreadPool
from pathlib import Path

import pandas as pd
import requests
from tqdm.auto import tqdm

from sktime_flare._utils.datetime_utils import get_current_time
from sktime_flare._utils.file_io import PathLike
from sktime_flare.datasets._http.chunk_cache import cache_table, get_cache_path, read_cached_table
from sktime_flare.datasets._http.client import fetch_url
from sktime_flare.exceptions import DownloadWarning

DAILY_REPORTS_URL = "https://www.ngdc.noaa.gov/stp/space-weather/swpc-products/daily_reports/"
_N_CONNECTIONS = 6  # the limit of web browsers for one host
# So many failures on consecutive days indicate an outage of the server, rather than corrupt files.
_MAX_CONSECUTIVE_FAILURES = 6


@dataclass(frozen=True)
class DailyProduct[T]:
    """A series of text files in NOAA's archive, one per day."""

    description: str
    path_template: str  # relative to `DAILY_REPORTS_URL` or its mirror, with a format field `day`
    parse: Callable[[str, date], T]  # raises a ValueError for a corrupt report
    revision_period: timedelta = timedelta(0)  # a more recent report is not cached


def fetch_daily_reports[T](
    product: DailyProduct[T],
    days: Sequence[date],
    base_url: str,
    timeout: float,
    cache_directory: PathLike | None,
    show_progress: bool,
) -> dict[date, T]:
    """Return the parsed report of each of the sorted ``days``, from the cache where possible.

    A day whose report is missing or fails in every attempt is omitted, and is not cached.
    """
    months = {day.replace(day=1) for day in days}
    cache_paths = {
        month: get_cache_path(cache_directory, f"{base_url}{product.path_template} {month}")
        for month in months
    }
    cached_texts = {month: _read_month(path) for month, path in cache_paths.items()}
    texts = {day: text for month in cached_texts.values() for day, text in month.items()}
    uncached_days = [day for day in days if day not in texts]
    last_final_day = get_current_time().item().date() - product.revision_period

    errors: dict[date, OSError] = {}
    n_consecutive_failures: dict[date, int] = defaultdict(int)  # by the last day of the run
    responses = _iter_responses(product, base_url, uncached_days, timeout, show_progress)
    with closing(responses):
        for month, month_responses in groupby(responses, lambda pair: pair[0].replace(day=1)):
            final_texts = {}
            for day, response in month_responses:
                if isinstance(response, str):
                    texts[day] = response
                    if day <= last_final_day:
                        final_texts[day] = response
                elif not isinstance(response, FileNotFoundError):
                    errors[day] = response
                    n_consecutive_failures[day] = n_consecutive_failures[day - timedelta(1)] + 1
                    if n_consecutive_failures[day] == _MAX_CONSECUTIVE_FAILURES:
                        raise _make_outage_error(product, response) from response
            if final_texts:
                _write_month(cached_texts[month] | final_texts, cache_paths[month])

    reports = {day: product.parse(texts[day], day) for day in days if day in texts}
    if errors:
        first_day, first_error = next(iter(errors.items()))
        if not reports:
            raise _make_outage_error(product, first_error) from first_error
        warnings.warn(
            f"{product.description}: omitted {len(errors):,} of {len(days):,} days, whose reports "
            f"are corrupt or unavailable. The first is {first_day}. {first_error}",
            DownloadWarning,
            stacklevel=3,
        )
    return reports


def _iter_responses(
    product: DailyProduct,
    base_url: str,
    days: Sequence[date],
    timeout: float,
    show_progress: bool,
) -> Generator[tuple[date, str | OSError]]:
    """Yield each day in order, with the text of its report or the error of its last attempt."""

    def fetch_report(day: date) -> tuple[date, str | OSError]:
        def decode_and_check(body: bytes) -> str:
            text = body.decode(errors="replace")
            product.parse(text, day)
            return text

        url = base_url + product.path_template.format(day=day)
        try:
            return day, fetch_url(
                url, decode_and_check, timeout=timeout, has_end_marker=False, session=session
            )
        except OSError as error:
            return day, error

    # Unlike ThreadPoolExecutor, ThreadPool does not wait for pending requests after an interrupt.
    with requests.Session() as session, ThreadPool(_N_CONNECTIONS) as pool:
        yield from tqdm(
            pool.imap(fetch_report, days),
            product.description,
            total=len(days),
            unit="day",
            disable=not show_progress or len(days) < 2,
        )


def _make_outage_error(product: DailyProduct, error: OSError) -> OSError:
    return type(error)(f"{product.description}: {error} Retry later; completed months are cached.")


def _read_month(path: Path) -> dict[date, str]:
    table = read_cached_table(path)
    return {} if table is None else dict(zip(table["day"], table["text"], strict=True))


def _write_month(texts: dict[date, str], path: Path) -> None:
    cache_table(pd.DataFrame({"day": texts.keys(), "text": texts.values()}), path)
