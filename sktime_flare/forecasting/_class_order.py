"""Make the forecasts of several flare classes consistent: a stronger class is never likelier.

The stronger class is capped, since the weaker has more training events and so a smaller error.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sktime_flare.datasets.flares import parse_flare_class
from sktime_flare.datasets.flares._scale import rescale_flux
from sktime_flare.forecasting._config import ForecastConfig
from sktime_flare.forecasting._forecast import Forecast
from sktime_flare.forecasting._reference_forecasts import PAIRING_TOLERANCE

_CAPPED_NOTE = "capped at the probability of a weaker class"


def cap_stronger_classes(
    configs: Sequence[ForecastConfig], forecasts: Sequence[Forecast]
) -> list[Forecast]:
    """Cap each probability at those of weaker classes for the same region, or disc, and period."""
    fluxes = [_compute_threshold_flux(config) for config in configs]
    capped_forecasts = list(forecasts)
    for index in np.argsort(fluxes):  # a limit must itself be capped
        weaker_forecasts = [
            forecast
            for config, flux, forecast in zip(configs, fluxes, capped_forecasts, strict=True)
            if flux < fluxes[index] and config.rule.horizon == configs[index].rule.horizon
        ]
        if weaker_forecasts:
            capped_forecasts[index] = _cap_forecast(
                configs[index], forecasts[index], weaker_forecasts
            )
    return capped_forecasts


def _compute_threshold_flux(config: ForecastConfig) -> float:
    rule = config.rule_with_scale
    flux = parse_flare_class(rule.flare_threshold)
    return rescale_flux(flux, rule.goes_scale == "current", "current").item()


def _cap_forecast(
    config: ForecastConfig, forecast: Forecast, weaker_forecasts: list[Forecast]
) -> Forecast:
    (start,) = forecast.disc["valid_from"]
    disc_limit = pd.Series(
        [
            other.disc_probability
            for other in weaker_forecasts
            if abs(other.disc["valid_from"].item() - start) <= PAIRING_TOLERANCE
        ],
        dtype=float,
    ).min()
    disc, is_disc_capped = _limit_probabilities(forecast.disc, disc_limit, config.disc_alarm_level)

    tables = [
        other.regions for other in weaker_forecasts if other.region_kind == forecast.region_kind
    ]
    key = ["region", "valid_until"]
    minima = pd.concat([forecast.regions, *tables]).groupby(key)["probability"].min()
    limits = forecast.regions.join(minima.rename("limit"), on=key)["limit"]
    if is_disc_capped.any():  # a region is never likelier than its disc
        limits = limits.clip(upper=disc_limit)
    regions, is_capped = _limit_probabilities(forecast.regions, limits, config.alarm_level)
    capped_notes = (regions["note"] + f"; {_CAPPED_NOTE}").str.removeprefix("; ")
    regions = regions.assign(note=regions["note"].mask(is_capped, capped_notes))
    notes = [f"The full-disc probability is {_CAPPED_NOTE}."] if is_disc_capped.any() else []
    return replace(forecast, disc=disc, regions=regions, notes=notes + forecast.notes)


def _limit_probabilities(
    table: pd.DataFrame, limits: pd.Series | float, alarm_level: float | None
) -> tuple[pd.DataFrame, pd.Series]:
    """Return ``table`` with capped probabilities and their alarms, and the mask of those rows."""
    is_capped = table["probability"] > limits
    alarms = table["alarm"]
    if alarm_level is not None:
        alarms = alarms.mask(is_capped & (limits < alarm_level), False)
    probabilities = table["probability"].mask(is_capped, limits)
    return table.assign(probability=probabilities, alarm=alarms), is_capped
