"""The column ``missing_days``, which lists the periods that a tidy flare table omits."""

import re
from collections.abc import Iterable

from sktime_flare._utils.datetime_utils import Period, merge_periods, to_time
from sktime_flare.datasets._tables import Table, to_text


def format_missing_days(periods: Iterable[Period]) -> str:
    return " ".join(f"{start}/{end}" for start, end in periods)


def parse_missing_days(table: Table) -> list[Period]:
    column = table.find_column(["missing_days"])
    if column is None:
        return []
    bounds = re.findall(r"(\S+)/(\S+)", " ".join(to_text(column).dropna().unique()))
    return [(to_time(start, "missing_days"), to_time(end, "missing_days")) for start, end in bounds]


def subtract_periods(periods: Iterable[Period], excluded: Iterable[Period]) -> list[Period]:
    """Return the non-empty parts of ``periods`` that are outside every period of ``excluded``."""
    excluded_periods = merge_periods(excluded)
    remainders = []
    for start, end in merge_periods(periods):
        for excluded_start, excluded_end in excluded_periods:
            remainders.append((start, min(end, excluded_start)))
            start = max(start, excluded_end)
        remainders.append((start, end))
    return [(start, end) for start, end in remainders if start < end]
