"""The flare history channels."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.datasets import make_sharp_tables
from tests.datasets.builders import (
    HOUR,
    START,
    STEP,
    load_windows,
    make_flares,
    make_keywords,
)


def test_history_counts_flare_only_after_its_end_time():
    flares = make_flares(("M2.0", START + 5.5 * HOUR, 12001))
    data = load_windows(make_keywords(), flares, history=True)
    age_hours = np.arange(30) / 5
    decayed_fluxes = [20 * np.exp(-age_hours / 12), 20 * np.exp(-age_hours / 48)]
    expected = [*decayed_fluxes, np.ones(30), np.ones(30)]
    assert not data.X[0, 1:, :30].any()  # the flare peaks at step 27.5, and ends at step 30
    np.testing.assert_allclose(np.expm1(data.X[0, 1:, 30:]), expected)


@pytest.mark.parametrize("seed", range(5))
def test_history_is_independent_of_later_flares(seed):
    keywords, flares = make_sharp_tables(10, random_state=seed)
    cutoff_time = flares["peak_time"].sample(random_state=seed).item()  # during a flare
    full_data = load_windows(keywords, flares, history=True)
    truncated_data = load_windows(keywords, flares[flares["end_time"] <= cutoff_time], history=True)
    step_times = full_data.meta["start"].to_numpy()[:, None] + np.arange(60) * STEP.to_numpy()
    is_before_cutoff = step_times <= cutoff_time
    np.testing.assert_allclose(
        full_data.X.transpose(1, 0, 2)[1:, is_before_cutoff],
        truncated_data.X.transpose(1, 0, 2)[1:, is_before_cutoff],
        rtol=1e-12,
    )
    assert full_data.X[:, 1:].sum() > truncated_data.X[:, 1:].sum()


def test_history_uses_legacy_scale_after_scale_change():
    start = pd.Timestamp("2024-05-01")
    flares = make_flares(("M1.0", start - HOUR / 2, 12001))
    data = load_windows(make_keywords(start=start), flares, history=True)
    np.testing.assert_allclose(np.expm1(data.X[0, 1:, 0]), [7, 7, 1, 0])
