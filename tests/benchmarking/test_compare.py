"""`compare`: its splits, its validation, and the estimators that it accepts."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sktime.classification.distance_based import KNeighborsTimeSeriesClassifier
from sktime.classification.interval_based import TimeSeriesForestClassifier
from sktime.classification.model_selection import TSCGridSearchCV
from sktime.transformations.summarize import SummaryTransformer

from sktime_flare.augmentation import Jitter
from sktime_flare.benchmarking import channel_importance, compare
from sktime_flare.classification import FlareEnsembleClassifier, SummarySVMClassifier
from sktime_flare.exceptions import FitFailedWarning
from sktime_flare.metrics import skill_report, tss_scorer
from sktime_flare.model_selection import PartitionSplit, RegionKFold
from sktime_flare.preprocessing import ChannelScaler, GapFiller
from tests.benchmarking.instrumented_classifiers import LoggingClassifier, read_fit_log


def test_compare_scores_equal_those_of_cross_validate(ensemble_results, data):
    model = FlareEnsembleClassifier(random_state=5)
    scoring = {"tss": tss_scorer, "average_precision": "average_precision"}
    expected = cross_validate(
        model, data.X, data.y, groups=data.groups, cv=RegionKFold(3), scoring=scoring
    )
    actual = ensemble_results.table.query("model == 'duplicate' and seed == 5")
    assert len(ensemble_results.table) == 7 * 3 * 2
    for score in scoring:
        np.testing.assert_allclose(actual[score], expected[f"test_{score}"])


def test_default_split_tests_on_partition_4_and_matches_skill_report(data):
    results = compare({}, data)
    forecasts = results.predictions("logistic")
    assert forecasts["row"].tolist() == np.flatnonzero(data.meta["partition"] == 4).tolist()
    expected = skill_report(
        forecasts["y"],
        forecasts["alarm"],
        forecasts["probability"],
        groups=data.groups[forecasts["row"]],
    )
    actual = results.summary().loc["logistic", "control"]
    np.testing.assert_allclose(actual[["tss", "tss_low", "tss_high"]], expected.loc["tss"])


@pytest.mark.parametrize(("n_regions_in_last", "first_test_partition"), [(80, 7), (2, 6)])
def test_default_split_tests_on_latest_period_when_data_is_after_2019(
    n_regions_in_last, first_test_partition, split
):
    data = split[0]
    partition = np.digitize(data.groups, [11, 31, 121 - n_regions_in_last]) + 4
    data = replace(data, meta=data.meta.assign(partition=partition))
    test_rows = compare({}, data).predictions("logistic")["row"]
    assert test_rows.tolist() == np.flatnonzero(partition >= first_test_partition).tolist()
    paper_split = PartitionSplit(data.partition_of, "paper")
    ((train_rows, _),) = paper_split.split(data.X, data.y, data.groups)
    assert set(partition[train_rows]) == {5}


def test_compare_raises_when_region_is_in_training_and_test_set(data):
    with pytest.raises(ValueError, match="regions in both the training and the test set"):
        compare({}, data, cv=KFold(3, shuffle=True, random_state=0))


def test_compare_raises_when_test_fold_has_no_positives(data):
    quiet_region = next(region for region in data.groups if not data.y[data.groups == region].any())
    test_mask = data.groups == quiet_region
    with pytest.raises(ValueError, match="test set of fold 0"):
        compare({}, data, cv=[(~test_mask, test_mask)])


@pytest.mark.parametrize("inner_cv", ["partitions", 4])
def test_nested_search_splits_by_region(inner_cv, data, tmp_path):
    log_path = tmp_path / "log"
    cv = PartitionSplit(data.partition_of) if inner_cv == "partitions" else inner_cv
    pipeline = make_pipeline(Jitter(), LoggingClassifier(str(log_path)))
    search = GridSearchCV(pipeline, {"jitter__sigma": [0.01]}, cv=cv)
    assert compare({"search": search}, data, controls=False).failures.empty
    *inner_region_counts, refit_region_count = read_fit_log(log_path)["region_count"]
    assert refit_region_count == 160
    assert sum(inner_region_counts) == 3 * 160  # each region is held out entirely, exactly once


@pytest.mark.parametrize(
    "wrap_model",
    [
        partial(TSCGridSearchCV, param_grid={"C": [1]}),
        partial(CalibratedClassifierCV, ensemble=False),
        lambda model: make_pipeline(Jitter(), TSCGridSearchCV(model, {"C": [1]}, cv=2)),
        lambda model: Jitter() * TSCGridSearchCV(model, {"C": [1]}, cv=2),
        lambda model: StackingClassifier([("only", model)], cv=2),
        lambda model: FixedThresholdClassifier(
            StackingClassifier([("only", model)], RidgeClassifier(), cv=2)
        ),
    ],
)
def test_meta_estimator_with_cv_splits_by_region(wrap_model, data, monkeypatch):
    region_counts = []
    original_method = RegionKFold._iter_masks

    def record_region_count(cv, groups, y):
        region_counts.append(len(set(groups)))
        return original_method(cv, groups, y)

    monkeypatch.setattr(RegionKFold, "_iter_masks", record_region_count)
    models = {"wrapped": wrap_model(FlareEnsembleClassifier())}
    assert compare(models, data, controls=False).failures.empty
    assert set(region_counts) == {160}


def test_third_party_estimators_accept_raw_windows_directly_and_in_containers(data):
    data = data.subset((data.y == 1) | (np.arange(len(data)) % 25 == 0))
    neighbours = KNeighborsTimeSeriesClassifier(9, distance="euclidean")
    models = {
        "forest": TimeSeriesForestClassifier(n_estimators=20),
        "product": Jitter() * GapFiller() * neighbours,
        "pipeline": make_pipeline(Jitter(), neighbours),
        "search": GridSearchCV(
            neighbours, {"n_neighbors": [5, 9]}, scoring=tss_scorer, cv=2, error_score="raise"
        ),
        "table": make_pipeline(ChannelScaler(), SummaryTransformer(), RidgeClassifier(100)),
    }
    results = compare(models, data, cv=2, controls=False)
    assert results.failures["error"].tolist() == []
    assert (results.summary()["tss"] > 0.2).all()
    assert not neighbours.is_fitted


def test_compare_warns_and_continues_when_fit_fails(data):
    models = {"invalid": SummarySVMClassifier(C=-1), "valid": FlareEnsembleClassifier()}
    with pytest.warns(FitFailedWarning, match=r"1 of \d fits failed"):
        results = compare(models, data, controls=False)
    assert "C must be a number above 0" in results.failures["error"].item()
    assert results.entries == [("valid", "original")]


@pytest.mark.parametrize(
    ("name", "value"), [("seeds", 10**6), ("seeds", range(10**12)), ("n_jobs", 10**6)]
)
def test_compare_rejects_excessive_size(name, value, data):
    with pytest.raises(ValueError, match=f"{name} must be .* at most"):
        compare({}, data, **{name: value})


def test_channel_importance_rejects_excessive_n_repeats(data):
    with pytest.raises(ValueError, match=r"n_repeats must be .* at most 1,000"):
        channel_importance(FlareEnsembleClassifier(), data, n_repeats=10**6)
