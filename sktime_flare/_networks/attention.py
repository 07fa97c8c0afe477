"""Scaled dot-product attention between time-major series."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np
from keras import ops

from sktime_flare._networks.backend import Tensor, override_gradient
from sktime_flare._networks.matmul import materialise, transpose_into_copy

_MAX_UNROLLED_TERMS = 16


def compute_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    n_heads: int,
    apply_dropout: Callable[[Tensor], Tensor],
    *,
    is_causal: bool,
) -> Tensor:
    """Attend with each head's part of the channels, and concatenate the heads' results."""
    query, key, value = (
        ops.reshape(x, (x.shape[0], -1, n_heads, x.shape[2] // n_heads))
        for x in (query, key, value)
    )
    n_queries, _, _, key_size = query.shape
    query = query / math.sqrt(key_size)
    mask = np.tri(n_queries, key.shape[0], dtype=bool) if is_causal else None
    is_small = max(n_queries, key_size, value.shape[0], value.shape[3]) <= _MAX_UNROLLED_TERMS
    attend = _attend_elementwise if is_small else _attend_with_products
    y = attend(query, key, value, mask, apply_dropout)
    return ops.reshape(y, (n_queries, -1, n_heads * value.shape[3]))


def _attend_with_products(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: np.ndarray | None,
    apply_dropout: Callable[[Tensor], Tensor],
) -> Tensor:
    scores = ops.einsum("qwhc,kwhc->whqk", query, key)
    weights = apply_dropout(_compute_softmax(scores, mask, axis=-1))
    return ops.einsum("whqk,kwhc->qwhc", weights, value)


def _attend_elementwise(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: np.ndarray | None,
    apply_dropout: Callable[[Tensor], Tensor],
) -> Tensor:
    """Vectorise over the windows, because each tiny matrix product has a large overhead.

    A series is (heads, channels, steps, windows), and weights are (heads, keys, queries, windows).
    """

    def sum_over_channels(keys: Tensor, queries: Tensor) -> Tensor:
        return _sum_products(keys[:, :, :, None], queries[:, :, None], axis=1)

    def sum_over_keys(weights: Tensor, keys: Tensor) -> Tensor:
        return _sum_products(weights[:, None], keys[:, :, :, None], axis=2)

    def sum_over_queries(weights: Tensor, queries: Tensor) -> Tensor:
        return _sum_products(weights[:, None], queries[:, :, None], axis=3)

    def compute_score_gradients(upstream: Tensor, key: Tensor, query: Tensor) -> tuple[Tensor, ...]:
        return sum_over_queries(upstream, query), sum_over_keys(upstream, key)

    def compute_result_gradients(
        upstream: Tensor, weights: Tensor, value: Tensor
    ) -> tuple[Tensor, ...]:
        return sum_over_channels(value, upstream), sum_over_queries(weights, upstream)

    query, key, value = (transpose_into_copy(x, (2, 3, 0, 1)) for x in (query, key, value))
    scores = override_gradient(sum_over_channels, compute_score_gradients)(key, query)
    weights = _compute_softmax(scores, None if mask is None else mask.T[..., None], axis=1)
    weights = materialise(apply_dropout(weights))
    y = override_gradient(sum_over_keys, compute_result_gradients)(weights, value)
    return transpose_into_copy(y, (2, 3, 0, 1))


def _sum_products(first: Tensor, second: Tensor, axis: int) -> Tensor:
    """Unroll the sum, because XLA would store all of its terms for a reduction."""
    terms = map(
        ops.multiply, ops.unstack(first, axis=axis), ops.unstack(second, axis=axis), strict=True
    )
    return materialise(reduce(ops.add, terms))


def _compute_softmax(scores: Tensor, mask: np.ndarray | None, axis: int) -> Tensor:
    if mask is not None:
        scores = ops.where(mask, scores, -np.inf)
    maximum = ops.stop_gradient(ops.max(scores, axis, keepdims=True))
    exponentials = ops.exp(scores - maximum)
    return exponentials / ops.sum(exponentials, axis, keepdims=True)
