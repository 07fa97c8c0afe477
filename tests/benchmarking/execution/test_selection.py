"""What the results and the report state about the estimators that searches selected."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

from sktime_flare.augmentation import Jitter
from sktime_flare.benchmarking import compare, load_results, plot_models, write_report
from sktime_flare.benchmarking._execution.run_metadata import _list_training_descriptions
from sktime_flare.benchmarking._report.text_summary import summarise_results
from sktime_flare.benchmarking._results.records import Fit, Trial
from sktime_flare.classification import (
    AugmentedClassifier,
    LastValueClassifier,
    ODCNNClassifier,
    UndersampledClassifier,
)
from tests.benchmarking.synthetic_data import make_dataset


@pytest.fixture
def small_data(rng):
    y = (np.arange(240) % 4 == 0).astype(int)
    return make_dataset(rng.normal(size=(240, 1, 12)) + 2 * y[:, None, None], y, 160)


def make_search(model, **grid):
    return GridSearchCV(model, grid, scoring="neg_brier_score", cv=2)


def test_best_params_of_searches_with_shared_name_are_prefixed(small_data):
    members = [
        ("a", make_search(LastValueClassifier(), C=[2.0])),
        ("b", make_search(LastValueClassifier(), C=[3.0], class_weight=[None])),
    ]
    models = {
        "vote": VotingClassifier(members, voting="soft"),
        "calibrated": CalibratedClassifierCV(members[0][1], cv=2),
    }
    assert compare(models, small_data, controls=False).table["best_params"].tolist() == [
        {"a__C": 2.0, "b__C": 3.0, "class_weight": None},
        {"estimator__0__C": 2.0, "estimator__1__C": 2.0},
    ]


def test_report_describes_network_that_search_selected(small_data, tmp_path):
    network = ODCNNClassifier.plain(n_epochs=7)
    search = GridSearchCV(network, {"n_epochs": [1]}, cv=[(np.arange(80), np.arange(80, 160))])
    compare({"search": search}, small_data, controls=False, store=tmp_path)
    results = load_results(tmp_path)
    page = write_report(results, tmp_path).read_text()
    assert "1 epochs in batches" in page
    assert "7 epochs" not in page
    ((selected,),) = (fit.selected_estimators for fit in results.fits.values())
    assert selected.startswith("ODCNNClassifier(")
    assert "n_epochs=1" in selected
    assert "n_epochs=1," in page


def test_training_description_names_fits_only_when_they_differ():
    descriptions = {"same": ["a", "a"], "different": ["a", "b"], "partial": ["", "b"]}
    fits = {
        Trial(model, "original", fold, 0): Fit(training=training)
        for model, trainings in descriptions.items()
        for fold, training in enumerate(trainings)
    }
    assert [description for *_, description in _list_training_descriptions(fits)] == [
        "a",
        "Fold 0, seed 0: a\nFold 1, seed 0: b",
        "Fold 1, seed 0: b",
    ]


def test_report_labels_models_whose_selected_estimator_augments(small_data, tmp_path):
    model = LastValueClassifier()
    augmented_models = {
        "search": make_search(AugmentedClassifier(model, Jitter()), n_copies=[1]),
        "pipeline": make_pipeline(Jitter(), model),
        "product": UndersampledClassifier(Jitter() * model),
        "added": make_search(Pipeline([("a", "passthrough"), ("b", model)]), a=[Jitter()]),
    }
    plain_search = make_search(
        Pipeline([("a", Jitter()), ("b", model)]), a=["passthrough", Jitter(sigma=100.0)]
    )
    results = compare({**augmented_models, "removed": plain_search}, small_data, controls=False)
    expected_labels = [*(f"{name} (augmented)" for name in augmented_models), "removed"]
    ax = plot_models(results, ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == expected_labels
    page = write_report(results, tmp_path).read_text()
    assert "without augmentation" not in page.lower()
    assert all(f"<td>{label}</td>" in page for label in expected_labels)

    plain_fits = {trial: fit for trial, fit in results.fits.items() if trial.model == "removed"}
    assert summarise_results(replace(results, fits=plain_fits))[0].startswith(
        "Without augmentation"
    )
