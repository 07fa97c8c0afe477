"""Download NCEI's yearly flare reports."""

import io
import re
from functools import partial

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import format_time, get_current_time
from sktime_flare._utils.file_io import PathLike
from sktime_flare.datasets import _http
from sktime_flare.datasets._tables import read_text_table
from sktime_flare.datasets.flares._columns import HEADER_PATTERN
from sktime_flare.datasets.flares._quiet_intervals import estimate_max_quiet_interval
from sktime_flare.datasets.flares._reading import load_flares

_DIRECTORY_URL = (
    "https://data.ngdc.noaa.gov/platforms/solar-space-observing-satellites/goes/multi/l2/data/"
    "xrsf-l2-flrpt_science/csv/"
)
_REPORT_FILENAME = re.compile(r"sci_xrsf-l2-flrpt_geo_y(\d{4})_v([\d-]+)\.csv")
_FIRST_YEAR = 1995


def fetch_ncei_reports(
    since: np.datetime64,
    until: np.datetime64,
    mirror_url: str | None,
    timeout: float,
    cache_directory: PathLike | None,
    show_progress: bool,
) -> list[pd.DataFrame]:
    """Return the flares of each year that overlaps the period, in the format of ``load_flares``."""
    first_year = max(pd.Timestamp(since).year, _FIRST_YEAR)
    last_year = (pd.Timestamp(min(until, get_current_time())) - pd.Timedelta("1s")).year
    years = range(first_year, last_year + 1)
    final_years = [year for year in years if _http.is_data_final(_get_year_end(year))]
    fetch_text = partial(_http.fetch_url, timeout=timeout, has_end_marker=False)
    directory_url = _http.resolve_url(_DIRECTORY_URL, mirror_url)
    filenames = fetch_text(directory_url, partial(_parse_listing, required_years=final_years))
    chunks = []
    for year in sorted(filenames.keys() & years):
        report_url = directory_url + filenames[year]
        # The last report of a mirror may end within its year.
        must_be_complete = year in final_years and year < max(filenames)
        parse = partial(_parse_report, complete_year=year if must_be_complete else None)
        fetch_report = partial(fetch_text, report_url, parse)
        is_complete = partial(_reaches_year_end, year=year)
        chunks.append(_http.Chunk(report_url, year in final_years, fetch_report, is_complete))
    return _http.fetch_chunks(chunks, cache_directory, "Flares from NCEI", show_progress)


def _get_year_end(year: int) -> np.datetime64:
    return np.datetime64(str(year + 1), "s")


def _parse_listing(response: bytes, required_years: list[int]) -> dict[int, str]:
    """Return the file name of the highest version of each year's report."""
    reports = []
    for match in _REPORT_FILENAME.finditer(response.decode(errors="replace")):
        version = [int(number) for number in match[2].split("-")]
        reports.append((int(match[1]), version, match[0]))
    if not reports:
        raise ValueError("the directory listing has no yearly flare report")
    filenames = {year: filename for year, _, filename in sorted(reports)}
    missing_years = [year for year in required_years if year not in filenames]
    if missing_years:
        raise ValueError(f"the directory listing has no flare report for {missing_years}")
    return filenames


def _parse_report(response: bytes, complete_year: int | None) -> pd.DataFrame | None:
    """Parse a report, which must reach the end of ``complete_year`` unless that is None."""
    if b"flare_class" not in response[:2000] or not response.endswith(b"\n"):
        raise ValueError("the response is not a complete flare report")
    if len(response.strip().splitlines()) == 1:  # only the header, early in a year
        if complete_year is not None:
            raise ValueError("the flare report is truncated after its header")
        return None
    table = read_text_table(io.BytesIO(response), "NCEI's flare report", HEADER_PATTERN)
    flares = load_flares(table.frame).assign(goes_scale="current")
    if complete_year is not None and not _reaches_year_end(flares, complete_year):
        last_peak = format_time(flares["peak_time"].max())
        raise ValueError(f"the flare report is truncated after {last_peak}")
    return flares


def _reaches_year_end(flares: pd.DataFrame, year: int) -> bool:
    """Return whether the rest of ``year`` after the last flare is a plausible quiet interval."""
    peaks = np.sort(flares["peak_time"].dropna().to_numpy("datetime64[s]"))
    max_quiet_interval = estimate_max_quiet_interval(peaks, peaks[-1], peaks[-1])
    return bool(_get_year_end(year) - peaks[-1] <= max_quiet_interval)
