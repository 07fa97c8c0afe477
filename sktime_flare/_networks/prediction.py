"""Run inference with optimised layers, without the overhead of ``Model.predict``."""

import math
import threading
from collections.abc import Callable
from contextlib import nullcontext

import keras
import numpy as np
from cachetools import LRUCache
from keras import ops

from sktime_flare._networks.backend import Tensor, bind_arguments, compile_function, has_accelerator
from sktime_flare._networks.graph_rewrite import can_use_xla, optimise_model
from sktime_flare._networks.models import INPUT_SHAPE_HINT

# Every batch size needs a compilation, so batches are padded to one of these sizes.
_BATCH_SIZES = (1, 16, 256, 4096)
_CPU_BLOCK_SIZE = 256  # larger batches exceed the cache
_MAX_VALUES_PER_BATCH = 2**21
_inference_graphs: LRUCache[str | None, _InferenceGraph] = LRUCache(32)
_lock = threading.Lock()
_accelerator_lock = threading.Lock()  # otherwise each thread allocates a batch's activations


class _InferenceGraph:
    """A forward pass with the weights as arguments, shared by all fits with one signature."""

    def __init__(self, standard_model: keras.Model) -> None:
        self._standard_model = standard_model
        self._optimised_model = optimise_model(standard_model)
        self.values_per_window = math.prod(standard_model.input.shape[1:])
        self._functions_by_batch_size: dict[int, Callable[..., Tensor]] = {}

    def get_compiled_function(self, x: Tensor, weights: list[Tensor]) -> Callable[..., Tensor]:
        batch_size = x.shape[0]
        if batch_size not in self._functions_by_batch_size:
            with _lock:
                if batch_size not in self._functions_by_batch_size:
                    use_xla = can_use_xla(self._standard_model)
                    self._functions_by_batch_size[batch_size] = compile_function(
                        self._run_forward_pass, x, *weights, use_xla=use_xla
                    )
        return self._functions_by_batch_size[batch_size]

    def _run_forward_pass(self, x: Tensor, *weights: Tensor) -> Tensor:
        with keras.StatelessScope(list(zip(self._standard_model.weights, weights, strict=True))):
            return self._optimised_model(x, training=False)


def _choose_batch_sizes(training_batch_size: int, values_per_window: int) -> list[int]:
    """Return the usable sizes. A small ``training_batch_size`` can indicate a memory limit."""
    if has_accelerator():
        max_size = min(64 * training_batch_size, _MAX_VALUES_PER_BATCH // values_per_window)
    else:
        max_size = min(8 * training_batch_size, _CPU_BLOCK_SIZE)
    return [size for size in _BATCH_SIZES if size <= max(max_size, 16)]


class Predictor:
    """Maps preprocessed windows to logits.

    ``build_model`` is called only if no graph is cached for ``model_signature``.
    """

    def __init__(
        self,
        model_signature: str | None,
        build_model: Callable[[], keras.Model],
        weights: list[np.ndarray],
        training_batch_size: int,
    ) -> None:
        with _lock:
            self._graph = _inference_graphs.get(model_signature) or _InferenceGraph(build_model())
            if model_signature:
                _inference_graphs[model_signature] = self._graph
        self._weights = [ops.convert_to_tensor(weight) for weight in weights]
        self._predict_single_window: Callable[[Tensor], Tensor] | None = None
        self._batch_sizes = _choose_batch_sizes(training_batch_size, self._graph.values_per_window)
        self.block_size = max(_CPU_BLOCK_SIZE, *self._batch_sizes)  # the windows for one call

    def __call__(self, X: np.ndarray) -> np.ndarray:
        sufficient_sizes = (size for size in self._batch_sizes if size >= len(X))
        batch_size = next(sufficient_sizes, self._batch_sizes[-1])
        padding = np.zeros((-len(X) % batch_size, *X.shape[1:]), X.dtype)
        batches = np.concatenate([X, padding]).reshape(-1, batch_size, *X.shape[1:])
        with _accelerator_lock if has_accelerator() else nullcontext():
            outputs = [self._predict_batch(ops.convert_to_tensor(batch)) for batch in batches]
            return np.concatenate([ops.convert_to_numpy(output) for output in outputs])[: len(X)]

    def _predict_batch(self, x: Tensor) -> Tensor:
        function = self._graph.get_compiled_function(x, self._weights)
        if x.shape[0] > 1:
            return function(x, *self._weights)
        if self._predict_single_window is None:
            self._predict_single_window = bind_arguments(function, x, *self._weights)
        return self._predict_single_window(x)

    def check_batch_independence(self, X: np.ndarray) -> None:
        """Raise an error if an output depends on other windows, which would leak future data."""
        permutation = np.random.default_rng(0).permutation(len(X))
        expected = self(X)[permutation]
        actual = self(X[permutation])
        rounding_error = 1e-4 + 1e-4 * np.abs(expected).max()
        tolerance = rounding_error + 0.01 * expected.std(axis=0).max()
        if np.abs(actual - expected).max() > tolerance:
            raise ValueError(
                "The output of the body for a window depends on other windows in its batch, or is "
                f"random, as with a Dropout that is called with training=True. {INPUT_SHAPE_HINT}"
            )
