"""Assemble the daily steps of each region's window."""

from typing import Any

import numpy as np

from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.sunspots._catalog import SunspotCatalog
from sktime_flare.datasets.sunspots._channels import FLARE_LOOKBACK, MAX_AGE_DAYS


def find_step_reports(
    reports: SunspotCatalog, dates: np.ndarray, times: np.ndarray, rule: WindowRule
) -> np.ndarray:
    """Return the report of each step of the windows that end at ``dates``, as of ``times``."""
    step_dates = dates[:, None] - rule.span + rule.cadence * np.arange(rule.n_steps)
    return reports.find_reports(step_dates, times[:, None])


def build_region_windows(
    reports: SunspotCatalog, values: np.ndarray, step_reports: np.ndarray, regions: np.ndarray
) -> np.ndarray:
    """Return windows of the rows of ``values``. A step that does not list the region is a gap."""
    step_rows = reports.find_rows(step_reports, regions[:, None])
    values = np.vstack([values, np.full(values.shape[1], np.nan)])  # the row at index MISSING_INDEX
    return np.ascontiguousarray(values[step_rows].transpose(0, 2, 1))


def get_history_start(ends: Any, rule: WindowRule) -> Any:
    """Return the start of the flares that the windows ending at ``ends`` depend on."""
    return ends - rule.span - FLARE_LOOKBACK


def get_reports_start(ends: Any, rule: WindowRule) -> Any:
    """Return the date of the first report that the windows ending at ``ends`` depend on."""
    return ends - rule.span - MAX_AGE_DAYS * DAY
