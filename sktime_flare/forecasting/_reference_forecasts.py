"""Load reference forecasts, such as SWPC's, and pair them with a hindcast's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, HOUR, format_time
from sktime_flare.datasets import WindowRule, disc
from sktime_flare.datasets.flares import SCALE_CHANGE, FlareCatalog
from sktime_flare.datasets.reference_forecasts import (
    Level,
    ReferenceTable,
    check_swpc_disc_event,
    fetch_swpc_forecasts,
    read_forecasts,
)
from sktime_flare.forecasting._config import ForecastConfig
from sktime_flare.forecasting._region_references import compute_reference_outcomes, match_regions

PAIRING_TOLERANCE = 2 * HOUR  # from SWPC's issue time to midnight
_NO_MATCH_NOTES = {
    "disc": "No reference forecast is for the same period as one of the model's, to within 2 "
    "hours. Start the hindcast at the reference's time of day; SWPC issues at 22:00 UTC.",
    "regions": "No reference forecast is for the same NOAA region and period as one of the "
    "model's, to within 2 hours. SWPC's periods start at 00:00 UTC.",
}


def get_reference_name(against: Any, tables: Mapping[Level, ReferenceTable]) -> str:
    filename = Path(against).name.lower() if isinstance(against, str | Path) else ""
    is_swpc = "swpc" in filename or filename.startswith("solar_probabilities")
    is_swpc |= any(table.is_swpc for table in tables.values())
    return "SWPC" if is_swpc else "other forecasts"


def load_reference_forecasts(
    against: Any,
    against_columns: Mapping[str, str] | None,
    times: np.ndarray,
    config: ForecastConfig,
    url: str | None,
) -> dict[Level, ReferenceTable]:
    is_download = isinstance(against, str) and against.lower() == "swpc"
    if against_columns is not None and (against is None or is_download):
        raise ValueError(f"`against_columns` needs a table in `against`, got {against!r}.")
    if against is None:
        return {}
    rule = config.rule_with_scale
    if is_download:
        check_swpc_disc_event(rule)
        start = times[0] - 2 * PAIRING_TOLERANCE  # SWPC's period starts 2 hours after its issue
        against = fetch_swpc_forecasts(start, times[-1] + DAY, url=url)
    return read_forecasts(against, rule, against_columns, config.model_id)


def pair_reference_forecasts(
    table: ReferenceTable,
    level: Level,
    model_forecasts: pd.DataFrame,
    catalog: FlareCatalog,
    rule: WindowRule,
) -> tuple[pd.DataFrame, list[str]]:
    """Return the references with their outcomes, indexed like ``model_forecasts``, and notes."""
    if level == "disc":
        references = _match_periods(table.forecasts, model_forecasts["valid_from"].to_numpy())
    else:
        references = match_regions(table.forecasts, model_forecasts, rule, PAIRING_TOLERANCE)
    notes = [table.description]
    if references.empty and not table.forecasts.empty:
        notes.append(_NO_MATCH_NOTES[level])
    has_other_scale = references["goes_scale"] != rule.goes_scale
    if has_other_scale.any():
        scale = references["goes_scale"][has_other_scale].iloc[0]
        notes.append(
            f"{has_other_scale.sum():,} reference forecasts are not compared, since they use the "
            f"{scale} GOES scale. The scale changed on {str(SCALE_CHANGE)[:10]}. To compare them, "
            f"train with goes_scale='{scale}'."
        )
    references = references[~has_other_scale]
    if (references["offset"] > np.timedelta64(0, "s")).any():
        notes.append(
            "The periods of the reference forecasts start up to 2 hours from the model's. Each "
            "forecast is verified on its own period."
        )
    model_issue_times = model_forecasts["time"].to_numpy()[references.index]
    if (references["time"].to_numpy() < model_issue_times).any():
        notes.append("The model issues later than the reference, which favours the model.")
    if level == "disc":
        window_ends = references["valid_from"].to_numpy("datetime64[s]") - rule.lead
        observed = disc.compute_outcomes(catalog, window_ends, rule)["observed"]
    else:
        observed = compute_reference_outcomes(references, catalog, rule)
    references = references.assign(observed=observed.array)
    _check_stated_outcomes(references, table.origin, rule)
    return references[["time", "valid_from", "probability", "observed"]], notes


def _check_stated_outcomes(references: pd.DataFrame, origin: str, rule: WindowRule) -> None:
    """Identify the class of a hindcast's table that states none, by the outcomes in it."""
    known_rows = references.dropna(subset=["stated_outcome", "observed"])
    conflicts = known_rows["valid_from"][known_rows["stated_outcome"] != known_rows["observed"]]
    if len(conflicts):
        raise ValueError(
            f"{origin} states no flare class, and {len(conflicts):,} of its outcomes are not those "
            f"of {rule.event} on the {rule.goes_scale} GOES scale, first for the period from "
            f"{format_time(conflicts.iloc[0])}. If only its flare list differs, add a column "
            f"flare_threshold with {rule.flare_threshold}."
        )


def _match_periods(references: pd.DataFrame, model_starts: np.ndarray) -> pd.DataFrame:
    """Return the nearest reference for each index of ``model_starts``, with its ``offset``."""
    reference_starts = references["valid_from"].to_numpy("datetime64[s]")
    tolerance = pd.Timedelta(PAIRING_TOLERANCE)
    rows = pd.Index(model_starts).get_indexer(reference_starts, "nearest", tolerance=tolerance)
    offsets = abs(model_starts[rows] - reference_starts)
    matches = references.assign(offset=offsets).set_axis(rows)[rows >= 0]
    matches = matches.sort_values("offset", kind="stable")
    return matches[~matches.index.duplicated()].sort_index()
