"""The rows of a flare list are checked against themselves and each other."""

import pandas as pd
import pytest

from sktime_flare.datasets import load_flares
from sktime_flare.exceptions import DataQualityWarning
from tests.datasets.builders import DAY, HOUR, START, load_windows, make_flares, make_keywords

YEAR = 365 * DAY
PEAK = START + 20 * HOUR
FLARES = make_flares(
    ("C2.0", START - DAY, 12001), ("M6.2", PEAK, 12001), ("C3.0", START + 5 * DAY, 12002)
)
# Each region has one window, and only that of 12001 is positive.
KEYWORDS = pd.concat([make_keywords(), make_keywords(2, noaa="12002")])


def replace_major_flare(**values):
    flares = FLARES.copy()
    for name, value in values.items():
        flares.loc[1, name] = value
    return flares


def assert_only_affected_window_is_dropped(flares, **options):
    with pytest.warns(DataQualityWarning, match="Dropped 1 window"):
        data = load_windows(KEYWORDS, flares, **options)
    assert data.meta["region"].tolist() == [2]


@pytest.mark.parametrize("offset", [YEAR, -YEAR, DAY, -DAY, 31 * DAY])
def test_peak_with_wrong_date_takes_date_of_start_and_end(offset):
    actual = load_flares(replace_major_flare(peak_time=PEAK + offset))
    pd.testing.assert_frame_equal(actual, load_flares(FLARES))


@pytest.mark.parametrize("offset", [YEAR + 5 * HOUR, -YEAR + 5 * HOUR])
@pytest.mark.parametrize("name", ["start_time", "peak_time", "end_time"])
def test_time_that_contradicts_both_others_is_treated_as_missing(name, offset):
    actual = load_flares(replace_major_flare(**{name: PEAK + offset}))
    pd.testing.assert_frame_equal(actual, load_flares(replace_major_flare(**{name: pd.NaT})))


@pytest.mark.parametrize(
    "values",
    [
        {"peak_time": PEAK + YEAR, "end_time": pd.NaT},
        {"peak_time": PEAK + YEAR, "start_time": pd.NaT},
        {"start_time": PEAK - YEAR, "peak_time": pd.NaT},
        {"peak_time": PEAK + 18 * HOUR},
        {"peak_time": PEAK - 10 * HOUR},
        {"goes_class": "0E+00"},
        {"goes_class": "M0.0"},
    ],
)
def test_undecidable_row_drops_windows_that_it_could_affect(values):
    assert_only_affected_window_is_dropped(replace_major_flare(**values))


def test_end_shortly_before_peak_does_not_invalidate_peak():
    flares = load_flares(replace_major_flare(end_time=PEAK - HOUR / 20))
    assert flares.loc[1, ["peak_time", "end_time"]].tolist() == [PEAK, PEAK]


def test_load_flares_raises_if_many_rows_contradict_themselves():
    flares = FLARES.assign(peak_time=FLARES["peak_time"] + 3 * HOUR)
    with pytest.raises(ValueError, match=r"row 1, column peak_time.*contradicts.*3 of 3 rows"):
        load_flares(flares)


@pytest.mark.parametrize("goes_class", ["X12+", "x12 +", ">X12"])
def test_saturated_class_is_lower_bound(goes_class):
    flares = load_flares(replace_major_flare(goes_class=goes_class))
    assert flares.loc[1, "goes_class"] == "X12+"
    assert load_windows(KEYWORDS, flares, flare_threshold="X10").y.tolist() == [1, 0]
    assert_only_affected_window_is_dropped(flares, flare_threshold="X15")


@pytest.mark.parametrize(
    "summary_rows",
    ["Total,,36004,,", "Count,3,3,3,3\nMean,,12001.33,,", "Source: NOAA,,,,", ",,36004,,"],
)
def test_row_without_class_and_time_is_not_a_flare(summary_rows, tmp_path):
    (tmp_path / "list.csv").write_text(f"{FLARES.to_csv(index=False)}{summary_rows}\n")
    pd.testing.assert_frame_equal(load_flares(tmp_path / "list.csv"), load_flares(FLARES))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("C7.0", 12001), ("C7.1", 12001)], [("C7.1", 12001)]),
        ([("C7.0", 0), ("C7.1", 0)], [("C7.1", 0)]),
        ([("C7.0", 12001), ("C7.1", 0)], [("C7.1", 12001)]),
        ([("M", 12001), ("M1.0", 12001), ("", 12001)], [("M1.0", 12001)]),
        ([("C7.0", 12001), ("C7.1", 12002)], [("C7.0", 12001), ("C7.1", 12002)]),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_rows_with_same_peak_are_one_flare_unless_regions_differ(rows, expected, step):
    flares = load_flares(make_flares(*[(name, PEAK, region) for name, region in rows[::step]]))
    assert sorted(zip(flares["goes_class"], flares["noaa_active_region"], strict=True)) == expected
