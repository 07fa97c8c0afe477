import pandas as pd
import pytest

from sktime_flare.cli import main
from sktime_flare.datasets import (
    download_sharp,
    download_sunspots,
    fetch_sunspots,
    make_sharp_tables,
    make_sunspot_tables,
)
from sktime_flare.exceptions import DownloadWarning
from tests.datasets.servers import NOT_FOUND, FakeMirror
from tests.support import serve_http

REPORTS, FLARES = make_sunspot_tables(1, random_state=0)
KEYWORDS = make_sharp_tables(5, random_state=0)[0]
PERIOD = "2010-03-01", "2010-03-11"


class FaultyMirror(FakeMirror):
    """Replaces the response for each path that ends with a key of ``faults``."""

    def __init__(self, reports=REPORTS):
        super().__init__(KEYWORDS, FLARES, sunspots=reports)
        self.faults = {}

    def __call__(self, path, query, headers):
        response = super().__call__(path, query, headers)
        return next((fault for key, fault in self.faults.items() if path.endswith(key)), response)


def check_reports(actual, expected):
    actual = actual.astype({"date": "datetime64[s]", "issued": "datetime64[s]"})
    pd.testing.assert_frame_equal(actual, expected.reset_index(drop=True), check_dtype=False)


def select_period(start, end):
    return REPORTS[REPORTS["date"].between(start, end, "left")]


def test_download_equals_the_servers_reports_and_is_cached(tmp_path):
    mirror = FaultyMirror()
    with serve_http(mirror) as url:
        for _ in range(2):
            check_reports(fetch_sunspots(*PERIOD, folder=tmp_path, url=url), select_period(*PERIOD))
    assert len(mirror.request_paths) == 10


def test_truncated_and_missing_reports_cost_only_their_days_until_the_next_run(tmp_path):
    mirror = FaultyMirror()
    truncated = b":Issued: 2010 Mar 04 0030 UTC\nI.  Regions with Sunspots.\n"
    mirror.faults = {"0304SRS.txt": (200, {}, truncated), "0307SRS.txt": NOT_FOUND}
    expected = select_period(*PERIOD)
    with serve_http(mirror) as url:
        with pytest.warns(DownloadWarning, match="omitted 1 of 10 days"):
            actual = fetch_sunspots(*PERIOD, folder=tmp_path, url=url)
        check_reports(actual, expected[~expected["date"].dt.day.isin([4, 7])])
        mirror.faults, mirror.request_paths = {}, []
        check_reports(fetch_sunspots(*PERIOD, folder=tmp_path, url=url), expected)
    assert len(mirror.request_paths) == 2


def test_days_that_are_not_archived_come_from_the_live_files(tmp_path):
    today = pd.Timestamp.now("UTC").tz_localize(None).floor("D")
    reports = select_period(*PERIOD)
    offset = today - reports["date"].max() + pd.Timedelta(days=1)
    reports = reports.assign(date=reports["date"] + offset, issued=reports["issued"] + offset)
    mirror = FaultyMirror(reports)
    expected = reports[reports["issued"] <= mirror.current_time]
    period = reports["date"].min(), "2100-01-01"
    with serve_http(mirror) as url:
        check_reports(fetch_sunspots(*period, folder=tmp_path, url=url), expected)
        mirror.faults = {"srs.txt": NOT_FOUND}
        with pytest.warns(DownloadWarning, match="the last days may be missing"):
            check_reports(fetch_sunspots(*period, folder=tmp_path, url=url), expected)


def test_directory_adds_periods_and_retains_reports_that_the_server_omits(tmp_path):
    mirror = FaultyMirror()
    with serve_http(mirror) as url:
        download_sunspots(*PERIOD, tmp_path, url=url)
        for path in (tmp_path / "pieces").iterdir():
            path.unlink()
        mirror.faults = {"0304SRS.txt": NOT_FOUND}
        with pytest.warns(DownloadWarning, match="Retained 1 stored sunspot reports"):
            paths = download_sunspots("2010-03-11", "2010-03-15", tmp_path, url=url)
    assert [path.name for path in paths] == ["sunspots.csv", "flares.csv"]
    check_reports(pd.read_csv(paths[0]), select_period("2010-03-01", "2010-03-15"))


def test_keywords_and_sunspots_share_a_directory_and_its_flares(tmp_path):
    start = KEYWORDS["T_REC"].min()
    with serve_http(FaultyMirror()) as url:
        download_sunspots(*PERIOD, tmp_path, url=url)
        download_sharp(start, start + pd.Timedelta(days=1), tmp_path, url=url)
        _, flare_path = download_sunspots(*PERIOD, tmp_path, url=url)
        download_sharp(start, start + pd.Timedelta(days=1), tmp_path, url=url)
    peak_times = pd.to_datetime(pd.read_csv(flare_path)["peak_time"])
    assert peak_times.min() < pd.Timestamp("2010-01-05")
    assert peak_times.max() > start


def test_users_file_is_not_overwritten(tmp_path):
    (tmp_path / "sunspots.csv").write_text("mine")
    with serve_http(FaultyMirror()) as url, pytest.raises(ValueError, match="was not written by"):
        download_sunspots(*PERIOD, tmp_path, url=url)
    assert (tmp_path / "sunspots.csv").read_text() == "mine"


def test_command_does_not_replace_a_file_with_fewer_reports(tmp_path, capsys, monkeypatch):
    mirror, path = FaultyMirror(), tmp_path / "reports.csv"
    with serve_http(mirror) as url:
        command = ["fetch", "--sunspots", *PERIOD, "--out", str(path), "--url", url]
        assert main(command) == 0
        monkeypatch.setenv("SKTIME_FLARE_CACHE", str(tmp_path / "empty"))
        mirror.faults = {"0304SRS.txt": NOT_FOUND}
        assert main(command) == 2
    assert "the first on 2010-03-04" in capsys.readouterr().err
    check_reports(pd.read_csv(path), select_period(*PERIOD))
