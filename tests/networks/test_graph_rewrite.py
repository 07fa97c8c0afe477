"""Rewriting the graphs of models with branches, nested models and masks."""

import keras
import pytest
from keras import layers

from tests.networks.support import assert_matches_keras


def test_rewrite_supports_branches_shared_layers_and_interleaved_standard_layers():
    def apply_body(x):
        shared = layers.Conv1D(4, 3, padding="same")
        y = layers.Add()([layers.LeakyReLU()(shared(x)), x])
        y = layers.Concatenate()([layers.ELU()(shared(y)), layers.ReLU(0.5)(y)])
        gate = layers.Activation("sigmoid")(layers.GlobalAveragePooling1D(keepdims=True)(y))
        y = layers.UnitNormalization()(layers.Multiply()([y, gate])[:, 2:])
        return keras.Sequential([layers.Conv1D(3, 2), layers.Flatten(), layers.Dense(2)])(y)

    assert_matches_keras(apply_body, 12)


def test_rewrite_preserves_frozen_nested_model_and_explicit_training_argument():
    inputs = keras.Input((12, 4))
    frozen_model = keras.Model(inputs, layers.BatchNormalization()(layers.Conv1D(4, 3)(inputs)))
    frozen_model.trainable = False

    def apply_body(x):
        x = layers.Dropout(0.5)(frozen_model(x), training=False)
        x = keras.Sequential([layers.Dropout(0.5)])(x, training=False)
        return layers.BatchNormalization()(x, training=False)

    assert_matches_keras(apply_body, 5)
    assert not frozen_model.trainable_weights


class DoubledSequential(keras.Sequential):
    def call(self, inputs, training=None, mask=None):
        return 2 * super().call(inputs, training=training)


class CustomMaskLayer(layers.Identity):
    def compute_mask(self, inputs, previous_mask):
        return None


@pytest.mark.parametrize(
    "body",
    [
        lambda x: DoubledSequential([layers.Conv1D(2, 3)])(x),
        lambda x: layers.Conv1D(2, 3)(CustomMaskLayer()(x)),
    ],
)
def test_rewrite_skips_model_subclass_and_model_with_custom_mask(body):
    assert_matches_keras(body, 0)
