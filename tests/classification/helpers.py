"""Estimators and data that the tests of the classifiers share."""

import numpy as np
from sklearn.pipeline import make_pipeline

from sktime_flare._base.parameters import estimator
from sktime_flare.classification import BaseFlareClassifier
from sktime_flare.features import SummaryStatistics
from sktime_flare.preprocessing import ChannelScaler

# Ten constant windows, whose values are their row numbers from 1.
CONSTANT_X = np.arange(1.0, 11).repeat(8).reshape(10, 1, 8)
IMBALANCED_Y = np.array([0] * 8 + [1] * 2)


@estimator
class RecordingClassifier(BaseFlareClassifier):
    """Stores its training set, and predicts the class priors."""

    def _train(self, data, rng):
        self.data_ = data

    def _probabilities(self, X):
        return np.tile(self.data_.class_totals / self.data_.weights.sum(), (len(X), 1))


def make_statistics_pipeline(classifier):
    return make_pipeline(ChannelScaler(), SummaryStatistics(), classifier)
