"""The baseline forecasts that ``compare`` adds to the models."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier

from sktime_flare._base.parameters import estimator
from sktime_flare._utils.parallel import map_chunks
from sktime_flare.classification._linear import fit_softmax
from sktime_flare.classification._preprocessing_base import PreparingClassifier
from sktime_flare.classification._training_set import TrainingSet, accepts_concatenated_array
from sktime_flare.metrics import tss_score


class Climatology(DummyClassifier):
    """Predicts the base rates of the training set."""


class Persistence(ClassifierMixin, BaseEstimator):
    """Predicts a flare if ``X``, one boolean per window, marks a flare in the previous horizon."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.array([0, 1])
        self.rates_ = np.array(
            [y[has_flared == X].mean() if has_flared in X else y.mean() for has_flared in (0, 1)]
        )
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X.astype(int)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        flare_rate = self.rates_[self.predict(X)]
        return np.column_stack([1 - flare_rate, flare_rate])


class McIntoshRates(ClassifierMixin, BaseEstimator):
    """Predicts the training frequencies of ``X``, one code of a McIntosh class per window.

    A class that is not in the training set has the base rates. An alarm is raised above them.
    """

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        counts = pd.crosstab(X, y)
        self.classes_ = counts.columns.to_numpy()
        self.rates_ = counts.div(counts.sum(axis=1), axis=0)
        self.base_rates_ = counts.sum() / len(y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[(self.predict_proba(X) / self.base_rates_.to_numpy()).argmax(axis=1)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.rates_.reindex(X).fillna(self.base_rates_).to_numpy()


@estimator
class Logistic(PreparingClassifier):
    """Unweighted logistic regression on five statistics of each channel."""

    def _extract_features(self, X: np.ndarray) -> np.ndarray:
        centred_time = np.linspace(-1, 1, X.shape[2])

        def compute_statistics(rows: slice) -> np.ndarray:
            windows = self._prepare(X[rows])
            last_value = windows[..., -1]
            trend = windows @ centred_time
            total_variation = abs(np.diff(windows)).sum(axis=2)
            return np.hstack(
                [last_value, windows.mean(axis=2), windows.std(axis=2), trend, total_variation]
            )

        return np.concatenate(map_chunks(compute_statistics, X))

    @accepts_concatenated_array
    def _train(self, data: TrainingSet, rng: np.random.Generator) -> None:
        self._fit_preparation(data.X)
        features = self._extract_features(data.X)
        self.coef_, self.intercept_ = fit_softmax(features, data.y, data.weights, C=1.0)

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        return softmax(self._extract_features(X) @ self.coef_ + self.intercept_, axis=1)


@estimator
class BestParameter(Logistic):
    """One threshold on the last value of the channel with the highest training TSS."""

    def _extract_features(self, X: np.ndarray) -> np.ndarray:
        return self._extract_last_values(X)

    @accepts_concatenated_array
    def _train(self, data: TrainingSet, rng: np.random.Generator) -> None:
        self._fit_preparation(data.X)
        last_values = self._extract_features(data.X)
        channel_fits, channel_scores = [], []
        for column in last_values.T:
            coef, intercept = fit_softmax(column[:, None], data.y, data.weights, C=1.0)
            labels = self._predict_labels(softmax(column[:, None] * coef + intercept, axis=1))
            channel_fits.append((coef, intercept))
            channel_scores.append(tss_score(self.classes_[data.y], labels))
        self.channel_ = int(np.argmax(channel_scores))
        best_coef, self.intercept_ = channel_fits[self.channel_]
        self.coef_ = np.zeros((last_values.shape[1], self.n_classes_))
        self.coef_[[self.channel_]] = best_coef


BASELINES: dict[str, Any] = {
    "climatology": Climatology(),
    "persistence": Persistence(),
    "McIntosh rates": McIntoshRates(),
    "best parameter": BestParameter(),
    "logistic": Logistic(),
}
