"""An unparsed table, with column lookup by normalised name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare.datasets._tables.cells import normalise_name, reject_values, to_text
from sktime_flare.datasets._tables.numbers import parse_integers, parse_numbers
from sktime_flare.datasets._tables.times import parse_required_times


@dataclass
class Table:
    """An unparsed table. ``origin`` describes its source, and begins every error message."""

    frame: pd.DataFrame
    origin: str

    @property
    def has_header(self) -> bool:
        default_names = [str(index) for index in range(self.frame.shape[1])]
        return [str(name) for name in self.frame] != default_names

    def find_column(self, aliases: Sequence[str]) -> pd.Series | None:
        """Return the column for the first of ``aliases`` that matches a name, or else None."""
        names = [normalise_name(name) for name in self.frame]
        for alias in aliases:
            normalised_alias = normalise_name(alias)
            if names.count(normalised_alias) > 1:
                raise ValueError(f"{self.origin} has more than one column named {alias}.")
            if normalised_alias in names:
                return self.frame.iloc[:, names.index(normalised_alias)]
        return None

    def require_column(self, aliases: Sequence[str]) -> pd.Series:
        column = self.find_column(aliases)
        if column is None:
            raise ValueError(
                f"{self.origin} has no column {' or '.join(aliases)}. {self.format_column_names()}"
            )
        return column

    def format_column_names(self, excluded_names: Sequence[str] = ()) -> str:
        """Return a sentence that lists the columns, for an error message."""
        if not self.has_header:
            return "It has no header row."
        names = ", ".join(str(name) for name in self.frame if name not in excluded_names)
        return f"Available columns: {names[:1500]}."

    def parse_numbers(self, columns: Sequence[pd.Series]) -> list[np.ndarray]:
        return parse_numbers(columns, self.origin, self.frame)

    def parse_integers(self, column: pd.Series) -> np.ndarray:
        """Parse integers as floats, so that NaN can represent a missing value."""
        return parse_integers(column, self.origin)

    def parse_times(self, column: pd.Series) -> np.ndarray:
        return parse_required_times(column, self.origin)

    def parse_dates_or_times(self, column: pd.Series) -> np.ndarray:
        """Parse times, or a column of dates as 00:00."""
        if column.dtype.kind != "M":
            codes, unique_values = column.factorize(use_na_sentinel=False)
            text = to_text(pd.Series(unique_values))
            if not text.str.contains(":").any():
                column = (text + " 00:00").iloc[codes].set_axis(column.index).rename(column.name)
        return self.parse_times(column)

    def reject_values(self, column: pd.Series, invalid_mask: Any, reason: str) -> None:
        reject_values(column, invalid_mask, self.origin, reason)

    def reject_frequent_values(
        self, column: pd.Series, invalid_mask: np.ndarray, reason: str
    ) -> None:
        """Raise an error if so many rows are invalid that ``column`` is probably misidentified."""
        n_invalid, n_rows = invalid_mask.sum(), len(invalid_mask)
        if n_invalid == n_rows or n_invalid > max(1, n_rows / 5):
            self.reject_values(
                column, invalid_mask, f"{reason}, as in {n_invalid} of {n_rows} rows"
            )
