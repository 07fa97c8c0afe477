"""Smoothing, against pandas."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.augmentation import (
    Smoothing,
)


@pytest.mark.parametrize("window", [1, 3, 7, 41])
def test_smoothing_matches_pandas_rolling_hann_mean(window, data):
    series = pd.DataFrame(data.X[:90].reshape(-1, 60).T)
    expected = (
        series.rolling(window, min_periods=1, center=True, win_type="hann")
        .mean()
        .where(series.notna())
    )
    np.testing.assert_allclose(Smoothing(window).augment(data.X[:90]).reshape(-1, 60).T, expected)
