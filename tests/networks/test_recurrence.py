"""The optimised LSTM and GRU against Keras's, in outputs and gradients."""

import pytest
from keras import layers

from tests.networks.support import assert_matches_keras, count_optimised_layers, optimise_body


@pytest.mark.parametrize(
    "make_layer",
    [
        lambda: layers.LSTM(3, return_sequences=True),
        lambda: layers.GRU(5, return_sequences=True),
        lambda: layers.LSTM(1, go_backwards=True, dropout=0.5),
        lambda: layers.Bidirectional(layers.GRU(2, return_sequences=True, dropout=0.3)),
        lambda: layers.Bidirectional(layers.LSTM(2), "ave"),
        lambda: layers.Bidirectional(
            layers.LSTM(2), "mul", backward_layer=layers.GRU(2, go_backwards=True)
        ),
    ],
)
def test_optimised_recurrent_layer_matches_standard_layer(make_layer):
    assert_matches_keras(make_layer(), 1, (5, 4))


def test_recurrent_dropout_mask_is_not_applied_in_inference():
    assert_matches_keras(layers.GRU(3, dropout=0.5), 1, (5, 4), training=False)


@pytest.mark.parametrize(
    "body",
    [
        layers.LSTM(2, activation="relu"),
        layers.LSTM(2, recurrent_activation="hard_sigmoid"),
        layers.LSTM(2, use_bias=False),
        layers.LSTM(2, recurrent_dropout=0.5),
        layers.LSTM(2, return_state=True),
        layers.LSTM(2, dtype="mixed_bfloat16"),
        layers.GRU(2, reset_after=False),
        layers.Bidirectional(layers.GRU(2), merge_mode=None),
        layers.Bidirectional(layers.SimpleRNN(2)),
        layers.Bidirectional(layers.GRU(2), dtype="mixed_bfloat16"),
        lambda x: layers.GRU(4)(x, initial_state=x[:, 0]),
    ],
)
def test_recurrent_layer_with_unsupported_options_is_not_optimised(body):
    assert count_optimised_layers(optimise_body(body, (5, 4))) == 0
