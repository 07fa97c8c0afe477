"""Flare lists: readers, GOES scales and coverage."""

from sktime_flare.datasets.flares._catalog import FlareCatalog
from sktime_flare.datasets.flares._noaa import fetch_flares, fetch_recent_flares
from sktime_flare.datasets.flares._reading import FlareSource, load_flares
from sktime_flare.datasets.flares._scale import SCALE_CHANGE, parse_flare_class

__all__ = [
    "SCALE_CHANGE",
    "FlareCatalog",
    "FlareSource",
    "fetch_flares",
    "fetch_recent_flares",
    "load_flares",
    "parse_flare_class",
]
