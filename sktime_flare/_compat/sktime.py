"""Override the private hooks, and set the private attributes, of sktime's base classes."""

from typing import Any

import numpy as np

from sktime_flare._compat.panels import stack_array_list


def mark_fitted(model: Any) -> None:
    """Set the private attributes that sktime expects on a fitted estimator."""
    model._is_fitted = True
    if hasattr(model, "classes_"):
        model._class_dictionary = {label: index for index, label in enumerate(model.classes_)}
        model._y_metadata = {"is_univariate": True}


class ClassifierHooks:
    """Bypasses sktime's conversions for a classifier that validates and returns arrays itself."""

    def _check_convert_X_for_predict(self, X: Any) -> Any:
        base: Any = super()
        X = stack_array_list(X)
        # sktime's validation of an array takes longer than the prediction for one window.
        if isinstance(X, np.ndarray):
            return base._internal_convert(X)
        return base._check_convert_X_for_predict(X)

    def _convert_output_y(self, y: np.ndarray) -> np.ndarray:
        return y  # already in sktime's output format


class TransformerHooks:
    """Lets a transformer validate arrays and convert ``y`` itself."""

    def _check_array(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _convert_y(self, y: Any, X: Any) -> Any:
        """Return the ``y`` for ``_fit`` and ``_transform``. sktime discards unsupported types."""

    def _check_X_y(self, X: Any = None, y: Any = None, return_metadata: bool = False) -> Any:
        X = stack_array_list(X)
        # sktime interprets a 2-D array as one series here, but as a panel in a classifier.
        if isinstance(X, np.ndarray) and X.ndim != 1:
            X = self._check_array(X)
        base: Any = super()
        values, _, *metadata = base._check_X_y(X, None, return_metadata)
        converted_y = None if y is None else self._convert_y(y, X)
        return values, converted_y, *metadata
