"""The base of all transformers: it validates and converts, so subclasses receive only arrays."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np
from sktime.transformations.base import BaseTransformer

from sktime_flare._base import panel
from sktime_flare._base.parameters import ParameterValidationMixin
from sktime_flare._base.provenance import get_provenance, register_provenance
from sktime_flare._base.range_validation import compute_channel_ranges
from sktime_flare._compat.pipeline import Transformers
from sktime_flare._compat.sklearn import SklearnMixin
from sktime_flare._compat.sktime import TransformerHooks, mark_fitted
from sktime_flare._utils.parallel import map_chunks


class PanelTransformer(ParameterValidationMixin, SklearnMixin, TransformerHooks, BaseTransformer):
    """A transformer of panels. Subclasses write ``_fit_windows`` and ``_transform_array``."""

    _tags = {
        "authors": "sktime-flare developers",
        "maintainers": "sktime-flare developers",
        "X_inner_mtype": panel.PANEL_MTYPES,
        "fit_is_empty": False,
        "transform-returns-same-time-index": True,
        "capability:multivariate": True,
        "capability:missing_values": True,
        "capability:unequal_length": False,
        "capability:categorical_in_X": False,
    }
    _min_steps: ClassVar[int] = 1
    _allows_empty_series: ClassVar[bool] = False  # whether all-NaN series are valid input
    # None inside a classifier, which validates the input for its own transformers.
    channel_ranges_ = cast(np.ndarray | None, None)
    column_names_ = cast(list[str] | None, None)

    def _fit_windows(self, X: np.ndarray) -> None:
        """Learn from the training windows."""

    def _transform_array(self, X: np.ndarray) -> np.ndarray:
        """Transform a chunk of validated windows, without modifying them."""
        raise NotImplementedError

    def _check_array(self, X: np.ndarray) -> np.ndarray:
        return panel.to_array(X)

    def _fit(self, X: panel.Panel, y: Any = None) -> Self:
        self._check_parameters()
        values = panel.check_training_shape(X, self._min_steps, self)
        self.column_names_ = panel.get_column_names(X)
        self.channel_ranges_ = compute_channel_ranges(
            values, allows_empty_series=self._allows_empty_series
        )
        return self._fit_checked(values)

    def _fit_checked(self, X: np.ndarray) -> Self:
        """Fit on an array that the caller has already validated."""
        self.n_channels_ = X.shape[1]
        self._fit_windows(X)
        mark_fitted(self)
        return self

    def _transform(self, X: panel.Panel, y: Any = None) -> panel.Panel:
        values = self._check_predict_input(X)
        result = panel.restore_container(
            self._transform_in_chunks(values, np.empty(values.shape, values.dtype)), X
        )
        provenance = get_provenance(X)
        return register_provenance(
            result, provenance and provenance.append_step(self._transform_array)
        )

    def _check_predict_input(self, X: panel.Panel, n_steps: int | None = None) -> np.ndarray:
        return panel.check_matches_training(
            X, self.n_channels_, n_steps, self.column_names_, self.channel_ranges_
        )

    def _transform_in_chunks(self, X: np.ndarray, out: np.ndarray) -> np.ndarray:
        def transform_chunk(rows: slice) -> None:
            out[rows] = self._transform_array(X[rows])

        map_chunks(transform_chunk, X)
        return out

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """Return the channels' names: ``input_features``, a pandas panel's, or ``channel_<i>``."""
        self.check_is_fitted()
        return np.array(self._get_channel_names(input_features), dtype=object)

    def _get_channel_names(self, names: Sequence[str] | None) -> Sequence[str]:
        if names is None:
            return self.column_names_ or [f"channel_{i}" for i in range(self.n_channels_)]
        if len(names) != self.n_channels_:
            raise ValueError(
                f"Got {len(names)} channel names, but X has {self.n_channels_} channels."
            )
        return names

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept scikit-learn's request. Panels keep their container; tables are DataFrames."""
        return self

    def __mul__(self, other: Any) -> Any:
        return Transformers([self]).__mul__(other)
