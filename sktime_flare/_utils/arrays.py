"""Hash, subsample and split arrays by row."""

import math

import numpy as np
import xxhash

from sktime_flare._utils.parallel import map_chunks


def hash_array(values: np.ndarray) -> str:
    """Hash the shape and all values of an array."""
    if values.dtype.kind not in "biuf":
        values = values.astype(str)
    chunk_digests = map_chunks(
        lambda rows: xxhash.xxh3_128_digest(np.ascontiguousarray(values[rows]).data), values
    )
    return xxhash.xxh3_128_hexdigest(b"".join([repr(values.shape).encode(), *chunk_digests]))


def sample_evenly(X: np.ndarray, max_rows: int) -> np.ndarray:
    """Return at most ``max_rows`` evenly spaced rows of ``X``."""
    return X[:: math.ceil(len(X) / max_rows)]


def split_into_blocks(X: np.ndarray, block_size: int = 2048) -> list[np.ndarray]:
    """Return consecutive views of ``X``, to bound the memory of multithreaded library calls."""
    return [X[start : start + block_size] for start in range(0, len(X), block_size)]
