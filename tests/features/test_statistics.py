"""The 43 statistics, against reference implementations."""

from itertools import groupby

import numpy as np
import pytest
from scipy import signal, stats
from tsfresh.feature_extraction import feature_calculators as tsfresh

from sktime_flare.features import STATISTICS, SummaryStatistics


def compute_run_slopes(x, direction):
    runs = [
        list(run)
        for sign, run in groupby(range(len(x) - 1), lambda i: np.sign(x[i + 1] - x[i]))
        if sign == direction
    ]
    return [(x[run[-1] + 1] - x[run[0]]) / (len(run) + 1) for run in runs] or [0]


def compute_reference_statistics(x):
    """Return the 43 statistics of one series, computed with NumPy, SciPy and tsfresh."""
    peaks, troughs = x[signal.argrelmax(x)], x[signal.argrelmin(x)]
    first_half, second_half = np.split(x, [len(x) // 2])
    rank = np.arange(1, len(x) + 1)
    moments = {
        "mean": np.mean,
        "stddev": np.std,
        "skewness": stats.skew,
        "kurtosis": stats.kurtosis,
    }
    half_statistics = {
        "mins": min,
        "maxs": max,
        "means": np.mean,
        "stds": np.std,
        "vars": np.var,
        "medians": np.median,
    }
    return {
        "min": tsfresh.minimum(x),
        "max": tsfresh.maximum(x),
        "median": tsfresh.median(x),
        "var": tsfresh.variance(x),
        **{name: function(x) for name, function in moments.items()},
        "no_local_maxima": tsfresh.number_peaks(x, 1),
        "no_local_minima": len(troughs),
        "no_local_extrema": len(peaks) + len(troughs),
        "no_zero_crossings": np.count_nonzero(np.diff(np.sign(x))),
        "mean_local_maxima_value": peaks.mean() if len(peaks) else x.max(),
        "mean_local_minima_value": troughs.mean() if len(troughs) else x.min(),
        "no_mean_local_maxima_upsurges": (x > peaks.mean()).sum() if len(peaks) else 0,
        "no_mean_local_minima_downslides": (x < troughs.mean()).sum() if len(troughs) else 0,
        **{
            f"difference_of_{name}": abs(function(first_half) - function(second_half))
            for name, function in half_statistics.items()
        },
        **{f"dderivative_{name}": function(np.diff(x)) for name, function in moments.items()},
        **{f"gderivative_{name}": function(np.gradient(x)) for name, function in moments.items()},
        "linear_weighted_average": np.average(x, weights=rank),
        "quadratic_weighted_average": np.average(x, weights=rank**2),
        "average_absolute_change": tsfresh.mean_abs_change(x),
        "average_absolute_derivative_change": np.abs(np.diff(x, 2)).mean(),
        "positive_fraction": (x > 0).mean(),
        "negative_fraction": (x < 0).mean(),
        "last_value": x[-1],
        "sum_of_last_K": x[-10:].sum(),
        "mean_last_K": x[-10:].mean(),
        "slope_of_longest_mono_increase": max(compute_run_slopes(x, 1)),
        "slope_of_longest_mono_decrease": max(compute_run_slopes(x, -1)),
        "avg_mono_increase_slope": np.mean(compute_run_slopes(x, 1)),
        "avg_mono_decrease_slope": np.mean(compute_run_slopes(x, -1)),
    }


@pytest.mark.parametrize("n_steps", [3, 4, 7, 60, 61])
@pytest.mark.parametrize("kind", ["noise", "large random walk", "ties"])
@pytest.mark.filterwarnings("ignore:Precision loss")
def test_statistics_match_reference_definitions(kind, n_steps, rng):
    X = rng.normal(size=(30, 1, n_steps))
    X = {"noise": X, "large random walk": 1e23 * X.cumsum(axis=2), "ties": X.round()}[kind]
    table = SummaryStatistics(["a"]).fit_transform(X)
    assert table.shape[1] == len(compute_reference_statistics(X[0, 0])) == 43
    for x, row in zip(X[:, 0], table.to_numpy(), strict=True):
        expected = compute_reference_statistics(x)
        np.testing.assert_allclose(
            row, np.nan_to_num([expected[name] for name in STATISTICS]), rtol=1e-8, atol=1e-10
        )


@pytest.mark.parametrize(
    "series", [np.zeros(60), np.full(60, 0.1), np.linspace(1e22, 3e23, 60), np.full(60, np.nan)]
)
def test_shape_statistics_are_zero_for_constant_and_linear_series(series):
    row = SummaryStatistics().fit_transform(series[None, None]).iloc[0]
    assert np.isfinite(row).all()
    assert not row.filter(regex="derivative_(skewness|kurtosis)|no_local").any()
