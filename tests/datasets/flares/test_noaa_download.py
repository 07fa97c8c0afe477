"""Downloads of flare lists from a fake NOAA server."""

import pandas as pd
import pytest

from sktime_flare.datasets import fetch_flares, load_flares
from sktime_flare.exceptions import DownloadWarning
from tests.datasets.builders import (
    DAY,
    RECENT_FLARES,
    TODAY,
    make_flares,
    make_keywords,
)
from tests.datasets.servers import NOT_FOUND, FakeMirror
from tests.support import serve_http


def test_fetch_flares_merges_event_reports_and_live_feed():
    start = TODAY - 70 * DAY
    with serve_http(FakeMirror(make_keywords(), RECENT_FLARES)) as url:
        actual = fetch_flares(start, TODAY, url=url)
    expected = load_flares(RECENT_FLARES[RECENT_FLARES["peak_time"] >= start])
    pd.testing.assert_frame_equal(actual, expected)


PEAKS = pd.date_range("2014-10-01 12:00", "2014-10-31 12:00")
OCTOBER_FLARES = make_flares(*[("M1.0", peak, 12192) for peak in PEAKS])
FAULTS = {
    "missing": lambda body: NOT_FOUND,
    "error status": lambda body: (500, {}, b""),
    "empty": lambda body: (200, {}, b""),
    "truncated within a line": lambda body: (200, {}, body[:-20]),
    "truncated after the header": lambda body: (200, {}, body.partition(b"\n\n")[0] + b"\n"),
    "another day": lambda body: (200, {}, body.replace(b"2014 10 15", b"2014 10 16")),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_invalid_event_report_costs_only_its_day_and_is_not_cached(fault):
    server = FakeMirror(make_keywords(), OCTOBER_FLARES)

    def corrupt_one_report(path, query, headers):
        response = server(path, query, headers)
        return FAULTS[fault](response[2]) if is_faulty and "20141015" in path else response

    with serve_http(corrupt_one_report) as url:
        is_faulty = True
        with pytest.warns(DownloadWarning, match="2014-10-15"):
            flares = fetch_flares("2014-10-13", "2014-10-18", url=url)
        assert flares["peak_time"].dt.day.tolist() == [13, 14, 16, 17]
        assert set(flares["missing_days"]) == {"2014-10-15T00:00:00/2014-10-16T00:00:00"}
        is_faulty = False
        server.request_paths.clear()
        flares = fetch_flares("2014-10-13", "2014-10-18", url=url)
    assert flares["peak_time"].dt.day.tolist() == [13, 14, 15, 16, 17]
    assert set(flares["goes_scale"]) == {"legacy"}
    assert "missing_days" not in flares
    assert len(server.request_paths) == 1


def test_outage_aborts_download_and_completed_months_are_cached():
    server = FakeMirror(make_keywords(), OCTOBER_FLARES)

    def fail_after_october(path, query, headers):
        return server(path, query, headers) if "/2014/10/" in path else (503, {}, b"")

    with serve_http(fail_after_october) as url:
        with pytest.raises(OSError, match=r"503 .* Retry later"):
            fetch_flares("2014-10-29", "2024-01-01", url=url)
        server.request_paths.clear()
        assert len(fetch_flares("2014-10-29", "2014-11-01", url=url)) == 3
    assert server.request_paths == []


def test_flare_that_starts_before_period_and_peaks_within_it_is_included():
    flares = make_flares(("X1.0", pd.Timestamp("2014-10-15 00:05"), 12192))
    with serve_http(FakeMirror(make_keywords(), flares)) as url:
        actual = fetch_flares("2014-10-15", "2014-10-16", url=url)
    assert actual["start_time"].tolist() == [pd.Timestamp("2014-10-14 23:55")]
