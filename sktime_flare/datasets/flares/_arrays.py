"""A list of GOES flares, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from sktime_flare._utils.datetime_utils import Period
from sktime_flare.datasets.flares._scale import (
    C_FLUX,
    SCALE_CHANGE,
    Scale,
    format_flare_class,
    rescale_flux,
)

MIN_FLARES = 10  # the smallest sample from which to infer the completeness of a list
ALL_TIME = np.datetime64("1900-01-01", "s"), np.datetime64("2200-01-01", "s")
_REGION_SPACING = 2 * (ALL_TIME[1] - ALL_TIME[0])


def shift_by_region(times: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Move each NOAA region's times into a disjoint range, so that one search serves them all."""
    return times.astype("datetime64[s]") + regions * _REGION_SPACING


class CoverageGap(NamedTuple):
    """A period that a flare list does not cover. ``reason`` is a clause that follows "because"."""

    start: np.datetime64
    end: np.datetime64
    reason: str


@dataclass(frozen=True)
class FlareArrays:
    """Flares in input order, with bounds on each ambiguous class or peak time."""

    goes_class: np.ndarray  # empty if unknown
    flux: np.ndarray  # the lower bound
    max_flux: np.ndarray  # exceeds `flux` if the class is unknown or has no magnitude
    is_current: np.ndarray  # the scale of `goes_class`, `flux` and `max_flux`
    start: np.ndarray
    peak: np.ndarray  # NaT if unknown
    earliest_peak: np.ndarray
    latest_peak: np.ndarray
    end: np.ndarray
    noaa: np.ndarray  # 0 if unknown
    in_table: np.ndarray  # False for a flare from a daily report
    complete_periods: Sequence[
        Period
    ] = ()  # periods known to be complete, such as those of daily reports
    gaps: Sequence[CoverageGap] = ()  # from a `missing_days` column
    missing_regions_error: str = ""  # empty if every table has a region column

    def find_region_indices(self, noaa: Sequence[int]) -> np.ndarray:
        """Return the indices of the flares whose NOAA number is in ``noaa``."""
        return np.flatnonzero((self.noaa == np.array(noaa, int)[:, None]).any(axis=0))

    def separate_regions(self) -> Self:
        """Return a copy whose times are those of ``shift_by_region``."""
        names = ("start", "peak", "earliest_peak", "latest_peak", "end")
        times: dict[str, Any] = {
            name: shift_by_region(getattr(self, name), self.noaa) for name in names
        }
        return replace(self, **times)

    def to_scale(self, scale: Scale) -> Self:
        """Return a copy whose fluxes and classes are on ``scale``."""
        flux = rescale_flux(self.flux, self.is_current, scale)
        has_exact_class = (self.flux == self.max_flux) & (self.flux > 0)
        is_on_other_scale = self.is_current != (scale == "current")
        is_reclassified = has_exact_class & is_on_other_scale & (flux != self.flux)
        goes_class = self.goes_class.copy()
        unique_fluxes, flux_indices = np.unique(flux[is_reclassified], return_inverse=True)
        classes = np.array([format_flare_class(value) for value in unique_fluxes], object)
        goes_class[is_reclassified] = classes[flux_indices]
        return replace(
            self,
            goes_class=goes_class,
            flux=flux,
            max_flux=rescale_flux(self.max_flux, self.is_current, scale),
            is_current=np.full(len(flux), scale == "current"),
        )

    @property
    def is_ambiguous(self) -> np.ndarray:
        """The mask of flares that lack a time, a class or a magnitude."""
        return (self.flux < self.max_flux) | np.isnat(self.peak)

    def is_ambiguous_for_labels(self, min_flux: float) -> np.ndarray:
        """Return the mask of flares that may reach ``min_flux``, but lack a time or exact class."""
        return (self.max_flux >= min_flux) & ((self.flux < min_flux) | np.isnat(self.peak))

    @property
    def is_ambiguous_for_history(self) -> np.ndarray:
        """The mask of flares that may count as flare history, but lack a class or a time."""
        return (self.max_flux >= C_FLUX) & ((self.flux == 0) | np.isnat(self.peak))

    def can_peak_between(
        self, flare_indices: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> np.ndarray:
        """Return, for each period, whether any flare in ``flare_indices`` can peak within it."""
        n_possible_by_end = np.sort(self.earliest_peak[flare_indices]).searchsorted(end, "right")
        n_certain_by_start = np.sort(self.latest_peak[flare_indices]).searchsorted(start, "right")
        return n_possible_by_end > n_certain_by_start

    def infer_scale(self, last_time: np.datetime64) -> Scale:
        """Return "legacy" if classes are as issued and ``last_time`` precedes the scale change."""
        is_as_issued = not (self.is_current & (self.peak < SCALE_CHANGE)).any()
        return "legacy" if is_as_issued and last_time < SCALE_CHANGE else "current"

    def require_regions(self) -> None:
        """Raise a ``ValueError`` if a source table has no column of NOAA regions."""
        if self.missing_regions_error:
            raise ValueError(self.missing_regions_error)
