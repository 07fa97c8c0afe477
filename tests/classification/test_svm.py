"""SummarySVMClassifier's ranking, subsampling and feature options."""

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.svm import SVC
from sktime.transformations.summarize import SummaryTransformer

from sktime_flare.classification import SummarySVMClassifier
from sktime_flare.features import SummaryStatistics
from sktime_flare.preprocessing import ChannelScaler, GapFiller
from tests.support import make_level_windows


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_ranking_matches_sklearn_svc_without_feature_and_class_weights(kernel, data):
    X, y = data.X[::10], data.y[::10]
    scaled = ChannelScaler().fit(X).transform(GapFiller().fit_transform(X))
    statistics = SummaryStatistics().fit_transform(scaled).to_numpy()
    features = ChannelScaler().fit_transform(statistics[..., None].copy())[..., 0]
    reference = SVC(C=0.01, kernel=kernel, gamma=1 / 215).fit(features, y)
    model = SummarySVMClassifier(
        C=0.01, kernel=kernel, gamma="scale", emphasis=0, class_weight=None
    ).fit(X, y)
    correlation = spearmanr(model.predict_proba(X)[:, 1], reference.decision_function(features))
    assert correlation.statistic > 0.999


def test_probabilities_are_distinct_and_unbiased_when_training_set_is_subsampled(data):
    model = SummarySVMClassifier(max_samples=500, random_state=0).fit(data.X, data.y)
    probabilities = model.predict_proba(data.X)[:, 1]
    assert len(model.support_vectors_) <= 500
    assert len(np.unique(probabilities)) == len(data)
    assert probabilities.mean() == pytest.approx(data.y.mean(), rel=0.3)


@pytest.mark.parametrize(
    ("features", "n_features"), [("tsfresh", 2 * 779), (SummaryTransformer(), 2 * 9)]
)
def test_svm_fits_on_tsfresh_or_transformer_features(features, n_features):
    model = SummarySVMClassifier(features).fit(*make_level_windows(16))
    assert model.support_vectors_.shape[1] == n_features
    assert model.score(*make_level_windows(8, seed=1)) == 1
