"""Read flare lists in every supported format."""

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare.datasets._report_files import (
    PREFIX_LENGTH,
    ReportFiles,
    is_archive,
    read_text,
    to_path,
)
from sktime_flare.datasets._tables import (
    Source,
    Table,
    ensure_list,
    normalise_name,
    read_table,
    to_text,
)
from sktime_flare.datasets.flares._arrays import FlareArrays
from sktime_flare.datasets.flares._columns import (
    HEADER_PATTERN,
    find_columns,
    format_missing_regions_error,
)
from sktime_flare.datasets.flares._coverage import find_missing_days, make_missing_report_gap
from sktime_flare.datasets.flares._deduplication import merge_flare_lists
from sktime_flare.datasets.flares._missing_days import format_missing_days, parse_missing_days
from sktime_flare.datasets.flares._ngdc import is_ngdc_report, read_ngdc_report
from sktime_flare.datasets.flares._rows import parse_rows
from sktime_flare.datasets.flares._swpc import (
    EventReport,
    fill_regions,
    is_swpc_report,
    parse_report,
    tabulate_reports,
)
from sktime_flare.exceptions import DataQualityWarning

type FlareSource = Source | Sequence[Source]
_EVENT_FILES = ReportFiles("events")


def load_flares(source: FlareSource, *, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Read any flare list that ``load_sharp`` accepts into one tidy table, sorted by peak time.

    Parameters
    ----------
    source : path, DataFrame, astropy table or a list of them
        Tables from NOAA, NCEI, NGDC or HEK, custom tables, SWPC's live feed, and SWPC's daily
        reports, their yearly archives or directories of either. Duplicate flares count once.
    columns : dict, optional
        The column names for ``"class"``, ``"start"``, ``"peak"``, ``"end"``, ``"region"`` or
        ``"date"``, if a table's names and values are ambiguous.

    Returns
    -------
    DataFrame
        ``goes_class``, ``start_time``, ``peak_time``, ``end_time``, ``noaa_active_region`` (0 if
        unknown) and ``goes_scale``: ``"legacy"`` or ``"current"``, the scale of that class. A
        class or time that cannot be parsed is missing. If daily reports are missing, a column
        ``missing_days`` lists those periods in every row, and ``load_sharp`` treats them as
        coverage gaps.

    Examples
    --------
    >>> table = pd.DataFrame({"label": ["x3.1"], "Peak": ["24/10/2014 21:41"], "AR": [2192]})
    >>> load_flares(table).loc[0, ["goes_class", "noaa_active_region", "goes_scale"]].tolist()
    ['X3.1', np.int64(12192), 'legacy']
    """
    flares = read_flares(source, columns)
    table = to_tidy_frame(flares)
    notes = []
    if flares.missing_regions_error:
        notes.append(flares.missing_regions_error)
    gaps = [*flares.gaps, *find_missing_days(flares)]
    if gaps:
        table["missing_days"] = format_missing_days((gap.start, gap.end) for gap in gaps)
        reasons = "; ".join(gap.reason for gap in gaps[:5])
        notes.append(f"The flare list is incomplete, because {reasons}.")
    if notes:
        warnings.warn(" ".join(notes), DataQualityWarning, stacklevel=2)
    return table


def to_tidy_frame(flares: FlareArrays) -> pd.DataFrame:
    """Return the table of ``load_flares``, without ``missing_days``."""
    return pd.DataFrame(
        {
            "goes_class": pd.Series(flares.goes_class, dtype="str").replace("", None),
            "start_time": flares.start,
            "peak_time": flares.peak,
            "end_time": flares.end,
            "noaa_active_region": flares.noaa,
            "goes_scale": np.where(flares.is_current, "current", "legacy"),
        }
    ).sort_values("peak_time", kind="stable", ignore_index=True)


def read_flares(
    source: FlareSource | FlareArrays, columns: Mapping[str, str] | None = None
) -> FlareArrays:
    """Parse and merge the flare lists in ``source``."""
    if isinstance(source, FlareArrays):
        return source
    tables, report_paths = _resolve_sources(ensure_list(source), columns)
    return merge_sources(tables, _read_reports(report_paths), columns)


def merge_sources(
    tables: Sequence[Table],
    reports: Sequence[EventReport],
    columns: Mapping[str, str] | None = None,
) -> FlareArrays:
    """Parse and merge tables and daily reports, of which there must be at least one."""
    frames = []
    missing_regions_error = ""
    for table in tables:
        columns_by_role = find_columns(table, columns)
        frames.append(parse_rows(table, columns_by_role).assign(in_table=True))
        if "region" not in columns_by_role:
            missing_regions_error = format_missing_regions_error(table)
    report_rows, complete_periods = tabulate_reports(reports)
    if reports:
        table = Table(report_rows, "SWPC's event reports")
        frames.append(parse_rows(table, dict(report_rows.items())).assign(in_table=False))
    return FlareArrays(
        **{name: column.to_numpy() for name, column in merge_flare_lists(frames).items()},
        complete_periods=complete_periods,
        gaps=[
            make_missing_report_gap(*period)
            for table in tables
            for period in parse_missing_days(table)
        ],
        missing_regions_error=missing_regions_error,
    )


def _resolve_sources(
    sources: list[Any], columns: Mapping[str, str] | None
) -> tuple[list[Table], list[Path]]:
    """Return the tables in ``sources``, and the paths of the daily reports and their archives."""
    if not sources:
        raise ValueError("The flare list must have at least one source, got an empty list.")
    explicit_names = [normalise_name(name) for pair in (columns or {}).items() for name in pair]
    explicit_patterns = [f"^{re.escape(name)}$" for name in explicit_names]
    header_pattern = "|".join([HEADER_PATTERN, *explicit_patterns])
    tables, report_paths = [], []
    for source in sources:
        path = to_path(source)
        if path and path.is_dir():
            report_paths += _EVENT_FILES.find_files(path)
        elif path and (is_archive(path) or is_swpc_report(read_text(path, PREFIX_LENGTH))):
            report_paths.append(path)
        elif path and is_ngdc_report(read_text(path, PREFIX_LENGTH)):
            frame = read_ngdc_report(read_text(path, path.stat().st_size).split("\n"))
            tables.append(Table(frame, f"The flare list {path}"))
        else:
            tables += split_live_feed(read_table(source, "flare list", header_pattern))
    return tables, report_paths


def _read_reports(paths: Sequence[Path]) -> list[EventReport]:
    """Return the valid reports. Any other file is a failed download, and its day a coverage gap."""
    texts = (text for path in paths for _, text in _EVENT_FILES.iter_texts(path))
    reports = [report for report in map(parse_report, texts) if report is not None]
    if paths and not reports:
        raise ValueError(
            f"{paths[0]} is not a daily SWPC report or an archive of them: a report must have "
            "exactly one valid date, in a line like ':Date: 2026 04 17'."
        )
    return reports


def split_live_feed(table: Table) -> list[Table]:
    """Return the X-ray events of SWPC's live feed by satellite, or any other table unchanged."""
    if table.find_column(["particulars1"]) is None:
        return [table]
    # The feed also lists other events, such as radio bursts.
    frame = _fill_feed_regions(table)[to_text(table.require_column(["type"])).str.upper() == "XRA"]
    if frame.empty:
        raise ValueError(f"{table.origin} has no X-ray event (type XRA).")
    satellite = table.find_column(["observatory"])
    if satellite is None:
        return [Table(frame, table.origin)]
    return [Table(group, table.origin) for _, group in frame.groupby(satellite, dropna=False)]


def _fill_feed_regions(table: Table) -> pd.DataFrame:
    """Return the live feed, with each missing region taken from the other rows of its event."""
    if not {"bin", "begin_datetime", "region"} <= set(table.frame.columns):
        return table.frame
    times = pd.to_datetime(
        to_text(table.frame["begin_datetime"]), format="ISO8601", errors="coerce", utc=True
    )
    event_numbers = to_text(table.frame["bin"]).fillna("")
    regions = to_text(table.frame["region"]).str.extract(r"^0*([1-9]\d*)")[0].fillna("")
    filled_regions = fill_regions(times.tolist(), event_numbers.tolist(), regions.tolist())
    return table.frame.assign(region=filled_regions)
