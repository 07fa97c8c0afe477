"""Optimised implementations of standard Keras layers.

An implementation is a function of the standard layer, whose options and variables it reads, and of
time-major series: (steps, windows, channels). ``find_optimised_function`` checks the options.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from sktime_flare._networks.attention import compute_attention
from sktime_flare._networks.backend import Tensor, has_accelerator
from sktime_flare._networks.convolution import KernelGeometry, convolve_series
from sktime_flare._networks.keras_internals import get_attention_dropout
from sktime_flare._networks.matmul import compute_channel_mean, multiply_by_weights
from sktime_flare._networks.recurrence import run_gru, run_lstm

type LayerFunction = Callable[..., Tensor]  # of the layer, its input and `training`

# Ids, because a custom activation need not be hashable.
_STANDARD_FUNCTION_IDS = {
    id(member)
    for module in (keras.activations, keras.ops)
    for member in vars(module).values()
    if callable(member)
}

_MERGE_FUNCTIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "concat": lambda first, second: ops.concatenate([first, second], axis=-1),
    "sum": ops.add,
    "ave": lambda first, second: (first + second) / 2,
    "mul": ops.multiply,
}


def _apply_convolution(layer: layers.Conv1D, x: Tensor, training: bool) -> Tensor:
    y = convolve_series(x, _to_tensor(layer.kernel, x.dtype), _get_kernel_geometry(layer, x))
    return _apply_bias_and_activation(layer, y)


def _apply_depthwise_convolution(
    layer: layers.DepthwiseConv1D, x: Tensor, training: bool
) -> Tensor:
    return _apply_bias_and_activation(layer, _convolve_depthwise(layer, x, layer.kernel))


def _apply_separable_convolution(
    layer: layers.SeparableConv1D, x: Tensor, training: bool
) -> Tensor:
    x = _convolve_depthwise(layer, x, layer.depthwise_kernel)
    pointwise_geometry = KernelGeometry(x.shape[0], 1, "valid")
    y = convolve_series(x, _to_tensor(layer.pointwise_kernel, x.dtype), pointwise_geometry)
    return _apply_bias_and_activation(layer, y)


def _convolve_depthwise(layer: Any, x: Tensor, kernel: keras.Variable) -> Tensor:
    geometry = _get_kernel_geometry(layer, x)
    tap_inputs = geometry.extract_tap_inputs(ops.repeat(x, layer.depth_multiplier, axis=-1))
    tap_weights = ops.unstack(ops.reshape(_to_tensor(kernel, x.dtype), (len(tap_inputs), -1)))
    return reduce(ops.add, map(ops.multiply, tap_inputs, tap_weights, strict=True))


def _apply_dense(layer: layers.Dense, x: Tensor, training: bool) -> Tensor:
    return _apply_bias_and_activation(layer, _multiply_last_axis(x, layer.kernel))


def _multiply_last_axis(x: Tensor, kernel: keras.Variable) -> Tensor:
    """Multiply by ``kernel``, as a matrix that has a row for each channel of ``x``."""
    weights = ops.reshape(_to_tensor(kernel, x.dtype), (x.shape[-1], -1))
    y = multiply_by_weights(ops.reshape(x, (-1, x.shape[-1])), weights)
    return ops.reshape(y, (*ops.shape(x)[:-1], weights.shape[1]))


def _apply_attention(
    layer: layers.MultiHeadAttention,
    inputs: list[Tensor],
    training: bool,
    use_causal_mask: bool = False,
) -> Tensor:
    """``inputs`` are the query, the key and the value."""

    def project(dense: layers.EinsumDense, x: Tensor) -> Tensor:
        y = _multiply_last_axis(x, dense.kernel)
        return y + ops.ravel(dense.bias) if layer.use_bias else y

    def apply_dropout(weights: Tensor) -> Tensor:
        return _apply_dropout(get_attention_dropout(layer), weights, training and layer.dropout > 0)

    projections = (layer.query_dense, layer.key_dense, layer.value_dense)
    query, key, value = map(project, projections, inputs, strict=True)
    y = compute_attention(
        query, key, value, layer.num_heads, apply_dropout, is_causal=use_causal_mask
    )
    return project(layer.output_dense, y)


def _get_kernel_geometry(layer: Any, x: Tensor) -> KernelGeometry:
    return KernelGeometry(
        x.shape[0], layer.kernel_size[0], layer.padding, layer.strides[0], layer.dilation_rate[0]
    )


def _to_tensor(variable: keras.Variable, dtype: Any) -> Tensor:
    return ops.copy(ops.cast(variable, dtype))  # `custom_gradient` does not accept variables


def _apply_bias_and_activation(layer: Any, y: Tensor) -> Tensor:
    return layer.activation(y + layer.bias if layer.use_bias else y)


def _apply_batch_norm(layer: layers.BatchNormalization, x: Tensor, training: bool) -> Tensor:
    if not (training and layer.trainable):
        return _normalise_series(layer, x, layer.moving_mean, layer.moving_variance)
    mean, variance = _compute_moments(x, lambda per_window: ops.mean(per_window, axis=0))
    for average, batch_value in ((layer.moving_mean, mean), (layer.moving_variance, variance)):
        average.assign(average * layer.momentum + batch_value * (1 - layer.momentum))
    return _normalise_series(layer, x, mean, variance)


def _apply_group_norm(layer: layers.GroupNormalization, x: Tensor, training: bool) -> Tensor:
    def reduce_groups(per_channel: Tensor) -> Tensor:
        return ops.mean(per_channel, axis=-1, keepdims=True) if layer.groups == 1 else per_channel

    return _normalise_series(layer, x, *_compute_moments(x, reduce_groups))


def _apply_layer_norm(layer: layers.LayerNormalization, x: Tensor, training: bool) -> Tensor:
    x_float32 = ops.cast(x, "float32")
    centred = x_float32 - compute_channel_mean(x_float32)
    y = centred * ops.rsqrt(compute_channel_mean(centred * centred) + layer.epsilon)
    y = y * (layer.gamma if layer.scale else 1) + (layer.beta if layer.center else 0)
    return ops.cast(y, x.dtype)


def _compute_moments(x: Tensor, reduce_axes: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
    """Return the one-pass mean and variance over time and the axes of ``reduce_axes``."""
    x = ops.cast(x, "float32")
    # The shift prevents catastrophic cancellation when the mean is large and the variance small.
    shift = ops.stop_gradient(reduce_axes(x[0]))
    shifted = x - shift
    shifted_mean = reduce_axes(ops.mean(shifted, axis=0))
    mean_square = reduce_axes(ops.mean(shifted * shifted, axis=0))
    return shift + shifted_mean, ops.relu(mean_square - shifted_mean * shifted_mean)


def _normalise_series(layer: Any, x: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    scale = ops.rsqrt(variance + layer.epsilon) * (layer.gamma if layer.scale else 1)
    shift = (layer.beta if layer.center else 0) - mean * scale
    return ops.cast(ops.cast(x, "float32") * scale + shift, x.dtype)


def _apply_prelu(layer: layers.PReLU, x: Tensor, training: bool) -> Tensor:
    return ops.where(x > 0, x, ops.expand_dims(layer.alpha, 1) * x)


def _apply_dropout(layer: layers.Dropout, x: Tensor, training: bool) -> Tensor:
    """Derive the mask from a seeded hash of each value's index, with MurmurHash3's finaliser.

    Keras's random generator would triple the training time of ``EncoderClassifier``.
    """
    if not training:
        return x
    seeds = ops.cast(keras.random.randint((2,), 0, 2**30, seed=layer.seed_generator), "uint32")
    hashes = ops.cast(ops.arange(math.prod(ops.shape(x))), "uint32") + seeds[0]
    for multiplier, shift in ((0x9E3779B1, 16), (0x85EBCA6B, 13), (0xC2B2AE35, 16)):
        hashes = ops.bitwise_xor(hashes, seeds[1]) * np.uint32(multiplier)
        hashes = ops.bitwise_xor(hashes, ops.right_shift(hashes, np.uint32(shift)))
    is_retained = ops.reshape(hashes >= np.uint32(layer.rate * 2**32), ops.shape(x))
    return ops.where(is_retained, x / (1 - layer.rate), 0)


def _apply_max_pooling(layer: layers.MaxPooling1D, x: Tensor, training: bool) -> Tensor:
    tap_inputs = _get_pooling_geometry(layer, x).extract_tap_inputs(x, -np.inf)
    # In a tie, the first value receives the gradient, as in Keras.
    return reduce(lambda maximum, value: ops.where(maximum < value, value, maximum), tap_inputs)


def _apply_average_pooling(layer: layers.AveragePooling1D, x: Tensor, training: bool) -> Tensor:
    geometry = _get_pooling_geometry(layer, x)
    counts = reduce(ops.add, geometry.extract_tap_inputs(ops.ones((x.shape[0], 1, 1), x.dtype)))
    return reduce(ops.add, geometry.extract_tap_inputs(x)) / counts


def _get_pooling_geometry(layer: Any, x: Tensor) -> KernelGeometry:
    return KernelGeometry(x.shape[0], layer.pool_size[0], layer.padding, layer.strides[0])


def _apply_global_average_pooling(
    layer: layers.GlobalAveragePooling1D, x: Tensor, training: bool
) -> Tensor:
    return ops.mean(x, axis=0, keepdims=layer.keepdims)


def _apply_global_max_pooling(
    layer: layers.GlobalMaxPooling1D, x: Tensor, training: bool
) -> Tensor:
    return ops.max(x, axis=0, keepdims=layer.keepdims)


def _apply_cropping(layer: layers.Cropping1D, x: Tensor, training: bool) -> Tensor:
    return x[layer.cropping[0] : x.shape[0] - layer.cropping[1]]


def _apply_recurrent_layer(layer: layers.LSTM | layers.GRU, x: Tensor, training: bool) -> Tensor:
    cell = layer.cell
    if training and cell.dropout:  # one mask for all steps
        x *= keras.random.dropout(ops.ones_like(x[0]), cell.dropout, seed=cell.seed_generator)
    if layer.go_backwards:
        x = ops.flip(x, axis=0)
    weights = (
        _to_tensor(each, x.dtype) for each in (cell.kernel, cell.recurrent_kernel, cell.bias)
    )
    y = (run_lstm if type(layer) is layers.LSTM else run_gru)(x, *weights)
    return y if layer.return_sequences else y[-1]


def _apply_bidirectional(layer: layers.Bidirectional, x: Tensor, training: bool) -> Tensor:
    forward = _apply_recurrent_layer(layer.forward_layer, x, training)
    backward = _apply_recurrent_layer(layer.backward_layer, x, training)
    if layer.return_sequences:
        backward = ops.flip(backward, axis=0)
    return _MERGE_FUNCTIONS[layer.merge_mode](forward, backward)


def apply_stepwise_layer(layer: keras.Layer, x: Tensor, training: bool) -> Tensor:
    """Call a step-independent layer directly on time-major ``x``, which saves two transposes."""
    return layer.call(x)


def _uses_last_axis(layer: Any) -> bool:
    return layer.axis in (-1, 2)


def _is_channels_last(layer: Any) -> bool:
    return layer.data_format == "channels_last"


def _is_stepwise_activation(activation: Any) -> bool:
    """Return False for a custom function or layer, which could operate along the time axis."""
    if isinstance(activation, keras.Layer):
        return type(activation) in (layers.ELU, layers.LeakyReLU, layers.ReLU)
    return id(activation) in _STANDARD_FUNCTION_IDS


def _computes_in_float32(layer: keras.Layer) -> bool:
    return bool(layer.compute_dtype == "float32")


def _is_standard_recurrence(layer: Any) -> bool:
    if type(layer) not in (layers.LSTM, layers.GRU):
        return False
    cell = layer.cell
    return (
        cell.activation is keras.activations.tanh
        and cell.recurrent_activation is keras.activations.sigmoid
        and cell.use_bias
        and getattr(cell, "reset_after", True)
        and cell.implementation == 2  # the other has a dropout mask for each gate
        and cell.dropout < 1
        and not (cell.recurrent_dropout or layer.stateful or layer.return_state)
        and layer.activity_regularizer is None
        and _computes_in_float32(layer)
    )


def _is_standard_bidirectional(layer: layers.Bidirectional) -> bool:
    directions = (layer.forward_layer, layer.backward_layer)
    return (
        layer.merge_mode in _MERGE_FUNCTIONS
        and all(map(_is_standard_recurrence, directions))
        and _computes_in_float32(layer)
    )


def _is_standard_attention(layer: layers.MultiHeadAttention) -> bool:
    config = layer.get_config()
    projections = (layer.query_dense, layer.key_dense, layer.value_dense, layer.output_dense)
    return (
        tuple(layer.attention_axes) == (1,)
        and layer.dropout < 1
        and _computes_in_float32(layer)
        and not (config["use_gate"] or config["sliding_window"])
        and len(config["output_shape"] or ()) <= 1
        and all(dense.quantization_mode is None for dense in projections)
        and all(dense.activity_regularizer is None for dense in projections)
    )


def _allows_any_options(layer: Any) -> bool:
    return True


# Maps a layer class to its implementation and to a predicate for the supported options.
_IMPLEMENTATIONS: dict[type, tuple[LayerFunction, Callable[[Any], bool]]] = {
    layers.Conv1D: (_apply_convolution, _is_channels_last),
    layers.DepthwiseConv1D: (_apply_depthwise_convolution, _is_channels_last),
    layers.SeparableConv1D: (_apply_separable_convolution, _is_channels_last),
    layers.Dense: (_apply_dense, lambda layer: layer.quantization_mode is None),
    layers.BatchNormalization: (
        _apply_batch_norm,
        lambda layer: _uses_last_axis(layer) and not (layer.renorm or layer.synchronized),
    ),
    layers.GroupNormalization: (
        _apply_group_norm,
        lambda layer: layer.axis == -1 and layer.groups in (1, layer.input.shape[-1]),
    ),
    layers.PReLU: (_apply_prelu, _allows_any_options),
    layers.Dropout: (
        _apply_dropout,
        lambda layer: layer.noise_shape is None and 0 < layer.rate < 1,
    ),
    layers.MaxPooling1D: (_apply_max_pooling, _is_channels_last),
    layers.AveragePooling1D: (_apply_average_pooling, _is_channels_last),
    layers.GlobalAveragePooling1D: (_apply_global_average_pooling, _is_channels_last),
    layers.GlobalMaxPooling1D: (_apply_global_max_pooling, _is_channels_last),
    layers.LayerNormalization: (
        _apply_layer_norm,
        lambda layer: layer.axis in ([-1], [2]) and not layer.rms_scaling,
    ),
    layers.LSTM: (_apply_recurrent_layer, _is_standard_recurrence),
    layers.GRU: (_apply_recurrent_layer, _is_standard_recurrence),
    layers.Bidirectional: (_apply_bidirectional, _is_standard_bidirectional),
    layers.MultiHeadAttention: (_apply_attention, _is_standard_attention),
    layers.Cropping1D: (_apply_cropping, _allows_any_options),
    layers.Concatenate: (apply_stepwise_layer, _uses_last_axis),
    **dict.fromkeys(
        (layers.Activation, layers.Add, layers.ELU, layers.LeakyReLU, layers.Multiply, layers.ReLU),
        (apply_stepwise_layer, _allows_any_options),
    ),
}
# On a GPU, the standard layers can use cuDNN's fused kernels.
_CPU_FUNCTIONS = (_apply_attention, _apply_bidirectional, _apply_recurrent_layer)


def find_optimised_function(layer: Any, inputs: list[keras.KerasTensor]) -> LayerFunction | None:
    """Return the implementation that supports the options of ``layer`` and ``inputs``, if any."""
    if type(layer) not in _IMPLEMENTATIONS:  # a subclass can override the computation
        return None
    function, supports_options = _IMPLEMENTATIONS[type(layer)]
    if function in _CPU_FUNCTIONS and has_accelerator():
        return None
    supported_ranks = (2, 3) if function is _apply_dense else (3,)
    is_supported = (
        supports_options(layer)
        and all(x.ndim in supported_ranks and None not in x.shape[1:] for x in inputs)
        and layer.activity_regularizer is None
        and layer.variable_dtype == "float32"
        and _is_stepwise_activation(getattr(layer, "activation", keras.activations.linear))
    )
    return function if is_supported else None
