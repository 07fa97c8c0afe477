"""Parse text columns as numbers, and raise an error for ambiguous values."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from sktime_flare.datasets._tables.cells import reject_values, to_text

_FILL_VALUES = (-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999)
_MIN_FILL_MAGNITUDE = 1e30  # CDF and netCDF use larger fill values; no keyword exceeds 1e27
_NUMBER_TEMPLATE = (
    r"[+-]?(?:(?:\d*|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+)(?:{decimal}\d*)?(?:e[+-]?\d+)?"
    r"|inf(?:inity)?|nan)"
)
_NUMBER_PATTERNS = {  # by decimal separator
    ".": _NUMBER_TEMPLATE.format(thousands="[, ]", decimal=r"\."),
    ",": _NUMBER_TEMPLATE.format(thousands="[. ]", decimal=","),
}
_GROUPED_INTEGER_PATTERN = r"^[+-]?(\d+|[1-9]\d{0,2}\.\d{3})$"  # 1.234 may be German for 1234
_REGION_LIST_PATTERN = r"\d{4,5}(?:,\d{4,5})+"  # NOAA_ARS, whose comma is no decimal separator
_ZERO_DECIMALS_PATTERNS = (r"[+-]?\d[^.a-zA-Z]*\.000", r"[+-]?\d[^,a-zA-Z]*,000")


def parse_numbers(
    columns: Sequence[pd.Series], origin: str, context: pd.DataFrame
) -> list[np.ndarray]:
    """Parse ``columns`` as floats, with NaN for missing values and fill values.

    If a column's decimal separator is ambiguous, it is inferred from the table ``context``.
    """
    return [mask_fill_values(_parse_column(column, origin, context)) for column in columns]


def mask_fill_values(values: np.ndarray) -> np.ndarray:
    """Replace infinities and conventional fill values, such as -9999, with NaN."""
    is_fill = np.abs(values) >= _MIN_FILL_MAGNITUDE
    if (values <= _FILL_VALUES[0]).any():
        is_fill |= np.isin(values, _FILL_VALUES)
    return np.where(is_fill, np.nan, values) if is_fill.any() else values


def _parse_column(column: pd.Series, origin: str, context: pd.DataFrame) -> np.ndarray:
    if column.dtype.kind in "iufb":
        return _cast_to_float(column)
    text = pa.chunked_array(pa.array(to_text(column)))
    if not _may_have_thousands_points(text):
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64()).to_numpy()
    text = pa.chunked_array(pa.array(_normalise_separators(column, origin, context)))
    return text.cast(pa.float64()).to_numpy()


def _cast_to_float(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f":
        return column.to_numpy()
    return column.to_numpy(dtype=float, na_value=np.nan)


def _may_have_thousands_points(text: pa.ChunkedArray) -> bool:
    """Return whether ``text`` has points, all of which may be thousands separators."""
    first_values = filter(None, text[:10].to_pylist())  # rule out most columns at little cost
    if not all(re.match(_GROUPED_INTEGER_PATTERN, value) for value in first_values):
        return False
    if not pyarrow.compute.any(pyarrow.compute.match_substring(text, ".")).as_py():
        return False
    is_grouped = pyarrow.compute.match_substring_regex(text, _GROUPED_INTEGER_PATTERN)
    return bool(pyarrow.compute.all(is_grouped).as_py())


def _is_number_or_missing(text: pd.Series, decimal_separator: str) -> pd.Series:
    matches_pattern = text.str.fullmatch(_NUMBER_PATTERNS[decimal_separator], case=False)
    has_mantissa = text.str.contains(r"^[+-]?[.,]?[\din]", case=False)  # a digit, inf or nan
    return text.isna() | (matches_pattern & has_mantissa)


def _find_decimal_separators(text: pd.Series) -> list[str]:
    """Return the decimal separators with which every value of ``text`` is a valid number."""
    return [
        separator for separator in _NUMBER_PATTERNS if _is_number_or_missing(text, separator).all()
    ]


def _infer_decimal_separators(table: pd.DataFrame) -> list[str]:
    """Return the decimal separators of the unambiguous columns of ``table``."""
    separators = set()
    for _, column in table.head(1000).items():
        text = to_text(column)
        # A value like 1.5E+22 may come from a program with another locale than the file's.
        has_exponent = text.str.fullmatch(r"[^,]*e[^,]*", case=False)
        is_region_list = text.str.fullmatch(_REGION_LIST_PATTERN)
        candidates = _find_decimal_separators(text[~has_exponent & ~is_region_list])
        if len(candidates) == 1:
            separators.add(candidates[0])
    return list(separators)


def _normalise_separators(column: pd.Series, origin: str, context: pd.DataFrame) -> pd.Series:
    """Rewrite the numbers in ``column`` with a decimal point and no thousands separator."""
    text = to_text(column).str.replace("\u2212", "-").str.replace("[\xa0\u202f']", " ", regex=True)
    is_valid = _is_number_or_missing(text, ".") | _is_number_or_missing(text, ",")
    reject_values(text, ~is_valid, origin, "is not a number")
    decimal_separators = _find_decimal_separators(text)
    if not decimal_separators:
        reason = (
            "is ambiguous: other values of the column have another decimal separator. "
            "Save numbers in the format 1234.5"
        )
        reject_values(text, ~_is_number_or_missing(text, "."), origin, reason)
    if len(decimal_separators) == 2:
        decimal_separators = _infer_decimal_separators(context)
    if len(decimal_separators) != 1:
        reason = (
            "is ambiguous: it may have a decimal comma or a thousands separator. "
            "Save numbers in the format 1234.5"
        )
        reject_values(text, text.str.contains(","), origin, reason)
    thousands_pattern = "[. ]" if decimal_separators == [","] else "[, ]"
    return text.str.replace(thousands_pattern, "", regex=True).str.replace(",", ".")


def parse_integers(column: pd.Series, origin: str) -> np.ndarray:
    """Parse decimal or hexadecimal integers as floats, with NaN for missing values."""
    if column.dtype.kind in "iu":
        return _cast_to_float(column)
    codes, unique_texts = to_text(column).factorize()
    is_present = codes >= 0
    if len(unique_texts) and unique_texts.str.fullmatch(r"[+-]?[1-9]\d?\d?[.,]000").all():
        reason = (
            "is ambiguous: it may have decimals or a thousands separator. "
            "Save integers in the format 1000"
        )
        reject_values(column, is_present, origin, reason)
    if any(unique_texts.str.fullmatch(pattern).all() for pattern in _ZERO_DECIMALS_PATTERNS):
        # A value such as 1234.000, 1,234.000 or 0.000 shows that the zeros are decimals.
        unique_texts = unique_texts.str[:-4]
    values = np.array([*map(_parse_integer, unique_texts.tolist()), np.nan])[codes]
    reject_values(column, np.isnan(values) & is_present, origin, "is not an integer")
    return values


def _parse_integer(text: str) -> float:
    """Parse one integer, or return NaN if ``text`` is invalid."""
    if text.isascii() and text.isdigit() and len(text) <= 12:  # the common case, for speed
        return int(text)
    if re.fullmatch(r"0[xX][0-9a-fA-F]{1,8}", text):
        return int(text, 16)
    if re.fullmatch(r"0(?:[.,]0*)?[eE][+-]?0+", text):  # a spreadsheet's scientific format for 0
        return 0
    scientific_match = re.fullmatch(r"\d\.(?P<decimals>\d+)[eE]\+?(?P<exponent>\d\d?)", text)
    # Accept scientific notation only if rounding has removed no digit.
    if scientific_match and len(scientific_match["decimals"]) >= int(scientific_match["exponent"]):
        value = float(text)
        return value if value.is_integer() and value < 1e12 else np.nan
    # 11.158 is an integer only if its point is a thousands separator, so dropping that is safe.
    match = re.fullmatch(
        r"([+-]?(?:[1-9]\d?\d?(?:[,. \xa0\u202f']\d{3}){1,3}|\d{1,12}))(?:[.,]0*)?", text
    )
    return int(re.sub(r"[^\d-]", "", match[1])) if match else np.nan
