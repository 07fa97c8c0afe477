"""Calibrate a third-party classifier's probabilities on regions that it was not fitted on.

Bayes' rule alone cannot correct them: they reflect the class weights of any nested estimator, and a
forest's unanimous vote would remain 1.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_softmax, logit

from sktime_flare._utils.arrays import sample_evenly
from sktime_flare.classification._training_set import TrainingSet, count_min_class_regions
from sktime_flare.model_selection import RegionKFold

_N_FOLDS = 2  # two fits on half of the data cost about as much as one on all of it
_MAX_WINDOWS_PER_CLASS = 1000  # in each fold
# Normal priors for logit(smoothing), log(exponent) and log(factors). With few regions they keep
# the calibration close to a change of the class priors.
_PRIOR_MEANS = (logit(0.01), 0.0, 0.0)
_PRIOR_STDS = (2.0, 1.0, np.inf)
_PARAMETER_LIMITS = (np.inf, np.log(50), 300.0)  # prevent underflow and overflow


class Calibration(NamedTuple):
    """Maps ``p`` to ``(p + p @ smoothing) ** exponent * factors``, normalised to a sum of 1."""

    # Element [i, j] is the fraction of a vote for class i that also counts for class j. It is a
    # matrix because flare classes are ordered: a vote for X is evidence of M rather than of C.
    smoothing: np.ndarray
    exponent: float
    factors: np.ndarray


def predict_held_out_regions(
    data: TrainingSet, fit_clone: Callable[[TrainingSet], Any]
) -> tuple[np.ndarray, np.ndarray]:
    """Return a sample of rows, and their probabilities from clones fitted on other regions."""
    if count_min_class_regions(data) < _N_FOLDS:
        raise ValueError(f"A class occurs in fewer than {_N_FOLDS} regions.")
    rows = np.flatnonzero(data.weights > 0)
    y = data.y[rows]
    samples, probabilities = [], []
    for train, test in RegionKFold(_N_FOLDS).split(y, y, data.regions[rows]):
        if len(np.unique(y[train])) < len(data.class_totals):
            raise ValueError("A fold of the regions contains all windows of a class.")
        sample = sample_each_class(data, rows[test])
        samples.append(sample)
        probabilities.append(fit_clone(data.take(rows[train])).predict_proba(data.X[sample]))
    return np.concatenate(samples), np.concatenate(probabilities)


def sample_each_class(data: TrainingSet, rows: np.ndarray) -> np.ndarray:
    """Return evenly spaced ``rows`` of each class, to bound the cost of predicting them."""
    y = data.y[rows]
    return np.concatenate(
        [sample_evenly(rows[y == label], _MAX_WINDOWS_PER_CLASS) for label in np.unique(y)]
    )


def fit_probability_calibration(
    data: TrainingSet, rows: np.ndarray, probabilities: np.ndarray
) -> Calibration:
    """Return the most probable calibration of the ``probabilities`` of ``rows``.

    The result is for the class priors of ``data``. Its exponent is positive and its smoothing below
    1, so for two classes it preserves the order of the windows.
    """
    y = data.y[rows]
    class_totals = data.class_totals
    probabilities = np.asarray(probabilities, dtype=float)
    # A region's windows are near-duplicates, so the rarest class counts once for each region.
    effective_counts = class_totals / class_totals.min() * count_min_class_regions(data)
    weights = data.weights[rows] * (effective_counts / np.bincount(y, data.weights[rows]))[y]
    n_classes = len(class_totals)
    is_observed = y[:, None] == np.arange(n_classes)
    counts = [n_classes**2, 1, n_classes]  # of the parameters of each field of `Calibration`
    prior_means = np.repeat(_PRIOR_MEANS, counts)
    prior_stds = np.repeat(_PRIOR_STDS, counts)

    def to_calibration(parameters: np.ndarray) -> Calibration:
        smoothing_logits, log_exponent, log_factors = np.split(parameters, np.cumsum(counts[:-1]))
        smoothing = expit(smoothing_logits).reshape(n_classes, n_classes)
        return Calibration(smoothing, np.exp(log_exponent).item(), np.exp(log_factors))

    def compute_loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        smoothing, exponent, _ = to_calibration(parameters)
        smoothed = probabilities + probabilities @ smoothing
        logits = exponent * np.log(smoothed)
        log_calibrated = log_softmax(logits + parameters[-n_classes:], axis=1)
        z_scores = (parameters - prior_means) / prior_stds
        loss = z_scores @ z_scores / 2 - weights @ log_calibrated[is_observed]

        residuals = weights[:, None] * (np.exp(log_calibrated) - is_observed)
        smoothing_gradient = exponent * probabilities.T @ (residuals / smoothed)
        likelihood_gradients = [
            (smoothing_gradient * smoothing * (1 - smoothing)).ravel(),
            (residuals * logits).sum(),
            residuals.sum(axis=0),
        ]
        return loss, np.hstack(likelihood_gradients) + z_scores / prior_stds

    limits = np.repeat(_PARAMETER_LIMITS, counts)
    bounds = Bounds(-limits, limits)
    result = minimize(compute_loss_and_gradient, prior_means, jac=True, bounds=bounds, tol=1e-12)
    return to_calibration(result.x)
