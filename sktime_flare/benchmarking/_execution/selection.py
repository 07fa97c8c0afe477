"""Inspect the estimators that a fitted model consists of, after its searches have selected them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline as SklearnPipeline

from sktime_flare._compat.estimator_adapters import EstimatorAdapter
from sktime_flare._compat.estimator_traversal import is_estimator
from sktime_flare._compat.pipeline import Pipeline
from sktime_flare.augmentation import BaseAugmenter

type EstimatorPath = tuple[str, ...]  # the parameter names, step names and indices from the root


def iter_selected_estimators(
    model: Any, path: EstimatorPath = ()
) -> Iterator[tuple[EstimatorPath, Any]]:
    """Yield a fitted ``model`` and its nested estimators, each with its path.

    A search contributes only its best estimator, not its base estimator or other candidates.
    """
    if isinstance(model, EstimatorAdapter):
        yield from iter_selected_estimators(model.estimator, path)
    elif is_estimator(model):
        yield path, model
        for name, child in _get_children(model).items():
            yield from iter_selected_estimators(child, (*path, name))
    elif isinstance(model, Mapping):
        for name, child in model.items():
            yield from iter_selected_estimators(child, (*path, str(name)))
    elif isinstance(model, list | tuple):
        for index, child in enumerate(model):
            if _is_named_step(child):  # as in `set_params`, its name replaces the parameter's
                yield from iter_selected_estimators(child[1], (*path[:-1], child[0]))
            else:
                yield from iter_selected_estimators(child, (*path, str(index)))


def get_final_estimator(model: Any) -> Any:
    """Return the estimator at the end of the searches and pipelines of a fitted ``model``."""
    if isinstance(model, EstimatorAdapter):
        return get_final_estimator(model.estimator)
    if "best_estimator_" in vars(model):
        return get_final_estimator(model.best_estimator_)
    if isinstance(model, Pipeline):
        return get_final_estimator(model.classifier_)
    if type(model) is SklearnPipeline:  # a subclass may resample, as imbalanced-learn's does
        return get_final_estimator(model[-1])
    return model


def collect_best_params(fitted_model: Any) -> dict[str, Any]:
    """Return the ``best_params_`` of all searches in ``fitted_model``, as JSON data.

    A name that several searches share is prefixed with each search's path, as in ``"svm__C"``.
    """
    params = [
        (path, name, value)
        for path, search in _iter_searches(fitted_model)
        for name, value in search.best_params_.items()
    ]
    name_counts = Counter(name for _, name, _ in params)
    keys = [
        name if name_counts[name] == 1 else "__".join([*path, name]) for path, name, _ in params
    ]
    return {key: _to_json_scalar(value) for key, (_, _, value) in zip(keys, params, strict=True)}


def describe_selected_estimators(fitted_model: Any) -> list[str]:
    """Return the ``repr`` of the best estimator of each search in ``fitted_model``."""
    return [
        " ".join(repr(search.best_estimator_).split())
        for _, search in _iter_searches(fitted_model)
        if hasattr(search, "best_estimator_")
    ]


def is_augmented(fitted_model: Any) -> bool:
    """Return whether any part of ``fitted_model`` was trained on augmented windows."""
    return any(
        isinstance(estimator, BaseAugmenter)
        for _, estimator in iter_selected_estimators(fitted_model)
    )


def _iter_searches(fitted_model: Any) -> Iterator[tuple[EstimatorPath, Any]]:
    for path, estimator in iter_selected_estimators(fitted_model):
        # A FrozenEstimator forwards the attributes of its estimator, which is yielded too.
        if hasattr(estimator, "best_params_") and not isinstance(estimator, FrozenEstimator):
            yield path, estimator


def _get_children(model: Any) -> dict[str, Any]:
    """Return the parameters of ``model``, each replaced by its fitted copies if there are any."""
    attributes = vars(model)  # a property may raise if the model is not fitted
    if "best_estimator_" in attributes:
        return {"best_estimator_": attributes["best_estimator_"]}
    params = model.get_params(deep=False)
    children = {name: attributes.get(f"{name}_", value) for name, value in params.items()}
    if "named_estimators_" in attributes:  # a vote or a stack
        children["estimators"] = list(attributes["named_estimators_"].items())
    elif "calibrated_classifiers_" in attributes:
        children["estimator"] = [fold.estimator for fold in attributes["calibrated_classifiers_"]]
    elif "estimators_" in attributes and "estimator" in params:  # bagging, or one model per class
        children["estimator"] = attributes["estimators_"]
    return children


def _is_named_step(value: Any) -> bool:
    return (
        isinstance(value, tuple)
        and len(value) > 1
        and isinstance(value[0], str)
        and is_estimator(value[1])
    )


def _to_json_scalar(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    return value if isinstance(value, str | int | float | None) else repr(value)
