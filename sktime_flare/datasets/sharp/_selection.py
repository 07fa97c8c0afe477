"""Select the windows that the flare list covers, and report why the remainder are dropped."""

from typing import NamedTuple

import numpy as np

from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.flares._catalog import AMBIGUOUS_FLARE_REASON, FlareCatalog
from sktime_flare.datasets.flares._scale import parse_flare_class
from sktime_flare.datasets.sharp._grid import RegionGrid
from sktime_flare.datasets.sharp._history import LOOKBACK
from sktime_flare.datasets.sharp._keywords import Keywords
from sktime_flare.datasets.sharp._unmatched_flares import (
    SECONDARY_NUMBER_REASON,
    find_harps_outside_map,
    find_histories_with_unmatched_flares,
    find_periods_with_unmatched_flares,
)

_OUTSIDE_MAP_REASON = "their HARPs are outside the range of `harp_to_noaa`; pass an up-to-date map"


class RegionWindows(NamedTuple):
    """A region's grid, and the steps at which its windows start."""

    grid: RegionGrid
    start_steps: np.ndarray


def select_covered_windows(
    regions: list[RegionWindows], keywords: Keywords, catalog: FlareCatalog, rule: WindowRule
) -> tuple[list[RegionWindows], list[str]]:
    """Return the windows that can be labelled, and notes. Raise an error if too few remain."""
    end_times = np.concatenate([grid.times[starts + rule.n_steps - 1] for grid, starts in regions])
    harps = np.concatenate([np.full(len(starts), grid.harp) for grid, starts in regions])
    history_starts = None
    if rule.history:
        history_starts = np.concatenate([grid.times[starts] for grid, starts in regions]) - LOOKBACK
    reasons = find_label_errors(harps, end_times, keywords, catalog, rule, history_starts)
    notes = catalog.describe_dropped_windows(reasons)
    region_offsets = np.cumsum([len(region.start_steps) for region in regions])[:-1]
    coverage_masks = np.split(reasons == "", region_offsets)
    covered_regions = [
        RegionWindows(grid, starts[is_covered])
        for (grid, starts), is_covered in zip(regions, coverage_masks, strict=True)
        if is_covered.any()
    ]
    return covered_regions, notes


def find_label_errors(
    harps: np.ndarray,
    end_times: np.ndarray,
    keywords: Keywords,
    catalog: FlareCatalog,
    rule: WindowRule,
    history_starts: np.ndarray | None = None,
) -> np.ndarray:
    """Return the reason why each window cannot be labelled, or an empty string if it can."""
    reasons = catalog.find_label_errors(end_times, rule, history_starts)
    ambiguous_regions = set(catalog.flares.noaa[catalog.flares.is_ambiguous].tolist())
    for harp, noaa_numbers in keywords.region_map.noaa.items():
        if ambiguous_regions.isdisjoint(noaa_numbers):
            continue
        indices = np.flatnonzero((harps == harp) & (reasons == ""))
        is_ambiguous = catalog.find_ambiguous_labels(end_times[indices], rule, noaa_numbers)
        if history_starts is not None:
            is_ambiguous |= catalog.find_ambiguous_history(
                history_starts[indices], end_times[indices], noaa_numbers
            )
        reasons[indices[is_ambiguous]] = AMBIGUOUS_FLARE_REASON
    region_map, horizon_starts = keywords.region_map, end_times + rule.lead
    has_unmatched_flare = find_periods_with_unmatched_flares(
        region_map,
        catalog.to_scale(rule),
        parse_flare_class(rule.flare_threshold),
        harps,
        horizon_starts,
        horizon_starts + rule.horizon,
    )
    if history_starts is not None:
        has_unmatched_flare |= find_histories_with_unmatched_flares(
            region_map, catalog.flares, harps, history_starts, end_times
        )
    reasons[has_unmatched_flare & (reasons == "")] = SECONDARY_NUMBER_REASON
    unmapped_harps = find_harps_outside_map(keywords, catalog.flares)
    reasons[np.isin(harps, list(unmapped_harps))] = _OUTSIDE_MAP_REASON
    return reasons
