"""Stored fits: resuming a run, the file contents, and corrupt files."""

import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from sktime_flare.benchmarking import compare, load_results
from sktime_flare.classification import LastValueClassifier, SummarySVMClassifier
from sktime_flare.exceptions import StorageWarning
from tests.benchmarking.instrumented_classifiers import LoggingClassifier, count_logged_fits
from tests.support import ROOT


def assert_equal_scores(actual, expected):
    timing_columns = ["fit_seconds", "predict_seconds"]
    pd.testing.assert_frame_equal(
        actual.table.drop(columns=timing_columns), expected.table.drop(columns=timing_columns)
    )


def test_compare_runs_only_missing_fits_after_process_is_killed(data, tmp_path):
    log_path, store = tmp_path / "log", tmp_path / "store"
    script = f"""
from sktime_flare.benchmarking import compare
from sktime_flare.datasets import make_flare_dataset
from tests.benchmarking.instrumented_classifiers import LoggingClassifier
data = make_flare_dataset(random_state=1, stride="3h")
model = LoggingClassifier({str(log_path)!r}, kill_at_fit=3)
compare({{"model": model}}, data, cv=4, store={str(store)!r})
"""
    process = subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False)
    assert process.returncode == -signal.SIGKILL
    models = {"model": LoggingClassifier(str(log_path), kill_at_fit=3)}
    resumed_results = compare(models, data, cv=4, store=store)
    assert count_logged_fits(log_path) == 3 + 2
    assert_equal_scores(resumed_results, compare(models, data, cv=4))
    pd.testing.assert_frame_equal(load_results(store).summary(), resumed_results.summary())


def test_stored_fit_records_dependencies_and_is_validated_on_load(data, tmp_path):
    def run_comparison():
        models = {"model": SummarySVMClassifier(C=3.0)}
        return compare(models, data, seeds=[4], controls=False, store=tmp_path)

    expected = run_comparison()
    (fit_path,) = (tmp_path / "fits").iterdir()
    arrays = dict(np.load(fit_path))
    record = json.loads(arrays["record"].item())
    assert record["format"] == 3
    assert record["depends_on"]["seed"] == 4
    assert record["depends_on"]["model"]["params"]["C"] == 3
    assert record["fit"]["versions"]["numpy"] == np.__version__

    fit_path.write_bytes(fit_path.read_bytes()[:500])
    with pytest.warns(StorageWarning, match="corrupt"):
        assert_equal_scores(run_comparison(), expected)

    arrays["record"] = np.bytes_(json.dumps(record | {"format": 99}))
    np.savez(fit_path, **arrays)
    with pytest.raises(ValueError, match="Upgrade"):
        run_comparison()


def test_load_results_warns_and_skips_corrupt_run(data, tmp_path):
    expected = compare({"model": LastValueClassifier()}, data, controls=False, store=tmp_path)
    (tmp_path / "runs/truncated.npz").write_bytes(b"PK")
    with pytest.warns(StorageWarning, match=r"truncated\.npz is corrupt"):
        assert_equal_scores(load_results(tmp_path), expected)
