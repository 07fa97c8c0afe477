"""Download SWAN-SF from Harvard Dataverse."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sktime_flare._utils.cache import get_cache_directory
from sktime_flare._utils.file_io import PathLike, lock_directory, write_atomically
from sktime_flare.datasets import _http
from sktime_flare.datasets._dataset import FlareDataset
from sktime_flare.datasets.sharp._jsoc import (
    HARP_MAP_FILENAME,
    HARP_MAP_URL,
    fetch_harp_to_noaa,
    serialise_harp_map,
)
from sktime_flare.datasets.swansf._load import load_swansf
from sktime_flare.exceptions import DownloadWarning

DATAVERSE_URL = "https://dataverse.harvard.edu"
_DOI = "10.7910/DVN/EBCFKM"
_PARTITIONS = (1, 2, 3, 4, 5)


def download_swansf(
    partitions: Sequence[int] = _PARTITIONS,
    *,
    folder: PathLike | None = None,
    progress: bool = True,
    url: str = DATAVERSE_URL,
) -> list[Path]:
    """Download the SWAN-SF archives (5.7 GB in total) unless cached, and return their paths.

    An interrupted download is resumed, and an archive is renamed to its final name only after it
    matches Dataverse's checksum. JSOC's HARP-to-NOAA map is saved in the same directory, where
    ``load_swansf`` finds it.

    Parameters
    ----------
    partitions : sequence of int
    folder : path, optional
        The download directory. By default ``swansf`` in ``SKTIME_FLARE_CACHE`` or in the user's
        cache directory.
    progress : bool, default=True
    url : str
        The Dataverse server. A mirror must also serve the map, under JSOC's path.
    """
    if not partitions or not set(partitions) <= set(_PARTITIONS):
        raise ValueError(
            f"partitions must be a non-empty subset of {_PARTITIONS}, got {partitions!r}."
        )
    directory = get_cache_directory() / "swansf" if folder is None else Path(folder).expanduser()
    filenames = [f"partition{partition}_instances.tar.gz" for partition in partitions]
    try:
        _download_missing_archives(filenames, directory, url, progress)
    except (OSError, ValueError, KeyError) as error:
        raise OSError(
            f"Could not download SWAN-SF from {url} ({type(error).__name__}: {error}). "
            f"Retry to resume the download. To download manually, save {', '.join(filenames)} "
            f"from https://doi.org/{_DOI} in a directory, and load SWAN-SF from that directory."
        ) from error
    _download_harp_map(directory / HARP_MAP_FILENAME, None if url == DATAVERSE_URL else url)
    return [directory / filename for filename in filenames]


def fetch_swansf(
    partitions: Sequence[int] = _PARTITIONS,
    *,
    folder: PathLike | None = None,
    progress: bool = True,
    url: str = DATAVERSE_URL,
    **options: Any,
) -> FlareDataset:
    """Download SWAN-SF unless cached, and load it.

    Parameters
    ----------
    partitions, folder, progress, url
        As in ``download_swansf``.
    **options
        Passed to ``load_swansf``, such as ``channels``.
    """
    archive_paths = download_swansf(partitions, folder=folder, progress=progress, url=url)
    return load_swansf(archive_paths, **options)


def _download_missing_archives(
    filenames: list[str], directory: Path, url: str, show_progress: bool
) -> None:
    # The manifest is cached, so that verifying a complete download needs no network access.
    manifest_path = directory / "checksums.json"
    manifest = json.loads(manifest_path.read_bytes()) if manifest_path.exists() else {}
    missing_filenames = [
        filename
        for filename in filenames
        if filename not in manifest
        or not _http.matches_checksum(directory / filename, manifest[filename]["checksum"])
    ]
    if not missing_filenames:
        return
    manifest |= _http.fetch_url(
        f"{url}/api/datasets/:persistentId/", _parse_manifest, {"persistentId": f"doi:{_DOI}"}
    )
    with lock_directory(directory, show_progress):  # two processes would append to one file
        write_atomically(manifest_path, json.dumps(manifest).encode())
        for filename in missing_filenames:
            entry = manifest[filename]
            file_url = f"{url}/api/access/datafile/{entry['id']}"
            _http.download_file(
                file_url, directory / filename, entry["size"], entry["checksum"], show_progress
            )


def _parse_manifest(response: bytes) -> dict[str, dict[str, Any]]:
    """Return the ID, size and checksum of the dataset's files, by file name."""
    manifest = {}
    for entry in json.loads(response)["data"]["latestVersion"]["files"]:
        data_file = entry["dataFile"]
        checksum = data_file["checksum"]
        algorithm = checksum["type"].lower().replace("-", "")
        manifest[data_file["filename"]] = {
            "id": data_file["id"],
            "size": data_file["filesize"],
            "checksum": f"{algorithm}:{checksum['value']}",
        }
    return manifest


def _download_harp_map(path: Path, mirror_url: str | None) -> None:
    try:
        if not path.exists():
            write_atomically(path, serialise_harp_map(fetch_harp_to_noaa(url=mirror_url)))
    except OSError as error:
        warnings.warn(
            "Downloaded SWAN-SF without the map from HARPs to NOAA regions, so HARPs are grouped "
            f"only by shared flares. {error} Retry later, or save {HARP_MAP_URL} as {path}.",
            DownloadWarning,
            stacklevel=3,
        )
