"""Labelled windows from SWAN-SF, SHARP keywords, sunspot reports, flare lists or a simulation."""

from sktime_flare.datasets._dataset import FlareDataset
from sktime_flare.datasets._simulated import make_disc_flares, make_flare_dataset, make_sharp_tables
from sktime_flare.datasets._simulated_sunspots import make_sunspot_tables
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.disc import load_disc
from sktime_flare.datasets.flares import fetch_flares, load_flares
from sktime_flare.datasets.reference_forecasts import fetch_swpc_forecasts
from sktime_flare.datasets.sharp import download_sharp, fetch_harp_to_noaa, fetch_sharp, load_sharp
from sktime_flare.datasets.sunspots import download_sunspots, fetch_sunspots, load_sunspots
from sktime_flare.datasets.swansf import download_swansf, fetch_swansf, load_swansf

__all__ = [
    "FlareDataset",
    "WindowRule",
    "download_sharp",
    "download_sunspots",
    "download_swansf",
    "fetch_flares",
    "fetch_harp_to_noaa",
    "fetch_sharp",
    "fetch_sunspots",
    "fetch_swansf",
    "fetch_swpc_forecasts",
    "load_disc",
    "load_flares",
    "load_sharp",
    "load_sunspots",
    "load_swansf",
    "make_disc_flares",
    "make_flare_dataset",
    "make_sharp_tables",
    "make_sunspot_tables",
]
