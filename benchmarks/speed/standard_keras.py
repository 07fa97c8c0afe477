"""Time the steps of Keras's standard ``fit``.

As a script, it prints the seconds per batch for each line of stdin: a JSON list of a model's path,
the batch size and ``steps_per_execution``. It runs in a separate process, because TensorFlow reads
its settings only when it is imported.
"""

import json
import sys

import keras
import numpy as np

from benchmarks.speed.timing import StepTimer, time_call


def make_keras_timer(model: keras.Model, batch_size: int, steps_per_execution: int) -> StepTimer:
    """Return a timer for a new copy of ``model``."""
    model = keras.models.clone_model(model)
    model.compile(
        "adam", "sparse_categorical_crossentropy", steps_per_execution=steps_per_execution
    )
    batch = np.random.default_rng(0).standard_normal((batch_size, *model.input_shape[1:]), "f4")

    def time_fit(n_batches: int) -> float:
        X = np.tile(batch, (n_batches, 1, 1))
        return time_call(model.fit, X, np.arange(len(X), dtype="i4") % 2, batch_size, verbose=0)

    return StepTimer(time_fit, steps_per_execution)


if __name__ == "__main__":
    for line in sys.stdin:
        path, *options = json.loads(line)
        timer = make_keras_timer(keras.saving.load_model(path), *options)
        print(timer.measure_seconds(), flush=True)
