"""A support vector machine on summary statistics or other features of the windows."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from sktime_flare._base.constraints import (
    POSITIVE,
    NonNegative,
    Positive,
    Rule,
    Seed,
    require_integer,
    require_one_of,
)
from sktime_flare._base.parameters import estimator
from sktime_flare._base.seeding import seed_estimators
from sktime_flare._utils.arrays import split_into_blocks
from sktime_flare._utils.parallel import get_thread_count, map_chunks
from sktime_flare.classification._linear import compute_correlations, fit_calibration
from sktime_flare.classification._preprocessing_base import PreparingClassifier
from sktime_flare.classification._training_set import (
    TrainingSet,
    accepts_concatenated_array,
    binarise_labels,
    draw_weighted_sample,
)
from sktime_flare.features._statistics import compute_statistics
from sktime_flare.features._tsfresh import iter_tsfresh_features
from sktime_flare.preprocessing import ChannelScaler

_GAMMA_FACTORS = {"scale": 1.0, "wide": 0.03}  # multiples of 1 / n_features
_CLASS_WEIGHT_EXPONENT = 0.6  # tempers the class weights of one of the two SVMs
_TRANSFORMER = Rule("a transformer", lambda value: hasattr(value, "fit_transform"))


@estimator
class SummarySVMClassifier(PreparingClassifier):
    """The paper's baseline: a support vector machine (SVM) on 43 statistics of each channel.

    The features are standardised, and Platt scaling converts the SVM's scores to probabilities. A
    score ranks windows well only near its decision boundary, so with unequal class weights two SVMs
    are fitted: one with those weights and one with tempered weights. More than two classes are
    fitted one-vs-rest.

    Parameters
    ----------
    features : "summary", "tsfresh" or a transformer, default="summary"
        ``"tsfresh"`` computes tsfresh's 779 efficient features of each channel. That takes minutes
        on large data, so it uses all cores and shows a progress bar. A transformer receives the
        filled and scaled windows, and must return one row per window.
    C : float, default=4.0
        The cost of a training error: the inverse regularisation strength.
    kernel : {"rbf", "linear"}, default="rbf"
        As in scikit-learn's ``SVC``.
    gamma : float, "scale" or "wide", default="wide"
        ``"scale"`` is 1 / n_features, as in scikit-learn, and ``"wide"`` 0.03 times that.
    emphasis : float, default=1.5
        Each feature is weighted by its correlation with the label, raised to this exponent. Most
        statistics are noise, which would dominate the kernel. With 0, all weights are equal.
    max_samples : int or None, default=10000
        An SVM's training time is quadratic in the number of windows, so a larger training set is
        replaced by a sample of this size, drawn according to the class and sample weights.
    fill_gaps : bool, default=True
        Interpolate missing values, with a ``GapFiller`` that is fitted on the training set.
    scale : bool, default=True
        Standardise each channel, with a ``ChannelScaler`` that is fitted on the training set.
    class_weight : "balanced", dict or None, default="balanced"
        ``predict`` returns the class with the highest probability times weight. ``"balanced"``
        optimises the true skill statistic (TSS), and None the accuracy.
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
    support_vectors_ : ndarray of shape (n_vectors, n_features)
        The standardised and weighted features of the support vectors.
    relevance_ : ndarray of shape (n_features,)
        The feature weights, which ``emphasis`` controls.

    See Also
    --------
    SummaryStatistics : The 43 statistics of each channel.
    FlareEnsembleClassifier : The recommended model for regions.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Bobra and Couvidat (2015), "Solar Flare Prediction Using SDO/HMI Vector Magnetic Field Data with
    a Machine-learning Algorithm".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import SummarySVMClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> SummarySVMClassifier().fit(X, ["quiet"] * 4 + ["flare"] * 4).predict(X[[0, -1]]).tolist()
    ['quiet', 'flare']
    """

    def __init__(
        self,
        features: Annotated[Any, _TRANSFORMER.or_one_of("summary", "tsfresh")] = "summary",
        *,
        C: Positive = 4.0,
        kernel: Annotated[str, require_one_of("rbf", "linear")] = "rbf",
        gamma: Annotated[float | str, POSITIVE.or_one_of(*_GAMMA_FACTORS)] = "wide",
        emphasis: NonNegative = 1.5,
        max_samples: Annotated[int | None, require_integer(2).or_one_of(None)] = 10000,
        fill_gaps: bool = True,
        scale: bool = True,
        class_weight: str | Mapping[Any, float] | None = "balanced",
        threshold: float | str | None = None,
        random_state: Seed = None,
    ) -> None:
        self._store_parameters(locals())

    def _get_min_steps(self) -> int:
        return 3

    @accepts_concatenated_array
    def _train(self, data: TrainingSet, rng: np.random.Generator) -> None:
        self._fit_preparation(data.X)
        rows, weights = self._sample_rows(data, rng)
        y = data.y[rows]
        targets = binarise_labels(y)
        features = self._fit_features(data.X[rows], y, rng)

        correlations = [compute_correlations(features, target, weights) for target in targets]
        relevance = (np.abs(correlations).max(axis=0) + 1e-9) ** self.emphasis
        self.relevance_ = relevance / np.sqrt(np.mean(relevance**2))
        features *= self.relevance_
        if isinstance(self.gamma, str):
            self.gamma_ = _GAMMA_FACTORS[self.gamma] / features.shape[1]
        else:
            self.gamma_ = self.gamma

        # An SVM's score ranks windows well only near its decision boundary, so fit one with the
        # tempered and one with the full class weights.
        weightings = [weights]
        if np.ptp(self.class_weight_) > 0.1 * self.class_weight_.max():
            weightings.append(weights * self.class_weight_[y] ** (1 - _CLASS_WEIGHT_EXPONENT))
        self._fit_svms(features, targets, weightings)
        margins = np.concatenate(
            [self._compute_margins(block) for block in split_into_blocks(features)]
        )
        self.coef_, self.intercept_ = fit_calibration(margins, y, weights, data.class_totals)

    def _fit_svms(
        self, features: np.ndarray, targets: list[np.ndarray], weightings: list[np.ndarray]
    ) -> None:
        """Fit an SVM for each target and weighting, and merge their support vectors."""
        template = SVC(C=self.C, kernel=self.kernel, gamma=self.gamma_, random_state=0)
        with ThreadPoolExecutor(get_thread_count()) as pool:
            futures = [
                pool.submit(clone(template).fit, features, target, weights / weights.mean())
                for target in targets
                for weights in weightings
            ]
        dual_coef = np.zeros((len(features), len(futures)))
        for column, future in enumerate(futures):
            svm = future.result()
            dual_coef[svm.support_, column] = svm.dual_coef_[0]
        is_support_vector = dual_coef.any(axis=1)
        self.support_vectors_ = features[is_support_vector]
        self.dual_coef_ = dual_coef[is_support_vector]

    def _sample_rows(
        self, data: TrainingSet, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows to train on, and their weights, including the tempered class weights."""
        weights = data.weights * self.class_weight_[data.y] ** _CLASS_WEIGHT_EXPONENT
        if self.max_samples is not None and np.count_nonzero(weights) > self.max_samples:
            sample = draw_weighted_sample(data.y, weights, self.max_samples, rng)
            weights = np.bincount(sample, minlength=len(weights))
            class_counts = np.bincount(data.y, weights)
            if not class_counts.all():
                missing_label = self.classes_.tolist()[class_counts.argmin()]
                raise ValueError(
                    f"The sample of max_samples={self.max_samples} windows contains none of class "
                    f"{missing_label!r}. Increase `max_samples`, or use class_weight='balanced'."
                )
        rows = np.flatnonzero(weights)
        return rows, weights[rows]

    def _fit_features(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Fit the feature extraction and its scaler, and return the standardised features."""
        self.transformer_ = None
        if isinstance(self.features, str):
            features = np.concatenate(list(self._iter_feature_blocks(X)))
        else:
            self.transformer_ = seed_estimators(clone(self.features), int(rng.integers(2**31)))
            transformed = self.transformer_.fit_transform(self._prepare(X), y)
            features = _to_feature_matrix(transformed, len(X))
        self.feature_scaler_ = ChannelScaler()._fit_checked(features[:, :, None])
        return self._standardise_features(features)

    def _iter_feature_blocks(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """Return an iterator over the features of blocks of windows, to bound the memory use."""
        if isinstance(self.features, str) and self.features == "tsfresh":
            is_old_model = hasattr(self, "uses_tsfresh_0_21_")  # set by the migration
            blocks = iter_tsfresh_features(X, self._prepare, as_version_0_21=is_old_model)
            return (_to_feature_matrix(block, len(block)) for block in blocks)
        return map(self._extract_features, split_into_blocks(X))

    def _extract_features(self, X: np.ndarray) -> np.ndarray:
        if self.transformer_ is not None:
            return _to_feature_matrix(self.transformer_.transform(self._prepare(X)), len(X))
        chunks = map_chunks(lambda rows: compute_statistics(self._prepare(X[rows])), X)
        return np.concatenate(chunks).reshape(len(X), -1)

    def _standardise_features(self, features: np.ndarray) -> np.ndarray:
        standardised = self.feature_scaler_._transform_array(features[:, :, None])[:, :, 0]
        return np.nan_to_num(standardised, copy=False)

    def _compute_margins(self, features: np.ndarray) -> np.ndarray:
        kernel_matrix = pairwise_kernels(
            features, self.support_vectors_, self.kernel, filter_params=True, gamma=self.gamma_
        )
        return kernel_matrix @ self.dual_coef_

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        weighted_blocks = (
            self._standardise_features(block) * self.relevance_
            for block in self._iter_feature_blocks(X)
        )
        margins = np.concatenate([self._compute_margins(block) for block in weighted_blocks])
        return softmax(margins @ self.coef_ + self.intercept_, axis=1)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        return [{}, {"kernel": "linear", "class_weight": None, "max_samples": None}]


def _to_feature_matrix(features: Any, n_windows: int) -> np.ndarray:
    """Return one row of floats per window, with NaN for non-finite values."""
    matrix = np.asarray(features, dtype=float).reshape(n_windows, -1)
    return np.where(np.isfinite(matrix), matrix, np.nan)
