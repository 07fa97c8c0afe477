import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sktime_flare.classification import LastValueClassifier
from sktime_flare.datasets import load_sharp
from sktime_flare.datasets.flares._scale import format_flare_class
from sktime_flare.exceptions import DataQualityWarning
from sktime_flare.forecasting import Forecaster
from tests.datasets.builders import DAY, HOUR, make_flares
from tests.forecasting.inputs import (
    ARCHIVE_COVERAGE,
    ARCHIVE_FLARES,
    ARCHIVE_KEYWORDS,
    REGION_FLARES,
)


def test_calibration_compensates_for_flares_of_regions_without_keywords(regional_hindcast):
    regions = regional_hindcast.regions.dropna(subset="probability")
    probabilities = regions.groupby("time")["probability"]
    disc = regional_hindcast.disc.set_index("time").loc[probabilities.max().index]
    assert (disc["probability"] >= probabilities.max()).all()
    uncalibrated = probabilities.apply(lambda probability: 1 - (1 - probability).prod())
    in_training = disc["in_training"]
    base_rate = disc["observed"][in_training].mean()
    assert disc["probability"][in_training].mean() == pytest.approx(base_rate, 0.15)
    assert uncalibrated[in_training].mean() < 0.8 * base_rate


def test_calibration_weight_is_not_inflated_by_subset_of_regions():
    data = load_sharp(ARCHIVE_KEYWORDS, REGION_FLARES, stride="3h", **ARCHIVE_COVERAGE)
    full_calibration, subset_calibration = (
        Forecaster.train(LastValueClassifier(), training_data).disc_calibration
        for training_data in (data, data.subset(data.groups % 2 == 0))
    )
    assert (
        subset_calibration is None
        or subset_calibration["weights"][0] < 1.3 * full_calibration["weights"][0]
    )


def test_probability_uses_flare_history_when_no_region_is_current(calibrated_forecaster):
    at = ARCHIVE_KEYWORDS["T_REC"].max() + 48 * HOUR
    forecast = calibrated_forecaster.forecast(
        ARCHIVE_KEYWORDS, ARCHIVE_FLARES, at=at, **ARCHIVE_COVERAGE
    )
    assert 0 < forecast.disc_probability < 1
    assert "uses flare history only" in str(forecast)


@pytest.fixture(scope="module")
def poisson_inputs():
    """A C1.0 model, and flares at a constant rate, so that the true probability is 1 - 1/e."""
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2010-01-01")
    peak_times = start + pd.to_timedelta(np.sort(rng.uniform(0, 2190, 2190)), "D").round("min")
    classes = [format_flare_class(flux) for flux in 1 + rng.pareto(1.2, len(peak_times))]
    keywords = ARCHIVE_KEYWORDS[ARCHIVE_KEYWORDS["HARPNUM"] % 2 == 0].sort_values("T_REC")
    next_rows = keywords["T_REC"].to_numpy().searchsorted(peak_times).clip(max=len(keywords) - 1)
    noaa_numbers = keywords["NOAA_ARS"].to_numpy(int)[next_rows]
    flares = make_flares(*zip(classes, peak_times, noaa_numbers, strict=True))
    with warnings.catch_warnings(action="ignore", category=DataQualityWarning):
        data = load_sharp(keywords, flares, history=True, flare_threshold="C1.0", stride="3h")
    return Forecaster.train(LastValueClassifier(), data, n_folds=2), keywords, flares


def forecast_after_quiet_days(forecaster, keywords, flares, quiet_days, list_days=2000):
    at = pd.Timestamp("2015-10-01")
    is_listed = flares["peak_time"].between(at - list_days * DAY, at - quiet_days * DAY)
    is_later = flares["peak_time"] > at
    forecast = forecaster.forecast(keywords, flares[is_listed | is_later], at=at)
    assert forecast.current.empty
    return forecast.disc_probability


@pytest.mark.parametrize("list_days", [2000, 9])
def test_quiet_days_do_not_imply_quiet_sun(poisson_inputs, list_days):
    actual = forecast_after_quiet_days(*poisson_inputs, 4.5, list_days)
    # The model does not know that the rate is constant, so quiet days lower its estimate of 63%.
    assert 0.25 < actual < 0.75


def test_stored_calibration_gains_background_rate(poisson_inputs, tmp_path):
    forecaster, keywords, flares = poisson_inputs
    calibration = {  # in the format of 0.3.0
        "base_rate": 0.7,
        "weights": [0.9, 0.1, 0.1, 0.0, 0.0],
        "flares_alone": [0.3, 0.1, 0.1, 0.0],
    }
    replace(forecaster, disc_calibration=calibration).save(tmp_path / "old")
    migrated = Forecaster.load(tmp_path / "old")
    assert migrated.disc_calibration["weights"] == [*calibration["weights"], 0]
    assert forecast_after_quiet_days(migrated, keywords, flares, 4.5) > 0.2
    migrated.save(tmp_path / "new")
    assert Forecaster.load(tmp_path / "new").disc_calibration == migrated.disc_calibration
