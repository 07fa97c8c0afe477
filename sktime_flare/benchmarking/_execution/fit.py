"""Fit one model on one fold, and predict the fold's test windows."""

import os
import time
from typing import Any

import numpy as np

from sktime_flare._utils.parallel import get_thread_count
from sktime_flare.benchmarking._baselines import Climatology, McIntoshRates, Persistence
from sktime_flare.benchmarking._execution.inputs import SharedInputs, get_library_versions
from sktime_flare.benchmarking._execution.run_metadata import describe_training
from sktime_flare.benchmarking._execution.selection import (
    collect_best_params,
    describe_selected_estimators,
    get_final_estimator,
    is_augmented,
)
from sktime_flare.benchmarking._results.records import Fit
from sktime_flare.classification._base import BaseFlareClassifier
from sktime_flare.classification._prediction import predict_with_probabilities
from sktime_flare.classification._third_party import adapt_estimator, fit_by_region
from sktime_flare.classification._threshold import (
    make_too_few_regions_error,
    predict_out_of_fold,
    select_threshold,
)
from sktime_flare.classification._training_set import TrainingSet
from sktime_flare.metrics._ordinal import (
    compute_base_rate_thresholds,
    to_event_indicators,
    to_event_probabilities,
)


def run_fit(model: Any, fold: int, inputs: SharedInputs) -> Fit:
    """Return the forecasts for ``fold``, or a record of the exception that ``model`` raised."""
    try:
        return _fit_and_predict(model, *inputs.folds[fold], inputs)
    except Exception as error:
        return Fit.from_error(error)


def run_fit_in_worker(model: Any, fold: int, inputs: SharedInputs) -> Fit:
    # joblib and Dask limit the threads of BLAS in their workers, but not TensorFlow's.
    thread_count = os.environ.get("OMP_NUM_THREADS", str(get_thread_count()))
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", thread_count)
    return run_fit(model, fold, inputs)


def _fit_and_predict(
    model: Any, train_rows: np.ndarray, test_rows: np.ndarray, inputs: SharedInputs
) -> Fit:
    X = _get_model_input(model, inputs)
    X_train, X_test = np.asarray(X[train_rows]), np.asarray(X[test_rows])
    start_time = time.perf_counter()
    fitted_model = _fit_model(model, X_train, train_rows, inputs)
    thresholds = _select_thresholds(model, fitted_model, train_rows, inputs)
    fit_seconds = time.perf_counter() - start_time

    prediction = predict_with_probabilities(fitted_model, X_test)
    _check_labels(prediction.labels, len(test_rows), inputs.classes)
    probabilities = None
    if prediction.probabilities is not None:
        probabilities = _compute_event_probabilities(prediction.probabilities, train_rows, inputs)
    if thresholds is None:
        alarms = to_event_indicators(prediction.labels, inputs.classes)
    else:
        alarms = probabilities >= thresholds

    event_columns: Any = 0 if inputs.is_binary else slice(None)
    return Fit(
        fit_seconds=fit_seconds,
        predict_seconds=prediction.label_seconds,
        versions=get_library_versions(),
        alarm=alarms[:, event_columns].copy(),
        probability=None if probabilities is None else probabilities[:, event_columns].copy(),
        threshold=None if thresholds is None else thresholds[event_columns].tolist(),
        best_params=collect_best_params(fitted_model),
        selected_estimators=describe_selected_estimators(fitted_model),
        training=describe_training(fitted_model),
        is_augmented=is_augmented(fitted_model),
    )


def _get_model_input(model: Any, inputs: SharedInputs) -> Any:
    """Return the windows, or the column of ``meta`` that a baseline uses instead."""
    if isinstance(model, Persistence):
        return inputs.flared_before
    return inputs.mcintosh_codes if isinstance(model, McIntoshRates) else inputs.X


def _fit_model(model: Any, X: np.ndarray, rows: np.ndarray, inputs: SharedInputs) -> Any:
    """Return a fitted copy of ``model``. ``X`` contains only the windows at ``rows``."""
    subclasses = None if inputs.subclasses is None else inputs.subclasses[rows]
    return fit_by_region(
        adapt_estimator(model), X, inputs.y[rows], None, inputs.groups[rows], subclasses
    )


def _check_labels(labels: np.ndarray, n_windows: int, classes: list[Any]) -> None:
    if len(labels) != n_windows:
        raise ValueError(
            f"predict() must return one label for each of {n_windows} windows, got {len(labels)}."
        )
    is_valid = np.isin(labels, classes)
    if not is_valid.all():
        raise ValueError(
            f"predict() must return {' or '.join(map(str, classes))} for each window, "
            f"got {labels[~is_valid][0]}."
        )


def _compute_event_probabilities(
    class_probabilities: Any, train_rows: np.ndarray, inputs: SharedInputs
) -> np.ndarray:
    """Convert the probabilities of the classes in ``train_rows`` to those of the events."""
    class_probabilities = np.asarray(class_probabilities, dtype=float)
    if not np.isfinite(class_probabilities).all():
        raise ValueError("predict_proba() must return finite values, got NaN or inf.")
    training_classes = np.unique(inputs.y[train_rows])
    return to_event_probabilities(class_probabilities, training_classes, inputs.classes)


def _select_thresholds(
    model: Any, fitted_model: Any, train_rows: np.ndarray, inputs: SharedInputs
) -> np.ndarray | None:
    """Return each event's alarm threshold, or None if the model's decision rule applies."""
    criterion = inputs.threshold
    if isinstance(model, Climatology | Persistence):
        return None
    has_probabilities = hasattr(fitted_model, "predict_proba")
    if criterion is None:
        if inputs.is_binary or not has_probabilities:
            return None
        return _select_default_thresholds(model, fitted_model, train_rows, inputs)
    if not has_probabilities:
        raise ValueError(
            f"threshold={criterion!r} requires probabilities, but {type(model).__name__} has no "
            "predict_proba()."
        )
    if not isinstance(criterion, str):
        return np.full(len(inputs.classes) - 1, criterion)
    probabilities = _predict_held_out_regions(model, train_rows, inputs)
    if probabilities is None:
        raise make_too_few_regions_error(criterion)
    return _optimise_thresholds(criterion, probabilities, train_rows, inputs)


def _select_default_thresholds(
    model: Any, fitted_model: Any, train_rows: np.ndarray, inputs: SharedInputs
) -> np.ndarray:
    """Return the threshold that maximises TSS for each of several events.

    One predicted class cannot serve all events: it understates the TSS of the rare ones.
    """
    if isinstance(get_final_estimator(fitted_model), BaseFlareClassifier):
        # Its probabilities are for the training priors, so the optimum needs no further fit.
        return compute_base_rate_thresholds(inputs.y[train_rows], inputs.classes)
    probabilities = _predict_held_out_regions(model, train_rows, inputs)
    if probabilities is None:  # a class has a single region, which cannot be held out
        X = np.asarray(_get_model_input(model, inputs)[train_rows])
        class_probabilities = fitted_model.predict_proba(X)
        probabilities = _compute_event_probabilities(class_probabilities, train_rows, inputs)
    return _optimise_thresholds("tss", probabilities, train_rows, inputs)


def _predict_held_out_regions(
    model: Any, train_rows: np.ndarray, inputs: SharedInputs
) -> np.ndarray | None:
    """Return out-of-fold event probabilities, or None if a class has fewer than two regions."""
    X = _get_model_input(model, inputs)

    def predict_inner_fold(inner_train: np.ndarray, inner_test: np.ndarray) -> np.ndarray:
        fit_rows, validation_rows = train_rows[inner_train], train_rows[inner_test]
        fitted_model = _fit_model(model, np.asarray(X[fit_rows]), fit_rows, inputs)
        class_probabilities = fitted_model.predict_proba(np.asarray(X[validation_rows]))
        return _compute_event_probabilities(class_probabilities, fit_rows, inputs)

    training_set = TrainingSet(inputs.X, inputs.y[train_rows], None, inputs.groups[train_rows])
    return predict_out_of_fold(training_set, predict_inner_fold)


def _optimise_thresholds(
    criterion: str, probabilities: np.ndarray, train_rows: np.ndarray, inputs: SharedInputs
) -> np.ndarray:
    """Return each event's threshold on the ``probabilities`` of the windows at ``train_rows``."""
    y = inputs.y[train_rows]
    # An event with a constant outcome in training has no score, and retains this threshold.
    thresholds = compute_base_rate_thresholds(y, inputs.classes)
    for column, indicator in enumerate(to_event_indicators(y, inputs.classes).T):
        if indicator.any() and not indicator.all():
            thresholds[column] = select_threshold(
                criterion, probabilities[:, column], indicator, np.ones(len(y)), event=1
            )
    return thresholds
