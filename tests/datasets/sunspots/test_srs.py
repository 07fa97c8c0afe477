from datetime import datetime

import pytest

from sktime_flare.datasets.sunspots._srs import parse_report

HEADER = """:Product: 0310SRS.txt
:Issued: 2012 Mar 10 0030 UTC
SRS Number 70 Issued at 0030Z on 10 Mar 2012
I.  Regions with Sunspots.  Locations Valid at 09/2400Z
Nmbr Location  Lo  Area  Z   LL   NN Mag Type
"""
ROWS = "1501 N18W13   301  0950 Ekc  14   28 Beta-Gamma-Delta\n1502 S07E61   227  0020 Hsx  02   01 Alpha\n"  # noqa: E501
FOOTER = "IA. H-alpha Plages without Spots.\nNmbr  Location  Lo\n1499  N21W70   358\n"
TEXT = HEADER + ROWS + FOOTER
FIRST_ROW = ("1501", "N18W13", "301", "0950", "EKC", "14", "28", "BETA-GAMMA-DELTA")
SECOND_ROW = ("1502", "S07E61", "227", "0020", "HSX", "02", "01", "ALPHA")


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.upper().replace("10 MAR", "10 MARCH") + "\nNNN\n",
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("I.  Regions", "1.  Regions").replace("IA.", "1A."),
        TEXT.replace("SRS Number", "::: CORRECTED COPY :::\nSRS Number"),
        HEADER + ROWS + "**** Correction: 1502 was S07E16 ****\n" + FOOTER,
        HEADER + ROWS.replace("\n", "\n1501 was merged with former plages\n", 1) + FOOTER,
        HEADER.rstrip() + ROWS + FOOTER,
        HEADER + ROWS.rstrip() + FOOTER,
        HEADER + "None\n" + ROWS + FOOTER,
        HEADER + ROWS + ROWS + FOOTER,
        TEXT.replace("on 10 Mar 2012", "on 10 Mar 2011"),
        TEXT.partition("UTC\n")[2],
        HEADER + ROWS + FOOTER[:12],
    ],
)
def test_irregular_report_gives_the_same_regions(text):
    report = parse_report(text)
    assert report.rows == [FIRST_ROW, SECOND_ROW]
    assert (report.date, report.issue_time) == (datetime(2012, 3, 10), datetime(2012, 3, 10, 0, 30))


@pytest.mark.parametrize(
    ("row", "index", "expected"),
    [
        ("1502 S07E61   227  0020 Hsx  02    Alpha", 6, ""),
        ("1502 S07E61   227  0020 Hsx       01 Alpha", 5, ""),
        ("1502 S07E61   227  0020 Hsx  02   01", 7, ""),
        ("1502 S07E61        0020 Hsx  02   01 Alpha", 2, ""),
        ("1502 S07E61   227       Hsx  02   01 Alpha", 3, ""),
        ("1502 S07      227  0020 Hsx  02   01 Alpha", 1, "S07"),
        ("1502 S07W0*   227  0020 Hsx  02   01 Alpha", 1, "S07"),
    ],
)
def test_blank_cell_affects_no_other_cell(row, index, expected):
    (actual,) = parse_report(f"{HEADER}{row}\n{FOOTER}").rows
    assert actual == (*SECOND_ROW[:index], expected, *SECOND_ROW[index + 1 :])


def test_spotless_report_has_no_rows():
    assert parse_report(f"{HEADER}None\n{FOOTER}").rows == []


def test_correction_is_issued_at_the_time_in_its_header():
    report = parse_report(TEXT.replace("Mar 10 0030", "Mar 11 0215"))
    assert (report.date, report.issue_time) == (datetime(2012, 3, 10), datetime(2012, 3, 11, 2, 15))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (HEADER, "truncated"),
        (HEADER + ROWS, "truncated"),
        (HEADER + FOOTER, "neither a region nor 'None'"),
        ("<html>Not found</html>", "no section"),
        (TEXT.replace("0950", "09?0"), "cannot be parsed"),
        (TEXT.replace("1502", "    "), "cannot be parsed"),
        (TEXT.replace("1502 ", "1502"), "cannot be parsed"),
        (TEXT + TEXT, "several reports"),
        (TEXT.replace("1502", "1501"), "two different rows"),
        (TEXT.replace("09/2400Z", "04/2400Z"), "positions for day 04"),
        (TEXT.replace("Mar", "???"), "no time of issue"),
    ],
)
def test_corrupt_report_raises_with_its_reason(text, reason):
    with pytest.raises(ValueError, match=reason):
        parse_report(text)
