"""Run several training steps in one TensorFlow call."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from sktime_flare._networks.backend import Tensor
from sktime_flare._networks.batch_dataset import ExecutionShape


def make_multi_step_function(model: keras.Model, shape: ExecutionShape) -> Callable[[Any], Any]:
    """Return Keras's ``train_function`` for concatenated batches."""
    train_step = tf.function(model.train_step, jit_compile=model.jit_compile, autograph=False)
    signature = [tf.TensorSpec(tensor.shape) for tensor in (model.input, model.output)]

    @tf.function(input_signature=signature, autograph=False)
    def run_steps(*arrays: Tensor) -> Any:
        x, y = (tf.reshape(array, (-1, shape.batch_size, *array.shape[1:])) for array in arrays)

        def run_step(step: Tensor) -> tuple[Tensor]:
            train_step((x[step], y[step]))
            return (step + 1,)

        tf.while_loop(lambda step: step < tf.shape(x)[0], run_step, (0,), parallel_iterations=1)
        return model.get_metrics_result()

    return lambda iterator: run_steps(*next(iterator))
