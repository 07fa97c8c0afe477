"""The base of all classifiers: input validation, class weights and the decision rule."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY
from typing import Annotated, Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score
from sktime.classification.base import BaseClassifier
from sktime.transformations.base import BaseTransformer

from sktime_flare._base import panel
from sktime_flare._base.constraints import POSITIVE, Rule, Seed, is_number
from sktime_flare._base.parameters import ParameterValidationMixin, estimator
from sktime_flare._base.provenance import get_provenance
from sktime_flare._base.range_validation import compute_channel_ranges
from sktime_flare._base.seeding import resolve_seed
from sktime_flare._compat.panels import align_to_panel, check_not_one_hot, stack_array_list
from sktime_flare._compat.pipeline import Pipeline
from sktime_flare._compat.sklearn import RoutedClassifierMixin
from sktime_flare._compat.sktime import ClassifierHooks, mark_fitted
from sktime_flare.classification._threshold import THRESHOLD, find_threshold
from sktime_flare.classification._training_set import (
    TrainingSet,
    check_per_window_values,
    check_sample_weight,
    compute_class_weights,
    has_mismatched_labels,
)
from sktime_flare.metrics._scores import as_labels

CLASS_WEIGHT = Rule(
    "a dict from label to a weight above 0",
    lambda value: isinstance(value, Mapping) and all(map(POSITIVE.holds, value.values())),
).or_one_of("balanced", None)


class ChannelFeatureStages(NamedTuple):
    """The two stages of a prediction whose features each depend on only one channel."""

    extract_features: Callable[[np.ndarray], np.ndarray]  # returns (windows, channels, features)
    predict_from_features: Callable[[np.ndarray], np.ndarray]  # returns probabilities


@estimator
class BaseFlareClassifier(
    ParameterValidationMixin, RoutedClassifierMixin, ClassifierHooks, BaseClassifier
):
    """The base of all classifiers. A subclass implements ``_train`` and ``_probabilities``.

    ``predict_proba`` returns probabilities for the original class priors, regardless of any
    rebalancing in training. ``predict`` returns the class with the highest probability times
    class weight.

    Parameters
    ----------
    class_weight : "balanced", dict or None, default="balanced"
        ``"balanced"`` optimises the true skill statistic (TSS). ``None`` trains unweighted and
        optimises the accuracy.
    threshold : float or str, default=None
        Overrides the rule of ``predict`` for two classes. A number is the minimum probability at
        which ``classes_[1]`` is predicted; unless its label is 1, that must be the minority class.
        ``"tss"`` and ``"hss"`` optimise that score, and ``"pod=0.9"`` targets that detection rate
        for the minority class. These three add four cross-validation fits by region.
    random_state : int or RandomState, default=None
        The seed. Fits with the same seed are reproducible.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    class_weight_ : ndarray of shape (n_classes,)
        The weight of each class.
    threshold_ : float or None
        The resolved ``threshold``, or None if the class weights determine the prediction.
    channel_ranges_ : ndarray of shape (n_channels, 5 + n_channels)
        Each channel's magnitudes in training. Windows far outside them raise an error.

    See Also
    --------
    BaseNetworkClassifier : The base of a network with additional parameters.
    FlareEnsembleClassifier : The recommended model for regions.

    References
    ----------
    Ahmadzadeh et al. (2021), "How to Train Your Flare Prediction Model", arXiv:2103.07542.
    """

    _: KW_ONLY
    class_weight: Annotated[str | Mapping[Any, float] | None, CLASS_WEIGHT] = "balanced"
    threshold: Annotated[float | str | None, THRESHOLD] = None
    random_state: Seed = None

    _tags = {
        "authors": "sktime-flare developers",
        "maintainers": "sktime-flare developers",
        "X_inner_mtype": ["pd-multiindex", "numpy3D"],
        "capability:multivariate": True,
        "capability:missing_values": True,
        "capability:predict_proba": True,
        "capability:class_weight": True,
        "capability:categorical_in_X": False,
        "capability:random_state": True,
        "property:randomness": "derandomized",
    }
    # None inside another classifier, which validates the input for its nested estimators.
    channel_ranges_ = cast(np.ndarray | None, None)

    def _train(self, data: TrainingSet, rng: np.random.Generator) -> None:
        """Fit on validated data, for the class weights in ``class_weight_``."""
        raise NotImplementedError

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        """Return the probabilities of validated windows, for the original class priors."""
        raise NotImplementedError

    def _get_min_steps(self) -> int:
        return 1

    def _get_decision_rule(self) -> tuple[Any, Any]:
        """Return the effective ``class_weight`` and ``threshold``."""
        return self.class_weight, self.threshold

    def _get_channel_feature_stages(self) -> ChannelFeatureStages | None:
        """Return the stages of ``_probabilities``, or None if it has no per-channel features."""
        return None

    def _uses_warm_start(self) -> bool:
        """Return whether ``fit`` resumes from the previous fit."""
        return False

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit on raw windows.

        Parameters
        ----------
        X : ndarray of shape (n_windows, n_channels, n_steps), or an sktime panel
            NaN marks gaps.
        y : array-like of shape (n_windows,)
        sample_weight : array-like of shape (n_windows,), optional
        groups : array-like of shape (n_windows,), optional
            Each window's region, for any validation split inside ``fit``. By default, contiguous
            blocks of windows are the groups.
        """
        return self._fit_with_metadata(X, y, sample_weight, groups, None)

    def _fit_with_metadata(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, subclasses: Any
    ) -> Self:
        self._check_parameters()
        X = stack_array_list(X)
        y = align_to_panel(y, X, "y")
        check_not_one_hot(y)
        has_metadata = sample_weight is not None or groups is not None
        if np.ndim(y) == 1:
            y = np.asarray(y)
            is_missing = pd.isna(y)
            if is_missing.any():
                raise ValueError(
                    f"y contains missing labels, first at index {is_missing.argmax()}. "
                    "Drop those windows before fitting."
                )
        elif np.ndim(y) == 0 or (np.shape(y)[1] > 1 and has_metadata):
            raise ValueError(f"y must have one label per window, got the shape {np.shape(y)}.")
        with self._store_fit_metadata(X, sample_weight, groups, subclasses):
            return super().fit(X, y)

    def _fit(self, X: panel.Panel, y: np.ndarray) -> Self:
        values = panel.check_training_shape(X, self._get_min_steps(), self)
        self.channel_ranges_ = compute_channel_ranges(values)
        self.column_names_ = panel.get_column_names(X)
        sample_weight, groups, subclasses = self._fit_metadata
        data = TrainingSet(
            X=values,
            y=np.searchsorted(self.classes_, y),
            sample_weight=check_sample_weight(sample_weight, len(y)),
            groups=check_per_window_values("groups", groups, len(y)),
            source=get_provenance(X),
            subclasses=check_per_window_values("subclasses", subclasses, len(y)),
        )
        return self._fit_training_set(data)

    def _fit_checked(self, data: TrainingSet, classes: np.ndarray) -> Self:
        """Fit on data that an enclosing classifier has already validated."""
        self._check_parameters()
        panel.check_length(data.X.shape[2], self._get_min_steps(), self)
        self.classes_ = classes
        self.n_classes_ = len(classes)
        self.column_names_ = None
        mark_fitted(self._fit_training_set(data))
        return self

    def _fit_training_set(self, data: TrainingSet) -> Self:
        _, self.n_channels_, self.n_steps_ = data.X.shape
        class_weight, threshold = self._get_decision_rule()
        self._check_classes(data, class_weight, threshold)
        self.class_weight_ = compute_class_weights(class_weight, self.classes_, data.class_totals)
        if isinstance(threshold, str):
            threshold = find_threshold(threshold, data, self._fit_predict_fold)
        self.threshold_ = threshold
        self._train(data, np.random.default_rng(resolve_seed(self.random_state)))
        return self

    def _check_classes(self, data: TrainingSet, class_weight: Any, threshold: Any) -> None:
        labels = self.classes_.tolist()
        class_totals = data.class_totals
        if self.classes_.dtype.kind == "f" and (self.classes_ % 1).any():
            non_integer = next(label for label in labels if label % 1)
            raise ValueError(
                "y must contain class labels such as 0 and 1, got the non-integer value "
                f"{non_integer}."
            )
        if not class_totals.all():
            raise ValueError(
                "`sample_weight` must have a positive sum in each class, but is 0 for all of class "
                f"{labels[class_totals.argmin()]!r}."
            )
        if isinstance(class_weight, Mapping) and has_mismatched_labels(class_weight, labels):
            raise ValueError(
                f"`class_weight` has the keys {list(class_weight)}, but the labels are {labels}."
            )
        if threshold is not None and len(labels) > 2:
            raise ValueError(
                f"threshold={threshold!r} requires two classes, but y has {len(labels)}."
            )
        is_last_class_event = labels[-1] == 1 or class_totals[-1] < class_totals[0]
        if is_number(threshold) and threshold != 0.5 and not is_last_class_event:
            raise ValueError(
                f"threshold={threshold} would apply to {labels[1]!r}, the last label in sorted "
                "order, which is not the minority class. Encode the event as 1, as in "
                f"y == {labels[0]!r}."
            )

    def _fit_predict_fold(self, train: TrainingSet, X: np.ndarray) -> np.ndarray:
        """Fit a clone on ``train``, and return its probabilities of class 1 for ``X``."""
        model = self._clone_unfitted()
        model.threshold = 0.5  # prevents a recursive threshold search
        return model._fit_checked(train, self.classes_).predict_proba(X)[:, 1]

    def _clone_unfitted(self) -> Self:
        return self.clone()

    def _check_predict_input(self, X: panel.Panel) -> np.ndarray:
        return panel.check_matches_training(
            X, self.n_channels_, self.n_steps_, self.column_names_, self.channel_ranges_
        )

    def _predict_proba(self, X: panel.Panel) -> np.ndarray:
        values = self._check_predict_input(X)
        probabilities = self._probabilities(values)
        is_nan = np.isnan(probabilities)
        if is_nan.any():
            raise ValueError(
                f"The model overflowed on window {is_nan.any(axis=1).argmax()} of X. "
                "Pass values in the units of the training data."
            )
        return probabilities

    def _predict(self, X: panel.Panel) -> np.ndarray:
        return self._predict_labels(self._predict_proba(X))

    def _predict_labels(self, probabilities: np.ndarray) -> np.ndarray:
        if self.threshold_ is None:
            return self.classes_[(probabilities * self.class_weight_).argmax(axis=1)]
        return self.classes_[(probabilities[:, 1] >= self.threshold_).astype(int)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the balanced accuracy: the mean recall of the classes in ``y``.

        It is independent of ``class_weight``, so a search can compare that parameter's values. For
        two classes it equals (TSS + 1) / 2.
        """
        labels = as_labels(align_to_panel(y, X, "y"), "y")
        sample_weight = align_to_panel(sample_weight, X, "sample_weight")
        sample_weight = check_sample_weight(sample_weight, len(labels))
        classes, class_indices = np.unique(labels, return_inverse=True)
        class_totals = np.bincount(class_indices, sample_weight)
        weights = compute_class_weights("balanced", classes, class_totals)[class_indices]
        if sample_weight is not None:
            weights = weights * sample_weight
        predictions = as_labels(self.predict(X), "y")
        return float(accuracy_score(labels, predictions, sample_weight=weights))

    def __rmul__(self, other: Any) -> Any:
        if isinstance(other, BaseTransformer):
            return Pipeline.from_product(other, self)
        return super().__rmul__(other)
