"""Label region-days, and find those for which a flare list provides no label or history."""

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import floor_to_day
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.flares._arrays import MIN_FLARES
from sktime_flare.datasets.flares._catalog import AMBIGUOUS_FLARE_REASON, FlareCatalog
from sktime_flare.datasets.flares._scale import M_FLUX, parse_flare_class
from sktime_flare.datasets.sunspots._catalog import SunspotCatalog
from sktime_flare.datasets.sunspots._windows import get_history_start


def find_label_errors(
    catalog: FlareCatalog,
    ends: np.ndarray,
    regions: np.ndarray,
    rule: WindowRule,
    *,
    with_history: bool,
) -> np.ndarray:
    """Return the reason that each window cannot be labelled; empty if it can."""
    days, day_indices = np.unique(ends, return_inverse=True)
    history_starts = get_history_start(days, rule) if with_history else None
    reasons = catalog.find_label_errors(days, rule, history_starts)[day_indices]
    flare_mask = catalog.to_scale(rule).is_ambiguous_for_labels(
        parse_flare_class(rule.flare_threshold)
    )
    starts = ends + rule.lead
    is_ambiguous = catalog.find_ambiguous_regions(
        starts, starts + rule.horizon, regions, flare_mask
    )
    if with_history:
        is_ambiguous |= find_ambiguous_histories(catalog, ends, regions, rule)
    reasons[is_ambiguous & (reasons == "")] = AMBIGUOUS_FLARE_REASON
    return reasons


def find_ambiguous_histories(
    catalog: FlareCatalog, ends: np.ndarray, regions: np.ndarray, rule: WindowRule
) -> np.ndarray:
    """Return the mask of windows whose history may contain a flare of unknown time or class."""
    flare_mask = catalog.flares.is_ambiguous_for_history
    return catalog.find_ambiguous_regions(get_history_start(ends, rule), ends, regions, flare_mask)


def check_region_numbers(
    reports: SunspotCatalog, catalog: FlareCatalog, rule: WindowRule
) -> list[str]:
    """Return a note on the M and X flares that label no window. Raise an error if most do not."""
    flares = catalog.to_scale(rule)
    is_major = (flares.flux >= M_FLUX) & np.isin(floor_to_day(flares.peak), reports.dates)
    numbers = flares.noaa[is_major]
    n_numbered = np.count_nonzero(numbers)
    n_unmatched = n_numbered - np.isin(numbers, reports.rows["region"]).sum()
    if n_numbered >= MIN_FLARES and 2 * n_unmatched > n_numbered:
        raise ValueError(
            f"{n_unmatched} of {n_numbered} M and X flares on the days of the sunspot reports "
            "match no region in them. Both must have NOAA region numbers, for all regions."
        )
    if n_numbered == len(numbers):
        return []
    return [
        f"{len(numbers) - n_numbered} of {len(numbers)} M and X flares have no region, and label "
        "no window."
    ]


def compute_outcomes(
    catalog: FlareCatalog, ends: np.ndarray, regions: np.ndarray, rule: WindowRule
) -> pd.DataFrame:
    """Return ``observed``, which is missing in coverage gaps, and ``flared_before``."""
    catalog.flares.require_regions()
    labels = catalog.compute_region_labels(ends, rule, regions)
    is_covered = find_label_errors(catalog, ends, regions, rule, with_history=False) == ""
    observed = pd.Series(labels["y"], dtype="Int64").where(is_covered)
    return pd.DataFrame({"observed": observed, "flared_before": labels["flared_before"]})
