"""Resuming training with ``warm_start``."""

import numpy as np
import pytest

from sktime_flare._base.range_validation import ChannelRangeError
from sktime_flare.augmentation import Jitter
from sktime_flare.classification import AugmentedClassifier, ODCNNClassifier
from sktime_flare.persistence import load_model, save_model
from tests.classification.deep_learning.support import GROUPS, X, Y, make_custom_network
from tests.support import make_level_windows


def test_warm_start_resumes_loaded_model_and_rejects_other_classes_or_layers(tmp_path):
    initial_model = ODCNNClassifier(n_batches=30, batch_size=16, random_state=0).fit(X, Y)
    save_model(initial_model, tmp_path / "model")
    model = load_model(tmp_path / "model").set_params(warm_start=True, learning_rate=1e-9)
    model.fit(3 * X, Y)
    np.testing.assert_array_equal(model.prepare(X), initial_model.prepare(X))
    np.testing.assert_allclose(model.weights_[0], initial_model.weights_[0], atol=1e-6)
    assert not np.allclose(
        model.clone().fit(X, Y).weights_[0], initial_model.weights_[0], atol=0.01
    )
    with pytest.raises(ValueError, match="the same classes"):
        model.fit(X, Y + 1)
    with pytest.raises(ValueError, match="the same layers"):
        model.set_params(n_filters=6).fit(X, Y)


def test_warm_start_reuses_validation_regions_and_raises_inside_cloning_wrappers():
    model = make_custom_network(validation_fraction=0.3, warm_start=True, random_state=None)
    first, second = (model.fit(X, Y, groups=GROUPS).validation_regions_ for _ in range(2))
    np.testing.assert_array_equal(first, second)
    for wrapped in (AugmentedClassifier(model, Jitter()), Jitter() * model):
        with pytest.raises(ValueError, match="warm_start=True has no effect"):
            wrapped.fit(X, Y)


def test_warm_start_in_other_units_is_rejected_and_retains_previous_fit():
    model = make_custom_network(warm_start=True).fit(X, Y)
    expected = model.predict_proba(X)
    with pytest.raises(ChannelRangeError, match="far outside its training range"):
        model.fit(X * 1e-6, Y)
    np.testing.assert_array_equal(model.predict_proba(X), expected)
    with pytest.raises(ChannelRangeError):
        model.set_params(learning_rate=1e-9).fit(X * 1e6, Y)
    np.testing.assert_allclose(model.fit(X, Y).predict_proba(X), expected, atol=1e-4)


def test_channel_ranges_cover_all_fits():
    model = make_custom_network(warm_start=True)
    for factor in (1, 15, 15**2, 15**3):
        model.fit(X * factor, Y)
    magnitudes = X.max(axis=2)
    expected = np.column_stack([magnitudes.min(axis=0), magnitudes.max(axis=0) * 15**3])
    np.testing.assert_allclose(model.channel_ranges_[:, :2], expected)
    assert model.predict_proba(X).shape == (48, 2)
    model.fit(np.ones_like(X) * X.mean(axis=(0, 2))[:, None], Y)
    np.testing.assert_allclose(model.channel_ranges_[:, :2], expected)


def test_chain_of_saved_warm_starts_validates_only_on_unseen_regions(tmp_path):
    windows, y = make_level_windows(96)
    groups = np.arange(96) // 4
    model = ODCNNClassifier(n_batches=30, batch_size=16, warm_start=True, random_state=0)
    for rows in (slice(0, 40), slice(40, 80)):
        save_model(model.fit(windows[rows], y[rows], groups=groups[rows]), tmp_path / "model")
        model = load_model(tmp_path / "model")
    model.set_params(validation_fraction=0.5)
    # Other windows of the same regions, so that only the labels identify them.
    with pytest.raises(ValueError, match="no previous fit has trained"):
        model.fit(2 * windows[:80], y[:80], groups=groups[:80].astype(float))
    validation_regions = model.fit(2 * windows, y, groups=groups).validation_regions_
    assert len(validation_regions) == 2
    assert validation_regions.min() >= 20
    model.set_params(validation_fraction=None).fit(windows, y, groups=groups)
    with pytest.raises(ValueError, match="no previous fit has trained"):
        model.set_params(validation_fraction=0.5).fit(windows, y, groups=groups)


def test_warm_start_without_groups_recognises_training_windows():
    windows, y = make_level_windows(120, seed=1)
    model = make_custom_network(warm_start=True).fit(windows[:60], y[:60])
    with pytest.raises(ValueError, match="trained on window 0 of `X_val`"):
        model.fit(X, Y, X_val=windows[:60].astype(np.float32), y_val=y[:60])
    model.set_params(validation_fraction=0.3)
    with pytest.raises(ValueError, match="no previous fit has trained"):
        model.fit(windows[59::-1], y[59::-1])
    assert model.fit(windows, y).validation_regions_.min() >= 15


def test_threshold_objective_requires_unseen_regions():
    model = make_custom_network(warm_start=True).fit(X, Y, groups=GROUPS)
    with pytest.raises(ValueError, match="threshold='tss' is selected on held-out regions"):
        model.set_params(threshold="tss").fit(X, Y, groups=GROUPS)
    assert 0 < model.fit(*make_level_windows(seed=1)).threshold_ < 1


def test_network_without_training_record_validates_only_on_its_held_out_regions():
    groups = GROUPS + 100
    model = make_custom_network(warm_start=True, validation_fraction=0.3).fit(X, Y, groups=groups)
    expected = model.validation_regions_
    del model.training_regions_, model.training_window_hashes_  # as in a file of version 0.3.0
    with pytest.raises(ValueError, match="no previous fit has trained"):
        model.fit(X, Y, groups=groups + 100)
    np.testing.assert_array_equal(model.fit(X, Y, groups=groups).validation_regions_, expected)
    assert model.training_regions_ is None
