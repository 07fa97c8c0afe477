"""TSS, HSS and the validation of labels."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from sktime_flare.metrics import brier_skill_score, hss_score, skill_report, tss_score


@pytest.mark.parametrize("labels", [[0, 1], [False, True], ["FL", "NF"], list("BCMX")])
def test_tss_and_hss_match_sklearn(labels, rng):
    y, predicted, weights = rng.choice(labels, 300), rng.choice(labels, 300), rng.random(300)
    expected = metrics.balanced_accuracy_score(y, predicted, sample_weight=weights, adjusted=True)
    assert tss_score(y, predicted, sample_weight=weights) == pytest.approx(expected)
    expected = metrics.cohen_kappa_score(y, predicted, sample_weight=weights)
    assert hss_score(y, predicted, sample_weight=weights) == pytest.approx(expected)


def test_tss_does_not_broadcast_single_column_dataframe():
    assert tss_score(pd.DataFrame([1, 1, 0, 0]), np.array([1, 0, 0, 0])) == 0.5


@pytest.mark.parametrize("score", [tss_score, hss_score, brier_skill_score, skill_report])
def test_score_raises_when_y_true_has_no_positives(score):
    with pytest.raises(ValueError, match="both positives and negatives"):
        score([0, 0, 0], [0, 1, 0])
