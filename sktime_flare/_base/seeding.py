"""Derive integer seeds from ``random_state``, and set them on nested estimators."""

import copy
from typing import Any

import numpy as np

from sktime_flare._base.constraints import SEED, Seed
from sktime_flare._compat.estimator_traversal import iter_children


def resolve_seed(random_state: Seed) -> int:
    """Convert ``random_state`` to an integer, without advancing it or a global generator."""
    SEED.check("random_state", random_state)
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    generator = copy.deepcopy(random_state) or np.random.default_rng()
    return int.from_bytes(generator.bytes(4)) >> 1


def seed_estimators(model: Any, seed: int, *, overwrite: bool = False) -> Any:
    """Set each ``random_state`` in ``model`` that is None, or with ``overwrite`` all of them."""
    for child in iter_children(model):
        seed_estimators(child, seed, overwrite=overwrite)
    # Nested names too: sktime's pipelines keep clones of their steps, which `set_params` updates.
    seeds = {
        name: seed
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and (overwrite or value is None)
    }
    model.set_params(**seeds)
    return model
