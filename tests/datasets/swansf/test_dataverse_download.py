"""Downloads of SWAN-SF from a fake Dataverse server."""

import pytest

from sktime_flare.cli import main
from sktime_flare.datasets import download_swansf, fetch_swansf, load_swansf
from sktime_flare.exceptions import DownloadWarning
from tests.datasets.archives import SWANSF_DATA, make_instance_files, pack_archive
from tests.datasets.servers import NOT_FOUND, FakeDataverse
from tests.support import serve_http

ARCHIVE = pack_archive(make_instance_files())


def test_archive_is_downloaded_again_only_when_corrupt(capsys):
    server = FakeDataverse(ARCHIVE)
    with serve_http(server) as url:
        assert len(fetch_swansf([1], url=url)) == len(SWANSF_DATA)
        assert "100%" in capsys.readouterr().err
        n_requests = len(server.request_paths)
        (path,) = download_swansf([1], url=url)
        assert len(server.request_paths) == n_requests
        path.write_bytes(b"corrupt")
        assert main(["fetch", "--partitions", "1", "--url", url]) == 0
    assert path.read_bytes() == ARCHIVE


@pytest.mark.parametrize(
    "response",
    [(200, {}, b"<html>Maintenance</html>"), (503, {}, b"busy"), (200, {}, ARCHIVE[::-1])],
    ids=["error page", "error status", "checksum mismatch"],
)
def test_download_writes_no_archive_when_response_is_invalid(response, tmp_path):
    server = FakeDataverse(ARCHIVE)
    server.download_response = response
    with (
        serve_http(server) as url,
        pytest.raises(OSError, match=r"manually, save partition1_instances\.tar\.gz from https"),
    ):
        download_swansf([1], folder=tmp_path, url=url)
    assert [path.name for path in tmp_path.iterdir()] == ["checksums.json"]


def test_truncated_download_resumes_within_and_across_calls(tmp_path):
    server = FakeDataverse(ARCHIVE)
    server.max_response_bytes = len(ARCHIVE) // 9  # more truncations than MAX_ATTEMPTS

    def fail_after_two_ranges(*request):
        return server(*request) if len(server.range_starts) < 2 else (503, {}, b"")

    with (
        serve_http(fail_after_two_ranges) as url,
        pytest.raises(OSError, match="resume the download"),
    ):
        download_swansf([1], folder=tmp_path, url=url)
    with serve_http(server) as url:
        (path,) = download_swansf([1], folder=tmp_path, url=url)
    assert server.range_starts == list(range(0, len(ARCHIVE), server.max_response_bytes))
    assert path.read_bytes() == ARCHIVE


def test_download_completes_when_server_omits_length_and_ignores_range(tmp_path):
    server = FakeDataverse(ARCHIVE)
    n_bytes = len(ARCHIVE) // 3
    bodies = iter([ARCHIVE[:n_bytes], b"<html>Maintenance", ARCHIVE[: 2 * n_bytes], ARCHIVE])

    def respond_without_headers(path, query, headers):
        return (200, {}, [next(bodies)]) if path == "/signed" else server(path, query, headers)

    with serve_http(respond_without_headers) as url:
        assert download_swansf([1], folder=tmp_path, url=url)[0].read_bytes() == ARCHIVE


def test_download_warns_when_harp_map_is_missing_and_adds_it_later(tmp_path):
    server = FakeDataverse(ARCHIVE)

    def omit_harp_map(path, query, headers):
        return NOT_FOUND if "harps" in path else server(path, query, headers)

    with serve_http(omit_harp_map) as url, pytest.warns(DownloadWarning, match="without the map"):
        assert 2 in fetch_swansf([1], folder=tmp_path, url=url).groups
    with serve_http(server) as url:
        download_swansf([1], folder=tmp_path, url=url)
    data = load_swansf(tmp_path)
    assert set(data.groups[data.meta["region"] <= 2]) == {1}


def test_download_raises_when_listing_is_error_page(tmp_path):
    with (
        serve_http(lambda *_: (200, {}, b"<html>")) as url,
        pytest.raises(OSError, match="download manually"),
    ):
        download_swansf(folder=tmp_path, url=url)
