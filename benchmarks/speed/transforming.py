"""Time feature extraction against tsfresh, and augmentation against tsaug."""

import os
from collections.abc import Iterator

import numpy as np
import pandas as pd
import tsaug
from tsfresh.feature_extraction import EfficientFCParameters, MinimalFCParameters, extract_features

from benchmarks.speed.timing import TimingResult, time_call, time_fastest_call
from sktime_flare.augmentation import Jitter, MagnitudeWarping, Smoothing, TimeWarping
from sktime_flare.classification import SummarySVMClassifier
from sktime_flare.datasets import FlareDataset
from sktime_flare.features import SummaryStatistics
from sktime_flare.preprocessing import ChannelScaler, GapFiller


def time_statistics(raw_windows: np.ndarray) -> Iterator[TimingResult]:
    X = raw_windows[:20_000]
    steps = GapFiller().fit_transform(X).transpose(0, 2, 1).reshape(-1, X.shape[1])
    long_table = pd.DataFrame(steps, columns=list("abcde"))
    long_table["id"] = np.arange(len(X)).repeat(X.shape[2])
    options = {
        "column_id": "id",
        "default_fc_parameters": MinimalFCParameters(),
        "disable_progressbar": True,
    }
    reference_seconds = min(
        time_call(extract_features, long_table, n_jobs=n_jobs, **options) for n_jobs in (0, 2)
    )
    yield TimingResult(
        "all 43 statistics",
        "tsfresh's 10 minimal features",
        time_fastest_call(SummaryStatistics().fit_transform, X),
        reference_seconds,
        target_speedup=25,
        n_windows=len(X),
    )


def time_tsfresh_features(data: FlareDataset) -> Iterator[TimingResult]:
    """Time a complete ``predict``, including worker start-up, against ``extract_features``."""
    X_train = data.X[::2000]
    y_train = np.arange(len(data))[::2000] % 3 > 0
    model = SummarySVMClassifier("tsfresh").fit(X_train, y_train)
    X = ChannelScaler().fit_transform(GapFiller().fit_transform(data.X[::4000]))
    series_ids = np.arange(X[..., 0].size).repeat(X.shape[2])
    long_table = pd.DataFrame({"id": series_ids, "value": X.ravel()})
    options = {"column_id": "id", "default_fc_parameters": EfficientFCParameters()}
    for n_jobs, cores, n_windows in [(0, "one core", 100), (os.cpu_count(), "all cores", 4000)]:
        sample_seconds = time_call(extract_features, long_table, n_jobs=n_jobs, **options)
        yield TimingResult(
            f"779 tsfresh features, {n_windows:,} windows",
            f"tsfresh on {cores}",
            time_call(model.predict, data.X[::39][:n_windows]),
            sample_seconds / len(X) * n_windows,
            target_speedup=2,
            n_windows=n_windows,
        )


def time_augmenters(raw_windows: np.ndarray) -> Iterator[TimingResult]:
    """Time the augmenters on raw windows, and tsaug, which rejects NaN, on imputed ones."""
    X = raw_windows[:100_000]
    tsaug_input = np.ascontiguousarray(GapFiller().fit_transform(X).transpose(0, 2, 1))
    for augmenter, reference, target_speedup in [
        (Jitter(), tsaug.AddNoise(), 3),
        (Smoothing(), tsaug.Convolve(), 5),
        (MagnitudeWarping(), tsaug.Drift(n_drift_points=4), 5),
        (TimeWarping(), tsaug.TimeWarp(n_speed_change=4), 5),
    ]:
        reference_seconds = time_fastest_call(reference.augment, tsaug_input)
        for method in (augmenter.augment, augmenter.fit_transform):
            yield TimingResult(
                f"{type(augmenter).__name__}.{method.__name__}",
                f"tsaug {type(reference).__name__}",
                time_fastest_call(method, X, n_repeats=5),
                reference_seconds,
                target_speedup,
                n_windows=len(X),
            )
