"""Timeouts and retries of the HTTP client."""

import time
from collections import Counter

import pytest

from sktime_flare.datasets import (
    download_sharp,
    fetch_flares,
    fetch_harp_to_noaa,
    fetch_sharp,
    make_sharp_tables,
)
from sktime_flare.datasets._http import client
from tests.datasets.builders import (
    DAY,
    HOUR,
    RECENT_FLARES,
    TODAY,
)
from tests.datasets.servers import (
    FakeMirror,
)
from tests.support import serve_http

KEYWORDS, FLARES = make_sharp_tables(15, random_state=0)


def delay_headers(*_):
    time.sleep(0.3)
    return 500, {}, b""


def stream_body_slowly(*_):
    def generate_bytes():
        for _ in range(9999):
            time.sleep(0.01)
            yield b" "

    return 200, {}, generate_bytes()


@pytest.mark.parametrize("handler", [delay_headers, stream_body_slowly])
def test_request_times_out_when_server_is_slow(handler):
    with serve_http(handler) as url, pytest.raises(TimeoutError, match=r"within 0\.05 s"):
        fetch_sharp("2010-05-01", "2010-05-02", timeout=0.05, url=url)


def test_timeout_above_default_is_passed_to_requests(monkeypatch):
    timeouts = []
    original_get = client.requests.get

    def record_timeout(*args, **kwargs):
        timeouts.append(kwargs["timeout"])
        return original_get(*args, **kwargs)

    monkeypatch.setattr(client.requests, "get", record_timeout)
    with serve_http(FakeMirror(KEYWORDS, FLARES)) as url:
        fetch_harp_to_noaa(timeout=300, url=url)
    assert timeouts == [300]


def delay_response(body):
    time.sleep(0.6)
    return 200, {}, body


FAULTS = {
    "timeout": delay_response,
    "error status": lambda body: (503, {}, b"busy"),
    "truncated body": lambda body: (200, {"Content-Length": len(body)}, body[:-30]),
    "error page": lambda body: (200, {}, b"<html>Maintenance</html>"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_downloaded_files_are_identical_when_first_attempts_fail(fault, tmp_path):
    server = FakeMirror(KEYWORDS, FLARES)
    attempt_counts = Counter()

    def fail_first_attempt(path, query, headers):
        status, response_headers, body = server(path, query, headers)
        request_key = path, query.get("ds")
        attempt_counts[request_key] += 1
        is_selected = "events.txt" not in path or path.endswith(("01events.txt", "02events.txt"))
        if is_selected and attempt_counts[request_key] == 1:
            return FAULTS[fault](body)
        return status, response_headers, body

    start = KEYWORDS["T_REC"].min()
    period = start, start + HOUR
    with serve_http(server) as reliable_url, serve_http(fail_first_attempt) as faulty_url:
        expected = download_sharp(*period, tmp_path / "expected", url=reliable_url)
        actual = download_sharp(*period, tmp_path / "actual", url=faulty_url, timeout=0.5)
    assert [path.read_bytes() for path in actual] == [path.read_bytes() for path in expected]


def test_truncated_json_is_retried_with_exponential_backoff(monkeypatch):
    server = FakeMirror(KEYWORDS, RECENT_FLARES)
    delays = []
    monkeypatch.setattr(client, "INITIAL_BACKOFF_SECONDS", 0.5)
    monkeypatch.setattr("tenacity.nap.time.sleep", delays.append)

    def truncate_first_three_responses(*request):
        status, headers, body = server(*request)
        if len(server.request_paths) <= 3:
            body = body[: len(body) // 2]
        return status, headers, body

    with serve_http(truncate_first_three_responses) as url:
        flares = fetch_flares(TODAY - 9 * DAY, TODAY, url=url)
    assert len(flares) == (RECENT_FLARES["peak_time"] >= TODAY - 9 * DAY).sum()
    assert delays == [0.5, 1, 2]
