"""One class for each kind of input. A new kind is a ``Source`` and a case in the function here."""

from typing import Any

from sktime_flare.datasets import WindowRule
from sktime_flare.datasets.reference_forecasts import Level
from sktime_flare.forecasting._sources.base import Source, StaleRegions
from sktime_flare.forecasting._sources.full_disc import FullDiscSource
from sktime_flare.forecasting._sources.inputs import SourceInputs
from sktime_flare.forecasting._sources.sharp import SharpSource
from sktime_flare.forecasting._sources.sunspots import SunspotRegionSource

__all__ = ["Level", "Source", "SourceInputs", "StaleRegions", "select_source_class"]


def select_source_class(rule: WindowRule) -> type[Source[Any]]:
    if rule.disc:
        return FullDiscSource
    return SunspotRegionSource if rule.sunspots else SharpSource
