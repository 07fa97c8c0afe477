"""The gradient-boosted trees of the ensemble."""

import numpy as np
from scipy.special import expit

from sktime_flare.classification._trees import fit_forest, predict_log_odds


def test_forest_approximates_logistic_curve_monotonically(rng):
    features = rng.normal(size=(20_000, 2))
    expected = expit(2 * features[:, 0] - 1)
    forest = fit_forest(features, rng.random(20_000) < expected, np.ones(20_000), rng)
    assert np.abs(expit(predict_log_odds(forest, features)) - expected).mean() < 0.04
    increasing_features = np.column_stack([np.linspace(-4, 4, 500), np.zeros(500)])
    assert (np.diff(predict_log_odds(forest, increasing_features)) >= -1e-12).all()
