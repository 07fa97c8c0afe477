"""The ablations of history and of temporal order, on planted signals."""

import numpy as np
import pytest

from sktime_flare.benchmarking import compare, paper_study
from tests.benchmarking.synthetic_data import make_dataset

STEPS = np.arange(12)


def add_level_signal(X, y):
    return X + 3 * y


def add_history_signal(X, y):
    return X + 3 * y * (STEPS < 6)


def add_order_signal(X, y):
    return X + 3 * np.isin(STEPS, [1, 2]) * y + 3 * np.isin(STEPS, [6, 7]) * (1 - y)


@pytest.mark.parametrize(
    ("add_signal", "expected_conditions"),
    [
        (add_level_signal, []),
        (add_history_signal, ["ablated: last values"]),
        (add_order_signal, ["ablated: last values", "ablated: shuffled time"]),
    ],
)
def test_ablation_reduces_skill_only_when_it_removes_signal(add_signal, expected_conditions, rng):
    y = np.arange(1600) % 2
    X = add_signal(rng.normal(0, 0.5, (len(y), 1, len(STEPS))), y[:, None, None])
    study = paper_study(["odcnn"], experiments=[5])
    results = compare(study, make_dataset(X, y, 1200), controls=False)
    effects = results.ablation_effects()
    assert effects.query("real and difference < -0.7")["condition"].tolist() == expected_conditions
    other_effects = effects[~effects["condition"].isin(expected_conditions)]
    assert (other_effects["difference"].abs() < 0.05).all()
    assert results.augmentation_effects().empty
