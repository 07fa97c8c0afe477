"""Convert aeon's panels, align indexed metadata with a pandas panel, and check labels."""

from typing import Any

import numpy as np
import pandas as pd


def stack_array_list(X: Any) -> Any:
    """Stack aeon's list of (channels, steps) arrays, and return any other panel unchanged."""
    if not (isinstance(X, list | tuple) and X and all(isinstance(x, np.ndarray) for x in X)):
        return X
    shapes = sorted({window.shape for window in X})
    if len(shapes) > 1:
        raise ValueError(
            f"X has windows of unequal length or shape, from {shapes[0]} to {shapes[-1]}. "
            "Truncate them to one length, or pad them with NaN."
        )
    return np.stack(X)


def get_window_index(X: pd.DataFrame) -> pd.Index:
    """Return the index of the windows of a long or nested panel, in order of appearance."""
    is_nested = X.size > 0 and isinstance(X.iloc[0, 0], pd.Series | np.ndarray)
    return X.index if is_nested or X.index.nlevels == 1 else X.index.droplevel(-1).unique()


def align_to_panel(values: Any, X: Any, name: str) -> Any:
    """Reorder a Series or DataFrame with one row per window to match the pandas panel ``X``."""
    if not (isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)):
        return values
    window_index = get_window_index(X)
    index = values.index
    if len(index) != len(window_index) or index.equals(window_index):
        return values
    if index.is_unique and index.nlevels == window_index.nlevels and window_index.isin(index).all():
        return values.reindex(window_index)
    is_integer_range = index.dtype.kind == "i" and np.ptp(index) == len(index) - 1
    is_shuffled_range = is_integer_range and not index.is_monotonic_increasing and index.min() > 0
    if not is_shuffled_range and (_is_default_index(index) or _is_default_index(window_index)):
        return values  # a default index identifies no window, so align by position
    raise ValueError(
        f"{name} is indexed by {index[:3].tolist()}..., but the windows of X by "
        f"{window_index[:3].tolist()}... Use the same index for both, or pass {name}.to_numpy() "
        "to align by position."
    )


def check_not_one_hot(y: Any) -> None:
    """Raise an error if the columns of ``y`` are mutually exclusive indicators.

    sktime interprets each column as a separate target, and fits an independent model to it.
    """
    if np.ndim(y) != 2 or np.shape(y)[1] < 2:
        return
    table = pd.DataFrame(y)
    is_one = table.eq(1)
    is_binary = (is_one | table.eq(0)).all(axis=None)
    if is_binary and is_one.sum(axis=1).max() == 1:
        raise ValueError(
            f"y must have one label per window, got one-hot rows of the shape {table.shape}. "
            "Pass the labels instead: np.argmax(y, axis=1) if each class has a column."
        )


def _is_default_index(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))
