"""Downloads of SWPC's forecasts from a fake server."""

import pandas as pd
import pytest

from sktime_flare.datasets import fetch_swpc_forecasts
from sktime_flare.exceptions import DownloadWarning
from tests.datasets.builders import (
    RECENT_FLARES,
    make_keywords,
)
from tests.datasets.servers import FakeMirror, make_swpc_forecasts
from tests.support import serve_http


def test_fetch_swpc_forecasts_caches_reports_and_omits_missing_days():
    issue_times = pd.date_range("2014-10-20 22:00", periods=6, unit="s")
    forecasts = make_swpc_forecasts(issue_times, 0.95).drop(2)
    server = FakeMirror(make_keywords(), RECENT_FLARES, forecasts)
    with serve_http(server) as url:
        for _ in range(2):
            actual = fetch_swpc_forecasts("2014-10-20", "2014-10-26", url=url)
    pd.testing.assert_frame_equal(actual, forecasts.reset_index(drop=True))
    assert len(server.request_paths) == 6 + 1  # only the missing day is requested again


def test_truncated_or_misfiled_report_costs_only_its_day():
    issue_times = pd.date_range("2014-10-20 22:00", periods=4, unit="s")
    server = FakeMirror(make_keywords(), RECENT_FLARES, make_swpc_forecasts(issue_times, 0.95))

    def corrupt_reports(path, query, headers):
        body = server(path, query, headers)[2]
        if "20141021" in path:
            return 200, {}, body[:30]
        return 200, {}, b":Issued: 2014 Oct 23 2200 UTC\n" * ("20141020" not in path) + body

    with serve_http(corrupt_reports) as url:
        for _ in range(2):
            with pytest.warns(DownloadWarning, match=r"omitted 1 of 4 days.* 2014-10-21"):
                actual = fetch_swpc_forecasts("2014-10-20", "2014-10-24", url=url)
            assert actual["issued"].dt.day.tolist() == [20, 23]
        with pytest.raises(OSError, match="not a complete forecast report"):
            fetch_swpc_forecasts("2014-10-21", "2014-10-22", url=url)
