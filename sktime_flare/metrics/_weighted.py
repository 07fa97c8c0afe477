"""All scores of a binary forecast, vectorised over weightings of the regions."""

import numpy as np

from sktime_flare._utils.cache import compile_with_numba
from sktime_flare.metrics._scores import compute_hss, compute_tss

SCORE_NAMES = ("tss", "hss", "pod", "far", "bias", "roc_auc", "average_precision", "brier_skill")
COUNT_NAMES = ("tp", "fn", "fp", "tn")


def compute_weighted_scores(
    event: np.ndarray,
    alarm: np.ndarray,
    probability: np.ndarray | None,
    region_indices: np.ndarray,
    weights: np.ndarray,
) -> dict[str, np.ndarray]:
    """Return each score for each column of ``weights``, whose rows ``region_indices`` refers to.

    A score that is undefined without events, alarms or probabilities is NaN.
    """
    n_regions = len(weights)
    cell_indices = (2 * event + alarm) * n_regions + region_indices
    region_confusion = np.bincount(cell_indices, minlength=4 * n_regions).reshape(2, 2, -1)
    confusion = region_confusion @ weights
    (tn, fp), (fn, tp) = confusion
    n_positives, n_negatives = tp + fn, fp + tn
    with np.errstate(invalid="ignore", divide="ignore"):
        scores = dict.fromkeys(SCORE_NAMES, np.full(len(tp), np.nan))
        scores.update(
            tss=compute_tss(confusion),
            hss=compute_hss(confusion),
            pod=tp / n_positives,
            far=fp / (tp + fp),
            bias=(tp + fp) / n_positives,
        )
        if probability is not None:
            order = np.argsort(-probability)
            roc_area, precision_recall_area = _compute_curve_areas(
                event[order], probability[order], region_indices[order], weights
            )
            region_errors = np.bincount(region_indices, (probability - event) ** 2, n_regions)
            n_windows = n_positives + fp + tn
            brier_score = region_errors @ weights / n_windows
            scores.update(
                roc_auc=roc_area / (n_positives * n_negatives),
                average_precision=precision_recall_area / n_positives,
                brier_skill=compute_brier_skill(brier_score, n_positives / n_windows),
            )
    has_both_classes = (n_positives > 0) & (n_negatives > 0)
    scores = {name: np.where(has_both_classes, values, np.nan) for name, values in scores.items()}
    return scores | dict(zip(COUNT_NAMES, (tp, fn, fp, tn), strict=True))


def compute_brier_skill(
    brier_score: np.ndarray, observed_rate: np.ndarray, base_rate: float | None = None
) -> np.ndarray:
    """Return the skill relative to a constant forecast of ``base_rate``, or ``observed_rate``."""
    reference_bias = 0.0 if base_rate is None else observed_rate - base_rate
    reference_score = observed_rate * (1 - observed_rate) + reference_bias**2
    return 1 - brier_score / reference_score


@compile_with_numba(error_model="numpy")
def _compute_curve_areas(
    event: np.ndarray, probability: np.ndarray, region_indices: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the unnormalised areas under the ROC and precision-recall curves.

    The windows must be sorted by descending ``probability``.
    """
    n_columns = weights.shape[1]
    areas = np.zeros((2, n_columns))
    tp, fp = np.zeros(n_columns), np.zeros(n_columns)
    tied = np.zeros((2, n_columns))  # weights of the negatives and positives at one probability
    for i in range(len(event)):
        class_total, window_weights = tied[int(event[i])], weights[region_indices[i]]
        for j in range(n_columns):
            class_total[j] += window_weights[j]
        if i + 1 < len(event) and probability[i + 1] == probability[i]:
            continue
        for j in range(n_columns):
            areas[0, j] += tied[0, j] * (tp[j] + tied[1, j] / 2)
            tp[j] += tied[1, j]
            fp[j] += tied[0, j]
            areas[1, j] += tied[1, j] * tp[j] / max(tp[j] + fp[j], 1e-300)
        tied[:] = 0
    return areas
