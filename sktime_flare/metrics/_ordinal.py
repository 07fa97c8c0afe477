"""Convert ordinal classes to cumulative binary events: "this class or stronger"."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_FLARE_CLASSES = ["FQ", "F", "NF", "N", "A", "B", "C", "M", "X"]
_MAX_NUMERIC_CLASSES = 100


def sort_classes(labels: np.ndarray, classes: Sequence[Any] | None = None) -> list[Any]:
    """Return the classes in ascending order: by ``classes``, numeric value or flare class."""
    unique_labels = np.unique(labels).tolist()
    if classes is not None:
        ordered_classes = np.asarray(classes).tolist()
        has_duplicates = len(set(ordered_classes)) < len(ordered_classes)
        if has_duplicates or set(unique_labels) - set(ordered_classes):
            raise ValueError(
                f"classes must be a sequence that contains each of {unique_labels[:10]} exactly "
                f"once, got {ordered_classes}."
            )
        return ordered_classes
    if labels.dtype.kind in "biuf" and len(unique_labels) <= _MAX_NUMERIC_CLASSES:
        return unique_labels
    if set(unique_labels) <= set(_FLARE_CLASSES):
        return sorted(unique_labels, key=_FLARE_CLASSES.index)
    raise ValueError(
        f"The labels {unique_labels[:10]} have no known order. Use at most {_MAX_NUMERIC_CLASSES} "
        "distinct integers, or the flare classes FQ, B, C, M and X."
    )


def get_event_names(classes: Sequence[Any]) -> list[str]:
    return [f"{name}+" for name in classes[1:]]


def to_event_indicators(labels: np.ndarray, classes: Sequence[Any]) -> np.ndarray:
    """Return whether each label is at least ``classes[i]``, in one column for each i above 0."""
    return np.column_stack([np.isin(labels, classes[rank:]) for rank in range(1, len(classes))])


def compute_base_rate_thresholds(labels: np.ndarray, classes: Sequence[Any]) -> np.ndarray:
    """Return each event's minimum alarm probability, which is just above its rate in ``labels``.

    That maximises the TSS of calibrated probabilities. An event that never occurs gets no alarm
    at a probability of 0.
    """
    return np.nextafter(to_event_indicators(labels, classes).mean(axis=0), np.inf)


def to_event_probabilities(
    probabilities: np.ndarray, column_labels: np.ndarray, classes: Sequence[Any]
) -> np.ndarray:
    """Sum class ``probabilities`` into the probabilities of the cumulative events."""
    indicators = to_event_indicators(np.asarray(column_labels), classes)
    return np.clip(probabilities @ indicators, 0, 1)
