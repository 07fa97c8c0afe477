"""Several steps in one call train exactly as Keras's ``fit`` does with the standard layers."""

from functools import partial

import keras
import numpy as np
import pytest
from keras import layers

from sktime_flare._networks import convolution
from sktime_flare._networks.backend import compile_function
from sktime_flare._networks.batch_dataset import BatchDataset
from sktime_flare._networks.keras_internals import seed_layers
from sktime_flare._networks.signatures import compute_model_signature
from sktime_flare._networks.training import CompileConfig, train_model

BATCH_SIZE = 4
N_BATCHES = 19  # one full execution and a remainder
X = np.random.default_rng(0).normal(size=(N_BATCHES * BATCH_SIZE, 6, 2)).astype("float32")
Y = np.eye(2, dtype="float32")[(X[:, -1, 0] > 0).astype(int)]

requires_jax = pytest.mark.skipif(keras.backend.backend() != "jax", reason="specific to JAX")


def build_model():
    windows = keras.Input(X.shape[1:])
    with seed_layers(0):
        x = layers.Conv1D(3, 2, use_bias=False, kernel_regularizer="l2")(windows)
        x = layers.Flatten()(layers.BatchNormalization()(x))
        head = layers.Dense(2, "softmax", kernel_constraint=keras.constraints.MaxNorm(0.5))
        return keras.Model(windows, head(x))


def make_optimizer():
    return keras.optimizers.SGD(0.05, 0.5, clipnorm=1, gradient_accumulation_steps=2, name="sgd")


def get_batch(step):
    start = step % N_BATCHES * BATCH_SIZE
    return X[start : start + BATCH_SIZE], Y[start : start + BATCH_SIZE]


def train(callbacks=(), n_batches=N_BATCHES, validation_batches=None):
    model = build_model()
    config = CompileConfig(make_optimizer(), 0, "constant", 0, "mse", ["accuracy"], None)
    return train_model(
        model,
        compute_model_signature(model),
        config,
        BatchDataset(get_batch, n_batches, n_epochs=2),
        validation_batches,
        callbacks=callbacks,
        verbose=0,
    )


def make_scheduler():
    return keras.callbacks.LearningRateScheduler(lambda epoch: 0.05 / (1 + epoch))


@pytest.fixture(scope="module")
def keras_result():
    model = build_model()
    model.compile(make_optimizer(), "mse", metrics=["accuracy"])
    history = model.fit(
        X,
        Y,
        BATCH_SIZE,
        epochs=2,
        verbose=0,
        callbacks=[make_scheduler()],
        validation_data=get_batch(0),
        shuffle=False,
    ).history
    return model.get_weights(), history


def assert_training_matches_keras(keras_result, *callbacks):
    weights, history = train(
        [make_scheduler(), *callbacks], validation_batches=BatchDataset(get_batch, 1)
    )
    expected_weights, expected_history = keras_result
    for actual, expected in zip(weights, expected_weights, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-4)
    assert history.keys() == expected_history.keys()
    for name, expected in expected_history.items():
        np.testing.assert_allclose(history[name], expected, atol=1e-4)


def test_multi_step_training_matches_keras(keras_result, monkeypatch):
    steps_per_execution = []
    concatenate_batches = BatchDataset.concatenate_batches

    def record_steps(dataset, max_steps):
        steps_per_execution.append(max_steps)
        return concatenate_batches(dataset, max_steps)

    monkeypatch.setattr(BatchDataset, "concatenate_batches", record_steps)
    assert_training_matches_keras(keras_result)
    assert steps_per_execution == [16]


def test_batch_callback_receives_every_step(keras_result):
    steps = []

    def record_step(step, logs):
        steps.append(step)

    callback = keras.callbacks.LambdaCallback(on_train_batch_end=record_step)
    assert_training_matches_keras(keras_result, callback)
    assert steps == 2 * list(range(N_BATCHES))


def test_checkpoint_with_batch_frequency_counts_steps(tmp_path):
    path = tmp_path / "{epoch}-{batch}.weights.h5"
    train([keras.callbacks.ModelCheckpoint(path, save_weights_only=True, save_freq=15)])
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["1-15.weights.h5", "2-11.weights.h5"]


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="JAX knows every batch size")
def test_sequence_layers_match_keras_with_unknown_batch_size(monkeypatch):
    def build_sequence_model():
        windows = keras.Input(X.shape[1:])
        with seed_layers(0):
            x = layers.Conv1D(2, 2, padding="same")(windows)
            x = layers.GRU(2)(layers.MultiHeadAttention(1, 2, dropout=1e-9)(x, x))
            return keras.Model(windows, layers.Dense(2, "softmax")(x))

    monkeypatch.setattr(
        convolution, "_convolve_ungrouped", partial(convolution._convolve_tiles, n_tiles=2)
    )
    reference = build_sequence_model()
    reference.compile("sgd", "mse")
    reference.train_on_batch(*get_batch(0))
    config = CompileConfig("sgd", 0.01, "constant", 0, "mse", None, None)
    batches = BatchDataset(get_batch, 1)
    weights, _ = train_model(
        build_sequence_model(), None, config, batches, None, callbacks=[], verbose=1
    )
    for actual, expected in zip(weights, reference.get_weights(), strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-6)


@requires_jax
def test_another_epoch_length_reuses_compiled_loop(caplog):
    import jax

    with jax.log_compiles():
        train()
        train(n_batches=3)
    assert caplog.text.count("Finished XLA compilation of jit(run_steps)") == 1


@requires_jax
def test_training_with_distribution_matches_keras(keras_result):
    with keras.distribution.DataParallel().scope():
        assert_training_matches_keras(keras_result)


@requires_jax
def test_xla_accepts_gpu_compiler_options(monkeypatch):
    import jax

    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    matrix = X[:2, 0]
    actual = compile_function(lambda x: x @ x, matrix, use_xla=True)(matrix)
    np.testing.assert_allclose(actual, matrix @ matrix, rtol=1e-5)
