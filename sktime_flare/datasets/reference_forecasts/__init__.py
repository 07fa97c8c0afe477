"""Other forecasters' probabilities, with which a hindcast is compared."""

from sktime_flare.datasets.reference_forecasts._parsing import ReferenceTable
from sktime_flare.datasets.reference_forecasts._reading import Level, read_forecasts
from sktime_flare.datasets.reference_forecasts._swpc_download import fetch_swpc_forecasts
from sktime_flare.datasets.reference_forecasts._swpc_events import (
    check_swpc_disc_event,
    get_swpc_day,
)

__all__ = [
    "Level",
    "ReferenceTable",
    "check_swpc_disc_event",
    "fetch_swpc_forecasts",
    "get_swpc_day",
    "read_forecasts",
]
