"""The layers and the default settings of the built-in networks."""

import keras
import numpy as np
import pytest
from keras import layers

from sktime_flare.classification import (
    EncoderClassifier,
    InceptionClassifier,
    LSTMClassifier,
    MCCNNClassifier,
    ODCNNClassifier,
    ResNetClassifier,
    TransformerClassifier,
)
from sktime_flare.metrics import tss_score
from tests.classification.deep_learning.support import X, Y
from tests.support import NETWORKS, QUICK_CLASSIFIERS


@pytest.mark.parametrize(
    ("network_class", "kernel_shapes"),
    [
        (ODCNNClassifier, [(3, 5, 5)]),
        (EncoderClassifier, [(5, 5, 128), (11, 128, 256), (21, 256, 512)]),
        (
            ResNetClassifier,
            [(1, 5, 64), (8, 5, 64), *[(8, 64, 64)] * 2, *[(5, 64, 64), (3, 64, 64)] * 3],
        ),
        (MCCNNClassifier, [(5, 1, 5 * 8), (5, 8, 5 * 8)]),
        (InceptionClassifier, [(size, 5, 32) for size in (3, 5, 8, 11, 17)]),
    ],
)
def test_plain_network_has_published_kernel_shapes_in_standard_layers(
    network_class, kernel_shapes, data
):
    model = network_class.plain(n_batches=1, batch_size=2).fit(data.X, data.y)
    convolutions = [layer for layer in model.model_.layers if type(layer) is keras.layers.Conv1D]
    assert sorted(tuple(layer.kernel.shape) for layer in convolutions) == sorted(kernel_shapes)
    assert all(
        type(layer) is getattr(layers, type(layer).__name__) for layer in model.model_.layers
    )
    windows = data.X[:16]
    np.testing.assert_allclose(
        model.model_(model.prepare(windows)), model.predict_proba(windows), atol=1e-5
    )


def test_gru_and_transformer_models_can_be_rebuilt_from_keras_config():
    gru = LSTMClassifier.plain(cell="gru", n_batches=1, batch_size=2)
    for model, layer_class_name in [
        (gru, "GRU"),
        (QUICK_CLASSIFIERS["TransformerClassifier"](), "MultiHeadAttention"),
    ]:
        rebuilt_model = keras.Model.from_config(model.fit(X, Y).model_.get_config())
        rebuilt_model.set_weights(model.model_.get_weights())
        assert layer_class_name in [type(layer).__name__ for layer in rebuilt_model.layers]
        np.testing.assert_allclose(
            rebuilt_model(model.prepare(X)), model.predict_proba(X), atol=1e-5
        )


@pytest.mark.parametrize(
    ("network_class", "channel", "factor", "start"),
    [
        (ODCNNClassifier, 2, 1.5, 0),
        (ODCNNClassifier, 4, 1 / 1.5, 25),
        (MCCNNClassifier, 3, 1 / 1.5, 10),
        (InceptionClassifier, 2, 1 / 1.5, 0),
        (ResNetClassifier, 3, 1.5, 25),
        (EncoderClassifier, 0, 1 / 1.5, 5),
        (LSTMClassifier, 2, 1.5, 0),
        (TransformerClassifier, 3, 1 / 1.5, 37),
    ],
)
def test_default_network_detects_signal_at_any_position_in_window(
    network_class, channel, factor, start, data
):
    windows, y = data.X.copy(), np.random.default_rng(0).integers(2, size=len(data))
    windows[y == 1, channel, start : start + 10] *= factor
    is_training = data.meta["partition"].to_numpy() < 5
    model = network_class(random_state=0).fit(windows[is_training], y[is_training])
    assert tss_score(y[~is_training], model.predict(windows[~is_training])) > 0.4


def test_recency_sets_log_ratio_of_last_to_first_pooling_weight():
    model = ODCNNClassifier(kernel_size=1, pooling="average", recency=3, n_batches=1).fit(X, Y)
    pooling_model = keras.Model(model.model_.layers[1].output, model.model_.get_layer("head").input)
    weights = np.asarray(pooling_model(np.eye(16)[..., None].repeat(5, axis=2)))[:, 0]
    assert (weights.sum(), weights[-1] / weights[0]) == pytest.approx((1, np.exp(3)))


def test_encoder_raises_when_filter_and_kernel_counts_differ():
    with pytest.raises(ValueError, match=r"got n_filters=\(4,\) and kernel_sizes=\(5, 11, 21\)"):
        EncoderClassifier(n_filters=(4,)).fit(X, Y)


@pytest.mark.parametrize("network_class", NETWORKS)
def test_body_is_custom_only_when_subclass_overrides_it(network_class):
    class InheritingNetwork(network_class):
        pass

    class OverridingNetwork(network_class):
        def _body(self, x, layers):
            return super()._body(x, layers)

    assert not network_class()._has_custom_body()
    assert not InheritingNetwork()._has_custom_body()
    assert OverridingNetwork()._has_custom_body()
