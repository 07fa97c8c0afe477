"""Convert parsed reports and tables to one tidy table of sunspot regions.

It has a row for each report and region, and a spotless report has one row without a region.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, floor_to_day
from sktime_flare.datasets._tables import Table, normalise_name, to_text
from sktime_flare.datasets.sunspots._classes import normalise_hale, normalise_mcintosh
from sktime_flare.datasets.sunspots._srs import CELL_NAMES, Report

ISSUE_DELAY = np.timedelta64(1800, "s")  # from a report's date to its scheduled time of issue
REPORT_KEY = ["date", "issued"]
_ALIASES = {
    "region": ["region", "noaa", "noaa_ar", "noaa_active_region", "nmbr", "number"],
    "location": ["location", "position"],
    "carrington_longitude": ["carrington_longitude", "lo"],
    "area": ["area"],
    "mcintosh": ["mcintosh", "mcintosh_class", "spot_class", "z"],
    "extent": ["extent", "longitudinal_extent", "ll"],
    "spots": ["spots", "number_spots", "number_of_sunspots", "spot_count", "nn"],
    "hale": ["hale", "hale_class", "mag_class", "mag_type"],
}
_DATE_ALIASES = ["date", "report_date", "observed_date", "issued"]
HEADER_PATTERN = "|".join(
    f"^{normalise_name(name)}$" for names in (*_ALIASES.values(), _DATE_ALIASES) for name in names
)
# Each is over three times the record, and below common fill values.
_MAX_VALUES = {"carrington_longitude": 360, "area": 9998, "extent": 180, "spots": 998}
_LOCATION_PATTERN = re.compile(r"([NS]) ?(\d\d?) ?(?:([EW]) ?(?:(\d{1,3})|[\d*]?\*)?)?")
_REGULAR_LOCATION = re.compile(r"[NS][0-8]\d[EW]\d\d")
_WRAP_DATE = np.datetime64("2002-06-01", "s")  # region 10000 was assigned on 14 June


def tabulate_reports(reports: Sequence[Report]) -> pd.DataFrame:
    """Return the tidy table. An invalid cell is a missing value, like a blank one."""
    spotless_rows = [("",) * len(CELL_NAMES)]
    rows_by_report = [report.rows or spotless_rows for report in reports]
    all_rows = [row for rows in rows_by_report for row in rows]
    cells = pd.DataFrame(all_rows, columns=CELL_NAMES, dtype="str")
    times = np.array([(report.date, report.issue_time) for report in reports], "datetime64[s]")
    dates, issue_times = times.reshape(-1, 2).repeat(list(map(len, rows_by_report)), axis=0).T
    numbers = {name: _cast_digits(cells[name]) for name in ("region", *_MAX_VALUES)}
    for name, max_value in _MAX_VALUES.items():
        numbers[name] = np.where(numbers[name] > max_value, np.nan, numbers[name])
    classes = {name: _normalise_cells(cells[name], name) for name in _NORMALISERS}
    return _build_tidy_table(dates, issue_times, numbers | classes)


def tabulate_table(table: Table) -> pd.DataFrame:
    """Validate a table of regions, such as ``solar_regions.json``, and return the tidy table."""
    dates, issue_times = _parse_report_times(table)
    columns = {}
    for name, aliases in _ALIASES.items():
        is_optional = name == "carrington_longitude"
        column = table.find_column(aliases) if is_optional else table.require_column(aliases)
        columns[name] = np.nan if column is None else _parse_column(table, column, name)
    rows = _build_tidy_table(dates, issue_times, columns)
    has_spots = rows[["area", "mcintosh", "spots", "hale"]].notna().any(axis=1)
    region_column = table.require_column(_ALIASES["region"])
    table.reject_values(region_column, has_spots & rows["region"].isna(), "is not a region number")
    is_duplicate = rows.duplicated([*REPORT_KEY, "region"]) & has_spots
    if is_duplicate.any():
        reason = "has two different rows for one date. Remove one of them"
        table.reject_values(region_column, is_duplicate & ~rows.duplicated(), reason)

    if has_spots.all():
        return rows
    rows.loc[~has_spots, CELL_NAMES] = np.nan  # such as the plages that SWPC lists
    return rows[~find_placeholders(dates, has_spots)] if _has_observed_dates(table) else rows


def find_placeholders(dates: np.ndarray, has_spots: pd.Series) -> pd.Series:
    """Return the rows of ``solar_regions.json`` that may precede their report."""
    return ~has_spots & (dates == dates.max())


def parse_locations(locations: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the latitudes and longitudes, positive to the north and west, of tidy locations."""
    codes, unique_locations = locations.factorize()
    text = pd.Series(unique_locations, dtype="str")
    latitudes = _cast_digits(text.str[1:3]) * np.where(text.str.startswith("N"), 1, -1)
    longitudes = _cast_digits(text.str[4:]) * np.where(text.str.contains("W"), 1, -1)
    return np.append(latitudes, np.nan)[codes], np.append(longitudes, np.nan)[codes]


def _cast_digits(text: pd.Series) -> np.ndarray:
    """Return strings of digits as floats, and empty strings as NaN."""
    return text.mask(text == "").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def map_unique_values(
    column: pd.Series, function: Callable[[str], Sequence[float]], column_count: int
) -> np.ndarray:
    """Apply ``function`` once to each distinct value. A missing value gives a row of NaN."""
    codes, unique_values = column.factorize()
    results = [*map(function, unique_values.tolist()), [np.nan] * column_count]
    return np.array(results, float)[codes]


def expand_region_numbers(numbers: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """Restore the fifth digit, which reports omit. Numbers from 9000 were still in use in 2002."""
    is_unwrapped = (numbers >= 9000) & (dates < _WRAP_DATE + 200 * DAY)
    return numbers + 10_000 * ((numbers < 10_000) & (dates >= _WRAP_DATE) & ~is_unwrapped)


def _build_tidy_table(dates: np.ndarray, issue_times: np.ndarray, columns: dict) -> pd.DataFrame:
    columns = columns | {"region": expand_region_numbers(np.asarray(columns["region"]), dates)}
    cells = {name: columns[name] for name in CELL_NAMES}
    return pd.DataFrame({"date": dates, "issued": issue_times, **cells})


def _has_observed_dates(table: Table) -> bool:
    return normalise_name(table.require_column(_DATE_ALIASES).name) == "observeddate"


def _parse_report_times(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's report date and time of issue."""
    times = table.parse_dates_or_times(table.require_column(_DATE_ALIASES))
    dates = floor_to_day(times)
    if _has_observed_dates(table):
        dates += DAY
    issue_column = table.find_column(["issued"])
    if issue_column is not None:
        times = table.parse_dates_or_times(issue_column)
        table.reject_values(issue_column, times < dates, "precedes the date of its report")
    return dates, np.where(times > dates, times, dates + ISSUE_DELAY)


def _parse_column(table: Table, column: pd.Series, name: str) -> np.ndarray | pd.Series:
    if name in _NORMALISERS:
        values = _normalise_cells(column, name)
        unparsed_cells = column[values.isna().to_numpy()]
        is_invalid = to_text(unparsed_cells).notna()
        table.reject_values(unparsed_cells, is_invalid, f"is not {_EXAMPLES[name]}")
        return values
    if name == "region":
        if column.dtype.kind not in "iuf":
            column = to_text(column).str.replace(r"(?i)^(NOAA|AR|\s)+", "", regex=True)
        numbers = table.parse_integers(column)
        table.reject_values(column, (numbers < 0) | (numbers >= 20_000), "is not a region number")
        return numbers
    (numbers,) = table.parse_numbers([column])
    is_invalid = (numbers < 0) | (numbers > _MAX_VALUES[name])
    table.reject_values(column, is_invalid, f"is not a number from 0 to {_MAX_VALUES[name]}")
    return numbers


def _normalise_cells(column: pd.Series, name: str) -> pd.Series:
    codes, unique_cells = column.factorize()
    texts = to_text(pd.Series(unique_cells)).fillna("").tolist()
    values = pd.array([*map(_NORMALISERS[name], texts), None], dtype="str")
    return pd.Series(values[codes])


def _normalise_location(text: str) -> str | None:
    """Return a location like "S14W06", or only its latitude if the longitude is blank."""
    if _REGULAR_LOCATION.fullmatch(text):  # the common case, for speed
        return text
    match = _LOCATION_PATTERN.fullmatch(text.upper())
    if match is None:
        return None
    hemisphere, latitude, side, longitude = match.groups()
    if int(latitude) > 90 or int(longitude or 0) > 180:
        return None
    return f"{hemisphere}{latitude:0>2}" + (f"{side}{longitude:0>2}" if longitude else "")


_NORMALISERS = {
    "location": _normalise_location,
    "mcintosh": normalise_mcintosh,
    "hale": normalise_hale,
}
_EXAMPLES = {
    "location": "a location like S14W06",
    "mcintosh": "a McIntosh class like Fkc",
    "hale": "a Hale class like Beta-Gamma or BG",
}
