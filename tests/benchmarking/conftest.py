"""Results that several test modules read, computed once."""

import pytest

from sktime_flare.benchmarking import compare, paper_study
from sktime_flare.classification import FlareEnsembleClassifier


@pytest.fixture(scope="session")
def ensemble_results(data):
    """Two identical models, and a condition that raises no alarm, on three folds and two seeds."""
    models = {
        "ensemble": FlareEnsembleClassifier(),
        "duplicate": FlareEnsembleClassifier(),
        ("ensemble", "no alarms"): FlareEnsembleClassifier(threshold=1),
    }
    return compare(models, data, cv=3, seeds=[0, 5])


@pytest.fixture(scope="session")
def markup_name():
    """A model name that needs escaping in spreadsheets, HTML, LaTeX and matplotlib."""
    return "=1+1 <script>alert(1)</script> $\\oops$"


@pytest.fixture(scope="session")
def study_results(data, markup_name):
    """A small study with two augmenters, and a model called `markup_name`."""
    models = paper_study(["ensemble"], ["jitter", "scaling"])
    models[markup_name] = FlareEnsembleClassifier(threshold=1)
    return compare(models, data, cv=2)
