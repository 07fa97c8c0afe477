"""Fits in worker processes and on a Dask cluster."""

import os

import pandas as pd
import pytest
from distributed import LocalCluster

from sktime_flare.augmentation import Jitter
from sktime_flare.benchmarking import compare
from sktime_flare.classification import AugmentedClassifier, ODCNNClassifier, SummarySVMClassifier
from sktime_flare.exceptions import FitFailedWarning
from tests.benchmarking.instrumented_classifiers import (
    LoggingClassifier,
    ProcessKillingClassifier,
    read_fit_log,
)


@pytest.fixture
def models(tmp_path):
    return {
        "svm": SummarySVMClassifier(),
        "odcnn": AugmentedClassifier(ODCNNClassifier(n_batches=20), Jitter()),
        "logging": LoggingClassifier(str(tmp_path / "log")),
    }


def assert_equal_forecasts(actual, expected):
    assert actual.failures.empty
    for entry in expected.entries:
        pd.testing.assert_frame_equal(
            actual.predictions(entry), expected.predictions(entry), atol=1e-6
        )


@pytest.mark.exhaustive
def test_worker_processes_match_serial_results_with_one_thread_each(
    models, data, tmp_path, monkeypatch
):
    monkeypatch.delenv("TF_NUM_INTRAOP_THREADS", raising=False)
    parallel_results = compare(models, data, cv=2, n_jobs=-1)
    assert set(read_fit_log(tmp_path / "log")["thread_count"]) == {1}
    assert_equal_forecasts(parallel_results, compare(models, data, cv=2))


@pytest.mark.exhaustive
def test_dask_matches_serial_results_when_worker_is_killed(models, data, tmp_path):
    models["logging"].set_params(kill_at_fit=2)
    del models["odcnn"]  # each new worker would import TensorFlow
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        dask_results = compare(models, data, cv=2, dask=cluster.scheduler_address)
    assert (tmp_path / "log.killed").exists()
    assert_equal_forecasts(dask_results, compare(models, data, cv=2))


def test_only_model_that_kills_its_worker_fails(data):
    models = {
        "before": LoggingClassifier(os.devnull),
        "fatal": ProcessKillingClassifier(),
        "after": LoggingClassifier(os.devnull, C=2),
    }
    with pytest.warns(FitFailedWarning, match="1 of 3 fits failed.*killed"):
        results = compare(models, data, controls=False, n_jobs=2)
    assert results.entries == [("before", "original"), ("after", "original")]
