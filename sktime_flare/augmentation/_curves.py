"""Random smooth curves for the warping augmenters."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from scipy.interpolate import CubicSpline

from sktime_flare._base.constraints import require_integer

# The memory of the spline basis is quadratic in the number of knots.
type KnotCount = Annotated[int, require_integer(1, 1000)]


def sample_spline_curves(
    shape: tuple[int, ...], n_knots: int, sigma: float, rng: np.random.Generator
) -> np.ndarray:
    """Return cubic splines along the last axis, with knot values sampled from N(1, sigma).

    ``n_knots`` counts the interior knots, and excludes the two endpoints.
    """
    n_curves = int(np.prod(shape[:-1]))
    knot_values = rng.normal(1, sigma, (n_curves, n_knots + 2))
    return (knot_values @ _compute_spline_basis(n_knots + 2, shape[-1])).reshape(shape)


@lru_cache(maxsize=16)
def _compute_spline_basis(n_points: int, n_steps: int) -> np.ndarray:
    """Return the matrix that maps knot values to a spline, which is linear in those values."""
    spline = CubicSpline(np.linspace(0, 1, n_points), np.eye(n_points))
    return np.ascontiguousarray(spline(np.linspace(0, 1, n_steps)).T)
