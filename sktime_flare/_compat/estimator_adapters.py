"""Adapt sktime and aeon estimators to raw windows and to scikit-learn's meta-estimators."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sktime.classification.base import BaseClassifier
from sktime.classification.compose import ClassifierPipeline, SklearnClassifierPipeline
from sktime.transformations.base import BaseTransformer

from sktime_flare._compat.estimator_traversal import is_estimator, iter_children, iter_estimators
from sktime_flare._compat.metadata_routing import fit_with_metadata
from sktime_flare._compat.pipeline import Pipeline
from sktime_flare._compat.sklearn import SklearnMixin

_AEON_MODULES = {
    "BaseClassifier": "aeon.classification",
    "ClassifierPipeline": "aeon.classification.compose",
    "BaseCollectionTransformer": "aeon.transformations.collection",
}


class PreprocessingRequirements(NamedTuple):
    """The preprocessing steps that a third-party estimator requires."""

    fill_gaps: bool
    scale: bool
    concatenate_channels: bool


# Fits on the training windows, and returns a function that preprocesses any windows.
type PreprocessorFactory = Callable[[Any, PreprocessingRequirements], Callable[[Any], Any]]


class EstimatorAdapter(SklearnMixin):
    """Wraps a third-party estimator, and exposes its parameters under the same names.

    If the estimator does not support missing values, gaps are filled, and for a classifier physical
    units are scaled. For a univariate classifier, the channels are concatenated. For a pipeline,
    whose transformers may depend on the units and channels, only gaps are filled.
    """

    def __init__(self, estimator: Any, preprocessor_factory: PreprocessorFactory) -> None:
        self.estimator = estimator
        self.preprocessor_factory = preprocessor_factory

    def __sklearn_clone__(self) -> Self:
        return type(self)(clone(self.estimator), self.preprocessor_factory)

    def clone(self) -> Self:
        return self.__sklearn_clone__()

    def get_tag(self, *args: Any, **kwargs: Any) -> Any:
        return self.estimator.get_tag(*args, **kwargs)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return self.estimator.get_params(deep=deep)

    def set_params(self, **params: Any) -> Self:
        self.estimator.set_params(**params)
        return self

    @property
    def is_fitted(self) -> bool:
        return self.estimator.is_fitted

    def __repr__(self) -> str:
        return repr(self.estimator)

    def _fit_preprocessor(self, X: Any, *, is_standalone_classifier: bool) -> Any:
        """Fit the preprocessing that the estimator's tags require, and return the processed X."""
        fill_gaps = not self.get_tag("capability:missing_values")
        requirements = PreprocessingRequirements(
            fill_gaps=fill_gaps,
            scale=fill_gaps and is_standalone_classifier,
            concatenate_channels=(
                is_standalone_classifier and not self.get_tag("capability:multivariate")
            ),
        )
        self.prepare_ = self.preprocessor_factory(X, requirements)
        return self.prepare_(X)


class ClassifierAdapter(EstimatorAdapter):
    def fit(self, X: Any, y: np.ndarray, sample_weight: Any = None) -> Self:
        pipeline_classes = (
            ClassifierPipeline,
            SklearnClassifierPipeline,
            *_get_aeon_classes("ClassifierPipeline"),
        )
        contains_pipeline = any(
            isinstance(estimator, pipeline_classes) for estimator in iter_estimators(self.estimator)
        )
        preprocessed = self._fit_preprocessor(X, is_standalone_classifier=not contains_pipeline)
        self.estimator_ = fit_with_metadata(self.estimator, preprocessed, y, sample_weight)
        self.classes_ = self.estimator.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator.predict(self.prepare_(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator.predict_proba(self.prepare_(X))

    def score(self, X: Any, y: np.ndarray) -> float:
        return self.estimator.score(self.prepare_(X), y)


class TransformerAdapter(EstimatorAdapter):
    def fit(self, X: Any, y: Any = None) -> Self:
        preprocessed = self._fit_preprocessor(X, is_standalone_classifier=False)
        self.estimator.fit(preprocessed, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        preprocessed = self._fit_preprocessor(X, is_standalone_classifier=False)
        return self.estimator.fit_transform(preprocessed, y)

    def transform(self, X: Any) -> Any:
        return self.estimator.transform(self.prepare_(X))


def insert_adapters(model: Any, factory: PreprocessorFactory) -> Any:
    """Return an unfitted copy of ``model``, with an adapter for each third-party estimator."""
    if isinstance(model, list | tuple):
        return type(model)(insert_adapters(item, factory) for item in model)
    if isinstance(model, dict):
        return {key: insert_adapters(value, factory) for key, value in model.items()}
    if not is_estimator(model) or isinstance(model, FrozenEstimator):
        return model
    if isinstance(model, Pipeline):
        return Pipeline(insert_adapters(model.classifier, factory), clone(model).transformers)
    cloned = clone(model)
    if isinstance(model, SklearnMixin) or cloned is model:
        return cloned
    if isinstance(model, (BaseClassifier, *_get_aeon_classes("BaseClassifier"))):
        return ClassifierAdapter(cloned, factory)
    if isinstance(model, (BaseTransformer, *_get_aeon_classes("BaseCollectionTransformer"))):
        return TransformerAdapter(cloned, factory)
    adapted_params = {
        name: insert_adapters(value, factory)
        for name, value in cloned.get_params(deep=False).items()
        if _contains_estimator(value)
    }
    return cloned.set_params(**adapted_params)


def _contains_estimator(value: Any) -> bool:
    return next(iter_children([value]), None) is not None


def _get_aeon_classes(name: str) -> list[type]:
    """Return aeon's class ``name``, or no class if it is not imported and so has no instances."""
    module = sys.modules.get(_AEON_MODULES[name])
    return [getattr(module, name)] if module else []
