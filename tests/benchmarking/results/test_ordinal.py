"""`GradedResults`: one binary event for each ordinal class."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sktime_flare.augmentation import Scaling
from sktime_flare.benchmarking import compare, load_results, write_report
from sktime_flare.classification import LastValueClassifier
from sktime_flare.metrics import skill_report, tss_score
from tests.benchmarking.synthetic_data import make_dataset


def test_each_class_is_scored_as_that_class_or_stronger(data, tmp_path):
    data = replace(data, y=np.where(data.subclasses == "X", "M", data.subclasses))
    results = compare({"last": LastValueClassifier()}, data, store=tmp_path)
    assert list(results.events) == ["B+", "C+", "M+"]

    test_mask = data.meta["partition"] == 4
    model = LastValueClassifier().fit(data.X[~test_mask], data.y[~test_mask])
    y = data.y[test_mask]
    probabilities = model.predict_proba(data.X[test_mask])
    is_event = np.isin(y, ["C", "M"])
    event_probability = probabilities[:, np.isin(model.classes_, ["C", "M"])].sum(axis=1)
    base_rate = np.isin(data.y[~test_mask], ["C", "M"]).mean()
    expected = (
        tss_score(is_event, event_probability > base_rate),
        roc_auc_score(is_event, event_probability),
    )
    report = skill_report(y, None, probabilities, y_train=data.y[~test_mask])["value"]
    stored_scores = load_results(tmp_path).summary().loc["C+", "last", "original"]
    for actual in (report["C+"], results["C"].table.iloc[0], stored_scores):
        assert tuple(actual[["tss", "roc_auc"]]) == pytest.approx(expected)

    assert results["C+"].table["threshold"][0] == pytest.approx(base_rate)
    assert results["C+"].table.set_index("model")["tp"]["climatology"] == 0

    assert "| M+ | last |" in results.to_markdown()
    assert 'href="C%2B/report.html"' in write_report(results, tmp_path).read_text()
    assert "Selected for this event" in (tmp_path / "C+/report.html").read_text()


@pytest.fixture
def ordinal_data(rng):
    """Classes 0 to 2 with unit normal values around their label; 4,000 windows train."""
    y = rng.choice(3, 8000, p=[0.85, 0.12, 0.03])
    X = np.repeat(y + rng.normal(size=len(y)), 4).reshape(-1, 1, 4)
    return make_dataset(X, y, 4000)


def make_third_party_model(class_weight):
    extract_last_value = FunctionTransformer(lambda X: X[:, :, -1])
    return make_pipeline(extract_last_value, LogisticRegression(class_weight=class_weight))


def test_default_thresholds_reach_optimal_tss_of_each_event(ordinal_data):
    search = GridSearchCV(LastValueClassifier(), {"C": [1.0]}, cv=2)
    models = {
        "own": LastValueClassifier(),
        "search": make_pipeline(Scaling(sigma=0.0), search),
        "unweighted": make_third_party_model(None),
        "balanced": make_third_party_model("balanced"),
    }
    results = compare(models, ordinal_data, controls=False)
    cuts = np.linspace(0, 3, 301)[:, None]
    alarm_rates = norm.sf(cuts - np.arange(3))  # for each cut and class
    optimal_tss = {
        "1+": (alarm_rates @ [-1, 12 / 15, 3 / 15]).max(),
        "2+": (alarm_rates @ [-85 / 97, -12 / 97, 1]).max(),
    }
    for event, expected in optimal_tss.items():
        np.testing.assert_allclose(results[event].table["tss"], expected, atol=0.06)
    base_rate = (ordinal_data.y[:4000] == 2).mean()
    np.testing.assert_allclose(results["2+"].table["threshold"][:2], base_rate)


def test_default_thresholds_do_not_depend_on_test_data(ordinal_data, rng):
    models = {"own": LastValueClassifier(), "balanced": make_third_party_model("balanced")}
    X, y = ordinal_data.X.copy(), ordinal_data.y.copy()
    X[4000:], y[4000:] = X[4000:] / 2, rng.integers(3, size=4000)
    expected, actual = (
        compare(models, data, controls=False).table["threshold"].tolist()
        for data in (ordinal_data, replace(ordinal_data, X=X, y=y))
    )
    assert actual == expected


@pytest.mark.parametrize("n_strongest_in_training", [0, 1])
def test_default_thresholds_support_class_with_too_few_training_regions(
    n_strongest_in_training, ordinal_data
):
    y = ordinal_data.y.copy()
    y[np.flatnonzero(y[:4000] == 2)[n_strongest_in_training:]] = 1
    models = {"own": LastValueClassifier(), "unweighted": make_third_party_model(None)}
    results = compare(models, replace(ordinal_data, y=y), controls=False)
    assert results.failures.empty
    assert (results["1+"].table["tss"] > 0.35).all()
    if n_strongest_in_training == 0:
        assert results["2+"].table["fp"].tolist() == [0, 0]


def test_model_without_probabilities_is_scored_on_its_predicted_class(ordinal_data):
    model = make_pipeline(make_third_party_model(None)[0], RidgeClassifier(class_weight="balanced"))
    results = compare({"ridge": model}, ordinal_data, controls=False)
    X, y = ordinal_data.X, ordinal_data.y
    expected = model.fit(X[:4000], y[:4000]).predict(X[4000:]) == 2
    np.testing.assert_array_equal(results["2+"].predictions("ridge")["alarm"], expected)
