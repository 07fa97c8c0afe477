"""The vectorised feature calculators, against tsfresh."""

import numpy as np
import pandas as pd
import pytest
from tsfresh.feature_extraction import EfficientFCParameters, extract_features

from sktime_flare.features._tsfresh import extract_tsfresh_features
from sktime_flare.features._tsfresh_batched import BATCHED_CALCULATORS, MIN_STEPS


@pytest.mark.parametrize("n_steps", [12, 41, 60])
def test_batched_features_match_tsfresh(n_steps, rng):
    X = rng.normal(size=(4, 2, n_steps)).cumsum(axis=2)
    X[0, 0] = 0  # constant
    X[0, 1, -9:] = X[0, 1, -9]  # constant tail
    X[1, 0] = X[1, 0].round()  # ties
    long_table = pd.DataFrame({"series": np.arange(8).repeat(n_steps), "value": X.ravel()})
    expected = extract_features(
        long_table, column_id="series", default_fc_parameters=EfficientFCParameters(), n_jobs=0
    ).sort_index(axis=1)
    actual = extract_tsfresh_features(X).reshape(expected.shape)
    actual, expected = (np.where(np.isfinite(table), table, np.nan) for table in (actual, expected))
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-9)

    # NaN triggers the slow fallback to tsfresh, which only the three degenerate series may use.
    if n_steps >= MIN_STEPS:
        regular_series = X.reshape(8, n_steps)[3:]
        settings = EfficientFCParameters()
        for name, calculator in BATCHED_CALCULATORS.items():
            assert not np.isnan(calculator(regular_series, settings[name])).any(), name
