"""The findings of a run, as sentences."""

import pytest

from sktime_flare.benchmarking import compare
from sktime_flare.benchmarking._report.text_summary import summarise_results
from sktime_flare.classification import FlareEnsembleClassifier


@pytest.mark.parametrize("include_baselines", [True, False])
def test_summary_names_best_model_only_if_no_baseline_outperforms_it(include_baselines, data):
    models = {"high threshold": FlareEnsembleClassifier(threshold=0.9)}
    finding = summarise_results(compare(models, data, controls=include_baselines))[1]
    assert ("No model outperforms" in finding) == include_baselines
    assert ("highest" in finding) != include_baselines
