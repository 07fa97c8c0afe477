"""The base of meta-classifiers that fit another classifier on a resampled training set."""

import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated, Any, Self, cast

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline as SklearnPipeline

from sktime_flare._base.constraints import Rule
from sktime_flare._base.parameters import estimator
from sktime_flare._base.provenance import register_provenance
from sktime_flare._base.seeding import seed_estimators
from sktime_flare._compat.group_cv import SEARCH_CLASSES
from sktime_flare._compat.metadata_routing import reject_warm_start
from sktime_flare._compat.pipeline import Pipeline
from sktime_flare._utils.arrays import split_into_blocks
from sktime_flare.classification._base import CLASS_WEIGHT, BaseFlareClassifier
from sktime_flare.classification._third_party import adapt_estimator, fit_by_region
from sktime_flare.classification._training_set import (
    TrainingSet,
    adjust_priors,
    can_train_on_concatenated_array,
)
from sktime_flare.classification.compose._calibration import (
    Calibration,
    fit_probability_calibration,
    predict_held_out_regions,
    sample_each_class,
)
from sktime_flare.exceptions import FitFailedWarning

_INHERITABLE_CLASS_WEIGHT = CLASS_WEIGHT.or_one_of("inherit")
_CLASSIFIER = Rule(
    "a classifier with predict_proba",
    lambda value: hasattr(value, "predict_proba") and not isinstance(value, type),
)


@estimator
class ResamplingClassifier(BaseFlareClassifier):
    """Fits ``classifier`` on ``_resample(data)``, and calibrates it for ``data``."""

    classifier: Annotated[Any, _CLASSIFIER]
    _: KW_ONLY
    class_weight: Annotated[str | Mapping[Any, float] | None, _INHERITABLE_CLASS_WEIGHT] = "inherit"

    # The identity, which also applies to the stored models that have only `correction_`.
    smoothing_ = cast(np.ndarray | float, 0.0)
    exponent_ = 1.0

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, subclasses: Any = None
    ) -> Self:
        """Fit on raw windows.

        Parameters
        ----------
        X, y, sample_weight, groups
            As in ``BaseFlareClassifier.fit``.
        subclasses : array-like of shape (n_windows,), optional
            For ``keep_subclass_shares``: each window's flare class, as in ``data.subclasses``.
        """
        return self._fit_with_metadata(X, y, sample_weight, groups, subclasses)

    def _resample(self, data: TrainingSet, rng: np.random.Generator) -> TrainingSet:
        raise NotImplementedError

    def _get_decision_rule(self) -> tuple[Any, Any]:
        final_classifier = _get_final_classifier(self.classifier)
        class_weight, threshold = "balanced", None
        if isinstance(final_classifier, BaseFlareClassifier):
            class_weight, threshold = final_classifier._get_decision_rule()
        return (
            class_weight if self.class_weight == "inherit" else self.class_weight,
            threshold if self.threshold is None else self.threshold,
        )

    def _train(self, data: TrainingSet, rng: np.random.Generator) -> None:
        resampled = self._resample(data, rng)
        model = adapt_estimator(self.classifier)
        if self.random_state is not None:
            seed_estimators(model, int(rng.integers(2**31)))
        self.smoothing_, self.exponent_ = np.zeros((self.n_classes_, self.n_classes_)), 1.0
        self.correction_ = data.class_totals / resampled.class_totals
        self._configure_final_classifier(_get_final_classifier(model))
        if can_train_on_concatenated_array(model):
            self.classifier_ = model._fit_checked(resampled, self.classes_)
            return

        unfitted_model = clone(model)
        self.classifier_ = self._fit_on_dense_array(model, resampled)
        del resampled  # the calibration allocates further samples
        # A search is not repeated for the calibration: its selected candidate is refitted.
        selected_model = getattr(model, "best_estimator_", unfitted_model)
        if not isinstance(_get_final_classifier(selected_model), BaseFlareClassifier):
            calibration = self._calibrate(selected_model, data, rng)
            self.smoothing_, self.exponent_, self.correction_ = calibration

    def _calibrate(self, template: Any, data: TrainingSet, rng: np.random.Generator) -> Calibration:
        """Calibrate ``classifier_`` by cross-validating clones of ``template`` by region."""

        def fit_clone(subset: TrainingSet) -> Any:
            return self._fit_on_dense_array(clone(template), self._resample(subset, rng))

        try:
            rows, probabilities = predict_held_out_regions(data, fit_clone)
        except (ValueError, IndexError) as error:
            # Also if the classifier needs more data than a fold has, or has precomputed folds.
            warnings.warn(
                f"{type(self).__name__} cannot calibrate `classifier` on held-out regions, and "
                "uses the training windows, so its probabilities may be overconfident. Pass more "
                f"regions of each class. Cause: {error}",
                FitFailedWarning,
                stacklevel=2,
            )
            rows = sample_each_class(data, np.flatnonzero(data.weights > 0))
            probabilities = self.classifier_.predict_proba(data.X[rows])
        return fit_probability_calibration(data, rows, probabilities)

    def _configure_final_classifier(self, classifier: Any) -> None:
        """Pass the class weights to ``classifier``. Only this wrapper applies a threshold."""
        reject_warm_start(classifier)
        if isinstance(classifier, BaseFlareClassifier):
            class_weight, _ = self._get_decision_rule()
            overrides = {"class_weight": class_weight, "threshold": None}
            # A subclass with a custom constructor may lack either parameter.
            valid_names = overrides.keys() & classifier.get_params()
            classifier.set_params(**{name: overrides[name] for name in valid_names})

    def _fit_on_dense_array(self, model: Any, data: TrainingSet) -> Any:
        """Fit ``model`` through its public ``fit``, which requires the windows in one ndarray."""
        X = register_provenance(np.asarray(data.X), data.source)
        return fit_by_region(
            model, X, self.classes_[data.y], data.sample_weight, data.groups, data.subclasses
        )

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        if isinstance(self.classifier_, BaseFlareClassifier):
            blocks = [X]
        else:  # bound the memory use: MultiRocket, for example, has 50,000 features per window
            blocks = split_into_blocks(X, 4096)
        probabilities = np.concatenate(
            [self.classifier_.predict_proba(block) for block in blocks], dtype=float
        )
        smoothed = probabilities + np.dot(probabilities, self.smoothing_)
        return adjust_priors(smoothed**self.exponent_, self.correction_)


def _get_final_classifier(model: Any) -> Any:
    """Return the classifier at the end of any nested pipelines and searches."""
    if isinstance(model, SEARCH_CLASSES):
        return _get_final_classifier(model.estimator)
    if isinstance(model, SklearnPipeline):
        return _get_final_classifier(model[-1])
    if isinstance(model, Pipeline):
        return _get_final_classifier(model.classifier)
    return model
