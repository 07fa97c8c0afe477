"""Load SWAN-SF from archives or directories."""

import functools
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import xxhash
from numpy.typing import DTypeLike

from sktime_flare import __version__
from sktime_flare._utils.cache import get_cache_directory
from sktime_flare._utils.file_io import PathLike
from sktime_flare.datasets._dataset import (
    SWANSF_CHANNELS,
    FlareDataset,
    check_channels,
    check_dtype,
)
from sktime_flare.datasets.flares._scale import (
    SCALE,
    Scale,
    format_flare_class,
    parse_flare_class,
    rescale_flux,
)
from sktime_flare.datasets.sharp._jsoc import HARP_MAP_FILENAME
from sktime_flare.datasets.sharp._regions import (
    MapSource,
    NoaaNumbers,
    group_regions,
    read_harp_map,
)
from sktime_flare.datasets.swansf._batches import ARCHIVE_SUFFIXES, read_instances
from sktime_flare.datasets.swansf._instances import SWANSF_RULE, InstanceMetadata, InstanceReader
from sktime_flare.exceptions import DataQualityWarning

_MAX_CACHE_SIZE = "10G"


def load_swansf(
    path: PathLike | Sequence[PathLike],
    *,
    channels: Sequence[str] = SWANSF_CHANNELS,
    harp_to_noaa: MapSource | None = None,
    goes_scale: Scale | None = None,
    trusted_only: bool = False,
    skip_damaged: bool = False,
    dtype: DTypeLike = np.float64,
    cache: bool = True,
) -> FlareDataset:
    """Load SWAN-SF's instances, with their values as released.

    HARPs whose file names contain the same flare number form one group.

    Parameters
    ----------
    path : path or list of paths
        ``.tar.gz`` archives, instance files, or directories that are searched recursively for both.
    channels : sequence of str
        By default the five channels of the paper.
    harp_to_noaa : path, DataFrame or dict, optional
        JSOC's map, with which HARPs that share a NOAA number also form one group. By default
        ``harp_to_noaa.txt`` in the directory of the files, where ``download_swansf`` saves it.
    goes_scale : {"legacy", "current"}, optional
        The release is labelled on the legacy scale. Its C7.0 is an M1.0 on the current scale.
    trusted_only : bool, default=False
        Set rows whose ``IS_TMFI`` is false (beyond 70 degrees, or bad QUALITY) to NaN.
    skip_damaged : bool, default=False
        Skip corrupt instances and list them in a warning and in ``notes``, instead of raising an
        error.
    dtype : float32 or float64
    cache : bool, default=True
        Cache the result until a file changes, in ``SKTIME_FLARE_CACHE`` or the user's cache
        directory. Above 10 GB, the least recently used entries are evicted.
    """
    SCALE.check("goes_scale", goes_scale)
    reader = InstanceReader(tuple(check_channels(channels)), trusted_only)
    file_paths = _find_files([path] if isinstance(path, str | os.PathLike) else path)
    read_function = read_instances
    if cache:
        memory = joblib.Memory(get_cache_directory() / "parsed", verbose=0)
        memory.reduce_size(bytes_limit=_MAX_CACHE_SIZE)
        read_function = memory.cache(read_instances, ignore=["paths"])
    X, meta, notes = read_function(
        file_paths, _compute_cache_key(file_paths), reader, skip_damaged, check_dtype(dtype).name
    )
    if notes:
        warnings.warn(
            f"Skipped {len(notes)} corrupt instances: {' '.join(notes[:20])}",
            DataQualityWarning,
            stacklevel=2,
        )

    default_map_path = Path(file_paths[0]).with_name(HARP_MAP_FILENAME)
    if harp_to_noaa is None and default_map_path.exists():
        harp_to_noaa = default_map_path
    noaa_numbers = {} if harp_to_noaa is None else read_harp_map(harp_to_noaa).noaa
    groups = group_regions(meta["region"].to_numpy(), _add_flare_links(noaa_numbers, meta))

    meta = meta.drop(columns="flare_number")
    if goes_scale == "current":
        meta["flare_class"] = meta["flare_class"].map(_convert_to_current_scale)
    y = meta["flare_class"].str.startswith(("M", "X")).to_numpy(int)
    rule = replace(SWANSF_RULE, goes_scale=goes_scale or "legacy")
    return FlareDataset(X, y, list(reader.channels), groups, meta, "SWAN-SF", rule, notes)


def _add_flare_links(noaa_numbers: NoaaNumbers, meta: pd.DataFrame) -> NoaaNumbers:
    """Add each HARP's flare numbers, negated so that they cannot collide with NOAA numbers."""
    links = {harp: list(numbers) for harp, numbers in noaa_numbers.items()}
    pairs = meta.loc[meta["flare_number"] > 0, ["region", "flare_number"]].drop_duplicates()
    for harp, flare_number in pairs.to_numpy().tolist():
        links.setdefault(harp, []).append(-flare_number)
    return links


@functools.cache
def _convert_to_current_scale(flare_class: str) -> str:
    flux = parse_flare_class(flare_class)
    if flux > 0:
        return format_flare_class(rescale_flux(flux, False, "current").item())
    return flare_class


def _find_files(paths: Iterable[PathLike]) -> list[str]:
    """Return the files in ``paths``, and the CSV files and archives under its directories."""

    def raise_error(error: OSError) -> None:
        raise error

    suffixes = (".csv", *ARCHIVE_SUFFIXES)
    file_paths = set()
    for path in paths:
        absolute_path = Path(path).expanduser().absolute()
        if absolute_path.is_file():
            file_paths.add(absolute_path.as_posix())
            continue
        for directory, _, names in os.walk(absolute_path, onerror=raise_error, followlinks=True):
            prefix = Path(directory).as_posix()
            file_paths.update(
                f"{prefix}/{name}"
                for name in names
                if name.lower().endswith(suffixes) and not name.startswith(".")
            )
    return sorted(file_paths)


def _compute_cache_key(file_paths: list[str]) -> str:
    """Hash the file signatures. ``st_ctime`` detects a copy that preserves ``st_mtime``."""
    signatures = [
        (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        for status in map(os.stat, file_paths)
    ]
    key_fields = (__version__, InstanceMetadata._fields, file_paths, signatures)
    return xxhash.xxh3_128_hexdigest(repr(key_fields).encode())
