"""Logistic regression on the last step of a window."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import softmax

from sktime_flare._base.constraints import Positive, Seed
from sktime_flare._base.parameters import estimator
from sktime_flare.classification._linear import fit_softmax
from sktime_flare.classification._preprocessing_base import PreparingClassifier
from sktime_flare.classification._training_set import TrainingSet, accepts_concatenated_array


@estimator
class LastValueClassifier(PreparingClassifier):
    """Logistic regression on the last value of each channel.

    It is the recommended model for ``load_disc``, whose channels already aggregate the history at
    each step. On other data it is a baseline for the skill that the earlier steps add.

    Parameters
    ----------
    C : float, default=1.0
        The inverse regularisation strength, for standardised values.
    fill_gaps : bool, default=True
        Interpolate missing values, with a ``GapFiller`` that is fitted on the training set.
    scale : bool, default=True
        Standardise each channel, with a ``ChannelScaler`` that is fitted on the training set.
    class_weight : "balanced", dict or None, default="balanced"
        ``predict`` returns the class with the highest probability times weight. ``"balanced"``
        optimises the true skill statistic (TSS), and None the accuracy. Training is unweighted.
    threshold : float or str, default=None
        Overrides that rule for two classes: a probability of ``classes_[1]``, or the objective
        ``"tss"``, ``"hss"`` or ``"pod=0.9"``, which adds four cross-validation fits by region.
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
    coef_ : ndarray of shape (n_channels, n_classes)
        The softmax coefficients of the scaled last values.
    intercept_ : ndarray of shape (n_classes,)
        The intercepts.

    See Also
    --------
    FlareEnsembleClassifier : The recommended model for regions.

    References
    ----------
    Hastie, Tibshirani and Friedman (2009), "The Elements of Statistical Learning", section 4.4.

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import LastValueClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> LastValueClassifier().fit(X, [0] * 4 + [1] * 4).predict(X[[0, -1]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        C: Positive = 1.0,
        fill_gaps: bool = True,
        scale: bool = True,
        class_weight: str | Mapping[Any, float] | None = "balanced",
        threshold: float | str | None = None,
        random_state: Seed = None,
    ) -> None:
        self._store_parameters(locals())

    @accepts_concatenated_array
    def _train(self, data: TrainingSet, rng: np.random.Generator) -> None:
        self._fit_preparation(data.X)
        last_values = self._extract_last_values(data.X)
        self.coef_, self.intercept_ = fit_softmax(last_values, data.y, data.weights, self.C)

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        return softmax(self._extract_last_values(X) @ self.coef_ + self.intercept_, axis=1)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        return [{}, {"C": 10.0, "class_weight": None}]
