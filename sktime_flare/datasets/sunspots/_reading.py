"""Read sunspot reports in every supported format, and merge them into one tidy table."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sktime_flare.datasets._report_files import PREFIX_LENGTH, ReportFiles, read_text, to_path
from sktime_flare.datasets._tables import Source, ensure_list, read_table
from sktime_flare.datasets.sunspots._rows import (
    HEADER_PATTERN,
    REPORT_KEY,
    tabulate_reports,
    tabulate_table,
)
from sktime_flare.datasets.sunspots._spotless_days import infer_spotless_reports
from sktime_flare.datasets.sunspots._srs import (
    Report,
    is_region_summary,
    parse_report,
    split_reports,
)

type SunspotSource = Source | Sequence[Source]

_SRS_FILES = ReportFiles("SRS")
_MAX_EXAMPLES = 3


class CorruptReport(NamedTuple):
    filename: str
    reason: str


def read_sunspot_rows(source: SunspotSource) -> tuple[pd.DataFrame, list[CorruptReport]]:
    """Return the tidy table, sorted by report and region, and the reports that it omits."""
    sources = ensure_list(source)
    if not sources:
        raise ValueError("The sunspot reports must have at least one source, got an empty list.")
    report_paths, tables, implicit_periods = [], [], []
    for item in sources:
        path = to_path(item)
        if path and path.is_dir():
            report_paths += _SRS_FILES.find_files(path)
        elif path and _is_report_file(path):
            report_paths.append(path)
        else:
            table = read_table(item, "sunspot table", HEADER_PATTERN)
            tables.append(tabulate_table(table))
            if table.find_column(["issued"]) is None and len(tables[-1]):
                implicit_periods.append(tables[-1]["date"].agg(["min", "max"]))

    report_rows, corrupt_reports = _read_reports(report_paths)
    rows = merge_rows(report_rows, tables)
    if rows.empty:
        reasons = describe_corrupt_reports(corrupt_reports) or ["No file has an SRS.txt report."]
        raise ValueError(f"No sunspot report can be read. {reasons[0]}")
    if implicit_periods:
        rows = pd.concat([rows, infer_spotless_reports(rows, implicit_periods)])
        rows = rows.sort_values("date", kind="stable", ignore_index=True)
    return rows, corrupt_reports


def describe_corrupt_reports(reports: Sequence[CorruptReport]) -> list[str]:
    """Return one note, unless ``reports`` is empty."""
    examples = "; ".join(f"{name}, because {reason}" for name, reason in reports[:_MAX_EXAMPLES])
    return [f"Skipped {len(reports):,} corrupt sunspot reports: {examples}."] if reports else []


def merge_rows(preferred: pd.DataFrame, others: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Merge tidy tables. A report in ``preferred`` is complete; otherwise the first row wins."""
    rows = pd.concat([preferred, *others], ignore_index=True)
    if len(preferred) and others:
        is_preferred = pd.Series(rows.index < len(preferred))
        has_preferred = is_preferred.groupby([rows[name] for name in REPORT_KEY]).transform("any")
        rows = rows[is_preferred | ~has_preferred]
    key = [*REPORT_KEY, "region"]
    rows = rows.drop_duplicates(key).sort_values(key, ignore_index=True)
    return rows[rows["region"].notna() | ~rows.duplicated(REPORT_KEY)].reset_index(drop=True)


def _is_report_file(path: Path) -> bool:
    return _SRS_FILES.has_report_name(path) or is_region_summary(read_text(path, PREFIX_LENGTH))


def _read_reports(paths: Sequence[Path]) -> tuple[pd.DataFrame, list[CorruptReport]]:
    """Return the tidy table of the valid reports, and the corrupt ones."""
    reports: dict[object, Report] = {}
    corrupt_reports = []
    for name, content in (item for path in paths for item in _SRS_FILES.iter_texts(path)):
        for text in split_reports(content):
            try:
                report = parse_report(text)
            except ValueError as error:
                corrupt_reports.append(CorruptReport(name, str(error)))
            else:
                reports.setdefault((report.date, report.issue_time), report)
    return tabulate_reports(list(reports.values())), corrupt_reports
