"""Build windows from SHARP keywords: labelled for training, or the latest for forecasting."""

from sktime_flare.datasets.sharp._download import download_sharp
from sktime_flare.datasets.sharp._history import HISTORY_CHANNELS, LOOKBACK
from sktime_flare.datasets.sharp._jsoc import (
    fetch_harp_to_noaa,
    fetch_live_keywords,
    fetch_sharp,
    get_live_start,
)
from sktime_flare.datasets.sharp._keywords import Keywords, KeywordSource, read_keywords
from sktime_flare.datasets.sharp._latest_windows import (
    MAX_AGE,
    LatestWindows,
    RegionArchive,
    select_latest_windows,
)
from sktime_flare.datasets.sharp._load import load_sharp
from sktime_flare.datasets.sharp._regions import MapSource

__all__ = [
    "HISTORY_CHANNELS",
    "LOOKBACK",
    "MAX_AGE",
    "KeywordSource",
    "Keywords",
    "LatestWindows",
    "MapSource",
    "RegionArchive",
    "download_sharp",
    "fetch_harp_to_noaa",
    "fetch_live_keywords",
    "fetch_sharp",
    "get_live_start",
    "load_sharp",
    "read_keywords",
    "select_latest_windows",
]
