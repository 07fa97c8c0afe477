"""A lazy concatenation of arrays."""

from typing import Any

import numpy as np


class ConcatenatedArray:
    """Arrays concatenated along the first axis, indexed by row without being copied into one."""

    def __init__(self, arrays: list[np.ndarray]) -> None:
        self._arrays = arrays
        self._offsets = np.cumsum([0, *map(len, arrays)])
        self.shape = (int(self._offsets[-1]), *arrays[0].shape[1:])
        self.size = sum(array.size for array in arrays)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.concatenate(self._arrays, dtype=dtype)

    def __getitem__(self, key: slice | np.ndarray | tuple[slice, int]) -> Any:
        """Return rows by slice or indices, or ``[:, channel]`` as another lazy concatenation."""
        if isinstance(key, tuple):
            return ConcatenatedArray([array[key] for array in self._arrays])
        rows = np.arange(*key.indices(len(self))) if isinstance(key, slice) else key
        array_indices = np.searchsorted(self._offsets, rows, side="right") - 1
        values = np.empty((len(rows), *self.shape[1:]), self._arrays[0].dtype)
        for index in np.unique(array_indices):
            row_mask = array_indices == index
            values[row_mask] = self._arrays[index][rows[row_mask] - self._offsets[index]]
        return values
