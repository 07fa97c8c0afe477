"""Windows from NOAA's daily Solar Region Summaries, for training and for forecasting."""

from sktime_flare.datasets.sunspots._catalog import SunspotCatalog
from sktime_flare.datasets.sunspots._download import download_sunspots, fetch_sunspots
from sktime_flare.datasets.sunspots._labels import check_region_numbers, compute_outcomes
from sktime_flare.datasets.sunspots._latest_windows import MAX_AGE, SunspotArchive
from sktime_flare.datasets.sunspots._load import load_sunspots
from sktime_flare.datasets.sunspots._reading import SunspotSource
from sktime_flare.datasets.sunspots._rows import ISSUE_DELAY
from sktime_flare.datasets.sunspots._windows import get_history_start, get_reports_start

__all__ = [
    "ISSUE_DELAY",
    "MAX_AGE",
    "SunspotArchive",
    "SunspotCatalog",
    "SunspotSource",
    "check_region_numbers",
    "compute_outcomes",
    "download_sunspots",
    "fetch_sunspots",
    "get_history_start",
    "get_reports_start",
    "load_sunspots",
]
