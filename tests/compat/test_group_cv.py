"""The detection of group leakage in nested cross-validation."""

import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sktime.classification.model_selection import TSCGridSearchCV

from sktime_flare.augmentation import Jitter
from sktime_flare.benchmarking import compare
from sktime_flare.classification import FlareEnsembleClassifier, UndersampledClassifier
from sktime_flare.forecasting import Forecaster

SHUFFLED_CV = KFold(3, shuffle=True, random_state=0)


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(FlareEnsembleClassifier(), {}, cv=SHUFFLED_CV),
        GridSearchCV(FlareEnsembleClassifier(), {}, cv=list(SHUFFLED_CV.split(range(200)))),
        make_pipeline(Jitter(), TSCGridSearchCV(FlareEnsembleClassifier(), {}, cv=SHUFFLED_CV)),
        UndersampledClassifier(
            CalibratedClassifierCV(FlareEnsembleClassifier(), cv=StratifiedKFold())
        ),
    ],
)
def test_compare_and_forecaster_raise_when_nested_splitter_leaks_groups(model, small_dataset):
    message = "regions in both the training and the test set"
    with pytest.raises(ValueError, match=rf"CV in 'model' has \d+ {message}"):
        compare({"model": model}, small_dataset, cv=2)
    with pytest.raises(ValueError, match=message):
        Forecaster.train(model, small_dataset)
