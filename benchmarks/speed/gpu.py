"""Time the networks on a GPU against Keras's ``fit`` and ``predict``, on simulated windows.

Run it with ``KERAS_BACKEND=jax``. It also reports what determinism costs, whether one seed gives
one model, and whether worker processes can share the GPU.
"""

import multiprocessing
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.speed.standard_keras import make_keras_timer
from benchmarks.speed.timing import TABLE_HEADER, TimingResult, time_fastest_call
from benchmarks.speed.workloads import ALL_NETWORKS, LONG_SERIES, Workload, extract_standard_model
from sktime_flare._networks import backend, training
from sktime_flare.benchmarking import compare, make_model
from sktime_flare.datasets import FlareDataset, make_flare_dataset

type Measurement = Callable[[], Iterator[TimingResult]]

_STEPS_PER_EXECUTION = (1, 16, 128)
_PREDICTION_WINDOWS = 200_000
_PREDICTION_BATCH_SIZE = 4096


def compile_training(workload: Workload, data: FlareDataset) -> Measurement:
    network, timer = workload.make_timer(data)
    model = extract_standard_model(network)
    keras_timers = {
        steps: make_keras_timer(model, workload.batch_size, steps) for steps in _STEPS_PER_EXECUTION
    }

    def measure_training() -> Iterator[TimingResult]:
        seconds = timer.measure_seconds()
        keras_timings = [(steps, each.measure_seconds()) for steps, each in keras_timers.items()]
        yield from workload.compare_with_keras(seconds, keras_timings, target_speedup=4)

    return measure_training


def compile_determinism(workload: Workload, data: FlareDataset) -> Measurement:
    """Compare with the same training under XLA's default options, which are not deterministic."""
    trainers: dict[Any, Any] = {}  # a separate cache, since the options are not part of its key
    use_other_trainers = partial(patch.object, training, "_idle_trainers", trainers)
    with use_other_trainers(), patch.object(backend, "_GPU_COMPILER_OPTIONS", None):
        _, reference_timer = workload.make_timer(data)
    _, timer = workload.make_timer(data)

    def measure_determinism() -> Iterator[TimingResult]:
        with use_other_trainers():
            reference_seconds = reference_timer.measure_seconds()
        durations = timer.measure_seconds(), reference_seconds
        yield TimingResult(str(workload), "not deterministic", *durations, 0, workload.batch_size)

    return measure_determinism


def compile_prediction(workload: Workload, data: FlareDataset) -> Measurement:
    network, _ = workload.make_timer(data)
    X = np.resize(data.X, (_PREDICTION_WINDOWS, *data.X.shape[1:]))
    predict = partial(network.predict_proba, X)
    predict_prepared = partial(
        network.model_.predict, network.prepare(X), _PREDICTION_BATCH_SIZE, verbose=0
    )
    np.testing.assert_allclose(predict(), predict_prepared(), atol=0.02)

    def measure_prediction() -> Iterator[TimingResult]:
        durations = map(time_fastest_call, (predict, predict_prepared))
        reference_name = "Keras's predict, on prepared windows"
        yield TimingResult(f"predict {workload.name}", reference_name, *durations, 1, len(X))

    return measure_prediction


def time_workload(workload: Workload, barrier: Any, lock: Any) -> None:
    """Compile at the same time as the other processes, and then measure alone."""
    try:
        data = make_flare_dataset(100, random_state=0)
        measurements = [compile_training(workload, data)]
        if workload.n_steps == data.X.shape[2]:
            measurements.append(compile_determinism(workload, data))
            measurements.append(compile_prediction(workload, data))
    finally:
        barrier.wait()
    with lock:
        for measure in measurements:
            print(*measure(), sep="\n", flush=True)


def time_networks(names: list[str]) -> None:
    workloads = [Workload(name, batch_size=64) for name in names]
    workloads += [Workload(name, **LONG_SERIES) for name in names]
    context = multiprocessing.get_context("spawn")
    print(TABLE_HEADER, flush=True)
    with context.Manager() as manager, ProcessPoolExecutor(len(workloads), context) as pool:
        barrier, lock = manager.Barrier(len(workloads)), manager.Lock()
        list(pool.map(partial(time_workload, barrier=barrier, lock=lock), workloads))


def report_reproducibility(names: list[str]) -> None:
    """Fit each network twice with one seed, in workers that compile their kernels separately."""
    data = make_flare_dataset(100, random_state=0)
    thresholds = (0.4, 0.6)  # they affect no probability; `compare` fits equal models only once
    models = {
        f"{name}-{threshold}": make_model(name).set_params(threshold=threshold)
        for name in names
        for threshold in thresholds
    }
    results = compare(models, data, controls=False, n_jobs=len(models))
    print(f"n_jobs={len(models)}: {len(results.failures)} of {len(models)} fits failed")
    for name in names:
        first, second = (
            results.predictions(f"{name}-{each}")["probability"] for each in thresholds
        )
        print(f"{name}: one seed, maximum difference {abs(first - second).max():.2g}")


def main() -> None:
    tasks = {"speed": time_networks, "reproducibility": report_reproducibility}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tasks, default=tasks)
    parser.add_argument("--networks", nargs="+", choices=ALL_NETWORKS, default=ALL_NETWORKS)
    options = parser.parse_args()
    for task in options.only:
        tasks[task](options.networks)


if __name__ == "__main__":
    main()
