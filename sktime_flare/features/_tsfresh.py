"""Extract tsfresh's efficient set of 779 features per channel, in parallel."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from sktime_flare._migrations import convert_to_tsfresh_0_21
from sktime_flare._utils.arrays import split_into_blocks
from sktime_flare._utils.parallel import VALUES_PER_CHUNK, get_thread_count
from sktime_flare.features._tsfresh_batched import BATCHED_CALCULATORS, MIN_STEPS

_MIN_SERIES_FOR_WORKERS = 2500  # worker processes take seconds to start
_PROGRESS_DELAY_SECONDS = 3


def iter_tsfresh_features(
    X: np.ndarray, preprocess: Callable[[np.ndarray], np.ndarray], *, as_version_0_21: bool = False
) -> Iterator[np.ndarray]:
    """Yield a table of shape (windows, features) for each consecutive chunk of ``X``."""
    n_series = len(X) * X.shape[1]
    n_jobs = get_thread_count() if n_series >= _MIN_SERIES_FOR_WORKERS else 1
    windows_per_chunk = max(1, VALUES_PER_CHUNK // 4 // X[0].size)
    chunks = split_into_blocks(X, windows_per_chunk)
    jobs = (
        delayed(extract_tsfresh_features)(preprocess(chunk), as_version_0_21) for chunk in chunks
    )
    with tqdm(
        desc="tsfresh features", total=len(X), unit="window", delay=_PROGRESS_DELAY_SECONDS
    ) as progress_bar:
        for table in Parallel(n_jobs, return_as="generator")(jobs):
            progress_bar.update(len(table))
            yield table


def extract_tsfresh_features(X: np.ndarray, as_version_0_21: bool = False) -> np.ndarray:
    """Return one row per window, ordered by channel and then by tsfresh's feature name."""
    from tsfresh.feature_extraction import EfficientFCParameters, feature_calculators

    series = X.reshape(-1, X.shape[2])
    columns: dict[str, np.ndarray] = {}
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # as in tsfresh
        for name, settings in EfficientFCParameters().items():
            calculator = getattr(feature_calculators, name)
            if getattr(calculator, "index_type", None):  # requires a DatetimeIndex
                continue
            suffixes = _list_feature_suffixes(calculator, series[0], settings)
            table = np.full((len(series), len(suffixes)), np.nan)
            if name in BATCHED_CALCULATORS and series.shape[1] >= MIN_STEPS:
                table[:] = np.column_stack(BATCHED_CALCULATORS[name](series, settings))
            for row in np.flatnonzero(np.isnan(table).any(axis=1)):
                table[row] = _apply_calculator(calculator, series[row], settings)
            for suffix, column in zip(suffixes, table.T, strict=True):
                columns[f"{name}__{suffix}".strip("_")] = column
        if as_version_0_21:
            columns = convert_to_tsfresh_0_21(columns)
    return np.column_stack([columns[name] for name in sorted(columns)]).reshape(len(X), -1)


def _list_feature_suffixes(calculator: Any, x: np.ndarray, settings: Any) -> list[str]:
    from tsfresh.utilities.string_manipulation import convert_to_output_format

    if calculator.fctype == "combiner":
        return [suffix for suffix, _ in calculator(x, param=settings)]
    return [convert_to_output_format(params) for params in settings or [{}]]


def _apply_calculator(calculator: Any, x: np.ndarray, settings: Any) -> list[float]:
    if calculator.fctype == "combiner":
        return [value for _, value in calculator(x, param=settings)]
    return [calculator(x, **params) for params in settings or [{}]]
