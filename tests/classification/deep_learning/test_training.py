"""Training with Keras's optimisers, losses, metrics, callbacks and dtype policies."""

import gc
import os
import pickle
from functools import partial

import keras
import numpy as np
import psutil
import pytest
from keras import callbacks, layers
from sklearn.model_selection import GridSearchCV

from sktime_flare.classification import MCCNNClassifier, ODCNNClassifier
from sktime_flare.model_selection import RegionKFold
from sktime_flare.persistence import save_model
from sktime_flare.preprocessing import ChannelScaler
from tests.classification.deep_learning.support import (
    GROUPS,
    X,
    Y,
    make_custom_network,
    make_pooled_body,
)
from tests.support import QUICK_CLASSIFIERS


class InitialWeightsRecorder(keras.callbacks.Callback):
    def on_train_begin(self, logs=None):
        self.weights = self.model.get_weights()


class LearningRateRecorder(callbacks.Callback):
    def on_train_begin(self, logs=None):
        self.rates = []

    def on_train_batch_begin(self, batch, logs=None):
        self.rates.append(float(self.model.optimizer.learning_rate))


def test_plain_training_matches_keras_fit():
    """Every batch contains all windows, so the result is independent of their order."""
    model = ODCNNClassifier.plain(
        n_epochs=8, callbacks=[InitialWeightsRecorder()], random_state=0
    ).fit(X, Y)
    windows = keras.Input((16, 2))
    x = keras.layers.Conv1D(5, 3, padding="same", activation="relu")(windows)
    x = keras.layers.GlobalAveragePooling1D()(x)
    reference_model = keras.Model(windows, keras.layers.Dense(2, "softmax")(x))
    reference_model.set_weights(model.callbacks_[0].weights)
    reference_model.compile("adam", "sparse_categorical_crossentropy")
    scaled = ChannelScaler().fit_transform(X).swapaxes(1, 2)
    history = reference_model.fit(scaled, Y, batch_size=48, epochs=8, verbose=0).history
    np.testing.assert_allclose(model.history_["loss"], history["loss"], rtol=1e-4)
    np.testing.assert_allclose(model.predict_proba(X), reference_model(scaled), atol=1e-4)


def test_fit_uses_copies_of_optimizer_loss_and_metrics():
    optimizer, metric = keras.optimizers.SGD(0.0), keras.metrics.AUC(name="area")
    model = make_custom_network(optimizer=optimizer, loss="mse", metrics=[metric], calibrate=False)
    model.fit(X, Y, X_val=X, y_val=Y)
    squared_error = np.square(model.predict_proba(X) - np.eye(2)[Y]).mean()
    assert model.history_["val_loss"] == pytest.approx([squared_error] * 4, rel=1e-4)
    assert set(model.history_) == {"loss", "area", "val_loss", "val_area"}
    assert not optimizer.built
    assert not np.any(metric.true_positives)
    search = GridSearchCV(model, {"n_epochs": [1]}, cv=RegionKFold(2), error_score="raise")
    unpickled = pickle.loads(pickle.dumps(search.fit(X, Y, groups=GROUPS)))
    np.testing.assert_array_equal(unpickled.predict_proba(X), search.predict_proba(X))
    with pytest.raises(TypeError, match=r"joblib\.dump"):
        save_model(model, os.devnull)


def test_learning_rate_follows_cosine_schedule_or_scheduler_callback():
    recorder = LearningRateRecorder()
    model = make_custom_network(schedule="cosine", n_epochs=10, callbacks=[recorder]).fit(X, Y)
    rates = model.callbacks_[0].rates
    progress = (np.arange(30) + 0.5) / 30
    decay = np.cos(np.pi / 2 * (progress - 0.1) / 0.9) ** 2
    np.testing.assert_allclose(rates, 0.01 * np.where(progress < 0.1, 10 * progress, decay), 1e-3)
    assert not hasattr(recorder, "rates")
    scheduler = callbacks.LearningRateScheduler(lambda epoch: 0.5**epoch / 100)
    history = make_custom_network(callbacks=[scheduler]).fit(X, Y).history_
    assert history["learning_rate"] == pytest.approx([0.01, 0.005, 0.0025, 0.00125])


def test_weight_decay_shrinks_kernels_but_not_biases():
    def fit_weights(weight_decay):
        model = make_custom_network(
            body, loss=lambda y, p: 0 * p[:, 0], weight_decay=weight_decay, calibrate=False
        )
        return model.fit(X, Y).weights_

    body = make_pooled_body(lambda: layers.Conv1D(4, 3, bias_initializer="ones"))
    (kernel, bias, *_), (initial_kernel, *_) = fit_weights(5), fit_weights(0)
    np.testing.assert_allclose(kernel, initial_kernel * 0.95**12, rtol=1e-4)
    assert bias.tolist() == [1] * 4


def test_model_checkpoint_saves_standard_keras_model(tmp_path):
    checkpoint = callbacks.ModelCheckpoint(str(tmp_path / "last.keras"))
    model = make_custom_network(callbacks=[checkpoint], calibrate=False).fit(X, Y)
    saved = keras.saving.load_model(tmp_path / "last.keras")
    np.testing.assert_allclose(saved(model.prepare(X)), model.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "mixed_float16"])
def test_mixed_precision_loss_is_close_to_float32_loss(policy):
    float32_model, mixed_model = (
        make_custom_network(dtype_policy=name).fit(X, Y) for name in ("float32", policy)
    )
    loss_differences = np.subtract(float32_model.history_["loss"], mixed_model.history_["loss"])
    assert 0 < abs(loss_differences).max() < 0.05
    assert keras.config.dtype_policy().name == "float32"


def test_disabled_preprocessing_raises_for_unscaled_or_missing_values():
    with pytest.raises(ValueError, match="loss is not finite"):
        ODCNNClassifier(scale=False, batch_size=16).fit(X * 1e20, Y)
    with pytest.raises(ValueError, match="fill_gaps=False"):
        ODCNNClassifier(fill_gaps=False).fit(np.where(X > 2e23, np.nan, X), Y)


def test_fit_raises_when_loss_diverges():
    with pytest.raises(ValueError, match="Decrease `learning_rate`"):
        MCCNNClassifier(learning_rate=1e30, weight_decay=0, batch_size=16, random_state=0).fit(X, Y)


def test_verbose_prints_progress_and_loss(capsys):
    model = ODCNNClassifier(n_epochs=2, batch_size=16, verbose=True).fit(X, Y)
    output = capsys.readouterr().out
    assert "3/3" in output
    assert "32/3" not in output
    assert f"loss: {model.history_['loss'][-1]:.4f}" in output


@pytest.mark.parametrize(
    ("params", "fit_arguments", "message"),
    [
        ({"patience": 2}, {}, "Set `validation_fraction`"),
        ({"validation_fraction": 0.2}, {"groups": Y}, "at least two"),
        ({}, {"X_val": X}, "both `X_val` and `y_val`"),
        ({}, {"X_val": X, "y_val": Y + 1}, "`y_val` contains the label 2"),
        ({}, {"X_val": X[:, :1], "y_val": Y}, "fit received 2 channels"),
        ({"body": make_pooled_body(lambda: layers.Dense(2, name="head"))}, {}, "named 'head'"),
        (
            {"body": make_pooled_body(lambda: partial(layers.Dropout(0.5), training=True))},
            {},
            "or is random",
        ),
        ({"callbacks": [print]}, {}, "must be a list of Keras callbacks"),
        ({"callbacks": [callbacks.ReduceLROnPlateau()], "schedule": "cosine"}, {}, "'constant'"),
        ({"optimizer": keras.optimizers.Adam}, {}, "optimizer must be"),
    ],
)
def test_fit_raises_descriptive_error_for_invalid_arguments(params, fit_arguments, message):
    with pytest.raises(ValueError, match=message):
        make_custom_network(**params).fit(X, Y, **fit_arguments)


@pytest.mark.exhaustive
def test_out_of_memory_error_names_batch_size():
    def apply_oversized_body(x):  # one terabyte per batch
        x = layers.UpSampling1D(2**20)(layers.Dense(2**10)(x))
        return layers.GlobalMaxPooling1D()(keras.ops.cumsum(x, axis=2))

    with pytest.raises(MemoryError, match="batch_size=16"):
        make_custom_network(apply_oversized_body).fit(X, Y)


@pytest.mark.exhaustive
def test_memory_usage_is_bounded_over_50_fits():
    def measure_memory_after_fits(seeds):
        for seed in seeds:
            QUICK_CLASSIFIERS["ResNetClassifier"](
                n_batches=2, learning_rate=1 / (99 + seed), random_state=seed
            ).fit(X, Y)
        gc.collect()
        return psutil.Process().memory_info().rss

    initial_memory = measure_memory_after_fits(range(5))
    assert measure_memory_after_fits(range(5, 55)) - initial_memory < 30e6
