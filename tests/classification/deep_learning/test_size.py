"""The limits on the size of a network, and on the length of its windows."""

import numpy as np
import pytest

from sktime_flare.classification import (
    EncoderClassifier,
    InceptionClassifier,
    LSTMClassifier,
    MCCNNClassifier,
    ODCNNClassifier,
    ResNetClassifier,
    TransformerClassifier,
)
from sktime_flare.metrics import tss_score
from tests.classification.deep_learning.support import X, Y
from tests.support import NETWORKS


@pytest.fixture
def forbid_keras_import(monkeypatch):
    monkeypatch.setattr(
        "sktime_flare.classification.deep_learning._base.import_keras",
        lambda: pytest.fail("Keras was imported before the parameters were rejected"),
    )


@pytest.mark.usefixtures("forbid_keras_import")
@pytest.mark.parametrize("network_class", NETWORKS)
def test_every_size_parameter_rejects_one_million(network_class):
    defaults = network_class().get_params()
    names = [name for name in defaults if name.startswith("n_") or "_size" in name]
    assert len(names) >= 5
    for name in names:
        value = (10**6,) * 3 if isinstance(defaults[name], tuple) else 10**6
        with pytest.raises(ValueError, match=f"{name} must be .* at most"):
            network_class(**{name: value}).fit(X, Y)


@pytest.mark.usefixtures("forbid_keras_import")
@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ODCNNClassifier(n_layers=2, n_filters=10_000), "n_filters=10000.* 300,060,000 weights"),
        (EncoderClassifier(n_filters=(4000,) * 3), r"n_filters=\(4000.* weights"),
        (ResNetClassifier(n_filters=2000), "n_filters=2000.* weights"),
        (ResNetClassifier(kernel_sizes=(3,) * 33), "kernel_sizes must .* at most 32 items"),
        (InceptionClassifier(n_modules=2, n_filters=2000), "n_modules=2.* weights"),
        (MCCNNClassifier(n_filters=2000, n_units=10_000), "n_units=10000.* weights"),
        (LSTMClassifier(n_units=10_000), "n_units=10000.* weights"),
        (TransformerClassifier(n_heads=100, head_size=100), "head_size=100.* weights"),
        (ODCNNClassifier(n_batches=500_000, batch_size=480), "n_batches=500000 and batch_size=480"),
    ],
)
def test_oversized_product_of_parameters_is_rejected(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.tile(X, (10, 1, 1)), np.tile(Y, 10))


@pytest.mark.usefixtures("forbid_keras_import")
def test_oversized_batch_raises_memory_error_that_names_batch_size():
    with pytest.raises(MemoryError, match="batch_size=256"):
        ODCNNClassifier(n_filters=10_000).fit(np.tile(X, (1, 1, 1000)), Y)


@pytest.mark.parametrize(
    ("model", "min_steps"),
    [
        (EncoderClassifier.plain(), 12),
        (EncoderClassifier(normalize="channel", n_filters=(8,), kernel_sizes=(3,)), 3),
        (EncoderClassifier(), 8),
        (InceptionClassifier(batch_size=1), 3),
        (ResNetClassifier(batch_size=1, kernel_sizes=(1,)), 3),
    ],
)
def test_length_that_normalisation_makes_constant_is_rejected(model, min_steps):
    with pytest.raises(ValueError, match=f"at least {min_steps} steps, got {min_steps - 1}"):
        model.fit(X[..., : min_steps - 1], Y)


@pytest.mark.filterwarnings("ignore:You are using a softmax over axis 1")
def test_plain_encoder_learns_at_its_minimum_length():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=900)
    windows = rng.normal(size=(900, 2, 12)) + 2 * y[:, None, None]
    model = EncoderClassifier.plain(n_filters=(16, 16, 32), n_epochs=10, random_state=0)
    model.fit(windows[:600], y[:600])
    assert tss_score(y[600:], model.predict(windows[600:])) > 0.8


def test_encoder_requires_two_filters_for_attention():
    with pytest.raises(ValueError, match="last item of `n_filters` must be at least 2"):
        EncoderClassifier(n_filters=(1,), kernel_sizes=(3,)).fit(X, Y)
