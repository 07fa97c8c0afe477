"""Decide whether the days that a table omits are spotless, or are missing reports."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.datasets.sunspots._rows import ISSUE_DELAY, parse_locations

# A group of this area, east of this longitude, is still visible on the next day.
_PERSISTENT_AREA, _PERSISTENT_LONGITUDE = 50, 70
# A group of this area, west of this longitude, was already visible on the day before.
_MATURE_AREA, _MATURE_LONGITUDE = 200, -60
_MAX_SKIPPED_NUMBERS = 2  # NOAA numbers regions in sequence, and a few never reach a report
_MAX_SPOTLESS_DAYS = 92  # the longest run on record, in 1913


def infer_spotless_reports(rows: pd.DataFrame, periods: Sequence[pd.Series]) -> pd.DataFrame:
    """Return a spotless report for each day of ``periods`` without a row, if that is plausible.

    The reports on both sides of a gap must be consistent with a spotless Sun between them.
    """
    _, longitudes = parse_locations(rows["location"])
    regions = pd.DataFrame(
        {
            "is_persistent": (rows["area"] >= _PERSISTENT_AREA)
            & (longitudes < _PERSISTENT_LONGITUDE),
            "is_mature": (rows["area"] >= _MATURE_AREA) & (longitudes > _MATURE_LONGITUDE),
            "number": rows["region"],
            "is_new": rows["region"].notna() & ~rows["region"].duplicated(),
        }
    )
    reports = regions.groupby(rows["date"]).agg(
        {"is_persistent": "any", "is_mature": "any", "number": "max", "is_new": "sum"}
    )
    skipped_counts = reports["number"].ffill().cummax().diff() - reports["is_new"]
    dates = reports.index.to_numpy()
    # For the gap that precedes each report.
    is_missing = reports["is_persistent"].shift(fill_value=False) | reports["is_mature"]
    is_missing |= skipped_counts > _MAX_SKIPPED_NUMBERS
    is_missing |= np.diff(dates, prepend=dates[0]) > (1 + _MAX_SPOTLESS_DAYS) * DAY

    days = np.concatenate([pd.date_range(*period, unit="s") for period in periods])
    days = np.setdiff1d(days, dates)
    days = days[~is_missing.to_numpy()[dates.searchsorted(days)]]
    return pd.DataFrame({"date": days, "issued": days + ISSUE_DELAY})
