"""Incremental downloads into an output directory."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.cli import main
from sktime_flare.datasets import download_sharp, load_sharp, make_sharp_tables
from tests.datasets.builders import (
    FULL_COVERAGE,
)
from tests.datasets.servers import FakeMirror
from tests.support import serve_http

KEYWORDS, FLARES = make_sharp_tables(15, random_state=0)


def test_repeated_download_requests_only_failed_or_new_chunks(tmp_path, capsys):
    # One row per day, so that no chunk is empty and therefore uncached.
    daily_rows = KEYWORDS[:70].assign(T_REC=pd.date_range("2010-05-01", periods=70), HARPNUM=99)
    server = FakeMirror(pd.concat([KEYWORDS, daily_rows]), FLARES)
    failing_dates = ["2010.05.21"]

    def fail_selected_chunks(path, query, headers):
        should_fail = any(date in query.get("ds", "") for date in failing_dates)
        return (500, {}, b"") if should_fail else server(path, query, headers)

    with serve_http(fail_selected_chunks) as url:
        arguments = ["fetch", "--url", url, "--out", str(tmp_path), "--sharp"]
        assert main([*arguments, "2010-05-01", "2010-06-20"]) == 2
        assert "Downloaded 9 of 10 chunks" in capsys.readouterr().err
        assert not (tmp_path / "keywords.parquet").exists()
        failing_dates.clear()
        server.jsoc.requested_series.clear()
        assert main([*arguments, "2010-05-01", "2010-06-20"]) == 0
        assert len(server.jsoc.requested_series) == 1
        assert main([*arguments, "2010-06-20", "2010-07-10"]) == 0
        assert len(server.jsoc.requested_series) == 1 + 4
        assert "100%" in capsys.readouterr().err
        with (tmp_path / "flares.csv").open("a") as file:
            file.write("\n")
        assert main([*arguments, "2010-06-20", "2010-07-10"]) == 2
    filenames = ("keywords.parquet", "flares.csv", "harp_to_noaa.txt")
    actual = load_sharp(*(tmp_path / filename for filename in filenames), **FULL_COVERAGE)
    expected = load_sharp(KEYWORDS[KEYWORDS["T_REC"] < "2011"], FLARES, **FULL_COVERAGE)
    np.testing.assert_array_equal(actual.X, expected.X)
    pd.testing.assert_frame_equal(actual.meta, expected.meta)


def test_download_does_not_overwrite_user_file(tmp_path):
    (tmp_path / "flares.csv").write_text("user data")
    server = FakeMirror(KEYWORDS, FLARES)
    with (
        serve_http(server) as url,
        pytest.raises(ValueError, match="not written by a previous download"),
    ):
        download_sharp("2010-05-01", "2010-05-02", tmp_path, url=url)
    assert (tmp_path / "flares.csv").read_text() == "user data"
    assert server.request_paths == []
