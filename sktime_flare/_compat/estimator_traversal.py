"""Traverse the estimators that are nested in a meta-estimator."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.frozen import FrozenEstimator


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def iter_children(value: Any) -> Iterator[Any]:
    """Yield the estimators among an estimator's parameters, or in nested lists and dicts.

    A ``FrozenEstimator`` is skipped: it wraps the user's fitted object, which must not be modified.
    """
    if isinstance(value, FrozenEstimator):
        return
    params = value.get_params(deep=False) if is_estimator(value) else value
    items = params.values() if isinstance(params, Mapping) else params
    for item in items:
        if isinstance(item, list | tuple | Mapping):
            yield from iter_children(item)
        elif is_estimator(item) and not isinstance(item, FrozenEstimator):
            yield item


def iter_estimators(model: Any) -> Iterator[Any]:
    """Yield ``model``, and recursively the estimators among its parameters."""
    if not isinstance(model, FrozenEstimator):
        yield model
        for child in iter_children(model):
            yield from iter_estimators(child)


def iter_fitted_estimators(model: Any) -> Iterator[Any]:
    """Yield the items of ``iter_estimators``, and the fitted clones in meta-estimators."""
    for estimator in iter_estimators(model):
        yield estimator
        for name in ("estimator_", "estimators_", "classifier_"):
            fitted = vars(estimator).get(name)  # a property may raise if it is not fitted
            for child in fitted if isinstance(fitted, list) else [fitted]:
                if is_estimator(child):
                    yield from iter_fitted_estimators(child)
