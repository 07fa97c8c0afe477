"""Compute what a forecaster stores about its training data, apart from the model."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from sktime_flare.classification._third_party import adapt_estimator, fit_by_region
from sktime_flare.classification._threshold import predict_out_of_fold
from sktime_flare.classification._training_set import TrainingSet
from sktime_flare.datasets import FlareDataset
from sktime_flare.datasets.flares import SCALE_CHANGE
from sktime_flare.exceptions import FitFailedWarning
from sktime_flare.forecasting._config import DISC_PASSAGE, GOES_SCALE_DESCRIPTIONS
from sktime_flare.forecasting._explain import select_quantile_indices
from sktime_flare.forecasting._prediction import predict_flares
from sktime_flare.metrics import skill_report

_EXPECTED_SKILL_SCORES = ["tss", "hss", "pod", "far", "brier_skill"]
_BACKGROUND_SIZE = 16


class HeldOutForecasts(NamedTuple):
    probability: np.ndarray
    alarm: np.ndarray


def predict_held_out(model: Any, data: FlareDataset, n_folds: int) -> HeldOutForecasts | None:
    """Return out-of-fold forecasts, or None if there are too few groups or a fit fails."""
    y, groups = np.asarray(data.y), np.asarray(data.groups)
    subclasses = data.subclasses

    def predict_fold(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        train_subclasses = None if subclasses is None else subclasses[train]
        fitted_model = fit_by_region(
            adapt_estimator(model), data.X[train], y[train], None, groups[train], train_subclasses
        )
        return np.column_stack(predict_flares(fitted_model, data.X[test]))

    try:
        forecasts = predict_out_of_fold(TrainingSet(data.X, y, None, groups), predict_fold, n_folds)
    except ValueError as error:
        warnings.warn(
            f"The model is trained, but its validation on held-out {data.unit}s failed: {error}",
            FitFailedWarning,
            stacklevel=3,
        )
        return None
    if forecasts is None:
        return None
    return HeldOutForecasts(probability=forecasts[:, 0], alarm=forecasts[:, 1] == 1)


def compute_expected_skill(
    data: FlareDataset, held_out: HeldOutForecasts
) -> dict[str, list[float]]:
    alarm = held_out.alarm.astype(int)
    report = skill_report(data.y, alarm, held_out.probability, groups=data.groups)
    return {name: report.loc[name].tolist() for name in _EXPECTED_SKILL_SCORES}


def sample_background(data: FlareDataset, held_out: HeldOutForecasts | None) -> list[Any]:
    """Return windows at even quantiles of the probability, or else of the row index."""
    sort_keys = np.arange(len(data)) if held_out is None else held_out.probability
    windows = data.X[select_quantile_indices(sort_keys, _BACKGROUND_SIZE)]
    return np.char.mod("%.5g", windows).astype(float).tolist()  # rounded for a small model file


def find_training_periods(data: FlareDataset) -> list[list[str]]:
    """Return, for each contiguous period, the end of its first window and of its last horizon."""
    if "end" not in data.meta or data.meta["end"].dtype.kind != "M":
        return []
    ends = np.unique(data.meta["end"].dropna().to_numpy("datetime64[s]"))
    label_delay = data.rule.lead + data.rule.horizon
    # One region can span a shorter gap, so such a gap counts as training time.
    is_gap = np.diff(ends) > DISC_PASSAGE + label_delay
    periods = np.split(ends, np.flatnonzero(is_gap) + 1)
    return [[str(period[0]), str(period[-1] + label_delay)] for period in periods if len(period)]


def describe_goes_scale(data: FlareDataset) -> str:
    """Describe the scale of the labels: the rule's, or else the one in use at the data's dates."""
    if data.rule.goes_scale:
        return GOES_SCALE_DESCRIPTIONS[data.rule.goes_scale]
    if "end" not in data.meta:
        return GOES_SCALE_DESCRIPTIONS["unknown"]
    is_current = data.meta["end"] >= SCALE_CHANGE
    if is_current.all():
        return GOES_SCALE_DESCRIPTIONS["current"]
    return GOES_SCALE_DESCRIPTIONS["mixed" if is_current.any() else "legacy"]
