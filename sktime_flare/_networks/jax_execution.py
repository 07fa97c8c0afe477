"""Keras's step functions for JAX: reproducible on a GPU, and with several steps in one call."""

from collections.abc import Callable
from typing import Any

import jax
import keras
from jax import numpy as jnp

from sktime_flare._networks.backend import Tensor, compile_with_jax
from sktime_flare._networks.batch_dataset import ExecutionShape

type State = tuple[list[Tensor], ...]  # the values of a model's variables; the metrics' are last
type StepFunction = Callable[[State, Any], tuple[dict[str, Tensor], State]]


def make_single_step_function(step: StepFunction) -> StepFunction:
    """Return Keras's ``train_function`` or ``test_function``, which reads from an iterator."""
    compiled_step = compile_with_jax(step, donate_argnums=0)
    return lambda state, iterator: compiled_step(state, next(iterator))


def make_multi_step_function(model: keras.Model, shape: ExecutionShape) -> StepFunction:
    """Return Keras's ``train_function`` for concatenated batches.

    The number of steps is an argument of the compiled loop. Keras's ``steps_per_execution`` fixes
    it, so it needs a second compilation for the remainder of an epoch, and one call for each step.
    """

    def run_steps(state: State, arrays: list[Tensor], n_steps: Tensor) -> tuple[Any, State]:
        x, y = (array.reshape(*shape, *array.shape[1:]) for array in arrays)

        def run_step(step: Tensor, state: State) -> State:
            return model.train_step(state, (x[step], y[step]))[1]

        state = jax.lax.fori_loop(0, n_steps, run_step, state)
        with keras.StatelessScope(list(zip(model.metrics_variables, state[-1], strict=True))):
            return model.get_metrics_result(), state

    compiled_steps = compile_with_jax(run_steps, donate_argnums=0)

    def run_execution(state: State, iterator: Any) -> tuple[Any, State]:
        arrays = list(next(iterator))
        n_steps = len(arrays[0]) // shape.batch_size
        if n_steps < shape.max_steps:
            padding = (0, (shape.max_steps - n_steps) * shape.batch_size)
            arrays = [jnp.pad(array, [padding] + [(0, 0)] * (array.ndim - 1)) for array in arrays]
        return compiled_steps(state, arrays, n_steps)

    return run_execution
