"""Permutation importance of channels."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.benchmarking import channel_importance
from sktime_flare.classification import FlareEnsembleClassifier
from sktime_flare.datasets import FlareDataset
from sktime_flare.metrics import tss_score, tss_scorer


def test_channel_importance_identifies_only_informative_channel(rng):
    X = rng.normal(size=(600, 3, 1)).repeat(6, axis=2)
    y = (X[:, 1, 0] > 1).astype(int)
    data = FlareDataset(X, y, list("ABC"), np.arange(600), pd.DataFrame(index=range(600)))
    model = FlareEnsembleClassifier().fit(X, y)
    importances = channel_importance(model, data, scoring=tss_scorer, random_state=0)["mean"]
    assert importances["B"] == pytest.approx(tss_score(y, model.predict(X)), abs=0.1)
    assert importances[["A", "C"]].abs().max() < 0.03
    assert channel_importance(model, data, together=[["A"], ["B", "C"]]).index[0] == "B+C"
