"""Compute the channels that describe a region's flare history."""

from collections.abc import Sequence

import numpy as np

from sktime_flare._utils.datetime_utils import HOUR
from sktime_flare.datasets.flares._arrays import FlareArrays
from sktime_flare.datasets.flares._scale import C_FLUX, M_FLUX, rescale_flux

HISTORY_CHANNELS = ["FLARE_FLUX_12H", "FLARE_FLUX_48H", "C_FLARES_24H", "M_FLARES_24H"]
# Finite, so that a forecast can check that its flare list covers the history.
LOOKBACK = np.timedelta64(96, "h")


class FlareHistory:
    """The source of ``HISTORY_CHANNELS`` for all regions of a flare list.

    Fluxes are on the legacy scale, whatever the scale of the labels, so that the channels are
    comparable across years and across stored models.
    """

    def __init__(self, flares: FlareArrays) -> None:
        self._flares = flares
        self._legacy_flux = rescale_flux(flares.flux, flares.is_current, "legacy")

    def compute_channels(self, noaa_numbers: Sequence[int], times: np.ndarray) -> np.ndarray:
        """Return the channels at ``times``, from the regions' flares that have ended by then.

        Each channel is ``log(1 + x)``. ``x`` is the total peak flux, with exponential decay over 12
        and over 48 hours, and the count of flares of at least class C and class M in 24 hours.
        """
        flare_indices = self._flares.find_region_indices(noaa_numbers)
        flux = self._legacy_flux[flare_indices]
        age_hours = (times[:, None] - self._flares.end[flare_indices]) / HOUR
        is_in_lookback = (age_hours >= 0) & (age_hours < LOOKBACK / HOUR)
        age_hours[~is_in_lookback] = np.inf
        decayed_fluxes = [np.exp(-age_hours / decay_hours) @ flux for decay_hours in (12, 48)]
        flare_counts = [
            ((age_hours < 24) & (flux >= min_flux)).sum(axis=1) for min_flux in (C_FLUX, M_FLUX)
        ]
        return np.log1p([*decayed_fluxes, *flare_counts])
