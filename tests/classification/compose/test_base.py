"""How the resampling wrappers configure and fit their nested classifier."""

from functools import wraps

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sktime.classification.distance_based import KNeighborsTimeSeriesClassifier
from sktime.classification.dummy import DummyClassifier

from sktime_flare._utils.concatenated_array import ConcatenatedArray
from sktime_flare.augmentation import Jitter
from sktime_flare.classification import (
    AugmentedClassifier,
    FlareEnsembleClassifier,
    LastValueClassifier,
    ODCNNClassifier,
    SummarySVMClassifier,
    UndersampledClassifier,
)
from sktime_flare.features import SummaryStatistics
from sktime_flare.metrics import tss_score
from sktime_flare.preprocessing import ChannelScaler
from tests.classification.helpers import CONSTANT_X, IMBALANCED_Y, RecordingClassifier


def test_decision_rule_is_inherited_unless_set_on_wrapper():
    classifier = FlareEnsembleClassifier(class_weight={1: 9}, threshold=0.7)
    model = AugmentedClassifier(classifier, Jitter()).fit(CONSTANT_X, IMBALANCED_Y)
    assert (model.class_weight_.tolist(), model.threshold_) == ([1, 9], 0.7)
    model.set_params(class_weight=None, threshold=0.2).fit(CONSTANT_X, IMBALANCED_Y)
    assert (model.classifier_.class_weight_.tolist(), model.threshold_) == ([1, 1], 0.2)


def test_wrapped_third_party_classifier_accepts_raw_windows_with_gaps(split):
    train, test = split
    model = UndersampledClassifier(
        KNeighborsTimeSeriesClassifier(25, distance="euclidean"), random_state=0
    )
    assert tss_score(test.y[::4], model.fit(train.X, train.y).predict(test.X[::4])) > 0.6


def test_nested_search_assigns_copies_to_fold_of_original(rng):
    X = rng.normal(size=(300, 1, 8))
    y = np.arange(300) % 2
    nearest_neighbour = make_pipeline(SummaryStatistics(), KNeighborsClassifier(1))
    model = AugmentedClassifier(GridSearchCV(nearest_neighbour, {}, cv=2), Jitter(1e-6)).fit(X, y)
    assert model.classifier_.best_score_ < 0.65  # X is noise, so only leakage scores higher


def test_sample_weight_and_groups_are_routed_through_nested_pipeline():
    model = AugmentedClassifier(make_pipeline(ChannelScaler(), RecordingClassifier()), Jitter())
    model.fit(CONSTANT_X, IMBALANCED_Y, np.full(10, 2), np.arange(10))
    training_set = model.classifier_[-1].data_
    assert training_set.sample_weight.sum() == 40
    assert training_set.groups.tolist() == [*range(10)] * 2


def test_fit_raises_when_nested_classifier_does_not_accept_sample_weight():
    model = AugmentedClassifier(DummyClassifier(), Jitter())
    with pytest.raises(ValueError, match=r"DummyClassifier.* does not accept `sample_weight`"):
        model.fit(CONSTANT_X, IMBALANCED_Y, sample_weight=np.ones(10))


def test_error_names_nested_classifier_when_series_are_too_short():
    with pytest.raises(ValueError, match="ODCNNClassifier needs at least 3 steps"):
        UndersampledClassifier(ODCNNClassifier()).fit(CONSTANT_X[:, :, :2], IMBALANCED_Y)


@pytest.mark.parametrize(
    "base", [FlareEnsembleClassifier, LastValueClassifier, SummarySVMClassifier]
)
def test_train_receives_concatenated_array_unless_overridden(base):
    class InheritedTrain(base):
        def _fit_preparation(self, X):
            self.input_type_ = type(X)
            super()._fit_preparation(X)

    class OverriddenTrain(InheritedTrain):
        @wraps(base._train)
        def _train(self, data, rng):
            super()._train(data, rng)

    for cls, expected_type in [(InheritedTrain, ConcatenatedArray), (OverriddenTrain, np.ndarray)]:
        model = AugmentedClassifier(cls(), Jitter()).fit(CONSTANT_X, IMBALANCED_Y)
        assert model.classifier_.input_type_ is expected_type
