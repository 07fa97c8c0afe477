"""Logistic regression with coefficients as plain arrays, Platt scaling, and correlations."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression


def fit_softmax(
    features: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    C: float,
    feature_weights: ArrayLike = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit ``softmax(features @ coef + intercept)``, and return ``coef`` and ``intercept``.

    The L2 penalty applies to the standardised columns, multiplied by ``feature_weights``.
    """
    mean = features.mean(axis=0)
    scale = features.std(axis=0)
    scale[scale <= 1e-12] = np.inf  # a constant column has the coefficient 0
    scale /= feature_weights
    model = LogisticRegression(C=C, solver="newton-cholesky")
    model.fit((features - mean) / scale, y, weights)
    coef = model.coef_.T / scale[:, None]
    intercept = model.intercept_
    if len(model.classes_) == 2:  # a binary model has one logit; that of class 0 is 0
        coef = coef * [0, 1]
        intercept = intercept * [0, 1]
    return coef, intercept - mean @ coef


def fit_calibration(
    scores: np.ndarray, y: np.ndarray, weights: np.ndarray, class_totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit Platt scaling on a rebalanced sample, for the class priors of ``class_totals``."""
    prior_weights = weights * (class_totals / np.bincount(y, weights))[y]
    return fit_softmax(scores, y, prior_weights / prior_weights.mean(), C=10.0)


def compute_correlations(
    features: np.ndarray, target: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return each column's weighted correlation with ``target``, or 0 for a constant column."""
    normalised_weights = weights / weights.sum()
    centred_features = features - normalised_weights @ features
    centred_target = target - normalised_weights @ target
    covariances = (normalised_weights * centred_target) @ centred_features
    feature_variances = normalised_weights @ centred_features**2
    target_variance = normalised_weights @ centred_target**2
    std_products = np.sqrt(feature_variances * target_variance)
    return covariances / np.where(std_products > 1e-12, std_products, np.inf)
