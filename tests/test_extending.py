"""Networks and augmenters that users write, valid and invalid."""

import keras
import numpy as np
import pytest

from sktime_flare.augmentation import BaseAugmenter, Jitter
from sktime_flare.classification import BaseNetworkClassifier
from sktime_flare.extending import estimator
from tests.support import make_level_windows

X, Y = make_level_windows()


def make_network(body):
    cls = estimator(type("Custom", (BaseNetworkClassifier,), {"_body": staticmethod(body)}))
    return cls(n_batches=20, batch_size=16, random_state=0)


def transpose_axes(x):
    return keras.ops.transpose(x, (1, 0, 2))


def make_augmenter(function):
    return estimator(type("Custom", (BaseAugmenter,), {"_augment": staticmethod(function)}))()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x, layers: layers.Conv(4, 3)(x), "must return .windows, features."),
        (lambda x, layers: None, "got None"),
        (lambda x, layers: layers.AveragePool()(transpose_axes(x)), "do not transpose it"),
        (
            lambda x, layers: layers.AveragePool()(
                transpose_axes(layers.Conv(4, 3)(transpose_axes(x)))
            ),
            "depends on other windows in its batch",
        ),
    ],
)
def test_body_with_wrong_layout_is_rejected(body, message):
    with pytest.raises(ValueError, match=message):
        make_network(body).fit(X, Y)


def test_body_can_mix_short_forms_and_keras_layers():
    def body(x, layers):
        branches = [layers.Conv(4, 3, "causal", taper=True), layers.Conv1D(4, 5, padding="same")]
        x = layers.AveragePool()(layers.SideBySide(branches, split=True)(x))
        return layers.Dropout(0.1)(layers.PReLU()(layers.BatchNorm()(x)))

    assert make_network(body).fit(X, Y).score(X, Y) == 1


def test_network_with_explicit_constructor_uses_its_parameters():
    class Custom(BaseNetworkClassifier):
        def __init__(self, width=3, random_state=None):
            self.width = width
            super().__init__(n_batches=2, batch_size=16, random_state=random_state)

        def _body(self, x, layers):
            return layers.AveragePool()(layers.Conv(self.width, 3)(x))

    for width in (3, 7):
        assert Custom().set_params(width=width).fit(X, Y).weights_[0].shape == (3, 2, width)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda X, rng: None, "Custom._augment must return .* not None"),
        (lambda X, rng: X[..., :5], r"not \(48, 2, 5\)"),
        (lambda X, rng: np.multiply(X, 2, out=X), "read-only"),
    ],
)
def test_faulty_augmenter_is_rejected_and_does_not_modify_its_input(function, message):
    for augmenter in (make_augmenter(function), Jitter() * make_augmenter(function)):
        with pytest.raises(ValueError, match=message):
            augmenter.augment(X)
    np.testing.assert_array_equal(X, make_level_windows()[0])
