"""A download never loses the content of its output directory, or mixes two flare sources."""

import shutil
import warnings
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import pytest

from sktime_flare.cli._inputs import expand_data_directory
from sktime_flare.datasets import WindowRule, _download_directory, download_sharp, load_sharp
from sktime_flare.exceptions import DownloadWarning
from tests.datasets.builders import DAY, make_flares, make_keywords
from tests.datasets.servers import NOT_FOUND, FakeMirror
from tests.support import ROOT, serve_http

JULY_1 = pd.Timestamp("2014-07-01")
KEYWORDS = pd.concat(
    make_keywords(harp, noaa=str(12000 + harp), start=JULY_1 + 5 * (harp - 1) * DAY).assign(
        AREA=1.0
    )
    for harp in (1, 2)
)
PEAKS = pd.date_range("2014-05-01 18:00", "2014-07-31 18:00")
FLARES = make_flares(*[("M2.0", peak, 12001 + (peak.day > 4)) for peak in PEAKS])
FIRST_PERIOD = "2014-07-01", "2014-07-06"
SECOND_PERIOD = "2014-07-06", "2014-07-11"
# Written by version 0.3.0 for FIRST_PERIOD and USFLUX, from FakeMirror(KEYWORDS, FLARES).
FORMAT_1_DIRECTORY = ROOT / "tests/stored/downloads-1"


class FaultyMirror(FakeMirror):
    """Replaces the response to each path that contains a key of ``responses``."""

    responses = {}

    def __call__(self, path, query, headers):
        for text, response in self.responses.items():
            if text in path:
                return response
        return super().__call__(path, query, headers)


@pytest.fixture
def server():
    return FaultyMirror(KEYWORDS, FLARES)


@pytest.fixture
def download(server, tmp_path, monkeypatch):
    for name in ("_FLARE_MARGIN_BEFORE", "_FLARE_MARGIN_AFTER"):  # for speed
        monkeypatch.setattr(
            _download_directory, name, DAY.to_timedelta64().astype("timedelta64[s]")
        )
    with serve_http(server) as url:
        yield partial(download_sharp, folder=tmp_path, channels=["USFLUX"], progress=False, url=url)


def read_contents(paths):
    return [path.read_bytes() for path in paths]


def test_stored_keywords_are_retained_when_jsoc_omits_them(download, server, tmp_path):
    paths = download("2014-07-01", "2014-07-11")
    expected = read_contents(paths)
    shutil.rmtree(tmp_path / "pieces")
    server.jsoc.keywords = server.jsoc.keywords.query("HARPNUM == 2")
    with pytest.raises(OSError, match=r"omitted 60 stored records.* lack \['AREA'\]"):
        download(*SECOND_PERIOD, channels=["AREA"])
    assert read_contents(paths) == expected
    with pytest.warns(DownloadWarning, match="Retained 60 stored keyword records"):
        download(*SECOND_PERIOD)
    assert pd.read_parquet(paths[0])["HARPNUM"].tolist() == [1] * 60 + [2] * 60
    assert sorted(paths[2].read_text().splitlines()) == ["1 12001", "2 12002", "HARPNUM NOAA_ARS"]


def test_stored_flares_are_retained_and_missing_days_are_filled(download, server, tmp_path):
    server.responses = {"20140702events": NOT_FOUND, "20140705events": NOT_FOUND}
    with pytest.warns(DownloadWarning, match="for 2.0 days"):
        download(*FIRST_PERIOD)
    shutil.rmtree(tmp_path / "pieces")
    server.responses = {"20140703events": NOT_FOUND, "20140705events": NOT_FOUND}
    server.flares = FLARES[FLARES["peak_time"].dt.day != 4].assign(goes_class="M2.1")
    with pytest.warns(DownloadWarning) as caught:
        flares = pd.read_csv(download(*FIRST_PERIOD)[1], parse_dates=["peak_time"])
    assert "Retained 2 stored flares" in str(caught.list[-1].message)
    classes = dict(zip(flares["peak_time"].dt.day, flares["goes_class"], strict=True))
    assert classes == {30: "M2.1", 1: "M2.1", 2: "M2.1", 3: "M2.0", 4: "M2.0", 6: "M2.1"}
    assert set(flares["missing_days"]) == {"2014-07-05T00:00:00/2014-07-06T00:00:00"}


def test_truncated_harp_map_is_completed_from_keywords(download, server):
    server.responses = {"harps_with_noaa": (200, {}, b"HARPNUM NOAA_ARS\n1 12001\n")}
    assert download(*SECOND_PERIOD)[2].read_text() == "HARPNUM NOAA_ARS\n1 12001\n2 12002\n"


def test_concurrent_downloads_retain_both_periods(download):
    with ThreadPoolExecutor(2) as executor:
        paths, _ = executor.map(lambda period: download(*period), [FIRST_PERIOD, SECOND_PERIOD])
    assert len(pd.read_parquet(paths[0])) == len(KEYWORDS)


@pytest.mark.parametrize("filename", ["flares.csv", "keywords.parquet"])
def test_download_recovers_from_repeated_failed_writes(filename, download, monkeypatch):
    download(*FIRST_PERIOD, flare_source="ncei")
    write_atomically = _download_directory.write_atomically

    def fail_to_write(path, content):
        if path.name == filename:
            raise OSError("No space left on device")
        write_atomically(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(_download_directory, "write_atomically", fail_to_write)
        for end in ("2014-07-07", "2014-07-08"):
            with pytest.raises(OSError, match="No space"):
                download("2014-07-06", end, flare_source="swpc")
    paths = download(*SECOND_PERIOD)
    assert len(pd.read_parquet(paths[0])) == len(KEYWORDS)
    expected_scale = "current" if filename == "flares.csv" else "legacy"
    assert set(pd.read_csv(paths[1])["goes_scale"]) == {expected_scale}


def test_format_1_directory_is_loaded_through_data_option():
    options = Namespace(data=FORMAT_1_DIRECTORY, keywords=None, flares=None, harp_to_noaa=None)
    expand_data_directory(options, [WindowRule()])
    paths = options.keywords, options.flares, options.harp_to_noaa
    # Every simulated flare is M2.0, so the list is incomplete for a lower threshold.
    data = load_sharp(*paths, channels=["USFLUX"], flare_threshold="M2.0")
    assert data.X.tolist() == [[list(range(60))]]
    assert (data.y.tolist(), data.rule.goes_scale) == ([1], "current")


def test_format_1_directory_retains_ncei_flares_until_source_is_changed(server, tmp_path):
    shutil.copytree(FORMAT_1_DIRECTORY, tmp_path, dirs_exist_ok=True)
    stored_flares = pd.read_csv(tmp_path / "flares.csv")
    with serve_http(server) as url:
        download = partial(download_sharp, *SECOND_PERIOD, tmp_path, channels=["USFLUX"], url=url)
        with pytest.warns(DownloadWarning, match="retains NCEI's .* flare_source='swpc'"):
            keywords_path, flares_path, _ = download()
        ncei_flares = pd.read_csv(flares_path)
        assert len(pd.read_parquet(keywords_path)) == len(KEYWORDS)
        pd.testing.assert_frame_equal(ncei_flares[:-5], stored_flares)
        assert set(ncei_flares["goes_scale"]) == {"current"}
        assert not any("events" in path for path in server.request_paths)

        server.flares = FLARES[::2]
        with warnings.catch_warnings(action="error", category=DownloadWarning):
            download(flare_source="swpc")
            download()
    swpc_flares = pd.read_csv(flares_path)
    assert (len(swpc_flares), set(swpc_flares["goes_scale"])) == (42, {"legacy"})
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "pieces/flares-ncei.csv"), ncei_flares)
