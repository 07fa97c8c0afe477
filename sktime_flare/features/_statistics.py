"""Numba kernels for the 43 summary statistics of a series."""

import numpy as np

from sktime_flare._utils.cache import compile_with_numba

# fmt: off
STATISTICS = (
    "min", "max", "median", "mean", "stddev", "var", "skewness", "kurtosis",
    "no_local_maxima", "no_local_minima", "no_local_extrema", "no_zero_crossings",
    "mean_local_maxima_value", "mean_local_minima_value",
    "no_mean_local_maxima_upsurges", "no_mean_local_minima_downslides",
    "difference_of_mins", "difference_of_maxs", "difference_of_means",
    "difference_of_stds", "difference_of_vars", "difference_of_medians",
    "dderivative_mean", "dderivative_stddev", "dderivative_skewness", "dderivative_kurtosis",
    "gderivative_mean", "gderivative_stddev", "gderivative_skewness", "gderivative_kurtosis",
    "linear_weighted_average", "quadratic_weighted_average",
    "average_absolute_change", "average_absolute_derivative_change",
    "positive_fraction", "negative_fraction", "last_value", "sum_of_last_K", "mean_last_K",
    "slope_of_longest_mono_increase", "slope_of_longest_mono_decrease",
    "avg_mono_increase_slope", "avg_mono_decrease_slope",
)
# fmt: on
_LAST_K = 10
# A standard deviation below this fraction of the series' magnitude is rounding error.
_RELATIVE_TOLERANCE = 1e-14

_compile_strict = compile_with_numba(error_model="numpy")
# Reassociation lets sums vectorise, and changes only the least significant bits.
_compile_reassociated = compile_with_numba(error_model="numpy", fastmath={"reassoc", "nsz"})


def compute_statistics(X: np.ndarray) -> np.ndarray:
    """Map float64 (windows, channels, steps) without gaps to (windows, channels, 43)."""
    series = np.ascontiguousarray(X).reshape(-1, X.shape[2])
    midpoint = X.shape[2] // 2
    # NumPy's vectorised sort is several times faster than numba's.
    first_halves, second_halves = np.sort(series[:, :midpoint]), np.sort(series[:, midpoint:])
    out = np.empty((len(series), len(STATISTICS)))
    _summarise_series(series, first_halves, second_halves, out)
    return out.reshape(*X.shape[:2], -1)


@_compile_strict
def _summarise_series(
    series: np.ndarray, first_halves: np.ndarray, second_halves: np.ndarray, out: np.ndarray
) -> None:
    """Write the ``STATISTICS`` of each row to ``out``. The rows of both halves must be sorted."""
    n_steps = series.shape[1]
    differences = np.empty(n_steps - 1)
    gradient = np.empty(n_steps)
    run_ends = np.empty(n_steps, dtype=np.int64)
    for row in range(len(series)):
        x, first_half, second_half = series[row], first_halves[row], second_halves[row]
        _compute_derivatives(x, differences, gradient)
        minimum = min(first_half[0], second_half[0])
        maximum = max(first_half[-1], second_half[-1])
        tolerance = _RELATIVE_TOLERANCE * max(abs(minimum), abs(maximum))
        mean, std, skewness, kurtosis = _compute_moments(x, tolerance)
        first_mean, first_std, _, _ = _compute_moments(first_half, tolerance)
        second_mean, second_std, _, _ = _compute_moments(second_half, tolerance)
        n_maxima, mean_maximum, n_above = _summarise_extrema(x, 1.0, maximum)
        n_minima, mean_minimum, n_below = _summarise_extrema(x, -1.0, minimum)
        n_crossings, positive_fraction, negative_fraction = _summarise_signs(x)
        tail = x[max(0, n_steps - _LAST_K) :]
        max_increase, mean_increase, max_decrease, mean_decrease = _compute_run_slopes(
            x, differences, run_ends
        )
        # fmt: off
        values = (
            minimum, maximum, _compute_merged_median(first_half, second_half),
            mean, std, std**2, skewness, kurtosis,
            n_maxima, n_minima, n_maxima + n_minima, n_crossings,
            mean_maximum, mean_minimum, n_above, n_below,
            abs(first_half[0] - second_half[0]), abs(first_half[-1] - second_half[-1]),
            abs(first_mean - second_mean),
            abs(first_std - second_std), abs(first_std**2 - second_std**2),
            abs(_compute_median(first_half) - _compute_median(second_half)),
            *_compute_moments(differences, tolerance), *_compute_moments(gradient, tolerance),
            *_compute_weighted_averages(x), *_compute_mean_absolute_changes(differences),
            positive_fraction, negative_fraction, x[-1], tail.sum(), tail.mean(),
            max_increase, max_decrease, mean_increase, mean_decrease,
        )
        # fmt: on
        for column in range(len(values)):
            out[row, column] = values[column]


@_compile_strict
def _compute_derivatives(x: np.ndarray, differences: np.ndarray, gradient: np.ndarray) -> None:
    """Write ``np.diff(x)`` to ``differences``, and ``np.gradient(x)`` to ``gradient``."""
    for i in range(len(x) - 1):
        differences[i] = x[i + 1] - x[i]
    for i in range(len(x) - 2):
        gradient[i + 1] = (x[i + 2] - x[i]) / 2
    gradient[0], gradient[-1] = differences[0], differences[-1]


@_compile_reassociated
def _compute_moments(x: np.ndarray, tolerance: float) -> tuple[float, float, float, float]:
    """Return the mean, standard deviation, skewness and excess kurtosis.

    The last three are 0 if the standard deviation is at most ``tolerance``.
    """
    total = sum_of_squares = sum_of_cubes = sum_of_fourth_powers = 0.0
    for i in range(len(x)):
        total += x[i]
    mean = total / len(x)
    for i in range(len(x)):
        deviation = x[i] - mean
        square = deviation * deviation
        sum_of_squares += square
        sum_of_cubes += square * deviation
        sum_of_fourth_powers += square * square
    variance = sum_of_squares / len(x)
    std = np.sqrt(variance)
    if std <= tolerance or sum_of_fourth_powers == 0:
        return mean, 0.0, 0.0, 0.0
    skewness = sum_of_cubes / (sum_of_squares * std)
    kurtosis = sum_of_fourth_powers / (sum_of_squares * variance) - 3
    return mean, std, skewness, kurtosis


@_compile_reassociated
def _summarise_extrema(x: np.ndarray, sign: float, default: float) -> tuple[float, float, float]:
    """Return the count and mean of the local extrema, and the count of values beyond that mean.

    ``sign`` is 1 for maxima and -1 for minima. The mean is ``default`` if there are none.
    """
    n_peaks = n_beyond_mean = 0
    total = 0.0
    min_peak, max_peak = np.inf, -np.inf
    for i in range(len(x) - 2):
        value = sign * x[i + 1]
        is_peak = (value > sign * x[i]) & (value > sign * x[i + 2])
        n_peaks += is_peak
        total += value if is_peak else 0.0
        min_peak = min(min_peak, value if is_peak else np.inf)
        max_peak = max(max_peak, value if is_peak else -np.inf)
    if n_peaks == 0:
        return 0.0, default, 0.0
    # Clip the rounding error, which could make equal peaks exceed their mean.
    mean = min(max(total / n_peaks, min_peak), max_peak)
    for i in range(len(x)):
        n_beyond_mean += sign * x[i] > mean
    return float(n_peaks), sign * mean, float(n_beyond_mean)


@_compile_strict
def _summarise_signs(x: np.ndarray) -> tuple[float, float, float]:
    """Return the number of sign changes, and the fractions of positive and negative values."""
    n_crossings = n_positive = n_negative = 0
    for i in range(len(x)):
        n_positive += x[i] > 0
        n_negative += x[i] < 0
    for i in range(len(x) - 1):
        n_crossings += ((x[i] > 0) != (x[i + 1] > 0)) | ((x[i] < 0) != (x[i + 1] < 0))
    return float(n_crossings), n_positive / len(x), n_negative / len(x)


@_compile_strict
def _compute_median(sorted_values: np.ndarray) -> float:
    length = len(sorted_values)
    return (sorted_values[(length - 1) // 2] + sorted_values[length // 2]) / 2


@_compile_strict
def _compute_merged_median(first_half: np.ndarray, second_half: np.ndarray) -> float:
    """Return the median of two sorted halves. ``second_half`` may be one element longer."""
    half_length = len(first_half)
    # Partition each half at the boundary of the `half_length` smallest values overall.
    first_split = 0
    for i in range(half_length):
        first_split += first_half[i] < second_half[half_length - 1 - i]
    second_split = half_length - first_split
    lower_middle = max(
        first_half[first_split - 1] if first_split else -np.inf,
        second_half[second_split - 1] if second_split else -np.inf,
    )
    upper_middle = min(
        first_half[first_split] if first_split < half_length else np.inf,
        second_half[second_split] if second_split < len(second_half) else np.inf,
    )
    return upper_middle if len(second_half) > half_length else (lower_middle + upper_middle) / 2


@_compile_reassociated
def _compute_weighted_averages(x: np.ndarray) -> tuple[float, float]:
    """Return the averages with weights 1, 2, ..., n and with the squares of those weights."""
    n = float(len(x))
    linear_sum = quadratic_sum = 0.0
    for i in range(len(x)):
        linear_sum += (i + 1.0) * x[i]
        quadratic_sum += (i + 1.0) * (i + 1.0) * x[i]
    return linear_sum * 2 / (n * (n + 1)), quadratic_sum * 6 / (n * (n + 1) * (2 * n + 1))


@_compile_reassociated
def _compute_mean_absolute_changes(differences: np.ndarray) -> tuple[float, float]:
    """Return the mean absolute first and second differences."""
    first_order_sum = second_order_sum = 0.0
    for i in range(len(differences)):
        first_order_sum += abs(differences[i])
    for i in range(len(differences) - 1):
        second_order_sum += abs(differences[i + 1] - differences[i])
    return first_order_sum / len(differences), second_order_sum / (len(differences) - 1)


@_compile_strict
def _compute_run_slopes(
    x: np.ndarray, differences: np.ndarray, run_ends: np.ndarray
) -> tuple[float, float, float, float]:
    """Return the maximum and mean slope of the increasing runs, then of the decreasing runs.

    A slope is 0 if there is no such run. ``run_ends`` is a scratch buffer. The loops are
    branchless, because noisy series would cause a misprediction on half of the steps.
    """
    run_index = 0
    for i in range(len(differences) - 1):
        current, following = differences[i], differences[i + 1]
        run_ends[run_index] = i + 1
        run_index += ((current > 0) != (following > 0)) | ((current < 0) != (following < 0))
    run_ends[run_index] = len(differences)
    max_increase = increase_sum = decrease_sum = 0.0
    max_decrease = -np.inf
    start = n_increasing = n_decreasing = 0
    for end in run_ends[: run_index + 1]:
        slope = (x[end] - x[start]) / (end - start + 1)
        start = end
        n_increasing += slope > 0
        n_decreasing += slope < 0
        increase_sum += max(slope, 0.0)
        decrease_sum += min(slope, 0.0)
        max_increase = max(max_increase, slope)
        max_decrease = max(max_decrease, slope if slope < 0 else -np.inf)
    return (
        max_increase,
        increase_sum / max(n_increasing, 1),
        max_decrease if n_decreasing else 0.0,
        decrease_sum / max(n_decreasing, 1),
    )
