"""Fit third-party estimators on raw windows, with cross-validation grouped by region."""

from typing import Any

import numpy as np

from sktime_flare._base.panel import to_array
from sktime_flare._base.range_validation import check_channel_ranges, compute_channel_ranges
from sktime_flare._compat.estimator_adapters import PreprocessingRequirements, insert_adapters
from sktime_flare._compat.group_cv import check_search_results, set_group_splitters
from sktime_flare._compat.metadata_routing import fit_with_metadata
from sktime_flare._utils.arrays import sample_evenly
from sktime_flare.model_selection import RegionKFold
from sktime_flare.preprocessing import ChannelScaler, GapFiller

_MAX_SCALED_MAGNITUDE = 1e4  # larger values are assumed to be in physical units


class _Preprocessor:
    """The preprocessing for a third-party estimator, fitted on the training windows ``X``."""

    def __init__(self, X: Any, requirements: PreprocessingRequirements) -> None:
        values = to_array(X)
        self.channel_ranges = compute_channel_ranges(values)
        self.concatenate_channels = requirements.concatenate_channels
        self.steps: list[Any] = []
        if requirements.fill_gaps:
            self.steps.append(GapFiller().fit(X))
        if requirements.scale and _has_physical_units(values):
            self.steps.append(ChannelScaler().fit(X))

    def __call__(self, X: Any) -> Any:
        values = to_array(X)
        if values.shape[1] == len(self.channel_ranges):
            check_channel_ranges(values, self.channel_ranges, None)
        for step in self.steps:
            X = step.transform(X)
        return to_array(X).reshape(len(values), 1, -1) if self.concatenate_channels else X


def _has_physical_units(X: np.ndarray) -> bool:
    return bool((np.abs(sample_evenly(X, 1024)) > _MAX_SCALED_MAGNITUDE).any())


def adapt_estimator(model: Any) -> Any:
    """Return an unfitted copy of ``model`` that accepts raw windows."""
    return insert_adapters(model, _Preprocessor)


def fit_by_region(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: np.ndarray | None,
    subclasses: Any = None,
) -> Any:
    """Fit ``model``, with ``RegionKFold`` for each ``cv`` in it that is None or a number.

    This modifies the parameters of ``model``, so pass a copy.
    """
    if groups is not None:
        set_group_splitters(model, y, groups, RegionKFold)
    fit_with_metadata(model, X, y, sample_weight, groups, subclasses)
    check_search_results(model)
    return model
