"""Validated training data, and the functions that weight and sample it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sktime_flare._base.provenance import Provenance

_N_BLOCKS = 30

# A set of functions and not an attribute, which `functools.wraps` would copy to an override.
_concatenated_array_consumers: set[Callable[..., None]] = set()


@dataclass(frozen=True)
class TrainingSet:
    """The validated data that a classifier's ``_train`` receives.

    Parameters
    ----------
    X : ndarray of shape (n_windows, n_channels, n_steps)
        Raw windows, with NaN in gaps. Do not modify them.
    y : ndarray of shape (n_windows,)
        The index of each label in ``classes_``.
    sample_weight : ndarray of shape (n_windows,) or None
        As passed to ``fit``.
    groups : ndarray of shape (n_windows,) or None
        As passed to ``fit``.
    source : Provenance, default=None
        The original windows, if ``X`` is augmented.
    validation : TrainingSet, default=None
        A network's validation windows.
    subclasses : ndarray of shape (n_windows,), default=None
        The flare classes, for undersampling.

    Attributes
    ----------
    weights : ndarray of shape (n_windows,)
        ``sample_weight``, or ones.
    class_totals : ndarray of shape (n_classes,)
        The sum of each class's weights.
    regions : ndarray of shape (n_windows,)
        ``groups``, or else 30 contiguous blocks.

    See Also
    --------
    BaseFlareClassifier : Creates the training set in ``fit``.

    References
    ----------
    Ahmadzadeh et al. (2021), "How to Train Your Flare Prediction Model", arXiv:2103.07542.
    """

    X: np.ndarray
    y: np.ndarray
    sample_weight: np.ndarray | None
    groups: np.ndarray | None
    source: Provenance | None = None
    validation: TrainingSet | None = None
    subclasses: np.ndarray | None = None

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight

    @property
    def class_totals(self) -> np.ndarray:
        return np.bincount(self.y, self.weights)

    @property
    def regions(self) -> np.ndarray:
        """The groups, or else contiguous blocks, because adjacent windows are near-duplicates."""
        if self.groups is not None:
            return self.groups
        return np.arange(len(self.y)) * _N_BLOCKS // len(self.y)

    def take(self, rows: np.ndarray, X: Any = None) -> TrainingSet:
        """Return the subset ``rows``. If provided, the augmented ``X`` replaces its windows."""
        source = self.source
        if source is None and X is not None:
            source = Provenance.from_originals(self.X)
        return TrainingSet(
            X=self.X[rows] if X is None else X,
            y=self.y[rows],
            sample_weight=None if self.sample_weight is None else self.sample_weight[rows],
            groups=self.regions[rows],
            source=None if source is None else source._replace(rows=source.rows[rows]),
            validation=self.validation,
            subclasses=None if self.subclasses is None else self.subclasses[rows],
        )

    def unaugmented(self, rows: np.ndarray) -> TrainingSet:
        """Return the original windows from which ``rows`` derive, without duplicates."""
        if self.source is None:
            return self.take(rows)
        original_rows, first_indices = np.unique(self.source.rows[rows], return_index=True)
        originals = self.take(rows[first_indices], self.source.read(original_rows))
        return replace(originals, source=None)


def accepts_concatenated_array[F: Callable[..., None]](train: F) -> F:
    """Mark a ``_train`` method as supporting a ``ConcatenatedArray`` in ``data.X``.

    The mark applies to the function, so an override, which may require an ndarray, is unmarked.
    """
    _concatenated_array_consumers.add(train)
    return train


def can_train_on_concatenated_array(model: Any) -> bool:
    """Return whether ``model._train`` is marked with ``accepts_concatenated_array``."""
    # Look up on the class, because a wrapper such as FrozenEstimator delegates instance attributes.
    return getattr(type(model), "_train", None) in _concatenated_array_consumers


def count_min_class_regions(data: TrainingSet) -> int:
    """Return the minimum, over the classes, of the number of regions with a positive weight."""
    regions = data.regions
    has_weight = data.weights > 0
    return min(
        len(np.unique(regions[(data.y == label) & has_weight])) for label in np.unique(data.y)
    )


def check_per_window_values(name: str, values: Any, n_windows: int) -> np.ndarray | None:
    """Return the argument ``name`` as an array with one value per window, or None."""
    if values is None:
        return None
    if np.shape(values) != (n_windows,):
        raise ValueError(
            f"`{name}` must have one value for each of the {n_windows} windows, "
            f"got the shape {np.shape(values)}."
        )
    return np.asarray(values)


def check_sample_weight(values: Any, n_windows: int) -> np.ndarray | None:
    weights = check_per_window_values("sample_weight", values, n_windows)
    if weights is None:
        return None
    weights = weights.astype(float)
    is_valid = np.isfinite(weights) & (weights >= 0)
    if not is_valid.all():
        index = is_valid.argmin()
        raise ValueError(
            f"sample_weight must be finite and non-negative, got {weights[index]} at index {index}."
        )
    return weights


def compute_class_weights(
    class_weight: Any, classes: np.ndarray, class_totals: np.ndarray
) -> np.ndarray:
    """Return one weight per class. A dict may contain absent labels; omitted ones default to 1."""
    if isinstance(class_weight, Mapping):
        return np.array([float(class_weight.get(label, 1)) for label in classes.tolist()])
    if class_weight is None:
        return np.ones(len(classes))
    divisors = len(class_totals) * np.where(class_totals > 0, class_totals, np.inf)
    return class_totals.sum() / divisors


def binarise_labels(y: np.ndarray) -> list[np.ndarray]:
    """Return a one-vs-rest mask for each class, or for two classes only that of class 1."""
    n_classes = y.max() + 1
    positive_labels = range(n_classes) if n_classes > 2 else [1]
    return [y == label for label in positive_labels]


def has_mismatched_labels(class_weight: Mapping[Any, float], labels: list[Any]) -> bool:
    """Return whether no key is in ``labels``, or a key has the wrong type, such as "1" for 1."""
    unknown_keys = class_weight.keys() - set(labels)
    mistyped_keys = set(map(str, unknown_keys)) & set(map(str, labels))
    return len(unknown_keys) == len(class_weight) or bool(mistyped_keys)


def compute_epoch_size(y: np.ndarray, weights: np.ndarray) -> int:
    """Return the number of draws that covers the most oversampled class once.

    With uniform ``weights``, that is the number of windows.
    """
    class_fractions = np.bincount(y, weights) / weights.sum()
    class_counts = np.bincount(y, weights > 0)
    return max(1, round((class_counts / class_fractions).min()))


def draw_weighted_sample(
    y: np.ndarray, weights: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw ``size`` row indices in proportion to ``weights``, in random order.

    The sampling is stratified, with one row from each of ``size`` equal intervals of the cumulative
    weight. A balanced epoch therefore contains every minority window once, and majority windows
    evenly from all regions.
    """
    rows = np.argsort(y, kind="stable")
    rows = rows[weights[rows] > 0]
    cumulative_weights = np.cumsum(weights[rows])
    sample_points = (np.arange(size) + rng.random(size)) * (cumulative_weights[-1] / size)
    indices = np.searchsorted(cumulative_weights[:-1], sample_points, side="right")
    return rng.permutation(rows[indices])


def draw_systematic_sample(
    row_order: np.ndarray, weights: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw ``size`` row indices at equal intervals of the cumulative weight along ``row_order``.

    All draws have the same random offset, so a row's count is its expected count rounded up or
    down. Unlike in ``draw_weighted_sample``, a row that spans two intervals is not drawn twice.
    """
    rows = row_order[weights[row_order] > 0]
    cumulative_weights = np.cumsum(weights[rows])
    sample_points = (np.arange(size) + rng.random()) * (cumulative_weights[-1] / size)
    return rows[np.searchsorted(cumulative_weights[:-1], sample_points, side="right")]


def adjust_priors(probabilities: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Return ``probabilities`` for class priors multiplied by ``factors``, by Bayes' rule."""
    unnormalised = probabilities * factors
    return unnormalised / unnormalised.sum(axis=1, keepdims=True)
