"""Parse the text of a Solar Region Summary (SRS)."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from sktime_flare._utils.datetime_utils import MONTH_NAMES

CELL_NAMES = [
    "region", "location", "carrington_longitude", "area", "mcintosh", "extent", "spots", "hale",
]  # fmt: skip
_DAY = timedelta(days=1)
_TIME = r"(?P<hour>\d\d):?(?P<minute>\d\d)"
_MONTH = r"(?P<month>[A-Z]{3})[A-Z]*"
# The header has the time of a correction, for which the text repeats the original time.
_ISSUE_TIME_PATTERNS = (
    re.compile(rf"ISSUED\s+AT\s+{_TIME}Z?\s+ON\s+(?P<day>\d\d?)\s+{_MONTH}\s+(?P<year>\d{{4}})"),
    re.compile(rf":ISSUED:\s*(?P<year>\d{{4}})\s+{_MONTH}\s+(?P<day>\d\d?)\s+{_TIME}"),
)
_SECTION_START = re.compile(
    r"REGIONS\s+WITH\s+SUNSPOTS\.?(?:\s+LOCATIONS\s+VALID\s+AT\s+(\d\d?)/24)?"
)
_SECTION_END = re.compile(
    r"[I1]A\.\s*H-?ALPHA|^[ \t]*(?:[I1]A\.|II\.|H-ALPHA PLAGES)", re.MULTILINE
)
_REPORT_START = re.compile(r"(?=^:PRODUCT:)", re.MULTILINE | re.IGNORECASE)
_HEADER_END = re.compile(r"MAG\s*TYPE")
# Any other line is a note, such as "2192 was corrected".
_ROW_FRAGMENT = re.compile(r"^\S{0,6}\s*[NS]\d|^\d{4,5}(?!\s+[A-Z]{2})|\d{4}\s+[A-Z]{3}\s+\d\d\s")
# Any cell may be blank, except the number, latitude and McIntosh class. An area has four digits.
_ROW = re.compile(
    r"""
    (\d{1,5}) \s+ ([NS]\d\d?(?:[EW]\d{1,3})?) (?:[EW][\d*]?\*|[EW])? \s+ (?:(\d{1,3})\s+)?
    (?:(\d{1,4})\s+)? ([A-Z]{3}) (?:\s{1,4}(\d\d?))? (?:\s+(\d{1,3}))? (?:\s+([A-Z][A-Z\ -]{0,30}))?
    (?:\s*[*(].*)?
    """,
    re.VERBOSE,
)


class Report(NamedTuple):
    date: datetime  # the midnight that the positions refer to
    issue_time: datetime
    rows: list[tuple[str, ...]]  # with the cells of `CELL_NAMES`; empty for a spotless day


def is_region_summary(prefix: str) -> bool:
    return bool(re.search(r"SRS\.TXT\s+:ISSUED|SRS\s+NUMBER\s+\d+\s+ISSUED", prefix.upper()))


def split_reports(text: str) -> list[str]:
    """Split a file in which several reports are concatenated."""
    parts = _REPORT_START.split(text)
    return [part for part in parts if is_region_summary(part)] if len(parts) > 2 else [text]


def parse_report(text: str) -> Report:
    """Parse section I, the regions with spots. A ``ValueError`` states why a report is corrupt."""
    text = text.upper()
    start = _SECTION_START.search(text)
    if start is None:
        raise ValueError("it has no section 'Regions with Sunspots'")
    end = _SECTION_END.search(text, start.end())
    if end is None:
        raise ValueError("it is truncated")
    if _SECTION_START.search(text, end.end()):
        raise ValueError("it contains several reports without their lines ':Product:'")
    issue_times = _parse_issue_times(text[: start.start()])
    date = _find_date(issue_times, start[1])
    return Report(date, max(date, *issue_times), _parse_rows(text[start.end() : end.start()]))


def _parse_issue_times(header: str) -> list[datetime]:
    issue_times = []
    for pattern in _ISSUE_TIME_PATTERNS:
        match = pattern.search(header)
        if match and match["month"] in MONTH_NAMES:
            year, day, hour, minute = map(int, match.group("year", "day", "hour", "minute"))
            date = datetime(year, MONTH_NAMES.index(match["month"]) + 1, day)
            issue_times.append(date + timedelta(hours=hour, minutes=minute))
    if not issue_times:
        raise ValueError("it has no time of issue")
    return issue_times


def _find_date(issue_times: list[datetime], valid_day: str | None) -> datetime:
    """Return the midnight after ``valid_day``, the day of the month of the positions."""
    dates = [time.replace(hour=0, minute=0) for time in issue_times]
    # A text that was copied from an earlier report can retain its year or month.
    for date in sorted(dates, reverse=True) if valid_day else dates:
        if valid_day is None or (date - _DAY).day == int(valid_day):
            return date
    raise ValueError(f"it is issued on {dates[0]:%Y-%m-%d}, but has positions for day {valid_day}")


def _parse_rows(section: str) -> list[tuple[str, ...]]:
    rows = []
    for line in _HEADER_END.sub("\n", section).splitlines():
        line = line.strip()
        if match := _ROW.fullmatch(line):
            rows.append(match.groups(""))
        elif _ROW_FRAGMENT.search(line):
            raise ValueError(f"its row {line[:60]!r} cannot be parsed")
    if not rows and "NONE" not in section:
        raise ValueError("it lists neither a region nor 'None'")
    rows = list(dict.fromkeys(rows))
    if len({row[0] for row in rows}) < len(rows):
        raise ValueError("it has two different rows for one region")
    return rows
