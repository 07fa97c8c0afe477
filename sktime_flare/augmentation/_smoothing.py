"""The augmenter that applies a Hann-weighted moving average."""

from typing import Annotated

import numpy as np

from sktime_flare._base.constraints import Rule, Seed, require_integer
from sktime_flare._base.parameters import estimator
from sktime_flare._utils.cache import compile_with_numba
from sktime_flare.augmentation._base import BaseAugmenter

_MAX_WINDOW = 10_001
_ODD_COUNT = Rule(
    f"an odd integer of at least 1 and at most {_MAX_WINDOW:,}",
    lambda value: require_integer(1, _MAX_WINDOW).holds(value) and value % 2 == 1,
)


@estimator
class Smoothing(BaseAugmenter):
    """Replace each training value by a Hann-weighted average of its neighbours.

    At the boundaries and next to gaps, the average uses only the non-missing values.

    Parameters
    ----------
    window : int, default=7
        The Hann window's length, as in ``numpy.hanning``: its two end weights are 0. Odd, and at
        most 10,001.
    random_state : int or RandomState, default=None
        Unused, since smoothing is deterministic.

    Attributes
    ----------
    seed_ : int
        The seed with which the training set is augmented.
    n_channels_ : int
        The number of channels in ``fit``.

    See Also
    --------
    Jitter : Adds noise to each value.
    AugmentedClassifier : Trains any classifier on augmented windows.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.augmentation import Smoothing
    >>> Smoothing(5).augment(np.array([[[0.0, 0.0, 4.0, 0.0, 0.0]]]))
    array([[[0., 1., 2., 1., 0.]]])
    """

    def __init__(
        self, window: Annotated[int, _ODD_COUNT] = 7, *, random_state: Seed = None
    ) -> None:
        self._store_parameters(locals())

    def _augment(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        kernel = np.trim_zeros(np.hanning(self.window))
        series = np.ascontiguousarray(X).reshape(-1, X.shape[2])
        return _smooth_series(series, kernel).reshape(X.shape)


@compile_with_numba(error_model="numpy", fastmath={"contract"})
def _smooth_series(series: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Return the moving average of each row, normalised by the weight of its non-NaN values.

    Blocks of rows are concatenated with zero padding, so that the vectorised loops are long.
    """
    n_series, n_steps = series.shape
    radius = len(kernel) // 2
    stride = n_steps + radius
    rows_per_block = max(1, 1024 // stride)
    block_length = rows_per_block * stride
    values = np.zeros(block_length + 2 * radius)
    valid_mask = np.zeros(block_length + 2 * radius)
    weighted_sums = np.empty(block_length)
    weight_sums = np.empty(block_length)
    smoothed = np.empty_like(series)
    for first_row in range(0, n_series, rows_per_block):
        rows = range(first_row, min(first_row + rows_per_block, n_series))
        for row in rows:
            offset = radius + (row - first_row) * stride
            x, row_values, row_mask = series[row], values[offset:], valid_mask[offset:]
            for step in range(n_steps):
                row_mask[step] = x[step] == x[step]
                row_values[step] = x[step] if x[step] == x[step] else 0.0
        _correlate_with_kernel(values, kernel, weighted_sums)
        _correlate_with_kernel(valid_mask, kernel, weight_sums)
        for row in rows:
            offset = (row - first_row) * stride
            x, out = series[row], smoothed[row]
            row_sums, row_weights = weighted_sums[offset:], weight_sums[offset:]
            for step in range(n_steps):
                out[step] = row_sums[step] / row_weights[step] + 0 * x[step]  # propagates NaN
    return smoothed


@compile_with_numba(fastmath={"contract"})
def _correlate_with_kernel(values: np.ndarray, kernel: np.ndarray, out: np.ndarray) -> None:
    out[:] = 0
    for tap in range(len(kernel)):
        shifted, weight = values[tap:], kernel[tap]
        for i in range(len(out)):
            out[i] += weight * shifted[i]
