"""The selection of the decision threshold."""

import numpy as np
import pytest

from sktime_flare.classification import FlareEnsembleClassifier
from sktime_flare.classification._threshold import find_threshold, select_threshold
from sktime_flare.classification._training_set import TrainingSet
from sktime_flare.metrics import hss_score, tss_score


@pytest.fixture
def calibrated_forecasts(rng):
    """Probabilities, labels that are drawn from them, and uniform weights."""
    probabilities = rng.beta(0.2, 4, 100_000)
    return probabilities, (rng.random(100_000) < probabilities).astype(int), np.ones(100_000)


@pytest.mark.parametrize(("objective", "metric"), [("tss", tss_score), ("hss", hss_score)])
def test_selected_threshold_scores_near_grid_optimum(objective, metric, calibrated_forecasts):
    probabilities, y, _ = calibrated_forecasts

    def score_threshold(threshold):
        return metric(y, (probabilities >= threshold).astype(int))

    best_score = max(map(score_threshold, np.linspace(0.01, 0.5, 50)))
    assert score_threshold(select_threshold(objective, *calibrated_forecasts)) > best_score - 0.01


def test_detection_rate_refers_to_minority_class_in_either_label_order(calibrated_forecasts):
    probabilities, y, weights = calibrated_forecasts
    threshold = select_threshold("pod=0.9", probabilities, y, weights)
    assert 0.9 <= (probabilities[y == 1] >= threshold).mean() < 0.901
    inverted_threshold = select_threshold("pod=0.9", 1 - probabilities, 1 - y, weights)
    assert inverted_threshold == pytest.approx(1 - threshold, abs=1e-3)


@pytest.mark.parametrize("has_groups", [True, False])
def test_find_threshold_splits_by_region_or_block(has_groups):
    rows = np.arange(3000)
    test_folds = []

    def fit_predict(train, X):
        test_folds.append(X)
        assert not set(train.X // 100) & set(X // 100)
        return np.zeros(len(X))

    y = (rows % 50 == 0).astype(int)
    groups = rows // 100 if has_groups else None
    find_threshold("hss", TrainingSet(rows, y, None, groups), fit_predict)
    assert sorted(np.concatenate(test_folds)) == rows.tolist()


def test_objective_changes_threshold_but_not_probabilities(split):
    train, test = split
    pod_model, hss_model, fixed_model = (
        FlareEnsembleClassifier(threshold=threshold, random_state=0).fit(
            train.X, train.y, groups=train.groups
        )
        for threshold in ("pod=0.99", "hss", 0.3)
    )
    assert pod_model.threshold_ < hss_model.threshold_
    probabilities = fixed_model.predict_proba(test.X)
    np.testing.assert_array_equal(pod_model.predict_proba(test.X), probabilities)
    np.testing.assert_array_equal(fixed_model.predict(test.X), probabilities[:, 1] >= 0.3)


def test_threshold_search_raises_when_class_has_one_region(data):
    with pytest.raises(ValueError, match="at least two"):
        FlareEnsembleClassifier(threshold="hss").fit(data.X, data.y, groups=data.y)
