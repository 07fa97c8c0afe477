"""HARP numbers, the HARP-to-NOAA map and region groups."""

import numpy as np
import pandas as pd
import pytest

from tests.datasets.builders import HOUR, START, load_windows, make_flares, make_keywords


def test_harps_are_sorted_and_grouped_by_common_noaa_number():
    early_start = START - pd.Timedelta(days=1000)
    keywords = pd.concat(
        [make_keywords(5), make_keywords(3), make_keywords(9, start=early_start), make_keywords(4)]
    ).drop(columns="NOAA_ARS")
    harp_map = {3: [12001], 5: [12002], 7: [12001, 12002], 4: [12003]}
    data = load_windows(keywords, harp_to_noaa=harp_map)
    assert data.meta["partition"].tolist() == [1, 4, 4, 4]
    assert data.meta["region"].tolist() == [9, 3, 4, 5]
    assert data.groups.tolist() == [9, 3, 4, 3]


def test_outdated_map_is_rejected_unless_keywords_have_noaa_numbers():
    keywords = pd.concat([make_keywords(), make_keywords(2, noaa="12002", n_rows=64)])
    flares = make_flares(("M1.0", START + 12 * HOUR, 12002))
    outdated_map = {1: [12001]}
    assert load_windows(keywords, flares, harp_to_noaa=outdated_map).y.tolist() == [0, 1]
    with pytest.raises(ValueError, match="partial or out of date"):
        load_windows(keywords.drop(columns="NOAA_ARS"), flares, harp_to_noaa=outdated_map)


@pytest.mark.parametrize(
    "noaa_numbers", [[np.int64(12001)], {12001, 12002}, np.array([12001]), 12001]
)
def test_map_accepts_any_collection_of_integers(noaa_numbers):
    flares = make_flares(("M1.0", START + 20 * HOUR, 12001))
    data = load_windows(make_keywords(noaa=""), flares, harp_to_noaa={1: noaa_numbers, 2: []})
    assert data.y.item() == 1


def test_separator_in_harp_numbers_is_parsed_only_when_unambiguous():
    def load_harp_numbers(*harp_texts):
        return load_windows(pd.concat(map(make_keywords, harp_texts))).meta["region"].tolist()

    assert load_harp_numbers("377.000", "1234.000") == [377, 1234]
    assert load_harp_numbers("1.000", "1.234") == [1000, 1234]
    with pytest.raises(ValueError, match="decimals or a thousands separator"):
        load_harp_numbers("377.000", "1.000")
