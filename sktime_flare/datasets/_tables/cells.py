"""Normalise column names and text cells, and report invalid cells."""

import re
from typing import Any

import numpy as np
import pandas as pd

_MISSING_VALUE_MARKERS = [
    "", "MISSING", "Missing", "missing", "NaN", "nan", "NAN", "NA", "N/A", "n/a", "#N/A",
    "None", "null", "NULL", "NaT", "-", "--", "////",
]  # fmt: skip
# Appended to a final number that appears truncated, so that only parsing its column fails.
TRUNCATION_MARKER = "\u2026"


def normalise_name(name: object) -> str:
    """Return a column name in lower case, without punctuation or a bracketed unit."""
    return re.sub(r"\(.*\)|\[.*\]|[^a-z0-9]", "", str(name)[:100].lower())


def reject_values(column: pd.Series, invalid_mask: Any, origin: str, reason: str) -> None:
    """Raise a ``ValueError`` for the first value of ``column`` in ``invalid_mask``, if any."""
    invalid_mask = np.asarray(invalid_mask, dtype=bool)
    if not invalid_mask.any():
        return
    row_index = invalid_mask.argmax()
    value = str(column.iloc[row_index])
    if value.endswith(TRUNCATION_MARKER):
        reason = (
            "appears truncated. Download or export the file again; if it is complete, append a "
            "newline"
        )
    raise ValueError(
        f"{origin}, data row {column.index[row_index] + 1}, column {column.name}: "
        f"{value[:80]!r} {reason}."
    )


def to_text(column: pd.Series) -> pd.Series:
    """Convert ``column`` to stripped strings, with NaN for every missing-value marker."""
    text = column.astype("str").str.strip(' \t\xa0"')
    is_marker = text.isin(_MISSING_VALUE_MARKERS)
    return text.mask(is_marker) if is_marker.any() else text
