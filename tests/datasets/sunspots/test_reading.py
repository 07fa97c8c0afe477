import io
import shutil

import numpy as np
import pandas as pd
import pytest

from sktime_flare.datasets import make_sunspot_tables
from sktime_flare.datasets.sunspots._reading import read_sunspot_rows
from tests.datasets.sunspots.formats import format_report_files, format_solar_regions, write_archive

REPORTS = make_sunspot_tables(1, random_state=0)[0].query("date < '2010-02-10'")
FILES = format_report_files(REPORTS)
EXPECTED = read_sunspot_rows(REPORTS)[0]
PLAIN_TABLE = REPORTS.drop(columns="issued").assign(region=REPORTS["region"] % 10000)


def make_table(*rows):
    header = "date,region,location,area,mcintosh,extent,spots,hale"
    return pd.read_csv(io.StringIO("\n".join([header, *rows])))


def check_rows(source):
    actual, corrupt_reports = read_sunspot_rows(source)
    pd.testing.assert_frame_equal(actual, EXPECTED)
    assert corrupt_reports == []


def test_tidy_table_has_the_simulated_values():
    pd.testing.assert_frame_equal(EXPECTED, REPORTS, check_dtype=False)


def test_reports_in_nested_directories_archives_and_lists_are_equal(tmp_path):
    for name, text in FILES.items():
        path = tmp_path / "reports" / name[:6] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-16" if name.endswith("5SRS.txt") else "utf-8")
    archive_path = write_archive(tmp_path / "2010_SRS.tar.gz", FILES)
    check_rows(tmp_path / "reports")
    check_rows(archive_path)
    check_rows(sorted(tmp_path.rglob("*.txt"), reverse=True))
    check_rows([tmp_path, PLAIN_TABLE])


@pytest.mark.parametrize("archive_format", ["zip", "tar", "gztar"])
def test_archive_of_any_name_and_format_is_read(tmp_path, archive_format):
    (tmp_path / "reports").mkdir()
    for name, text in FILES.items():
        (tmp_path / "reports" / name).write_text(text)
    check_rows(shutil.make_archive(tmp_path / "2010", archive_format, tmp_path / "reports"))


def test_concatenated_reports_and_a_table_named_like_a_report_are_read(tmp_path):
    (tmp_path / "all.txt").write_text("".join(FILES.values()))
    check_rows(tmp_path / "all.txt")
    PLAIN_TABLE.to_csv(tmp_path / "my_srs.txt", index=False)
    check_rows(tmp_path / "my_srs.txt")


@pytest.mark.parametrize("next_row", ["2744,N05E70,20", "2741,N05E10,400"])
def test_day_without_rows_is_missing_if_the_next_report_implies_spots(next_row):
    table = make_table("2019-05-01,2740,N10E05,10,Axx,1,1,A", f"2019-05-20,{next_row},Hsx,2,1,A")
    assert len(read_sunspot_rows(table)[0]) == 2


def test_report_is_detected_by_content(tmp_path):
    (tmp_path / "today").write_text(FILES["20100105SRS.txt"])
    assert set(read_sunspot_rows(tmp_path / "today")[0]["date"]) == {pd.Timestamp("2010-01-05")}


def test_solar_regions_json_is_dated_by_the_following_day(tmp_path):
    (tmp_path / "solar_regions.json").write_text(format_solar_regions(REPORTS))
    check_rows(tmp_path / "solar_regions.json")


def test_solar_regions_placeholders_are_not_a_spotless_report():
    table = pd.read_json(io.StringIO(format_solar_regions(REPORTS)))
    placeholder = pd.DataFrame({"observed_date": ["2010-02-09"], "region": 1, "location": "N01W0*"})
    check_rows(pd.concat([table, placeholder]))


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%Y%m%d", "%d %b %Y"])
def test_table_as_a_spreadsheet_saves_it_gives_the_same_rows(tmp_path, date_format):
    text = PLAIN_TABLE[::-1].to_csv(sep=";", index=False, date_format=date_format).upper()
    (tmp_path / "table.csv").write_text(f"Sunspot regions\n\n{text}\n;;;\n")
    check_rows(tmp_path / "table.csv")


def test_corrupt_report_costs_only_its_own_day(tmp_path):
    files = FILES | {"20100120SRS.txt": FILES["20100120SRS.txt"][:250]}
    actual, corrupt_reports = read_sunspot_rows(write_archive(tmp_path / "2010_SRS.tar.gz", files))
    expected = EXPECTED[EXPECTED["date"] != "2010-01-20"].reset_index(drop=True)
    pd.testing.assert_frame_equal(actual, expected)
    assert corrupt_reports == [("20100120SRS.txt", "it is truncated")]


def test_only_corrupt_reports_raise(tmp_path):
    (tmp_path / "20100120SRS.txt").write_text("")
    with pytest.raises(ValueError, match=r"No sunspot report can be read.*20100120SRS"):
        read_sunspot_rows(tmp_path)


@pytest.mark.parametrize(
    ("area", "location", "is_spotless"),
    [(10, "N10E05", True), (300, "N10W85", True), (300, "N10E05", False)],
)
def test_day_without_rows_is_spotless_only_if_all_spots_can_have_vanished(
    area, location, is_spotless
):
    table = make_table(
        f"2019-05-01,2740,{location},{area},Hsx,2,1,Alpha", "2019-05-04,2741,N05E70,90,Hsx,2,1,A"
    )
    assert len(read_sunspot_rows(table)[0]) == (4 if is_spotless else 2)


def test_day_without_rows_is_missing_in_a_table_with_issue_times():
    table = make_table("2019-05-01,2740,N10E05,10,Axx,1,1,A", "2019-05-04,2741,N05E70,90,Hsx,2,1,A")
    assert len(read_sunspot_rows(table.assign(issued=table["date"] + " 00:30"))[0]) == 2


def test_region_numbers_wrap_in_june_2002():
    numbers = {"1997-01-01": 8010, "2002-06-20": 9997, "2002-06-21": 0, "2003-10-28": 486}
    table = make_table(*(f"{day},{number},N10E05,90,Hsx,2,1,A" for day, number in numbers.items()))
    actual = read_sunspot_rows(table)[0]["region"]
    np.testing.assert_array_equal(actual, [8010, 9997, 10000, 10486])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2019-05-01,2741,N10,90,Zzz,2,1,Alpha", "row 2, column mcintosh: 'Zzz' is not a McIntosh"),
        ("2019-05-01,2741,N10E05,90,Hsx,2,1,Omega", "is not a Hale class"),
        ("2019-05-01,2741,10 5,90,Hsx,2,1,Alpha", "is not a location"),
        ("2019-05-01,2741,N10E05,-5,Hsx,2,1,Alpha", "column area: '-5' is not a number from 0"),
        ("2019-05-01,,N10E05,90,Hsx,2,1,Alpha", "is not a region number"),
        ("2019-05-01,2740,N10E05,99,Hsx,2,1,Alpha", "two different rows for one date"),
        ("soon,2741,N10E05,90,Hsx,2,1,Alpha", "column date"),
    ],
)
def test_invalid_cell_raises_with_its_row_and_column(row, message):
    with pytest.raises(ValueError, match=message):
        read_sunspot_rows(make_table("2019-05-01,2740,N10E05,90,Hsx,2,1,Alpha", row))


def test_missing_column_is_named():
    with pytest.raises(ValueError, match="has no column mcintosh"):
        read_sunspot_rows(PLAIN_TABLE.drop(columns="mcintosh"))
