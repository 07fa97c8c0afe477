"""Select the columns of a table of reference forecasts."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from sktime_flare.datasets._tables import Table, normalise_name, to_text
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.reference_forecasts._swpc_events import find_swpc_letter, get_swpc_day

_MAPPING_KEYS = ("probability", "percent", "time", "valid_from", "valid_until")
_HEADER_PATTERN = "^(issue|time|(observed)?date|valid|(disc)?probability|[cmx](day|class))"
_ISSUE_TIME_ALIASES = ("issued", "issue_time", "issue_date", "time")
# In this package's tables, `region` may be a HARP, so `noaa` has precedence.
NOAA_ALIASES = ("noaa", "noaa_ar", "noaa_active_region", "active_region", "region")
_REGION_ALIASES = ("region", "harpnum", *NOAA_ALIASES)
# m_day1 as in `fetch_swpc_forecasts`, or m_class_1_day as in solar_probabilities.json.
_SWPC_PATTERN = re.compile(r"(?P<letter>[cmx])(?:day(?=\d$)|class(?=\dday$))(?P<day>[123])(day)?")


class ForecastColumns(NamedTuple):
    """At least one of ``time`` and ``valid_from`` is not None."""

    probability: pd.Series
    time: pd.Series | None
    valid_from: pd.Series | None
    valid_until: pd.Series | None
    swpc_day: int | None  # 1 to 3, if `probability` has one of SWPC's names


def check_column_mapping(mapping: Mapping[str, str]) -> None:
    is_valid = isinstance(mapping, Mapping) and all(
        key in _MAPPING_KEYS and isinstance(name, str) for key, name in mapping.items()
    )
    if not is_valid:
        raise ValueError(
            f"against_columns must map any of {', '.join(_MAPPING_KEYS)} to a column name, "
            f"got {mapping!r}."
        )
    if "probability" in mapping and "percent" in mapping:
        raise ValueError(
            f"against_columns must have either probability or percent, got {mapping!r}."
        )


def build_header_pattern(mapping: Mapping[str, str]) -> str:
    return "|".join([_HEADER_PATTERN, *(f"^{normalise_name(name)}$" for name in mapping.values())])


def select_columns(
    table: Table, rule: WindowRule, mapping: Mapping[str, str], *, per_region: bool
) -> ForecastColumns:
    """Return the columns in ``mapping``, and those others whose names have only one meaning."""
    mapped = {key: _require_mapped_column(table, key, name) for key, name in mapping.items()}
    mapped_names = [column.name for column in mapped.values()]

    def find_column(key: str, *aliases: str) -> pd.Series | None:
        if key in mapped:
            return mapped[key]
        column = table.find_column(aliases or [key])
        return None if column is None or column.name in mapped_names else column

    probability = mapped.get("percent", mapped.get("probability"))
    is_probability_mapped = probability is not None
    if probability is None:
        probability = _find_probability_column(table, rule, per_region)
    swpc_day = _parse_swpc_day(table, probability, rule)

    issue_aliases = list(_ISSUE_TIME_ALIASES)
    if swpc_day is not None and "class" in normalise_name(probability.name):
        issue_aliases.append("date")  # in solar_probabilities.json, the date of issue
    time = find_column("time", *issue_aliases)
    valid_from, valid_until = find_column("valid_from"), find_column("valid_until")
    if not per_region and has_regions(table):
        if normalise_name(probability.name) != "discprobability":
            raise ValueError(
                f"{table.origin} has forecasts for regions in its column {probability.name}. Pass "
                "forecasts for the full disc as `against`, such as a hindcast's forecasts.csv."
            )
        valid_from = valid_until = None  # these are the regions', which start at their last rows
    if time is None and valid_from is None:
        raise ValueError(
            f"{table.origin} does not state whether its dates are the days of issue or the days "
            "forecast. In `against_columns`, name the column of either time (of issue) or "
            f"valid_from. {table.format_column_names()}"
        )
    if swpc_day in (2, 3) and valid_from is not None and not is_probability_mapped:
        raise ValueError(
            f"{table.origin} does not state whether {valid_from.name} is the start of day 1 or of "
            f"day {swpc_day}. If it is the latter, name {probability.name} as the probability in "
            "`against_columns`."
        )
    return ForecastColumns(probability, time, valid_from, valid_until, swpc_day)


def _require_mapped_column(table: Table, key: str, name: str) -> pd.Series:
    # Prefer the exact name, since normalisation makes "p (M)" and "p (X)" equal.
    if list(table.frame).count(name) == 1:
        return table.frame[name]
    column = table.find_column([name])
    if column is None or str(column.name).lower() != name.lower():
        raise ValueError(
            f"{table.origin} has no column {name}, which `against_columns` names for {key}. "
            f"{table.format_column_names()}"
        )
    return column


def _find_probability_column(table: Table, rule: WindowRule, per_region: bool) -> pd.Series:
    aliases = ["probability"]
    if letter := find_swpc_letter(rule):
        day = get_swpc_day(rule)
        aliases += [f"{letter}_day{day}", f"{letter}_class_{day}_day"]
    column = table.find_column(aliases if per_region else ["disc_probability", *aliases])
    if column is None:
        raise ValueError(
            f"{table.origin} has no column {' or '.join(aliases)}, and the model forecasts "
            f"{rule.event}. In `against_columns`, name the column with that probability. "
            f"{table.format_column_names()}"
        )
    return column


def _parse_swpc_day(table: Table, column: pd.Series, rule: WindowRule) -> int | None:
    """Return the day in one of SWPC's column names, whose event must be that of ``rule``."""
    match = _SWPC_PATTERN.fullmatch(normalise_name(column.name))
    if match is None:
        return None
    if match["letter"] != find_swpc_letter(rule):
        raise ValueError(
            f"{table.origin} forecasts {match['letter'].upper()}1.0 flares within 24 h in its "
            f"column {column.name}, but the model forecasts {rule.event}. Correct "
            "`against_columns`."
        )
    return int(match["day"])


def has_regions(table: Table) -> bool:
    """Return whether a column has region numbers, rather than a label such as "full disc"."""
    column = table.find_column(_REGION_ALIASES)
    return column is not None and bool(to_text(column).str.match("0*[1-9]").any())
