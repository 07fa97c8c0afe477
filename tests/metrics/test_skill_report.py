"""The skill report and the Brier skill score, against reference implementations."""

import numpy as np
import pytest
import xarray as xr
from scores.categorical import BinaryContingencyManager
from scores.probability import brier_score
from sklearn import metrics

from sktime_flare.metrics import brier_skill_score, skill_report
from sktime_flare.metrics._weighted import compute_weighted_scores


@pytest.fixture
def forecast(rng):
    probability = rng.beta(0.5, 3, 2000).round(2)  # rounded, so that there are ties
    return (
        (rng.random(2000) < probability).astype(int),
        (probability > 0.2).astype(int),
        probability,
    )


def test_skill_report_matches_scores_package(forecast):
    y, alarm, probability = forecast
    report = skill_report(y, alarm, probability, fit_seconds=2)["value"]
    observed = xr.DataArray(y.astype(float))
    table = BinaryContingencyManager(xr.DataArray(alarm.astype(float)), observed)
    expected = {
        "tss": table.true_skill_statistic(),
        "hss": table.heidke_skill_score(),
        "pod": table.probability_of_detection(),
        "far": table.false_alarm_ratio(),
        "bias": table.frequency_bias(),
        "roc_auc": metrics.roc_auc_score(y, probability),
        "average_precision": metrics.average_precision_score(y, probability),
        "brier_skill": 1 - brier_score(xr.DataArray(probability), observed) / y.var(),
        **{name: table.get_counts()[f"{name}_count"] for name in ("tp", "fn", "fp", "tn")},
        "fit_seconds": 2,
    }
    assert report.to_dict() == pytest.approx(
        {name: float(value) for name, value in expected.items()}
    )


def test_region_weights_are_equivalent_to_repeated_windows(forecast, rng):
    y, alarm, probability = forecast
    region = np.arange(2000) // 100
    counts = rng.integers(0, 4, 20)
    scores = compute_weighted_scores(y == 1, alarm == 1, probability, region, counts[:, None] * 1.0)
    expected = skill_report(*(np.repeat(values, counts[region]) for values in forecast))["value"]
    assert {name: values[0] for name, values in scores.items()} == pytest.approx(expected.to_dict())


def test_brier_skill_uses_base_rate_and_pos_label():
    # The Brier score is 0.0625, and that of a constant forecast of 0.1 is (0.81 + 0.01) / 2.
    assert brier_skill_score([1, 0], [0.75, 0.25], base_rate=0.1) == pytest.approx(
        1 - 0.0625 / 0.41
    )
    both_columns = [[0.75, 0.25], [0.25, 0.75]]
    assert brier_skill_score(["FL", "NF"], both_columns, pos_label="FL") == 0.75


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], ["a", "b"]), "pos_label"),
        (([0, 1], [0.3, 0.8]), "`y_pred` must contain only the labels of `y_true`"),
        (([0, 1], [0, 1], [0.5, np.nan]), "between 0 and 1, got nan"),
        (([0, 1], [0, 1, 1]), "inconsistent numbers"),
    ],
)
def test_skill_report_rejects_invalid_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        skill_report(*arguments)


def test_y_train_raises_alarms_above_training_base_rates():
    y_train = [0] * 7 + [1] * 2 + [2]  # the base rates are 0.3 for 1+, and 0.1 for 2+
    probabilities = [[0.8, 0.15, 0.05], [0.6, 0.35, 0.05], [0.8, 0.0, 0.2], [0.5, 0.2, 0.3]]
    report = skill_report([0, 1, 2, 0], None, probabilities, y_train=y_train)["value"]
    assert report["1+"][["tp", "fn", "fp", "tn"]].tolist() == [1, 1, 1, 1]
    assert report["2+"][["tp", "fn", "fp", "tn"]].tolist() == [1, 0, 1, 2]
    binary_report = skill_report([0, 1, 1], None, [0.2, 0.3, 0.1], y_train=[0, 0, 0, 1])["value"]
    assert binary_report[["tp", "fn", "fp", "tn"]].tolist() == [1, 1, 0, 1]


@pytest.mark.parametrize(
    ("y_pred", "options", "message"),
    [
        ([0, 1], {"y_train": [0, 1]}, "both were provided"),
        (None, {"y_train": [0, 1]}, "requires both `y_proba` and `y_train`"),
        (None, {"y_proba": [0.1, 0.9]}, "requires both `y_proba` and `y_train`"),
        (None, {"y_proba": [0.1, 0.9], "y_train": [0, 0]}, "`y_train` contains only"),
        ([0, 1], {"n_resamples": 10**6}, "n_resamples must be .* at most 100,000"),
    ],
)
def test_skill_report_rejects_invalid_options(y_pred, options, message):
    with pytest.raises(ValueError, match=message):
        skill_report([0, 1], y_pred, **options)
