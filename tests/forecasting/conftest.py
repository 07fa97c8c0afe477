import pytest

from sktime_flare.classification import FlareEnsembleClassifier, LastValueClassifier
from sktime_flare.datasets import load_disc, load_sharp, load_sunspots, make_flare_dataset
from sktime_flare.exceptions import DataQualityWarning
from sktime_flare.forecasting import Forecaster
from tests.forecasting.inputs import (
    ARCHIVE_COVERAGE,
    ARCHIVE_FLARES,
    ARCHIVE_KEYWORDS,
    DISC_FLARES,
    SUNSPOT_FLARES,
    SUNSPOT_REPORTS,
)


@pytest.fixture(scope="session")
def forecaster():
    """A regional model with flare history and without a full-disc calibration."""
    data = make_flare_dataset(40, random_state=0, history=True)
    return Forecaster.train(FlareEnsembleClassifier(random_state=0), data, n_folds=0)


@pytest.fixture(scope="session")
def calibrated_forecaster():
    with pytest.warns(DataQualityWarning, match="match no HARP"):
        data = load_sharp(
            ARCHIVE_KEYWORDS, ARCHIVE_FLARES, history=True, stride="2h", **ARCHIVE_COVERAGE
        )
    training_data = data.subset(data.meta["partition"] <= 3)
    return Forecaster.train(FlareEnsembleClassifier(random_state=0), training_data, n_folds=2)


@pytest.fixture(scope="session")
def regional_hindcast(calibrated_forecaster):
    return calibrated_forecaster.hindcast(
        ARCHIVE_KEYWORDS, ARCHIVE_FLARES, every="6h", **ARCHIVE_COVERAGE
    )


@pytest.fixture(scope="session")
def disc_forecaster():
    data = load_disc(DISC_FLARES, flares_until="2002-01-01")
    return Forecaster.train(LastValueClassifier(), data)


@pytest.fixture(scope="session")
def sunspot_forecaster():
    """A calibrated model of sunspot regions, trained on 2010."""
    with pytest.warns(DataQualityWarning):
        data = load_sunspots(SUNSPOT_REPORTS, SUNSPOT_FLARES, flares_until="2011-01-01")
    return Forecaster.train(LastValueClassifier(), data)


@pytest.fixture(scope="session")
def sunspot_disc_forecaster():
    data = load_disc(SUNSPOT_FLARES, sunspots=SUNSPOT_REPORTS, flares_until="2011-01-01")
    return Forecaster.train(LastValueClassifier(), data, n_folds=0)
