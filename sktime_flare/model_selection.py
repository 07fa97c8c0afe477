"""Splitters that never divide an active region. ``groups`` always means regions."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import permutations
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.metadata_routing import MetadataRequest

from sktime_flare._base.constraints import Seed, require_integer, require_one_of
from sktime_flare._base.seeding import resolve_seed
from sktime_flare.metrics._scores import as_labels, check_two_classes

__all__ = ["PartitionSplit", "RegionKFold"]

type Fold = tuple[np.ndarray, np.ndarray]
_SCHEME = require_one_of("leave-one-out", "chronological", "paper", "latest", "pairs")
_LAST_SWANSF_PARTITION = 5
_PAPER_TEST_PARTITION = 4
_MIN_TEST_REGIONS = 5
_NESTED_GROUPS_ADVICE = (
    "For a search inside cross_validate or cross_val_score, call "
    "sklearn.set_config(enable_metadata_routing=True), and pass params={'groups': data.groups} "
    "instead of groups=data.groups, which reaches only the outer splitter."
)


class _RegionSplitter(BaseCrossValidator):
    groups: ArrayLike | None

    def _iter_masks(self, groups: np.ndarray, y: np.ndarray | None) -> Iterator[Fold]:
        raise NotImplementedError

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[Fold]:
        """Yield sorted training and test indices. A set with only one class is an error."""
        regions = self._resolve_groups(groups)
        is_long_table = isinstance(X, pd.DataFrame) and X.index.nlevels > 1
        n_windows = X.index.droplevel(-1).nunique() if is_long_table else len(X)
        if len(regions) != n_windows:
            raise ValueError(
                f"groups has {len(regions)} entries, but X has {n_windows} windows. In a nested "
                f"search, build the splitter without `groups`. {_NESTED_GROUPS_ADVICE}"
            )
        labels = None if y is None else as_labels(y, "y")
        for fold_index, (train, test) in enumerate(self._iter_masks(regions, labels)):
            if labels is not None:
                check_fold_classes(labels, (train, test), fold_index)
            yield np.flatnonzero(train), np.flatnonzero(test)

    def _resolve_groups(self, groups: ArrayLike | None) -> np.ndarray:
        groups = self.groups if groups is None else groups
        if groups is None:
            raise ValueError(
                f"{type(self).__name__} requires each window's region, but received no "
                f"`groups`. {_NESTED_GROUPS_ADVICE} Outside a nested search, pass "
                "groups=data.groups to fit or cross_validate, or, for sktime's tools, to the "
                "splitter when you build it."
            )
        regions = as_labels(groups, "groups")
        if pd.isna(regions).any():
            raise ValueError("groups must name a region for every window, got missing values.")
        return regions

    def get_metadata_routing(self) -> MetadataRequest:
        """Request ``groups`` from scikit-learn's metadata routing."""
        request: Any = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request


def check_fold_classes(y: np.ndarray, fold: Fold, fold_index: int) -> None:
    check_two_classes(y[fold[1]], f"The test set of fold {fold_index}")
    check_two_classes(y[fold[0]], f"The training set of fold {fold_index}")


class RegionKFold(_RegionSplitter):
    """K folds grouped by region, each with a similar fraction of every class.

    Regions with the rarest class are assigned first, so every fold has flares whenever there
    are as many flaring regions as folds.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds.
    shuffle : bool, default=False
        Assign the regions in random order instead of largest first.
    random_state : int or RandomState, default=None
        Seeds the order, and implies ``shuffle``.
    groups : array-like, default=None
        The regions, for tools that pass none to ``split``, as sktime's do.

    Attributes
    ----------
    n_splits : int
        As provided. A splitter has no fitted state.

    See Also
    --------
    PartitionSplit : Splits by time interval.

    References
    ----------
    Ahmadzadeh et al. (2021), "How to Train Your Flare Prediction Model", arXiv:2103.07542.

    Examples
    --------
    >>> y, groups = [1, 0, 1, 0, 0, 0], [7, 7, 8, 8, 9, 9]
    >>> [test.tolist() for _, test in RegionKFold(2).split(y, y, groups)]
    [[0, 1, 4, 5], [2, 3]]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        shuffle: bool = False,
        random_state: Seed = None,
        groups: ArrayLike | None = None,
    ) -> None:
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state
        self.groups = groups

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        require_integer(2).check("n_splits", self.n_splits)
        return self.n_splits

    def _iter_masks(self, groups: np.ndarray, y: np.ndarray | None) -> Iterator[Fold]:
        n_splits = self.get_n_splits()
        region_codes = np.unique(groups, return_inverse=True)[1]
        label_codes = np.zeros_like(region_codes)
        if y is not None:
            label_codes = np.unique(y, return_inverse=True)[1]
        n_regions, n_classes = region_codes.max() + 1, label_codes.max() + 1
        if n_regions < n_splits:
            raise ValueError(
                f"n_splits must be at most the number of regions, {n_regions}, got {n_splits}."
            )
        class_counts = np.zeros((n_regions, n_classes), int)
        np.add.at(class_counts, (region_codes, label_codes), 1)
        class_counts = class_counts[:, np.argsort(class_counts.sum(axis=0), kind="stable")]
        rarest_class = (class_counts > 0).argmax(axis=1)
        priority = -class_counts[np.arange(n_regions), rarest_class]
        if self.shuffle or self.random_state is not None:
            priority = np.random.default_rng(resolve_seed(self.random_state)).permutation(n_regions)

        # Each region joins the fold with the fewest windows of its rarest class, then the smallest.
        fold_counts = np.zeros((n_splits, n_classes), int)
        region_folds = np.empty(n_regions, int)
        for region in np.lexsort((priority, rarest_class)):
            fold = np.lexsort((fold_counts.sum(axis=1), fold_counts[:, rarest_class[region]]))[0]
            region_folds[region] = fold
            fold_counts[fold] += class_counts[region]
        window_folds = region_folds[region_codes]
        for fold_index in range(n_splits):
            yield window_folds != fold_index, window_folds == fold_index


class PartitionSplit(_RegionSplitter):
    """Split by partitions, which are time intervals that share no region.

    It works on any subset of the windows, so it can be nested.

    Parameters
    ----------
    partition_of : mapping of group to int
        Each region's partition, such as ``data.partition_of``.
    scheme : {"leave-one-out", "chronological", "pairs", "paper", "latest"}, default="leave-one-out"
        Test on each partition after training on all others, on all earlier ones, or on each other
        one alone. ``"paper"`` tests on partition 4 after training on SWAN-SF's other four.
        ``"latest"`` tests on the last partition, and on as many before it as are needed for five
        regions of each class.
    groups : array-like, default=None
        The regions, for tools that pass none to ``split``, as sktime's do.

    Attributes
    ----------
    scheme : str
        As provided. A splitter has no fitted state.

    See Also
    --------
    RegionKFold : Splits by region alone.

    References
    ----------
    Ahmadzadeh et al. (2021), "How to Train Your Flare Prediction Model", arXiv:2103.07542.

    Examples
    --------
    >>> cv = PartitionSplit({7: 1, 8: 4, 9: 5}, "paper")
    >>> [test.tolist() for _, test in cv.split(range(4), groups=[7, 8, 8, 9])]
    [[1, 2]]
    """

    def __init__(
        self,
        partition_of: Mapping[Hashable, int],
        scheme: Literal[
            "leave-one-out", "chronological", "paper", "latest", "pairs"
        ] = "leave-one-out",
        *,
        groups: ArrayLike | None = None,
    ) -> None:
        self.partition_of = partition_of
        self.scheme = scheme
        self.groups = groups

    def get_n_splits(self, X: Any = None, y: Any = None, groups: ArrayLike | None = None) -> int:
        """Return the number of folds for these groups, or for all that are mapped."""
        return len(self.fold_names(groups))

    def fold_names(self, groups: ArrayLike | None = None, y: ArrayLike | None = None) -> list[str]:
        """Name the folds, in the order of ``split``, by their partitions: like ``"1+2 -> 3"``."""
        if groups is None and self.groups is None:
            groups = np.array(list(self._get_partition_mapping()))
        regions = self._resolve_groups(groups)
        partitions = self._map_to_partitions(regions)
        labels = None if y is None else as_labels(y, "y")
        return [
            " -> ".join("+".join(map(str, np.unique(partitions[mask]))) for mask in masks)
            for masks in self._iter_partition_masks(partitions, regions, labels)
        ]

    def _get_partition_mapping(self) -> dict[Hashable, int]:
        mapping = self.partition_of
        has_region_index = isinstance(mapping, pd.Series) and not isinstance(
            mapping.index, pd.RangeIndex
        )
        if not (has_region_index or isinstance(mapping, Mapping)):
            raise ValueError(
                "partition_of must map each region to its partition, as data.partition_of does, "
                f"got a {type(mapping).__name__} that is indexed by position."
            )
        return dict(mapping.items())

    def _map_to_partitions(self, groups: np.ndarray) -> np.ndarray:
        partitions = pd.Series(groups).map(self._get_partition_mapping()).to_numpy()
        unmapped_regions = groups[pd.isna(partitions)].tolist()
        if unmapped_regions:
            raise ValueError(f"`partition_of` lacks the region {unmapped_regions[0]!r}.")
        return partitions

    def _iter_masks(self, groups: np.ndarray, y: np.ndarray | None) -> Iterator[Fold]:
        return self._iter_partition_masks(self._map_to_partitions(groups), groups, y)

    def _iter_partition_masks(
        self, partitions: np.ndarray, groups: np.ndarray, y: np.ndarray | None
    ) -> Iterator[Fold]:
        _SCHEME.check("scheme", self.scheme)
        is_paper_split = self.scheme == "paper"
        is_used = partitions <= (_LAST_SWANSF_PARTITION if is_paper_split else np.inf)
        available = np.unique(partitions[is_used]).tolist()
        if len(available) < 2 or (is_paper_split and _PAPER_TEST_PARTITION not in available):
            required = "partition 4 and another of 1 to 5" if is_paper_split else "two partitions"
            raise ValueError(
                f"The {self.scheme} split requires {required}, but the data has "
                f"{np.unique(partitions).tolist()}. "
                "Split by region instead, with RegionKFold (--cv regions)."
            )
        if self.scheme == "chronological":
            for test in available[1:]:
                yield partitions < test, partitions == test
        elif self.scheme == "pairs":
            for train, test in permutations(available, 2):
                yield partitions == train, partitions == test
        elif self.scheme == "latest":
            for first_test_partition in reversed(available[1:]):
                test_mask = partitions >= first_test_partition
                if _has_enough_regions(groups, y, test_mask):
                    break
            yield ~test_mask, test_mask
        else:
            for test in [_PAPER_TEST_PARTITION] if is_paper_split else available:
                yield is_used & (partitions != test), partitions == test

    def __repr__(self) -> str:
        return f"PartitionSplit({self.scheme!r})"


def make_default_split(
    partition_of: Mapping[Hashable, int], latest: bool = False
) -> PartitionSplit:
    """Return the paper's split, or the latest split if the data extends beyond SWAN-SF."""
    has_later_data = any(partition > _LAST_SWANSF_PARTITION for partition in partition_of.values())
    return PartitionSplit(partition_of, "latest" if has_later_data or latest else "paper")


def _has_enough_regions(groups: np.ndarray, y: np.ndarray | None, test_mask: np.ndarray) -> bool:
    return y is None or all(
        len(np.unique(groups[test_mask & (y == label)])) >= _MIN_TEST_REGIONS
        for label in np.unique(y)
    )
