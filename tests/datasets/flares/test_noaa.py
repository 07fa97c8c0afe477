"""Downloads of NCEI's yearly flare reports."""

import pandas as pd
import pytest

from sktime_flare.datasets import fetch_flares
from tests.datasets.builders import make_flares, make_keywords
from tests.datasets.servers import FakeMirror
from tests.support import serve_http

PEAKS = pd.date_range("2013-01-01 12:00", "2014-12-31 12:00")
FLARES = make_flares(*[("C2.0", peak, 12001) for peak in PEAKS])


def fetch_ncei(url, start="2013-01-01"):
    return fetch_flares(start, "2015-01-01", flare_source="ncei", progress=False, url=url)


class TruncatingMirror(FakeMirror):
    """Serves only the first ``n_lines`` lines of the report of ``year``."""

    year = n_lines = None

    def _render_ncei_report(self, year):
        lines = super()._render_ncei_report(year).splitlines(keepends=True)
        return "".join(lines[: self.n_lines] if year == self.year else lines)


def test_ncei_reports_are_on_current_scale_and_are_cached():
    server = FakeMirror(make_keywords(), FLARES)
    with serve_http(server) as url:
        for _ in range(2):
            flares = fetch_ncei(url)
    assert flares["peak_time"].tolist() == PEAKS.tolist()
    assert set(flares["goes_scale"]) == {"current"}
    assert len(server.request_paths) == 3 + 1  # only the listing is requested again


def test_fetch_flares_raises_when_listing_lacks_a_year():
    with (
        serve_http(FakeMirror(make_keywords(), FLARES)) as url,
        pytest.raises(OSError, match=r"no flare report for \[2012\]"),
    ):
        fetch_ncei(url, start="2012-06-01")


@pytest.mark.parametrize(("n_lines", "message"), [(1, "its header"), (101, "2013-04-10 12:00")])
def test_report_truncated_at_line_end_is_an_error(n_lines, message):
    server = TruncatingMirror(make_keywords(), FLARES)
    server.year, server.n_lines = 2013, n_lines
    with serve_http(server) as url:
        with pytest.raises(OSError, match=f"truncated after {message}"):
            fetch_ncei(url)
        server.year = None
        assert len(fetch_ncei(url)) == len(FLARES)


def test_last_report_is_not_cached_unless_it_reaches_year_end():
    server = TruncatingMirror(make_keywords(), FLARES)
    server.year, server.n_lines = 2014, 101
    with serve_http(server) as url:
        assert len(fetch_ncei(url)) == 365 + 100
        server.year = None
        assert len(fetch_ncei(url)) == 365 + 365


def test_fetch_flares_rejects_unknown_source():
    with (
        serve_http(FakeMirror(make_keywords(), FLARES)) as url,
        pytest.raises(ValueError, match=r"flare_source must be .*swpc.*ncei.*got 'hek'"),
    ):
        fetch_flares("2013-01-01", "2013-01-02", flare_source="hek", url=url)
