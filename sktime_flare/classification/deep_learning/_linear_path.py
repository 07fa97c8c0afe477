"""A logistic regression on statistics of each channel, in parallel with a network's layers."""

from types import ModuleType
from typing import Any

import numpy as np

from sktime_flare.classification._linear import fit_softmax
from sktime_flare.classification._training_set import TrainingSet

# Above a half, because the layers overfit the windows on which they are calibrated.
_PATH_WEIGHT = 2 / 3
_C = 0.1
_FEATURE_WEIGHTS = (1, 0.3, 0.3)  # the last value has the weakest penalty
_LOG_OFFSET = 0.003  # the logarithm of a constant series' roughness must be finite


def compute_linear_features(x: Any, ops: ModuleType = np) -> Any:
    """Return each channel's last value, mean and log roughness, with NumPy or ``keras.ops``.

    ``x`` has the shape (windows, steps, channels).
    """
    changes = x[:, 1:] - x[:, :-1] if x.shape[1] > 1 else ops.zeros_like(x)
    log_roughness = ops.log(ops.mean(ops.abs(changes), axis=1) + _LOG_OFFSET)
    return ops.concatenate([x[:, -1], ops.mean(x, axis=1), log_roughness], axis=1)


def add_linear_path(
    coef: np.ndarray,
    intercept: np.ndarray,
    features: np.ndarray,
    data: TrainingSet,
    rows: np.ndarray,
    draw_counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Extend a calibration layer to average its logits with those of a regression on ``features``.

    ``features`` are those of ``rows``, a rebalanced sample that is reweighted to all of ``data``.
    """
    y = data.y[rows]
    class_counts = data.class_totals / data.weights[data.weights > 0].mean()
    weights = draw_counts * (class_counts / np.bincount(y, draw_counts))[y]
    feature_weights = np.repeat(_FEATURE_WEIGHTS, features.shape[1] // len(_FEATURE_WEIGHTS))
    path_coef, path_intercept = fit_softmax(features, y, weights, _C, feature_weights)
    return (
        np.vstack([(1 - _PATH_WEIGHT) * coef, _PATH_WEIGHT * path_coef]),
        (1 - _PATH_WEIGHT) * intercept + _PATH_WEIGHT * path_intercept,
    )
