"""Check that a downloaded table does not replace a file that has more data for its period."""

from pathlib import Path
from typing import Any

import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, to_period
from sktime_flare.datasets._http import is_data_final
from sktime_flare.datasets._tables import read_table


def check_no_rows_lost(path: Path, table: pd.DataFrame, start: Any, end: Any) -> None:
    """Raise an error if ``path`` has more rows than ``table`` on a day whose data is final.

    ``table`` is the result of a ``fetch_*`` function for ``start`` to ``end``.
    """
    time_column = next(name for name in ("T_REC", "peak_time", "date") if name in table)
    if not path.is_file():
        return
    try:
        stored = read_table(path, "output file", "trec|peaktime|date")
        stored_times = pd.Series(stored.parse_dates_or_times(stored.require_column([time_column])))
    except ValueError:
        return  # not an earlier download of this table
    stored_times = stored_times[stored_times.between(*to_period(start, end), "left")]
    stored_counts = stored_times.dt.floor("D").value_counts()
    surplus = stored_counts.sub(table[time_column].dt.floor("D").value_counts(), fill_value=0)
    days = [day for day in surplus.index[surplus > 0] if is_data_final(day.to_datetime64() + DAY)]
    if days:
        raise OSError(
            f"The download lacks {surplus[days].sum():,.0f} rows that {path} has, the first on "
            f"{min(days):%Y-%m-%d}. The file was not changed. Retry later, or move the file."
        )
