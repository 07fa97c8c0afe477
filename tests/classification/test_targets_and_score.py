"""The validation of ``y``, and ``score``, in classifiers, wrappers and pipelines."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sktime.classification.dummy import DummyClassifier

from sktime_flare.augmentation import Jitter
from sktime_flare.classification import (
    AugmentedClassifier,
    LastValueClassifier,
    UndersampledClassifier,
)
from sktime_flare.model_selection import RegionKFold
from sktime_flare.preprocessing import ChannelScaler

Y = (np.arange(600) % 10 == 0).astype(int)
X = np.random.default_rng(0).normal(size=(600, 1, 4)) + 1.2 * Y[:, None, None]
COMPOSITIONS = {
    "classifier": lambda classifier: classifier,
    "undersampled": UndersampledClassifier,
    "augmented": lambda classifier: AugmentedClassifier(classifier, Jitter()),
    "pipeline": lambda classifier: ChannelScaler() * classifier,
}
with_each_composition = pytest.mark.parametrize("compose", COMPOSITIONS.values(), ids=COMPOSITIONS)


@with_each_composition
@pytest.mark.parametrize("class_weight", ["balanced", None, {1: 3}])
def test_score_is_mean_recall_for_any_class_weight(compose, class_weight, rng):
    model = compose(LastValueClassifier(class_weight=class_weight)).fit(X, Y)
    is_correct = model.predict(X) == Y
    for weights in (np.ones(600), rng.random(600)):
        recalls = [np.average(is_correct, weights=weights * (label == Y)) for label in (0, 1)]
        assert model.score(X, Y, weights) == pytest.approx(np.mean(recalls))


def test_pipeline_scores_third_party_classifier_by_balanced_accuracy():
    assert (ChannelScaler() * DummyClassifier()).fit(X, Y).score(X, Y) == 0.5


def test_search_with_default_scoring_selects_balanced_class_weights():
    grid = {"class_weight": [None, "balanced"]}
    search = GridSearchCV(LastValueClassifier(), grid, cv=RegionKFold(2))
    assert search.fit(X, Y, groups=np.arange(600) // 20).best_params_["class_weight"] == "balanced"


@with_each_composition
@pytest.mark.parametrize(
    "targets",
    [
        np.eye(2)[Y],
        np.eye(2, dtype=int)[Y].tolist(),
        pd.get_dummies(Y),
        pd.get_dummies(np.arange(600) % 3, drop_first=True),
    ],
    ids=["array", "list", "dummies", "dummies without the first class"],
)
def test_fit_rejects_one_hot_targets(compose, targets):
    with pytest.raises(ValueError, match=r"one-hot rows of the shape \(600, 2\).*np.argmax"):
        compose(LastValueClassifier()).fit(X, targets)


def test_fit_accepts_targets_that_are_not_mutually_exclusive():
    targets = pd.DataFrame({"M+": Y, "C+": Y | np.roll(Y, 1)})
    assert LastValueClassifier().fit(X, targets).predict(X).shape == (600, 2)
