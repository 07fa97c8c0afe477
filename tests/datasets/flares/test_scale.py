"""A dataset's labels and classes are on a single GOES scale."""

from unittest import mock

import pandas as pd
import pytest

from sktime_flare.datasets import load_flares
from sktime_flare.datasets.flares._arrays import FlareArrays
from tests.datasets.builders import DAY, HOUR, START, load_windows, make_flares, make_keywords

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    ("year", "extra_columns", "goes_scale", "expected_scale", "expected_class"),
    [
        (2014, {}, None, "legacy", "C7.0"),
        (2014, {}, "current", "current", "M1.0"),
        (2014, {"xrsb_irrad": 7e-6}, None, "current", "C7.0"),
        (2014, {"xrsb_irrad": 7e-6}, "legacy", "legacy", "C4.9"),
        (2024, {}, None, "current", "C7.0"),
        (2024, {}, "legacy", "legacy", "C4.9"),
    ],
)
@pytest.mark.parametrize("to_source", [lambda table: table, load_flares], ids=["direct", "tidy"])
def test_classes_are_converted_to_requested_or_inferred_scale(
    year, extra_columns, goes_scale, expected_scale, expected_class, to_source
):
    start = START.replace(year=year)
    flares = make_flares(("B1.0", start, 0), ("C7.0", start + 20 * HOUR, 12001))
    source = to_source(flares.assign(**extra_columns))
    data = load_windows(make_keywords(start=start), source, goes_scale=goes_scale)
    assert data.rule.goes_scale == expected_scale
    assert data.meta["flare_class"].item() == expected_class
    assert data.y.item() == (expected_class == "M1.0")


def test_data_across_scale_change_uses_current_scale_and_later_partitions():
    starts = pd.to_datetime(["2019-06-01", "2021-06-01", "2023-06-01", "2024-06-01"])
    keywords = pd.concat(
        make_keywords(index, noaa=f"1300{index}", start=start) for index, start in enumerate(starts)
    )
    rows = [("C8.0", start + DAY, 13000 + index) for index, start in enumerate(starts)]
    data = load_windows(keywords, make_flares(*rows))
    assert data.meta["flare_class"].tolist() == ["M1.1", "C8.0", "C8.0", "C8.0"]
    assert data.meta["partition"].tolist() == [5, 6, 7, 8]


def test_flare_list_is_rescaled_once_per_load():
    keywords = pd.concat([make_keywords(), make_keywords(2, noaa="12002")])
    flares = make_flares(("C7.0", START + 20 * HOUR, 12001))
    with mock.patch.object(
        FlareArrays, "to_scale", autospec=True, side_effect=FlareArrays.to_scale
    ) as to_scale:
        load_windows(keywords, flares, goes_scale="current", history=True)
    assert to_scale.call_count == 1


def test_load_flares_raises_for_invalid_goes_scale_column():
    with pytest.raises(ValueError, match="'old' is neither legacy nor current"):
        load_flares(make_flares(("C7.0", START, 12001)).assign(goes_scale="old"))
