"""`Results`: paired differences, ranks and intervals."""

import numpy as np
import pytest
from scipy.stats import rankdata

from sktime_flare.benchmarking import compare
from sktime_flare.classification import LastValueClassifier
from sktime_flare.model_selection import PartitionSplit


def test_differences_are_paired_and_widen_with_number_of_pairs(ensemble_results):
    identical = ensemble_results.differences([("ensemble", "duplicate")]).iloc[0]
    assert identical[["difference", "low", "high", "real"]].tolist() == [0, 0, 0, False]
    single = ensemble_results.differences([("ensemble", "climatology")]).iloc[0]
    one_of_ten = ensemble_results.differences([("ensemble", "climatology")] * 10).iloc[0]
    assert single["real"]
    assert one_of_ten["low"] < single["low"] < single["difference"] == one_of_ten["difference"]
    no_alarm_effect = ensemble_results.augmentation_effects()["difference"].item()
    assert no_alarm_effect == pytest.approx(-single["difference"])


def test_results_name_and_rank_folds_of_pairs_split(data):
    data = data.subset(data.meta["partition"] <= 3)
    cv = PartitionSplit(data.partition_of, "pairs")
    partition = data.meta["partition"].to_numpy()
    fold_names = [
        "{} -> {}".format(*np.unique(partition[train_rows]), *np.unique(partition[test_rows]))
        for train_rows, test_rows in cv.split(data.X, data.y, data.groups)
    ]
    expected_names = ["1 -> 2", "1 -> 3", "2 -> 1", "2 -> 3", "3 -> 1", "3 -> 2"]
    assert fold_names == cv.fold_names() == expected_names
    results = compare({"last": LastValueClassifier()}, data, cv="pairs")
    assert results.table["fold_name"][:6].tolist() == expected_names
    tss_by_model_and_fold = results.table["tss"].to_numpy().reshape(-1, 6)
    expected_ranks = rankdata(-tss_by_model_and_fold, axis=0).mean(axis=1)
    np.testing.assert_allclose(results.mean_ranks()[results.entries], expected_ranks)


def test_interval_stays_wide_when_folds_have_single_flaring_region(data):
    results = compare({"last": LastValueClassifier()}, data, cv=6, controls=False)
    low, high = results.summary().iloc[0][["tss_low", "tss_high"]]
    assert high - low > 2 * results.table["tss"].sem()


def test_baseline_condition_is_control_in_tables_and_baseline_in_text(ensemble_results):
    assert ("logistic", "control") in ensemble_results.summary().index
    assert "logistic,control," in ensemble_results.to_csv()
    for text in (repr(ensemble_results), ensemble_results.to_markdown()):
        assert "baseline" in text
        assert "control" not in text
