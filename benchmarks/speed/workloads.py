"""A network with a shape of batches, timed in training against Keras's ``fit`` on its layers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import keras
import numpy as np

from benchmarks.speed.bodies import make_network
from benchmarks.speed.timing import StepTimer, TimingResult, time_call
from sktime_flare.datasets import FlareDataset

ALL_NETWORKS = ("odcnn", "mccnn", "inception", "resnet", "encoder", "lstm", "gru", "transformer")
LONG_SERIES = {"n_steps": 500, "batch_size": 16}

_N_WINDOWS = 1024


class Workload(NamedTuple):
    name: str
    n_steps: int = 60
    batch_size: int = 128
    dtype_policy: str = "float32"

    def __str__(self) -> str:
        return f"train {self.name}, {self.n_steps} steps, batches of {self.batch_size}"

    def make_timer(self, data: FlareDataset) -> tuple[Any, StepTimer]:
        """Return a fitted classifier, and a timer of its ``fit`` on raw windows."""
        rows = np.linspace(0, len(data) - 1, _N_WINDOWS).astype(int)
        steps = np.arange(self.n_steps) * data.X.shape[2] // self.n_steps
        X, y = data.X[rows][..., steps], data.y[rows]
        network = make_network(self.name).set_params(
            batch_size=self.batch_size,
            dtype_policy=self.dtype_policy,
            calibrate=False,
            random_state=0,
        )

        def time_fit(n_batches: int) -> float:
            return time_call(network.set_params(n_batches=n_batches).fit, X, y)

        return network, StepTimer(time_fit, min_steps=10)  # so every fit has ten epochs

    def compare_with_keras(
        self, seconds: float, keras_timings: list[tuple[int, float]], target_speedup: float
    ) -> Iterator[TimingResult]:
        """Yield a row for Keras's default, and one for its best ``steps_per_execution``."""
        default_seconds = min(duration for steps, duration in keras_timings if steps == 1)
        best_steps, best_seconds = min(keras_timings, key=lambda timing: timing[1])
        for reference_name, reference_seconds, target in [
            ("Keras's fit", default_seconds, target_speedup),
            (f"Keras's fit, steps_per_execution={best_steps}", best_seconds, 1),
        ]:
            yield TimingResult(
                str(self), reference_name, seconds, reference_seconds, target, self.batch_size
            )


def extract_standard_model(network: Any) -> keras.Model:
    """Return the layers that ``network`` trains, with a softmax head and no calibration."""
    model = network.model_
    head = keras.layers.Dense(2, "softmax", name="head")
    return keras.Model(model.input, head(model.get_layer("head").input))
