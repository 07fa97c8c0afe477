"""The baselines that `compare` adds."""

import numpy as np


def test_baselines_have_expected_skill_and_persistence_repeats_history(ensemble_results, data):
    summary = ensemble_results.summary().xs("control", level="condition")
    forecasts = ensemble_results.predictions("persistence")
    assert summary.loc["climatology", ["tss", "roc_auc"]].tolist() == [0, 0.5]
    assert (summary.loc[["best parameter", "logistic"], "tss"] > 0.3).all()
    np.testing.assert_array_equal(forecasts["alarm"], data.meta["flared_before"][forecasts["row"]])
