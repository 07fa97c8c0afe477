"""GOES classes and their two scales. Fluxes are in units of C1.0."""

import re
from functools import lru_cache
from typing import Literal

import numpy as np

from sktime_flare._base.constraints import require_one_of
from sktime_flare.datasets._tables import Table, to_text

type Scale = Literal["legacy", "current"]
SCALE = require_one_of("legacy", "current").or_one_of(None)
# Classes were issued at 0.7 of the true flux until the switch to GOES-16, from 2 to 13 December.
SCALE_CHANGE = np.datetime64("2019-12-09", "s")
_LEGACY_FACTOR = 0.7
C_FLUX = 1.0
M_FLUX = 10.0
X_FLUX = 100.0
_CLASS_LETTERS = "ABCMX"


@lru_cache(maxsize=4096)  # a list repeats a few hundred classes
def parse_flare_class(flare_class: str) -> float:
    """Return the peak flux of a class like ``M1.5``, or NaN if it is invalid.

    For a letter, or a class like ``X17+`` that saturated the detector, return the lower bound.
    """
    match = re.fullmatch(r"([ABCMX])(\d{1,3}(?:\.\d*)?)?\+?", flare_class)
    if match is None:
        return np.nan
    letter, magnitude = match.groups()
    return float(f"{magnitude or 1}e{_CLASS_LETTERS.index(letter) - 2}")


def check_flare_threshold(flare_threshold: str) -> str:
    """Return ``flare_threshold`` in upper case. Raise an error if it is not a GOES class."""
    threshold = str(flare_threshold).upper()
    if threshold.endswith("+") or not parse_flare_class(threshold) > 0:
        raise ValueError(
            f"flare_threshold must be a GOES class like 'M1.0', got {flare_threshold!r}."
        )
    return threshold


def floor_to_class_letter(flux: float) -> float:
    """Return the minimum flux of the class letter of ``flux``: that of M1.0 for an M6.2."""
    exponent = np.floor(np.log10(max(flux, 0.01)) + 1e-9)
    return float(10 ** np.clip(exponent, -2, 2))


def format_flare_class(flux: float) -> str:
    """Return the class of ``flux``, rounded down as by NOAA."""
    letter_flux = floor_to_class_letter(flux)
    letter = _CLASS_LETTERS[round(np.log10(letter_flux)) + 2]
    magnitude = np.floor(10 * flux / letter_flux + 1e-6) / 10
    return f"{letter}{magnitude:.1f}"


def rescale_flux(
    flux: np.ndarray | float, is_current: np.ndarray | bool, scale: Scale
) -> np.ndarray:
    """Convert ``flux`` to ``scale``, from the current scale where ``is_current``, else legacy."""
    source_factor = np.where(is_current, 1, 1 / _LEGACY_FACTOR)
    target_factor = 1 if scale == "current" else _LEGACY_FACTOR
    # Round, so that a legacy C7.0 reaches M1.0 despite floating-point error.
    return np.round(flux * (source_factor * target_factor), 9)


def parse_scale_column(table: Table) -> np.ndarray | None:
    """Return the mask of rows whose ``goes_scale`` is "current", or None without that column."""
    column = table.find_column(["goes_scale"])
    if column is None:
        return None
    scales = to_text(column).str.lower()
    is_invalid = ~scales.isin(["legacy", "current"])
    table.reject_values(column, is_invalid, "is neither legacy nor current")
    return (scales == "current").to_numpy()
