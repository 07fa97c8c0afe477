"""SummaryStatistics as a transformer."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sktime_flare.features import SummaryStatistics
from sktime_flare.metrics import tss_score


def test_summary_interpolates_gaps_before_computing_statistics():
    X = np.array([[[1, np.nan, 3, 0]], [[1, 2, 3, 0]]])
    with_gap, without_gap = SummaryStatistics().fit_transform(X).to_numpy()
    np.testing.assert_array_equal(with_gap, without_gap)


def test_summary_provides_feature_names_in_sklearn_pipeline(split):
    train, test = split
    model = make_pipeline(
        SummaryStatistics(train.channels),
        StandardScaler(),
        LogisticRegression(C=1e-3, class_weight="balanced"),
    )
    model.set_output(transform="pandas").fit(train.X, train.y)
    assert model[:-1].get_feature_names_out()[[0, -1]].tolist() == [
        "USFLUX__min",
        "TOTPOT__avg_mono_decrease_slope",
    ]
    assert tss_score(test.y, model.predict(test.X)) > 0.7


def test_summary_rejects_invalid_length_or_channel_names():
    with pytest.raises(ValueError, match="at least 3 steps"):
        SummaryStatistics().fit(np.ones((4, 1, 2)))
    with pytest.raises(ValueError, match="2 channel names, but X has 1"):
        SummaryStatistics(["a", "b"]).fit(np.ones((4, 1, 9)))
    with pytest.raises(ValueError, match="of 9 steps"):
        SummaryStatistics().fit(np.ones((4, 1, 9))).transform(np.ones((4, 1, 8)))
