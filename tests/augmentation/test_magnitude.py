"""The distributions of the magnitude augmenters."""

import numpy as np
from scipy import stats
from scipy.interpolate import CubicSpline

from sktime_flare.augmentation import (
    Jitter,
    MagnitudeWarping,
    Scaling,
)


def test_jitter_noise_is_normal_and_scales_with_series_magnitude():
    X = np.ones((2000, 2, 60)) * np.array([1e23, -3.0])[:, None]
    noise = (Jitter(0.1, random_state=0).augment(X) - X) / abs(X) / 0.1
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.01
    assert len(np.unique(noise[:, 0], axis=0)) == 2000


def test_scaling_applies_one_normal_factor_per_series():
    factors = Scaling(0.2, random_state=0).augment(np.ones((3000, 2, 9)))
    assert not np.ptp(factors, axis=2).any()
    assert stats.kstest((factors[..., 0].ravel() - 1) / 0.2, "norm").pvalue > 0.01


def test_magnitude_warping_multiplies_by_spline_through_normal_knots():
    curves = MagnitudeWarping(random_state=0).augment(np.ones((1000, 1, 61)))[:, 0]
    knots = curves[:, ::12]
    np.testing.assert_allclose(CubicSpline(range(0, 61, 12), knots, axis=1)(range(61)), curves)
    assert stats.kstest((knots.ravel() - 1) / 0.2, "norm").pvalue > 0.01
