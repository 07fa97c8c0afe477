"""TSS and HSS for any number of classes, and the validation of labels."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import confusion_matrix, make_scorer


def tss_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the true skill statistic, ``TP / P - FP / N``.

    Ranges from -1 to 1. A perfect forecast scores 1, and a constant one 0. Also known as Peirce's
    skill score and Youden's J. For more than two classes it is the adjusted balanced accuracy.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_windows,)
        Observed and forecast labels. ``y_true`` must contain at least two classes.
    sample_weight : array-like of shape (n_windows,), optional

    Examples
    --------
    >>> tss_score([1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0])
    0.75
    """
    return float(compute_tss(_compute_confusion_matrix(y_true, y_pred, sample_weight)))


def hss_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the Heidke skill score, ``2 (TP TN - FN FP) / (P (FN + TN) + N (TP + FP))``.

    Ranges from -1 to 1. A perfect forecast scores 1, and a random one 0. Also known as HSS2 and
    Cohen's kappa. Unlike TSS, it decreases with the base rate of the event.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_windows,)
        Observed and forecast labels. ``y_true`` must contain at least two classes.
    sample_weight : array-like of shape (n_windows,), optional

    Examples
    --------
    >>> round(hss_score([1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0]), 3)
    0.667
    """
    return float(compute_hss(_compute_confusion_matrix(y_true, y_pred, sample_weight)))


tss_scorer = make_scorer(tss_score)
hss_scorer = make_scorer(hss_score)


def compute_tss(confusion: np.ndarray) -> np.ndarray:
    """Return TSS from confusion matrices of shape (observed, forecast, ...)."""
    class_totals = confusion.sum(axis=1)
    n_classes = (class_totals > 0).sum(axis=0)
    recalls = np.einsum("ii...->i...", confusion) / np.where(class_totals > 0, class_totals, 1)
    return (recalls.sum(axis=0) - 1) / (n_classes - 1)


def compute_hss(confusion: np.ndarray) -> np.ndarray:
    """Return HSS from confusion matrices of shape (observed, forecast, ...)."""
    frequencies = confusion / confusion.sum(axis=(0, 1))
    expected_agreement = (frequencies.sum(axis=0) * frequencies.sum(axis=1)).sum(axis=0)
    return (np.trace(frequencies) - expected_agreement) / (1 - expected_agreement)


def as_labels(y: ArrayLike, name: str) -> np.ndarray:
    """Return the argument ``name`` as a 1-D array.

    sktime passes DataFrames of shape (n, 1) to metrics, which NumPy would broadcast.
    """
    labels = np.asarray(y)
    if labels.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} must be of shape (n_windows,) or (n_windows, 1), got {labels.shape}."
        )
    labels = labels.ravel()
    return np.array(labels.tolist()) if labels.dtype == object else labels


def check_two_classes(labels: np.ndarray, description: str) -> None:
    """Raise an error that starts with ``description`` if ``labels`` has fewer than two classes."""
    if len(labels) == 0 or (labels == labels[0]).all():
        raise ValueError(
            f"{description} contains only the labels {np.unique(labels).tolist()}, but skill "
            "scores require both positives and negatives. Use fewer folds, a stratified splitter "
            "such as RegionKFold, or more flaring regions."
        )


def _compute_confusion_matrix(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> np.ndarray:
    observed = as_labels(y_true, "y_true")
    weights = None if sample_weight is None else as_labels(sample_weight, "sample_weight")
    check_two_classes(observed if weights is None else observed[weights > 0], "`y_true`")
    return confusion_matrix(observed, as_labels(y_pred, "y_pred"), sample_weight=weights)
