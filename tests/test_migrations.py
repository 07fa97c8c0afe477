"""Files that released versions wrote from simulated data. Never regenerate them; add new ones."""

import shutil
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from sktime_flare.benchmarking import load_results, write_report
from sktime_flare.exceptions import StorageWarning
from sktime_flare.forecasting import Forecaster
from sktime_flare.persistence import load_metadata, load_model, save_model
from tests.support import STORED

WINDOWS = STORED / "format-1/windows.npy"


@pytest.mark.parametrize(
    "path",
    sorted(STORED.glob("format-*/*.model")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_stored_model_reproduces_its_predictions(path):
    model, expected = load_model(path), load_metadata(path)
    windows = np.load(WINDOWS)
    np.testing.assert_allclose(
        model.predict_proba(windows)[:, 1], expected["probability"], rtol=1e-3
    )
    np.testing.assert_allclose(
        model.predict_proba(windows)[:, 1], expected["probability"], atol=1e-4
    )
    assert model.predict(windows).tolist() == expected["alarm"]


def test_svm_of_tsfresh_0_21_is_exact_after_resaving_and_current_after_refitting(tmp_path):
    path, windows = STORED / "format-2/svm-tsfresh-0.21.model", np.load(WINDOWS)
    save_model(load_model(path), tmp_path / "resaved")
    model, expected = load_model(tmp_path / "resaved"), load_metadata(path)
    actual = model.predict_proba(windows[:4])[:, 1]
    np.testing.assert_allclose(actual, expected["probability"][:4], rtol=1e-7)
    assert model.fit(windows[:4], [0, 1, 0, 1]).support_vectors_.shape[1] == 2 * 779


def test_migrated_network_supports_export_saving_and_warm_start(tmp_path):
    model, windows = load_model(STORED / "format-1/resnet.model"), np.load(WINDOWS)
    expected = model.predict_proba(windows)
    np.testing.assert_allclose(model.model_(model.prepare(windows)), expected, atol=1e-5)
    save_model(model, tmp_path / "resaved")
    np.testing.assert_array_equal(load_model(tmp_path / "resaved").predict_proba(windows), expected)
    head = model.weights_[-2]
    model.set_params(warm_start=True, learning_rate=1e-9, n_batches=1, threshold=None)
    model.fit(windows, np.resize(load_model(tmp_path / "resaved").classes_, len(windows)))
    np.testing.assert_allclose(model.weights_[-2], head, atol=1e-6)


def test_format_1_forecaster_reproduces_its_forecast():
    directory = STORED / "format-1"
    forecast = Forecaster.load(directory / "forecaster").forecast(
        directory / "keywords.csv", directory / "flares.csv"
    )
    expected = pd.read_csv(directory / "forecast.csv")
    np.testing.assert_allclose(forecast.regions["probability"], expected["probability"], rtol=1e-6)


def test_format_1_model_rejects_standardised_values():
    model, windows = load_model(STORED / "format-1/ensemble.model"), np.load(WINDOWS)
    with pytest.raises(ValueError, match="channel 0 reaches"):
        model.predict(windows / np.nanstd(windows, axis=(0, 2), keepdims=True))


def test_format_1_results_reproduce_their_table(tmp_path):
    write_report(load_results(STORED / "format-1/run"), tmp_path)
    actual, expected = (
        pd.read_csv(directory / "results.csv") for directory in (tmp_path, STORED / "format-1/run")
    )
    pd.testing.assert_frame_equal(actual.drop(columns="data"), expected)


def test_corrupt_run_file_does_not_hide_other_runs(tmp_path):
    shutil.copytree(STORED / "format-1/run", tmp_path / "run")
    (tmp_path / "run/runs/old.npz").write_text("x")
    with pytest.warns(StorageWarning, match=r"old\.npz is corrupt"):
        assert len(load_results(tmp_path / "run").table) == 4


def test_format_2_forecasters_and_ordinal_results_reproduce_their_tables():
    directory, format_1_directory = STORED / "format-2", STORED / "format-1"
    for prefix, sources in [
        ("", [format_1_directory / "keywords.csv", format_1_directory / "flares.csv"]),
        ("disc-", [None, directory / "disc-flares.csv"]),
    ]:
        expected = pd.read_csv(directory / f"{prefix}forecast.csv")
        at = expected["time"].item() if "time" in expected else None
        forecast = Forecaster.load(directory / f"{prefix}forecaster").forecast(*sources, at=at)
        actual = pd.read_csv(StringIO(forecast.to_csv())).iloc[:, : len(expected.columns)]
        tables = (table.drop(columns="reasons") for table in (actual, expected))
        pd.testing.assert_frame_equal(*tables)
    actual = pd.read_csv(StringIO(load_results(directory / "run").to_csv()))
    pd.testing.assert_frame_equal(actual, pd.read_csv(directory / "run/results.csv"))
