"""Compare a model with optimised layers against the standard Keras model."""

import keras
import numpy as np
from keras import ops

from sktime_flare._networks.graph_rewrite import OptimisedLayer, iter_layers, optimise_model


def count_optimised_layers(model):
    return sum(isinstance(layer, OptimisedLayer) for layer in iter_layers(model))


def optimise_body(body, input_shape):
    windows = keras.Input(input_shape)
    return optimise_model(keras.Model(windows, body(windows)))


def build_model_and_input(body, input_shape):
    """Return a standard model with random weights, and a batch. Both are seeded per call."""
    rng = np.random.default_rng(0)
    windows = keras.Input(input_shape)
    model = keras.Model(windows, body(windows))
    if any(isinstance(getattr(layer, "activation", None), keras.Layer) for layer in model.layers):
        model(np.zeros((1, *input_shape)))  # creates the weights of those activations
    for weight in model.weights:
        magnitudes = rng.uniform(0.1, 0.6, weight.shape)
        signs = rng.choice([-1, 1], weight.shape)
        # A moving variance is not trainable, and must be positive.
        weight.assign(magnitudes * signs if weight.trainable else magnitudes)
    return model, rng.normal(size=(3, *input_shape)).astype("float32")


def run_forward_and_backward(model, variables, x, training):
    """Return the output, the updated state, and the gradients of the input and of every weight."""
    trainable_variables = [variable for variable in variables if variable.trainable]

    def compute_loss(x, weights):
        with keras.StatelessScope(list(zip(trainable_variables, weights, strict=True))) as scope:
            y = ops.cast(model(x, training=training), "float32")
        state = [scope.get_current_value(variable) for variable in variables]
        return ops.sum(ops.sin(y)), [y, *(value for value in state if value is not None)]

    x = ops.convert_to_tensor(x)
    weights = [ops.convert_to_tensor(variable.numpy()) for variable in trainable_variables]
    if keras.backend.backend() == "jax":
        import jax

        compute_gradients = jax.jit(jax.grad(compute_loss, (0, 1), has_aux=True))
        (x_gradient, weight_gradients), values = compute_gradients(x, weights)
    else:
        import tensorflow as tf

        with tf.GradientTape() as tape:
            tape.watch([x, weights])
            loss, values = compute_loss(x, weights)
        x_gradient, weight_gradients = tape.gradient(
            loss, [x, weights], unconnected_gradients="zero"
        )
    return [np.asarray(value) for value in (*values, x_gradient, *weight_gradients)]


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, atol=5e-4 * max(1, abs(expected).max()))


def assert_matches_keras(body, n_optimised_layers, input_shape=(12, 4), training=True):
    """Assert that optimisation preserves the output, the state and the gradients of ``body``."""
    standard_model, x = build_model_and_input(body, input_shape)
    optimised_model = optimise_model(standard_model)
    assert count_optimised_layers(optimised_model) == n_optimised_layers
    actual_values, expected_values = (
        run_forward_and_backward(model, standard_model.weights, x, training)
        for model in (optimised_model, standard_model)
    )
    for actual, expected in zip(actual_values, expected_values, strict=True):
        assert_close(actual, expected)
