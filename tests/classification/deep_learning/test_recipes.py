"""The selection of the settings that are "auto", and the linear path."""

import inspect

import numpy as np
import pytest
from keras import callbacks
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import scale

from sktime_flare.classification import (
    InceptionClassifier,
    KerasNetworkClassifier,
    LSTMClassifier,
    ODCNNClassifier,
    ResNetClassifier,
    TransformerClassifier,
)
from sktime_flare.classification._training_set import TrainingSet
from sktime_flare.classification.deep_learning import _probes, _recipes
from sktime_flare.classification.deep_learning._recipes import DataProfile
from sktime_flare.persistence import load_model, save_model
from tests.classification.deep_learning.support import X, Y, make_custom_network
from tests.support import NETWORKS


def make_windows(signal, n_windows=120, seed=0):
    """Return noise in which class 1 has a higher level, a bump, or its bump in the second half."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_windows) % 2
    windows = rng.normal(size=(n_windows, 1, 48))
    if signal == "level":
        return windows + (y + rng.normal(size=n_windows))[:, None, None], y
    starts = 8 + 24 * y if signal == "position" else rng.integers(4, 40, n_windows)
    for window, start, label in zip(windows, starts, y, strict=True):
        if label or signal == "position":
            window[0, start : start + 4] += [6, 6, -6, -6]
    return windows, y


def make_profile(windows, y, groups=None, sample_weight=None):
    return DataProfile(TrainingSet(windows, y, sample_weight, groups), np.array)


def test_recipe_and_pooling_follow_the_source_of_the_signal():
    assert make_profile(*make_windows("level")).select_recipe() == "regularised"
    for signal, expected_pooling in [("shape", "average"), ("position", "segments")]:
        profile = make_profile(*make_windows(signal))
        assert (profile.select_recipe(), profile.select_pooling()) == ("flexible", expected_pooling)


def test_recency_is_selected_only_if_earlier_steps_add_no_skill():
    rng = np.random.default_rng(0)
    random_walks = rng.normal(size=(400, 1, 8)).cumsum(axis=2)
    profile = make_profile(random_walks, (random_walks[:, 0, -1] > rng.normal(size=400)) * 1)
    assert profile.select_recency() > 0
    assert make_profile(*make_windows("level", 400)).select_recency() == 0


@pytest.mark.parametrize(("signal", "recipe"), [("position", "regularised"), ("shape", "flexible")])
def test_signal_in_small_changes_selects_whitening_and_no_linear_path(signal, recipe):
    windows, y = make_windows(signal)
    levels = 20 * np.random.default_rng(1).normal(size=(120, 1, 1))
    model = ODCNNClassifier()
    model._select_settings(make_profile(windows + levels, y), last_fit=None)
    assert model.recipe_ == recipe
    assert (model.settings_["whiten"], model.settings_["linear_path"]) == (True, False)
    assert not make_profile(windows, y).has_small_changes


def test_probes_do_not_test_on_windows_of_a_training_group():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.arange(60).repeat(5))
    windows, y = rng.normal(size=(60, 1, 48))[groups], groups % 2
    assert make_profile(windows, y).probe_skill.shape > 0.8  # memorises the duplicates
    assert make_profile(windows, y, groups).probe_skill.shape < 0.15
    order = np.argsort(groups)  # without `groups`, contiguous blocks are held out
    assert make_profile(windows[order], y[order]).probe_skill.shape < 0.15


def test_probes_ignore_windows_without_weight():
    windows, y = make_windows("shape")
    is_weighted = np.arange(120) < 60
    actual = make_profile(windows, y, sample_weight=is_weighted * 1.0).probe_skill
    assert actual == make_profile(windows[:60], y[:60]).probe_skill


def test_probe_skill_matches_scikit_learn():
    rng = np.random.default_rng(0)
    y, folds = np.arange(60) % 2, np.arange(60) // 12
    features = rng.normal(size=(60, 8)) + y[:, None]
    skills = []
    for penalty in _probes._PENALTIES:
        ridge = Ridge(8 * penalty, fit_intercept=False)
        residuals = cross_val_predict(ridge, scale(features), y - 0.5, cv=PredefinedSplit(folds))
        skills.append(r2_score(y, (residuals + 0.5).clip(0, 1)))
    assert _probes._cross_validate_ridge(features, y, folds) == pytest.approx(max(skills))


@pytest.mark.parametrize("shape", [(2, 1, 1), (3, 2, 5), (4, 1, 1100)])
@pytest.mark.parametrize("magnitude", [0, 1, 1e200])
@pytest.mark.parametrize("has_one_group", [False, True])
def test_selection_accepts_degenerate_data(shape, magnitude, has_one_group):
    windows = magnitude * np.random.default_rng(0).normal(size=shape)
    groups = np.zeros(len(windows)) if has_one_group else None
    profile = make_profile(windows, np.arange(len(windows)) % 2, groups)
    assert np.isfinite(profile.probe_skill).all()
    assert profile.select_recipe() in ("regularised", "flexible")


def test_default_network_learns_a_shape_at_a_varying_position():
    model = ODCNNClassifier(random_state=0).fit(*make_windows("shape"))
    assert (model.recipe_, model.settings_["pooling"]) == ("flexible", "average")
    assert model.score(*make_windows("shape", seed=1)) > 0.95


def test_explicit_parameters_override_the_recipe_and_are_described(tmp_path):
    windows, y = make_windows("position")
    model = ODCNNClassifier(n_batches=20, mixup=0.5, random_state=0).fit(windows, y)
    expected = {"n_batches": 20, "mixup": 0.5, "batch_size": 16, "pooling": "segments"}
    assert expected.items() <= model.settings_.items()
    assert model.get_params()["pooling"] == "auto"
    assert model.model_.get_layer("head").input.shape == (None, 8 * 5)
    description = model._describe_training()
    assert description.startswith("the flexible recipe: 20 batches of 16; Adam with a cosine")
    assert "mixup=0.5" in description
    assert "pooling='segments'" in description
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(windows), model.predict_proba(windows))

    # A warm start retains the selection, although its data alone would select another.
    loaded.set_params(warm_start=True).fit(*make_windows("level"))
    assert (loaded.recipe_, loaded.settings_) == ("flexible", model.settings_)
    model.set_params(recipe="regularised", batch_size=16).fit(windows, y)
    assert (model.recipe_, model.settings_["pooling"]) == ("regularised", "flatten")


def test_selection_excludes_validation_regions(monkeypatch):
    def record_groups(data, prepare):
        probed_groups.extend(data.groups)
        return _probes.measure_probe_skill(data, prepare)

    probed_groups = []
    monkeypatch.setattr(_recipes, "measure_probe_skill", record_groups)
    model = ODCNNClassifier(n_batches=1, validation_fraction=0.25)
    model.fit(*make_windows("position"), groups=np.arange(120) // 10)
    assert set(probed_groups) == set(range(12)) - set(model.validation_regions_)


@pytest.mark.parametrize("network_class", NETWORKS)
def test_plain_network_measures_nothing(network_class):
    model = network_class.plain()
    model._select_settings(profile=None, last_fit=None)
    assert model.recipe_ is None
    assert "auto" not in model.settings_.values()


def test_subclass_body_reads_selected_values():
    class RecordingNetwork(ODCNNClassifier):
        def _body(self, x, layers):
            values.add((self.pooling, self.batch_size))
            return super()._body(x, layers)

    values = set()
    RecordingNetwork(n_batches=1).fit(*make_windows("position"))
    assert values == {("segments", 16)}


def test_automatic_schedule_allows_callback_to_set_learning_rate():
    scheduler = callbacks.LearningRateScheduler(lambda epoch: 0.125)
    model = make_custom_network(n_epochs=1, schedule="auto", callbacks=[scheduler]).fit(X, Y)
    assert model.history_["learning_rate"] == [0.125]


def test_linear_path_predicts_what_the_layers_cannot():
    def discard_windows(x):
        return 0 * x[:, 0]

    windows, y = make_windows("level", 600)
    model = make_custom_network(discard_windows, n_epochs=1, linear_path=True).fit(windows, y)
    test_windows, test_y = make_windows("level", 600, seed=1)
    assert model.score(test_windows, test_y) > 0.65  # the Bayes rate is 0.69
    np.testing.assert_allclose(
        model.model_(model.prepare(test_windows)), model.predict_proba(test_windows), atol=1e-5
    )


def test_segment_pooling_averages_consecutive_steps():
    from sktime_flare._networks.layers import Layers

    x = np.arange(1, 16, dtype="float32").reshape(1, 15, 1)
    expected = [0.5, 2.5, 4.5, 6.5, 8.5, 10.5, 12.5, 14.5]  # the first segment is padded with 0
    np.testing.assert_allclose(Layers().Pool("segments")(x), [expected])


@pytest.mark.parametrize(
    ("network_class", "names"),
    [
        (KerasNetworkClassifier, {"recency", "init_scale", "init_bias", "taper"}),
        (LSTMClassifier, {"init_scale", "init_bias", "taper"}),
        (TransformerClassifier, {"taper"}),
        (ResNetClassifier, {"init_bias"}),
        (InceptionClassifier, {"init_bias"}),
    ],
)
def test_parameters_without_effect_are_absent(network_class, names):
    assert not names & inspect.signature(network_class).parameters.keys()
