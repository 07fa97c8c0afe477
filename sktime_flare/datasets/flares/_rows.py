"""Parse a flare table into standard columns, with bounds on the values of invalid rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sktime_flare.datasets._tables import Table, to_text
from sktime_flare.datasets.flares._columns import POSITION_VALUE
from sktime_flare.datasets.flares._scale import SCALE_CHANGE, parse_flare_class, parse_scale_column
from sktime_flare.datasets.flares._times import TIME_ROLES, parse_flare_times

_NCEI_COLUMN_NAMES = {"time", "start_time", "flare_class", "active_region"}
_DATE_OR_TIME_FRAGMENT = r"\d:\d|\d[-/.]\w+[-/.]\d|\d{8}"
# The text around the number in "AR 12192", "unknown" or SolarSoft's "N11E07 ( 2899 )".
_REGION_AFFIXES = rf"^(?:{POSITION_VALUE})?[A-Za-z ?(]*|[ )]+$"


def expand_noaa_numbers(numbers: np.ndarray) -> np.ndarray:
    """Restore the leading 1 that most lists omit since 2002.

    Numbers from 7000 predate that year, and 0 denotes an unknown region.
    """
    return np.where((numbers > 0) & (numbers < 7000), numbers + 10000, numbers)


def parse_rows(table: Table, columns: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Return the array fields of ``FlareArrays``, except ``in_table``."""
    is_flare = ~_find_summary_rows(columns)
    if is_flare.any() and not is_flare.all():
        table = Table(table.frame[is_flare], table.origin)
        columns = {role: column[is_flare] for role, column in columns.items()}
    times = parse_flare_times(table, columns)
    return pd.DataFrame(
        {
            **_parse_classes(table, columns["class"]),
            **times,
            "is_current": _is_on_current_scale(table, times["latest_peak"]),
            "noaa": _parse_regions(table, columns.get("region")),
        }
    )


def _find_summary_rows(columns: Mapping[str, pd.Series]) -> np.ndarray:
    """Return the mask of rows with neither a class nor a time, such as a total or a footnote."""
    is_summary = ~_normalise_classes(columns["class"]).str.match(r"[ABCMX](?:\d|\W*$)").to_numpy()
    for role in ("date", *TIME_ROLES):
        if role in columns and is_summary.any():
            cells = to_text(columns[role][is_summary])
            is_summary[is_summary] = ~cells.str.contains(_DATE_OR_TIME_FRAGMENT).to_numpy()
    return is_summary


def _normalise_classes(column: pd.Series) -> pd.Series:
    """Rewrite "m 1,5" as "M1.5", and the lower bound ">X17" as "X17+"."""
    codes, unique_values = column.astype("str").fillna("").factorize()
    text = to_text(pd.Series(unique_values)).fillna("").str.upper()
    text = text.str.replace(" ", "").str.replace(",", ".")
    return text.str.replace(r"^>(.+)", r"\1+", regex=True).iloc[codes]


def _parse_classes(table: Table, column: pd.Series) -> dict[str, np.ndarray]:
    text = _normalise_classes(column)
    codes, unique_classes = text.factorize()
    flux = np.array([parse_flare_class(flare_class) for flare_class in unique_classes])[codes]
    is_unknown = ~(flux > 0)  # a magnitude of 0 is a fill value
    is_invalid = is_unknown & text.ne("").to_numpy()
    table.reject_frequent_values(column, is_invalid, "is not a class like M1.5")
    is_unbounded = is_unknown | text.eq("X") | text.str.endswith("+")
    max_flux = np.where(text.str.len() == 1, 9.9 * flux, flux)
    return {
        "goes_class": np.where(is_unknown, "", text.to_numpy()),
        "flux": np.nan_to_num(flux),
        "max_flux": np.where(is_unbounded, np.inf, max_flux),
    }


def _parse_regions(table: Table, column: pd.Series | None) -> np.ndarray:
    if column is None:
        return np.zeros(len(table.frame), int)
    text = to_text(column).str.replace(_REGION_AFFIXES, "", regex=True)
    return expand_noaa_numbers(np.nan_to_num(table.parse_integers(text)).astype(int).clip(0))


def _is_on_current_scale(table: Table, times: np.ndarray) -> np.ndarray:
    is_current = parse_scale_column(table)
    if is_current is not None:
        return is_current
    names = set(table.frame.columns)
    is_ncei = "xrsb_irrad" in names or names >= _NCEI_COLUMN_NAMES or "-flrpt" in table.origin
    return (times >= SCALE_CHANGE) | is_ncei
