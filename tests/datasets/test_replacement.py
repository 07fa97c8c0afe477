"""The check that precedes overwriting a downloaded file."""

import pytest

from sktime_flare._utils.file_io import export_csv
from sktime_flare.datasets import load_flares
from sktime_flare.datasets._replacement import check_no_rows_lost
from tests.datasets.builders import DAY, START, TODAY, make_flares, make_keywords

KEYWORDS = make_keywords(n_rows=4, step=DAY)
FLARES = load_flares(make_flares(*[("M1.0", time, 12001) for time in KEYWORDS["T_REC"]]))


@pytest.mark.parametrize("table", [KEYWORDS, FLARES], ids=["keywords", "flares"])
@pytest.mark.parametrize("filename", ["table.csv", "table.parquet"])
def test_only_lost_rows_within_period_are_an_error(table, filename, tmp_path):
    path = tmp_path / filename
    path.write_bytes(table.to_parquet() if "parquet" in filename else export_csv(table).encode())
    check_no_rows_lost(path, table[:2], START, START + 2 * DAY)
    with pytest.raises(OSError, match=r"lacks 2 rows .* first on 2014-07-03"):
        check_no_rows_lost(path, table[:2], START, START + 9 * DAY)


def test_recent_rows_may_be_revised(tmp_path):
    start = TODAY - 9 * DAY
    keywords = make_keywords(start=start)
    export_csv(keywords, tmp_path / "keywords.csv")
    assert check_no_rows_lost(tmp_path / "keywords.csv", keywords[:1], start, TODAY) is None
