"""``KerasNetworkClassifier`` with custom, unbuilt and pretrained layers."""

import keras
import numpy as np
import pytest
from keras import layers

from tests.classification.deep_learning.support import X, Y, make_custom_network, make_pooled_body


class ScaleLayer(keras.Layer):
    factor = 1

    def build(self, shape):
        self.weight = self.add_weight(shape[-1:])

    def call(self, x):
        return x * self.weight * self.factor


def test_fit_applies_initialisers_constraints_and_regularisers():
    options = {
        "kernel_initializer": keras.initializers.Constant(0.1),
        "kernel_regularizer": keras.regularizers.L1(100),
        "bias_constraint": keras.constraints.NonNeg(),
        "bias_initializer": keras.initializers.Constant(-1),
    }
    model = make_custom_network(
        make_pooled_body(lambda: layers.Conv1D(4, 3, **options)), n_epochs=1, learning_rate=1e-6
    )
    kernel, bias, *_ = model.fit(X, Y).weights_
    np.testing.assert_allclose(kernel, 0.1, atol=1e-4)
    np.testing.assert_allclose(bias, 0, atol=1e-4)
    assert model.history_["loss"][0] == pytest.approx(100 * 0.1 * kernel.size, abs=2)


def test_unbuilt_model_as_body_is_seeded_and_not_modified():
    body = keras.Sequential([layers.Conv1D(4, 3), layers.GlobalAveragePooling1D()])
    model = make_custom_network(body, optimizer="adamw")
    first, second = (network.fit(X, Y).predict_proba(X) for network in (model.clone(), model))
    np.testing.assert_array_equal(first, second)
    assert not body.built


def test_fitted_model_retains_closure_variables_from_time_of_fit():
    def apply_body(x):
        return layers.GlobalAveragePooling1D()(layers.Dense(4, "relu")(normalization(x)))

    models = []
    for shift in (0, 3):
        normalization = layers.Normalization()
        normalization.adapt(np.random.default_rng(0).normal(shift, 1, (9, 16, 2)))
        models.append(make_custom_network(apply_body).fit(X, Y))
    assert models[0].history_ != models[1].history_
    for model in models:
        np.testing.assert_allclose(
            model.model_(model.prepare(X)), model.predict_proba(X), atol=1e-4
        )


def test_exported_model_matches_predictions_when_activation_has_weights():
    model = make_custom_network(
        make_pooled_body(lambda: layers.Conv1D(4, 3, activation=layers.PReLU()))
    ).fit(X, Y)
    np.testing.assert_allclose(model.model_(model.prepare(X)), model.predict_proba(X), atol=1e-4)


def test_pretrained_layers_are_copied_with_weights_and_not_modified():
    pretrained = keras.Sequential([keras.Input((16, 2)), layers.Conv1D(4, 3), layers.Flatten()])
    initial_kernel = pretrained.get_weights()[0]
    model = make_custom_network(lambda x: ScaleLayer()(pretrained(x)), learning_rate=1e-4).fit(X, Y)
    assert 0 < abs(model.model_.get_weights()[0] - initial_kernel).max() < 0.01
    np.testing.assert_array_equal(pretrained.get_weights()[0], initial_kernel)


def test_custom_layer_is_seeded_and_its_compiled_graph_is_not_cached(monkeypatch):
    def fit_and_predict():
        return make_custom_network(make_pooled_body(ScaleLayer)).fit(X, Y).predict_proba(X)

    np.testing.assert_array_equal(fit_and_predict(), fit_and_predict())
    monkeypatch.setattr(ScaleLayer, "factor", 0)
    np.testing.assert_allclose(fit_and_predict(), 0.5, atol=1e-3)
