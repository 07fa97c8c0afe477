"""Combine the regions' probabilities into a calibrated full-disc probability.

Flares at the limb, and flares of regions without keywords, have no regional forecast. So the
full-disc flare rate is fitted as a weighted sum of the regions' rate, the recent flare flux and
the flux of the last weeks. The last term is the background rate, which depends on the solar cycle:
a few days without a flare do not imply a quiet Sun.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize

from sktime_flare._utils.datetime_utils import DAY, HOUR, floor_to_day, to_seconds
from sktime_flare.datasets import FlareDataset, disc, sharp
from sktime_flare.datasets.flares import FlareCatalog

# Selected on partitions 1-3. The summed rate is slightly too high, as regions are not independent.
_RATE_EXPONENT = 0.9
_HISTORY_CHANNELS = ["CAPPED_FLUX_6H", "CAPPED_FLUX_24H", "CAPPED_FLUX_96H", "FLUX_48H"]
# Nearly as skilful as a rotation of 27 days, and within the month that SWPC's live feed covers.
_BACKGROUND_DAYS = 21
_BACKGROUND_CHANNEL = "CAPPED_FLUX_400H"  # decays little within a day
_MIN_RATE = 0.003
_SAMPLING_INTERVAL = 3 * HOUR
_DEFAULT_MAX_AGE = np.timedelta64(to_seconds(sharp.MAX_AGE, "max_age"), "s")
_MIN_DURATION_PER_OUTCOME = 10 * DAY

# Stored in model files. The keys are `base_rate`, `weights` and, for a model with flare history,
# `flares_alone`: the weights for a time at which no region has a forecast, and `mean_daily_flux`:
# the training mean, which replaces the days that a flare list does not cover.
type Calibration = dict[str, Any]


def aggregate_regions(regions: pd.DataFrame) -> pd.DataFrame:
    """Return, by time, the flare ``rate`` of independent regions and their ``max_probability``."""
    # The regions of one group forecast the same flares, so a group counts once.
    probabilities = regions.groupby(["time", "group"])["probability"].max().dropna()
    rates = -np.log1p(-probabilities.clip(upper=1 - 1e-12))
    return pd.DataFrame(
        {
            "rate": rates.groupby("time").sum(),
            "max_probability": probabilities.groupby("time").max(),
        }
    )


def compute_disc_probability(
    calibration: Calibration | None,
    aggregates: pd.DataFrame,
    times: np.ndarray,
    catalog: FlareCatalog | None,
) -> np.ndarray:
    """Return the probability at each time. ``catalog`` is None if there is no flare history."""
    rate, max_probability = aggregates.reindex(times).to_numpy(float).T
    uses_history = calibration is not None and "flares_alone" in calibration
    if calibration is None or (uses_history and catalog is None):
        return -np.expm1(-rate)
    history_catalog = catalog if uses_history else None
    features = _build_features(rate, times, history_catalog, calibration.get("mean_daily_flux"))
    calibrated = _convert_to_probability(features @ calibration["weights"])
    probability = np.maximum(calibrated, max_probability)
    if history_catalog is None:
        return probability
    is_covered = disc.find_history_errors(history_catalog, times - sharp.LOOKBACK, times) == ""
    from_history = _convert_to_probability(features[:, 1:] @ calibration["flares_alone"])
    return np.where(np.isnan(rate), np.where(is_covered, from_history, np.nan), probability)


def fit_calibration(data: FlareDataset, held_out_probability: np.ndarray) -> Calibration | None:
    """Fit to out-of-fold probabilities. Return None if ``data`` has too few full-disc outcomes."""
    if data.origin is None:
        return None
    strides = data.origin.meta.groupby("region")["end"].diff().dropna().to_numpy("timedelta64[s]")
    max_age = max(_DEFAULT_MAX_AGE, np.median(strides)) if len(strides) else _DEFAULT_MAX_AGE
    windows = data.meta.assign(probability=held_out_probability, group=data.groups)
    latest_windows = _sample_latest_windows(windows, max_age)
    region_counts = latest_windows.groupby("time").size()
    original_counts = _sample_latest_windows(data.origin.meta, max_age).groupby("time").size()
    # In a subset, only the times that retain all their regions represent the full disc.
    has_all_regions = region_counts == original_counts.reindex(region_counts.index)
    aggregates = aggregate_regions(latest_windows)[has_all_regions]
    times, catalog = aggregates.index.to_numpy(), data.origin.flares
    if not len(times):
        return None

    observed = disc.compute_outcomes(catalog, times, data.rule)["observed"]
    y = observed.dropna().to_numpy(float)
    minority_count = min(y.sum(), (1 - y).sum())
    if minority_count * _SAMPLING_INTERVAL < _MIN_DURATION_PER_OUTCOME:
        return None
    calibration: Calibration = {"base_rate": float(y.mean())}
    history_catalog = catalog if data.rule.history else None
    if data.rule.history:
        daily_fluxes = _compute_daily_fluxes(catalog, times)
        covered_fluxes = daily_fluxes[~np.isnan(daily_fluxes)]
        calibration["mean_daily_flux"] = float(covered_fluxes.mean()) if covered_fluxes.size else 0
    rate = aggregates["rate"].to_numpy()
    features = _build_features(rate, times, history_catalog, calibration.get("mean_daily_flux"))
    features = features[observed.notna().to_numpy()]
    calibration["weights"] = _fit_weights(features, y)
    if data.rule.history:
        calibration["flares_alone"] = _fit_weights(features[:, 1:], y)
    return calibration


def get_background_start(time: np.datetime64) -> np.datetime64:
    """Return the start of the flares from which the background term at ``time`` is computed."""
    return floor_to_day(time) - _BACKGROUND_DAYS * DAY


def _sample_latest_windows(windows: pd.DataFrame, max_age: np.timedelta64) -> pd.DataFrame:
    """Return each region's latest window at each multiple of ``_SAMPLING_INTERVAL``."""
    ends = windows["end"].to_numpy("datetime64[s]")
    next_sample_times = ends + (np.datetime64(0, "s") - ends) % _SAMPLING_INTERVAL
    candidates = []
    for interval_count in range(1 + max_age // _SAMPLING_INTERVAL):
        times = next_sample_times + _SAMPLING_INTERVAL * interval_count
        candidates.append(windows.assign(time=times)[times - ends <= max_age])
    return pd.concat(candidates).sort_values("end").drop_duplicates(["time", "region"], keep="last")


def _build_features(
    rate: np.ndarray, times: np.ndarray, catalog: FlareCatalog | None, mean_daily_flux: float | None
) -> np.ndarray:
    """Return a column for the regions' rate and, with a ``catalog``, columns of flare history."""
    columns = [rate**_RATE_EXPONENT]
    if catalog is not None:
        flare_sums = disc.compute_flare_sums(catalog, times, sharp.LOOKBACK)
        columns += [flare_sums[:, disc.DISC_CHANNELS.index(name)] for name in _HISTORY_CHANNELS]
        daily_fluxes = _compute_daily_fluxes(catalog, times)
        columns.append(np.nan_to_num(daily_fluxes, nan=mean_daily_flux or 0).mean(axis=1))
    return np.column_stack(columns)


def _compute_daily_fluxes(catalog: FlareCatalog, times: np.ndarray) -> np.ndarray:
    """Return the capped flux of the UTC days before each time, or NaN for an uncovered day."""
    midnights = floor_to_day(times)
    day_ends, day_indices = np.unique(
        midnights[:, None] - DAY * np.arange(_BACKGROUND_DAYS), return_inverse=True
    )
    flare_sums = disc.compute_flare_sums(catalog, day_ends, DAY)
    fluxes = flare_sums[:, disc.DISC_CHANNELS.index(_BACKGROUND_CHANNEL)]
    is_covered = catalog.find_history_errors(day_ends - DAY, day_ends) == ""
    return np.where(is_covered, fluxes, np.nan)[day_indices]


def _convert_to_probability(rate: np.ndarray) -> np.ndarray:
    """Return the Poisson probability of at least one flare."""
    return -np.expm1(-rate - _MIN_RATE)


def _fit_weights(features: np.ndarray, y: np.ndarray) -> list[float]:
    """Return non-negative maximum-likelihood weights, rescaled to match the base rate of ``y``."""
    scales = np.maximum(features.mean(axis=0), 1e-12)

    def compute_log_loss(scaled_weights: np.ndarray) -> float:
        rate = features @ (scaled_weights / scales)
        return float(np.mean((1 - y) * rate - y * np.log(_convert_to_probability(rate))))

    bounds = [(1e-9, None)] * len(scales)
    weights = minimize(compute_log_loss, np.full(len(scales), 0.05), bounds=bounds).x / scales

    def compute_bias(factor: float) -> float:
        return float(_convert_to_probability(factor * features @ weights).mean() - y.mean())

    has_root = compute_bias(0.1) < 0 < compute_bias(10)
    factor = brentq(compute_bias, 0.1, 10) if has_root else 1
    return (factor * weights).tolist()
