"""Time hindcasts, attributions and the ``predict`` command."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shap
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.inspection import permutation_importance

from benchmarks.common import SharpPaths, get_sharp_paths, load_windows
from benchmarks.speed.timing import TimingResult, time_call, time_fastest_call
from sktime_flare.benchmarking import channel_importance, make_model
from sktime_flare.datasets import FlareDataset, load_disc, load_flares
from sktime_flare.forecasting import Forecaster, explain

N_SAMPLED_FORECASTS = 12
N_BACKGROUND_WINDOWS = 32
N_EXPLAINED_WINDOWS = 4
STEPS_PER_HOUR = 5


def time_hindcasts(directory: Path) -> Iterator[TimingResult]:
    warnings.simplefilter("ignore")
    paths = get_sharp_paths(directory)
    keywords = pd.read_parquet(paths.keywords)
    flares = load_flares(paths.flares)
    inputs = {"keywords": keywords, "flares": flares, "harp_to_noaa": paths.harp_to_noaa}
    forecaster = Forecaster.train(make_model("ensemble"), load_windows(directory, history=True))
    yield time_hindcast("of regions", forecaster, inputs)

    month = {"start": "2014-10-01", "end": "2014-11-01"}
    yield time_hindcast("of regions", forecaster, inputs, **month)
    month_keywords = keywords[pd.to_datetime(keywords["T_REC"]).between(*month.values())]
    month_inputs = inputs | {"keywords": month_keywords}
    yield time_hindcast("from one month's keywords", forecaster, month_inputs)

    disc_forecaster = Forecaster.train(make_model("last-value"), load_disc(flares))
    yield time_hindcast("of the full disc", disc_forecaster, {"flares": flares})
    yield _time_predict_command(forecaster, month_keywords, paths)


def time_hindcast(
    description: str, forecaster: Forecaster, inputs: dict[str, Any], **period: Any
) -> TimingResult:
    """Time ``hindcast`` against a loop of ``forecast``, which is extrapolated from a sample."""
    table = forecaster.hindcast(**inputs, **period).disc
    issue_times = table.dropna(subset="probability")["time"]
    forecast_durations = [
        time_call(forecaster.forecast, at=issue_time, **inputs)
        for issue_time in issue_times.sample(N_SAMPLED_FORECASTS, random_state=0)
    ]
    return TimingResult(
        f"hindcast {description}, {len(table):,} forecasts",
        "a loop of forecast",
        time_fastest_call(forecaster.hindcast, **inputs, **period),
        float(np.mean(forecast_durations)) * len(table),
        target_speedup=300,
    )


def _time_predict_command(
    forecaster: Forecaster, keywords: pd.DataFrame, paths: SharpPaths
) -> TimingResult:
    with tempfile.TemporaryDirectory() as directory:
        model_path = Path(directory, "model")
        keywords_path = Path(directory, "recent.parquet")
        forecaster.save(model_path)
        keywords.to_parquet(keywords_path)
        arguments: list[str | Path] = ["predict", model_path, "--keywords", keywords_path]
        arguments += ["--flares", paths.flares, "--harp-to-noaa", paths.harp_to_noaa]
        seconds = _time_python_process("-m", "sktime_flare", *arguments)
    import_seconds = _time_python_process("-c", "import sktime.classification.base")
    return TimingResult(
        "sktime-flare predict", "only importing sktime", seconds, import_seconds, target_speedup=0
    )


def _time_python_process(*arguments: str | Path) -> float:
    command = [sys.executable, *arguments]
    return time_fastest_call(subprocess.run, command, check=True, capture_output=True)


def time_explanations(data: FlareDataset) -> Iterator[TimingResult]:
    is_test = data.meta["partition"] == 4
    train, test = data.subset(~is_test), data.subset(is_test)
    rng = np.random.default_rng(0)
    background = train.X[rng.choice(len(train), N_BACKGROUND_WINDOWS)]
    windows = test.X[rng.choice(np.flatnonzero(test.y), N_EXPLAINED_WINDOWS)]
    models = {}
    for name in ("odcnn", "ensemble"):
        models[name] = make_model(name).set_params(random_state=0).fit(train.X, train.y)
        yield _time_explain(name, models[name], windows, background)
    yield _time_channel_importance(models["ensemble"], test)


def _time_explain(
    name: str, model: Any, windows: np.ndarray, background: np.ndarray
) -> TimingResult:
    """Time ``explain`` against Kernel SHAP, and report the difference of their attributions."""
    channel_groups = np.arange(background.shape[1])[:, None]
    hour_groups = np.arange(background.shape[2])[None] // STEPS_PER_HOUR
    shap_values: list[np.ndarray] = []

    def run_kernel_shap(window: np.ndarray) -> None:
        shap_values[:] = [
            _compute_shap_values(model, window, background, groups)
            for groups in (channel_groups, hour_groups)
        ]

    durations, reference_durations, relative_errors = [], [], []
    for window in windows:
        reference_durations.append(time_call(run_kernel_shap, window))
        durations.append(time_fastest_call(explain, model, window, background))
        explanation = explain(model, window, background)
        attributions = np.append(explanation.channels.sort_index(), explanation.hours)
        max_error = np.abs(attributions - np.concatenate(shap_values)).max()
        relative_errors.append(max_error / np.abs(attributions).max())
    return TimingResult(
        f"explain, {name}; attributions differ by up to {max(relative_errors):.0%} of the largest",
        "SHAP's KernelExplainer",
        float(np.mean(durations)),
        float(np.mean(reference_durations)),
        target_speedup=10,
    )


def _compute_shap_values(
    model: Any, window: np.ndarray, background: np.ndarray, group_indices: np.ndarray
) -> np.ndarray:
    """Run Kernel SHAP with its defaults, except that it does not select only ten features.

    ``group_indices`` broadcasts to the shape of ``window``, and assigns each value to a feature.
    """

    def predict_coalitions(coalitions: np.ndarray) -> np.ndarray:
        masked_windows = np.where((coalitions > 0)[:, None, group_indices], window, background)
        probabilities = model.predict_proba(masked_windows.reshape(-1, *window.shape))[:, 1]
        return probabilities.reshape(len(coalitions), -1).mean(axis=1)

    n_groups = group_indices.max() + 1
    explainer = shap.KernelExplainer(predict_coalitions, np.zeros((1, n_groups)))
    return explainer.shap_values(np.ones(n_groups), l1_reg=False, silent=True)


class _WindowIndexAdapter(ClassifierMixin, BaseEstimator):
    """Takes one window index per channel, so that permuting a column permutes a channel of X."""

    def __init__(self, model: Any, X: np.ndarray) -> None:
        self.model = model
        self.X = X
        self.classes_ = model.classes_

    def fit(self) -> None:
        """Do nothing. ``permutation_importance`` requires this method to exist."""

    def predict_proba(self, window_indices: np.ndarray) -> np.ndarray:
        channel_indices = np.arange(window_indices.shape[1])
        return self.model.predict_proba(self.X[window_indices, channel_indices])


def _time_channel_importance(model: Any, test: FlareDataset) -> TimingResult:
    window_indices = np.arange(len(test)).repeat(len(test.channels)).reshape(len(test), -1)
    adapter = _WindowIndexAdapter(model, test.X)
    reference_seconds = time_call(
        permutation_importance, adapter, window_indices, test.y, scoring="average_precision"
    )
    return TimingResult(
        "channel_importance, ensemble",
        "scikit-learn's permutation_importance",
        time_fastest_call(channel_importance, model, test),
        reference_seconds,
        target_speedup=2,
    )
