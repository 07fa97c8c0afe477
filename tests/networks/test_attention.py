"""The optimised ``MultiHeadAttention`` against Keras's, in outputs and gradients."""

import numpy as np
import pytest
from keras import layers, ops

from sktime_flare._networks import attention
from tests.networks.support import assert_matches_keras, count_optimised_layers, optimise_body


@pytest.fixture(params=[0, 16], ids=["products", "elementwise"])
def each_method(request, monkeypatch):
    monkeypatch.setattr(attention, "_MAX_UNROLLED_TERMS", request.param)


def apply_self_attention(x):
    return layers.MultiHeadAttention(2, 3)(x, x)


def apply_causal_cross_attention(x):
    layer = layers.MultiHeadAttention(3, 2, 1, 0.5, use_bias=False, output_shape=5)
    return layer(x[:, 1:], key=x[..., 1:], value=2 * x, use_causal_mask=True, training=False)


@pytest.mark.usefixtures("each_method")
@pytest.mark.parametrize("body", [apply_self_attention, apply_causal_cross_attention])
def test_optimised_attention_matches_standard_layer(body):
    assert_matches_keras(body, 1, (5, 4))


@pytest.mark.usefixtures("each_method")
def test_attention_dropout_has_expected_mean_and_variance():
    layer = layers.MultiHeadAttention(1, 1, dropout=0.2, kernel_initializer="ones", seed=0)
    model = optimise_body(lambda x: layer(x, x), (4, 1))
    assert count_optimised_layers(model) == 1
    y = np.asarray(model(np.ones((2000, 4, 1), "float32"), training=True))
    # The mean of four equal weights, each of which is 0 or 1 / 0.8.
    assert (y.mean(), y.var()) == pytest.approx((1, 0.2 / 0.8 / 4), abs=0.01)


@pytest.mark.parametrize(
    "body",
    [
        lambda x: layers.MultiHeadAttention(2, 3)(x, x, attention_mask=x @ ops.ones((4, 5)) > 0),
        lambda x: layers.MultiHeadAttention(2, 3)(x, x, return_attention_scores=True)[1],
        lambda x: layers.MultiHeadAttention(2, 3, use_gate=True)(x, x),
        lambda x: layers.MultiHeadAttention(2, 3, sliding_window=2)(x, x),
        lambda x: layers.MultiHeadAttention(2, 3, output_shape=(2, 2))(x, x),
        lambda x: layers.MultiHeadAttention(2, 3, activity_regularizer="l2")(x, x),
        lambda x: layers.MultiHeadAttention(2, 3, dtype="mixed_bfloat16")(x, x),
    ],
)
def test_attention_with_unsupported_options_is_not_optimised(body):
    assert count_optimised_layers(optimise_body(body, (5, 4))) == 0
