"""Windows are labelled only in the periods that the flare list covers."""

import pytest

from tests.datasets.builders import DAY, FULL_COVERAGE, make_flares
from tests.datasets.flares.simulation import (
    EXPECTED_LABELS,
    FIRST_DAY,
    FLARES,
    KEYWORDS,
    MAJOR_FLARES,
    PEAKS,
    assert_labels_correct_and_drops_counted,
    load_dataset,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_complete_list_labels_every_window():
    assert (len(EXPECTED_LABELS), load_dataset(FLARES).notes) == (146 * 109, [])


@pytest.mark.parametrize("options", [{}, FULL_COVERAGE], ids=["default", "declared complete"])
@pytest.mark.parametrize(
    ("is_missing", "n_missing_days"),
    [
        (PEAKS.between("2014-10-01", "2014-11-01"), 31),
        (PEAKS.between("2013-06-01", "2014-03-01"), 273),
        (PEAKS.dt.month % 2 == 0, 362),
        (PEAKS < "2013-03-01", 59),
        (PEAKS > "2014-09-01", 122),
    ],
    ids=["one month", "nine months", "alternate months", "start", "end"],
)
def test_only_windows_in_coverage_gaps_are_dropped(is_missing, n_missing_days, options):
    data = load_dataset(FLARES[~is_missing], **options)
    assert_labels_correct_and_drops_counted(data)
    dropped_fraction = 1 - len(data) / len(EXPECTED_LABELS)
    assert dropped_fraction == pytest.approx(n_missing_days / 730, abs=0.03)


def test_year_without_flares_is_not_a_gap_at_solar_minimum():
    days = [-600, -570, -568, -500, -420, -300, -299, -100, -60, 0, 380, 560, 600, 601, 640]
    flares = make_flares(*[("C1.5", FIRST_DAY + day * DAY, 11000) for day in days])
    assert len(load_dataset(flares, KEYWORDS[KEYWORDS["HARPNUM"] < 100])) == 99 * 109


def test_flares_until_extends_coverage_over_plausible_quiet_interval():
    flares = FLARES[PEAKS < "2014-12-28"]
    extended = load_dataset(flares, flares_until="2030-01-01")
    assert len(load_dataset(flares)) < len(extended) == len(EXPECTED_LABELS)


def test_low_coverage_raises_unless_period_is_restricted_explicitly():
    with pytest.raises(ValueError, match=r"only 6\d\d of 15,914 windows.*covers only 2014-10-01"):
        load_dataset(FLARES[PEAKS.between("2014-10-01", "2014-11-01")])
    data = load_dataset(FLARES, flares_from="2014-10-01", flares_until="2014-11-01")
    assert_labels_correct_and_drops_counted(data)


@pytest.mark.parametrize(
    "invalid_values",
    [
        {"goes_class": ""},
        {"goes_class": "?"},
        {"start_time": "soon", "peak_time": "later"},
        {"start_time": "", "peak_time": "{:%Y/%m/%d} U0:410", "end_time": ""},
    ],
)
def test_invalid_row_drops_only_windows_that_it_could_affect(invalid_values):
    flares = FLARES.astype(str)
    row = MAJOR_FLARES.index[100]
    values = [template.format(PEAKS[row]) for template in invalid_values.values()]
    flares.loc[row, list(invalid_values)] = values
    data = load_dataset(flares)
    assert_labels_correct_and_drops_counted(data)
    assert 0 < len(EXPECTED_LABELS) - len(data) <= 60
