"""The training set that AugmentedClassifier builds."""

import tracemalloc

import numpy as np
import pytest
from keras.callbacks import LambdaCallback

from sktime_flare._base.seeding import seed_estimators
from sktime_flare.augmentation import Jitter, Scaling, Smoothing
from sktime_flare.classification import (
    AugmentedClassifier,
    FlareEnsembleClassifier,
    ODCNNClassifier,
)
from tests.classification.helpers import CONSTANT_X, IMBALANCED_Y, RecordingClassifier
from tests.support import QUICK_CLASSIFIERS, make_level_windows


@pytest.mark.parametrize(
    ("params", "retained_rows", "copied_rows"),
    [
        ({}, range(10), range(10)),
        ({"keep_original": False}, [], range(10)),
        ({"n_copies": 2}, range(10), [*range(10)] * 2),
        ({"minority_only": True, "n_copies": 3}, range(10), [8, 9] * 3),
        ({"minority_only": True, "keep_original": False}, range(8), [8, 9]),
    ],
)
def test_copies_have_label_group_and_weight_of_original(params, retained_rows, copied_rows):
    weights = np.arange(1.0, 11)
    groups = np.arange(10) // 2
    source_rows = [*retained_rows, *copied_rows]
    model = AugmentedClassifier(RecordingClassifier(), Jitter(0.001), **params)
    training_set = model.fit(CONSTANT_X, IMBALANCED_Y, weights, groups).classifier_.data_

    np.testing.assert_allclose(training_set.X, CONSTANT_X[source_rows], rtol=0.01)
    is_unchanged = (training_set.X[:, 0] == CONSTANT_X[source_rows, 0]).all(axis=1)
    assert is_unchanged.tolist() == [True] * len(retained_rows) + [False] * len(copied_rows)
    assert len(np.unique(training_set.X, axis=0)) == len(source_rows)
    np.testing.assert_array_equal(training_set.y, IMBALANCED_Y[source_rows])
    np.testing.assert_array_equal(training_set.sample_weight, weights[source_rows])
    np.testing.assert_array_equal(training_set.groups, groups[source_rows])
    np.testing.assert_allclose(model.predict_proba(CONSTANT_X)[:, 1], 19 / 55)


def test_copies_have_block_of_original_when_groups_are_omitted():
    model = AugmentedClassifier(RecordingClassifier(), [Scaling(), Smoothing()])
    groups = model.fit(CONSTANT_X, IMBALANCED_Y).classifier_.data_.groups
    np.testing.assert_array_equal(groups, np.tile(groups[:10], 3))


def test_copies_do_not_increase_number_of_training_batches(data):
    batch_indices = []
    callback = LambdaCallback(on_train_batch_end=lambda batch, logs: batch_indices.append(batch))
    network = ODCNNClassifier(n_batches=30, callbacks=[callback])
    AugmentedClassifier(network, Jitter(), n_copies=2).fit(data.X, data.y)
    assert len(batch_indices) == 30


@pytest.mark.parametrize("name", ["svm", "ensemble", "ODCNNClassifier"])
def test_lazy_concatenation_trains_same_model_as_dense_array(name):
    X, y = make_level_windows()
    X = np.concatenate([X, 0 * X, np.nan * X], axis=1)
    augmenter = Smoothing()  # deterministic, so that the test can reproduce the copies
    model = AugmentedClassifier(QUICK_CLASSIFIERS[name](random_state=0), augmenter).fit(X, y)
    dense_windows = np.concatenate([X, augmenter.augment(X)])
    reference = QUICK_CLASSIFIERS[name](random_state=0).fit(dense_windows, np.tile(y, 2))
    np.testing.assert_allclose(model.predict_proba(X), reference.predict_proba(X))


def test_fit_allocates_copies_but_no_concatenated_panel(rng):
    X = rng.normal(size=(4000, 5, 400))
    y = np.arange(4000) % 2
    model = AugmentedClassifier(FlareEnsembleClassifier(), Jitter())
    model.fit(X[:50], y[:50])
    tracemalloc.start()
    model.fit(X, y)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 1.9 * X.nbytes


def test_seed_estimators_seeds_augmenters_in_list():
    model = AugmentedClassifier(RecordingClassifier(), [Jitter(random_state=0), Scaling()])
    seed_estimators(model, 5, overwrite=True)
    assert [augmenter.random_state for augmenter in model.augmenter] == [5, 5]
