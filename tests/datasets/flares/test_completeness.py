"""Windows are labelled only where the flare list has the required regions and classes."""

import pytest

from sktime_flare.datasets import load_disc
from tests.datasets.builders import FULL_COVERAGE
from tests.datasets.flares.simulation import (
    EXPECTED_LABELS,
    FLARES,
    FLUX,
    MAJOR_FLARES,
    PEAKS,
    SPARSE_C_FLARES,
    assert_labels_correct_and_drops_counted,
    get_labels,
    load_dataset,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LETTER_ONLY_FLARES = FLARES.assign(goes_class=FLARES["goes_class"].str[0])


@pytest.mark.parametrize(("row_step", "expected_years"), [(2, [2013]), (8, [2013, 2014])])
def test_year_is_dropped_when_many_flares_lack_regions(row_step, expected_years):
    lacks_region = (PEAKS.dt.year == 2014) & (FLARES.index % row_step == 0)
    regions = FLARES["noaa_active_region"].mask(lacks_region, 0)
    data = load_dataset(FLARES.assign(noaa_active_region=regions))
    assert data.meta["end"].dt.year.unique().tolist() == expected_years


def test_interval_without_regions_is_dropped():
    regions = FLARES["noaa_active_region"].mask(PEAKS.between("2014-05-01", "2014-06-15"), 0)
    assert_labels_correct_and_drops_counted(load_dataset(FLARES.assign(noaa_active_region=regions)))


@pytest.mark.parametrize(
    ("flares", "options", "message"),
    [
        (MAJOR_FLARES, {"flare_threshold": "C1.0"}, "weakest class listed is M1.0"),
        (MAJOR_FLARES, {"history": True}, "weakest class listed is M1.0, but flare history"),
        (MAJOR_FLARES, {"goes_scale": "current"}, "which is C7.0 as listed"),
        (MAJOR_FLARES[MAJOR_FLARES["goes_class"] >= "M5"], {}, "complete only from about M5.0"),
        (FLARES.drop(MAJOR_FLARES.index), {}, "omit flares above C9"),
        (
            FLARES.assign(noaa_active_region=MAJOR_FLARES["noaa_active_region"]),
            {"history": True},
            "no region",
        ),
        (LETTER_ONLY_FLARES, {"flare_threshold": "M5.0"}, "without a magnitude"),
        (LETTER_ONLY_FLARES, {"history": True}, "without a magnitude"),
        (LETTER_ONLY_FLARES, {"goes_scale": "current"}, "without a magnitude"),
    ],
)
def test_incomplete_list_raises_when_options_require_missing_data(flares, options, message):
    with pytest.raises(ValueError, match=message):
        load_dataset(flares, **options)


@pytest.mark.parametrize("flares", [MAJOR_FLARES, LETTER_ONLY_FLARES])
def test_incomplete_list_labels_every_window_at_default_threshold(flares):
    data = load_dataset(flares, **FULL_COVERAGE)
    assert_labels_correct_and_drops_counted(data)
    assert len(data) == len(EXPECTED_LABELS)


def test_interval_without_c_flares_is_dropped_at_c_threshold():
    flares = FLARES[(PEAKS < "2014-07-01") | FLARES.index.isin(MAJOR_FLARES.index)]
    data = load_dataset(flares, flare_threshold="C1.0")
    assert data.meta["end"].max().strftime("%Y-%m") == "2014-06"


@pytest.mark.parametrize("options", [{"history": True}, {"flare_threshold": "C1.0"}])
@pytest.mark.parametrize(
    ("flares", "expected_class"),
    [(FLARES[FLUX >= 2], "C2.0"), (FLARES[FLUX >= 3], "C3.0"), (SPARSE_C_FLARES, "M1.0")],
)
def test_list_with_too_few_weak_flares_raises(flares, expected_class, options):
    with pytest.raises(ValueError, match=f"complete only from about {expected_class}"):
        load_dataset(flares, **options)


def test_load_disc_raises_for_sparse_c_flares():
    with pytest.raises(ValueError, match="too few weak flares"):
        load_disc(SPARSE_C_FLARES[:70], flare_threshold="C1.0")


@pytest.mark.parametrize(
    ("flares", "expected_class"),
    [
        (FLARES, "C1.0"),
        (FLARES[FLUX >= 3], "C3.0"),
        (MAJOR_FLARES, "M1.0"),
        (SPARSE_C_FLARES, "M1.0"),
    ],
)
def test_rule_records_completeness_class(flares, expected_class):
    data = load_dataset(flares, **FULL_COVERAGE)
    assert data.rule.complete_from == expected_class
    assert data.y.tolist() == EXPECTED_LABELS.tolist()


def test_only_interval_with_cutoff_is_dropped():
    is_omitted = PEAKS.between("2013-06-01", "2013-09-01") & (FLUX < 3)
    actual = get_labels(load_dataset(FLARES[~is_omitted], flare_threshold="C1.0"))
    expected = get_labels(load_dataset(FLARES, flare_threshold="C1.0"))
    assert actual.equals(expected[actual.index])
    assert 1 - len(actual) / len(expected) == pytest.approx(92 / 730, abs=0.01)


def test_week_of_high_background_is_not_a_cutoff():
    is_masked = PEAKS.between("2013-06-01", "2013-06-08") & (FLUX < 3)
    assert load_dataset(FLARES[~is_masked], history=True).notes == []
