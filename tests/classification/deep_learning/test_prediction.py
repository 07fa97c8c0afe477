"""The probabilities and the exported Keras model of a fitted network."""

import os

import numpy as np
import pytest

from sktime_flare.classification import EncoderClassifier, ODCNNClassifier
from tests.classification.deep_learning.support import X, Y
from tests.support import QUICK_CLASSIFIERS, run_python


def test_uncalibrated_probabilities_are_corrected_for_class_weights():
    windows, y = np.ones((100, 1, 8)), np.arange(100) < 10
    model = ODCNNClassifier.plain(n_batches=1, random_state=0).fit(windows, y)
    assert model.predict_proba(windows[:1])[0, 1] == pytest.approx(0.1, abs=0.005)


def test_prediction_is_independent_of_batch():
    model = QUICK_CLASSIFIERS["InceptionClassifier"](random_state=0).fit(X, Y)
    np.testing.assert_allclose(model.predict_proba(X[:1]), model.predict_proba(X)[:1], atol=1e-4)


def test_exported_model_predicts_and_differentiates_without_this_package(tmp_path):
    model = EncoderClassifier(n_filters=(4, 8), kernel_sizes=(5, 3), n_batches=5, recency=1)
    model.set_params(random_state=0).fit(X[..., 1:], Y).model_.save(tmp_path / "network.keras")
    np.savez(
        tmp_path / "io.npz", x=model.prepare(X[..., 1:]), expected=model.predict_proba(X[..., 1:])
    )
    code = """
import sys
sys.modules["sktime_flare"] = None
import keras, numpy as np, tensorflow as tf
network, (x, expected) = keras.saving.load_model("network.keras"), np.load("io.npz").values()
np.testing.assert_allclose(network.predict(x), expected, atol=1e-4)
assert keras.Model(network.input, network.get_layer("head").input).predict(x).shape == (48, 3 * 4)
windows = tf.constant(x)
with tf.GradientTape() as tape:
    tape.watch(windows)
    probability = network(windows)[:, 1]
gradient = tape.gradient(probability, windows).numpy()
norm = np.sqrt(np.square(gradient).sum(axis=(1, 2)))
step = 1e-3 * gradient / norm[:, None, None]
finite_difference = (network(x + step) - network(x - step))[:, 1] / 2e-3
assert np.median(abs(finite_difference / norm - 1)) < 0.05
"""
    run_python(code, cwd=tmp_path, env=os.environ | {"KERAS_BACKEND": "tensorflow"})
