"""Interval coverage on simulated data as sparse as partition 4: about 19 of 137 regions flare."""

import numpy as np
import pytest

from sktime_flare.metrics import skill_report
from sktime_flare.metrics._bootstrap import RegionBootstrap
from sktime_flare.metrics._weighted import compute_weighted_scores

SCORE_NAMES = ["tss", "hss", "roc_auc", "average_precision", "brier_skill"]


def simulate_forecasts(n_regions, rng, n_models=1):
    """Simulate 8 days per region. A day's 3 windows have the same label and forecast."""
    activity = rng.normal(size=(n_regions, 1)) + rng.normal(0, 0.4, (n_regions, 8))
    event = (activity + rng.normal(0, 0.7, activity.shape) > 2.3).repeat(3)
    region_errors = rng.normal(0, 0.3, (n_models, n_regions, 1))
    errors = region_errors + rng.normal(0, 0.2, (n_models, n_regions, 8))
    measured_activity = (activity + errors).reshape(n_models, -1).repeat(3, axis=1)
    probabilities = 1 / (1 + np.exp(5.2 - 2.1 * measured_activity))
    return event, probabilities, np.arange(n_regions).repeat(24)


@pytest.fixture(scope="module")
def population_scores():
    event, (probability,), _ = simulate_forecasts(100_000, np.random.default_rng(1))
    return skill_report(event, probability > 0.04, probability)["value"][SCORE_NAMES]


def test_intervals_have_nominal_coverage_of_population_scores(population_scores, rng):
    is_covered = []
    for seed in range(400):
        event, (probability,), groups = simulate_forecasts(137, rng)
        report = skill_report(
            event,
            probability > 0.04,
            probability,
            groups=groups,
            n_resamples=500,
            random_state=seed,
        )
        low, high = report["low"][SCORE_NAMES], report["high"][SCORE_NAMES]
        is_covered.append((low <= population_scores) & (population_scores <= high))
    coverage = np.mean(is_covered, axis=0)
    assert ((coverage > 0.92) & (coverage < 0.995)).all(), coverage


def test_corrected_margin_bounds_familywise_error_for_equivalent_models(rng):
    has_false_positive = []
    for seed in range(200):
        event, probabilities, groups = simulate_forecasts(137, rng, n_models=11)
        bootstrap = RegionBootstrap(event, groups, 300, seed)
        scores = [
            compute_weighted_scores(
                event, probability > 0.04, None, bootstrap.region, bootstrap.weights
            )
            for probability in probabilities
        ]
        differences = [scores[0]["tss"] - reference["tss"] for reference in scores[1:]]
        is_significant = [
            abs(difference[0]) > bootstrap.compute_margin(difference, 1 - 0.05 / 10)
            for difference in differences
        ]
        has_false_positive.append(any(is_significant))
    assert np.mean(has_false_positive) <= 0.05


def test_interval_is_nan_when_only_one_region_flares():
    report = skill_report([1, 1, 0, 0], [1, 0, 0, 0], groups=[1, 1, 2, 3])
    assert report.loc["tss", "value"] == 0.5
    assert report[["low", "high"]].isna().all(axis=None)
