"""Sum the flares that have ended, with weights that decay exponentially."""

from collections.abc import Collection

import numpy as np

from sktime_flare._utils.cache import compile_with_numba
from sktime_flare.datasets.flares._arrays import FlareArrays, shift_by_region
from sktime_flare.datasets.flares._scale import C_FLUX, rescale_flux


def compute_decaying_sums(
    flares: FlareArrays,
    times: np.ndarray,
    parameters: Collection[tuple[float, float]],
    lookback: np.timedelta64,
    regions: np.ndarray | None = None,
) -> np.ndarray:
    """Return a column of sums for each time constant in hours and flux cap in ``parameters``.

    The sums include flares of at least C1.0 on the legacy scale, so that all years are comparable.
    ``regions`` restricts each time to the flares of one NOAA region.
    """
    flux = rescale_flux(flares.flux, flares.is_current, "legacy")
    times, end_times = times.astype("datetime64[s]"), flares.end.astype("datetime64[s]")
    if regions is not None:
        times, end_times = shift_by_region(times, regions), shift_by_region(end_times, flares.noaa)
    flare_indices = np.flatnonzero((flux >= C_FLUX) & ~np.isnat(end_times))
    flare_indices = flare_indices[np.argsort(end_times[flare_indices], kind="stable")]
    end_times = end_times[flare_indices]
    start_indices, stop_indices = end_times.searchsorted([times - lookback, times], "right")
    decay_hours, flux_caps = np.array(list(parameters), float).T
    return _sum_weights(
        times.view(np.int64),
        start_indices,
        stop_indices,
        end_times.view(np.int64),
        np.minimum(flux[flare_indices, None], flux_caps),
        1 / (3600 * decay_hours),
    )


@compile_with_numba()
def _sum_weights(
    times: np.ndarray,
    start_indices: np.ndarray,
    stop_indices: np.ndarray,
    end_times: np.ndarray,
    weights: np.ndarray,
    decay_rates: np.ndarray,
) -> np.ndarray:
    sums = np.zeros((len(times), len(decay_rates)))
    for row in range(len(times)):
        for flare in range(start_indices[row], stop_indices[row]):
            for channel in range(len(decay_rates)):
                decay = np.exp((end_times[flare] - times[row]) * decay_rates[channel])
                sums[row, channel] += weights[flare, channel] * decay
    return sums
