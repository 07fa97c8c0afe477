"""Parse the X-ray flares in SWPC's daily event reports."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, Period

# The pattern and format of a time in the current header, then in the header used until May 1998.
_DATE_LINES = {
    re.compile(r"^[ \t]*:DATE:\s*(\d{4}\s+\d\d\s+\d\d)", re.MULTILINE): "%Y %m %d",
    re.compile(r"^EDITED EVENTS FOR (\d{4} +\w{3} +\d\d)", re.MULTILINE): "%Y %b %d",
}
_CREATION_LINES = {
    re.compile(r":CREATED:\s*(\d{4} \w{3} \d\d \d{4})"): "%Y %b %d %H%M",
    re.compile(r"^(\d{4} UT +\d\d? \w{3} \d{4})", re.MULTILINE): "%H%M UT %d %b %Y",
}
_EVENT_LINE = re.compile(r"\s*(\d+)\s*\+?\s+(?!UT\b)\S")
_FLARE_LINE = re.compile(
    r"\s*\d+\s*\+?\s+(\S+)\s+(\S+)\s+(\S+)\s+\S+\s+\S+\s+XRA\s+\S+\s+([ABCMX][\d.]*|/+)"
    r"(?:\s+(?:\d\.\dE[+-]\d\d|/+))?(?:\s+(?:(\d{4,5})|////))?\s*"
)
# Only its column distinguishes a region, which ends the line at 80, from a radio flux.
_REGION_FIELD = re.compile(r".{73,}\s(\d{4,5})\s*")
_TRUNCATED_EVENT_LINE = re.compile(r"\d.*(?<! \d{4})")
# An event can cross midnight, and its number is reused after some weeks.
_MAX_EVENT_DURATION = timedelta(days=1)


class EventLine(NamedTuple):
    """One observation of an event."""

    number: str  # shared by all observations of the event
    region: str  # empty if unknown
    flare: tuple[str, ...]  # start, peak, end and class; empty unless it is an X-ray flare


class EventReport(NamedTuple):
    """One day's flares."""

    period: Period  # ends at the creation time, if that precedes midnight
    events: list[EventLine]  # those with a flare or a region
    is_truncated: bool  # within an event's line
    has_invalid_line: bool
    has_body: bool  # whether it lists an event of any type, or states that there is none


def is_swpc_report(prefix: str) -> bool:
    prefix = prefix.upper()
    return ":PRODUCT:" in prefix or any(pattern.search(prefix) for pattern in _DATE_LINES)


def parse_report(text: str) -> EventReport | None:
    """Return the report in ``text``, or None unless it has exactly one valid date."""
    text = text.upper()
    dates = _find_times(text, _DATE_LINES)
    if len(dates) != 1:
        return None
    start = dates.pop()
    end = min([start + DAY, *_find_times(text, _CREATION_LINES)])

    lines = text.split("\n")
    events = [event for event in map(_parse_event_line, lines) if event is not None]
    n_flare_lines = sum("XRA" in line.split() and line[0] != "#" for line in lines)
    return EventReport(
        period=(start, end),
        events=[event for event in events if event.flare or event.region],
        is_truncated=bool(_TRUNCATED_EVENT_LINE.fullmatch(lines[-1])),
        has_invalid_line=sum(bool(event.flare) for event in events) < n_flare_lines,
        has_body=bool(events) or "NO EVENT" in text,
    )


def tabulate_reports(reports: Sequence[EventReport]) -> tuple[pd.DataFrame, list[Period]]:
    """Return the flares, and the periods for which the reports are complete."""
    days = [report.period[0].item() for report in reports for _ in report.events]
    events = [event for report in reports for event in report.events]
    regions = fill_regions(
        days, [event.number for event in events], [event.region for event in events]
    )
    rows = [
        (str(day.date()), *event.flare, region)
        for day, event, region in zip(days, events, regions, strict=True)
        if event.flare
    ]
    # An unparsed or truncated line could be any flare, so its day is not complete.
    periods = [
        report.period for report in reports if not (report.is_truncated or report.has_invalid_line)
    ]
    return pd.DataFrame(rows, columns=["date", "start", "peak", "end", "class", "region"]), periods


def fill_regions(
    times: Sequence[datetime], event_numbers: Sequence[str], regions: Sequence[str]
) -> list[str]:
    """Replace each empty region with that of its event's other lines, if they all agree."""
    lines = list(zip(times, event_numbers, regions, strict=True))
    regions_by_number = defaultdict(set)
    for time, event_number, region in lines:
        if event_number and region:
            regions_by_number[event_number].add((time, region))

    def find_region(time: datetime, event_number: str) -> str:
        candidates = {
            region
            for other_time, region in regions_by_number[event_number]
            if abs(other_time - time) <= _MAX_EVENT_DURATION
        }
        return candidates.pop() if len(candidates) == 1 else ""

    return [region or find_region(time, event_number) for time, event_number, region in lines]


def _parse_event_line(line: str) -> EventLine | None:
    event_match = _EVENT_LINE.match(line)
    if event_match is None:
        return None
    if flare_match := _FLARE_LINE.fullmatch(line):
        return EventLine(event_match[1], flare_match[5] or "", flare_match.groups()[:4])
    region_match = _REGION_FIELD.fullmatch(line)
    return EventLine(event_match[1], region_match[1] if region_match else "", ())


def _find_times(text: str, formats: dict[re.Pattern[str], str]) -> set[np.datetime64]:
    """Return the valid times in the lines that match a pattern of ``formats``."""
    times = set()
    for pattern, time_format in formats.items():
        for time_text in pattern.findall(text):
            with suppress(ValueError):
                times.add(np.datetime64(datetime.strptime(time_text, time_format), "s"))
    return times
