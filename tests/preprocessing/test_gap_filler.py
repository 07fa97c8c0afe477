"""GapFiller's interpolation and fallback values."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.preprocessing import GapFiller


def test_gap_filler_matches_pandas_interpolation(rng):
    X = np.where(rng.random((50, 3, 20)) < 0.4, np.nan, rng.normal(size=(50, 3, 20)))
    expected = pd.DataFrame(X.reshape(-1, 20)).interpolate(axis=1, limit_direction="both")
    np.testing.assert_allclose(GapFiller().fit_transform(X).reshape(-1, 20), expected)


def test_gap_filler_uses_training_median_for_all_nan_series():
    filler = GapFiller().fit(np.array([[[1.0, 2.0, 9.0]]]))
    assert filler.transform(np.full((1, 1, 3), np.nan)).tolist() == [[[2.0, 2.0, 2.0]]]


def test_gap_filler_preserves_panel_index_and_rejects_reordered_columns(rng):
    index = pd.MultiIndex.from_product([["b", "a"], pd.date_range("2014", periods=3)])
    X = pd.DataFrame({"flux": [1, np.nan, 3, 5, np.nan, 9], "twist": 1.0}, index=index)
    filler = GapFiller().fit(X)
    pd.testing.assert_frame_equal(filler.transform(X), X.assign(flux=[1.0, 2, 3, 5, 7, 9]))
    with pytest.raises(ValueError, match="in that order"):
        filler.transform(X[["twist", "flux"]])
