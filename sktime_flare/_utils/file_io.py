"""Write files atomically, so that a reader sees either the old or the new content."""

import os
import re
import stat
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pandas as pd

PathLike = str | os.PathLike[str]
_TEMPORARY_NAME = re.compile(r"\.[0-9a-f]{32}\.partial")
_LOCK_FILENAME = ".sktime-flare.lock"


@contextmanager
def open_atomically(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces ``path`` only if the block succeeds."""
    target = Path(path).expanduser()
    if target.is_fifo() or target.is_char_device():  # such as /dev/stdout, which has no content
        with target.open("wb") as device:
            yield device
        return
    target = target.resolve()  # replace the target of a symbolic link, not the link
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_orphaned_files(target.parent)
    temporary_path, file = _create_temporary_file(target.parent)
    try:
        with file:
            if target.is_file():
                _copy_permissions(target, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":  # Windows cannot rename an open file
                file.close()
            temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def _create_temporary_file(directory: Path) -> tuple[Path, BinaryIO]:
    """Create a file that is locked until it is closed, or its process terminates."""
    import filelock

    while True:
        path = directory / f".{uuid.uuid4().hex}.partial"
        file = path.open("xb")
        with suppress(OSError):  # the file system may not support locks
            filelock.lock_descriptor(file.fileno())
        if path.exists():
            return path, file
        file.close()  # another writer removed it before it was locked


def _remove_orphaned_files(directory: Path) -> None:
    """Remove the temporary files that no writer has locked, which killed processes leave."""
    import filelock

    for path in directory.glob(".*.partial"):
        if not (_TEMPORARY_NAME.fullmatch(path.name) and path.is_file()):
            continue
        with suppress(OSError), path.open("r+b") as file:
            if filelock.lock_descriptor(file.fileno(), blocking=False):
                if sys.platform == "win32":  # Windows cannot remove an open file
                    file.close()
                path.unlink()


@contextmanager
def lock_directory(directory: Path, show_progress: bool) -> Iterator[None]:
    """Create ``directory``, and wait for an exclusive lock on it, which ends with the process."""
    import filelock

    directory.mkdir(parents=True, exist_ok=True)
    lock_path = directory / _LOCK_FILENAME
    lock = filelock.FileLock(lock_path)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        if show_progress:
            print(f"Waiting for another process that writes to {directory}.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # a waiting FileLock detects the removal, and creates a new file
            lock_path.unlink()
        lock.release()


def _copy_permissions(source: Path, destination: Path) -> None:
    source_status = source.stat()
    with suppress(OSError, AttributeError):  # chown needs privileges, and Windows lacks it
        os.chown(destination, -1, source_status.st_gid)
        os.chown(destination, source_status.st_uid, -1)
    destination.chmod(stat.S_IMODE(source_status.st_mode))


def write_atomically(path: PathLike, content: bytes) -> None:
    with open_atomically(path) as file:
        file.write(content)


def append_lines(path: Path, content: bytes) -> None:
    """Append ``content`` on a new line. Concurrent calls are serialised; a failed one is undone."""
    import filelock

    if path.exists() and not path.is_file():  # a pipe or a device
        write_atomically(path, content)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b", buffering=0) as file:
        with suppress(OSError):  # the file system may not support locks
            filelock.lock_descriptor(file.fileno())
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 1))
        if file.read(1) not in (b"", b"\n"):
            content = b"\n" + content
        try:
            while content:
                content = content[file.write(content) :]
            os.fsync(file.fileno())
        except BaseException:
            file.truncate(size)
            raise


def export_text(text: str, path: PathLike | None) -> str:
    """Return ``text``, and write it to ``path`` unless that is None."""
    if path is not None:
        write_atomically(path, text.encode())
    return text


def export_csv(table: pd.DataFrame, path: PathLike | None = None) -> str:
    """Return ``table`` as CSV without its index, and write it to ``path`` unless that is None."""
    text = table.to_csv(index=False, lineterminator="\n", date_format="%Y-%m-%d %H:%M:%S")
    return export_text(text, path)


def escape_formula(text: str) -> str:
    """Prefix ``'`` to text that a spreadsheet would evaluate as a formula."""
    return re.sub(r"^(?=\s*[=+\-@])", "'", text)
