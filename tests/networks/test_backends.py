"""Behaviour that every backend must have. Set KERAS_BACKEND to run these tests on jax or torch."""

import keras
import numpy as np
import pytest

from sktime_flare.persistence import load_metadata, load_model, save_model
from tests.support import NETWORKS, QUICK_CLASSIFIERS, ROOT, make_level_windows

X, Y = make_level_windows()


@pytest.mark.skipif(
    keras.backend.backend() == "tensorflow", reason="the classifier contract tests cover TensorFlow"
)
@pytest.mark.parametrize("network_class", NETWORKS)
def test_network_learns_and_is_reproducible_with_equal_seeds(network_class):
    make_network = QUICK_CLASSIFIERS[network_class.__name__]
    first, second = (make_network(random_state=0).fit(X, Y) for _ in range(2))
    assert first.score(X, Y) == 1
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    keras_probabilities = keras.ops.convert_to_numpy(first.model_(first.prepare(X)))
    np.testing.assert_allclose(keras_probabilities, first.predict_proba(X), atol=1e-4)


def test_network_predictions_are_equal_after_save_and_load(tmp_path):
    model = QUICK_CLASSIFIERS["ODCNNClassifier"](random_state=0).fit(X, Y)
    assert model.score(X, Y) == 1
    save_model(model, tmp_path / "model")
    actual = load_model(tmp_path / "model").predict_proba(X)
    np.testing.assert_array_equal(actual, model.predict_proba(X))


def test_custom_body_stops_early_when_validation_loss_increases():
    model = QUICK_CLASSIFIERS["keras"](
        n_epochs=30, patience=2, metrics=["accuracy"], random_state=0
    )
    history = model.fit(X, Y, X_val=X[:20], y_val=1 - Y[:20]).history_
    assert len(history["val_accuracy"]) == np.argmin(history["val_loss"]) + 3 < 30


def test_model_file_from_another_backend_reproduces_its_predictions():
    path = ROOT / "tests/stored/format-1/inception.model"
    actual = load_model(path).predict_proba(np.load(path.with_name("windows.npy")))
    np.testing.assert_allclose(actual[:, 1], load_metadata(path)["probability"], atol=1e-4)
