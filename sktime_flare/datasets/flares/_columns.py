"""Identify the columns of a flare table by their names or their values."""

import re
from collections.abc import Callable, Mapping
from itertools import chain

import pandas as pd

from sktime_flare.datasets._tables import Table, normalise_name, to_text

type ColumnPredicate = Callable[[pd.Series], bool]

# For each role, patterns of normalised names, from the most to the least specific.
_NAME_PATTERNS = {
    "class": (r"^(flareclass|goesclass|flgoescls|maxclass)$", r"^(class|particulars1)$", r"cl[as]"),
    "start": (r"^(event)?(start|begin)(time)?$", r"start|begin|onset"),
    "peak": (r"^(event)?(peak|max)(time)?$", r"peak|max"),
    "end": (r"^(event)?end(time)?$", r"end|stop"),
    "region": (
        r"^(activeregionnumber|noaaactiveregion|arnoaanum|noaaar)$",
        r"noaa",
        r"^(?!.*harp).*region|^(ar|reg)(s|n[or]|num|number|id)?$",
    ),
    "date": (r"^(date|day)$", r"date$"),
}
_GENERIC_TIME_NAME = r"^(date)?time(stamp|utc?|tag)?$|^date$"
_ANY_NAME = ""
HEADER_PATTERN = "|".join(
    [_GENERIC_TIME_NAME, r"^(flare|label|goes)", *chain(*_NAME_PATTERNS.values())]
)

_CLASS_VALUE = r"(?i)>?[ABCMX] ?[\d.,]*\+?"
_FULL_CLASS_VALUE = r"(?i)>?[ABCMX] ?\d[\d.,]*\+?"
_LETTER_VALUE = r"(?i)[ABCMX]"
_MIN_LETTER_AGREEMENT = 0.8  # below this, two columns describe different things
_DATE_VALUE = r"[^:]{6,}( 00:00:00)?"
_TIME_VALUE = r".{0,30}(\d:\d\d|\d{8}[_ T]?\d{4}).{0,20}"
_TIME_OF_DAY_VALUE = r"\d{1,4}(\.0)?"
_REGION_VALUE = "\\D*(\\d{1,2}[,. \xa0\u202f']?\\d{0,3}([.,]0+)?)"
POSITION_VALUE = r"[NS]\d\d? ?[EW]\d{1,3}\*?"  # heliographic, like N11E07

_REQUIRED_COLUMNS_MESSAGE = (
    "A flare list needs a column of GOES classes, one of peak or start times, and NOAA regions."
)
_COLUMNS_ADVICE = (
    "Map roles to column names with `columns` (in Python, {'class': ..., 'peak': ..., 'region': "
    "...}), or read the file with pandas and pass a DataFrame."
)


def find_columns(table: Table, column_names: Mapping[str, str] | None) -> dict[str, pd.Series]:
    """Return the column of each role in ``table``. Only the class and one time are required.

    ``column_names`` is the user's ``columns`` argument, which takes precedence.
    """
    columns = _resolve_explicit_columns(table, column_names or {})
    if not table.has_header and not columns:
        raise ValueError(
            f"{table.origin} has no header row. {_REQUIRED_COLUMNS_MESSAGE} Add a header that "
            "names them, or read the file with pandas and pass a DataFrame."
        )

    def assign_column(role: str, is_valid: ColumnPredicate, *name_patterns: str) -> None:
        if role in columns:
            return
        assigned_names = [column.name for column in columns.values()]
        for pattern in name_patterns:
            candidates = [
                column
                for name, column in table.frame.items()
                if name not in assigned_names
                and re.search(pattern, normalise_name(name))
                and is_valid(column)
            ]
            if len(candidates) > 1:
                candidate_names = ", ".join(str(column.name) for column in candidates[:10])
                example = {role: candidates[0].name}
                raise ValueError(
                    f"{table.origin} has several columns that may contain the {role}: "
                    f"{candidate_names}. Select one with `columns` (in Python, {example})."
                )
            if candidates:
                columns[role] = candidates[0]
                return

    def is_time_column(column: pd.Series) -> bool:
        is_time_of_day = "date" in columns and _make_value_matcher(_TIME_OF_DAY_VALUE)(column)
        return (
            is_time_of_day or column.dtype.kind == "M" or _make_value_matcher(_TIME_VALUE)(column)
        )

    def is_class_column(column: pd.Series) -> bool:
        return _make_value_matcher(_CLASS_VALUE)(column) and not _is_abbreviation(column, table)

    assign_column("class", is_class_column, *_NAME_PATTERNS["class"], _ANY_NAME)
    assign_column("date", _make_value_matcher(_DATE_VALUE), *_NAME_PATTERNS["date"])
    for role in ("start", "peak", "end"):
        assign_column(role, is_time_column, *_NAME_PATTERNS[role])
    assign_column("peak", is_time_column, _GENERIC_TIME_NAME)  # NCEI names its peak column "time"
    # If a column is named as the time but cannot be parsed, another column is no substitute.
    has_named_time = table.find_column(["start_time", "begin_time", "peak_time"]) is not None
    if "start" not in columns and not has_named_time:
        assign_column("peak", is_time_column, _ANY_NAME)
    assign_column("region", lambda column: True, _NAME_PATTERNS["region"][0])
    is_region_column = _make_value_matcher(_REGION_VALUE, allow_empty=True)
    assign_column("region", is_region_column, *_NAME_PATTERNS["region"])
    assign_column("region", _contains_five_digit_numbers, r"^(?!.*(harp|event|flare))")
    assign_column("region", _contains_positions_with_regions, _ANY_NAME)

    if "class" not in columns:
        raise ValueError(_format_missing_column_error(table, "GOES classes like M1.5"))
    if "start" not in columns and "peak" not in columns:
        raise ValueError(_format_missing_column_error(table, "times like 2014-02-25 00:49"))
    return columns


def format_missing_regions_error(table: Table) -> str:
    """Return the error message for a table without a region column."""
    if table.find_column(["max_class"]) is not None:
        return (
            f"{table.origin} is SWPC's X-ray feed, which has no regions. The feed with regions is "
            "https://services.swpc.noaa.gov/json/edited_events.json."
        )
    return _format_missing_column_error(table, "NOAA regions")


def _format_missing_column_error(table: Table, expected_content: str) -> str:
    return (
        f"{table.origin} has no column of {expected_content}. {table.format_column_names()} "
        f"{_REQUIRED_COLUMNS_MESSAGE} {_COLUMNS_ADVICE}"
    )


def _resolve_explicit_columns(
    table: Table, column_names: Mapping[str, str]
) -> dict[str, pd.Series]:
    """Return the column of each role in ``column_names``.

    A role may be the key or, as in ``DataFrame.rename``, the value. Its most specific names, such
    as ``goes_class``, are accepted too.
    """
    columns: dict[str, pd.Series] = {}
    for key, value in column_names.items():
        matches = []
        for role_name, column_name in ((key, value), (value, key)):
            for role, patterns in _NAME_PATTERNS.items():
                if role_name == role or re.search(patterns[0], normalise_name(role_name)):
                    column = table.find_column([column_name])
                    if column is not None:
                        matches.append((role, column))
        if not matches:
            raise ValueError(
                f"`columns` must map roles ({', '.join(_NAME_PATTERNS)}) to column names, got "
                f"{key!r}: {value!r}. {table.origin} has no matching column. "
                f"{table.format_column_names()}"
            )
        columns.update(matches[:1])
    return columns


def _sample_values(column: pd.Series) -> pd.Series:
    """Return at most 200 evenly spaced, non-missing values as text."""
    values = column.dropna()
    return to_text(values.iloc[:: 1 + len(values) // 200]).dropna()


def _make_value_matcher(pattern: str, *, allow_empty: bool = False) -> ColumnPredicate:
    """Return a predicate: whether at least half of a column's sampled values match ``pattern``."""

    def matches_pattern(column: pd.Series) -> bool:
        values = _sample_values(column)
        return bool(values.str.fullmatch(pattern).mean() >= 0.5) if len(values) else allow_empty

    return matches_pattern


def _is_abbreviation(column: pd.Series, table: Table) -> bool:
    """Return whether ``column`` has only the letters of another column's full classes."""
    if not _make_value_matcher(_LETTER_VALUE)(column):
        return False
    letters = to_text(column).str[0].str.upper().dropna()
    has_magnitudes = _make_value_matcher(_FULL_CLASS_VALUE)
    for name, other_column in table.frame.items():
        if name != column.name and has_magnitudes(other_column):
            other_letters = to_text(other_column).str.lstrip(">").str[0].str.upper()
            if letters.eq(other_letters[letters.index]).mean() >= _MIN_LETTER_AGREEMENT:
                return True
    return False


def _contains_positions_with_regions(column: pd.Series) -> bool:
    """Return whether any value is like SolarSoft's "N11E07 ( 2899 )"."""
    return bool(_sample_values(column).str.fullmatch(rf"{POSITION_VALUE} *\( *\d{{4,5}} *\)").any())


def _contains_five_digit_numbers(column: pd.Series) -> bool:
    """Return whether the values are full NOAA numbers. Shorter numbers could be event IDs."""
    values = _sample_values(column).str.removesuffix(".0")
    return bool(values.ne("0").any() and values.str.fullmatch(r"1\d{4}|0").all())
