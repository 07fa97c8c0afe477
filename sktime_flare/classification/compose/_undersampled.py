"""A meta-classifier that undersamples the majority classes of its training set."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._base.constraints import Flag, Positive, Seed
from sktime_flare._base.parameters import estimator
from sktime_flare.classification._svm import SummarySVMClassifier
from sktime_flare.classification._training_set import TrainingSet, draw_systematic_sample
from sktime_flare.classification.compose._base import ResamplingClassifier


@estimator
class UndersampledClassifier(ResamplingClassifier):
    """Fit a classifier on all windows of the minority class, and on a sample of the other classes.

    This lets a classifier without class weights reach a competitive true skill statistic, in a
    fraction of the training time. The sample is distributed evenly over the regions, and
    probabilities are corrected to the original class priors. A third-party classifier is calibrated
    on held-out regions, which adds two fits on half of the data each.

    Parameters
    ----------
    classifier : classifier
        Any sktime or aeon classifier. If it does not support missing values, gaps are filled and
        physical units are scaled.
    ratio : float, default=1.0
        The number of windows of each other class per minority window, limited by the class size.
    keep_subclass_shares : bool, default=False
        Preserve the training set's exact fractions of C, B and flare-quiet windows. ``fit`` then
        requires ``subclasses``, which ``compare`` and ``Forecaster.train`` pass.
    class_weight : "inherit", "balanced", dict or None, default="inherit"
        ``predict`` returns the class with the highest probability times weight. ``"inherit"``
        uses the value of ``classifier`` if that is from this package, and otherwise ``"balanced"``.
    threshold : float or str, default=None
        Overrides that rule for two classes: a probability of ``classes_[1]``, or the objective
        ``"tss"``, ``"hss"`` or ``"pod=0.9"``, which adds four cross-validation fits by region.
    random_state : int or RandomState, default=None
        Seeds the sample, and every nested estimator that has no seed.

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
    classifier_ : classifier
        The fitted copy of ``classifier``.
    correction_ : ndarray of shape (n_classes,)
        The factors that correct its probabilities to the original class priors.
    smoothing_ : ndarray of shape (n_classes, n_classes)
        Its probabilities ``p`` become ``(p + p @ smoothing_) ** exponent_ * correction_``,
        normalised. It is 0 for this package's classifiers, which are already calibrated.
    exponent_ : float
        The positive exponent in that formula; 1 for this package's classifiers.

    See Also
    --------
    AugmentedClassifier : Trains any classifier on augmented windows.

    References
    ----------
    Ahmadzadeh et al. (2021), "How to Train Your Flare Prediction Model", arXiv:2103.07542.

    Examples
    --------
    >>> import numpy as np
    >>> from sktime.classification.dummy import DummyClassifier
    >>> from sktime_flare.classification import UndersampledClassifier
    >>> X, y = np.ones((8, 1, 20)), [0] * 6 + [1] * 2
    >>> model = UndersampledClassifier(DummyClassifier()).fit(X, y)
    >>> model.predict_proba(X[:1]).round(2)
    array([[0.75, 0.25]])
    """

    def __init__(
        self,
        classifier: Any,
        *,
        ratio: Positive = 1.0,
        keep_subclass_shares: Flag = False,
        class_weight: str | Mapping[Any, float] | None = "inherit",
        threshold: float | str | None = None,
        random_state: Seed = None,
    ) -> None:
        self._store_parameters(locals())

    def _requires_subclasses(self) -> bool:
        return self.keep_subclass_shares

    def _resample(self, data: TrainingSet, rng: np.random.Generator) -> TrainingSet:
        class_counts = np.bincount(data.y, data.weights > 0)
        minority_count = class_counts.min()
        majority_count = min(self.ratio * int(minority_count), len(data.y))
        sample_sizes = np.minimum(class_counts, max(1, round(majority_count)))
        sample_sizes[class_counts.argmin()] = minority_count
        strata = data.y
        if self.keep_subclass_shares:
            if data.subclasses is None:
                raise ValueError(
                    "keep_subclass_shares=True requires the flare class of each window. Pass "
                    "subclasses=data.subclasses to fit."
                )
            subclass_names, subclass_indices = np.unique(data.subclasses, return_inverse=True)
            strata = data.y * len(subclass_names) + subclass_indices
        weights = data.weights * (sample_sizes / data.class_totals)[data.y]
        # Sorted by region within each stratum, so that the sample covers the regions evenly.
        row_order = np.lexsort((pd.factorize(data.regions)[0], strata))
        rows = draw_systematic_sample(row_order, weights, int(sample_sizes.sum()), rng)
        # The sampling has applied the weights, so they must not be applied again.
        return replace(data.take(np.sort(rows)), sample_weight=None)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        return [
            {"classifier": SummarySVMClassifier()},
            {"classifier": SummarySVMClassifier(C=1), "class_weight": None},
        ]
