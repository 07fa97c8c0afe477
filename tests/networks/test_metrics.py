"""Keras's metrics of a positive class describe the flare class."""

import keras
import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, f1_score, roc_auc_score

from sktime_flare._networks.metrics import prepare_metrics
from tests.classification.deep_learning.support import make_custom_network


@pytest.mark.parametrize("labels", [(0, 1), ("quiet", "flare")])
def test_validation_metrics_describe_flare_class(labels):
    rng = np.random.default_rng(0)
    is_flare = rng.random(96) < 0.3
    windows = rng.normal(size=(96, 2, 16)) + 0.2 * is_flare[:, None, None]
    y = np.array(labels)[is_flare.astype(int)]
    area = keras.metrics.AUC(num_thresholds=5000, name="area")
    metrics = ["precision", "recall", "f1_score", "true_positives", "acc", area]
    model = make_custom_network(metrics=metrics, calibrate=False)
    # Balanced validation data has weights of 1. Coprime repeat counts make fp differ from fn.
    flare_rows, quiet_rows = np.flatnonzero(is_flare)[:11], np.flatnonzero(~is_flare)[:7]
    rows = np.append(flare_rows.repeat(7), quiet_rows.repeat(11))
    model.fit(np.delete(windows, rows, 0), np.delete(y, rows), X_val=windows[rows], y_val=y[rows])

    weighted = model.predict_proba(windows[rows]) * model.class_weight_
    scores = weighted[:, model.classes_.tolist().index(labels[1])] / weighted.sum(axis=1)
    (tn, fp), (fn, tp) = confusion_matrix(is_flare[rows], scores > 0.5)
    assert fp != fn  # otherwise precision, recall and accuracy are equal
    expected = {
        "precision": tp / (tp + fp),
        "recall": tp / (tp + fn),
        "f1_score": f1_score(is_flare[rows], scores > 0.5),
        "true_positives": tp,
        "acc": (tp + tn) / len(rows),
        "area": roc_auc_score(is_flare[rows], scores),
    }
    actual = {name: model.history_[f"val_{name}"][-1] for name in expected}
    assert actual == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (keras.metrics.Recall(), 1 / 2),
        (keras.metrics.Precision(top_k=1), 1 / 3),
        (keras.metrics.Recall(class_id=0), 1 / 3),
        (keras.metrics.FalsePositives(), 2),
        (keras.metrics.F1Score(), 2 / 5),
        (keras.metrics.BinaryIoU(target_class_ids=[1]), 1 / 4),
    ],
)
def test_mixed_label_counts_as_its_dominant_class(metric, expected):
    labels, scores = np.array([[0.9, 0.6, 0.3, 0.1, 0.0], [0.8, 0.2, 0.7, 0.6, 0.1]], np.float32)
    (adapted,) = prepare_metrics([metric], event_index=1)
    adapted.update_state(*(np.column_stack([1 - values, values]) for values in (labels, scores)))
    assert float(adapted.result()) == pytest.approx(expected, rel=1e-5)
