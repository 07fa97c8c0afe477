"""Check that a flare list covers the regions' flare history, as a forecast requires."""

import numpy as np

from sktime_flare.datasets.flares._arrays import MIN_FLARES, FlareArrays
from sktime_flare.datasets.flares._catalog import FlareCatalog
from sktime_flare.datasets.flares._scale import C_FLUX

_NO_REGION_TEMPLATE = "{} of {} recent C, M and X flares have no region."


def find_history_errors(
    catalog: FlareCatalog, starts: np.ndarray, ends: np.ndarray, complete_from: str | None
) -> np.ndarray:
    """Return an error message for each period, or an empty string if its history is complete."""
    flares = catalog.flares
    error_messages = catalog.find_history_errors(starts, ends, complete_from)
    n_without_region, n_flares = _count_flares_by_period(flares, starts, ends)
    majority_lacks_region = (n_flares >= MIN_FLARES) & (2 * n_without_region > n_flares)
    for index in np.flatnonzero((error_messages == "") & majority_lacks_region):
        reason = _NO_REGION_TEMPLATE.format(n_without_region[index], n_flares[index])
        error_messages[index] = f"{reason} Use a flare list with regions, such as SWPC's."
    return error_messages


def get_history_notes(catalog: FlareCatalog, start: np.ndarray, end: np.ndarray) -> list[str]:
    """Return notes on the flares of one period. ``start`` and ``end`` have one element each."""
    (n_without_region,), (n_flares,) = _count_flares_by_period(catalog.flares, start, end)
    notes = catalog.get_history_notes(start, end)
    if n_without_region:
        return [*notes, _NO_REGION_TEMPLATE.format(n_without_region, n_flares)]
    return notes


def _count_flares_by_period(
    flares: FlareArrays, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Count the C, M and X flares that end in each period: without a region, and in total."""

    def count_flares(flare_mask: np.ndarray) -> np.ndarray:
        end_times = np.sort(flares.end[flare_mask])
        return end_times.searchsorted(ends, "right") - end_times.searchsorted(starts)

    is_at_least_c = flares.flux >= C_FLUX
    return count_flares(is_at_least_c & (flares.noaa == 0)), count_flares(is_at_least_c)
