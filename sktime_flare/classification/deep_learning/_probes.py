"""Measure which features of the windows predict the labels, by cross-validated ridge regression."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.preprocessing import StandardScaler

from sktime_flare.classification._training_set import TrainingSet, draw_weighted_sample

_MAX_WINDOWS = 600
_MAX_STEPS = 512
_N_FOLDS = 5
_N_KERNELS = 256
_KERNEL_SIZE = 9
_DILATIONS = (1, 2, 4, 8, 16)
_N_SEGMENTS = 8
_PENALTIES = np.logspace(-2, 2.5, 10)


class ProbeSkill(NamedTuple):
    """The held-out Brier skill of four sets of features, and its approximate standard error."""

    last: float  # each channel's last value
    level: float  # its last value and its mean
    shape: float  # random convolutions, averaged over the window
    position: float  # the same, averaged over each segment of the window
    sampling_error: float


def measure_probe_skill(
    data: TrainingSet, prepare: Callable[[np.ndarray], np.ndarray]
) -> ProbeSkill:
    """Score the probes on a balanced sample of ``data``, which ``prepare`` fills and scales."""
    rng = np.random.default_rng(0)  # the result is a property of the data, not of `random_state`
    rows = np.flatnonzero(data.weights)
    if len(rows) > _MAX_WINDOWS:
        weights = data.weights / data.class_totals[data.y]
        rows = np.unique(draw_weighted_sample(data.y, weights, _MAX_WINDOWS, rng))
    sample = data.unaugmented(rows)
    folds = _assign_folds(sample.y, None if data.groups is None else sample.groups)
    x = _downsample(prepare(sample.X))
    x /= np.abs(x).max() or 1  # with scale=False, the values could overflow float32
    levels = np.hstack([x[..., -1], x.mean(axis=2)])
    last, level, shape, position = (
        _cross_validate_ridge(features, sample.y, folds)
        for features in (x[..., -1], levels, *_compute_convolution_features(x, rng))
    )
    return ProbeSkill(last, level, shape, position, sampling_error=1 / math.sqrt(len(x)))


def _assign_folds(y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Return fold indices by group, or else by contiguous blocks within each class.

    Unlike scikit-learn's splitters, this accepts fewer groups or windows than folds.
    """
    if groups is not None and (group_indices := pd.factorize(groups)[0] % _N_FOLDS).any():
        return group_indices
    windows_by_class = pd.Series(y).groupby(y)
    return (windows_by_class.cumcount() * _N_FOLDS // windows_by_class.transform("size")).to_numpy()


def _downsample(x: np.ndarray) -> np.ndarray:
    """Average consecutive steps, so that at most ``_MAX_STEPS`` remain."""
    factor = math.ceil(x.shape[2] / _MAX_STEPS)
    return x[..., x.shape[2] % factor :].reshape(*x.shape[:2], -1, factor).mean(axis=3)


def _compute_convolution_features(
    x: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return how often random kernels exceed random thresholds, per window and per segment.

    These are the features of MiniRocket, whose implementations take seconds to compile.
    """
    n_windows, n_channels, n_steps = x.shape
    dilations = [each for each in _DILATIONS if each * _KERNEL_SIZE <= n_steps] or [1]
    n_kernels = _N_KERNELS // len(dilations)
    series = x.swapaxes(1, 2).astype(np.float32)
    window_features, segment_features = [], []
    for dilation in dilations:
        kernels = rng.standard_normal((n_channels, _KERNEL_SIZE, n_kernels), np.float32)
        kernels -= kernels.mean(axis=1, keepdims=True)
        padding = _KERNEL_SIZE // 2 * dilation
        padded = np.pad(series, ((0, 0), (padding, padding), (0, 0)), "edge")
        patches = sliding_window_view(padded, 2 * padding + 1, axis=1)[..., ::dilation]
        # One window at a time: the patches of all would need nine times the memory of `x`.
        responses = np.array([np.tensordot(window, kernels) for window in patches])
        windows, steps = (rng.integers(count, size=n_kernels) for count in (n_windows, n_steps))
        is_active = responses > responses[windows, steps, np.arange(n_kernels)]
        window_features.append(is_active.mean(axis=1))
        segments = np.array_split(is_active, min(_N_SEGMENTS, n_steps), axis=1)
        segment_features += [segment.mean(axis=1) for segment in segments]
    return np.hstack(window_features), np.hstack(segment_features)


def _cross_validate_ridge(features: np.ndarray, y: np.ndarray, folds: np.ndarray) -> float:
    """Return the Brier skill at the best penalty, or 0 if the data cannot be split.

    One eigendecomposition per fold serves all penalties. ``RidgeCV`` does that only for
    leave-one-out, which would test on the near-duplicates of training windows.
    """
    targets = np.eye(y.max() + 1)[y]
    reference_error = targets.var(axis=0).mean()
    if not folds.any() or not reference_error:
        return 0.0
    standardised = StandardScaler().fit_transform(features)
    gram = standardised @ standardised.T / features.shape[1]
    predictions = np.empty((len(_PENALTIES), *targets.shape))
    for fold in np.unique(folds):
        is_test = folds == fold
        priors = targets[~is_test].mean(axis=0)
        eigenvalues, eigenvectors = np.linalg.eigh(gram[np.ix_(~is_test, ~is_test)])
        projected_targets = eigenvectors.T @ (targets[~is_test] - priors)
        coefficients = projected_targets / (eigenvalues + _PENALTIES[:, None])[..., None]
        test_features = gram[np.ix_(is_test, ~is_test)] @ eigenvectors
        predictions[:, is_test] = test_features @ coefficients + priors
    errors = np.square(predictions.clip(0, 1) - targets).mean(axis=(1, 2))
    return float(1 - errors.min() / reference_error)
