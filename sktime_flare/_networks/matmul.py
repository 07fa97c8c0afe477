"""Matrix products whose backward pass is as fast as their forward pass.

Automatic gradients multiply by a transposed left operand. TensorFlow's CPU kernel for that is three
times slower than its standard kernel, and its rounding depends on the number of threads.
"""

from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from sktime_flare._networks.backend import Tensor, override_gradient
from sktime_flare._networks.keras_internals import add_optimisation_barrier

_MAX_NARROW_COLUMNS = 16


def multiply_along_time(matrix: np.ndarray, x: Tensor) -> Tensor:
    """Multiply the first of the three axes of ``x`` by a constant matrix."""
    return override_gradient(
        partial(_multiply_first_axis, matrix),
        lambda upstream, _: _multiply_first_axis(matrix.T, upstream),
    )(x)


def _multiply_first_axis(matrix: np.ndarray, x: Tensor) -> Tensor:
    # XLA does not vectorise elementwise operations that it fuses with the reshape.
    columns = ops.reshape(add_optimisation_barrier(x), (matrix.shape[1], -1))
    product = ops.cast(np.ascontiguousarray(matrix), x.dtype) @ columns
    return ops.reshape(product, (len(matrix), *ops.shape(x)[1:]))


def multiply_by_weights(x: Tensor, weights: Tensor) -> Tensor:
    """Return ``x @ weights`` for two matrices, or for two stacks of equal length."""
    if keras.backend.backend() == "jax":  # its newer XLA has no such slow kernel
        return ops.matmul(x, weights)
    return override_gradient(ops.matmul, _compute_product_gradient)(x, weights)


def multiply_copy_by_weights(
    x: Tensor, weights: Tensor, x_copy: Tensor, x_transposed: Tensor
) -> Tensor:
    """Return ``x @ weights`` from cheaper copies of ``x``, and backpropagate to ``x`` itself."""

    def compute_product(x: Tensor, weights: Tensor, x_copy: Tensor, x_transposed: Tensor) -> Tensor:
        if weights.shape[1] > _MAX_NARROW_COLUMNS:
            return x_copy @ weights
        # XLA vectorises over the columns of a product, so make the long axis the columns.
        transposed_product = force_row_major(_transpose_matrices(weights)) @ x_transposed
        return _transpose_matrices(force_row_major(transposed_product))

    def compute_gradient(
        upstream: Tensor, x: Tensor, weights: Tensor, x_copy: Tensor, x_transposed: Tensor
    ) -> Any:
        x_gradient = upstream @ _transpose_matrices(weights)
        weights_gradient = x_transposed @ upstream
        return x_gradient, weights_gradient, ops.zeros_like(x_copy), ops.zeros_like(x_transposed)

    return override_gradient(compute_product, compute_gradient)(
        x, weights, ops.stop_gradient(x_copy), ops.stop_gradient(x_transposed)
    )


def compute_channel_mean(x: Tensor) -> Tensor:
    """Average the last axis with a product, which XLA vectorises. The gradient is a broadcast."""
    weights = np.full((x.shape[-1], 1), 1 / x.shape[-1], np.float32)
    return override_gradient(
        lambda x: ops.matmul(x, weights),
        lambda upstream, x: ops.broadcast_to(upstream / x.shape[-1], ops.shape(x)),
    )(x)


def _compute_product_gradient(
    upstream: Tensor, x: Tensor, weights: Tensor
) -> tuple[Tensor, Tensor]:
    # A transpose requires a copy, so transpose the operand that has fewer columns.
    if weights.shape[-2] < weights.shape[-1]:
        weights_gradient = force_row_major(_transpose_matrices(x)) @ upstream
    else:
        transposed_gradient = force_row_major(_transpose_matrices(upstream)) @ x
        weights_gradient = _transpose_matrices(force_row_major(transposed_gradient))
    return upstream @ _transpose_matrices(weights), weights_gradient


def _transpose_matrices(x: Tensor) -> Tensor:
    return ops.swapaxes(x, -1, -2)


def materialise(x: Tensor) -> Tensor:
    """Separate the producer of ``x`` from its consumers, in the forward and the backward pass."""
    return override_gradient(
        add_optimisation_barrier, lambda upstream, _: add_optimisation_barrier(upstream)
    )(x)


def transpose_into_copy(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """Permute the axes in memory, in the forward and the backward pass."""
    inverse_axes = np.argsort(axes).tolist()
    return override_gradient(
        lambda x: force_row_major(ops.transpose(x, axes)),
        lambda upstream, _: force_row_major(ops.transpose(upstream, inverse_axes)),
    )(x)


def force_row_major(x: Tensor) -> Tensor:
    """Materialise ``x`` in row-major order, so that XLA cannot fold a transpose into a product."""
    return ops.reshape(add_optimisation_barrier(ops.ravel(x)), ops.shape(x))
