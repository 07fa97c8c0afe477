"""Write a report to a directory, and back up the files that it would overwrite."""

import re
import tempfile
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from sktime_flare._utils.file_io import PathLike, write_atomically
from sktime_flare.exceptions import StorageWarning

REPORT_FILENAME = "report.html"
_FINISH_TIME_PATTERN = re.compile(rb"<th>Finished</th><td>[\d: -]*UTC")


def write_with_backup(
    output_directory: PathLike, files: Mapping[str, bytes], reserved_names: Sequence[str]
) -> Path:
    """Write ``files``, which maps names to contents, and return the path of the HTML page.

    ``reserved_names`` lists every file that this type of report can have, with its main table
    first. If that table changes, all existing files with those names are moved to a subdirectory
    of ``earlier``. Otherwise, only those whose content changes are moved.
    """
    directory = Path(output_directory).expanduser()
    existing_names = [name for name in reserved_names if (directory / name).exists()]
    changed_names = [
        name
        for name in existing_names
        if name in files and not _has_content(directory / name, files[name])
    ]
    if changed_names:
        has_table_changed = reserved_names[0] in changed_names
        backup_directory = _move_to_backup(
            directory, existing_names if has_table_changed else changed_names
        )
        warnings.warn(
            f"{directory} contained other results or files with the same names; they were moved "
            f"to {backup_directory}.",
            StorageWarning,
            stacklevel=3,
        )
    for name, content in files.items():
        write_atomically(directory / name, content)
    return directory / REPORT_FILENAME


def _move_to_backup(directory: Path, names: Sequence[str]) -> Path:
    """Move the files ``names`` to a new subdirectory of ``earlier``, and return its path."""
    backup_root = directory / "earlier"
    backup_root.mkdir(exist_ok=True)
    timestamp = time.strftime("%Y-%m-%d-%H%M%S-")
    backup_directory = Path(tempfile.mkdtemp(prefix=timestamp, dir=backup_root))
    for name in names:
        (directory / name).rename(backup_directory / name)
    return backup_directory


def _has_content(path: Path, content: bytes) -> bool:
    """Compare contents without the finish time, which changes when a cached run is repeated."""
    if not path.is_file():
        return False
    existing_content = _FINISH_TIME_PATTERN.sub(b"", path.read_bytes())
    return existing_content == _FINISH_TIME_PATTERN.sub(b"", content)
