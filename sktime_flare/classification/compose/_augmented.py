"""A meta-classifier that augments its training set."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np

from sktime_flare._base.constraints import Flag, Rule, Seed, require_integer, require_sequence_of
from sktime_flare._base.parameters import estimator
from sktime_flare._utils.concatenated_array import ConcatenatedArray
from sktime_flare.augmentation import BaseAugmenter, Jitter, Scaling
from sktime_flare.augmentation._base import AUGMENTER
from sktime_flare.classification._svm import SummarySVMClassifier
from sktime_flare.classification._training_set import TrainingSet
from sktime_flare.classification.compose._base import ResamplingClassifier

_AUGMENTERS = Rule(
    f"{AUGMENTER.allowed}, or a list of them",
    lambda value: AUGMENTER.holds(value) or require_sequence_of(AUGMENTER).holds(value),
)


@estimator
class AugmentedClassifier(ResamplingClassifier):
    """Fit a classifier on augmented windows, and predict on unmodified windows.

    A copy has the label, region and weight of its original, and probabilities are corrected to the
    original class priors. A third-party classifier is calibrated on held-out regions, which adds
    two fits on half of the data each.

    Parameters
    ----------
    classifier : classifier
        Any sktime classifier. If it does not support missing values, gaps are filled and physical
        units are scaled, after augmentation.
    augmenter : augmenter or list of augmenters
        Each augmenter in a list creates separate copies. To apply them in sequence, pass ``a * b``.
    keep_original : bool, default=True
        Append the copies to the originals (the paper's third experiment), or replace the originals
        (its second).
    n_copies : int, default=1
        The number of copies per augmenter, at most 1,000.
    minority_only : bool, default=False
        Augment only the minority class, and retain the windows of other classes unchanged.
    class_weight : "inherit", "balanced", dict or None, default="inherit"
        ``predict`` returns the class with the highest probability times weight. ``"inherit"``
        uses the value of ``classifier`` if that is from this package, and otherwise ``"balanced"``.
    threshold : float or str, default=None
        Overrides that rule for two classes: a probability of ``classes_[1]``, or the objective
        ``"tss"``, ``"hss"`` or ``"pod=0.9"``, which adds four cross-validation fits by region.
    random_state : int or RandomState, default=None
        Seeds the augmentation, and every nested estimator that has no seed.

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
    UndersampledClassifier : Trains any classifier on a balanced sample.
    Jitter : Adds noise to each value.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Iwana and Uchida (2021), "An empirical survey of data augmentation for time series
    classification with neural networks".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.augmentation import Jitter
    >>> from sktime_flare.classification import AugmentedClassifier, SummarySVMClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> model = AugmentedClassifier(SummarySVMClassifier(), Jitter(), random_state=0)
    >>> model.fit(X, [0] * 4 + [1] * 4).predict(X[[0, -1]])
    array([0, 1])
    """

    def __init__(
        self,
        classifier: Any,
        augmenter: Annotated[BaseAugmenter | Sequence[BaseAugmenter], _AUGMENTERS],
        keep_original: Flag = True,
        n_copies: Annotated[int, require_integer(1, 1000)] = 1,
        minority_only: Flag = False,
        *,
        class_weight: str | Mapping[Any, float] | None = "inherit",
        threshold: float | str | None = None,
        random_state: Seed = None,
    ) -> None:
        self._store_parameters(locals())

    def _resample(self, data: TrainingSet, rng: np.random.Generator) -> TrainingSet:
        augmenters = (
            [self.augmenter] if isinstance(self.augmenter, BaseAugmenter) else self.augmenter
        )
        is_augmented = np.full(len(data.y), True)
        if self.minority_only:
            is_augmented = data.y == np.bincount(data.y).argmin()
        source_windows = data.X if is_augmented.all() else data.X[is_augmented]
        copies = []
        for copy_index, augmenter in enumerate(list(augmenters) * self.n_copies):
            augmenter._check_parameters()
            seed = augmenter._resolve_seed(int(rng.integers(2**31)))
            copies.append(augmenter._augment_seeded(source_windows, [seed, copy_index]))

        is_retained = ~is_augmented | self.keep_original
        retained_windows = data.X if self.keep_original else data.X[is_retained]
        copied_rows = np.tile(np.flatnonzero(is_augmented), len(copies))
        rows = np.append(np.flatnonzero(is_retained), copied_rows)
        return data.take(rows, ConcatenatedArray([retained_windows, *copies]))

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        from sktime.classification.dummy import DummyClassifier

        return [
            {"classifier": SummarySVMClassifier(), "augmenter": Jitter()},
            {
                "classifier": DummyClassifier(),
                "augmenter": [Jitter(), Scaling()],
                "minority_only": True,
            },
        ]
