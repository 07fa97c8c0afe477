"""Split off or check the validation set, on which a network is scored after each epoch."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sktime.datatypes import convert_to

from sktime_flare._base import panel
from sktime_flare._compat.panels import align_to_panel, stack_array_list
from sktime_flare.classification._training_set import TrainingSet, check_per_window_values


def split_validation_regions(
    data: TrainingSet,
    fraction: float,
    rng: np.random.Generator,
    previous_regions: np.ndarray | None = None,
    unseen_mask: np.ndarray | None = None,
) -> TrainingSet:
    """Return ``data`` with a fraction of its regions moved to ``validation``.

    A warm start selects among the rows in ``unseen_mask``, and prefers ``previous_regions``.
    """
    if unseen_mask is None:
        unseen_mask = np.ones(len(data.y), bool)
    elif not _has_all_classes(data, unseen_mask):
        raise ValueError(
            f"validation_fraction={fraction} with warm_start=True requires regions of every class "
            "on which no previous fit has trained, but X has too few that are known to be new. "
            "Pass new regions with `groups`, pass `X_val` and `y_val`, or set "
            "validation_fraction=None and patience=None."
        )
    validation_mask = np.isin(data.regions, [] if previous_regions is None else previous_regions)
    validation_mask &= unseen_mask
    if not _has_all_classes(data, validation_mask):
        validation_mask |= _draw_validation_mask(data, fraction, rng, unseen_mask)
    if not (_has_all_classes(data, validation_mask) and _has_all_classes(data, ~validation_mask)):
        raise ValueError(
            f"validation_fraction={fraction} holds out entire regions, so every class must occur "
            "in at least two regions. Pass more data, or pass `X_val` and `y_val`."
        )
    validation = data.unaugmented(np.flatnonzero(validation_mask))
    return replace(data.take(np.flatnonzero(~validation_mask)), validation=validation)


def _has_all_classes(data: TrainingSet, row_mask: np.ndarray) -> bool:
    return bool(np.bincount(data.y, data.weights * row_mask).all())


def _draw_validation_mask(
    data: TrainingSet, fraction: float, rng: np.random.Generator, unseen_mask: np.ndarray
) -> np.ndarray:
    """Return the row mask of a random fraction of unseen regions, stratified by rarest class."""
    _, region_indices = np.unique(data.regions, return_inverse=True)
    class_ranks = np.argsort(np.argsort(np.bincount(data.y), kind="stable"))  # 0 is the rarest
    n_classes = len(class_ranks)
    row_ranks = np.where(data.weights > 0, class_ranks[data.y], n_classes)
    region_strata = np.full(region_indices.max() + 1, n_classes)
    np.minimum.at(region_strata, region_indices, row_ranks)
    validation_regions: list[int] = []
    for stratum in np.unique(region_strata):
        regions = rng.permutation(np.flatnonzero(region_strata == stratum))
        candidates = regions[np.isin(regions, region_indices[unseen_mask])]
        region_count = min(max(1, round(fraction * len(candidates))), len(regions) - 1)
        validation_regions.extend(candidates[:region_count])
    return np.isin(region_indices, validation_regions)


def check_validation_data(
    X_val: Any, y_val: Any, classes: np.ndarray, check_windows: Callable[[panel.Panel], np.ndarray]
) -> TrainingSet:
    """Check ``X_val`` and ``y_val`` against the training set, and return them as a data set."""
    if X_val is None or y_val is None:
        provided_name = "y_val" if X_val is None else "X_val"
        raise ValueError(f"Pass both `X_val` and `y_val`, or neither; got only `{provided_name}`.")
    windows = check_windows(to_panel(X_val))
    aligned_labels = align_to_panel(y_val, X_val, "y_val")
    labels = np.asarray(check_per_window_values("y_val", aligned_labels, len(windows)))
    if unknown_labels := set(labels.tolist()) - set(classes.tolist()):
        raise ValueError(
            f"`y_val` contains the label {unknown_labels.pop()!r}, but the training labels are "
            f"{classes.tolist()}."
        )
    return TrainingSet(windows, np.searchsorted(classes, labels), None, None)


def to_panel(X: Any) -> panel.Panel:
    X = stack_array_list(X)
    if isinstance(X, np.ndarray):
        return X[:, None] if X.ndim == 2 else X
    return convert_to(X, "pd-multiindex", as_scitype="Panel")
