"""Validate panels of time series, and convert them between pandas and NumPy."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sktime_flare._base.range_validation import check_channel_ranges
from sktime_flare._utils.arrays import sample_evenly

type Panel = np.ndarray | pd.DataFrame
PANEL_MTYPES = ["pd-multiindex", "numpy3D", "pd_multiindex_hier"]


def to_array(X: Panel) -> np.ndarray:
    """Return floats of shape (windows, channels, steps), without a copy where possible."""
    if isinstance(X, pd.DataFrame):
        X = X.to_numpy(dtype=float, na_value=np.nan)[_find_row_indices(X)].transpose(0, 2, 1)
    if X.ndim != 3 or 0 in X.shape:
        raise ValueError(
            f"X must have the shape (windows, channels, steps), none of them 0, got {X.shape}. "
            "Pass one window as X[None], and windows of one channel as X[:, None]."
        )
    if X.dtype.kind not in "biufO":
        raise TypeError(f"X must contain real numbers, got {X.dtype}.")
    return X if X.dtype in (np.float32, np.float64) else X.astype(float)


def restore_container(values: np.ndarray, X: Panel) -> Panel:
    """Give ``values`` the container, index and column names of ``X``."""
    if not isinstance(X, pd.DataFrame):
        return values
    table = np.empty(X.shape)
    table[_find_row_indices(X)] = values.transpose(0, 2, 1)
    return pd.DataFrame(table, index=X.index, columns=X.columns)


def _find_row_indices(X: pd.DataFrame) -> np.ndarray:
    """Return the row of each step of each window in a long table, as (windows, steps)."""
    window_codes, _ = X.index.droplevel(-1).factorize()
    lengths = np.bincount(window_codes)
    if lengths.min() != lengths.max():
        raise ValueError(
            f"X has unequal length series, from {lengths.min()} to {lengths.max()} steps. "
            "Truncate them to one length, or pad them with NaN."
        )
    return np.argsort(window_codes, kind="stable").reshape(len(lengths), -1)


def check_training_shape(X: Panel, min_steps: int, estimator: object) -> np.ndarray:
    """Return ``X`` as an array. Raise an error if it is too short or transposed."""
    values = to_array(X)
    _, n_channels, n_steps = values.shape
    may_be_transposed = isinstance(X, np.ndarray) and n_channels > n_steps > 1
    if may_be_transposed and _is_smoother_across_channels(values):
        raise ValueError(
            f"X of shape {X.shape} looks transposed: it changes far more smoothly from channel "
            "to channel than from step to step. The order is (windows, channels, steps), so pass "
            "X.transpose(0, 2, 1). If the order is correct, pass X as a pandas panel."
        )
    check_length(n_steps, min_steps, estimator)
    return values


def check_length(n_steps: int, min_steps: int, estimator: object) -> None:
    if n_steps < min_steps:
        raise ValueError(
            f"The series in X are too short: {type(estimator).__name__} needs at least {min_steps} "
            f"steps, got {n_steps}. The order of the axes is (windows, channels, steps)."
        )


def _is_smoother_across_channels(X: np.ndarray) -> bool:
    sample = np.ma.masked_invalid(sample_evenly(X, 64).astype(float))
    channel_change, step_change = (abs(np.ma.diff(sample, axis=axis)).mean() for axis in (1, 2))
    return X.shape[1] >= 8 and bool(channel_change < 0.3 * step_change)


def check_matches_training(
    X: Panel,
    n_channels: int,
    n_steps: int | None,
    column_names: list[str] | None,
    channel_ranges: np.ndarray | None,
) -> np.ndarray:
    """Return ``X`` as an array. Raise an error if its shape, names or ranges differ from fit's."""
    values = to_array(X)
    _check_same_shape(values, n_channels, n_steps)
    _check_same_columns(X, column_names)
    check_channel_ranges(values, channel_ranges, column_names)
    return values


def _check_same_shape(X: np.ndarray, n_channels: int, n_steps: int | None) -> None:
    """Any length is valid if ``n_steps`` is None."""
    if X.shape[1] == n_channels and n_steps in (None, X.shape[2]):
        return
    advice = "Pass the same channels, and windows of the same length, as in training."
    if X.shape[2] == n_channels and n_steps in (None, X.shape[1]):
        advice = "The axes look transposed: pass X.transpose(0, 2, 1)."
    elif X.shape == (n_channels, 1, n_steps):
        advice = "Pass one window as X[[i]], not as X[i]."
    expected = f"{n_channels} channels" + (f" of {n_steps} steps" if n_steps else "")
    raise ValueError(
        f"X has {X.shape[1]} channels of {X.shape[2]} steps, but fit received {expected}. {advice}"
    )


def _check_same_columns(X: Panel, expected_names: list[str] | None) -> None:
    names = get_column_names(X)
    if not expected_names or not names or are_numbered(expected_names) != are_numbered(names):
        return

    def normalise_name(name: str) -> str:
        # sktime's converters number the columns, each with another prefix.
        return re.sub(r"\D", "", name) if are_numbered(names) else name.casefold()

    if list(map(normalise_name, names)) != list(map(normalise_name, expected_names)):
        raise ValueError(
            f"X has the channels {names}, but fit received {expected_names}, in that order. "
            "Select or rename its columns to match."
        )


def are_numbered(names: Sequence[str]) -> bool:
    """Return whether all ``names`` are generated ones, such as ``var_0``."""
    return all(re.fullmatch(r"(var_|dim_|channel_)?\d+", name) for name in names)


def get_column_names(X: Panel) -> list[str] | None:
    return [str(name) for name in X.columns] if isinstance(X, pd.DataFrame) else None
