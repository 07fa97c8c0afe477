"""Parse a table of reference forecasts, and check that its event is the model's."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, HOUR, format_time
from sktime_flare.datasets._tables import Table, normalise_name, to_text
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.flares._rows import expand_noaa_numbers
from sktime_flare.datasets.flares._scale import SCALE_CHANGE, parse_flare_class
from sktime_flare.datasets.reference_forecasts._columns import (
    NOAA_ALIASES,
    ForecastColumns,
    select_columns,
)
from sktime_flare.datasets.reference_forecasts._probabilities import Unit, parse_probabilities
from sktime_flare.datasets.reference_forecasts._swpc_events import SWPC_ISSUE_TIME

_EVENT_PATTERN = r"^a flare of at least (\S+)(?: on the full disc)? (within .*)$"
# A single forecast's table has a description of its scale, which starts with the satellite.
_SCALES_BY_PATTERN = {r"^GOES-16 and later.*": "current", r"^GOES-15 and earlier.*": "legacy"}
_END_TOLERANCE = np.timedelta64(60, "s")  # a day may be written as ending at 23:59


class ReferenceTable(NamedTuple):
    # `time` (NaT if it is not stated), `valid_from`, `probability`, `goes_scale` and
    # `stated_outcome`, which is NaN except in a hindcast's table that does not state its class.
    # Forecasts per region also have `noaa`: five-digit numbers, separated by spaces.
    forecasts: pd.DataFrame
    origin: str
    description: str  # how the table was read
    is_swpc: bool = False


class _Schedule(NamedTuple):
    issue_times: np.ndarray
    valid_from: np.ndarray
    description: str


def parse_forecasts(
    table: Table, rule: WindowRule, mapping: Mapping[str, str], *, per_region: bool
) -> ReferenceTable:
    """Return the reference forecasts of the event of ``rule``, without missing or in-sample rows.

    ``mapping`` is the ``against_columns`` of ``Forecaster.hindcast``. A table with more than
    one possible reading, or for another event, raises a ``ValueError``.
    """
    columns = select_columns(table, rule, mapping, per_region=per_region)
    has_event = _check_event(table, rule)
    has_class = _check_class(table, rule) or has_event
    in_training = _parse_training_mask(table)
    is_package_format = has_event or table.find_column(["in_training"]) is not None

    schedule = _parse_schedule(table, columns, rule, is_time_mapped="time" in mapping)
    # A region's period follows its window, which can end up to a day before the issue time.
    if not (per_region and has_event):
        _check_periods(table, columns, schedule, rule, is_package_format and not per_region)
    scales, scale_description = _parse_scales(table, schedule.valid_from, rule, is_package_format)
    stated_unit: Unit | None = "fractions" if is_package_format else None
    probabilities, unit = parse_probabilities(
        table,
        columns.probability,
        "percentages" if "percent" in mapping else stated_unit,
        is_swpc=columns.swpc_day is not None,
    )
    forecasts = pd.DataFrame(
        {
            "time": schedule.issue_times,
            "valid_from": schedule.valid_from,
            "probability": probabilities,
            "goes_scale": scales,
            "stated_outcome": _parse_outcomes(table)
            if is_package_format and not has_class
            else np.nan,
        },
        index=table.frame.index,
    )
    if per_region:
        forecasts["noaa"] = _parse_noaa_numbers(table)
    is_missing = np.isnan(probabilities) & ~in_training
    forecasts = forecasts[~is_missing & ~in_training]
    if has_event:
        forecasts = _select_first_forecasts(forecasts, table)
    forecasts = _drop_repeated_rows(forecasts, table.origin)

    sentences = [
        f"{table.origin} was read with its column {columns.probability.name} as {unit}, "
        f"{schedule.description}, and {scale_description}.",
        _describe_rows(forecasts, rule, len(table.frame), is_missing.sum(), in_training.sum()),
    ]
    if not has_class and columns.swpc_day is None:
        sentences.append(f"It states no flare class, and is verified for {rule.flare_threshold}.")
    return ReferenceTable(forecasts, table.origin, " ".join(sentences))


def _check_event(table: Table, rule: WindowRule) -> bool:
    """Check any column with the text of ``WindowRule.event``, and return whether there is one."""
    column = table.find_column(["event"])
    if column is None:
        return False
    is_other_event = find_other_events(column, rule)
    if is_other_event is None:
        return False
    table.reject_values(column, is_other_event, f"is not the model's event, {rule.event}")
    return True


def find_other_events(column: pd.Series, rule: WindowRule) -> pd.Series | None:
    """Return the mask of other events, or None if ``column`` has another meaning."""
    # A regional model's table has the event of its regions, also for the full disc.
    parts = to_text(column).str.extract(_EVENT_PATTERN)
    if parts[0].isna().all():
        return None
    model_period = rule.event[rule.event.index("within") :]
    return (parts[1] != model_period) | _find_other_classes(parts[0], rule)


def normalise_scales(column: pd.Series) -> np.ndarray:
    return to_text(column).replace(_SCALES_BY_PATTERN, regex=True).str.lower().to_numpy()


def _parse_noaa_numbers(table: Table) -> pd.Series:
    """Return each row's NOAA numbers as sorted text, in the form of ``Forecast.regions``."""
    column = table.require_column(NOAA_ALIASES)
    text = to_text(column).str.removesuffix(".0")
    is_valid = text.str.fullmatch(r"(?i)(?:NOAA|AR| )*\d{1,5}(?:[ ,;]+\d{1,5})*")
    table.reject_values(column, ~is_valid, "is not a NOAA region number")

    def format_numbers(cell: str) -> str:
        numbers = expand_noaa_numbers(np.array(re.findall(r"\d+", cell), int))
        return " ".join(map(str, sorted(numbers)))

    return text.map({cell: format_numbers(cell) for cell in text.unique()})


def _check_class(table: Table, rule: WindowRule) -> bool:
    """Check any column ``flare_threshold``, and return whether there is one."""
    column = table.find_column(["flare_threshold"])
    if column is None:
        return False
    reason = f"is not the model's flare class, {rule.flare_threshold}"
    table.reject_values(column, _find_other_classes(to_text(column), rule), reason)
    return True


def _find_other_classes(classes: pd.Series, rule: WindowRule) -> pd.Series:
    model_flux = parse_flare_class(rule.flare_threshold)
    equal_classes = [
        name for name in classes.dropna().unique() if parse_flare_class(name.upper()) == model_flux
    ]
    return ~classes.isin(equal_classes)


def _parse_training_mask(table: Table) -> np.ndarray:
    column = table.find_column(["in_training"])
    if column is None:
        return np.zeros(len(table.frame), bool)
    text = to_text(column).str.lower().str.removesuffix(".0")
    is_true, is_false = text.isin(["true", "1"]), text.isin(["false", "0"])
    table.reject_values(column, ~is_true & ~is_false, "is neither True nor False")
    return is_true.to_numpy()


def _parse_outcomes(table: Table) -> np.ndarray | float:
    column = table.find_column(["observed"])
    return np.nan if column is None else table.parse_numbers([column])[0]


def _parse_schedule(
    table: Table, columns: ForecastColumns, rule: WindowRule, *, is_time_mapped: bool
) -> _Schedule:
    """Return the issue time and the start of the period of each row."""
    time_column = columns.time
    unknown_times = np.full(len(table.frame), np.datetime64("NaT", "s"))
    issue_times, has_only_dates = unknown_times, False
    if time_column is not None:
        issue_times = table.parse_dates_or_times(time_column)
        has_only_dates = _has_only_dates(time_column, issue_times, columns.swpc_day is not None)
    if columns.valid_from is not None:
        valid_from = table.parse_dates_or_times(columns.valid_from)
        description = f"{columns.valid_from.name} as the start of each period"
        if time_column is None or has_only_dates:
            return _Schedule(unknown_times, valid_from, f"{description}, no issue times")
        description += f", {time_column.name} as the issue time"
        return _Schedule(issue_times, valid_from, description)

    assert time_column is not None  # checked by `select_columns`
    description = f"{time_column.name} as the issue time"
    if has_only_dates:
        if normalise_name(time_column.name) == "time" and not is_time_mapped:
            raise ValueError(
                f"{table.origin} has dates without a time in its column {time_column.name}, which "
                "could be the days of issue or the days forecast. In `against_columns`, name it "
                "as either time (of issue) or valid_from."
            )
        issue_times = issue_times + SWPC_ISSUE_TIME
        description = f"{time_column.name} as the day of issue at 22:00 UTC"
    if columns.swpc_day is None:
        valid_from = issue_times + rule.lead
        description += f", each period starting {rule.lead / HOUR:g} h later as the model's does"
    else:
        issue_days = issue_times.astype("datetime64[D]")
        valid_from = (issue_days + columns.swpc_day * DAY).astype("datetime64[s]")
        description += f", each period being UTC day {columns.swpc_day} after it"
    return _Schedule(issue_times, valid_from, description)


def _has_only_dates(column: pd.Series, times: np.ndarray, is_swpc: bool) -> bool:
    """Return whether ``times``, parsed from ``column``, are dates rather than times of issue."""
    if (times != times.astype("datetime64[D]")).any():
        return False
    name = normalise_name(column.name)
    if is_swpc or "date" in name:  # SWPC never issues at 00:00
        return True
    if column.dtype.kind == "M":  # this type has no separate form for dates
        return name != "time"
    return not to_text(column).str.contains(":").any()


def _check_periods(
    table: Table, columns: ForecastColumns, schedule: _Schedule, rule: WindowRule, is_exact: bool
) -> None:
    """Raise an error if the table's times imply another horizon or lead than the model's."""
    if columns.valid_until is not None:
        horizons = table.parse_dates_or_times(columns.valid_until) - schedule.valid_from
        reason = f"is not {rule.horizon / HOUR:g} h after the period's start, the model's horizon"
        table.reject_values(
            columns.valid_until, abs(horizons - rule.horizon) > _END_TOLERANCE, reason
        )
    if columns.time is not None:
        leads = schedule.valid_from - schedule.issue_times
        # Other forecasters issue at their own time of day, but must forecast the same day ahead.
        tolerance = np.timedelta64(1, "s") if is_exact else DAY
        reason = f"is not {rule.lead / HOUR:g} h before the period's start, the model's lead"
        table.reject_values(columns.time, abs(leads - rule.lead) >= tolerance, reason)


def _parse_scales(
    table: Table, valid_from: np.ndarray, rule: WindowRule, is_package_format: bool
) -> tuple[np.ndarray, str]:
    """Return each row's GOES scale, and a description of where it comes from."""
    column = table.find_column(["goes_scale"])
    if column is None and is_package_format:
        return np.full(len(valid_from), rule.goes_scale), "the model's GOES scale"
    if column is None:
        scales = np.where(valid_from >= SCALE_CHANGE, "current", "legacy")
        return scales, "the GOES scale that was in use on each date"
    scales = normalise_scales(column)
    is_invalid = (scales != "legacy") & (scales != "current")
    table.reject_values(column, is_invalid, "is neither legacy nor current")
    if is_package_format:
        reason = f"is not the model's GOES scale, {rule.goes_scale}"
        table.reject_values(column, scales != rule.goes_scale, reason)
    return scales, "goes_scale as the GOES scale"


def _select_first_forecasts(forecasts: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Return a log's first forecast of each period, which is the one that had the least data."""
    forecasts = forecasts.sort_values("time", kind="stable")
    if "noaa" not in forecasts:
        return forecasts.drop_duplicates("valid_from")
    regions = table.require_column(["region", "noaa"])
    forecasts = forecasts[~forecasts.assign(region=regions).duplicated(["valid_from", "region"])]
    # HARPs that share a NOAA number forecast the same flares, as in the full-disc probability.
    forecasts = forecasts.sort_values("probability", ascending=False, kind="stable")
    return forecasts.drop_duplicates(["valid_from", "noaa"])


def _drop_repeated_rows(forecasts: pd.DataFrame, origin: str) -> pd.DataFrame:
    """Return one row for each period, in order. Raise an error if a period's rows disagree."""
    key = [name for name in ("valid_from", "noaa") if name in forecasts]
    forecasts = forecasts.drop_duplicates([*key, "probability", "goes_scale"])
    forecasts = forecasts.sort_values(key, kind="stable")
    conflicts = forecasts["valid_from"][forecasts.duplicated(key, keep=False)]
    if len(conflicts):
        first_row, second_row = conflicts.index[:2] + 1
        raise ValueError(
            f"{origin} has two different forecasts for the period from {conflicts.iloc[0]}, in "
            f"data rows {first_row} and {second_row}. Remove one of them."
        )
    return forecasts.reset_index(drop=True)


def _describe_rows(
    forecasts: pd.DataFrame,
    rule: WindowRule,
    row_count: int,
    missing_count: int,
    training_count: int,
) -> str:
    description = f"Its {row_count:,} rows give {len(forecasts):,} forecasts"
    if "noaa" in forecasts:
        description += " for regions"
    if len(forecasts):
        start = forecasts["valid_from"].to_numpy()[0]
        period = f"{format_time(start)} to {format_time(start + rule.horizon)}"
        description += f"; the first is {forecasts['probability'].iloc[0]:.1%} for {period}"
    excluded_counts = {
        "without a probability": missing_count,
        "in the training period of their model": training_count,
        "repeated": row_count - len(forecasts) - missing_count - training_count,
    }
    exclusions = [f"{count:,} {reason}" for reason, count in excluded_counts.items() if count]
    return f"{description}. Excluded: {', '.join(exclusions)}." if exclusions else f"{description}."
