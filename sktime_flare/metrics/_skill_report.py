"""The Brier skill score, and a table of all scores with confidence intervals."""

from collections.abc import Hashable, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from sktime_flare._base.constraints import FRACTION, Seed, require_integer
from sktime_flare._base.seeding import resolve_seed
from sktime_flare.metrics import _ordinal
from sktime_flare.metrics._bootstrap import RegionBootstrap
from sktime_flare.metrics._scores import as_labels, check_two_classes
from sktime_flare.metrics._weighted import compute_brier_skill, compute_weighted_scores

_MAX_RESAMPLES = 100_000


def brier_skill_score(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    base_rate: float | None = None,
    pos_label: Hashable = 1,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the Brier skill score, ``1 - Brier / Brier of a constant forecast of base_rate``.

    A perfect forecast scores 1, the maximum, and the constant reference forecast 0.

    Parameters
    ----------
    y_true : array-like of shape (n_windows,)
        Observed labels, of two classes.
    y_proba : array-like of shape (n_windows,) or (n_windows, 2)
        The probability of ``pos_label``, or both columns of ``predict_proba``.
    base_rate : float, optional
        Defaults to the fraction of ``y_true`` that equals ``pos_label``.
    pos_label : label, default=1
    sample_weight : array-like of shape (n_windows,), optional

    Examples
    --------
    >>> brier_skill_score([1, 0], [0.75, 0.25])
    0.75
    """
    FRACTION.or_one_of(None).check("base_rate", base_rate)
    observed = as_labels(y_true, "y_true")
    labels = _check_binary_labels(np.unique(observed), pos_label)
    event = observed == pos_label
    probability = _extract_positive_probability(y_proba, labels.index(pos_label))
    check_consistent_length(event, probability, sample_weight)
    weights = None if sample_weight is None else as_labels(sample_weight, "sample_weight")
    squared_errors = (probability - event) ** 2
    brier_score, observed_rate = np.average([squared_errors, event], axis=1, weights=weights)
    return float(compute_brier_skill(brier_score, observed_rate, base_rate))


def skill_report(
    y_true: ArrayLike,
    y_pred: ArrayLike | None,
    y_proba: ArrayLike | None = None,
    *,
    y_train: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    pos_label: Hashable = 1,
    classes: Sequence[Hashable] | None = None,
    confidence: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = 0,
    fit_seconds: float | None = None,
    predict_seconds: float | None = None,
) -> pd.DataFrame:
    """Return the standard verification scores, with intervals if ``groups`` is provided.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_windows,)
        Observed and forecast labels. ``y_pred`` is None if ``y_train`` is provided.
    y_proba : array-like of shape (n_windows,) or (n_windows, n_classes), optional
        The probability of ``pos_label``, or all columns of ``predict_proba``. Those are in the
        sorted order of the labels, unless a DataFrame names them.
    y_train : array-like of shape (n_training_windows,), optional
        The training labels. Each event then has an alarm where its probability exceeds its base
        rate in training, which maximises the TSS of calibrated probabilities. Use it for more
        than two classes, where one predicted class understates the TSS of the rare events.
    groups : array-like of shape (n_windows,), optional
        The region IDs. Intervals are computed from ``n_resamples`` resamples of the regions.
    pos_label : label, default=1
        The event, if there are two classes.
    classes : sequence of labels, optional
        More than two classes, from the weakest to the strongest. Numbers, and the flare classes
        FQ, B, C, M and X, are ordered automatically. They require ``classes`` only if ``y_proba``
        has a column for a class that never occurs.
    confidence : float, default=0.95
    n_resamples : int, default=2000
        At most 100,000.
    random_state : int or RandomState, default=0
    fit_seconds, predict_seconds : float, optional
        Durations to append to the table.

    Returns
    -------
    DataFrame
        The columns ``value``, ``low`` and ``high`` for the rows ``tss``, ``hss``, ``pod``
        (TP / P), ``far`` (the false alarm ratio, FP / (TP + FP)), ``bias`` ((TP + FP) / P),
        ``roc_auc``, ``average_precision``, ``brier_skill``, ``tp``, ``fn``, ``fp`` and ``tn``.
        Undefined values are NaN. With more than two classes, each class except the weakest is
        scored as "this class or stronger", under an outer index like ``"M+"``.

    Examples
    --------
    >>> float(skill_report([1, 1, 0, 0], [1, 0, 0, 0]).loc["pod", "value"])
    0.5
    """
    FRACTION.check("confidence", confidence)
    require_integer(1, _MAX_RESAMPLES).check("n_resamples", n_resamples)
    _check_alarm_source(y_pred, y_proba, y_train)
    observed = as_labels(y_true, "y_true")
    # The labels that determine the alarms: directly, or through their base rates.
    alarm_name, alarm_source = ("y_train", y_train) if y_pred is None else ("y_pred", y_pred)
    alarm_labels = as_labels(cast(ArrayLike, alarm_source), alarm_name)
    if y_pred is None:
        check_two_classes(alarm_labels, "`y_train`")
    regions = np.zeros(len(observed)) if groups is None else as_labels(groups, "groups")
    check_consistent_length(observed, y_pred, y_proba, regions)
    if groups is None:
        n_resamples = 0
    seed = resolve_seed(random_state)
    durations = {"fit_seconds": fit_seconds, "predict_seconds": predict_seconds}

    def build_report(
        event: np.ndarray, alarm: np.ndarray, probability: np.ndarray | None
    ) -> pd.DataFrame:
        bootstrap = RegionBootstrap(event, regions, n_resamples, seed)
        scores = compute_weighted_scores(
            event, alarm, probability, bootstrap.region, bootstrap.weights
        )
        rows = {
            name: (values[0], *bootstrap.compute_interval(name, values, confidence))
            for name, values in scores.items()
        }
        for name, seconds in durations.items():
            if seconds is not None:
                rows[name] = (seconds, np.nan, np.nan)
        return pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])

    unique_labels = np.unique(observed)
    has_multiclass_proba = np.asarray(y_proba).shape[1:] > (2,)
    if classes is not None or has_multiclass_proba or len(unique_labels) > 2:
        ordered_classes = _ordinal.sort_classes(np.append(observed, alarm_labels), classes)
        events = _ordinal.to_event_indicators(observed, ordered_classes).T
        probabilities = _compute_ordinal_probabilities(
            y_proba, ordered_classes, is_order_explicit=classes is not None
        )
        if y_pred is None:
            thresholds = _ordinal.compute_base_rate_thresholds(alarm_labels, ordered_classes)
            alarms = np.array(probabilities) >= thresholds[:, None]
        else:
            alarms = _ordinal.to_event_indicators(alarm_labels, ordered_classes).T
        reports = [
            build_report(*arrays) for arrays in zip(events, alarms, probabilities, strict=True)
        ]
        event_names = _ordinal.get_event_names(ordered_classes)
        return pd.concat(reports, keys=event_names, names=["event", "score"])

    labels = _check_binary_labels(unique_labels, pos_label)
    if unknown_labels := set(np.unique(alarm_labels).tolist()) - set(labels):
        raise ValueError(
            f"`{alarm_name}` must contain only the labels of `y_true`, {labels}, got "
            f"{unknown_labels.pop()!r}."
        )
    probability = None
    if y_proba is not None:
        probability = _extract_positive_probability(y_proba, labels.index(pos_label))
    is_positive = alarm_labels == pos_label
    alarm = probability > is_positive.mean() if y_pred is None else is_positive
    return build_report(observed == pos_label, alarm, probability)


def _check_alarm_source(
    y_pred: ArrayLike | None, y_proba: ArrayLike | None, y_train: ArrayLike | None
) -> None:
    if y_pred is not None and y_train is not None:
        raise ValueError(
            "`y_pred` and `y_train` each determine the alarms, but both were provided. Pass "
            "y_pred=None for alarms above the base rates of `y_train`."
        )
    if y_pred is None and (y_train is None or y_proba is None):
        raise ValueError("y_pred=None requires both `y_proba` and `y_train`, to derive the alarms.")


def _compute_ordinal_probabilities(
    y_proba: ArrayLike | None, classes: list[Any], *, is_order_explicit: bool
) -> list[np.ndarray | None]:
    """Return the probabilities of each cumulative event, or None for each without ``y_proba``."""
    if y_proba is None:
        return [None] * (len(classes) - 1)
    if isinstance(y_proba, pd.DataFrame) and set(y_proba.columns) == set(classes):
        y_proba = y_proba[sorted(classes)]
    elif is_order_explicit and classes != sorted(classes):
        raise ValueError(
            f"The columns of `y_proba` are ambiguous: they could be in the order {classes}, or "
            "sorted as in predict_proba. Name them, as in "
            "pd.DataFrame(y_proba, columns=model.classes_)."
        )
    values = np.asarray(y_proba, dtype=float)
    if values.shape[1:] != (len(classes),) or not np.allclose(values.sum(axis=1), 1, atol=1e-3):
        raise ValueError(
            f"`y_proba` must have one column for each of {sorted(classes)}, in that order, and "
            f"rows that sum to 1, got an array of shape {values.shape}."
        )
    return list(_ordinal.to_event_probabilities(values, np.sort(classes), classes).T)


def _check_binary_labels(unique_labels: np.ndarray, pos_label: Hashable) -> list[Any]:
    """Return ``unique_labels`` as a list. There must be exactly two, including ``pos_label``."""
    check_two_classes(unique_labels, "`y_true`")
    labels = unique_labels.tolist()
    if len(labels) > 2 or pos_label not in labels:
        raise ValueError(
            f"`y_true` must contain exactly two labels, including pos_label={pos_label!r}, got "
            f"{labels[:10]}."
        )
    return labels


def _extract_positive_probability(y_proba: ArrayLike, positive_column: int) -> np.ndarray:
    """Return the validated probabilities of the positive class, from one or two columns."""
    values = np.asarray(y_proba, dtype=float)
    has_two_columns = values.shape[1:] == (2,)
    probability = values[:, positive_column] if has_two_columns else as_labels(values, "y_proba")
    is_valid = (probability >= 0) & (probability <= 1)
    if not is_valid.all():
        raise ValueError(f"y_proba must be between 0 and 1, got {probability[~is_valid][0]}.")
    return probability
