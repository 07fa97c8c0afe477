"""Tests of number parsing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sktime_flare.datasets._tables.numbers import parse_integers, parse_numbers

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)
FILL_VALUES = {-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999}
LOCALES = st.sampled_from(  # the decimal separator and the thousands separator
    [(".", ","), (",", "."), (",", " "), (",", "\xa0"), (",", "\u202f"), (".", " "), (".", "'")]
)
FLOATS = st.one_of(
    st.integers(-(10**7), 10**7).map(lambda thousandths: thousandths / 1000),
    st.floats(-1e27, 1e27),
)
INTEGERS = st.one_of(
    st.integers(-(10**9), 10**9), st.integers(-999, 999), st.sampled_from(range(-9000, 9001, 1000))
)


def parse_column(texts):
    column = pd.Series(texts, name="A")
    return parse_numbers([column], "File", column.to_frame())[0]


def localise_number(text, locale):
    """Replace the separators in a number that Python has formatted."""
    return text.translate(str.maketrans(".,", "".join(locale)))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,234.5", "MISSING", "inf"], [1234.5, np.nan, np.nan]),
        (["1.234,5", "1,5E+22"], [1234.5, 1.5e22]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "1,234,000"], [1234, 1234000]),
    ],
)
def test_parse_numbers_infers_separators_from_column(texts, expected):
    np.testing.assert_array_equal(parse_column(texts), expected)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["1,234", "2,500"], "decimal comma or a thousands"),
        (["1.5", "1.234.567"], "File, data row 2, column A: '1.234.567' is ambiguous"),
        (["1.5", "2,5"], "row 2, column A: '2,5' is ambiguous"),
        (["1", "x2"], "row 2, column A: 'x2' is not a number"),
    ],
)
def test_parse_numbers_raises_for_ambiguous_or_invalid_value(texts, message):
    with pytest.raises(ValueError, match=message):
        parse_column(texts)


@SEEDED
@given(
    values=st.lists(FLOATS, min_size=1, max_size=4),
    format_spec=st.sampled_from(["", "g", ".3f", ".6E", "+.2e", ".0f", ",.0f", ",.1f", ",.3f"]),
    locale=LOCALES,
    minus_sign=st.sampled_from("-\u2212"),
)
def test_parse_numbers_round_trips_or_reports_ambiguity(values, format_spec, locale, minus_sign):
    python_texts = [format(value, format_spec) for value in values]
    rounded_values = [float(text.replace(",", "")) for text in python_texts]
    expected = [np.nan if value in FILL_VALUES else value for value in rounded_values]
    texts = [localise_number(text, locale).replace("-", minus_sign) for text in python_texts]
    if (format_spec, locale) == (",.0f", (",", ".")):
        # Without a decimal comma in the column, 1.234 has a decimal point by convention.
        texts.append("0,5")
        expected.append(0.5)
    try:
        actual = parse_column(texts)
    except ValueError as error:
        assert "is ambiguous" in str(error)
        assert all(text.count(",") <= 1 for text in texts)
        assert all(text.partition(",")[2][:3].isdigit() for text in texts if "," in text)
    else:
        np.testing.assert_array_equal(actual, expected)


@SEEDED
@given(
    values=st.lists(INTEGERS, min_size=1, max_size=4),
    format_spec=st.sampled_from(["d", "+d", ",d", ".1f", ".3f", "+.3f", ",.2f", ",.3f"]),
    locale=LOCALES,
)
@example(values=[-5], format_spec=".3f", locale=(".", ","))
@example(values=[-1, 1234], format_spec=".3f", locale=(".", ","))
@example(values=[5, 1234], format_spec=",.3f", locale=(".", ","))
@example(values=[1000, 1234000], format_spec=",d", locale=(".", ","))
def test_parse_integers_round_trips_or_reports_ambiguity(values, format_spec, locale):
    texts = [localise_number(format(value, format_spec), locale) for value in values]
    try:
        actual = parse_integers(pd.Series(texts), "File")
    except ValueError as error:
        assert "is ambiguous" in str(error)
        assert all(text.endswith((".000", ",000")) for text in texts)
    else:
        np.testing.assert_array_equal(actual, values)


@SEEDED
@given(value=st.integers(0, 2**32 - 1), format_spec=st.sampled_from(["#x", "#010X", ".10E"]))
def test_parse_integers_round_trips_hexadecimal_and_scientific_notation(value, format_spec):
    assert parse_integers(pd.Series([format(value, format_spec)]), "File").tolist() == [value]


@pytest.mark.parametrize(
    ("values", "other_values", "expected"),
    [
        (["1.234", "987"], ["0,5", "12,25"], [1234, 987]),
        (["1.234", "987"], ["1,5E+22", "2E+22"], [1234, 987]),
        (["1.234", "987"], ["0.5", "12.25"], [1.234, 987]),
        (["1.234", "987"], ["12001,12002", "12003"], [1.234, 987]),
        (["1.234", "0.987"], ["0,5", "12,25"], [1.234, 0.987]),
        ([1.234, 2.345], ["0,5", "12,25"], [1.234, 2.345]),
    ],
)
def test_parse_numbers_infers_meaning_of_point_from_other_columns(values, other_values, expected):
    table = pd.DataFrame({"A": values, "B": other_values})
    assert parse_numbers([table["A"]], "File", table)[0].tolist() == expected


def test_parse_integers_accepts_short_scientific_notation_only_for_zero():
    assert parse_integers(pd.Series(["0E+00", "12192"]), "File").tolist() == [0, 12192]
    with pytest.raises(ValueError, match=r"'1E\+04' is not an integer"):
        parse_integers(pd.Series(["1E+04"]), "File")
