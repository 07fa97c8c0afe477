"""Make Keras's metrics of a positive class describe the event of a two-class softmax output.

Keras counts both columns of a one-hot label as cases, so precision and recall equal the accuracy.
"""

import copy
from collections.abc import Sequence
from typing import Any

import keras
from keras import metrics, ops

from sktime_flare._networks.backend import Tensor

_METRICS_WITH_CLASS_ID = (
    metrics.Precision,
    metrics.Recall,
    metrics.PrecisionAtRecall,
    metrics.RecallAtPrecision,
    metrics.SensitivityAtSpecificity,
    metrics.SpecificityAtSensitivity,
)
_SINGLE_COLUMN_METRICS = (
    metrics.AUC,
    metrics.BinaryAccuracy,
    metrics.BinaryIoU,
    metrics.FalseNegatives,
    metrics.FalsePositives,
    metrics.TrueNegatives,
    metrics.TruePositives,
)
_POSITIVE_CLASS_METRICS = (*_METRICS_WITH_CLASS_ID, *_SINGLE_COLUMN_METRICS, metrics.FBetaScore)


class _EventMetric(keras.Metric):
    """Evaluates ``metric`` for the class ``event_index``, unless its options select classes."""

    def __init__(self, metric: keras.Metric, event_index: int, name: str) -> None:
        super().__init__(name=name)
        if isinstance(metric, _METRICS_WITH_CLASS_ID) and metric.class_id is None:
            metric.class_id = event_index
        is_multi_label = isinstance(metric, metrics.AUC) and (
            metric.multi_label or metric.label_weights is not None
        )
        self._uses_single_column = isinstance(metric, _SINGLE_COLUMN_METRICS) and not is_multi_label
        self._has_result_per_class = isinstance(metric, metrics.FBetaScore) and not metric.average
        self._event_index = event_index
        self.metric = metric

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        # Keras treats any label above 0 as positive, which would be most windows after mixup.
        y_true = ops.one_hot(ops.argmax(y_true, axis=-1), 2)
        if self._uses_single_column:
            y_true, y_pred = y_true[:, self._event_index], y_pred[:, self._event_index]
        self.metric.update_state(y_true, y_pred, sample_weight=sample_weight)

    def result(self) -> Tensor:
        result = self.metric.result()
        return result[self._event_index] if self._has_result_per_class else result

    def reset_state(self) -> None:
        self.metric.reset_state()


def prepare_metrics(identifiers: Sequence[Any] | None, event_index: int | None) -> Any:
    """Return copies of the metrics. ``event_index`` is None unless there are two classes."""
    copies = copy.deepcopy(identifiers)
    if not copies or event_index is None:
        return copies
    return [_adapt_metric(identifier, event_index) for identifier in keras.tree.flatten(copies)]


def _adapt_metric(identifier: Any, event_index: int) -> Any:
    try:
        metric = metrics.get(identifier)
    except ValueError:  # `Model.compile` resolves aliases such as "acc", and reports invalid names
        return identifier
    if not isinstance(metric, _POSITIVE_CLASS_METRICS):
        return identifier
    if not type(metric).update_state.__module__.startswith("keras."):
        return identifier  # custom code expects one-hot labels
    name = identifier if isinstance(identifier, str) else metric.name
    return _EventMetric(metric, event_index, name)
