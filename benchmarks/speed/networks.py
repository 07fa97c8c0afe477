"""Time training, prediction and grid search against standard Keras, sktime and aeon."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory
from typing import Any

import keras
import numpy as np
from aeon.classification.deep_learning import EncoderClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sktime.classification import deep_learning as sktime_networks

from benchmarks.speed import standard_keras
from benchmarks.speed.bodies import BODIES, make_network
from benchmarks.speed.timing import TimingResult, interleave_timings, time_call, time_fastest_call
from benchmarks.speed.workloads import ALL_NETWORKS, Workload, extract_standard_model
from sktime_flare._networks import prediction, training
from sktime_flare.augmentation import Jitter
from sktime_flare.benchmarking import make_model
from sktime_flare.classification._third_party import adapt_estimator
from sktime_flare.datasets import FlareDataset
from sktime_flare.metrics import tss_scorer
from sktime_flare.model_selection import RegionKFold
from sktime_flare.preprocessing import ChannelScaler, GapFiller

BATCH_SIZE = 128
_STEPS_PER_EXECUTION = (4, 32)
_MAX_EXECUTION_SECONDS = 0.7  # the overhead of a call is negligible long before this

REFERENCE_NETWORKS: dict[str, tuple[str, Callable[..., Any]]] = {
    "odcnn": ("sktime's CNN", sktime_networks.CNNClassifier),
    "mccnn": ("sktime's MCDCNN", sktime_networks.MCDCNNClassifier),
    "inception": ("sktime's InceptionTime", sktime_networks.InceptionTimeClassifier),
    "resnet": ("sktime's ResNet", sktime_networks.ResNetClassifier),
    "encoder": ("aeon's Encoder", EncoderClassifier),
}


def time_networks(data: FlareDataset, **shape: int) -> Iterator[TimingResult]:
    for name in ALL_NETWORKS:
        yield from time_training(Workload(name, **shape), data)


def time_custom_bodies(data: FlareDataset) -> Iterator[TimingResult]:
    for name in BODIES:
        yield from time_training(Workload(name), data)


def time_mixed_precision(data: FlareDataset) -> Iterator[TimingResult]:
    workload = Workload("resnet", dtype_policy="mixed_bfloat16")
    timers = [each.make_timer(data)[1] for each in (workload, Workload("resnet"))]
    durations = interleave_timings(*(timer.measure_seconds for timer in timers))
    yield TimingResult(f"{workload}, mixed_bfloat16", "float32", *durations, 1, workload.batch_size)


def time_training_against_sktime(data: FlareDataset) -> Iterator[TimingResult]:
    X, y = _sample_training_windows(data)
    for name in ("odcnn", "mccnn"):
        reference_name, make_reference = REFERENCE_NETWORKS[name]
        make_classifier = partial(_make_unweighted_network, name)
        durations = interleave_timings(
            partial(_measure_seconds_per_batch, make_classifier, X, y, n_epochs=20),
            partial(_measure_seconds_per_batch, make_reference, _fill_and_scale(X), y, n_epochs=20),
        )
        yield TimingResult(
            f"train {name}", reference_name, *durations, target_speedup=2, n_windows=BATCH_SIZE
        )


def time_prediction(data: FlareDataset) -> Iterator[TimingResult]:
    X, y = data.X[::62], data.y[::62]
    X_scaled = _fill_and_scale(X)
    fit_indices = np.append(np.flatnonzero(y)[:4], np.flatnonzero(y == 0)[:4])
    for name, (reference_name, make_reference) in REFERENCE_NETWORKS.items():
        model = make_model(name).set_params(n_batches=1).fit(X, y)
        reference = make_reference(n_epochs=1).fit(X_scaled[fit_indices], y[fit_indices])
        reference.batch_size = 256  # faster in `predict` than the default training batch size
        durations = interleave_timings(
            partial(time_fastest_call, model.predict, X),
            partial(time_fastest_call, reference.predict, X_scaled),
        )
        yield TimingResult(
            f"predict many, {name}", reference_name, *durations, target_speedup=2, n_windows=len(X)
        )
        durations = interleave_timings(
            partial(time_fastest_call, model.predict, X[:1], n_repeats=9),
            partial(time_fastest_call, reference.predict, X_scaled[:1], n_repeats=9),
        )
        yield TimingResult(f"predict one, {name}", reference_name, *durations, target_speedup=30)


def time_grid_search(data: FlareDataset, name: str, n_epochs: int) -> Iterator[TimingResult]:
    data = data.subset(np.linspace(0, len(data) - 1, 2000).astype(int))
    grid = {"jitter__sigma": [0.01, 0.02, 0.03, 0.05, 0.1, 0.2], "network__batch_size": [64, 128]}

    def time_search(classifier: Any, X: np.ndarray) -> float:
        pipeline = Pipeline([("jitter", Jitter()), ("network", classifier)])
        # Tolerate scoring errors: sktime's ResNet sometimes predicts NaN after one epoch.
        search = GridSearchCV(
            pipeline, grid, scoring=tss_scorer, cv=RegionKFold(3), refit=False, error_score=np.nan
        )
        return time_call(search.fit, X, data.y, groups=data.groups)

    # Clear the caches of compiled networks, so that the timing includes compilation.
    training._idle_trainers.clear()
    prediction._inference_graphs.clear()
    reference_name, make_reference = REFERENCE_NETWORKS[name]
    yield TimingResult(
        f"grid search, {name}, n_epochs={n_epochs}",
        reference_name,
        time_search(_make_unweighted_network(name, n_epochs=n_epochs), data.X),
        time_search(adapt_estimator(make_reference(n_epochs=n_epochs)), _fill_and_scale(data.X)),
        target_speedup=6,
    )


def time_training(workload: Workload, data: FlareDataset) -> Iterator[TimingResult]:
    """Alternate between this package and standard Keras, and report the minimum times."""
    network, timer = workload.make_timer(data)
    durations, default_durations = [], []
    with TemporaryDirectory() as directory:
        path = str(Path(directory, "model.keras"))
        extract_standard_model(network).save(path)
        time_keras = partial(_time_standard_keras, path, workload.batch_size)
        for use_onednn in (False, keras.backend.backend() == "tensorflow"):
            durations.append(timer.measure_seconds())
            default_durations.append((time_keras(1, use_onednn), use_onednn))
        default_seconds, use_onednn = min(default_durations)
        keras_timings = [(1, default_seconds)] + [
            (steps, time_keras(steps, use_onednn))
            for steps in _STEPS_PER_EXECUTION
            if steps * default_seconds < _MAX_EXECUTION_SECONDS
        ]
    yield from workload.compare_with_keras(min(durations), keras_timings, target_speedup=2)


def _measure_seconds_per_batch(
    make_classifier: Callable[..., Any], X: np.ndarray, y: np.ndarray, n_epochs: int
) -> float:
    """Return the marginal time per batch of ``n_epochs`` extra epochs, which excludes tracing."""

    def time_fit(total_epochs: int) -> float:
        classifier = make_classifier(n_epochs=total_epochs, batch_size=BATCH_SIZE)
        return time_fastest_call(classifier.fit, X, y, n_repeats=2)

    single_epoch_seconds = time_fit(1)
    extra_seconds = time_fit(1 + n_epochs) - single_epoch_seconds
    return extra_seconds * BATCH_SIZE / (n_epochs * len(X))


def _time_standard_keras(
    path: str, batch_size: int, steps_per_execution: int, use_onednn: bool
) -> float:
    process: Any = _start_standard_keras_process(use_onednn)
    print(json.dumps([path, batch_size, steps_per_execution]), file=process.stdin, flush=True)
    return float(process.stdout.readline())


@cache
def _start_standard_keras_process(use_onednn: bool) -> subprocess.Popen[str]:
    """Start a process that reads its tasks from stdin. It uses this package's allocator."""
    command = [sys.executable, "-m", standard_keras.__name__]
    environment = os.environ | {"TF_ENABLE_ONEDNN_OPTS": "1" if use_onednn else "0"}
    return subprocess.Popen(
        command, env=environment, text=True, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )


def _make_unweighted_network(name: str, **params: Any) -> Any:
    """Return a network without class weights, so that an epoch includes every window."""
    return make_network(name).set_params(class_weight=None, **params)


def _sample_training_windows(data: FlareDataset) -> tuple[np.ndarray, np.ndarray]:
    n_windows = 16 * BATCH_SIZE
    return data.X[::50][:n_windows], data.y[::50][:n_windows]


def _fill_and_scale(X: np.ndarray) -> np.ndarray:
    """Preprocess ``X`` for a reference network, which needs it. This is not timed."""
    return ChannelScaler().fit_transform(GapFiller().fit_transform(X))
