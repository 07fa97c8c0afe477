"""Read SWPC's daily text reports from files, directories and yearly archives."""

import gzip
import io
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from sktime_flare.datasets._tables import open_text

PREFIX_LENGTH = 1024  # the number of characters from which a file's format is detected
_MAX_REPORT_BYTES = 2**20  # the largest real report has about 30 kB
_MAX_ARCHIVE_BYTES = 2**26  # after decompression; the event reports of 1998 have about 1 MB
_ARCHIVE_ERRORS = tarfile.TarError, zipfile.BadZipFile, EOFError, gzip.BadGzipFile, zlib.error


@dataclass(frozen=True)
class ReportFiles:
    """The files of one product, named like ``20140417SRS.txt`` and ``2014_SRS.tar.gz``."""

    product: str

    def has_report_name(self, path: Path) -> bool:
        """Return whether ``path`` is named like a daily report, or like any archive."""
        return is_archive(path) or bool(re.fullmatch(rf"(?i)\d*{self.product}\.txt", path.name))

    def find_files(self, directory: Path) -> list[Path]:
        """Return the daily reports and yearly archives in ``directory`` and its subdirectories."""
        paths = sorted(
            path
            for path in directory.rglob("[!.]*")
            if self._is_report(path.name)
            or (is_archive(path) and self.product.lower() in path.name.lower())
        )
        if not paths:
            raise ValueError(
                f"{directory} contains no SWPC reports named like 20260417{self.product}.txt or "
                f"2014_{self.product}.tar.gz."
            )
        return paths

    def iter_texts(self, path: Path) -> Iterator[tuple[str, str]]:
        """Yield the name and text of the report in ``path``, or of each report in an archive."""
        if not is_archive(path):
            _check_report_size(str(path), path.stat().st_size)
            yield path.name, read_text(path, _MAX_REPORT_BYTES)
            return
        iter_members = _iter_zip_members if path.suffix.lower() == ".zip" else _iter_tar_members
        try:
            for member_name, body in iter_members(path):
                name = PurePosixPath(member_name).name
                if self._is_report(name):
                    _check_report_size(f"{member_name} in {path}", len(body))
                    yield name, body.decode(errors="replace")
        except _ARCHIVE_ERRORS as error:
            raise ValueError(
                f"{path} is truncated or corrupt: {error}. Download it again."
            ) from error

    def _is_report(self, name: str) -> bool:
        return not name.startswith(".") and name.lower().endswith(f"{self.product.lower()}.txt")


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".tar.gz", ".tgz", ".tar", ".zip"))


def to_path(source: Any) -> Path | None:
    """Return ``source`` as a path, or None if it is a table in memory."""
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def read_text(path: Path, max_length: int) -> str:
    with open_text(path.open("rb")) as file:
        return file.read(max_length)


def _iter_tar_members(path: Path) -> Iterator[tuple[str, bytes]]:
    with path.open("rb") if path.suffix.lower() == ".tar" else gzip.open(path) as stream:
        content = stream.read(_MAX_ARCHIVE_BYTES + 1)
    _check_archive_size(path, len(content))
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
        for member in archive:
            if member.isfile():
                yield member.name, content[member.offset_data : member.offset_data + member.size]


def _iter_zip_members(path: Path) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(path) as archive:
        _check_archive_size(path, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            yield member.filename, archive.read(member)


def _check_archive_size(path: Path, n_bytes: int) -> None:
    if n_bytes > _MAX_ARCHIVE_BYTES:
        raise ValueError(
            f"{path} exceeds {_MAX_ARCHIVE_BYTES >> 20} MiB when decompressed, which is the "
            "limit for a yearly archive of SWPC reports."
        )


def _check_report_size(name: str, n_bytes: int) -> None:
    if n_bytes > _MAX_REPORT_BYTES:
        raise ValueError(
            f"{name} has {n_bytes:,} bytes; the limit for a daily SWPC report is 1 MiB."
        )
