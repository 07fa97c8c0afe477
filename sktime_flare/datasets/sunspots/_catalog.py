"""Query sunspot reports as they were known at a given time."""

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.datasets.sunspots._reading import (
    SunspotSource,
    describe_corrupt_reports,
    read_sunspot_rows,
)
from sktime_flare.datasets.sunspots._rows import REPORT_KEY, parse_locations

MISSING_INDEX = -1  # the index of a report or row that does not exist
_KEY_STRIDE = 2**34  # exceeds any region number, and the seconds of 500 years


class SunspotCatalog:
    """Parsed sunspot reports. A date has several reports if a correction followed the original.

    Attributes
    ----------
    dates, issue_times : ndarray of shape (n_reports,)
        Sorted by date, and then by time of issue.
    rows : DataFrame
        The tidy table without its spotless days, and with ``report``, the index of each row's
        report, and ``latitude`` and ``longitude``, which are positive to the north and west.
    notes : list of str
        The reports that are corrupt or missing.
    """

    def __init__(self, source: SunspotSource) -> None:
        rows, self._corrupt_reports = read_sunspot_rows(source)
        is_first_row = ~rows.duplicated(REPORT_KEY).to_numpy()
        self.dates, self.issue_times = rows.loc[is_first_row, REPORT_KEY].to_numpy().T
        latitudes, longitudes = parse_locations(rows["location"])
        rows = rows.assign(
            report=is_first_row.cumsum() - 1, latitude=latitudes, longitude=longitudes
        )
        self.rows = rows.dropna(subset="region", ignore_index=True).astype({"region": int})
        self._report_keys = _combine_keys(self.dates, self.issue_times)
        self._row_index = pd.Index(self.rows["report"] * _KEY_STRIDE + self.rows["region"])
        self.notes = describe_corrupt_reports(self._corrupt_reports) + self._describe_missing_days()

    def find_reports(self, dates: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return the index of the last report of each date that was issued by its time."""
        indices = self._report_keys.searchsorted(_combine_keys(dates, times), "right") - 1
        return np.where((indices >= 0) & (self.dates[indices] == dates), indices, MISSING_INDEX)

    def find_latest_reports(self, times: np.ndarray, max_age: np.timedelta64) -> np.ndarray:
        """Return the newest report issued by each time, unless its date is ``max_age`` ago."""
        issue_order = np.argsort(self.issue_times, kind="stable")
        newest_reports = np.append(np.maximum.accumulate(issue_order), MISSING_INDEX)
        indices = newest_reports[self.issue_times[issue_order].searchsorted(times, "right") - 1]
        return np.where(times - self.dates[indices] < max_age, indices, MISSING_INDEX)

    def find_rows(self, reports: np.ndarray, regions: np.ndarray) -> np.ndarray:
        """Return the index in ``rows`` of each region in its report."""
        keys = reports * _KEY_STRIDE + regions
        return self._row_index.get_indexer(keys.ravel()).reshape(keys.shape)

    def list_rows(self, reports: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of all rows of ``reports``, and for each its index in ``reports``."""
        row_reports = self.rows["report"].to_numpy()
        starts, stops = row_reports.searchsorted([reports, reports + 1])
        query_indices = np.repeat(np.arange(len(reports)), stops - starts)
        offsets = np.arange(len(query_indices)) - query_indices.searchsorted(query_indices)
        return starts[query_indices] + offsets, query_indices

    def describe_corrupt_reports(self, start: np.datetime64, end: np.datetime64) -> list[str]:
        """Return a note on the corrupt reports, except those named for a day outside a period."""
        first_day, last_day = (f"{pd.Timestamp(time):%Y%m%d}" for time in (start, end))
        return describe_corrupt_reports(
            [
                report
                for report in self._corrupt_reports
                if not report.filename[:8].isdigit() or first_day <= report.filename[:8] <= last_day
            ]
        )

    def _describe_missing_days(self) -> list[str]:
        days = np.arange(self.dates[0], self.dates[-1], DAY)
        missing_days = np.setdiff1d(days, self.dates).astype("datetime64[D]")
        if not len(missing_days):
            return []
        return [f"{len(missing_days):,} days have no sunspot report, first {missing_days[0]}."]


def _combine_keys(dates: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return integers that sort by date, and then by time."""
    day_numbers = dates.astype("datetime64[s]").view(np.int64) // 86400
    return day_numbers * _KEY_STRIDE + (times - dates).astype("timedelta64[s]").view(np.int64)
