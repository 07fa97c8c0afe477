"""Tests of ``load_swansf`` on valid archives and directories, and on corrupt instances."""

import os
import re
import tarfile

import numpy as np
import pandas as pd
import pytest

from sktime_flare.datasets import load_swansf
from sktime_flare.datasets.swansf import _batches
from sktime_flare.exceptions import DataQualityWarning
from tests.datasets.archives import (
    SWANSF_DATA,
    make_instance_files,
    pack_archive,
    write_instance_files,
)

FILES = make_instance_files()
FIRST_PATH, FIRST_CONTENT = next(iter(FILES.items()))


def assert_equals_source_data(actual):
    np.testing.assert_array_equal(actual.X, SWANSF_DATA.X[:, :5])
    np.testing.assert_array_equal(actual.y, SWANSF_DATA.y)
    pd.testing.assert_frame_equal(actual.meta, SWANSF_DATA.meta.drop(columns="flared_before"))


def convert_to_legacy_filename(path):
    pattern = r".*/(FQ|.)([\d.]*@?\d*)(?::Primary)?_ar(\d+)_s(.*)_e(.*)\.csv"
    return re.sub(pattern, r"lab[\1]\2_id[\3]_st[\4]_et[\5].csv", path).replace("FQ", "NF")


@pytest.fixture
def archive_path(tmp_path):
    return tmp_path / "instances.tar.gz"


@pytest.mark.parametrize(
    "tar_format", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT]
)
def test_load_swansf_reads_archive_with_long_paths_and_unrelated_files(tar_format, archive_path):
    prefix = "release_of_the_instances/with_a_long_name"
    files = {f"{prefix}/{path}": content for path, content in FILES.items()}
    unrelated_files = {"README.txt": b"hello", "partition1/FL/._x.csv": b"\0"}
    archive_path.write_bytes(pack_archive(files | unrelated_files, tar_format))
    assert_equals_source_data(load_swansf(archive_path.parent))
    assert list(archive_path.parent.iterdir()) == [archive_path]


@pytest.mark.parametrize(
    "rename_file",
    [
        str,
        lambda path: path.replace(":", "_"),
        lambda path: path.replace(":", "%3A"),
        lambda path: path.replace("Primary", "Secondary"),
        convert_to_legacy_filename,
    ],
)
def test_load_swansf_reads_directory_in_every_filename_format(rename_file, tmp_path):
    write_instance_files({rename_file(path): content for path, content in FILES.items()}, tmp_path)
    assert_equals_source_data(load_swansf(tmp_path))


def test_load_swansf_deduplicates_archive_and_extracted_copy(archive_path):
    archive_path.write_bytes(pack_archive(FILES))
    write_instance_files(FILES, archive_path.parent)
    assert_equals_source_data(load_swansf(archive_path.parent))


@pytest.mark.parametrize(
    "reformat_content",
    [
        lambda content: content.replace(b"\t", b","),
        lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"),
        lambda content: b"A title\n\n" + content.lower().rstrip(),
        lambda content: b"\n".join([content.splitlines()[0], *content.splitlines()[:0:-1]]),
    ],
    ids=["commas", "BOM and CRLF", "title and lower case", "reversed rows"],
)
def test_load_swansf_reads_instance_in_another_text_format(reformat_content, tmp_path):
    write_instance_files(FILES | {FIRST_PATH: reformat_content(FIRST_CONTENT)}, tmp_path)
    assert_equals_source_data(load_swansf(tmp_path))


def test_load_swansf_applies_channels_trusted_only_dtype_and_harp_map(archive_path):
    archive_path.write_bytes(pack_archive(FILES))
    data = load_swansf(
        archive_path,
        channels=["totpot"],
        trusted_only=True,
        dtype="float32",
        harp_to_noaa={1: [11001], 2: [11001]},
    )
    assert np.isnan(data.X[:, 0, 0]).all()
    np.testing.assert_array_equal(data.X[:, 0, 1:], SWANSF_DATA.X[:, 5, 1:].astype(np.float32))
    assert 2 not in data.groups
    with pytest.raises(ValueError, match=r"no column R_VALUE. Available columns: .*TOTPOT"):
        load_swansf(archive_path, channels=["R_VALUE"])


@pytest.mark.parametrize(
    "corrupt_content",
    [
        lambda content: b"",
        lambda content: content[:-40],
        lambda content: content[: content.rindex(b"\n", 0, -1)],
        lambda content: content.replace(b"e+", b"x", 9),
    ],
    ids=["empty", "truncated row", "missing row", "invalid numbers"],
)
def test_load_swansf_names_corrupt_instance_in_error_or_warning(corrupt_content, archive_path):
    archive_path.write_bytes(pack_archive(FILES | {FIRST_PATH: corrupt_content(FIRST_CONTENT)}))
    with pytest.raises(ValueError, match=re.escape(FIRST_PATH)):
        load_swansf(archive_path)
    with pytest.warns(DataQualityWarning, match=re.escape(FIRST_PATH)):
        assert len(load_swansf(archive_path, skip_damaged=True)) == len(SWANSF_DATA) - 1


def test_load_swansf_raises_for_invalid_instance_filename(tmp_path):
    write_instance_files(FILES | {"partition1/FL/copy.csv": FIRST_CONTENT}, tmp_path)
    with pytest.raises(ValueError, match=r"copy\.csv does not match the file name format"):
        load_swansf(tmp_path)


def test_load_swansf_uses_cache_until_file_changes(archive_path, monkeypatch):
    opened_paths = []
    iter_archive_members = _batches.iter_archive_members

    def record_open(path):
        opened_paths.append(path)
        return iter_archive_members(path)

    monkeypatch.setattr(_batches, "iter_archive_members", record_open)
    archive_path.write_bytes(pack_archive(FILES))
    load_swansf(archive_path).X[:] = 0
    assert_equals_source_data(load_swansf(archive_path))
    assert len(opened_paths) == 1
    original_status = archive_path.stat()
    archive_path.write_bytes(pack_archive({FIRST_PATH: FIRST_CONTENT}))
    os.utime(archive_path, ns=(original_status.st_atime_ns, original_status.st_mtime_ns))
    assert len(load_swansf(archive_path)) == 1


def test_load_swansf_raises_for_empty_or_missing_directory(tmp_path):
    with pytest.raises(ValueError, match="Found no SWAN-SF instances"):
        load_swansf(tmp_path)
    with pytest.raises(FileNotFoundError, match="nonexistent"):
        load_swansf(tmp_path / "nonexistent")


def test_load_swansf_groups_harps_that_share_flare_number(tmp_path):
    harps = SWANSF_DATA.meta["region"][SWANSF_DATA.y == 1].unique()[:2]
    pattern = rf"/FL/[^@]*@\d+(.*_ar({harps[0]}|{harps[1]})_)"
    files = {re.sub(pattern, r"/FL/M1.0@99999\1", path): content for path, content in FILES.items()}
    data = load_swansf(write_instance_files(files, tmp_path))
    np.testing.assert_array_equal(data.groups, data.meta["region"].replace(harps[1], harps[0]))


def test_load_swansf_labels_c7_positive_on_current_scale(tmp_path):
    paths = [re.sub(r"[^/]*_ar", f"{label}@1:Primary_ar", FIRST_PATH) for label in ("C6.9", "C7.0")]
    write_instance_files(dict.fromkeys(paths, FIRST_CONTENT), tmp_path)
    data = load_swansf(tmp_path, goes_scale="current")
    assert data.meta["flare_class"].tolist() == ["C9.8", "M1.0"]
    assert data.y.tolist() == [0, 1]
