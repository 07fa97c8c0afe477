"""Split by group in the cross-validation of third-party searches, calibrators and stackers."""

import warnings
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import Pipeline as SklearnPipeline
from sklearn.utils.validation import has_fit_parameter

from sktime_flare._compat.estimator_traversal import (
    iter_children,
    iter_estimators,
    iter_fitted_estimators,
)
from sktime_flare._compat.pipeline import Pipeline
from sktime_flare._compat.sklearn import RoutedClassifierMixin

SEARCH_CLASSES = (GridSearchCV, RandomizedSearchCV)
_GROUP_ROUTING_CLASSES = (*SEARCH_CLASSES, CalibratedClassifierCV, TunedThresholdClassifierCV)
# These fit their children on all of their rows, so row indices are valid in the children too.
_ROW_PRESERVING_CLASSES = (Pipeline, SklearnPipeline, FixedThresholdClassifier, VotingClassifier)
_DEFAULT_N_FOLDS = 5  # scikit-learn's for cv=None

type Fold = tuple[np.ndarray, np.ndarray]


def list_folds(cv: Any, X: Any, y: Any, groups: np.ndarray) -> list[Fold]:
    """Return the training and test indices of each fold of ``cv``, a splitter or a list."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        folds = list(cv.split(X, y, groups) if hasattr(cv, "split") else cv)
    return [(np.arange(len(y))[train], np.arange(len(y))[test]) for train, test in folds]


def check_group_leakage(folds: list[Fold], groups: np.ndarray, location: str = "") -> None:
    """Raise an error if a group is in both sets of a fold. ``location`` qualifies its name."""
    for fold_index, (train, test) in enumerate(folds):
        shared_groups = np.intersect1d(groups[train], groups[test])
        if len(shared_groups):
            raise ValueError(
                f"Fold {fold_index}{location} has {len(shared_groups)} regions in both the "
                f"training and the test set, such as {shared_groups[0]}. Their windows overlap, "
                "which leaks test data into training. Use RegionKFold or PartitionSplit."
            )


def check_nested_group_leakage(model: Any, y: np.ndarray, groups: np.ndarray, name: str) -> None:
    """Raise an error if a splitter in ``model`` leaks groups of the training data."""
    for estimator in iter_estimators(model):
        cv = estimator.get_params(deep=False).get("cv")
        if _is_splitter(cv) or isinstance(cv, list | tuple):
            try:
                folds = list_folds(cv, np.arange(len(y)), y, groups)
            except ValueError, IndexError:
                continue  # `fit` raises the same error, which is then reported as a failed fit
            check_group_leakage(folds, groups, f" of the {type(estimator).__name__} in {name}")


def set_group_splitters(
    model: Any, y: np.ndarray, groups: np.ndarray, make_splitter: Callable[[int], Any]
) -> None:
    """Replace each ``cv`` in ``model`` that is None or a number by ``make_splitter(n_folds)``."""

    def resolve_cv(estimator: Any) -> Any:
        cv = estimator.get_params(deep=False)["cv"]
        if isinstance(cv, Real) and 0 < float(cv) < 1:  # the validation fraction
            return make_splitter(max(2, round(1 / float(cv))))
        return make_splitter(cv or _DEFAULT_N_FOLDS) if isinstance(cv, int | None) else cv

    for estimator in iter_estimators(model):
        if isinstance(estimator, _GROUP_ROUTING_CLASSES):
            estimator.set_params(cv=resolve_cv(estimator))
        elif isinstance(estimator, StackingClassifier):
            # It would pass the metadata that a base estimator requests to `final_estimator` too.
            for descendant in iter_estimators(estimator):
                if isinstance(descendant, RoutedClassifierMixin):
                    descendant.set_fit_request(groups=False)

    # Precomputed folds need no metadata routing, which many libraries do not implement.
    for estimator in _iter_estimators_with_all_rows(model):
        if "cv" not in estimator.get_params(deep=False):
            continue
        cv = resolve_cv(estimator)
        if not _is_splitter(cv):
            continue
        receives_groups = estimator is model and has_fit_parameter(estimator, "groups")
        if not receives_groups:
            cv = list_folds(cv, np.arange(len(y)), y, groups)
        estimator.set_params(cv=cv)


def _is_splitter(cv: Any) -> bool:
    return hasattr(cv, "split") and not isinstance(cv, str)


def _iter_estimators_with_all_rows(model: Any) -> Iterator[Any]:
    """Yield the innermost estimators that are fitted on the same rows as ``model``."""
    if type(model) not in _ROW_PRESERVING_CLASSES:
        yield model
        return
    for child in iter_children(model):
        yield from _iter_estimators_with_all_rows(child)


def check_search_results(model: Any) -> None:
    """Raise an error for a search without a valid score, which refits an arbitrary candidate."""
    for estimator in iter_fitted_estimators(model):
        try:
            best_score = getattr(estimator, "best_score_", 0)
        except ValueError:  # Optuna's search raises it if no trial completed
            best_score = np.nan
        if np.isnan(best_score).any():
            raise ValueError(
                f"No candidate of the {type(estimator).__name__} has a valid score. "
                "Set its error_score='raise' to see the cause."
            )
