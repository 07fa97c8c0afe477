"""Build the windows of the regions in the latest report, as of each forecast time."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, HOUR, format_time, to_seconds
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.flares import _region_history
from sktime_flare.datasets.flares._catalog import FlareCatalog
from sktime_flare.datasets.sunspots._catalog import MISSING_INDEX, SunspotCatalog
from sktime_flare.datasets.sunspots._channels import compute_channels
from sktime_flare.datasets.sunspots._labels import find_ambiguous_histories
from sktime_flare.datasets.sunspots._windows import (
    build_region_windows,
    find_step_reports,
    get_history_start,
    get_reports_start,
)

MAX_AGE = "24.5h"  # from a report's date until the next report is due


class LatestRegions(NamedTuple):
    regions: pd.DataFrame  # as in `sharp.LatestWindows`
    X: np.ndarray
    has_report: np.ndarray  # for each time; a spotless day has a report, but no region
    coverage_errors: pd.Series  # by time, where the flare list does not cover the history


class SunspotArchive:
    """Point-in-time queries on sunspot reports. ``catalog`` is None without flare history."""

    def __init__(
        self,
        reports: SunspotCatalog,
        catalog: FlareCatalog | None,
        channels: list[str],
        rule: WindowRule,
        max_age: Any,
    ) -> None:
        self._max_age = np.timedelta64(to_seconds(max_age, "max_age"), "s")
        self._reports = reports
        self._catalog = catalog
        self._channels = np.array(channels)
        self._rule = rule
        flares = None if catalog is None else catalog.flares
        if flares is not None:
            flares.require_regions()
        self._values = compute_channels(reports, flares, channels)

    def build_windows(self, times: np.ndarray) -> LatestRegions:
        """Build the windows at the sorted ``times``, from the reports issued by each time."""
        reports, rule = self._reports, self._rule
        latest_reports = reports.find_latest_reports(times, self._max_age)
        dates, has_report = reports.dates[latest_reports], latest_reports != MISSING_INDEX
        row_indices, time_indices = reports.list_rows(latest_reports)
        numbers, ends = reports.rows["region"].to_numpy()[row_indices], dates[time_indices]
        step_reports = find_step_reports(reports, dates, times, rule)[time_indices]
        X = build_region_windows(reports, self._values, step_reports, numbers)

        notes = np.full(len(X), "", object)
        is_blank = np.isnan(X).all(axis=2)
        has_window = ~is_blank.any(axis=1)
        for index in np.flatnonzero(~has_window):
            notes[index] = f"no report has a value for {self._channels[is_blank[index]][0]}"
        if self._catalog is not None:
            is_ambiguous = find_ambiguous_histories(self._catalog, ends, numbers, rule)
            notes[is_ambiguous] = "a recent flare has no readable time or class"
            has_window &= ~is_ambiguous
        is_expired = ends + rule.lead + rule.horizon <= times[time_indices]
        notes[is_expired & has_window] = "its period has ended, and the next report is pending"
        regions = pd.DataFrame(
            {
                "time": times[time_indices],
                "region": numbers,
                "noaa": pd.Series(numbers).astype("str"),
                "end": ends,
                "note": pd.Series(notes, dtype="str"),
                "has_window": has_window,
                "group": numbers,
            }
        )
        errors = self._find_history_errors(dates[has_report], times[has_report])
        return LatestRegions(regions, X[has_window], has_report, errors)

    def get_notes(self, time: np.datetime64) -> list[str]:
        """Return notes on the reports and the flare history of a single forecast time."""
        reports, times = self._reports, np.array([time])
        (latest_report,) = reports.find_latest_reports(times, self._max_age)
        notes = reports.describe_corrupt_reports(get_reports_start(time, self._rule), time + DAY)
        if latest_report == MISSING_INDEX:
            date = reports.dates[reports.issue_times <= time].max()
            return [
                *notes,
                f"The sunspot reports are stale: the last is for {format_time(date)}, which was "
                f"{(time - date) / HOUR:.1f} h ago, and `max_age` is {self._max_age / HOUR:g} h.",
            ]
        dates = reports.dates[[latest_report]]
        if not (reports.rows["report"] == latest_report).any():
            notes.append(f"The reports list no region with spots for {format_time(dates[0])}.")
        missing_count = (
            find_step_reports(reports, dates, times, self._rule) == MISSING_INDEX
        ).sum()
        if missing_count:
            notes.append(
                f"{missing_count} of the last {1 + self._rule.span // DAY} daily reports are "
                "missing, so a region's age and growth may be too low."
            )
        if self._catalog is not None:
            starts = get_history_start(dates, self._rule)
            notes += _region_history.get_history_notes(self._catalog, starts, times)
        return notes

    def _find_history_errors(self, dates: np.ndarray, times: np.ndarray) -> pd.Series:
        if self._catalog is None or not len(times):
            return pd.Series(index=times[:0], dtype=object)
        # The history extends to the issue time, since the full-disc probability uses it too.
        starts = get_history_start(dates, self._rule)
        errors = _region_history.find_history_errors(
            self._catalog, starts, times, self._rule.complete_from
        )
        return pd.Series(errors, times, object)[errors != ""]
