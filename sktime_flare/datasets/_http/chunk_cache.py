"""Download a table in chunks, and cache the chunks whose content is final."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import xxhash
from tqdm.auto import tqdm

from sktime_flare._utils.cache import get_cache_directory
from sktime_flare._utils.datetime_utils import DAY, get_current_time
from sktime_flare._utils.file_io import PathLike, write_atomically
from sktime_flare.exceptions import StorageWarning

CACHE_DIRECTORY_NAME = "pieces"
# JSOC publishes a region's definitive records several weeks after it rotates off the disc.
_MAX_PUBLICATION_DELAY = 90 * DAY
_MAX_CONSECUTIVE_FAILURES = 3


class Chunk(NamedTuple):
    """One request for part of a table."""

    key: str  # the cache key, which must include every input of the request
    is_final: bool  # whether the content is immutable, and therefore cacheable
    fetch: Callable[[], pd.DataFrame | None]  # returns None if the server has no such chunk
    is_complete: Callable[[pd.DataFrame], bool] = lambda table: True  # if not, it is not cached


def is_data_final(time: np.datetime64) -> bool:
    """Return whether the servers' data up to ``time`` is final."""
    return bool(get_current_time() - time > _MAX_PUBLICATION_DELAY)


def fetch_chunks(
    chunks: Sequence[Chunk], cache_directory: PathLike | None, description: str, show_progress: bool
) -> list[pd.DataFrame]:
    """Return the non-empty tables of ``chunks``, from the cache where possible.

    The error of a failed chunk is deferred, so that the remaining chunks are still cached.
    """
    tables, errors = [], []
    n_consecutive_failures = 0
    hide_progress = not show_progress or len(chunks) < 2
    for chunk in tqdm(chunks, description, unit="request", disable=hide_progress):
        cache_path = get_cache_path(cache_directory, chunk.key)
        table = read_cached_table(cache_path)
        if table is not None and chunk.is_complete(table):
            tables.append(table)
            continue
        try:
            table = chunk.fetch()
        except OSError as error:
            errors.append(error)
            n_consecutive_failures += 1
            if n_consecutive_failures == _MAX_CONSECUTIVE_FAILURES:
                break
            continue
        n_consecutive_failures = 0
        tables.append(table)
        # An empty response may be a transient server error, so it is never cached.
        if table is not None and len(table) and chunk.is_final and chunk.is_complete(table):
            cache_table(table, cache_path)
    if errors:
        raise type(errors[0])(
            f"{description}: {errors[0]} Downloaded {len(tables):,} of {len(chunks):,} chunks. "
            "Retry later; completed chunks are cached."
        ) from errors[0]
    return [table for table in tables if table is not None and len(table)]


def get_cache_path(cache_directory: PathLike | None, key: str) -> Path:
    if cache_directory is None:
        cache_directory = get_cache_directory() / CACHE_DIRECTORY_NAME
    return Path(cache_directory).expanduser() / f"{xxhash.xxh3_128_hexdigest(key.encode())}.parquet"


def read_cached_table(path: Path) -> pd.DataFrame | None:
    """Return the table in ``path``, or None if the file is missing or corrupt."""
    try:
        return pd.read_parquet(path)
    except OSError, pa.ArrowException:
        return None


def cache_table(table: pd.DataFrame, path: Path) -> None:
    try:
        write_atomically(path, table.to_parquet())
    except OSError as error:
        warnings.warn(
            f"Cannot cache downloads in {path.parent}: {error.strerror}.",
            StorageWarning,
            stacklevel=4,
        )
