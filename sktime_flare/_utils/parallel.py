"""Process an array in chunks that fit the CPU cache, in a thread pool."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

# Not tuned to the machine: augmenters seed each chunk, so the size determines their output.
VALUES_PER_CHUNK = 2**17


def get_thread_count() -> int:
    """Return the number of threads that this process may use. joblib lowers it in its workers."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def map_chunks[T](
    function: Callable[[slice], T], X: np.ndarray, n_rows: int | None = None
) -> list[T]:
    """Map ``function`` over consecutive slices of the rows of ``X``, or of ``n_rows`` such rows."""
    rows_per_chunk = max(1, VALUES_PER_CHUNK * len(X) // max(1, X.size))
    starts = range(0, len(X) if n_rows is None else n_rows, rows_per_chunk)
    return map_in_threads(function, [slice(start, start + rows_per_chunk) for start in starts])


def map_in_threads[S, T](function: Callable[[S], T], items: Sequence[S]) -> list[T]:
    """Map ``function`` over items of similar cost, with one contiguous range for each thread."""
    n_workers = min(get_thread_count(), len(items) // 2)
    if n_workers < 2:
        return [function(item) for item in items]
    index_ranges = np.array_split(np.arange(len(items)), n_workers)
    with ThreadPoolExecutor(n_workers) as pool:
        batches = pool.map(lambda indices: [function(items[i]) for i in indices], index_ranges)
        return [result for batch in batches for result in batch]
