"""The class ratio and the subclass fractions of `UndersampledClassifier`."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.classification import BaseFlareClassifier, UndersampledClassifier
from sktime_flare.extending import TrainingSet


class RecordingClassifier(BaseFlareClassifier):
    """Records the first value of each training window, and predicts the class priors."""

    def __init__(self, note="an explicit constructor"):
        self.note = note
        super().__init__()

    def _train(self, data: TrainingSet, rng):
        self.first_values_ = np.asarray(data.X)[:, 0, 0]
        self.priors_ = data.class_totals / len(data.y)

    def _probabilities(self, X):
        return np.tile(self.priors_, (len(X), 1))


@pytest.mark.parametrize(("ratio", "n_majority"), [(1, 50), (2.4, 120), (0.4, 20), (99, 950)])
def test_undersampling_applies_ratio_and_preserves_subclass_fractions(ratio, n_majority, rng):
    subclass_names = ["X", "M", "C", "B", "FQ"]
    subclasses = rng.permutation(np.repeat(subclass_names, [5, 45, 190, 95, 665]))
    X = np.arange(1000.0).repeat(3).reshape(-1, 1, 3)  # each window's value is its row index
    y = np.isin(subclasses, ["M", "X"])
    model = UndersampledClassifier(
        RecordingClassifier(), ratio=ratio, keep_subclass_shares=True, random_state=0
    )
    sampled_rows = model.fit(X, y, subclasses=subclasses).classifier_.first_values_.astype(int)
    counts = pd.Series(subclasses[np.unique(sampled_rows)]).value_counts()[subclass_names]
    assert counts.tolist() == [5, 45, *np.round(n_majority * np.array([0.2, 0.1, 0.7]))]
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(0.05)


@pytest.mark.parametrize("ratio", [1, 2.3, 7, 1e308])
def test_undersampling_draws_no_window_twice(ratio):
    X = np.arange(1000.0).repeat(3).reshape(-1, 1, 3)
    y = np.arange(1000) < 93
    for seed in range(5):
        model = UndersampledClassifier(RecordingClassifier(), ratio=ratio, random_state=seed)
        sampled_rows = model.fit(X, y).classifier_.first_values_
        assert len(set(sampled_rows)) == len(sampled_rows) == 93 + round(min(907, ratio * 93))


def test_undersampling_covers_interleaved_regions_evenly():
    X = np.arange(440.0).repeat(3).reshape(-1, 1, 3)
    y, groups = np.arange(440) >= 400, np.arange(440) % 10
    model = UndersampledClassifier(RecordingClassifier(), random_state=0).fit(X, y, groups=groups)
    sampled_rows = model.classifier_.first_values_.astype(int)
    assert np.bincount(groups[sampled_rows]).tolist() == [8] * 10
