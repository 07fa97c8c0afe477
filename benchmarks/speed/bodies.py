"""Typical user-defined network bodies, built from standard Keras layers."""

from typing import Any

from keras import layers

from sktime_flare.benchmarking import make_model
from sktime_flare.classification import KerasNetworkClassifier


def apply_one_wide_layer(x: Any) -> Any:
    return layers.GlobalAveragePooling1D()(layers.Conv1D(32, 9, activation="relu")(x))


def apply_wide_stack(x: Any) -> Any:
    for n_filters, kernel_size in [(48, 11), (96, 7)]:
        x = layers.Conv1D(n_filters, kernel_size, padding="same", activation="relu")(x)
        x = layers.Dropout(0.3)(layers.MaxPooling1D(3)(x))
    return layers.Dense(50, activation="relu")(layers.Flatten()(x))


def apply_wide_causal(x: Any) -> Any:
    for dilation in (1, 2, 4):
        x = layers.Conv1D(40, 7, padding="causal", dilation_rate=dilation)(x)
        x = layers.Activation("gelu")(layers.LayerNormalization()(x))
    return layers.GlobalMaxPooling1D()(x)


def apply_wide_normalised(x: Any) -> Any:
    for n_filters, kernel_size in [(32, 15), (64, 9), (64, 7)]:
        x = layers.BatchNormalization()(layers.Conv1D(n_filters, kernel_size, padding="same")(x))
        x = layers.AveragePooling1D(2)(layers.LeakyReLU()(x))
    return layers.GlobalAveragePooling1D()(x)


def apply_wide_residual(x: Any) -> Any:
    x = layers.Conv1D(56, 13, padding="same", activation="elu")(x)
    for kernel_size in (9, 7):
        branch = layers.Conv1D(56, kernel_size, padding="same", activation="elu")(x)
        x = layers.MaxPooling1D(2)(layers.Add()([x, layers.SpatialDropout1D(0.1)(branch)]))
    return layers.Dense(24, activation="tanh")(layers.GlobalAveragePooling1D()(x))


def apply_narrow_stack(x: Any) -> Any:
    for _ in range(3):
        x = layers.ReLU()(layers.BatchNormalization()(layers.Conv1D(64, 3, padding="same")(x)))
    return layers.GlobalAveragePooling1D()(x)


def apply_narrow_strided(x: Any) -> Any:
    for n_filters, kernel_size in [(24, 5), (48, 3), (96, 3)]:
        x = layers.Conv1D(n_filters, kernel_size, strides=2, activation="relu")(x)
    return layers.Flatten()(x)


def apply_narrow_recurrent(x: Any) -> Any:
    x = layers.MaxPooling1D()(layers.Conv1D(32, 3, activation="relu")(x))
    return layers.LSTM(32)(x)


def apply_fully_convolutional(x: Any) -> Any:
    for n_filters, kernel_size in [(64, 8), (128, 5), (64, 3)]:
        x = layers.Conv1D(n_filters, kernel_size, padding="same")(x)
        x = layers.ReLU()(layers.BatchNormalization()(x))
    return layers.GlobalAveragePooling1D()(x)


def apply_bidirectional(x: Any) -> Any:
    x = layers.Bidirectional(layers.LSTM(32, return_sequences=True))(x)
    return layers.GRU(32, dropout=0.2)(x)


def apply_self_attention(x: Any) -> Any:
    x = layers.Conv1D(32, 4, strides=2)(x)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 16, dropout=0.1)(x, x))
    y = layers.Dense(32)(layers.Dense(64, activation="relu")(x))
    return layers.GlobalAveragePooling1D()(layers.LayerNormalization()(x + y))


BODIES = {
    "one_wide_layer": apply_one_wide_layer,
    "wide_stack": apply_wide_stack,
    "wide_causal": apply_wide_causal,
    "wide_normalised": apply_wide_normalised,
    "wide_residual": apply_wide_residual,
    "narrow_stack": apply_narrow_stack,
    "narrow_strided": apply_narrow_strided,
    "narrow_recurrent": apply_narrow_recurrent,
    "fully_convolutional": apply_fully_convolutional,
    "bidirectional": apply_bidirectional,
    "self_attention": apply_self_attention,
}


def make_network(name: str) -> Any:
    """Return a classifier for a name in ``BODIES``, or for a model name of ``make_model``."""
    return KerasNetworkClassifier(BODIES[name]) if name in BODIES else make_model(name)
