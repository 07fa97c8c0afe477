"""Stream the members of a .tar.gz file without extracting it to disk."""

import io
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

from isal import igzip, isal_zlib

_DECOMPRESSION_ERROR: Any = isal_zlib.error
_MAX_MEMBER_BYTES = 4 * 2**20  # an instance has about 40 kB


def check_member_size(name: str, n_bytes: int) -> None:
    if not 0 <= n_bytes <= _MAX_MEMBER_BYTES:
        raise ValueError(
            f"{name} is too large: {n_bytes:,} bytes, and the maximum for one instance is "
            f"{_MAX_MEMBER_BYTES // 2**20} MiB."
        )


class _SizeLimitedReader:
    """Limits the bytes that tarfile reads per member, since it loads extended headers in full."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.n_bytes_read = 0
        self.seek = stream.seek
        self.tell = stream.tell

    def read(self, size: int) -> bytes:
        self.n_bytes_read += size if size >= 0 else _MAX_MEMBER_BYTES + 1
        check_member_size("a header", self.n_bytes_read)
        return self._stream.read(size)


def iter_archive_members(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of every regular file in the archive ``path``."""
    location = "its start"
    try:
        # Large reads decompress without the GIL, so that other threads can run concurrently.
        with io.BufferedReader(igzip.open(path), 2**20) as stream:
            header_reader = _SizeLimitedReader(stream)
            with tarfile.open(fileobj=cast(Any, header_reader), mode="r:") as archive:
                while member := archive.next():
                    archive.members.clear()  # type: ignore[attr-defined]
                    location = member.name
                    header_reader.n_bytes_read = 0
                    check_member_size(member.name, member.size)
                    if member.isfile():
                        yield member.name, stream.read(member.size)
                    elif not member.isdir():
                        raise ValueError(f"{member.name} is a link or a device, not a file.")
                _check_end_of_archive(stream)
    except (tarfile.TarError, EOFError, igzip.BadGzipFile, _DECOMPRESSION_ERROR) as error:
        raise ValueError(
            f"{path} is truncated or corrupt near {location}: {error}. Download it again."
        ) from error
    except ValueError as error:
        raise ValueError(
            f"In {path}, {error} If this archive is not part of SWAN-SF, pass the SWAN-SF "
            "archives individually."
        ) from error


def _check_end_of_archive(stream: IO[bytes]) -> None:
    """Raise an error unless the remainder of ``stream`` is zero padding.

    tarfile treats a corrupt header as the end of the archive, and gzip verifies its checksum only
    at the end of the stream.
    """
    padding = stream.read(_MAX_MEMBER_BYTES)
    if not padding or padding.strip(b"\0") or stream.read(1):
        raise tarfile.ReadError("the end-of-archive marker is missing or invalid")
