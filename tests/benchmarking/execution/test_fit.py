"""One fit: the metadata that it routes, its threshold, and the parameters that it records."""

import numpy as np
import pytest
from sklearn.ensemble import VotingClassifier
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sktime.classification.model_selection import TSCGridSearchCV

from sktime_flare.augmentation import Scaling
from sktime_flare.benchmarking import compare, load_results
from sktime_flare.classification import (
    AugmentedClassifier,
    LastValueClassifier,
    UndersampledClassifier,
)
from sktime_flare.model_selection import RegionKFold


def test_fit_routes_subclasses_through_containers(data):
    model = UndersampledClassifier(LastValueClassifier(), keep_subclass_shares=True)
    with pytest.raises(ValueError, match=r"Pass subclasses=data\.subclasses"):
        model.fit(data.X, data.y)
    models = {
        "direct": model,
        "threshold": model.clone().set_params(threshold="tss"),
        "pipeline": make_pipeline(Scaling(), model),
        "product": Scaling() * model,
        "wrapped": AugmentedClassifier(model, Scaling()),
        "search": GridSearchCV(model, {"ratio": [1, 3]}, cv=2),
    }
    assert compare(models, data, controls=False).failures.empty


def test_threshold_is_selected_on_training_data_and_overrides_decision_rule(data):
    members = [("a", LastValueClassifier()), ("b", LastValueClassifier(C=1 + 1e-9))]
    models = {"vote": VotingClassifier(members, voting="soft")}
    default_scores = compare(models, data, controls=False).table.iloc[0]
    table = compare(models, data, threshold="pod=0.9").table.set_index("model")
    test_mask = data.meta["partition"] == 4
    train = data.subset(~test_mask)
    reference = LastValueClassifier(threshold="pod=0.9").fit(train.X, train.y, groups=train.groups)
    expected_pod = recall_score(data.y[test_mask], reference.predict(data.X[test_mask]))
    assert table["threshold"]["vote"] == pytest.approx(reference.threshold_)
    assert table["pod"]["vote"] == expected_pod
    assert table["tss"]["vote"] > default_scores["tss"] + 0.2
    assert table["threshold"][["climatology", "persistence"]].isna().all()


def test_fit_records_best_params_of_nested_searches(data, tmp_path):
    grid = {"C": np.array([1e-6, 1.0])}
    search = GridSearchCV(LastValueClassifier(), grid, scoring="neg_brier_score", cv=2)
    models = {
        "direct": search,
        "pipeline": make_pipeline(Scaling(), search),
        "wrapped": UndersampledClassifier(search),
        "sktime": TSCGridSearchCV(LastValueClassifier(), {"C": [1.0]}, cv=RegionKFold(2)),
        "no search": LastValueClassifier(),
    }
    compare(models, data, controls=False, store=tmp_path)
    assert load_results(tmp_path).table["best_params"].tolist() == [{"C": 1.0}] * 4 + [{}]
