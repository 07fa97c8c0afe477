"""The optimised layers against the standard Keras layers, in outputs, gradients and state."""

import keras
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from keras import layers, ops

from sktime_flare._networks.backend import compile_function
from sktime_flare._networks.graph_rewrite import optimise_model
from sktime_flare._networks.keras_internals import seed_layers
from tests.networks.support import (
    assert_close,
    assert_matches_keras,
    build_model_and_input,
    count_optimised_layers,
    run_forward_and_backward,
)

N_EXAMPLES = 5 if keras.backend.backend() == "jax" else 50  # JAX compiles every example


@pytest.mark.parametrize(
    "make_layer",
    [
        lambda: layers.DepthwiseConv1D(5, padding="same", depth_multiplier=2),
        lambda: layers.DepthwiseConv1D(3, strides=2, activation="elu"),
        lambda: layers.SeparableConv1D(6, 4, padding="same", depth_multiplier=3),
        lambda: layers.SeparableConv1D(6, 3, dilation_rate=2, use_bias=False),
        lambda: layers.Dense(7, "softmax"),
        lambda: layers.Dense(2, use_bias=False),
        layers.BatchNormalization,
        lambda: layers.BatchNormalization(momentum=0.5, epsilon=0.1, center=False, scale=False),
        lambda: layers.BatchNormalization(trainable=False),
        lambda: layers.GroupNormalization(-1),
        lambda: layers.GroupNormalization(1, epsilon=0.1),
        layers.PReLU,
        lambda: layers.PReLU(shared_axes=[1]),
        layers.MaxPooling1D,
        lambda: layers.MaxPooling1D(5),
        lambda: layers.MaxPooling1D(5, padding="same"),
        lambda: layers.MaxPooling1D(3, 1, "same"),
        lambda: layers.AveragePooling1D(2),
        lambda: layers.AveragePooling1D(4, 3, "same"),
        layers.GlobalAveragePooling1D,
        lambda: layers.GlobalAveragePooling1D(keepdims=True),
        layers.GlobalMaxPooling1D,
        layers.LayerNormalization,
        lambda: layers.LayerNormalization(epsilon=0.1, center=False, scale=False),
        lambda: layers.Cropping1D((1, 2)),
    ],
)
@pytest.mark.parametrize("training", [True, False])
def test_optimised_layer_matches_standard_layer(make_layer, training):
    assert_matches_keras(make_layer(), 1, training=training)


@st.composite
def draw_layer_options(draw, layer_class):
    """Draw valid constructor arguments for ``layer_class``, and an input shape."""
    is_pooling = layer_class in (layers.MaxPooling1D, layers.AveragePooling1D)
    paddings = ["valid", "same", "causal"] if layer_class is layers.Conv1D else ["valid", "same"]
    padding = draw(st.sampled_from(paddings))
    size = draw(st.sampled_from([3, 1, 2, 4, 5, 8, 13]))
    # Keras does not allow a stride together with a dilation.
    is_dilated = not is_pooling and draw(st.booleans())
    dilation = draw(st.integers(2, 4)) if is_dilated else 1
    stride = 1 if is_dilated else draw(st.integers(1, 4))
    min_steps = dilation * (size - 1) + 1 if padding == "valid" else 1
    input_shape = (min_steps + draw(st.integers(0, 30)), draw(st.integers(1, 12)))

    options = {"strides": stride, "padding": padding}
    if is_pooling:
        options["pool_size"] = size
    else:
        options |= {"kernel_size": size, "dilation_rate": dilation}
    if layer_class in (layers.Conv1D, layers.SeparableConv1D):
        options["filters"] = draw(st.integers(1, 24))
    return options, input_shape


def predict_batch(model, x):
    x = ops.convert_to_tensor(x)
    if keras.backend.backend() == "jax":  # eager JAX would compile every operation separately
        return np.asarray(compile_function(model, x, use_xla=True)(x))
    return np.asarray(model(x))


@pytest.mark.parametrize(
    "layer_class",
    [
        layers.Conv1D,
        layers.DepthwiseConv1D,
        layers.SeparableConv1D,
        layers.MaxPooling1D,
        layers.AveragePooling1D,
    ],
)
@settings(max_examples=N_EXAMPLES, derandomize=True, database=None, deadline=None)
@given(example=st.data())
def test_optimised_output_matches_standard_layer_for_generated_geometries(layer_class, example):
    options, input_shape = example.draw(draw_layer_options(layer_class))
    standard_model, x = build_model_and_input(layer_class(**options), input_shape)
    optimised_model = optimise_model(standard_model)
    assert count_optimised_layers(optimised_model) == 1
    assert_close(predict_batch(optimised_model, x), predict_batch(standard_model, x))


@pytest.mark.parametrize(
    "make_layer", [layers.BatchNormalization, lambda: layers.GroupNormalization(-1)]
)
def test_normalisation_is_numerically_stable_with_large_mean(make_layer, rng):
    windows = keras.Input((50, 4))
    model = optimise_model(keras.Model(windows, make_layer()(windows)))
    y = model(rng.normal(5000, 1, (8, 50, 4)), training=True)
    assert np.std(y) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("activation", ["gelu", keras.activations.swish, ops.tanh])
def test_layer_with_keras_activation_function_is_optimised(activation):
    assert_matches_keras(layers.Dense(2, activation), 1)


class DoubledConv1D(layers.Conv1D):
    def call(self, x):
        return 2 * super().call(x)


@pytest.mark.parametrize(
    "make_layer",
    [
        lambda: DoubledConv1D(2, 3),
        lambda: layers.Conv1D(2, 3, activity_regularizer="l2"),
        lambda: layers.Conv1D(2, 3, activation=lambda x: ops.softmax(x, axis=1)),
        lambda: layers.BatchNormalization(axis=1),
        lambda: layers.BatchNormalization(renorm=True),
        lambda: layers.GroupNormalization(2),
        lambda: layers.GlobalAveragePooling1D("channels_first"),
        lambda: layers.Dropout(0.5, noise_shape=(None, 1, 4)),
        lambda: lambda x: layers.GlobalAveragePooling1D()(layers.Masking()(x)),
        lambda: layers.Conv1D(4, 3, activation=layers.PReLU()),
        lambda: layers.Dense(1, activation=layers.Softmax(axis=1)),
    ],
)
def test_layer_with_unsupported_options_is_not_optimised(make_layer):
    assert_matches_keras(make_layer(), 0, training=False)


def test_optimised_layers_match_standard_layers_in_mixed_precision(rng):
    options = {"dtype": "mixed_bfloat16"}
    windows = keras.Input((30, 4))
    with seed_layers(0):
        x = layers.BatchNormalization(**options)(layers.Conv1D(48, 3, **options)(windows))
        x = layers.GlobalAveragePooling1D(**options)(layers.Conv1D(48, 9, **options)(x))
    standard_model = keras.Model(windows, x)
    batch = rng.normal(size=(8, 30, 4))
    actual = optimise_model(standard_model)(batch, training=True)
    expected = standard_model(batch, training=True)
    assert actual.dtype == expected.dtype
    np.testing.assert_allclose(
        ops.cast(actual, "float32"), ops.cast(expected, "float32"), atol=0.02
    )


def test_dropout_masks_have_expected_rate_and_are_pairwise_independent():
    windows = keras.Input((40, 50))
    x = np.ones((30, 40, 50), "float32")
    model = optimise_model(keras.Model(windows, layers.Dropout(0.2, seed=0)(windows)))
    assert count_optimised_layers(model) == 1
    first, gradient = run_forward_and_backward(model, [], x, True)
    model(x, training=True)  # advances the seed generator
    second = np.asarray(model(x, training=True))
    assert np.unique(first).tolist() == [0, 1.25]
    np.testing.assert_allclose(gradient, first * np.cos(first), atol=1e-6)
    for other in (second, *(np.roll(first, 1, axis) for axis in range(3))):
        assert np.mean((first == 0) & (other == 0)) == pytest.approx(0.04, abs=0.005)
    np.testing.assert_array_equal(model(x), x)
