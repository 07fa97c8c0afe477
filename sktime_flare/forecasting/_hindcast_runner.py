"""Issue the forecasts of a past period, and add their outcomes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._utils.arrays import split_into_blocks
from sktime_flare._utils.datetime_utils import DAY, format_time, to_seconds, to_time
from sktime_flare.datasets.disc import compute_outcomes, get_rotation_numbers
from sktime_flare.forecasting._config import ForecastConfig
from sktime_flare.forecasting._hindcast import Hindcast
from sktime_flare.forecasting._prediction import ForecastBatch
from sktime_flare.forecasting._reference_forecasts import (
    get_reference_name,
    load_reference_forecasts,
    pair_reference_forecasts,
)
from sktime_flare.forecasting._sources import Source

_MAX_ISSUE_TIMES = 2_000_000  # every 12 minutes for 45 years


def make_issue_times(source: Source[Any], start: Any, end: Any, every: Any) -> np.ndarray:
    """Return regular times, with the source's defaults for the arguments that are None."""
    every = every or source.default_interval
    interval = np.timedelta64(to_seconds(every, "every"), "s")
    data_start, data_end = source.period
    if start is None:
        first_time = data_start + (source.schedule_origin - data_start) % min(interval, DAY)
    else:
        first_time = source.align_start(to_time(start, "start"), interval)
    last_time = data_end if end is None else to_time(end, "end")
    if first_time > last_time:
        raise ValueError(f"start must be at or before `end`, got {first_time} and {last_time}.")
    time_count = 1 + (last_time - first_time) // interval
    if time_count > _MAX_ISSUE_TIMES:
        raise ValueError(
            f"start={format_time(first_time)!r}, end={format_time(last_time)!r} and "
            f"every={str(every)!r} give {time_count:,} forecasts; the maximum is "
            f"{_MAX_ISSUE_TIMES:,}. Shorten the period or increase `every`."
        )
    return first_time + interval * np.arange(time_count)


def run_hindcast(
    source: Source[Any],
    times: np.ndarray,
    against: Any,
    against_columns: Mapping[str, str] | None,
    url: str | None,
) -> Hindcast:
    config, catalog = source.config, source.catalog
    rule = config.rule_with_scale
    reference_tables = load_reference_forecasts(against, against_columns, times, config, url)
    batch = _issue_in_blocks(source, times)
    if not batch.prediction_count and not _is_data_gap(source, times, batch):
        period = f"{format_time(times[0])} to {format_time(times[-1])}"
        reason = next(iter(batch.coverage_errors), "No region has a window in that period.")
        raise ValueError(f"There is no forecast from {period}. {reason}")

    disc = batch.disc.join(compute_outcomes(catalog, times, rule))
    disc["group"] = get_rotation_numbers(times)
    disc["in_training"] = config.find_training_overlap(times)
    regions = batch.regions.sort_values(["time", "region"], ignore_index=True)
    regions = source.add_region_outcomes(regions)
    notes = source.get_archive_notes() + _collect_notes(config, batch)
    references = {}
    for level, table in reference_tables.items():
        forecasts = disc if level == "disc" else regions
        references[level], pairing_notes = pair_reference_forecasts(
            table, level, forecasts, catalog, rule
        )
        notes += pairing_notes
    return Hindcast(
        regions=regions,
        disc=disc,
        against=references.get("disc"),
        against_name=get_reference_name(against, reference_tables),
        flares=catalog.to_frame(rule),
        rule=rule,
        trained_on=config.trained_on,
        alarm_levels={"regions": config.alarm_level, "disc": config.disc_alarm_level},
        notes=list(dict.fromkeys(notes)),
        model_name=config.model_name,
        against_regions=references.get("regions"),
    )


def _is_data_gap(source: Source[Any], times: np.ndarray, batch: ForecastBatch) -> bool:
    """Return whether ``times`` lack forecasts because of a gap in otherwise valid inputs."""
    catalog, complete_from = source.catalog, source.config.rule.complete_from
    if len(batch.coverage_errors) and catalog.lacks_history_classes(times, complete_from):
        return False
    periods = (source.period, catalog.period)
    return all(times[0] <= end and times[-1] >= start for start, end in periods)


def _issue_in_blocks(source: Source[Any], times: np.ndarray) -> ForecastBatch:
    """Issue the forecasts of all ``times``, with the windows of only one block in memory."""
    batches = [
        source.build_windows(block).issue_forecasts(source.config)
        for block in split_into_blocks(times)
    ]
    return batches[0]._replace(
        regions=pd.concat([batch.regions for batch in batches]),
        disc=pd.concat([batch.disc for batch in batches], ignore_index=True),
        coverage_errors=pd.concat([batch.coverage_errors for batch in batches]),
        prediction_count=sum(batch.prediction_count for batch in batches),
        history_only_count=sum(batch.history_only_count for batch in batches),
        model_notes=list(dict.fromkeys(note for batch in batches for note in batch.model_notes)),
    )


def _collect_notes(config: ForecastConfig, batch: ForecastBatch) -> list[str]:
    notes = list(batch.model_notes)
    if batch.history_only_count:
        notes.append(
            f"At {batch.history_only_count:,} issue times no region has a forecast, so the "
            "full-disc probability uses flare history only."
        )
    if len(batch.coverage_errors):
        notes.append(
            f"{len(batch.coverage_errors):,} issue times have no forecast. "
            f"The first error: {batch.coverage_errors.iloc[0]}"
        )
    is_missing = batch.disc["probability"].isna()
    gap_times = batch.disc["time"][
        is_missing & ~batch.disc["time"].isin(batch.coverage_errors.index)
    ]
    if len(gap_times):
        notes.append(
            f"{len(gap_times):,} issue times have no full-disc forecast, since no region has a "
            f"recent window. The first is {format_time(gap_times.iloc[0])}."
        )
    if not config.training_periods:
        notes.append("The model does not record its training period, so all times are scored.")
    return notes
