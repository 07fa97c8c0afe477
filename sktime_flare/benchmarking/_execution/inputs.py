"""The inputs that determine a fit: its model and fold, the data, and the library versions."""

import platform
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import distributions
from typing import Any, NamedTuple

import numpy as np

from sktime_flare import __version__
from sktime_flare._utils.arrays import hash_array
from sktime_flare.benchmarking._execution.cache_key import hash_description

_LIBRARY_NAMES = "aeon keras numba numpy pandas scikit-learn scipy sktime tensorflow jax torch"


@dataclass
class SharedInputs:
    """The inputs that all fits of a run share. Each worker receives them once."""

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    flared_before: np.ndarray | None
    folds: list[tuple[np.ndarray, np.ndarray]]
    classes: list[Any]  # from the weakest to the strongest
    subclasses: np.ndarray | None
    threshold: float | str | None
    mcintosh_codes: np.ndarray | None = None

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @cached_property
    def data_hash(self) -> str:
        """A hash of all arrays, which excludes the folds and the threshold."""
        arrays = [self.X, self.y, self.groups]
        arrays += [np.array(values, ndmin=1) for values in (self.flared_before, self.subclasses)]
        if self.mcintosh_codes is not None:
            arrays.append(self.mcintosh_codes)
        return hash_description([hash_array(array) for array in arrays])


class Job(NamedTuple):
    """A seeded model on one fold. ``cache_key`` is the hash of the result's ``dependencies``."""

    model: Any
    fold: int
    dependencies: dict[str, Any]
    cache_key: str


@cache
def get_library_versions() -> dict[str, str]:
    """Return the versions of Python and of the installed libraries that can affect a fit."""
    installed_versions = {
        name: distribution.version
        for name in _LIBRARY_NAMES.split()
        for distribution in distributions(name=name)
    }
    return {"sktime-flare": __version__, "python": platform.python_version(), **installed_versions}
