"""Parse text columns as times, and raise an error for ambiguous dates."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from sktime_flare._utils.datetime_utils import MONTH_NAMES, to_naive_utc
from sktime_flare.datasets._tables.cells import reject_values, to_text

_ISO_TIME_PATTERN = r"(19|20)\d\d-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?"
_NUMERIC_DATE_PATTERN = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d\d)(?:,? |T|$)"
# Replacements that reorder the groups of that pattern as year, month and day.
_DAY_FIRST = r"\3-\2-\1 "
_MONTH_FIRST = r"\3-\1-\2 "
_YEAR_FIRST = r"\1-\2-\3 "

_NAMED_MONTH_TEMPLATE = r"^(\d\d?)[-/ ]{}[-/ ](\d\d) "
_NAT = np.datetime64("NaT", "s")


def parse_required_times(column: pd.Series, origin: str) -> np.ndarray:
    """Apply ``parse_times`` to one column, and raise an error for a missing or invalid time."""
    (times,) = parse_times([column], origin)
    reject_values(column, np.isnat(times), origin, "is not a date and time like 2014-02-25 00:49")
    return times


def parse_times(columns: Sequence[pd.Series], origin: str) -> list[np.ndarray]:
    """Parse columns of one format as UTC times in seconds, with NaT if missing or invalid."""
    if all(column.dtype.kind == "M" for column in columns):
        return [to_naive_utc(pd.to_datetime(column, utc=True)) for column in columns]
    all_text = pd.concat([column.astype("str") for column in columns])
    if all_text.dropna().str.fullmatch(_ISO_TIME_PATTERN).all():  # the common case, for speed
        with suppress(pa.ArrowInvalid):  # such as for a 30 February
            times = pa.array(all_text).cast(pa.timestamp("s")).to_numpy(zero_copy_only=False)
            return np.split(times.copy(), len(columns))
    codes, unique_texts = all_text.factorize()
    text = to_text(pd.Series(unique_texts, dtype="str")).fillna("")
    unique_times = np.append(
        _parse_time_strings(text, origin), _NAT
    )  # a missing value's code is -1
    return np.split(unique_times[codes], len(columns))


def _parse_time_strings(text: pd.Series, origin: str) -> np.ndarray:
    text = text.mask(text.str.contains("//"), "")  # SWPC's marker for a missing time
    text = text.str.upper().str.replace(r"[_ ]?(TAI|UTC|UT|GMT)$", "", regex=True)
    # pandas would read GMT+0200 as a POSIX zone name, whose offset has the opposite sign.
    text = text.str.replace(r"(?:UTC|GMT)([+-]\d)", r"\1", regex=True)
    text = text.str.replace(r"^((?:19|20)\d{6})[_ ]?(\d{4}|\d{6})$", r"\1T\2", regex=True)
    has_time_of_day = text.str.contains(r"\d:\d\d|\dT\d{4}")
    if not has_time_of_day.any():
        return np.full(len(text), _NAT)  # pandas would parse a date without a time as midnight
    text = text.str.replace(r"^(\d{4})[./](\d\d?)[./](\d\d?)", r"\1-\2-\3", regex=True)
    text = _replace_month_names(text.str.replace("_", " "))
    iso_text = text.where(text.str.match(r"\d{4}-?\d\d?-?\d"))
    times = to_naive_utc(pd.to_datetime(iso_text, format="ISO8601", errors="coerce", utc=True))
    # pandas would complete a value without a year from the current date.
    has_year = text.str.contains(r"\d{4}[ ,-]|[ -]\d{4}|\w[/.-]\d\d[ ,T]|^\d+[/.]\d+[/.]\d+$")
    is_other_format = np.isnat(times) & has_year.to_numpy()
    if is_other_format.any():
        year_first_text = _normalise_date_order(text[is_other_format], origin)
        times[is_other_format] = to_naive_utc(
            pd.to_datetime(year_first_text, format="mixed", errors="coerce", utc=True)
        )
    return times


def _replace_month_names(text: pd.Series) -> pd.Series:
    """Rewrite 25-FEB-14 and 14-FEB-25 as numeric dates, so that their order can be inferred."""
    if text.str.match(_NAMED_MONTH_TEMPLATE.format("[A-Z]{3}")).any():
        for month_number, month_name in enumerate(MONTH_NAMES, 1):
            pattern = _NAMED_MONTH_TEMPLATE.format(month_name)
            text = text.str.replace(pattern, rf"\1.{month_number}.\2 ", regex=True)
    return text


def _normalise_date_order(text: pd.Series, origin: str) -> pd.Series:
    """Rewrite 25/02/2014, 02/25/14 or 14-02-25 as 2014-02-25, if one order fits all dates."""
    date_fields = text.str.extract(_NUMERIC_DATE_PATTERN).dropna().astype(int)
    if date_fields.empty:
        return text
    dates = text[date_fields.index]
    orders = _find_date_orders(date_fields, is_dotted=dates.str.match(r"\d+\.").all())
    if len(orders) != 1:
        ends_with_year = (date_fields[2] > 99).all()
        candidates = "the day or the month" if ends_with_year else "the year, the day or the month"
        raise ValueError(
            f"{origin} has ambiguous dates such as {dates.iloc[0]!r}: the first field may be "
            f"{candidates}. Save times in the format 2014-02-25 00:49."
        )
    text = text.str.replace(_NUMERIC_DATE_PATTERN, orders[0], regex=True)
    # Two-digit years are from 1970 to 2069.
    text = text.str.replace(r"^([7-9]\d-\d+-\d+ )", r"19\1", regex=True)
    return text.str.replace(r"^(\d\d-\d+-\d+ )", r"20\1", regex=True)


def _find_date_orders(date_fields: pd.DataFrame, *, is_dotted: bool) -> list[str]:
    """Return the field orders that are plausible for all dates and give distinct results."""
    first, second, third = (date_fields[index] for index in range(3))
    is_second_month = (second <= 12).all()
    can_be_day_first = is_second_month and (first <= 31).all()
    can_be_month_first = (first <= 12).all() and (first != second).any()
    can_be_year_first = is_second_month and (third <= 31).all() and (first != third).any()
    if can_be_year_first:
        if _is_day_field(third, month=second, year=first):
            return [_YEAR_FIRST]
        can_be_year_first = not _is_day_field(first, month=second, year=third)
    # DD.MM.YY and DD-Mon-YY are standard formats, assumed unless the values suggest otherwise.
    suggests_year_first = can_be_year_first and third.nunique() >= 2 * first.nunique()
    if is_dotted and can_be_day_first and not suggests_year_first:
        return [_DAY_FIRST]
    is_plausible = {
        _DAY_FIRST: can_be_day_first,
        _MONTH_FIRST: can_be_month_first,
        _YEAR_FIRST: can_be_year_first,
    }
    return [order for order in is_plausible if is_plausible[order]]


def _is_day_field(day: pd.Series, *, month: pd.Series, year: pd.Series) -> bool:
    """Return whether ``day`` varies too much, relative to ``year``, to be the year instead."""
    n_days = day.nunique()
    if n_days < 2 * year.nunique():
        return False
    # Two dates in different years share their day by coincidence once in 30 times. So two values
    # suffice only if the dates also share their month, or are consecutive.
    day_numbers = 31 * month + day
    return n_days > 2 or month.nunique() == 1 or day_numbers.max() - day_numbers.min() <= 4
