"""Flares are assigned to HARPs by NOAA number, within the forecast horizon."""

import pandas as pd
import pytest

from sktime_flare.datasets import load_sharp, make_sharp_tables
from tests.datasets.builders import HOUR, START, load_windows, make_flares, make_keywords
from tests.datasets.flares.simulation import (
    EXPECTED_LABELS,
    FLARES,
    FLUX,
    KEYWORDS,
    PEAKS,
    assert_labels_correct_and_drops_counted,
    load_dataset,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_noaa_ar_column_raises_when_flare_may_belong_to_secondary_number():
    keywords = make_keywords().rename(columns={"NOAA_ARS": "NOAA_AR"})
    primary_flare = make_flares(("M1.0", START + 20 * HOUR, 12001))
    secondary_flare = make_flares(("M1.0", START + 20 * HOUR, 12002))
    assert load_windows(keywords, primary_flare).y.item() == 1
    with pytest.raises(ValueError, match="NOAA_AR contains only the first number"):
        load_windows(keywords, secondary_flare)
    assert load_windows(keywords, secondary_flare, harp_to_noaa={1: [12001, 12002]}).y.all()


# Every third region has a second number, under which half of its flares are listed.
_NUMBERS = FLARES["noaa_active_region"].astype(int)
_HAS_SECOND_NUMBER = (_NUMBERS % 3 == 0) & (FLARES.index % 2 == 0)
SPLIT_FLARES = FLARES.assign(noaa_active_region=2 * _NUMBERS - 12000 + _HAS_SECOND_NUMBER)
FIRST_NUMBERS = {harp: 11998 + 2 * harp for harp in range(1, 147)}
UNMAPPED_KEYWORDS = KEYWORDS.drop(columns="NOAA_ARS")
NOAA_AR_KEYWORDS = UNMAPPED_KEYWORDS.assign(NOAA_AR=KEYWORDS["HARPNUM"].map(FIRST_NUMBERS))


@pytest.mark.parametrize(
    ("keywords", "harp_map"),
    [
        (UNMAPPED_KEYWORDS, FIRST_NUMBERS),
        (UNMAPPED_KEYWORDS, pd.DataFrame(FIRST_NUMBERS.items(), columns=["HARPNUM", "NOAA_ARS"])),
        (NOAA_AR_KEYWORDS, None),
        (NOAA_AR_KEYWORDS.drop(columns="HARPNUM"), None),
    ],
    ids=["dict", "map with the header NOAA_ARS", "NOAA_AR column", "keyed by NOAA_AR"],
)
def test_first_numbers_only_drop_windows_of_unmatched_flares(keywords, harp_map):
    data = load_dataset(SPLIT_FLARES, keywords, harp_to_noaa=harp_map)
    assert_labels_correct_and_drops_counted(data)
    unmatched_peaks = PEAKS[_HAS_SECOND_NUMBER & (FLUX >= 10)].to_numpy()
    hours_ahead = (unmatched_peaks - EXPECTED_LABELS.index.to_numpy()[:, None]) / HOUR
    n_affected = ((hours_ahead > 0) & (hours_ahead <= 24)).any(axis=1).sum()
    assert len(EXPECTED_LABELS) - len(data) == n_affected > 0


def test_map_with_second_numbers_labels_every_window():
    harp_map = {harp: [number, number + 1] for harp, number in FIRST_NUMBERS.items()}
    data = load_dataset(SPLIT_FLARES, UNMAPPED_KEYWORDS, harp_to_noaa=harp_map)
    assert data.y.tolist() == EXPECTED_LABELS.tolist()


def test_first_numbers_only_drop_windows_with_unmatched_flare_in_history():
    keywords = make_keywords(n_rows=100).drop(columns="NOAA_ARS")
    flares = make_flares(("B1.0", START, 0), ("C2.0", START + 15 * HOUR, 12002))
    data = load_windows(keywords, flares, harp_to_noaa={1: [12001]}, history=True)
    assert len(data) == 4  # of 9; the flare ends 15.5 h after the first row


def test_harps_beyond_outdated_map_are_dropped():
    outdated_map = {harp: [11999 + harp] for harp in range(1, 121)}
    data = load_dataset(FLARES, KEYWORDS.drop(columns="NOAA_ARS"), harp_to_noaa=outdated_map)
    assert_labels_correct_and_drops_counted(data)
    assert data.meta["region"].max() == 120


def test_lead_shifts_horizon_of_region_labels():
    keywords, flares = make_sharp_tables(20, random_state=0)
    data = load_sharp(keywords, flares, lead="6h", horizon="12h")
    major_flares = flares[flares["goes_class"].str[0].isin(["M", "X"])]
    hours_ahead = (major_flares["peak_time"].to_numpy() - data.meta[["end"]].to_numpy()) / HOUR
    noaa_numbers = 11000 + data.meta[["region"]].to_numpy()
    is_same_region = major_flares["noaa_active_region"].to_numpy() == noaa_numbers
    expected = (is_same_region & (hours_ahead > 6) & (hours_ahead <= 18)).any(axis=1)
    assert data.y.tolist() == expected.tolist()
