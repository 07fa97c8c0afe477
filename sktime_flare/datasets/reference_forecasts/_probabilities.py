"""Parse a column of probabilities, in the one unit that fits all of its cells."""

from typing import Literal

import numpy as np
import pandas as pd

from sktime_flare.datasets._tables import Table, to_text

type Unit = Literal["fractions", "percentages"]

_PERCENT_REMEDY = "pass the column as 'percent' in `against_columns`"


def parse_probabilities(
    table: Table, column: pd.Series, unit: Unit | None, *, is_swpc: bool
) -> tuple[np.ndarray, Unit]:
    """Return fractions, with NaN for missing forecasts, and ``unit`` or the inferred unit."""
    values = _parse_values(table, column)
    if unit is None:
        unit = _infer_unit(table, column, values, is_swpc)
    maximum = 100 if unit == "percentages" else 1
    table.reject_values(column, values > maximum, f"is not a probability from 0 to {maximum}")
    return values / maximum, unit


def _parse_values(table: Table, column: pd.Series) -> np.ndarray:
    text = to_text(column)
    (values,) = table.parse_numbers([text.str.rstrip("% ")])
    # `parse_numbers` masks infinities as well as fill values such as -999.
    is_infinite = np.isnan(values) & (text.notna() & ~text.str.startswith("-9")).to_numpy()
    is_negative = values < 0
    # One negative constant that recurs is a fill value, such as -0.01 in Leka et al. (2019).
    has_fill_value = is_negative.sum() > 1 and np.ptp(values[is_negative]) == 0
    is_invalid = is_infinite if has_fill_value else is_infinite | is_negative
    reason = "is not a probability. Leave the cell empty if the forecast is missing"
    table.reject_values(column, is_invalid, reason)
    values = np.where(is_negative, np.nan, values)
    if np.isnan(values).all():
        raise ValueError(f"{table.origin} has no probability in its column {column.name}.")
    return values


def _infer_unit(table: Table, column: pd.Series, values: np.ndarray, is_swpc: bool) -> Unit:
    """Return the unit on which all cells agree, so that no single cell rescales the others."""
    if "%" in str(column.name):
        return "percentages"
    has_percent_sign = to_text(column).str.endswith("%").to_numpy()
    if has_percent_sign.any():
        is_bare = (values > 0) & ~has_percent_sign
        _reject_mixed_units(table, column, has_percent_sign, is_bare)
        return "percentages"

    is_percentage = values > 1
    is_fraction = (values > 0) & (values < 1)
    is_one = values == 1  # either 1% or 100%
    if is_swpc and not is_fraction.any():  # SWPC never forecasts 100%
        is_percentage |= is_one
    elif (values == 0).any() and is_one.sum() > is_percentage.sum():  # a yes/no forecast
        is_fraction |= is_one
    _reject_mixed_units(table, column, is_percentage, is_fraction)
    if is_percentage.any():
        return "percentages"
    if not is_fraction.any():
        reason = f"may mean 1% or 100%. Write a % sign, or for 1% {_PERCENT_REMEDY}"
        table.reject_values(column, is_one, reason)
    return "fractions"


def _reject_mixed_units(
    table: Table, column: pd.Series, is_percentage: np.ndarray, is_fraction: np.ndarray
) -> None:
    """If both masks select a cell, raise an error for the first cell of the smaller mask."""
    percentage_count, fraction_count = is_percentage.sum(), is_fraction.sum()
    minority_mask = is_percentage if percentage_count <= fraction_count else is_fraction
    reason = (
        f"does not match the unit of {max(percentage_count, fraction_count):,} other rows. "
        f"Correct it, or if all the values are percentages, {_PERCENT_REMEDY}"
    )
    table.reject_values(column, minority_mask, reason)
