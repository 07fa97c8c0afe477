from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sktime.classification.interval_based import TimeSeriesForestClassifier

from sktime_flare.classification import FlareEnsembleClassifier, LastValueClassifier
from sktime_flare.datasets import load_disc, load_sharp, make_flare_dataset
from sktime_flare.exceptions import FitFailedWarning
from sktime_flare.forecasting import Forecaster
from tests.datasets.builders import FULL_COVERAGE, HOUR, RECENT_FLARES, TODAY, make_flares
from tests.datasets.servers import FakeJsoc, FakeMirror
from tests.forecasting.inputs import DISC_FLARES, FLARES, ISSUE_TIME, KEYWORDS, make_region_rows
from tests.support import serve_http

LIVE_KEYWORDS = KEYWORDS.assign(T_REC=KEYWORDS["T_REC"] + (TODAY - ISSUE_TIME))


def test_forecast_matches_model_on_loaded_windows(forecaster):
    reordered_keywords = KEYWORDS[KEYWORDS.columns[::-1]].rename(columns=str.lower)
    forecast = forecaster.forecast(reordered_keywords, FLARES)
    table = forecast.regions.set_index("region").sort_index()
    X = load_sharp(KEYWORDS, FLARES, history=True, **FULL_COVERAGE).X[:3]
    probability = forecaster.model.predict_proba(X)[:, 1]
    np.testing.assert_allclose(table["probability"][:3], probability)
    assert table["alarm"][:3].tolist() == (forecaster.model.predict(X) == 1).tolist()
    assert table["valid_until"][1] == ISSUE_TIME + 24 * HOUR
    assert table["noaa"][:3].tolist() == ["14001", "14001 14002", ""]
    assert forecast.disc_probability == pytest.approx(
        1 - (1 - probability[:2].max()) * (1 - probability[2])
    )
    assert "GOES-15" in repr(forecast)


def test_forecast_supports_third_party_classifier():
    data = make_flare_dataset(10, random_state=0, stride="6h")
    forecaster = Forecaster.train(TimeSeriesForestClassifier(n_estimators=3), data)
    assert forecaster.forecast(KEYWORDS).regions["probability"].count() == 3


def test_forecast_names_channel_that_is_out_of_range(forecaster):
    with pytest.raises(ValueError, match=r"\(TOTPOT\) reaches .* training range"):
        forecaster.forecast(KEYWORDS.assign(TOTPOT=KEYWORDS["TOTBSQ"]), FLARES)


def test_forecast_dataset_counts_each_group_once_in_disc_probability(forecaster):
    data = load_sharp(KEYWORDS, FLARES, history=True, **FULL_COVERAGE)
    forecast = forecaster.forecast_dataset(data.subset(data.groups == 1))
    assert len(forecast.regions) == 2
    assert forecast.disc_probability == pytest.approx(forecast.regions["probability"].max())


def test_forecast_live_matches_forecast_on_same_keywords(forecaster):
    server = FakeJsoc(KEYWORDS)
    with serve_http(server) as url:
        live = forecaster.forecast_live(FLARES, url=url, at=ISSUE_TIME)
    assert server.requested_series == ["hmi.sharp_cea_720s_nrt"]
    pd.testing.assert_frame_equal(live.regions, forecaster.forecast(KEYWORDS, FLARES).regions)


@pytest.mark.parametrize("is_quiet", [False, True])
def test_forecast_live_downloads_flares_by_default(forecaster, is_quiet):
    flares = RECENT_FLARES[:5].assign(goes_class="B2.0") if is_quiet else RECENT_FLARES
    with serve_http(FakeMirror(LIVE_KEYWORDS, flares)) as url:
        live = forecaster.forecast_live(url=url)
    expected = forecaster.forecast(LIVE_KEYWORDS, flares, at=live.time, flares_until=live.time)
    pd.testing.assert_frame_equal(live.regions, expected.regions)


def test_forecast_live_raises_when_flare_feed_has_stalled(forecaster):
    flares = make_flares(*[("C5.0", TODAY - (72 + 2 * i) * HOUR, 14001) for i in range(300)])
    with (
        serve_http(FakeMirror(LIVE_KEYWORDS, flares)) as url,
        pytest.raises(OSError, match=r"flare list ends at .* stalled"),
    ):
        forecaster.forecast_live(url=url)


def test_forecast_live_rejects_harp_to_noaa(forecaster):
    with serve_http(FakeJsoc(KEYWORDS)) as url, pytest.raises(ValueError, match="definitive HARPs"):
        forecaster.forecast_live(FLARES, harp_to_noaa={1: [14001]}, url=url)


def test_load_restores_saved_forecaster(forecaster, tmp_path):
    forecaster.save(tmp_path / "model")
    assert Forecaster.load(tmp_path / "model") == forecaster


@pytest.mark.parametrize("labels", [["NF", "FL"], [2, 1]])
def test_train_rejects_labels_other_than_0_and_1(labels, data):
    with pytest.raises(ValueError, match="1 for a flare and 0 for none"):
        Forecaster.train(FlareEnsembleClassifier(), replace(data, y=np.take(labels, data.y)))


def test_train_warns_when_validation_fit_fails(data):
    class SubsetRejectingClassifier(DummyClassifier):
        def fit(self, X, y):
            if len(y) < len(data):
                raise ValueError("too few rows")
            return super().fit(X, y)

    with pytest.warns(FitFailedWarning, match="held-out regions failed: too few rows"):
        forecaster = Forecaster.train(SubsetRejectingClassifier(), data)
    assert (forecaster.expected_skill, forecaster.disc_calibration) == ({}, None)


def set_cell(keywords, harp, channel, value):
    """Return a copy in which a HARP's third last row has ``value``."""
    keywords = keywords.reset_index(drop=True)
    keywords.loc[keywords.index[keywords["HARPNUM"] == harp][-3], channel] = value
    return keywords


@pytest.mark.parametrize("value", [1e29, -1e29])
def test_corrupt_cells_cost_only_the_forecasts_of_their_regions(forecaster, value):
    keywords = set_cell(set_cell(KEYWORDS, 2, "USFLUX", value), 3, "TOTUSJH", value)
    forecast = forecaster.forecast(keywords, FLARES)
    actual = forecast.regions.set_index("region")
    expected = forecaster.forecast(KEYWORDS, FLARES).regions.set_index("region")
    pd.testing.assert_series_equal(actual.loc[1], expected.loc[1])
    assert actual.loc[[2, 3], ["probability", "alarm", "valid_until"]].isna().all(axis=None)
    assert actual["note"][2].startswith("corrupt value of USFLUX")
    assert "HARP 3 has a corrupt value of TOTUSJH" in str(forecast)


def test_corrupt_cell_of_only_region_gives_note_with_third_party_model():
    data = make_flare_dataset(10, random_state=0, stride="6h")
    forecaster = Forecaster.train(TimeSeriesForestClassifier(n_estimators=3), data, n_folds=0)
    keywords = set_cell(make_region_rows(1, "14001"), 1, "USFLUX", 1e29)
    assert forecaster.forecast(keywords).regions["note"].item().startswith("corrupt value")


def test_corrupt_cell_costs_hindcast_only_the_windows_that_contain_it(forecaster):
    keywords = pd.concat([make_region_rows(harp, f"1400{harp}", 80) for harp in (1, 2)])
    options = {"start": ISSUE_TIME - 4 * HOUR, "every": "12min", **FULL_COVERAGE}
    expected = forecaster.hindcast(keywords, FLARES, **options).regions
    actual = forecaster.hindcast(set_cell(keywords, 2, "USFLUX", 1e29), FLARES, **options).regions
    is_affected = (actual["region"] == 2) & (actual["time"] > ISSUE_TIME - HOUR / 2)
    assert is_affected.sum() == 3
    np.testing.assert_allclose(actual["probability"], expected["probability"].mask(is_affected))
    assert actual["note"].str.startswith("corrupt").tolist() == is_affected.tolist()


def test_spike_within_tolerance_of_one_window_does_not_fail_batch(forecaster):
    X = np.repeat(make_flare_dataset(40, random_state=0, history=True).X[:1], 30, axis=0)
    X[:, 0, 10] = 50 * forecaster.model.channel_ranges_[0, 1]
    expected = forecaster.model.predict_proba(X[:1])
    np.testing.assert_allclose(forecaster.model.predict_proba(X), np.repeat(expected, 30, axis=0))


@pytest.mark.parametrize(
    "keywords",
    [
        KEYWORDS.assign(USFLUX=KEYWORDS["USFLUX"] * 300),  # only the largest region is out of range
        KEYWORDS.assign(USFLUX=KEYWORDS["TOTUSJH"], TOTUSJH=KEYWORDS["USFLUX"]),
        KEYWORDS.assign(
            USFLUX=KEYWORDS["USFLUX"] * np.where(KEYWORDS["T_REC"] > ISSUE_TIME - 2 * HOUR, 1e5, 1)
        ),
    ],
    ids=["unit", "order", "unit of latest rows"],
)
def test_wrong_unit_or_order_in_all_regions_is_an_error(forecaster, keywords):
    with pytest.raises(ValueError, match=r"\(USFLUX\) reaches .* same order and units"):
        forecaster.forecast(keywords, FLARES)


@pytest.mark.parametrize(
    ("flares_until", "expected"),
    [("2002-03-10 21:59", "2002-03-09 22:00"), ("2002-03-10 22:00", "2002-03-10 22:00")],
)
def test_full_disc_model_issues_at_22_by_default(disc_forecaster, flares_until, expected):
    forecast = disc_forecaster.forecast(flares=DISC_FLARES, flares_until=flares_until)
    assert forecast.time == pd.Timestamp(expected)
    assert forecast.disc["valid_from"].item() == pd.Timestamp(expected).ceil("D")


def test_live_full_disc_forecast_issues_at_training_time_of_day():
    data = load_disc(DISC_FLARES, at="06:30", flares_until="2001-01-01")
    forecaster = Forecaster.train(LastValueClassifier(), data, n_folds=0)
    with serve_http(FakeMirror(KEYWORDS, RECENT_FLARES)) as url:
        time = pd.Timestamp(forecaster.forecast_live(url=url).time)
    assert time.strftime("%H:%M:%S") == "06:30:00"
    assert 0 * HOUR <= pd.Timestamp.now("UTC").tz_localize(None) - time < 24.1 * HOUR


def test_forecast_live_downloads_flares_for_background_rate(forecaster):
    calibration = {
        "base_rate": 0.3,
        "mean_daily_flux": 1000.0,  # would dominate if it replaced any day
        "weights": [2, 0, 0, 0, 0, 0.05],
        "flares_alone": [0, 0, 0, 0, 0.05],
    }
    forecaster = replace(forecaster, disc_calibration=calibration)
    with serve_http(FakeMirror(LIVE_KEYWORDS, RECENT_FLARES)) as url:
        live = forecaster.forecast_live(url=url)
    expected = forecaster.forecast(
        LIVE_KEYWORDS, RECENT_FLARES, at=live.time, flares_until=live.time
    )
    assert live.regions["probability"].max() < live.disc_probability < 1
    assert live.disc_probability == pytest.approx(expected.disc_probability)
