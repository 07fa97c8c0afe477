"""Convert SWPC's forecasts per region, in ``daypre`` reports and ``solar_regions.json``."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.datasets._report_files import PREFIX_LENGTH, ReportFiles, read_text, to_path
from sktime_flare.datasets._tables import Table
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.reference_forecasts._swpc_events import (
    find_swpc_letter,
    is_swpc_region_event,
)
from sktime_flare.datasets.sunspots._rows import find_placeholders

_DAYPRE_FILES = ReportFiles("daypre")
_ISSUE_LINE = re.compile(r"^:issued: *(\d{4} +[a-z]{3} +\d\d? +\d{4})", re.MULTILINE)
_DATES_LINE = re.compile(r"^:prediction_dates: *(\d{4} +[a-z]{3} +\d\d?)\s", re.MULTILINE)
_DISC_LINE = re.compile(r"^class_([mx]) +(\d\d?) +(\d\d?) +(\d\d?)\s", re.MULTILINE)
_REGION_LINE = re.compile(r"^ *(\d{1,5}) +(\d\d?) +(\d\d?) +(\d\d?) +\d", re.MULTILINE)


class _Daypre(NamedTuple):
    issue_time: datetime
    first_day: datetime
    disc: dict[str, str]
    regions: list[tuple[str, ...]]


class DaypreTables(NamedTuple):
    disc: Table  # in the layout of `fetch_swpc_forecasts`, but in percent
    regions: Table  # `issued`, `valid_from`, `noaa`, and percentages in `c`, `m` and `x`
    skipped_count: int


def find_daypre_files(source: Any) -> list[Path]:
    """Return the reports and archives in one source; none if it is a table."""
    path = to_path(source)
    if path and path.is_dir() and path.suffix.lower() != ".parquet":
        return _DAYPRE_FILES.find_files(path)
    return [path] if path and path.is_file() and _is_daypre_file(path) else []


def read_daypre_reports(paths: Sequence[Path]) -> DaypreTables:
    """Read each day's first report. One that is corrupt or late costs only its own day."""
    texts = [text.lower() for path in paths for _, text in _DAYPRE_FILES.iter_texts(path)]
    reports = sorted(filter(None, map(_parse_daypre, texts)), key=lambda report: report.issue_time)
    if not reports:
        raise ValueError(f"{paths[0]} has no complete daypre report that was issued on time.")
    first_reports = {report.issue_time.date(): report for report in reversed(reports)}.values()
    disc = pd.DataFrame({"issued": report.issue_time, **report.disc} for report in first_reports)
    regions = pd.DataFrame(
        [
            (report.issue_time, report.first_day, *cells)
            for report in first_reports
            for cells in report.regions
        ],
        columns=["issued", "valid_from", "noaa", *"cmx"],
    )
    origin = f"SWPC's daypre product in {paths[0]}"
    return DaypreTables(Table(disc, origin), Table(regions, origin), len(texts) - len(reports))


def is_solar_regions_table(table: Table) -> bool:
    return table.find_column(["m_flare_probability"]) is not None


def convert_solar_regions(tables: Sequence[Table], rule: WindowRule) -> tuple[Table, str]:
    """Return copies of ``solar_regions.json`` as one table, and its column for the rule's class."""
    check_swpc_region_event(rule, tables[0].origin)
    column_name = f"{find_swpc_letter(rule)}_flare_probability"
    frames = []
    for table in tables:
        valid_from = table.parse_dates_or_times(table.require_column(["observed_date"])) + DAY
        columns = {"noaa": table.require_column(["region"]), "valid_from": valid_from}
        frame = pd.DataFrame(columns | {column_name: table.require_column([column_name])})
        areas = table.find_column(["area"])
        frames.append(
            frame if areas is None else frame[~find_placeholders(valid_from, areas.notna())]
        )
    frame = pd.concat(frames, ignore_index=len(frames) > 1).drop_duplicates(["valid_from", "noaa"])
    return Table(frame, tables[0].origin), column_name


def check_swpc_region_event(rule: WindowRule, origin: str) -> None:
    if not is_swpc_region_event(rule):
        raise ValueError(
            f"{origin} has each region's probability of a C1.0, M1.0 or X1.0 flare on the next "
            f"day, but the model forecasts {rule.event}."
        )


def _is_daypre_file(path: Path) -> bool:
    if _DAYPRE_FILES.has_report_name(path):
        return True
    return ":prediction_dates:" in read_text(path, PREFIX_LENGTH).lower()


def _parse_daypre(text: str) -> _Daypre | None:
    """Return None if the report is corrupt, or was not issued on the day before its first."""
    issue_line, dates_line = _ISSUE_LINE.search(text), _DATES_LINE.search(text)
    if issue_line is None or dates_line is None:
        return None
    region_date, _, region_section = text.partition(":reg_prob:")[2].partition("\n")
    try:
        issue_time = datetime.strptime(issue_line[1], "%Y %b %d %H%M")
        first_day = datetime.strptime(dates_line[1], "%Y %b %d")
        regions = _REGION_LINE.findall(region_section)
        if (
            regions
            and datetime.strptime(region_date.strip(), "%Y %b %d").date() != issue_time.date()
        ):
            regions = []  # the table of an earlier day
    except ValueError:
        return None
    disc = {
        f"{letter}_day{day}": percentage
        for letter, *percentages in _DISC_LINE.findall(text)
        for day, percentage in enumerate(percentages, 1)
    }
    is_on_time = issue_time.date() + timedelta(days=1) == first_day.date()
    is_complete = len(disc) == 6
    return _Daypre(issue_time, first_day, disc, regions) if is_on_time and is_complete else None
