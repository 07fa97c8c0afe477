import numpy as np
import pandas as pd
import pytest

from sktime_flare.benchmarking import compare
from sktime_flare.classification import LastValueClassifier
from sktime_flare.datasets import load_disc, load_sunspots, make_sunspot_tables
from sktime_flare.datasets.flares import parse_flare_class
from sktime_flare.exceptions import DataQualityWarning

pytestmark = pytest.mark.filterwarnings("ignore::sktime_flare.exceptions.DataQualityWarning")

REPORTS, FLARES = make_sunspot_tables(2, random_state=0)
FLUXES = FLARES["goes_class"].map(parse_flare_class)
HOUR = pd.Timedelta(hours=1)


@pytest.fixture(scope="module")
def data():
    return load_sunspots(REPORTS, FLARES)


def get_channel(data, name):
    return data.X[:, data.channels.index(name)]


def list_region_days(data):
    return set(zip(data.groups, data.meta["end"], strict=True))


@pytest.mark.parametrize(
    ("options", "min_flux", "lead_hours"),
    [
        ({}, 10, 0),
        ({"goes_scale": "current"}, 7, 0),
        ({"flare_threshold": "C3.0", "lead": "48h"}, 3, 48),
    ],
)
def test_labels_equal_those_of_a_join(options, min_flux, lead_hours):
    data = load_sunspots(REPORTS, FLARES, **options)
    pairs = data.meta.reset_index().merge(
        FLARES[min_flux <= FLUXES], left_on="region", right_on="noaa_active_region"
    )
    hours = (pairs["peak_time"] - pairs["end"]) / HOUR - lead_hours
    expected = np.unique(pairs["index"][(hours > 0) & (hours <= 24)])
    assert len(expected) > 100
    np.testing.assert_array_equal(np.flatnonzero(data.y), expected)


def test_steps_are_the_regions_daily_rows_with_gaps_before_its_first_day(data):
    areas = REPORTS.dropna().astype({"region": int}).set_index(["region", "date"])["area"]
    for step in range(8):
        dates = data.meta["end"] - pd.Timedelta(days=7 - step)
        expected = np.log(10 + areas.reindex(list(zip(data.groups, dates, strict=True))))
        np.testing.assert_allclose(get_channel(data, "AREA")[:, step], expected)
    is_first_day = get_channel(data, "AGE")[:, -1] == 0
    assert is_first_day.sum() > 400
    assert np.isnan(data.X[is_first_day, :, :-1]).all()


def test_channels_equal_a_hand_worked_case():
    reports = pd.DataFrame(
        {
            "date": ["2010-06-01", "2010-06-02", "2010-06-03"],
            "region": 900,
            "location": ["S10W49", "S10W62", "S10W75"],
            "area": [40, 90, 190],
            "mcintosh": ["Cso", "Dai", "Ekc"],
            "extent": 8,
            "spots": [4, 9, 19],
            "hale": ["Beta", "Beta", "Beta-Delta"],
        }
    )
    weak_flares = FLARES[FLUXES < 9].assign(goes_class="B5.0")
    end_times = pd.to_datetime(["2010-06-02 00:00", "2010-06-02 18:00", "2010-06-03 00:01"])
    flares = pd.DataFrame({"goes_class": ["X2.0", "C2.0", "M5.0"], "end_time": end_times})
    flares = flares.assign(
        peak_time=end_times - HOUR, noaa_active_region=10900, goes_scale="legacy"
    )
    data = load_sunspots(reports, [weak_flares, flares])
    expected = {
        "AREA": np.log(200), "SPOTS": np.log(20), "EXTENT": np.log(10), "ZURICH": 5, "PENUMBRA": 5,
        "COMPACTNESS": 4, "BETA": 1, "GAMMA": 0, "DELTA": 1, "COS_LONGITUDE": 0.2588,
        "EAST_LIMB": 0, "WEST_LIMB": 0.4, "AGE": np.log(3), "AREA_GROWTH": np.log(4),
        "SPOT_GROWTH": np.log(4),
        "CAPPED_FLUX_6H": np.log(5 + 10 * np.exp(-4) + 2 * np.exp(-1)),
        "CAPPED_FLUX_24H": np.log(5 + 10 * np.exp(-1) + 2 * np.exp(-1 / 4)),
        "CAPPED_FLUX_96H": np.log(5 + 10 * np.exp(-1 / 4) + 2 * np.exp(-1 / 16)),
        "FLUX_48H": np.log(5 + 100 * np.exp(-1 / 2) + 2 * np.exp(-1 / 8)),
        "FLARES_96H": np.log(5 + np.exp(-1 / 4) + np.exp(-1 / 16)),
        "DISC_FLUX_24H": np.log(5 + 10 * np.exp(-1) + 2 * np.exp(-1 / 4)),
    }  # fmt: skip
    assert dict(zip(data.channels, data.X[-1, :, -1], strict=True)) == pytest.approx(expected)
    assert data.meta.iloc[-1][["region", "latitude", "longitude"]].tolist() == [10900, -10, 75]


def test_partitions_share_no_region_and_balance_the_positives(data):
    assert data.meta.groupby("region")["partition"].nunique().max() == 1
    counts = pd.Series(data.y).groupby(data.meta["partition"]).sum()
    assert len(counts) == 5
    assert counts.min() > data.y.sum() / 7


def test_correction_replaces_its_original_in_training(data):
    correction = REPORTS[REPORTS["date"] == "2010-06-01"].assign(area=990)
    correction["issued"] += 12 * HOUR
    corrected = load_sunspots([REPORTS, correction], FLARES)
    assert len(corrected) == len(data)
    is_corrected = corrected.meta["end"] == "2010-06-01"
    np.testing.assert_allclose(get_channel(corrected, "AREA")[is_corrected, -1], np.log(1000))


def test_missing_report_is_a_gap_with_a_note(data):
    with pytest.warns(DataQualityWarning, match="1 days have no sunspot report, first 2010-06-01"):
        actual = load_sunspots(REPORTS[REPORTS["date"] != "2010-06-01"], FLARES)
    assert len(actual) == (data.meta["end"] != "2010-06-01").sum()
    assert np.isnan(actual.X[actual.meta["end"] == "2010-06-02", :, -2]).all()


def test_windows_outside_the_flare_list_are_dropped_with_their_history():
    data = load_sunspots(REPORTS, FLARES, flares_from="2010-03-01", flares_until="2011-01-01")
    assert data.meta["end"].agg(["min", "max"]).astype(str).tolist() == ["2010-03-12", "2010-12-31"]
    without_history = load_sunspots(REPORTS, FLARES, flares_from="2010-03-01", history=False)
    assert without_history.meta["end"].min() == pd.Timestamp("2010-03-01")
    assert without_history.X.shape[1] == 15


def test_year_whose_flares_lack_regions_is_dropped():
    lacks_region = (FLARES["peak_time"] > "2011") & (FLARES.index % 3 == 0)
    flares = FLARES.assign(noaa_active_region=FLARES["noaa_active_region"].mask(lacks_region, 0))
    with pytest.warns(DataQualityWarning, match="of 2011 have no NOAA region"):
        assert load_sunspots(REPORTS, flares).meta["end"].max().year == 2010


def test_flare_without_a_class_drops_only_its_own_regions_windows(data):
    flare = FLARES.loc[500]
    flares = FLARES.assign(goes_class=FLARES["goes_class"].mask(FLARES.index == 500))
    dropped = list_region_days(data) - list_region_days(load_sunspots(REPORTS, flares))
    assert {region for region, _ in dropped} == {flare["noaa_active_region"]}
    assert min(day for _, day in dropped) == flare["peak_time"].floor("D")


@pytest.mark.parametrize(
    ("reports", "flares", "options", "message"),
    [
        (REPORTS.assign(region=REPORTS["region"] + 3000), FLARES, {}, "match no region"),
        (REPORTS, FLARES.drop(columns="noaa_active_region"), {}, "region"),
        (REPORTS, FLARES[FLUXES >= 10], {}, "flare history needs all flares from C1.0"),
        (REPORTS, FLARES, {"channels": ["USFLUX"]}, "channels must be among AREA"),
        (REPORTS, FLARES, {"window": "90D"}, "window must be from 1 to 30 days"),
        ([], FLARES, {}, "at least one source"),
    ],
)
def test_invalid_input_raises(reports, flares, options, message):
    with pytest.raises(ValueError, match=message):
        load_sunspots(reports, flares, **options)


def test_compare_adds_the_training_rate_of_each_mcintosh_class(data):
    results = compare({"last value": LastValueClassifier()}, data)
    is_test = data.meta["partition"] == 5
    rates = pd.Series(data.y)[~is_test].groupby(data.meta["mcintosh"]).mean()
    expected = data.meta["mcintosh"][is_test].map(rates).fillna(data.y[~is_test].mean())
    actual = results.predictions("McIntosh rates")
    np.testing.assert_allclose(actual["probability"], expected, atol=1e-6)
    np.testing.assert_array_equal(actual["alarm"], expected > data.y[~is_test].mean())
    assert results.table.set_index("model").loc["last value", "brier_skill"] > 0.1


def test_mcintosh_baseline_supports_thresholds_and_several_classes(data):
    assert compare({}, data, threshold="hss").failures.empty
    data = data.subset(slice(None))
    data.y = data.y + (data.subclasses != "FQ")
    assert compare({}, data).failures.empty


def test_disc_channels_equal_a_hand_worked_case():
    days = pd.date_range("2010-05-01", "2010-06-01")
    spotless = pd.DataFrame({"date": days, "issued": days + HOUR / 2})
    regions = pd.DataFrame(
        {
            "date": pd.to_datetime(["2010-06-01", "2010-06-01", "2010-05-19"]),
            "region": [1, 2, 3],
            "location": ["N10E60", "N10W80", "N10W90"],
            "area": [500, 100, 200],
            "mcintosh": "Dso",
            "extent": 5,
            "spots": [10, 5, 10],
            "hale": ["Beta-Delta", "Beta", "Beta"],
        }
    )
    data = load_disc(FLARES, sunspots=spotless.merge(regions, "left"))
    (window,) = data.X[data.meta["end"] == "2010-06-01 22:00"]
    np.testing.assert_allclose(np.exp(window[-3:, -1]) - 6, [20, 2, 8])
    np.testing.assert_allclose(np.exp(window[-3:-1, -5]), 6)  # 22:00 on the day before
    assert data.meta["end"].agg(["min", "max"]).dt.day.tolist() == [14, 3]
    assert data.channels[:6] == load_disc(FLARES).channels


def test_disc_without_any_matching_report_raises():
    with pytest.raises(ValueError, match="A window needs a sunspot report"):
        load_disc(FLARES, sunspots=REPORTS[REPORTS["date"] < "2010-01-05"])
