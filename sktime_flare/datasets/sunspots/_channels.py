"""Compute the channels of each region in each report. They were selected on 1996-2009."""

import numpy as np

from sktime_flare._utils.datetime_utils import DAY, HOUR
from sktime_flare.datasets.flares._arrays import FlareArrays
from sktime_flare.datasets.flares._decaying_sums import compute_decaying_sums
from sktime_flare.datasets.flares._scale import C_FLUX, M_FLUX, X_FLUX
from sktime_flare.datasets.sunspots._catalog import MISSING_INDEX, SunspotCatalog
from sktime_flare.datasets.sunspots._classes import flag_hale_components, rank_mcintosh
from sktime_flare.datasets.sunspots._rows import map_unique_values

REPORT_CHANNELS = [
    "AREA", "SPOTS", "EXTENT", "ZURICH", "PENUMBRA", "COMPACTNESS", "BETA", "GAMMA", "DELTA",
    "COS_LONGITUDE", "EAST_LIMB", "WEST_LIMB", "AGE", "AREA_GROWTH", "SPOT_GROWTH",
]  # fmt: skip
# The time constant in hours and the flux cap of each sum over the region's flares.
_REGION_HISTORY_PARAMETERS = {
    "CAPPED_FLUX_6H": (6, M_FLUX),
    "CAPPED_FLUX_24H": (24, M_FLUX),
    "CAPPED_FLUX_96H": (96, M_FLUX),
    "FLUX_48H": (48, X_FLUX),
    "FLARES_96H": (96, C_FLUX),
}
_DISC_HISTORY_PARAMETERS = {"DISC_FLUX_24H": (24, M_FLUX)}
HISTORY_CHANNELS = [*_REGION_HISTORY_PARAMETERS, *_DISC_HISTORY_PARAMETERS]
FLARE_LOOKBACK = 96 * HOUR
MAX_AGE_DAYS = 7  # so that a window depends on a bounded number of earlier reports
_GROWTH_DAYS = 2


def compute_channels(
    reports: SunspotCatalog, flares: FlareArrays | None, channels: list[str]
) -> np.ndarray:
    """Return an array with a row for each of ``reports.rows``, and a column for each channel."""
    values = dict(zip(REPORT_CHANNELS, _compute_report_channels(reports).T, strict=True))
    if flares is not None:
        values |= zip(HISTORY_CHANNELS, _compute_history_channels(reports, flares).T, strict=True)
    return np.column_stack([values[name] for name in channels])


def _compute_report_channels(reports: SunspotCatalog) -> np.ndarray:
    rows = reports.rows
    longitudes = rows["longitude"].to_numpy()
    sizes = np.log(rows[["area", "spots", "extent"]].to_numpy() + np.array([10, 1, 2]))
    age_days, earlier_rows = _trace_regions(reports)
    growth = np.nan_to_num(sizes[:, :2] - sizes[earlier_rows, :2])
    return np.column_stack(
        [
            sizes,
            map_unique_values(rows["mcintosh"], rank_mcintosh, 3),
            map_unique_values(rows["hale"], flag_hale_components, 3),
            np.cos(np.radians(longitudes)).round(4).clip(0),
            # Foreshortening hides spots at both limbs, and a western region soon sets.
            np.clip((-longitudes - 55) / 25, 0, 1.5),
            np.clip((longitudes - 65) / 25, 0, 1.5),
            np.log1p(age_days),
            growth,
        ]
    )


def _trace_regions(reports: SunspotCatalog) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's age in days, and its region's oldest row within ``_GROWTH_DAYS``."""
    regions, row_reports = reports.rows["region"].to_numpy(), reports.rows["report"].to_numpy()
    age_days, earlier_rows = np.zeros(len(regions)), np.arange(len(regions))
    for day_count in range(1, MAX_AGE_DAYS + 1):
        earlier_reports = reports.find_reports(reports.dates - day_count * DAY, reports.issue_times)
        row_indices = reports.find_rows(earlier_reports[row_reports], regions)
        is_listed = row_indices != MISSING_INDEX
        age_days[is_listed] = day_count
        if day_count <= _GROWTH_DAYS:
            earlier_rows[is_listed] = row_indices[is_listed]
    return age_days, earlier_rows


def _compute_history_channels(reports: SunspotCatalog, flares: FlareArrays) -> np.ndarray:
    rows = reports.rows
    region_sums = compute_decaying_sums(
        flares,
        rows["date"].to_numpy(),
        _REGION_HISTORY_PARAMETERS.values(),
        FLARE_LOOKBACK,
        rows["region"].to_numpy(),
    )
    disc_sums = compute_decaying_sums(
        flares, reports.dates, _DISC_HISTORY_PARAMETERS.values(), FLARE_LOOKBACK
    )
    return np.log(5 + np.hstack([region_sums, disc_sums[rows["report"]]]))
