"""The files and the HTML page of `write_report`."""

import re

import pandas as pd
import pytest

from sktime_flare.benchmarking import compare, write_report
from sktime_flare.exceptions import StorageWarning


def test_page_is_self_contained_and_starts_with_findings(study_results, tmp_path):
    page = write_report(study_results, tmp_path).read_text()
    assert re.findall("<h2>(.*)</h2>", page) == [
        "Findings",
        "Scores",
        "Figures",
        "Significance of differences",
        "Run configuration",
    ]
    assert f"{study_results.summary()['tss'].iloc[0]:.2f} (95% interval" in page
    assert "The data is simulated" in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 5


@pytest.mark.parametrize(("figure_format", "signature"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_write_report_writes_figures_in_vector_format(figure_format, signature, data, tmp_path):
    write_report(compare({}, data), tmp_path, figure_format)
    assert (tmp_path / f"models.{figure_format}").read_bytes().startswith(signature)


def test_write_report_escapes_model_names(study_results, markup_name, tmp_path):
    assert "<script>" not in write_report(study_results, tmp_path).read_text()
    assert f"'{markup_name}" in pd.read_csv(tmp_path / "results.csv")["model"].tolist()


def test_write_report_backs_up_previous_report_only_when_results_differ(
    study_results, data, tmp_path
):
    for _ in range(2):
        write_report(study_results, tmp_path)
    assert not (tmp_path / "earlier").exists()
    with pytest.warns(StorageWarning, match="contained other results"):
        write_report(compare({}, data), tmp_path)
    assert next(tmp_path.glob("earlier/*/results.csv")).read_text() == study_results.to_csv()
    assert not (tmp_path / "stacked.png").exists()


def test_outputs_state_dataset_name_and_dates(data, tmp_path):
    results = compare({}, data)
    test_meta = data.meta.query("partition == 4")
    expected = f"tests on {test_meta['start'].min():%Y-%m-%d} to {test_meta['end'].max():%Y-%m-%d}."
    assert expected in repr(results)
    assert expected in write_report(results, tmp_path).read_text()
    assert set(pd.read_csv(tmp_path / "results.csv")["data"]) == {"simulated data"}
