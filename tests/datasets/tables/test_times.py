"""Tests of date and time parsing."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sktime_flare.datasets._tables.times import parse_required_times

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=15)
TIMES = st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)).map(
    lambda time: time.replace(second=0, microsecond=0)
)


def parse_column(texts):
    return parse_required_times(pd.Series(texts), "File")


def assert_round_trip_or_ambiguity_error(times, time_format):
    try:
        actual = parse_column([time.strftime(time_format) for time in times])
    except ValueError as error:
        assert "has ambiguous dates" in str(error)
    else:
        assert actual.tolist() == times


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("01/02/2014 10:00", "day or the month"),
        ("14-02-25 10:00", "the year, the day or the month"),
        ("10:00", "not a date"),
        ("41671.5", "not a date"),
        ("2014-02-01", "not a date"),
    ],
)
def test_parse_times_raises_for_ambiguous_or_incomplete_value(text, message):
    with pytest.raises(ValueError, match=message):
        parse_column([text])


def test_parse_times_converts_time_zone_to_utc():
    assert parse_column(["2014-02-01T01:00+02:00"]) == np.datetime64("2014-01-31T23:00")


@pytest.mark.parametrize(
    ("texts", "expected_first_time"),
    [
        (["14-02-25 01:00", "14-02-26 01:00"], "2014-02-25T01:00"),
        (["25/02/14 01:00", "26/02/14 01:00"], "2014-02-25T01:00"),
        (["14-Feb-25 01:00", "14-Feb-26 01:00"], "2014-02-25T01:00"),
        (["25-Feb-14 01:00"], "2014-02-25T01:00"),
        (["02/25/14 01:00"], "2014-02-25T01:00"),
        (["25.02.14 01:00"], "2014-02-25T01:00"),
        (["28/02/14 01:00", "01/03/14 01:00"], "2014-02-28T01:00"),
        (["25/02/14 01:00", "13/05/14 01:00", "20/09/14 01:00"], "2014-02-25T01:00"),
        (["99-02-25 01:00"], "1999-02-25T01:00"),
        (["20140225_010000_TAI"], "2014-02-25T01:00"),
    ],
)
def test_parse_times_infers_field_order_of_short_dates(texts, expected_first_time):
    assert parse_column(texts)[0] == np.datetime64(expected_first_time)


@pytest.mark.parametrize(
    "time_format",
    [
        "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y/%m/%d %I:%M %p",
        "%Y.%m.%d_%H:%M:%S_TAI",
        "%Y%m%d_%H%M",
        "%d.%m.%Y %H:%M",
        "%d-%b-%Y %H:%M:%S UT",
        "%B %d, %Y %I:%M %p",
    ],
)
@SEEDED
@given(times=st.lists(TIMES, min_size=1, max_size=4))
def test_parse_times_round_trips_unambiguous_format(time_format, times):
    assert parse_column([time.strftime(time_format) for time in times]).tolist() == times


@pytest.mark.parametrize(
    "time_format", ["%d/%m/%Y %H:%M", "%d-%m-%Y %H:%M:%S", "%m/%d/%Y %I:%M %p", "%m/%d/%Y, %H:%M"]
)
@SEEDED
@given(times=st.lists(TIMES, min_size=1, max_size=4))
def test_parse_times_round_trips_or_reports_ambiguous_day_and_month(time_format, times):
    assert_round_trip_or_ambiguity_error(times, time_format)


@pytest.mark.parametrize(
    "date_format", ["%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%d.%m.%y", "%d-%b-%y"]
)
@SEEDED
@given(start_time=TIMES, n_days=st.integers(1, 40))
def test_parse_times_round_trips_or_reports_ambiguous_two_digit_year(
    date_format, start_time, n_days
):
    # Consecutive days, because the parser assumes that the day varies more than the year.
    times = [start_time + timedelta(days=day) for day in range(n_days)]
    assert_round_trip_or_ambiguity_error(times, f"{date_format} %H:%M")


@pytest.mark.parametrize(
    "time_format",
    [
        "%Y-%m-%dT%H:%M:%S%:z",
        "%a, %d %b %Y %H:%M:%S %z",
        "%Y-%m-%d %H:%M UTC%:z",
        "%d.%m.%Y %H:%M UTC%:z",
        "%a %b %d %Y %H:%M:%S GMT%z",
    ],
)
@SEEDED
@given(time=TIMES, offset_minutes=st.integers(-48, 56).map(lambda quarters: 15 * quarters))
def test_parse_times_subtracts_utc_offset(time_format, time, offset_minutes):
    local_time = time.replace(tzinfo=UTC).astimezone(timezone(timedelta(minutes=offset_minutes)))
    assert parse_column([local_time.strftime(time_format)]).tolist() == [time]


@pytest.mark.parametrize(
    "dates",
    [
        ("25/02/14", "25/03/15"),
        ("14/02/25", "15/03/25"),
        ("25.02.14", "25.03.15"),
        ("25-Feb-14", "25-Mar-15"),
    ],
)
def test_parse_times_does_not_infer_year_from_one_coincidence(dates):
    with pytest.raises(ValueError, match=r"File has ambiguous dates.*the year, the day"):
        parse_column([f"{date} 01:00" for date in dates])
