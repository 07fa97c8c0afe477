"""The code paths for an accelerator, on whichever device the backend uses."""

import numpy as np
import pytest
from keras import layers, ops

from sktime_flare._networks import backend, batch_dataset, optimised_layers, prediction
from tests.classification.deep_learning.support import X, Y, make_custom_network
from tests.networks.support import count_optimised_layers, optimise_body


def simulate_accelerator(monkeypatch):
    for module in (backend, batch_dataset, optimised_layers, prediction):
        monkeypatch.setattr(module, "has_accelerator", lambda: True)


def test_longer_executions_and_larger_batches_preserve_predictions(monkeypatch, rng):
    windows = X[rng.integers(len(X), size=4100)]
    training_rows = rng.integers(len(X), size=64)

    def fit_network():
        network = make_custom_network(n_epochs=None, n_batches=67, batch_size=64)
        return network.fit(X[training_rows], Y[training_rows])

    reference = fit_network()
    expected = ops.convert_to_numpy(reference.model_(reference.prepare(windows)))
    simulate_accelerator(monkeypatch)
    network = fit_network()
    assert network._get_predictor().block_size == 4096
    np.testing.assert_allclose(network.predict_proba(windows), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("training_batch_size", "values_per_window", "expected"),
    [(64, 300, 4096), (16, 300, 256), (1, 300, 16), (64, 2500, 256), (64, 10**7, 16)],
)
def test_prediction_batch_size_is_limited_by_memory(
    training_batch_size, values_per_window, expected, monkeypatch
):
    simulate_accelerator(monkeypatch)
    assert max(prediction._choose_batch_sizes(training_batch_size, values_per_window)) == expected


def test_out_of_memory_error_on_gpu_names_other_processes(monkeypatch):
    simulate_accelerator(monkeypatch)
    with (
        pytest.raises(MemoryError, match=r"batch_size=8.*same GPU, decrease `n_jobs`"),
        backend.convert_memory_errors(8),
    ):
        raise RuntimeError("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 1 bytes.")


def test_recurrent_and_attention_layers_are_standard_on_accelerator(monkeypatch):
    def apply_body(x):
        x = layers.Bidirectional(layers.GRU(2, return_sequences=True))(layers.Conv1D(2, 3)(x))
        return layers.LSTM(2)(layers.MultiHeadAttention(1, 2)(x, x))

    assert count_optimised_layers(optimise_body(apply_body, (6, 2))) == 4
    simulate_accelerator(monkeypatch)
    assert count_optimised_layers(optimise_body(apply_body, (6, 2))) == 1
