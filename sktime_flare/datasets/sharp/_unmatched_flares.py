"""Count, check and describe the flares that match no HARP, and therefore label no window."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktime_flare.datasets.flares._arrays import ALL_TIME, MIN_FLARES, FlareArrays
from sktime_flare.datasets.flares._scale import C_FLUX, M_FLUX
from sktime_flare.datasets.sharp._keywords import Keywords
from sktime_flare.datasets.sharp._regions import MAX_NOAA_NUMBER_RANGE, RegionMap

SECONDARY_NUMBER_REASON = (
    "a flare matches no HARP and may belong to a second NOAA number, since `harp_to_noaa` or "
    "NOAA_AR contains only the first number of each HARP; include the keywords HARPNUM and "
    "NOAA_ARS, or pass JSOC's complete map as `harp_to_noaa`"
)


class MatchCounts(NamedTuple):
    """Of ``n_total`` flares with a NOAA number, ``n_unmatched`` match no HARP."""

    n_unmatched: int
    n_total: int


@dataclass(frozen=True)
class FlareMatching:
    """The result of matching the M and X flares of a list to the HARPs of a keyword table."""

    region_map: RegionMap
    n_harps: int
    n_harps_without_noaa: int
    n_major_flares: int
    n_major_flares_without_noaa: int
    major_in_period: MatchCounts

    def check_noaa_numbers(self) -> None:
        """Raise an error if the HARPs' NOAA numbers are too incomplete for labelling."""
        if self.n_harps_without_noaa == self.n_harps:
            raise ValueError(
                "No HARP in the keyword table has a NOAA number, so no flare can be matched. "
                "Pass JSOC's map as `harp_to_noaa`, or include the keyword NOAA_ARS."
            )
        n_unmatched, n_total = self.major_in_period
        if self.region_map.has_harp_map and self.n_harps_without_noaa and 2 * n_unmatched > n_total:
            raise ValueError(
                f"{self._describe_harps_without_noaa()} `harp_to_noaa` is partial or out of date; "
                "pass an up-to-date map."
            )

    def describe_unmatched_flares(self) -> list[str]:
        """Return notes on the M and X flares that label no window."""
        notes = []
        if self.n_major_flares_without_noaa:
            notes.append(
                f"{self.n_major_flares_without_noaa} of {self.n_major_flares} M and X flares have "
                "no region, and label no window."
            )
        n_unmatched, n_total = self.major_in_period
        if self.n_harps_without_noaa and n_unmatched:
            notes.append(self._describe_harps_without_noaa())
        elif n_total >= MIN_FLARES and 5 * n_unmatched > n_total:
            notes.append(f"{self._describe_major_flares()}.")
        return notes

    def _describe_harps_without_noaa(self) -> str:
        return (
            f"{self.n_harps_without_noaa} HARPs have no NOAA number and therefore no flares, "
            f"while {self._describe_major_flares()}."
        )

    def _describe_major_flares(self) -> str:
        n_unmatched, n_total = self.major_in_period
        return f"{n_unmatched} of {n_total} M and X flares in the keywords' period match no HARP"


def match_flares(keywords: Keywords, flares: FlareArrays) -> FlareMatching:
    """Match ``flares``, which must be on the scale of the labels, to the HARPs of ``keywords``."""
    region_map = keywords.region_map
    is_in_period = (flares.peak >= keywords.time.min()) & (flares.peak <= keywords.last_time)
    is_major = flares.flux >= M_FLUX
    return FlareMatching(
        region_map=region_map,
        n_harps=len(keywords.all_harps),
        n_harps_without_noaa=len(set(keywords.all_harps.tolist()) - region_map.noaa.keys()),
        n_major_flares=int(is_major.sum()),
        n_major_flares_without_noaa=int((flares.noaa[is_major] == 0).sum()),
        major_in_period=count_unmatched_flares(region_map, flares, is_in_period & is_major),
    )


def count_unmatched_flares(
    region_map: RegionMap, flares: FlareArrays, flare_mask: np.ndarray
) -> MatchCounts:
    """Count the flares in ``flare_mask`` whose NOAA number is not in ``region_map``."""
    flare_regions = flares.noaa[flare_mask & (flares.noaa > 0)]
    mapped_regions = [number for numbers in region_map.noaa.values() for number in numbers]
    n_unmatched = int(np.isin(flare_regions, mapped_regions, invert=True).sum())
    return MatchCounts(n_unmatched, len(flare_regions))


def find_periods_with_unmatched_flares(
    region_map: RegionMap,
    flares: FlareArrays,
    min_flux: float,
    harps: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
) -> np.ndarray:
    """Return whether each HARP may have a flare in its period under a number that the map omits.

    A number counts as matched only from the time at which it is first listed.
    """
    has_unmatched_flare = np.zeros(len(harps), bool)
    if not region_map.is_first_number_only:
        return has_unmatched_flare
    first_times = pd.Series(region_map.first_listed_times, dtype="datetime64[s]")
    is_relevant = (flares.max_flux >= min_flux) & (flares.noaa > 0)
    numbers = flares.noaa[is_relevant]
    earliest_peaks, latest_peaks = (
        flares.earliest_peak[is_relevant],
        flares.latest_peak[is_relevant],
    )
    matched_from = np.full(len(numbers), ALL_TIME[1])
    if len(first_times):
        first_time_by_number = first_times.groupby(level=1).min()
        matched_from = first_time_by_number.reindex(numbers, fill_value=ALL_TIME[1]).to_numpy()

    for harp, indices in pd.Series(harps).groupby(harps).indices.items():
        if harp not in region_map.noaa:
            continue
        starts, ends = start[indices, None], end[indices, None]
        is_nearby = abs(numbers - region_map.noaa[harp][0]) <= MAX_NOAA_NUMBER_RANGE
        is_candidate = is_nearby & (latest_peaks > starts.min()) & (earliest_peaks <= ends.max())
        is_in_period = (latest_peaks[is_candidate] > starts) & (
            earliest_peaks[is_candidate] <= ends
        )
        is_unmatched = matched_from[is_candidate] > ends
        has_unmatched_flare[indices] = (is_in_period & is_unmatched).any(axis=1)
    return has_unmatched_flare


def find_histories_with_unmatched_flares(
    region_map: RegionMap,
    flares: FlareArrays,
    harps: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
) -> np.ndarray:
    """Apply ``find_periods_with_unmatched_flares`` to the C, M and X flares of each history."""
    # A flare enters the history at its end, so that a forecast ignores one that is in progress.
    ended_flares = replace(flares, earliest_peak=flares.end, latest_peak=flares.end)
    return find_periods_with_unmatched_flares(region_map, ended_flares, C_FLUX, harps, start, end)


def find_harps_outside_map(keywords: Keywords, flares: FlareArrays) -> set[int]:
    """Return the HARPs outside the map's range, if their period has unmatched M or X flares."""
    region_map = keywords.region_map
    if not region_map.has_harp_map:
        return set()
    harps: set[int] = set()
    for is_outside in (keywords.harp < min(region_map.noaa), keywords.harp > max(region_map.noaa)):
        times = keywords.time[is_outside]
        if not len(times):
            continue
        is_in_period = (flares.peak >= times.min()) & (flares.peak <= times.max())
        counts = count_unmatched_flares(region_map, flares, is_in_period & (flares.flux >= M_FLUX))
        if counts.n_unmatched:
            harps.update(keywords.harp[is_outside].tolist())
    return harps
