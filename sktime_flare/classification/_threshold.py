"""Select the decision threshold from out-of-fold probabilities for the training regions."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from sktime_flare._base.constraints import Rule, is_number
from sktime_flare.classification._training_set import TrainingSet, count_min_class_regions
from sktime_flare.metrics._scores import compute_hss, compute_tss
from sktime_flare.model_selection import RegionKFold

_N_FOLDS = 4
_PLATEAU_FRACTION = 0.9  # of the maximum score


def _is_threshold(value: Any) -> bool:
    if isinstance(value, str):
        return bool(re.fullmatch(r"tss|hss|pod=(0?\.\d*[1-9]\d*|1(\.0*)?)", value))
    return value is None or (is_number(value) and 0 <= value <= 1)


THRESHOLD = Rule(
    "None, a probability, 'tss', 'hss' or a detection rate like 'pod=0.9'", _is_threshold
)


def find_threshold(
    objective: str, data: TrainingSet, fit_predict: Callable[[TrainingSet, np.ndarray], np.ndarray]
) -> float:
    """Return the minimum probability at which to predict class 1, by cross-validation.

    ``fit_predict(train, X)`` fits a model on ``train``, and returns that probability for ``X``.
    """
    probabilities = predict_out_of_fold(
        data, lambda train, test: fit_predict(data.take(train), data.X[test])
    )
    if probabilities is None:
        raise make_too_few_regions_error(objective)
    return select_threshold(objective, probabilities, data.y, data.weights)


def predict_out_of_fold(
    data: TrainingSet,
    fit_predict: Callable[[np.ndarray, np.ndarray], np.ndarray],
    n_folds: int = _N_FOLDS,
) -> np.ndarray | None:
    """Return ``fit_predict(train, test)`` of all folds, in the order of the rows of ``data``.

    Return None if a class occurs in fewer than two regions.
    """
    n_folds = min(n_folds, count_min_class_regions(data))
    if n_folds < 2:
        return None
    folds = list(RegionKFold(n_folds).split(data.y, data.y, data.regions))
    predictions = np.concatenate([fit_predict(train, test) for train, test in folds])
    test_rows = np.concatenate([test for _, test in folds])
    return predictions[test_rows.argsort()]


def make_too_few_regions_error(objective: str) -> ValueError:
    return ValueError(
        f"threshold={objective!r} is selected by cross-validation, so each class must occur in at "
        "least two regions. Pass more data, or set `threshold` to a probability."
    )


def select_threshold(
    objective: str,
    probabilities: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    event: int | None = None,
) -> float:
    """Return the threshold on ``probabilities``, of class 1, that satisfies ``objective``.

    ``event`` is the class to which a detection rate refers; by default, the minority class.
    """
    unique_values, value_indices = np.unique(probabilities, return_inverse=True)
    histograms = np.array([np.bincount(value_indices, weights * (y == label)) for label in (0, 1)])
    class_totals = histograms.sum(axis=1, keepdims=True)
    totals_below = np.hstack([np.zeros((2, 1)), histograms.cumsum(axis=1)])
    midpoints = (unique_values[:-1] + unique_values[1:]) / 2
    thresholds = np.concatenate([[0], midpoints, [np.nextafter(unique_values[-1], 2)]])
    # The axes are (observed class, predicted class, threshold).
    confusion = np.stack([totals_below, class_totals - totals_below], axis=1)

    if objective.startswith("pod="):
        if event is None:
            event = int(class_totals[0, 0] >= class_totals[1, 0])
        min_detection_rate = float(objective.removeprefix("pod="))
        detection_rates = confusion[event, event] / class_totals[event]
        candidates = thresholds[detection_rates >= min_detection_rate - 1e-9]
        return float(candidates.max() if event else candidates.min())

    scores = compute_tss(confusion) if objective == "tss" else compute_hss(confusion)
    # The scores have a plateau, whose argmax is mostly noise, so select its centroid.
    plateau_weights = np.maximum(scores - _PLATEAU_FRACTION * scores.max(), 0) + 1e-300
    centroid_index = round(np.average(np.arange(len(thresholds)), weights=plateau_weights))
    return float(thresholds[centroid_index])
