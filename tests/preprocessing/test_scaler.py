"""ChannelScaler's compression and standardisation."""

import numpy as np
import pytest
from scipy import stats

from sktime_flare.preprocessing import ChannelScaler


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scaler_standardises_channels_and_preserves_nan(dtype, data):
    X = data.X.astype(dtype)
    scaled = ChannelScaler().fit_transform(X)
    assert scaled.dtype == dtype
    np.testing.assert_array_equal(np.isnan(scaled), np.isnan(X))
    np.testing.assert_allclose(np.nanmean(scaled, axis=(0, 2), dtype=float), 0, atol=1e-6)
    np.testing.assert_allclose(np.nanstd(scaled, axis=(0, 2), dtype=float), 1, atol=1e-6)


def test_scaler_reduces_kurtosis_and_is_monotonic_and_nearly_idempotent(rng):
    X = 1e23 * rng.lognormal(0, 1.5, (2000, 1, 10))
    scaled = ChannelScaler().fit_transform(X)
    assert stats.kurtosis(scaled, axis=None) < 2 < 50 < stats.kurtosis(X, axis=None)
    np.testing.assert_array_equal(scaled.argsort(axis=None), X.argsort(axis=None))
    assert np.abs(ChannelScaler().fit_transform(scaled) - scaled).mean() < 0.05


def test_scaler_output_is_independent_of_other_test_windows(split):
    train, test = split
    scaler = ChannelScaler().fit(train.X)
    np.testing.assert_array_equal(scaler.transform(test.X)[:3], scaler.transform(test.X[:3]))


@pytest.mark.parametrize("value", [0.0, 0.1, 3e23, np.nan])
def test_scaler_returns_zero_when_training_channel_is_constant(value):
    scaler = ChannelScaler().fit(np.full((700, 1, 300), value))
    assert not scaler.transform(np.full((2, 1, 300), 7.0)).any()
