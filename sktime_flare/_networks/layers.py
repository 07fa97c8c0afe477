"""The ``layers`` argument of a network's ``_body``."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
from keras import initializers, ops
from scipy.special import log_softmax

from sktime_flare._networks.backend import Tensor

type Block = Callable[[Tensor], Tensor]

_MAX_SEGMENTS = 8


class Layers:
    """All of ``keras.layers``, and short forms that build standard layers for time series.

    The estimator's ``init_scale``, ``init_bias`` and ``taper`` initialise ``Conv`` and ``Dense``.
    """

    def __init__(self, init_scale: float = 1, init_bias: float = 0, taper: bool = False) -> None:
        self._init_scale = init_scale
        self._init_bias = init_bias
        self._taper = taper
        self._tapered_layers: list[keras.layers.Conv1D] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(keras.layers, name)

    def _create_initializers(self) -> dict[str, Any]:
        options = {}
        if self._init_scale != 1:
            scaled_glorot = initializers.VarianceScaling(self._init_scale**2, "fan_avg", "uniform")
            options["kernel_initializer"] = scaled_glorot
        if limit := self._init_bias:
            options["bias_initializer"] = initializers.RandomUniform(-limit, limit)
        return options

    def taper_kernels(self) -> None:
        """Divide each tap of the built kernels by (1 + its distance from the centre) squared."""
        for layer in self._tapered_layers:
            (size,) = layer.kernel_size
            distance = np.abs(np.arange(size, dtype=np.float32) - (size - 1) // 2)
            if layer.built:
                layer.kernel.assign(ops.divide(layer.kernel, (1 + distance[:, None, None]) ** 2))

    def Conv(
        self,
        n_filters: int,
        size: int,
        padding: str = "same",
        *,
        taper: bool | None = None,
        **options: Any,
    ) -> keras.layers.Conv1D:
        options = self._create_initializers() | options
        layer = keras.layers.Conv1D(n_filters, size, padding=padding, **options)
        is_tapered = self._taper if taper is None else taper
        if is_tapered:
            self._tapered_layers.append(layer)
        return layer

    def Dense(self, units: int, activation: Any = None, **options: Any) -> keras.layers.Dense:
        return keras.layers.Dense(units, activation, **self._create_initializers() | options)

    def SideBySide(self, branches: Sequence[Block], split: bool = False) -> Block:
        """Concatenate the outputs of ``branches``. ``split`` partitions the channels among them."""

        def apply_branches(x: Tensor) -> Tensor:
            inputs = ops.split(x, len(branches), axis=-1) if split else [x] * len(branches)
            outputs = [branch(tensor) for branch, tensor in zip(branches, inputs, strict=True)]
            return keras.layers.Concatenate()(outputs)

        return apply_branches

    def BatchNorm(self, **options: Any) -> keras.layers.BatchNormalization:
        # With Keras's default of 0.99, the moving averages would not converge in a short training.
        return keras.layers.BatchNormalization(**{"momentum": 0.9} | options)

    def InstanceNorm(self, per_channel: bool = True) -> keras.layers.GroupNormalization:
        """Standardise a window over time, either per channel or over all channels."""
        return keras.layers.GroupNormalization(-1 if per_channel else 1)

    def PReLU(self, **options: Any) -> Block:
        """Apply a ReLU that learns one negative slope per channel."""
        return lambda x: keras.layers.PReLU(**{"shared_axes": [*range(1, x.ndim - 1)]} | options)(x)

    def MaxPool(self) -> Block:
        """Halve the length. If it is odd, drop the first step: the last is more informative."""

        def apply_pooling(x: Tensor) -> Tensor:
            if x.shape[1] % 2:
                x = keras.layers.Cropping1D((1, 0))(x)
            return keras.layers.MaxPooling1D(2)(x)

        return apply_pooling

    def AveragePool(self, recency: float = 0) -> Block:
        return lambda x: keras.layers.GlobalAveragePooling1D()(_apply_recency_weights(x, recency))

    def Flatten(self, recency: float = 0) -> Block:
        return lambda x: keras.layers.Flatten()(_apply_recency_weights(x, recency))

    def SegmentPool(self, recency: float = 0) -> Block:
        """Concatenate the averages of at most eight consecutive segments of equal length."""

        def apply_pooling(x: Tensor) -> Tensor:
            _, n_steps, n_channels = x.shape
            length = math.ceil(n_steps / _MAX_SEGMENTS)
            x = _apply_recency_weights(x, recency)
            x = keras.layers.ZeroPadding1D((-n_steps % length, 0))(x)
            segments = keras.layers.Reshape((-1, length, n_channels))(x)
            return keras.layers.Flatten()(ops.mean(segments, axis=2))

        return apply_pooling

    def Pool(self, pooling: str, recency: float = 0) -> Block:
        if pooling == "segments":
            return self.SegmentPool(recency)
        return self.Flatten(recency) if pooling == "flatten" else self.AveragePool(recency)

    def Attention(self, recency: float = 0, *, flatten: bool = False) -> Block:
        """Weight half of the channels by a softmax over time of the other half.

        The weighted steps are summed, or concatenated if ``flatten`` is True.
        """

        def apply_attention(x: Tensor) -> Tensor:
            n_channels = x.shape[-1] // 2
            values, scores = x[..., :n_channels], x[..., -n_channels:]
            if recency:
                log_weights = _compute_log_weights(x.shape[1], recency)
                scores = keras.layers.Rescaling(1, log_weights.tolist())(scores)
            attention = keras.layers.Softmax(axis=1)(scores)
            weighted = keras.layers.Multiply()([values, attention])
            return keras.layers.Flatten()(weighted) if flatten else ops.sum(weighted, axis=1)

        return apply_attention


def _apply_recency_weights(x: Tensor, recency: float) -> Tensor:
    if not recency:
        return x
    weights = np.exp(_compute_log_weights(x.shape[1], recency))
    return keras.layers.Rescaling(weights.tolist())(x)


def _compute_log_weights(n_steps: int, recency: float) -> np.ndarray:
    """Return the logarithms of weights with mean 1 that grow by a factor of ``exp(recency)``."""
    return (log_softmax(np.linspace(0, recency, n_steps)) + np.log(n_steps))[:, None]
