"""Third-party estimators in ``compare`` and in the resampling wrappers."""

import numpy as np
import pytest
from aeon.classification.sklearn import SklearnClassifierWrapper
from optuna.distributions import FloatDistribution
from optuna_integration import OptunaSearchCV
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sktime.classification.dummy import DummyClassifier

from sktime_flare.augmentation import Jitter
from sktime_flare.benchmarking import compare
from sktime_flare.classification import (
    AugmentedClassifier,
    FlareEnsembleClassifier,
    UndersampledClassifier,
)
from sktime_flare.preprocessing import ChannelScaler
from tests.classification.helpers import make_statistics_pipeline

pytestmark = pytest.mark.filterwarnings("ignore:OptunaSearchCV is experimental")


def make_optuna_search(model, min_C=0.01, **options):
    space = {"C": FloatDistribution(min_C, min_C + 0.5)}
    return OptunaSearchCV(model, space, n_trials=2, scoring="roc_auc", random_state=0, **options)


def make_aeon_classifier():
    return SklearnClassifierWrapper(LogisticRegression(C=0.003))


def make_adaboost_pipeline():
    return make_statistics_pipeline(AdaBoostClassifier(n_estimators=5))


THIRD_PARTY_FACTORIES = {
    "aeon": make_aeon_classifier,
    "aeon in a search": lambda: GridSearchCV(make_aeon_classifier(), {}, cv=2),
    "adaboost": make_adaboost_pipeline,
    "adaboost in a search": lambda: GridSearchCV(make_adaboost_pipeline(), {}, cv=GroupKFold(2)),
    "optuna": lambda: make_optuna_search(FlareEnsembleClassifier(), cv=2, subsample=0.9),
    "optuna in a pipeline": lambda: make_statistics_pipeline(
        make_optuna_search(LogisticRegression(C=0.003), cv=2)
    ),
}


@pytest.mark.parametrize("name", THIRD_PARTY_FACTORIES)
def test_third_party_estimator_has_skill_in_compare_and_wrappers(name, small_dataset):
    make_estimator = THIRD_PARTY_FACTORIES[name]
    models = {
        "unwrapped": make_estimator(),
        "augmented": AugmentedClassifier(make_estimator(), Jitter()),
        "undersampled": UndersampledClassifier(make_estimator()),
    }
    is_test = small_dataset.groups % 3 == 0
    results = compare(models, small_dataset, cv=[(~is_test, is_test)], controls=False)
    assert results.failures["error"].tolist() == []
    assert (results.table["roc_auc"] > 0.85).all()
    assert (results.table["tss"][1:] > 0.5).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "make_search",
    [
        lambda: make_optuna_search(FlareEnsembleClassifier(), min_C=-1, cv=2),
        lambda: GridSearchCV(FlareEnsembleClassifier(), {}, scoring=lambda *_: np.nan, cv=2),
    ],
)
def test_compare_reports_failure_when_search_has_no_valid_score(make_search, small_dataset):
    models = {"model": make_pipeline(Jitter(), make_search())}
    results = compare(models, small_dataset, cv=2, controls=False)
    assert len(results.failures) == 2


def test_frozen_estimator_is_not_refitted_and_affects_cache_key(small_dataset, split, tmp_path):
    _, pretraining_set = split
    X = pretraining_set.X
    scores = []
    for y in (pretraining_set.y, pretraining_set.y[::-1]):
        fitted = make_pipeline(ChannelScaler(), FlareEnsembleClassifier()).fit(X, y)
        expected = fitted.predict_proba(X)
        models = {
            "calibrated": CalibratedClassifierCV(FrozenEstimator(fitted)),
            "frozen": FrozenEstimator(fitted),
        }
        results = compare(models, small_dataset, cv=2, controls=False, store=tmp_path)
        assert results.failures.empty
        np.testing.assert_array_equal(fitted.predict_proba(X), expected)
        scores.append(results.table["roc_auc"].mean())
    assert scores[0] > max(0.9, scores[1])


def test_compare_accepts_wrapped_classifier_whose_property_raises_before_fit(data):
    """The `estimator_` of sktime's Rocket raises a TypeError while it is unfitted."""

    class RaisingPropertyClassifier(DummyClassifier):
        estimator_ = property(lambda self: len(None))

    models = {"model": UndersampledClassifier(RaisingPropertyClassifier())}
    assert compare(models, data, controls=False).failures.empty
