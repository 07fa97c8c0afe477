"""Download and load the SWAN-SF benchmark."""

from sktime_flare.datasets.swansf._dataverse import download_swansf, fetch_swansf
from sktime_flare.datasets.swansf._load import load_swansf

__all__ = ["download_swansf", "fetch_swansf", "load_swansf"]
