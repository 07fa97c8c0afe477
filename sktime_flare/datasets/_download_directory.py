"""The files of a download directory, and the manifest that describes them."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from sktime_flare._utils.datetime_utils import DAY, Period, merge_periods, to_period
from sktime_flare._utils.file_io import PathLike, export_csv, lock_directory, write_atomically
from sktime_flare.datasets._http import CACHE_DIRECTORY_NAME
from sktime_flare.datasets.flares._noaa import FlareSourceName, fetch_flares
from sktime_flare.datasets.flares._updating import TIME_COLUMNS, update_flares
from sktime_flare.exceptions import DownloadWarning

DOWNLOAD_FILENAMES = {
    "keywords": "keywords.parquet",
    "sunspots": "sunspots.csv",
    "flares": "flares.csv",
    "harp_to_noaa": "harp_to_noaa.txt",
}
_MANIFEST_FILENAME = "fetched.json"
# The flare list must also cover the history of the first window and the horizon of the last.
_FLARE_MARGIN_BEFORE = 60 * DAY
_FLARE_MARGIN_AFTER = 14 * DAY


class DownloadDirectory:
    """The content of a directory, which ``open_download_directory`` has locked.

    ``names`` are the files to update beside the flare list, which keywords and sunspots share.
    The caller extends ``keyword_periods``, ``channels`` or ``sunspot_periods`` before it fetches
    the flares.

    The manifest is written first, with the checksums of both the new and the existing files. So it
    describes the directory after any number of failed writes.
    """

    def __init__(self, directory: Path, names: list[str], fetch_options: dict[str, Any]) -> None:
        self._directory = directory
        self.fetch_options: dict[str, Any] = {
            **fetch_options,
            "folder": directory / CACHE_DIRECTORY_NAME,
        }
        self._paths = {name: directory / filename for name, filename in DOWNLOAD_FILENAMES.items()}
        manifest = _read_manifest(directory / _MANIFEST_FILENAME)
        self.keyword_periods = [to_period(*period) for period in manifest["periods"]]
        self.sunspot_periods = [to_period(*period) for period in manifest["sunspot_periods"]]
        self.channels: list[str] = manifest["channels"]
        self._checksums: dict[str, str] = {}
        for name, path in self._paths.items():
            checksum = xxhash.xxh3_128_hexdigest(path.read_bytes()) if path.exists() else None
            if checksum in manifest["sums"]:
                self._checksums[name] = checksum  # type: ignore[assignment]
            elif checksum and name in (*names, "flares"):
                raise ValueError(
                    f"{path} was not written by a previous download, or has been modified. "
                    "Move the file, or use another output directory."
                )
        self._recorded_source = manifest["flare_sources"].get(self._checksums.get("flares"))
        self._stored_source: FlareSourceName | None = None
        if "flares" in self._checksums:
            # Format 1 has no `flare_sources`, and its flares are NCEI's.
            self._stored_source = self._recorded_source or "ncei"

    def find_path(self, name: str) -> Path | None:
        """Return the path of a file from a previous download, or None."""
        return self._paths[name] if name in self._checksums else None

    def select_flare_source(self, requested_source: FlareSourceName | None) -> FlareSourceName:
        if requested_source is None and self._stored_source and not self._recorded_source:
            warnings.warn(
                f"{self._directory} retains NCEI's flare report, which lacks many regions and "
                "differs from the list of live forecasts. To replace it with SWPC's reports, pass "
                "flare_source='swpc'.",
                DownloadWarning,
                stacklevel=3,
            )
        return requested_source or self._stored_source or "swpc"

    def fetch_flares(self, flare_source: FlareSourceName) -> pd.DataFrame:
        """Download the flares of all periods, and add the stored flares that the server omits."""
        periods = merge_periods([*self.keyword_periods, *self.sunspot_periods])
        start, end = periods[0][0] - _FLARE_MARGIN_BEFORE, periods[-1][1] + _FLARE_MARGIN_AFTER
        flares = fetch_flares(start, end, flare_source=flare_source, **self.fetch_options)
        if self._stored_source == flare_source:
            stored = pd.read_csv(self._paths["flares"], dtype={"goes_class": "str"})
            stored = stored.astype(dict.fromkeys(TIME_COLUMNS, "datetime64[s]"))
            flares, n_retained = update_flares(stored, flares)
            warn_about_retained_rows(n_retained, "flares")
        return flares

    def write(
        self, flares: pd.DataFrame, flare_source: FlareSourceName, contents: dict[str, bytes]
    ) -> list[Path]:
        """Replace the files, and return their paths in the order of ``DOWNLOAD_FILENAMES``."""
        # The flares are first, so that a failed write leaves no region without its flares.
        contents = {"flares": export_csv(flares).encode(), **contents}
        checksums = {name: xxhash.xxh3_128_hexdigest(contents[name]) for name in contents}
        flare_sources = {}
        if self._stored_source is not None:
            flare_sources[self._checksums["flares"]] = self._stored_source
        flare_sources[checksums["flares"]] = flare_source
        manifest = {
            "periods": _format_periods(self.keyword_periods),
            "sunspot_periods": _format_periods(self.sunspot_periods),
            "channels": self.channels,
            "sums": [*checksums.values(), *self._checksums.values()],
            "flare_sources": flare_sources,
        }
        if self._stored_source not in (None, flare_source):
            backup_name = f"flares-{self._stored_source}.csv"
            backup_path = self._directory / CACHE_DIRECTORY_NAME / backup_name
            write_atomically(backup_path, self._paths["flares"].read_bytes())
        write_atomically(self._directory / _MANIFEST_FILENAME, json.dumps(manifest).encode())
        for name, content in contents.items():
            write_atomically(self._paths[name], content)
        return [path for name, path in self._paths.items() if name in contents]


@contextmanager
def open_download_directory(
    folder: PathLike, names: list[str], *, timeout: float, progress: bool, url: str | None
) -> Iterator[DownloadDirectory]:
    """Lock and read a directory. Its ``fetch_options`` are the arguments of a ``fetch_*`` call."""
    directory = Path(folder).expanduser()
    with lock_directory(directory, progress):
        yield DownloadDirectory(
            directory, names, {"timeout": timeout, "progress": progress, "url": url}
        )


def warn_about_retained_rows(n_rows: int, description: str) -> None:
    if n_rows:
        warnings.warn(
            f"Retained {n_rows:,} stored {description} that the server no longer returns.",
            DownloadWarning,
            stacklevel=4,
        )


def _format_periods(periods: list[Period]) -> list[list[str]]:
    return np.array(periods).astype(str).tolist()


def _read_manifest(path: Path) -> dict[str, Any]:
    """Return the manifest of previous downloads, or an empty one if it is missing or corrupt."""
    manifest: dict[str, Any] = {
        "periods": [],
        "sunspot_periods": [],
        "channels": [],
        "sums": [],
        "flare_sources": {},
    }
    with suppress(FileNotFoundError, ValueError, TypeError):
        manifest |= json.loads(path.read_bytes())
    return manifest
