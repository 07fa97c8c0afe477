"""Channels that sum the sunspot regions of the full disc. They were selected on 1996-2009."""

import numpy as np

from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.datasets.sunspots._catalog import MISSING_INDEX, SunspotCatalog

SUNSPOT_CHANNELS = ["REGIONS_IN_VIEW", "REGIONS_LEAVING", "REGIONS_RETURNING"]
MAX_REPORT_AGE = 3 * DAY  # from a report's date; at 22:00 this bridges two missing reports
RETURN_DELAY = 13 * DAY  # from leaving to approaching the east limb
_DEGREES_PER_DAY = 13.2  # the Sun's rotation, as seen from the Earth
_LEAVING_LONGITUDE = 74  # at the time of the step; such a region sets within about a day
_MIN_FORESHORTENING = 0.25
_LOG_OFFSET = 6


def compute_sunspot_channels(reports: SunspotCatalog, times: np.ndarray) -> np.ndarray:
    """Return the channels at ``times``, from the reports issued by then; NaN without a report."""
    in_view, leaving = _sum_region_weights(reports, times)
    _, returning = _sum_region_weights(reports, times - RETURN_DELAY)
    return np.log(_LOG_OFFSET + np.column_stack([in_view, leaving, returning]))


def find_report_gaps(
    reports: SunspotCatalog, times: np.ndarray, max_age: np.timedelta64 = MAX_REPORT_AGE
) -> np.ndarray:
    """Return, for each window end, a time at which it lacks a required report, or else NaT."""
    gap_times = np.full(len(times), np.datetime64("NaT", "s"))
    for required_times, age_limit in ((times - RETURN_DELAY, MAX_REPORT_AGE), (times, max_age)):
        is_missing = reports.find_latest_reports(required_times, age_limit) == MISSING_INDEX
        gap_times[is_missing] = required_times[is_missing]
    return gap_times


def _sum_region_weights(reports: SunspotCatalog, times: np.ndarray) -> np.ndarray:
    """Return the total weight of the regions that stay in view, and of those that are leaving."""
    rows = reports.rows
    longitudes = rows["longitude"].fillna(0).to_numpy()
    foreshortening = np.maximum(np.cos(np.radians(longitudes)), _MIN_FORESHORTENING)
    delta_factors = np.where(rows["hale"].str.contains("Delta"), 2, 1)
    sizes = (rows["area"].fillna(0) * rows["spots"].fillna(1)).to_numpy()
    weights = sizes * delta_factors / foreshortening / 1000

    latest_reports = reports.find_latest_reports(times, MAX_REPORT_AGE)
    row_indices, time_indices = reports.list_rows(latest_reports)
    elapsed_days = (times - reports.dates[latest_reports]) / DAY
    current_longitudes = longitudes[row_indices] + _DEGREES_PER_DAY * elapsed_days[time_indices]
    is_leaving = current_longitudes >= _LEAVING_LONGITUDE
    sums = np.bincount(2 * time_indices + is_leaving, weights[row_indices], 2 * len(times))
    return np.where(latest_reports == MISSING_INDEX, np.nan, sums.reshape(-1, 2).T)
