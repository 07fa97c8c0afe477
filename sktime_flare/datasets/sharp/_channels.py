"""Find the channel columns of a table, and check that they are in JSOC's units."""

import re
from collections.abc import Sequence

import pandas as pd

from sktime_flare.datasets._tables import Table, to_text

# JSOC's unit is first. The remaining units label the same values in published tables.
UNITS = {
    "USFLUX": ("Mx",),
    "R_VALUE": ("Mx", "log Mx", "log10 Mx"),
    "TOTPOT": ("erg/cm", "erg/cm^3"),
    "MEANPOT": ("erg/cm^3",),
    "TOTBSQ": ("G^2",),
    "MEANJZD": ("mA/m^2",),
    "MEANALP": ("1/Mm",),
    "SHRGT45": ("%",),
    **dict.fromkeys(("TOTUSJH", "ABSNJZH", "MEANJZH"), ("G^2/m",)),
    **dict.fromkeys(("TOTUSJZ", "SAVNCPP"), ("A",)),
    **dict.fromkeys(("MEANGBT", "MEANGBZ", "MEANGBH"), ("G/Mm",)),
    **dict.fromkeys(("MEANGAM", "MEANSHR"), ("deg",)),
    **dict.fromkeys(("AREA", "AREA_ACR"), ("uH", "MSH", "ppm")),
}
# Regular expressions and their replacements, applied in order.
_UNIT_SUBSTITUTIONS = {
    r"[\s^*{}$·]": "",
    r"[⁻−]": "-",  # noqa: RUF001
    "¹": "1",
    "²": "2",
    "³": "3",
    "maxwells?": "mx",
    "gauss": "g",
    "amp(ere)?s?": "a",
    "ergs": "erg",
    "degrees?|°": "deg",
    "percent": "%",
    "[µμ]|micro": "u",
    "hem(ispheres?)?": "h",
    "per": "/",
    r"([cm]?m)-(\d)": r"/\1\2",
    r"^1/": "/",
    r"m1$": "m",
}


def find_channel_columns(table: Table, channels: Sequence[str]) -> list[pd.Series]:
    """Return the validated column of each channel in ``channels``."""
    columns = [table.require_column([channel]) for channel in channels]
    for channel, column in zip(channels, columns, strict=True):
        _check_keyword_exists(table, channel, column)
        _check_unit(table, channel, column)
    return columns


def _check_keyword_exists(table: Table, channel: str, column: pd.Series) -> None:
    """Detect the placeholder that JSOC returns, instead of an error, for an unknown keyword."""
    is_numeric = column.dtype.kind in "iuf"
    if not is_numeric and to_text(column).str.contains("Invalid KeyLink", case=False).any():
        raise ValueError(
            f"{table.origin} contains 'Invalid KeyLink' for {channel}: the JSOC series has no such "
            f"keyword. Select other `channels`. {table.format_column_names([str(column.name)])}"
        )


def _check_unit(table: Table, channel: str, column: pd.Series) -> None:
    """Raise an error if the header specifies, in brackets, a unit that differs from JSOC's."""
    unit_match = re.search(r"[(\[](.+)[)\]]", str(column.name))
    if unit_match is None or channel not in UNITS:
        return
    unit = unit_match[1]
    is_description = re.fullmatch(r"[A-Za-z-]{4,}( [A-Za-z-]{4,})+", unit)
    if not is_description and _normalise_unit(unit) not in map(_normalise_unit, UNITS[channel]):
        raise ValueError(
            f"{table.origin} has {channel} in {unit!r}, but JSOC's unit is {UNITS[channel][0]}. "
            f"Convert the values to that unit, and rename the column to {channel}."
        )


def _normalise_unit(unit: str) -> str:
    unit = unit.lower()
    for pattern, replacement in _UNIT_SUBSTITUTIONS.items():
        unit = re.sub(pattern, replacement, unit)
    return unit
