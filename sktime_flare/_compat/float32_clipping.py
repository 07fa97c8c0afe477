"""Prevent overflow when scikit-learn's trees cast a table of large values to float32."""

import weakref
from typing import Any

import numpy as np
import pandas as pd

_FLOAT32_MAX = float(np.finfo(np.float32).max)


def enable_float32_clipping(table: Any) -> Any:
    """Make a DataFrame clip to the range of float32, instead of overflowing, when NumPy casts it.

    The hook is set on the instance, because sktime rejects subclasses of DataFrame.
    """
    if not isinstance(table, pd.DataFrame):
        return table
    table_reference = weakref.ref(table)

    def to_array(dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        frame: Any = table_reference()
        if dtype is not None and np.dtype(dtype) == np.float32:
            return frame.to_numpy(float).clip(-_FLOAT32_MAX, _FLOAT32_MAX).astype(np.float32)
        return pd.DataFrame.__array__(frame, dtype, copy)

    object.__setattr__(table, "__array__", to_array)
    return table
