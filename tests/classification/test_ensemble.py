"""The per-channel features that the ensemble provides to channel_importance."""

from functools import wraps

import numpy as np
import pandas as pd
import pytest

from sktime_flare.benchmarking import channel_importance
from sktime_flare.classification import FlareEnsembleClassifier
from sktime_flare.datasets import FlareDataset
from sktime_flare.metrics import tss_scorer
from tests.support import make_level_windows


@pytest.fixture
def dataset(rng):
    X = rng.normal(size=(100, 2, 1)) + rng.normal(0, 0.1, (100, 2, 8))
    y = (X[:, 0, -1] > 0).astype(int)
    return FlareDataset(X, y, ["A", "B"], np.arange(100), pd.DataFrame(index=range(100)))


def test_feature_stages_reproduce_predict_proba_in_subclass_without_overrides():
    class Subclass(FlareEnsembleClassifier):
        pass

    X, y = make_level_windows()
    model = Subclass().fit(X, y)
    stages = model._get_channel_feature_stages()
    actual = stages.predict_from_features(stages.extract_features(X))
    np.testing.assert_array_equal(actual, model.predict_proba(X))


def test_channel_importance_is_equal_with_and_without_precomputed_features(dataset):
    model = FlareEnsembleClassifier(random_state=0).fit(dataset.X, dataset.y)

    def score_windows(estimator, X, y):
        assert estimator is model
        return tss_scorer(estimator, X, y)

    actual = channel_importance(model, dataset, scoring=tss_scorer, random_state=0)
    expected = channel_importance(model, dataset, scoring=score_windows, random_state=0)
    pd.testing.assert_frame_equal(actual, expected)


@pytest.mark.parametrize("method_name", ["predict", "_predict_proba", "_probabilities", "_prepare"])
def test_channel_importance_uses_overridden_prediction_method(method_name, dataset):
    parent_method = getattr(FlareEnsembleClassifier, method_name)

    @wraps(parent_method)  # scikit-learn's scorers look up the method by its `__name__`
    def ignore_channel_a(self, X):
        return parent_method(self, np.asarray(X)[:, [1, 1]])

    subclass = type("Subclass", (FlareEnsembleClassifier,), {method_name: ignore_channel_a})
    model = subclass(random_state=0).fit(dataset.X, dataset.y)
    importances = channel_importance(model, dataset, scoring=tss_scorer, random_state=0)
    assert importances.loc["A"].tolist() == pytest.approx([0, 0])
