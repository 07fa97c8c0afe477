"""SWPC's daily event reports, and the days that they cover."""

import gzip
import io
import tarfile

import pandas as pd
import pytest

from sktime_flare.datasets import load_flares, load_sharp
from sktime_flare.exceptions import DataQualityWarning
from tests.datasets.builders import DAY, HOUR, SWPC_REPORT, make_flares, make_keywords

APRIL_1 = pd.Timestamp("2026-04-01")


@pytest.fixture
def report_directory(tmp_path):
    for day in range(10, 26):
        (tmp_path / f"202604{day}events.txt").write_text(SWPC_REPORT.format(day=day))
    return tmp_path


def list_labelled_days(source):
    """Return the days of April on which a window that ends at midnight can be labelled."""
    keywords = make_keywords(n_rows=30, noaa="14500", start=APRIL_1, step=DAY)
    with pytest.warns(DataQualityWarning, match="Dropped"):
        return load_sharp(keywords, source, channels=["USFLUX"]).meta["end"].dt.day.tolist()


def test_daily_reports_are_parsed_and_cover_their_days(report_directory):
    expected_csv = """goes_class,peak_time,noaa_active_region
M2.5,2026-04-10 01:10,14500
C1.0,2026-04-10 12:00,0
X1.1,2026-04-11 00:05,14501"""
    expected = pd.read_csv(io.StringIO(expected_csv), parse_dates=["peak_time"])
    actual = load_flares(report_directory)[:3][[*expected]]
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False)
    # The last report was created before the end of its day.
    assert list_labelled_days(report_directory) == [*range(10, 25)]


@pytest.mark.parametrize(
    "corrupt_report",
    [
        lambda path: path.unlink(),
        lambda path: path.write_text(path.read_text().replace("Apr 25 0357", "Apr 15 2310")),
        lambda path: path.write_text(path.read_text().replace("1-8A      M2.5", "")),
        lambda path: path.write_text(path.read_text().partition(".5 ")[0]),
        lambda path: path.write_text("404 Not Found"),
    ],
    ids=["missing", "created before midnight", "invalid line", "truncated", "error page"],
)
def test_corrupt_report_drops_only_windows_of_its_day(corrupt_report, report_directory):
    corrupt_report(report_directory / "20260415events.txt")
    assert list_labelled_days(report_directory) == [*range(10, 15), *range(16, 25)]
    with pytest.warns(DataQualityWarning, match="no complete daily report covers 2026-04-15"):
        load_flares(report_directory).to_csv(report_directory / "tidy.csv")
    assert 15 not in list_labelled_days(report_directory / "tidy.csv")


def test_report_without_events_covers_its_day(tmp_path):
    (tmp_path / "today.txt").write_text(":Date: 2026 04 01\n")
    keywords = make_keywords(n_rows=2, start=APRIL_1, step=DAY)
    with pytest.warns(DataQualityWarning, match="Dropped 1"):
        assert load_sharp(keywords, tmp_path / "today.txt", channels=["USFLUX"]).y.tolist() == [0]


def test_tables_merge_with_daily_reports(report_directory):
    earlier_flares = make_flares(("C1.0", APRIL_1 + DAY, 14500), ("C1.0", APRIL_1 + 5 * DAY, 14500))
    assert list_labelled_days([earlier_flares, report_directory]) == [2, 3, 4, 5, *range(10, 25)]
    duplicates = load_flares(report_directory)
    duplicates["peak_time"] += HOUR / 60
    assert len(load_flares([duplicates, report_directory])) == len(duplicates)


def format_line(number, time, event_type, particulars, region=""):
    times = f"{time}   {time}      {time}"
    line = f"{number:<11}{times}  G18  5   {event_type}  1-8A      {particulars:<18}{region}"
    return line.rstrip() + "\n"


def pack_reports(texts_by_name):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, text in texts_by_name.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def test_missing_region_is_taken_from_other_lines_of_its_event(tmp_path):
    lines_by_day = {
        1: [
            (10, "0100", "XRA", "M1.0"),
            (10, "0100", "FLA", "1F", 4501),
            (20, "0200", "XRA", "M2.0", 4502),  # has its own region
            (20, "0200", "FLA", "1F", 4509),
            (30, "0300", "XRA", "M3.0"),  # has two candidates
            (30, "0300", "FLA", "1F", 4503),
            (30, "0300", "FLA", "1F", 4504),
            (40, "0400", "XRA", "M4.0"),
            (40, "0400", "RBR", "2400"),  # a radio flux
            (40, "0400", "RSP", "II/2    1000"),  # a shock speed
            (50, "2359", "XRA", "M5.0"),
        ],
        2: [(50, "0001", "FLA", "2B", 4505)],
        3: [(10, "0100", "XRA", "M6.0")],  # reuses an event number
    }
    for day, lines in lines_by_day.items():
        body = "".join(format_line(*line) for line in lines)
        (tmp_path / f"2026040{day}events.txt").write_text(f":Date: 2026 04 0{day}\n{body}")
    assert load_flares(tmp_path)["noaa_active_region"].tolist() == [14501, 14502, 0, 0, 14505, 0]


def test_missing_region_in_live_feed_is_taken_from_its_event():
    rows = [
        ("2026-04-01T01:00:00", "XRA", "M1.0", 10, None),
        ("2026-04-01T01:02:00", "FLA", "1F", 10, 4501),
        ("2026-04-25T01:00:00", "XRA", "M2.0", 10, None),
    ]
    feed = pd.DataFrame(rows, columns=["begin_datetime", "type", "particulars1", "bin", "region"])
    assert load_flares(feed)["noaa_active_region"].tolist() == [14501, 0]


def test_report_with_header_of_1997_is_read(tmp_path):
    header = "Prepared by NOAA\n0402 UT 6 May 1997\n\nEDITED EVENTS for 1997 May 03\n\n"
    (tmp_path / "report.txt").write_text(header + format_line(10, "0100", "XRA", "M1.0", 8040))
    flare = load_flares(tmp_path / "report.txt").iloc[0]
    assert flare["peak_time"] == pd.Timestamp("1997-05-03 01:00")
    assert flare["noaa_active_region"] == 8040


def test_yearly_archive_equals_its_reports(report_directory, tmp_path_factory):
    texts = {f"2026_events/{path.name}": path.read_text() for path in report_directory.iterdir()}
    texts |= {"2026_events/20260426events.txt": "404 Not Found", "README": ":Date: 2020 01 01\n"}
    archive_path = tmp_path_factory.mktemp("archives") / "2026_events.tar.gz"
    archive_path.write_bytes(pack_reports(texts))
    expected = load_flares(report_directory)
    for source in (archive_path, archive_path.parent, [archive_path, report_directory]):
        pd.testing.assert_frame_equal(load_flares(source), expected)
    assert list_labelled_days(archive_path) == [*range(10, 25)]
    assert list(archive_path.parent.iterdir()) == [archive_path]


@pytest.mark.parametrize(
    ("make_content", "message"),
    [
        (lambda: pack_reports({"1events.txt": SWPC_REPORT})[:-20], "truncated or corrupt"),
        (lambda: b"<html>", "truncated or corrupt"),
        (lambda: pack_reports({"README": ""}), "not a daily SWPC report or an archive"),
        (lambda: pack_reports({"1events.txt": " " * 2**21}), "the limit .* is 1 MiB"),
        (lambda: gzip.compress(bytes(2**20)) * 65, "exceeds 64 MiB"),
    ],
)
def test_invalid_archive_is_rejected(make_content, message, tmp_path):
    (tmp_path / "2026_events.tar.gz").write_bytes(make_content())
    with pytest.raises(ValueError, match=message):
        load_flares(tmp_path / "2026_events.tar.gz")
