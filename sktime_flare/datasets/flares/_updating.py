"""Update a stored flare list with a new download from the same source, without losing flares."""

import pandas as pd

from sktime_flare._utils.datetime_utils import Period
from sktime_flare.datasets._tables import Table
from sktime_flare.datasets.flares._missing_days import (
    format_missing_days,
    parse_missing_days,
    subtract_periods,
)

TIME_COLUMNS = ["start_time", "peak_time", "end_time"]


def get_flare_times(flares: pd.DataFrame) -> pd.Series:
    """Return the peak times of a tidy table, or else the start or end times."""
    return flares["peak_time"].fillna(flares["start_time"]).fillna(flares["end_time"])


def update_flares(stored: pd.DataFrame, downloaded: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Return the updated tidy table, and the number of stored flares that ``downloaded`` lacks.

    Each day has the rows of ``downloaded``, which may be revised, unless ``stored`` has more.
    """
    stored_days = get_flare_times(stored).dt.floor("D")
    downloaded_days = get_flare_times(downloaded).dt.floor("D")
    surplus = stored_days.value_counts().sub(downloaded_days.value_counts(), fill_value=0)
    surplus = surplus[surplus > 0]
    flares = pd.concat(
        [downloaded[~downloaded_days.isin(surplus.index)], stored[stored_days.isin(surplus.index)]]
    )
    flares = flares.drop(columns="missing_days", errors="ignore")

    stored_coverage = _get_covered_periods(stored)
    times = get_flare_times(flares).to_numpy("datetime64[s]")
    missing_periods = subtract_periods(
        [(times.min(), times.max()), *parse_missing_days(Table(downloaded, "The flare list"))],
        [*stored_coverage, *_get_covered_periods(downloaded)],
    )
    if missing_periods:
        flares["missing_days"] = format_missing_days(missing_periods)
    return flares.sort_values("peak_time", kind="stable", ignore_index=True), int(surplus.sum())


def _get_covered_periods(flares: pd.DataFrame) -> list[Period]:
    """Return the time from the first flare to the last, except for the ``missing_days``."""
    times = get_flare_times(flares).to_numpy("datetime64[s]")
    missing_periods = parse_missing_days(Table(flares, "The flare list"))
    return subtract_periods([(times.min(), times.max())], missing_periods)
