"""The pipelines that ``transformer * classifier`` builds."""

from typing import Any, Self

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sktime.classification.base import BaseClassifier
from sktime.classification.compose import ClassifierPipeline
from sktime.transformations.base import BaseTransformer
from sktime.transformations.compose import TransformerPipeline

from sktime_flare._compat.metadata_routing import fit_with_metadata, reject_warm_start
from sktime_flare._compat.panels import align_to_panel, check_not_one_hot, stack_array_list
from sktime_flare._compat.sklearn import RoutedClassifierMixin, SklearnMixin


class Transformers(SklearnMixin, TransformerPipeline):
    """A product of transformers. Multiplying it by a classifier returns a ``Pipeline``."""

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, BaseClassifier):
            return Pipeline.from_product(self, other)
        product = TransformerPipeline(self.steps).__mul__(other)
        return Transformers(product.steps) if isinstance(product, TransformerPipeline) else product


class Pipeline(RoutedClassifierMixin, ClassifierPipeline):
    """sktime's classifier pipeline, with support for scikit-learn's searches.

    Examples
    --------
    >>> from sktime_flare.augmentation import Jitter
    >>> from sktime_flare.classification import SummarySVMClassifier
    >>> pipeline = Jitter() * SummarySVMClassifier()
    >>> pipeline = pipeline.set_params(Jitter__sigma=0.1, classifier__C=2.0)
    """

    _tags = {"X_inner_mtype": ["pd-multiindex", "numpy3D"]}

    @classmethod
    def from_product(cls, left: BaseTransformer, right: Any) -> Self:
        """Prepend a transformer, or a pipeline of transformers, to a classifier or a pipeline."""
        steps = list(left.steps) if isinstance(left, TransformerPipeline) else [left]
        if isinstance(right, ClassifierPipeline):
            return cls(right.classifier, [*steps, *right.transformers])
        return cls(right, steps)

    def __rmul__(self, other: Any) -> Any:
        if isinstance(other, BaseTransformer):
            return self.from_product(other, self)
        return NotImplemented

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Unlike sktime's pipeline, raise an error for unknown names."""
        for name in ("classifier", "transformers"):  # these determine the valid nested names
            if name in params:
                setattr(self, name, params.pop(name))
        self.reset()
        valid_names = self.get_params().keys()
        invalid_names = sorted(params.keys() - valid_names)
        if invalid_names:
            raise ValueError(
                f"Invalid parameters {invalid_names}. Valid parameters are {sorted(valid_names)}."
            )
        super().set_params(**params)
        # sktime updates only `_transformers`, whose items are always (name, transformer) pairs.
        self.transformers: list[Any] = [
            named_step if isinstance(original_step, tuple) else named_step[1]
            for original_step, named_step in zip(self.transformers, self._transformers, strict=True)
        ]
        return self.reset()

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, subclasses: Any = None
    ) -> Self:
        """Fit the transformers, and then the classifier, which receives the metadata."""
        y = align_to_panel(y, X, "y")
        check_not_one_hot(y)
        X = stack_array_list(X)
        with self._store_fit_metadata(X, sample_weight, groups, subclasses):
            return super().fit(X, np.asarray(y) if isinstance(y, list | tuple) else y)

    def _check_convert_X_for_predict(self, X: Any) -> Any:
        return super()._check_convert_X_for_predict(stack_array_list(X))

    def _fit(self, X: Any, y: np.ndarray) -> Self:
        reject_warm_start(self.classifier_)
        transformed = self.transformers_.fit_transform(X, y)
        fit_with_metadata(self.classifier_, transformed, y, *self._fit_metadata)
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the balanced accuracy, even if the classifier's own ``score`` is the accuracy."""
        # As lists, because scikit-learn rejects numeric labels in an array of objects.
        labels = np.asarray(align_to_panel(y, X, "y")).tolist()
        predictions = np.asarray(self.predict(X)).tolist()
        sample_weight = align_to_panel(sample_weight, X, "sample_weight")
        return float(balanced_accuracy_score(labels, predictions, sample_weight=sample_weight))
