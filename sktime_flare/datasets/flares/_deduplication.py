"""Merge flare lists, so that a flare in several rows or lists counts once."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

_TOLERANCE_SECONDS = 120  # between the times of one flare in two lists, or from two satellites
_REGION_OFFSET_SECONDS = 1e10  # exceeds any time range, so that different regions never match


def merge_flare_lists(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the results of ``parse_rows`` without duplicates."""
    return reduce(_merge_pair, map(_drop_repeated_rows, frames))


def _drop_repeated_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Retain the strongest of the rows of one list that have the same peak time and region.

    GOES measures the full disc, so a row without a region repeats any row with its peak time.
    """
    rows = rows.drop_duplicates(["goes_class", "earliest_peak", "noaa"])
    is_repeated = rows["peak"].notna() & rows.duplicated("peak", keep=False)
    if not is_repeated.any():
        return rows
    repeats = rows[is_repeated].sort_values(
        ["flux", "max_flux", "noaa"], ascending=[False, True, False]
    )
    known_regions = repeats.groupby("peak")["noaa"].transform("max")
    repeats["noaa"] = repeats["noaa"].where(repeats["noaa"] > 0, known_regions)
    return pd.concat([rows[~is_repeated], repeats.drop_duplicates(["peak", "noaa"])]).sort_index()


def _merge_pair(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Merge two lists. Of two duplicates, retain the one with a region, or else the first."""
    second_has_region = second["noaa"] > 0
    has_duplicate_with_region = _find_duplicates(first, second[second_has_region], by_region=False)
    first = first[(first["noaa"] > 0) | ~has_duplicate_with_region]
    is_duplicate = np.where(
        second_has_region,
        _find_duplicates(second, first, by_region=True),
        _find_duplicates(second, first, by_region=False),
    )
    return pd.concat([first, second[~is_duplicate]])


def _find_duplicates(rows: pd.DataFrame, reference: pd.DataFrame, *, by_region: bool) -> np.ndarray:
    """Return the mask of ``rows`` whose start or peak time matches a flare in ``reference``."""

    def compute_keys(frame: pd.DataFrame, time_column: str) -> np.ndarray:
        seconds = (frame[time_column] - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        if by_region:
            return seconds + _REGION_OFFSET_SECONDS * frame["noaa"].to_numpy()
        return seconds

    is_duplicate = np.zeros(len(rows), bool)
    for time_column in ("start", "peak"):
        keys = compute_keys(rows, time_column)
        is_valid = (reference["flux"] > 0) & reference[time_column].notna()
        reference_keys = np.sort(compute_keys(reference[is_valid], time_column))
        start_indices = reference_keys.searchsorted(keys - _TOLERANCE_SECONDS)
        stop_indices = reference_keys.searchsorted(keys + _TOLERANCE_SECONDS, "right")
        is_duplicate |= start_indices < stop_indices
    return is_duplicate
