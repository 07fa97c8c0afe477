"""Atomic writes, their temporary files, and directory locks."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from sktime_flare._utils.file_io import lock_directory, open_atomically, write_atomically
from tests.support import ROOT

INTERRUPTED_WRITER = """
import sys
from pathlib import Path
from sktime_flare._utils.file_io import lock_directory, open_atomically
path = Path(sys.argv[1])
with lock_directory(path.parent, False), open_atomically(path):
    print("writing", flush=True)
    sys.stdin.read()
"""


def test_next_writer_removes_temporary_file_and_lock_of_killed_process(tmp_path):
    (tmp_path / ".user.partial").touch()
    command = [sys.executable, "-c", INTERRUPTED_WRITER, tmp_path / "first"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT
    ) as child:
        assert child.stdout.readline().strip() == b"writing"
        write_atomically(tmp_path / "second", b"")
        assert len(list(tmp_path.glob(".*.partial"))) == 2  # the process is still running
        child.kill()
    with lock_directory(tmp_path, show_progress=False):
        write_atomically(tmp_path / "second", b"")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".user.partial", "second"]


def test_nested_write_retains_outer_temporary_file(tmp_path):
    with open_atomically(tmp_path / "outer") as file:
        write_atomically(tmp_path / "inner", b"")
        file.write(b"content")
    assert (tmp_path / "outer").read_bytes() == b"content"


def test_directory_lock_is_exclusive(tmp_path):
    counter_path = tmp_path / "counter"
    counter_path.write_text("0")

    def increment_counter(_):
        with lock_directory(tmp_path, show_progress=False):
            count = int(counter_path.read_text())
            time.sleep(0.002)
            counter_path.write_text(str(count + 1))

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(increment_counter, range(40)))
    assert counter_path.read_text() == "40"
