"""Track the originals of augmented windows, so that a network can validate on the originals.

A pipeline passes only the windows to its next step, so a registry links them by object identity.
"""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sktime_flare._utils.arrays import hash_array, sample_evenly


class Provenance(NamedTuple):
    """Augmented window ``i`` derives from the original ``rows[i]``, which ``read`` returns."""

    read: Callable[[np.ndarray], np.ndarray]
    rows: np.ndarray

    @classmethod
    def from_originals(cls, originals: np.ndarray) -> Provenance:
        return cls(originals.__getitem__, np.arange(len(originals)))

    def append_step(self, step: Callable[[np.ndarray], np.ndarray]) -> Provenance:
        """Apply to the originals a ``step`` that has been applied to the augmented windows."""
        return Provenance(lambda rows: step(self.read(rows)), self.rows)


_registry: dict[int, tuple[Provenance, str]] = {}


def register_provenance(augmented: Any, provenance: Provenance | None) -> Any:
    """Retain ``provenance`` for the lifetime of ``augmented``, and return ``augmented``."""
    if provenance is not None:
        _registry[id(augmented)] = provenance, _hash_sample(augmented)
        weakref.finalize(augmented, _registry.pop, id(augmented), None)
    return augmented


def get_provenance(X: Any) -> Provenance | None:
    """Return None if ``X`` is not an augmenter's output, or has been modified in place since."""
    provenance, registered_hash = _registry.get(id(X), (None, ""))
    return provenance if provenance and _hash_sample(X) == registered_hash else None


def _hash_sample(X: Any) -> str:
    return hash_array(np.asarray(sample_evenly(X, 16)))
