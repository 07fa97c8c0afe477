"""Downloads of SHARP keywords from a fake JSOC server."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.cli import main
from sktime_flare.datasets import fetch_harp_to_noaa, fetch_sharp, load_sharp, make_sharp_tables
from tests.datasets.builders import (
    DAY,
    FULL_COVERAGE,
    TODAY,
    make_keywords,
)
from tests.datasets.servers import FakeJsoc
from tests.support import serve_http

KEYWORDS, FLARES = make_sharp_tables(15, random_state=0)
MAY_1 = pd.Timestamp("2010-05-01")
HARP_MAP = b"HARPNUM NOAA_ARS\n1 11001\n2 11002\n"


def test_keywords_fetched_in_chunks_produce_identical_windows(tmp_path):
    server = FakeJsoc(KEYWORDS)
    period = "2010-05-01", "2010-07-10"
    output_path = tmp_path / "keywords.csv"
    with serve_http(server) as url:
        table = fetch_sharp(*period, url=url)
        assert server.requested_series == ["hmi.sharp_cea_720s"] * 14
        assert main(["fetch", "--sharp", *period, "--url", url, "--out", str(output_path)]) == 0
    expected_keywords = KEYWORDS[KEYWORDS["T_REC"] < "2011"]
    assert len(table) == len(expected_keywords)
    expected = load_sharp(expected_keywords, FLARES, **FULL_COVERAGE)
    for source in (table, output_path):
        np.testing.assert_array_equal(load_sharp(source, FLARES, **FULL_COVERAGE).X, expected.X)


@pytest.mark.parametrize(
    ("handler", "error_type", "message"),
    [
        (FakeJsoc(KEYWORDS), ValueError, "'Invalid KeyLink' for R_VALUE"),
        (FakeJsoc(KEYWORDS.assign(T_REC=pd.Timestamp("2001"))), ValueError, "no records"),
        (
            lambda *_: (200, {}, b'{"status": 1, "error": "no such series"}'),
            OSError,
            "no such series",
        ),
        (lambda *_: (200, {}, b"<html>"), OSError, "request to .* failed"),
        (lambda *_: (500, {}, b""), OSError, "request to .* failed"),
    ],
)
def test_fetch_sharp_raises_when_response_is_invalid(handler, error_type, message):
    with serve_http(handler) as url, pytest.raises(error_type, match=message):
        fetch_sharp("2010-05-01", "2010-07-10", channels=["R_VALUE"], url=url)


def test_recent_keywords_are_not_cached():
    time_shift = TODAY - 9 * DAY - KEYWORDS["T_REC"].max()
    recent_keywords = KEYWORDS.assign(T_REC=KEYWORDS["T_REC"] + time_shift)
    server = FakeJsoc(recent_keywords[:-10])
    period = TODAY - 12 * DAY, "2200-01-01"
    with serve_http(server) as url:
        n_initial_rows = len(fetch_sharp(*period, url=url))
        server.keywords = FakeJsoc(recent_keywords).keywords
        assert len(fetch_sharp(*period, url=url)) == n_initial_rows + 10
    assert len(server.requested_series) <= 8


@pytest.mark.parametrize("has_summary", [True, False])
def test_truncated_response_is_completed_by_bisection(has_summary):
    keywords = pd.concat([make_keywords(harp, n_rows=100, start=MAY_1) for harp in (1, 2)])
    server = FakeJsoc(keywords)
    server.max_records = 130

    def handle_request(path, query, headers):
        is_supported = has_summary or query["op"] == "rs_list"
        return server(path, query, headers) if is_supported else (500, {}, b"")

    if not has_summary:  # halves reveal a truncation only if each has some of the records
        server.keywords.loc[server.keywords["HARPNUM"] == 2, "T_REC"] += 3 * DAY
    with serve_http(handle_request) as url:
        table = fetch_sharp(MAY_1, MAY_1 + 5 * DAY, channels=["USFLUX"], url=url)
    columns = ["HARPNUM", "T_REC", "USFLUX"]
    assert (
        sorted(table[columns].to_numpy().tolist()) == server.keywords[columns].to_numpy().tolist()
    )


def test_empty_response_that_contradicts_record_count_is_an_error():
    server = FakeJsoc(make_keywords(start=MAY_1))
    server.max_records = 0
    with serve_http(server) as url, pytest.raises(OSError, match="returned 0 of the 5 records"):
        fetch_sharp(MAY_1, MAY_1 + DAY, channels=["USFLUX"], url=url)


@pytest.mark.parametrize("first_body", [[HARP_MAP[:-8]], HARP_MAP[:-3]], ids=["line end", "line"])
def test_truncated_harp_map_is_requested_again(first_body):
    bodies = iter([first_body])
    with serve_http(lambda *_: (200, {}, next(bodies, [HARP_MAP]))) as url:
        assert fetch_harp_to_noaa(url=url)["NOAA_ARS"].tolist() == ["11001", "11002"]
