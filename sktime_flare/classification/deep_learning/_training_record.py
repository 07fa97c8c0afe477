"""Record the regions and windows that a network has trained on, so that it never validates on them.

The label of a region identifies it only if ``groups`` was passed, so windows are also hashed.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sktime_flare._utils.parallel import map_chunks
from sktime_flare.classification._training_set import TrainingSet

_MIN_HASHED_STEPS = 8
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


class TrainingRecord(NamedTuple):
    """The training data of a chain of fits."""

    regions: np.ndarray = np.array([], str)
    window_hashes: np.ndarray = np.array([], np.uint64)

    def add_training_set(self, data: TrainingSet, *, has_groups: bool) -> TrainingRecord:
        """Return a record that includes ``data``. Without ``has_groups``, omit its regions."""
        region_indices, labels = _factorise_regions(data.regions)
        pairs = pd.DataFrame({"hash": _hash_windows(data), "region": region_indices})
        # A window that occurs in several regions, such as an empty one, identifies none of them.
        hashes = pairs.drop_duplicates()["hash"].drop_duplicates(keep=False)
        regions = np.union1d(self.regions, labels) if has_groups else self.regions
        return TrainingRecord(regions, np.union1d(self.window_hashes, hashes))

    def find_trained_windows(self, data: TrainingSet) -> np.ndarray:
        return np.isin(_hash_windows(data), self.window_hashes)

    def find_trained_regions(self, data: TrainingSet) -> np.ndarray:
        """Return the row mask of the regions that are recorded, or contain a recorded window."""
        region_indices, labels = _factorise_regions(data.regions)
        is_trained = np.bincount(region_indices, self.find_trained_windows(data)) > 0
        if data.groups is not None:
            is_trained |= np.isin(labels, self.regions)
        return is_trained[region_indices]


def _factorise_regions(regions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's region index, and the labels as text, in which 12, 12.0 and "12" agree."""
    region_indices, labels = pd.factorize(regions, use_na_sentinel=False)
    return region_indices, np.array([str(label).removesuffix(".0") for label in labels])


def _hash_windows(data: TrainingSet) -> np.ndarray:
    """Return a polynomial hash of evenly spaced steps of each window, before any augmentation."""

    def hash_chunk(rows: slice) -> np.ndarray:
        windows = data.X[rows] if data.source is None else data.source.read(data.source.rows[rows])
        stride = max(1, windows.shape[2] // _MIN_HASHED_STEPS)
        with np.errstate(over="ignore"):  # float32, so that a hash is independent of the dtype
            values = np.ascontiguousarray(windows[..., ::stride], np.float32)
        bits = values.reshape(len(values), -1).view(np.uint32)
        return bits @ np.full(bits.shape[1], _HASH_BASE).cumprod()

    return np.concatenate(map_chunks(hash_chunk, data.X))
