"""The composition and the number of training batches."""

import keras
import numpy as np
import pytest

from sktime_flare.classification import ODCNNClassifier
from sktime_flare.classification._training_set import compute_epoch_size, draw_weighted_sample
from tests.classification.deep_learning.support import X, Y


def test_balanced_epoch_contains_all_rare_windows_and_resamples_common_ones(rng):
    y = (rng.random(5000) < 0.03).astype(int)
    weights = 1 / np.bincount(y)[y]
    first, second = (
        draw_weighted_sample(y, weights, compute_epoch_size(y, weights), rng) for _ in range(2)
    )
    assert sorted(first[y[first] == 1]) == np.flatnonzero(y).tolist()
    assert len(first) == 2 * y.sum()
    assert len(set(first) & set(second)) < 1.2 * y.sum()
    uniform_weights = np.ones(5000)
    rows = draw_weighted_sample(y, uniform_weights, compute_epoch_size(y, uniform_weights), rng)
    assert sorted(rows) == list(range(5000))


@pytest.mark.parametrize(
    ("params", "n_epochs", "n_steps"),
    [({"n_epochs": 3}, 3, 3 * 48 // 16), ({"n_batches": 25}, 5, 25), ({"n_batches": 11}, 1, 11)],
)
def test_epoch_and_step_counts_follow_n_epochs_or_n_batches(params, n_epochs, n_steps):
    steps = []
    step_counter = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: steps.append(1)
    )
    model = ODCNNClassifier(batch_size=16, callbacks=[step_counter], **params).fit(X, Y)
    assert (len(model.history_["loss"]), len(steps)) == (n_epochs, n_steps)
