"""Validation data and early stopping."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from sktime_flare.augmentation import Jitter, Scaling
from sktime_flare.classification import AugmentedClassifier
from sktime_flare.preprocessing import GapFiller
from tests.classification.deep_learning.support import GROUPS, X, Y, make_custom_network
from tests.support import make_level_windows


def compute_cross_entropy(model, windows, y):
    return -np.log(model.predict_proba(windows)[np.arange(len(y)), y]).mean()


def test_early_stopping_restores_best_weights():
    model = make_custom_network(n_epochs=30, patience=2, calibrate=False).fit(
        X, Y, X_val=X, y_val=1 - Y
    )
    losses = model.history_["val_loss"]
    assert len(losses) == np.argmin(losses) + 3 < 30
    assert compute_cross_entropy(model, X, 1 - Y) == pytest.approx(min(losses), rel=1e-4)


def test_validation_regions_do_not_influence_fitted_model():
    y = np.where(GROUPS < 4, Y, 0)
    model = make_custom_network(validation_fraction=0.25).fit(X, y, groups=GROUPS)
    validation_mask = np.isin(GROUPS, model.validation_regions_)
    assert (validation_mask.sum(), y[validation_mask].sum()) == (12, 2)
    perturbed_model = make_custom_network(validation_fraction=0.25)
    perturbed_model.fit(np.where(validation_mask[:, None, None], 9 * X, X), y, groups=GROUPS)
    np.testing.assert_array_equal(perturbed_model.predict_proba(X), model.predict_proba(X))
    assert perturbed_model.history_["val_loss"] != model.history_["val_loss"]


def test_validation_data_overrides_validation_fraction():
    model = make_custom_network(validation_fraction=0.25, calibrate=False)
    model.fit(X, Y, groups=GROUPS, X_val=X, y_val=1 - Y)
    assert model.validation_regions_ is None
    expected = compute_cross_entropy(model, X, 1 - Y)
    assert model.history_["val_loss"][-1] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("wrap_network", "get_network"),
    [
        (lambda network: network, lambda model: model),
        (lambda network: AugmentedClassifier(network, Scaling(1)), lambda model: model.classifier_),
        (
            lambda network: AugmentedClassifier(
                make_pipeline(GapFiller(), network), Scaling(1), keep_original=False
            ),
            lambda model: model.classifier_[-1],
        ),
        (
            lambda network: make_pipeline(Jitter(1), GapFiller(), Scaling(1), network),
            lambda model: model[-1],
        ),
        (lambda network: Scaling(1) * GapFiller() * network, lambda model: model.classifier_),
    ],
)
def test_validation_windows_are_not_mixed_or_augmented(wrap_network, get_network):
    windows, y = make_level_windows(120)
    model = wrap_network(
        make_custom_network(validation_fraction=0.3, mixup=1, calibrate=False)
    ).fit(windows, y)
    network = get_network(model)
    validation_mask = np.isin(np.arange(120) // 4, network.validation_regions_)
    expected = compute_cross_entropy(network, windows[validation_mask], y[validation_mask])
    assert network.history_["val_loss"][-1] == pytest.approx(expected, rel=1e-4)
