"""The cache of downloaded chunks."""

import pytest

from sktime_flare.datasets import fetch_sharp, make_sharp_tables
from sktime_flare.exceptions import StorageWarning
from tests.datasets.builders import DAY
from tests.datasets.servers import FakeJsoc
from tests.support import serve_http

KEYWORDS, _ = make_sharp_tables(15, random_state=0)
FIRST_TIME = KEYWORDS["T_REC"].min()


def test_empty_response_is_not_cached():
    server = FakeJsoc(KEYWORDS[:0])
    with serve_http(server) as url:
        with pytest.raises(ValueError, match="no records"):
            fetch_sharp(FIRST_TIME, FIRST_TIME + DAY, url=url)
        server.keywords = FakeJsoc(KEYWORDS).keywords
        assert fetch_sharp(FIRST_TIME, FIRST_TIME + DAY, url=url)["T_REC"].min() == FIRST_TIME


def test_download_warns_and_succeeds_when_cache_is_not_writable(tmp_path):
    regular_file = tmp_path / "file"
    regular_file.touch()
    with (
        serve_http(FakeJsoc(KEYWORDS)) as url,
        pytest.warns(StorageWarning, match="Cannot cache downloads"),
    ):
        table = fetch_sharp(FIRST_TIME, FIRST_TIME + DAY, folder=regular_file / "cache", url=url)
    assert table["T_REC"].min() == FIRST_TIME
