"""Predict labels and probabilities with a fitted classifier of any library."""

import time
from typing import Any, NamedTuple

import numpy as np

from sktime_flare.metrics._scores import as_labels


class Prediction(NamedTuple):
    labels: np.ndarray
    probabilities: np.ndarray | None  # None if the model has no predict_proba
    label_seconds: float  # the time to predict only the labels


def predict_with_probabilities(model: Any, X: Any) -> Prediction:
    """Run ``model`` once if it can derive its labels from probabilities, and otherwise twice."""
    start_time = time.perf_counter()
    if hasattr(model, "_predict_labels"):
        probabilities = model.predict_proba(X)
        labels = model._predict_labels(probabilities)
        return Prediction(labels, probabilities, time.perf_counter() - start_time)
    labels = as_labels(model.predict(X), "The prediction")
    label_seconds = time.perf_counter() - start_time
    if not hasattr(model, "predict_proba"):
        return Prediction(labels, None, label_seconds)
    return Prediction(labels, np.asarray(model.predict_proba(X), float), label_seconds)
