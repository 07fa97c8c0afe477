"""Vectorised equivalents of tsfresh's slowest feature calculators.

A calculator takes an array of shape (n_series, n_steps) and tsfresh's list of parameter dicts, and
returns one column per dict. NaN marks a degenerate series, which the caller passes to tsfresh
instead, and inf marks an undefined feature.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

type Settings = list[dict[str, Any]]
type Columns = list[np.ndarray]

MIN_STEPS = 32  # with shorter series, the regressions have too few rows
_RANK_TOLERANCE = 1e-7


def _compute_change_quantiles(x: np.ndarray, settings: Settings) -> Columns:
    levels = sorted({params[bound] for params in settings for bound in ("ql", "qh")})
    quantiles = dict(zip(levels, np.quantile(x, levels, axis=1, keepdims=True), strict=True))
    differences = np.diff(x)
    columns = []
    for params in settings:
        low, high = quantiles[params["ql"]], quantiles[params["qh"]]
        is_in_range = (x >= low) & (x <= high) & (low < high)
        difference_mask = is_in_range[:, 1:] & is_in_range[:, :-1]
        weights = difference_mask / np.maximum(difference_mask.sum(axis=1, keepdims=True), 1)
        values = np.abs(differences) if params["isabs"] else differences
        if params["f_agg"] == "var":
            values = np.square(values - np.vecdot(weights, values)[:, None])
        columns.append(np.vecdot(weights, values))
    return columns


def _compute_friedrich_coefficients(x: np.ndarray, settings: Settings) -> Columns:
    coefficients = _fit_drift_polynomial(x, settings[0]["m"], settings[0]["r"])
    return [coefficients[:, params["coeff"]] for params in settings]


def _compute_max_langevin_fixed_point(x: np.ndarray, settings: Settings) -> Columns:
    (params,) = settings
    degree = params["m"]
    coefficients = _fit_drift_polynomial(x, degree, params["r"])
    companion = np.tile(np.eye(degree, k=-1), (len(x), 1, 1))
    companion[:, 0] = -coefficients[:, 1:] / coefficients[:, :1]
    is_finite = np.isfinite(companion).all(axis=(1, 2))
    companion[~is_finite] = 0
    roots = np.linalg.eigvals(companion)
    return [np.where(is_finite, roots.real.max(axis=1), np.nan)]


def _fit_drift_polynomial(x: np.ndarray, degree: int, n_bins: int) -> np.ndarray:
    """Fit the mean difference as a polynomial of the mean value, over equal-frequency bins."""
    values = x[:, :-1]
    edges = np.quantile(values, np.linspace(0, 1, n_bins + 1), axis=1).T
    bin_indices = (values[:, :, None] > edges[:, None, 1:-1]).sum(axis=2)
    bin_indicators = (bin_indices[:, None, :] == np.arange(n_bins)[:, None]).astype(float)
    bin_counts = bin_indicators.sum(axis=2)
    bin_sums = bin_indicators @ np.stack([values, np.diff(x)], axis=2)
    bin_means = bin_sums / np.maximum(bin_counts, 1)[..., None]
    mean_values, mean_differences = bin_means[..., :1], bin_means[..., 1:]

    # An empty bin becomes a row of zeros, which does not affect the least-squares solution.
    vandermonde = mean_values ** np.arange(degree, -1, -1) * (bin_counts > 0)[..., None]
    column_norms = np.linalg.norm(vandermonde, axis=1, keepdims=True) + 1e-300
    pseudoinverse = np.linalg.pinv(vandermonde / column_norms, rcond=n_bins * np.finfo(float).eps)
    coefficients = (pseudoinverse @ mean_differences)[..., 0] / column_norms[:, 0]
    has_distinct_edges = (np.diff(edges) > 0).all(axis=1, keepdims=True)
    return np.where(has_distinct_edges, coefficients, np.nan)


def _compute_linear_trend(x: np.ndarray, settings: Settings) -> Columns:
    regression = _fit_linear_regression(x)
    return [regression[params["attr"]] for params in settings]


def _compute_aggregated_linear_trend(x: np.ndarray, settings: Settings) -> Columns:
    regressions = {}
    for aggregation, length in {(params["f_agg"], params["chunk_len"]) for params in settings}:
        chunks = np.split(x, range(length, x.shape[1], length), axis=1)
        if len(chunks) > 1:
            aggregates = np.column_stack([getattr(chunk, aggregation)(axis=1) for chunk in chunks])
            regressions[aggregation, length] = _fit_linear_regression(aggregates)
    undefined = np.full(len(x), np.inf)
    columns = []
    for params in settings:
        regression = regressions.get((params["f_agg"], params["chunk_len"]), {})
        columns.append(regression.get(params["attr"], undefined))
    return columns


def _fit_linear_regression(y: np.ndarray) -> dict[str, np.ndarray]:
    """Return the attributes of SciPy's ``linregress`` against the step index, for each row."""
    n_steps = y.shape[1]
    degrees_of_freedom = n_steps - 2
    centred_time = np.arange(n_steps) - (n_steps - 1) / 2
    mean = y.mean(axis=1)
    slope = (y - mean[:, None]) @ centred_time / (centred_time @ centred_time)
    std_ratio = y.std(axis=1) / centred_time.std()
    correlation = np.where(np.ptp(y, axis=1) > 0, np.clip(slope / std_ratio, -1, 1), np.nan)
    residual_fraction = 1 - correlation**2
    if degrees_of_freedom > 0:
        standard_error = std_ratio * np.sqrt(residual_fraction / degrees_of_freedom)
    else:
        standard_error = np.full(len(y), np.inf)
    return {
        "slope": slope,
        "intercept": mean + slope * centred_time[0],
        "rvalue": correlation,
        "stderr": standard_error,
        "pvalue": special.betainc(degrees_of_freedom / 2, 0.5, residual_fraction),
    }


def _compute_fft_coefficients(x: np.ndarray, settings: Settings) -> Columns:
    spectrum = np.fft.rfft(x).T
    components = {
        "real": spectrum.real,
        "imag": spectrum.imag,
        "abs": np.abs(spectrum),
        "angle": np.angle(spectrum, deg=True),
    }
    undefined = np.full(len(x), np.inf)
    columns = []
    for params in settings:
        index = params["coeff"]
        columns.append(components[params["attr"]][index] if index < len(spectrum) else undefined)
    return columns


def _compute_energy_ratios(x: np.ndarray, settings: Settings) -> Columns:
    segments = np.array_split(x**2, settings[0]["num_segments"], axis=1)
    total_energy = np.vecdot(x, x)
    return [segments[params["segment_focus"]].sum(axis=1) / total_energy for params in settings]


def _compute_autoregressive_coefficients(x: np.ndarray, settings: Settings) -> Columns:
    lagged = sliding_window_view(x, settings[0]["k"] + 1, axis=1)[..., ::-1]
    constant = np.ones(lagged.shape[:2])
    r_factor = _compute_r_factor(np.dstack([constant, lagged[..., 1:], lagged[..., 0]]))
    coefficients = np.linalg.solve(r_factor[:, :-1, :-1], r_factor[:, :-1, -1:])[..., 0]
    return [coefficients[:, params["coeff"]] for params in settings]


def _compute_augmented_dickey_fuller(x: np.ndarray, settings: Settings) -> Columns:
    """Run the test with the lag order that minimises AIC on the rows common to all orders."""
    from statsmodels.tsa.adfvalues import mackinnonp

    n_steps = x.shape[1]
    max_lag = min(n_steps // 2 - 2, int(np.ceil(12 * (n_steps / 100) ** 0.25)))
    # The last column of R yields the residual sum of squares of every nested model.
    target_components = _compute_r_factor(_build_dickey_fuller_matrix(x, max_lag))[:, :1:-1, -1]
    residual_sums = np.square(target_components).cumsum(axis=1)[:, ::-1]
    aic = (n_steps - 1 - max_lag) * np.log(residual_sums) + 2 * np.arange(max_lag + 1)
    lag_orders = aic.argmin(axis=1)

    statistics = np.empty(len(x))
    for n_lags in np.unique(lag_orders):
        row_mask = lag_orders == n_lags
        # With the level as the last regressor, its t statistic follows from R's last 2x2 block.
        column_order = [0, *range(2, 2 + n_lags), 1, 2 + n_lags]
        matrices = _build_dickey_fuller_matrix(x[row_mask], n_lags)[..., column_order]
        block = _compute_r_factor(matrices)[:, -2:, -2:]
        residual_std = np.abs(block[:, 1, 1]) / np.sqrt(n_steps - 3 - 2 * n_lags)
        statistics[row_mask] = np.sign(block[:, 0, 0]) * block[:, 0, 1] / residual_std
    statistics[np.isnan(residual_sums).any(axis=1)] = np.nan
    p_values = np.array([mackinnonp(statistic) for statistic in statistics])
    result = {"teststat": statistics, "pvalue": p_values, "usedlag": lag_orders}
    return [result[params["attr"]] for params in settings]


def _build_dickey_fuller_matrix(x: np.ndarray, n_lags: int) -> np.ndarray:
    """Return the columns: constant, level, lagged differences, and the target difference."""
    differences = sliding_window_view(np.diff(x), n_lags + 1, axis=1)[..., ::-1]
    level = x[:, n_lags:-1]
    return np.dstack([np.ones_like(level), level, differences[..., 1:], differences[..., 0]])


def _compute_r_factor(matrices: np.ndarray) -> np.ndarray:
    """Return R of each matrix's QR decomposition, or NaN if the matrix is rank-deficient."""
    r_factor = np.linalg.qr(matrices, "r")
    diagonal = np.abs(np.diagonal(r_factor, axis1=1, axis2=2))
    has_full_rank = (diagonal > _RANK_TOLERANCE * np.linalg.norm(matrices, axis=1)).all(axis=1)
    return np.where(has_full_rank[:, None, None], r_factor, np.nan)


def _compute_welch_coefficients(x: np.ndarray, settings: Settings) -> Columns:
    density = _estimate_spectral_density(x)
    return [density[:, params["coeff"]] for params in settings]


def _compute_fourier_entropy(x: np.ndarray, settings: Settings) -> Columns:
    density = _estimate_spectral_density(x)
    density_range = np.ptp(density, axis=1, keepdims=True)
    normalised_density = (density - density.min(axis=1, keepdims=True)) / density_range
    columns = []
    for params in settings:
        n_bins = params["bins"]
        bin_indices = np.minimum(np.floor(normalised_density * n_bins), n_bins - 1)
        bin_frequencies = (bin_indices[..., None] == np.arange(n_bins)).mean(axis=1)
        entropy = special.entr(bin_frequencies).sum(axis=1)
        columns.append(np.where(np.isnan(bin_indices).any(axis=1), np.nan, entropy))
    return columns


def _estimate_spectral_density(x: np.ndarray) -> np.ndarray:
    from scipy.signal import welch

    return welch(x, nperseg=min(x.shape[1], 256))[1]


def _compute_wavelet_coefficients(x: np.ndarray, settings: Settings) -> Columns:
    import pywt

    widths = settings[0]["widths"]
    coefficients, _ = pywt.cwt(x, widths, "mexh", method="fft")
    return [coefficients[widths.index(params["w"]), :, params["coeff"]] for params in settings]


def _compute_permutation_entropy(x: np.ndarray, settings: Settings) -> Columns:
    columns = []
    for params in settings:
        dimension = params["dimension"]
        permutations = sliding_window_view(x, dimension, axis=1).argsort()
        pattern_codes = permutations @ dimension ** np.arange(dimension)
        frequencies = (pattern_codes[:, :, None] == pattern_codes[:, None, :]).mean(axis=2)
        columns.append(-np.log(frequencies).mean(axis=1))
    return columns


def _compute_autocorrelation(x: np.ndarray, settings: Settings) -> Columns:
    centred = x - x.mean(axis=1, keepdims=True)
    variance = x.var(axis=1)
    variance[np.isclose(variance, 0)] = np.nan
    columns = []
    for params in settings:
        lag = params["lag"]
        n_pairs = x.shape[1] - lag
        columns.append(np.vecdot(centred[:, :n_pairs], centred[:, lag:]) / (n_pairs * variance))
    return columns


def _compute_quantiles(x: np.ndarray, settings: Settings) -> Columns:
    return list(np.quantile(x, [params["q"] for params in settings], axis=1))


def _has_large_standard_deviation(x: np.ndarray, settings: Settings) -> Columns:
    std = x.std(axis=1)
    value_range = np.ptp(x, axis=1)
    return [std > params["r"] * value_range for params in settings]


def _compute_fraction_beyond_r_sigma(x: np.ndarray, settings: Settings) -> Columns:
    deviations = np.abs(x - x.mean(axis=1, keepdims=True))
    std = x.std(axis=1, keepdims=True)
    return [(deviations > params["r"] * std).mean(axis=1) for params in settings]


def _count_peaks(x: np.ndarray, settings: Settings) -> Columns:
    columns = []
    for params in settings:
        radius = params["n"]
        if x.shape[1] <= 2 * radius:
            columns.append(np.zeros(len(x)))
            continue
        neighbourhoods = sliding_window_view(x, 2 * radius + 1, axis=1)
        n_lower_neighbours = (neighbourhoods < neighbourhoods[..., [radius]]).sum(axis=2)
        columns.append((n_lower_neighbours == 2 * radius).sum(axis=1))
    return columns


def _compute_duplicate_fraction(x: np.ndarray, settings: Settings) -> Columns:
    n_occurrences = (x[:, :, None] == x[:, None, :]).sum(axis=2)
    return [(n_occurrences > 1).mean(axis=1)]


# The keys are the names in `tsfresh.feature_extraction.feature_calculators`.
BATCHED_CALCULATORS: dict[str, Callable[[np.ndarray, Settings], Columns]] = {
    "agg_linear_trend": _compute_aggregated_linear_trend,
    "ar_coefficient": _compute_autoregressive_coefficients,
    "augmented_dickey_fuller": _compute_augmented_dickey_fuller,
    "autocorrelation": _compute_autocorrelation,
    "change_quantiles": _compute_change_quantiles,
    "cwt_coefficients": _compute_wavelet_coefficients,
    "energy_ratio_by_chunks": _compute_energy_ratios,
    "fft_coefficient": _compute_fft_coefficients,
    "fourier_entropy": _compute_fourier_entropy,
    "friedrich_coefficients": _compute_friedrich_coefficients,
    "large_standard_deviation": _has_large_standard_deviation,
    "linear_trend": _compute_linear_trend,
    "max_langevin_fixed_point": _compute_max_langevin_fixed_point,
    "number_peaks": _count_peaks,
    "percentage_of_reoccurring_datapoints_to_all_datapoints": _compute_duplicate_fraction,
    "permutation_entropy": _compute_permutation_entropy,
    "quantile": _compute_quantiles,
    "ratio_beyond_r_sigma": _compute_fraction_beyond_r_sigma,
    "spkt_welch_density": _compute_welch_coefficients,
}
