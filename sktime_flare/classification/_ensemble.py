"""An ensemble of two logistic regressions and boosted trees, on per-channel features."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from scipy.special import log_expit, softmax

from sktime_flare._base.constraints import FRACTION_OR_ZERO, Positive, Seed
from sktime_flare._base.parameters import estimator
from sktime_flare._utils.parallel import map_chunks
from sktime_flare.classification._base import ChannelFeatureStages
from sktime_flare.classification._linear import fit_softmax
from sktime_flare.classification._preprocessing_base import PreparingClassifier
from sktime_flare.classification._training_set import (
    TrainingSet,
    accepts_concatenated_array,
    binarise_labels,
)
from sktime_flare.classification._trees import fit_forest, predict_log_odds

_MAX_WINDOWS_PER_CLASS = 20_000  # more increase the training time, but not the skill
_LOG_OFFSET = 0.003  # the logarithm of a constant series' variability must be finite
_LATEST_DIVISOR = 20  # the last 1/20 of a 12-hour window is 36 minutes
_LEVEL_DIVISOR = 6  # the last 1/6 is 2 hours
_BROAD_C = 0.01
_BROAD_FEATURE_WEIGHTS = (1, 0.3, 0.3, 0.3)  # all features but the level are penalised more
# An override of any of these can change the predictions, or make a feature depend on two channels.
_PREDICTION_METHODS = (
    "predict",
    "predict_proba",
    "decision_function",
    "_check_convert_X_for_predict",
    "_check_predict_input",
    "_predict",
    "_predict_proba",
    "_predict_labels",
    "_probabilities",
    "_fit_preparation",
    "_prepare",
    "_extract_channel_features",
    "_select_member_features",
    "_predict_from_features",
)


@estimator
class FlareEnsembleClassifier(PreparingClassifier):
    """The recommended classifier: an ensemble of three small models, for any channels.

    It averages the log-odds of a logistic regression on each channel's latest level; a strongly
    regularised one that also uses roughness, standard deviation and trend; and boosted trees on
    level and roughness, monotonic in each feature that correlates with the label. With few flaring
    regions to train on, small models with uncorrelated errors generalise best. For oscillating
    series, the latest level is uninformative, so both linear members use statistics of the entire
    window. ``class_weight`` affects only the decision rule.

    Parameters
    ----------
    C : float, default=1.0
        Multiplies the inverse regularisation strength of both linear members.
    tree_share : float, default=0.3
        The weight of the trees in the average. The linear members each have half of the remainder.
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
    drifts_ : bool
        Whether the training series drift slowly, so that their latest level is used.

    See Also
    --------
    LastValueClassifier : Logistic regression on the last values.
    SummarySVMClassifier : An SVM on summary statistics.

    References
    ----------
    Friedman (2001), "Greedy Function Approximation: A Gradient Boosting Machine".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import FlareEnsembleClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> FlareEnsembleClassifier().fit(X, [0] * 4 + [1] * 4).predict(X[[0, -1]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        C: Positive = 1.0,
        tree_share: Annotated[float, FRACTION_OR_ZERO] = 0.3,
        fill_gaps: bool = True,
        scale: bool = True,
        class_weight: str | Mapping[Any, float] | None = "balanced",
        threshold: float | str | None = None,
        random_state: Seed = None,
    ) -> None:
        self._store_parameters(locals())

    def _get_min_steps(self) -> int:
        return 2

    @accepts_concatenated_array
    def _train(self, data: TrainingSet, rng: np.random.Generator) -> None:
        self._fit_preparation(data.X)
        self.drifts_ = self._is_drifting(data.X)
        has_weight = data.weights > 0
        rows = np.concatenate(
            [
                _subsample_rows(np.flatnonzero((data.y == label) & has_weight))
                for label in range(self.n_classes_)
            ]
        )
        y = data.y[rows]
        weights = data.weights[rows] / data.weights[rows].mean()
        # The number of windows of its class that each sampled window represents.
        subsampling_factors = (
            data.class_totals / np.bincount(y, weights) / data.weights[has_weight].mean()
        )
        feature_chunks = map_chunks(
            lambda chunk: self._extract_channel_features(data.X[rows[chunk]]), data.X, len(rows)
        )
        latest_features, broad_features, tree_features = self._select_member_features(
            np.concatenate(feature_chunks)
        )

        prior_weights = weights * subsampling_factors[y]
        feature_weights = np.repeat(_BROAD_FEATURE_WEIGHTS, self.n_channels_)
        self.latest_ = fit_softmax(latest_features, y, prior_weights, self.C)
        self.broad_ = fit_softmax(
            broad_features, y, prior_weights, self.C * _BROAD_C, feature_weights
        )
        self.forests_ = [
            fit_forest(tree_features, target, weights, rng) for target in binarise_labels(y)
        ]
        self.forest_offset_ = np.log(subsampling_factors)

    def _extract_channel_features(self, X: np.ndarray) -> np.ndarray:
        """Return five features of each channel, which depend on no other channel."""
        series = self._prepare(X)
        level = _compute_trailing_mean(series, _LEVEL_DIVISOR if self.drifts_ else 1)
        log_roughness = np.log(np.abs(np.diff(series)).mean(axis=2) + _LOG_OFFSET)
        log_std = np.log(series.std(axis=2) + _LOG_OFFSET)
        trend = series @ np.linspace(-1, 1, series.shape[2])
        latest_level = _compute_trailing_mean(series, _LATEST_DIVISOR)
        return np.dstack([level, log_roughness, log_std, trend, latest_level])

    def _select_member_features(
        self, features: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the feature matrices for ``latest_``, ``broad_`` and ``forests_``."""
        broad_features = features[..., :4].transpose(0, 2, 1).reshape(len(features), -1)
        latest_features = features[..., 4] if self.drifts_ else broad_features
        tree_features = broad_features[:, : 2 * self.n_channels_]  # level and roughness
        return latest_features, broad_features, tree_features

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        def predict_chunk(rows: slice) -> np.ndarray:
            return self._predict_from_features(self._extract_channel_features(X[rows]))

        return np.concatenate(map_chunks(predict_chunk, X))

    def _predict_from_features(self, features: np.ndarray) -> np.ndarray:
        latest_features, broad_features, tree_features = self._select_member_features(features)
        linear_members = [(latest_features, *self.latest_), (broad_features, *self.broad_)]
        linear_logits = np.mean(
            [inputs @ coef + intercept for inputs, coef, intercept in linear_members], axis=0
        )
        tree_log_odds = np.column_stack(
            [predict_log_odds(forest, tree_features) for forest in self.forests_]
        )
        if self.n_classes_ <= 2:  # the only forest predicts class 1
            tree_log_odds = tree_log_odds * [-1, 1]
        tree_logits = log_expit(tree_log_odds) + self.forest_offset_
        logits = (1 - self.tree_share) * linear_logits + self.tree_share * tree_logits
        return softmax(logits, axis=1)

    def _get_channel_feature_stages(self) -> ChannelFeatureStages | None:
        overrides_prediction = any(
            getattr(type(self), name, None) is not getattr(FlareEnsembleClassifier, name, None)
            for name in _PREDICTION_METHODS
        )
        if overrides_prediction:
            return None
        return ChannelFeatureStages(self._extract_channel_features, self._predict_from_features)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        return [{}, {"C": 10.0, "tree_share": 0.5, "class_weight": None}]


def _compute_trailing_mean(series: np.ndarray, divisor: int) -> np.ndarray:
    """Return the mean of the last ``1 / divisor`` of the steps."""
    n_steps = max(1, series.shape[2] // divisor)
    return series[..., -n_steps:].mean(axis=2)


def _subsample_rows(rows: np.ndarray) -> np.ndarray:
    """Return at most ``_MAX_WINDOWS_PER_CLASS`` evenly spaced items of ``rows``."""
    sample_size = min(len(rows), _MAX_WINDOWS_PER_CLASS)
    return rows[np.linspace(0, len(rows) - 1, sample_size).round().astype(int)]
