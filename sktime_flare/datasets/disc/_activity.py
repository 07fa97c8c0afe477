"""Channels of the flare history of the full disc."""

from typing import Any

import numpy as np

from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.disc._sunspot_channels import compute_sunspot_channels
from sktime_flare.datasets.flares._catalog import FlareCatalog
from sktime_flare.datasets.flares._decaying_sums import compute_decaying_sums
from sktime_flare.datasets.flares._scale import C_FLUX, M_FLUX
from sktime_flare.datasets.sunspots import SunspotCatalog

# Each channel is an exponentially decaying sum over the flares that have ended, defined by its
# time constant in hours and its flux cap. A cap of C1.0 makes the sum a count. The values were
# tuned on 1996-2009. At equal total flux, a lower count implies stronger flares, which predict
# more activity.
_CHANNEL_PARAMETERS = {
    "CAPPED_FLUX_6H": (6, M_FLUX),
    "CAPPED_FLUX_24H": (24, M_FLUX),
    "CAPPED_FLUX_96H": (96, M_FLUX),
    "CAPPED_FLUX_400H": (400, M_FLUX),
    "FLUX_48H": (48, np.inf),
    "FLARES_96H": (96, C_FLUX),
}
DISC_CHANNELS = list(_CHANNEL_PARAMETERS)
_ROTATION_PERIOD = 27 * DAY
_BARTELS_EPOCH = np.datetime64("1832-02-08", "s")


def get_rotation_numbers(times: np.ndarray) -> np.ndarray:
    """Return the number of each time's Bartels rotation, which lasts exactly 27 days."""
    return 1 + (times - _BARTELS_EPOCH) // _ROTATION_PERIOD


def compute_flare_sums(
    catalog: FlareCatalog, times: np.ndarray, lookback: np.timedelta64 = _ROTATION_PERIOD
) -> np.ndarray:
    """Return the channels' decaying sums at ``times``, of shape (n_times, n_channels)."""
    return compute_decaying_sums(catalog.flares, times, _CHANNEL_PARAMETERS.values(), lookback)


def build_disc_windows(
    catalog: FlareCatalog, times: np.ndarray, rule: WindowRule, reports: SunspotCatalog | None
) -> np.ndarray:
    """Return the windows that end at ``times``, of shape (n_times, n_channels, n_steps)."""
    step_times = times[:, None] - rule.span + rule.cadence * np.arange(rule.n_steps)
    unique_times, inverse_indices = np.unique(step_times, return_inverse=True)
    sums = compute_flare_sums(catalog, unique_times)
    is_count = [flux_cap == C_FLUX for _, flux_cap in _CHANNEL_PARAMETERS.values()]
    values = np.log(np.where(is_count, 10 + sums, 2 + 10 * sums))
    if reports is not None:
        values = np.hstack([values, compute_sunspot_channels(reports, unique_times)])
    return np.ascontiguousarray(values[inverse_indices].transpose(0, 2, 1))


def get_history_start(times: Any, rule: WindowRule) -> Any:
    """Return the start of the flare history that the windows ending at ``times`` require."""
    return times - rule.span - _ROTATION_PERIOD
