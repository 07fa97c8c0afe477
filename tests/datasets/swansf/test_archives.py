"""Tests of ``load_swansf`` on corrupt and oversized archives."""

import gzip
import tarfile
import tracemalloc

import pytest

from sktime_flare.datasets import load_swansf
from tests.datasets.archives import make_instance_files, pack_archive
from tests.support import corrupt_bytes

FILES = make_instance_files()
MEMBER_NAMES = list(FILES)


def corrupt_member_header(archive):
    name = MEMBER_NAMES[9].encode()
    return gzip.compress(gzip.decompress(archive).replace(name, b"x" * len(name)), 1)


@pytest.fixture
def archive_path(tmp_path):
    return tmp_path / "instances.tar.gz"


@pytest.mark.parametrize(
    "corrupt_archive",
    [
        lambda archive: archive[: len(archive) // 2],
        lambda archive: archive[:-4],
        lambda archive: b"<html>Forbidden</html>",
        lambda archive: gzip.compress(gzip.decompress(archive).rstrip(b"\0"), 1),
        corrupt_member_header,
    ],
    ids=["truncated", "truncated gzip trailer", "error page", "no end marker", "member header"],
)
def test_load_swansf_names_corrupt_archive_in_error(corrupt_archive, archive_path):
    archive_path.write_bytes(corrupt_archive(pack_archive(FILES)))
    with pytest.raises(ValueError, match=r"instances\.tar\.gz is truncated or corrupt"):
        load_swansf(archive_path, skip_damaged=True)


@pytest.mark.parametrize(
    "member_type", [tarfile.REGTYPE, tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME]
)
def test_load_swansf_rejects_oversized_member_before_reading_it(member_type, archive_path):
    member = tarfile.TarInfo(MEMBER_NAMES[0])
    member.size = 2**32
    member.type = member_type
    archive_path.write_bytes(gzip.compress(member.tobuf()) + gzip.compress(bytes(2**24)) * 256)
    tracemalloc.start()
    with pytest.raises(ValueError, match="too large"):
        load_swansf(archive_path)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 50e6


@pytest.mark.parametrize("corrupt_layer", ["gzip", "tar"])
def test_fuzzed_archive_loads_completely_or_is_named_in_error(corrupt_layer, archive_path, rng):
    files = {name: FILES[name] for name in MEMBER_NAMES[:3]}
    for _ in range(200):
        archive = pack_archive(files)
        if corrupt_layer == "tar":
            archive_path.write_bytes(gzip.compress(corrupt_bytes(gzip.decompress(archive), rng), 1))
        else:
            archive_path.write_bytes(corrupt_bytes(archive, rng))
        try:
            data = load_swansf(archive_path, cache=False)
        except ValueError as error:
            assert archive_path.name in str(error)
        else:
            assert len(data) == 3
