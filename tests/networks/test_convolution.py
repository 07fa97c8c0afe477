"""The optimised convolution against Keras's ``Conv1D``, in outputs and gradients."""

from functools import partial
from unittest.mock import Mock

import pytest
from keras import layers

from sktime_flare._networks import convolution
from tests.networks.support import assert_matches_keras


@pytest.mark.parametrize("method", [convolution._convolve_patches, convolution._convolve_spectra])
@pytest.mark.parametrize(
    ("n_steps", "size", "options"),
    [
        (60, 1, {}),
        (60, 8, {"padding": "same", "activation": "relu"}),
        (15, 21, {"padding": "same", "use_bias": False}),
        (2, 8, {"padding": "same"}),
        (9, 4, {}),
        (20, 5, {"padding": "causal"}),
        (20, 3, {"padding": "causal", "dilation_rate": 4}),
        (20, 4, {"padding": "same", "dilation_rate": 3}),
        (20, 5, {"padding": "same", "strides": 2}),
        (20, 5, {"padding": "causal", "strides": 3}),
        (21, 2, {"strides": 2}),
        (21, 2, {"padding": "same", "strides": 5}),
        (12, 5, {"groups": 2}),
    ],
)
def test_each_convolution_method_matches_keras(method, n_steps, size, options, monkeypatch):
    n_filters = 40 if size % 2 else 2  # more filters than input channels, or fewer
    monkeypatch.setattr(convolution, "_convolve_ungrouped", method)
    assert_matches_keras(layers.Conv1D(n_filters, size, **options), 1, (n_steps, 4))


@pytest.mark.parametrize(
    ("n_steps", "size", "n_tiles", "options"),
    [
        (20, 3, 4, {"padding": "same"}),
        (33, 8, 4, {"padding": "same"}),
        (23, 4, 5, {}),
        (25, 3, 3, {"padding": "causal", "dilation_rate": 3}),
        (13, 2, 6, {"padding": "same"}),  # the last tile contains only padding
    ],
)
def test_tiled_convolution_matches_keras(n_steps, size, n_tiles, options, monkeypatch):
    method = partial(convolution._convolve_tiles, n_tiles=n_tiles)
    monkeypatch.setattr(convolution, "_convolve_ungrouped", method)
    assert_matches_keras(layers.Conv1D(3, size, **options), 1, (n_steps, 4))


def test_long_series_is_convolved_in_tiles(monkeypatch):
    convolve_tiles = Mock(wraps=convolution._convolve_tiles)
    monkeypatch.setattr(convolution, "_convolve_tiles", convolve_tiles)
    assert_matches_keras(layers.Conv1D(16, 9, padding="same"), 1, (301, 16))
    convolve_tiles.assert_called()


@pytest.mark.parametrize("padding", ["valid", "same", "causal"])
@pytest.mark.parametrize(("n_steps", "size", "dilation"), [(24, 5, 2), (24, 4, 3), (25, 5, 2)])
def test_dilated_convolution_matches_keras_with_many_channels(n_steps, size, dilation, padding):
    layer = layers.Conv1D(3, size, padding=padding, dilation_rate=dilation)
    assert_matches_keras(layer, 1, (n_steps, 9))


def test_grouped_convolution_matches_keras_when_groups_exceed_one_chunk():
    assert_matches_keras(layers.Conv1D(16, 3, groups=8), 1, (6, 64))
