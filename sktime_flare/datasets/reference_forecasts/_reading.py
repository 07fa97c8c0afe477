"""Read reference forecasts for the full disc, for regions, or for both."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from sktime_flare.datasets._tables import Table, ensure_list, normalise_name, read_table, to_text
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.reference_forecasts import _swpc_events, _swpc_regions
from sktime_flare.datasets.reference_forecasts._columns import (
    NOAA_ALIASES,
    build_header_pattern,
    check_column_mapping,
    has_regions,
)
from sktime_flare.datasets.reference_forecasts._parsing import (
    ReferenceTable,
    find_other_events,
    normalise_scales,
    parse_forecasts,
)

type Level = Literal["disc", "regions"]


def read_forecasts(
    source: Any,
    rule: WindowRule,
    column_mapping: Mapping[str, str] | None = None,
    model_id: str | None = None,
) -> dict[Level, ReferenceTable]:
    """Return the forecasts of the event of ``rule``, for each level that ``source`` has.

    ``column_mapping`` is the ``against_columns`` of ``Forecaster.hindcast``. ``model_id``
    selects the rows of a log in which several models forecast that event.
    """
    mapping = {} if column_mapping is None else column_mapping
    check_column_mapping(mapping)
    sources = ensure_list(source)
    daypre_paths = [_swpc_regions.find_daypre_files(item) for item in sources]
    if sources and all(daypre_paths):
        if mapping:
            raise ValueError("`against_columns` cannot be used with daypre reports.")
        return _read_daypre_forecasts([path for paths in daypre_paths for path in paths], rule)
    tables = [
        read_table(item, "table of forecasts", build_header_pattern(mapping))
        for item, paths in zip(sources, daypre_paths, strict=True)
        if not paths
    ]
    is_swpc = all(map(_swpc_regions.is_solar_regions_table, tables)) and not mapping
    if not tables or len(tables) < len(sources) or (len(tables) > 1 and not is_swpc):
        raise ValueError(
            "against must be one table, several daypre reports, or several copies of "
            f"solar_regions.json, got {len(sources)} other sources."
        )
    if is_swpc:
        table, column_name = _swpc_regions.convert_solar_regions(tables, rule)
        return {"regions": _parse_swpc_regions(table, rule, column_name)}

    table = _select_logged_rows(tables[0], rule, model_id)
    if rule.disc or not has_regions(table):
        return {"disc": parse_forecasts(table, rule, mapping, per_region=False)}
    mapped_name = mapping.get("percent", mapping.get("probability"))
    is_disc_mapped = normalise_name(mapped_name) == "discprobability"
    references: dict[Level, ReferenceTable] = {}
    if is_disc_mapped or (not mapped_name and _has_values(table, "disc_probability")):
        references["disc"] = parse_forecasts(table, rule, mapping, per_region=False)
    if not is_disc_mapped:
        regions = _select_region_rows(table)
        if not references or _has_values(regions, "probability"):
            references["regions"] = parse_forecasts(regions, rule, mapping, per_region=True)
    return references


def _read_daypre_forecasts(paths: Sequence[Path], rule: WindowRule) -> dict[Level, ReferenceTable]:
    disc, regions, skipped_count = _swpc_regions.read_daypre_reports(paths)
    letter = _swpc_events.find_swpc_letter(rule)
    references: dict[Level, ReferenceTable] = {}
    if _swpc_events.is_swpc_region_event(rule) and len(regions.frame):
        references["regions"] = _parse_swpc_regions(regions, rule, str(letter))
    if not references or _swpc_events.is_swpc_disc_event(rule):
        _swpc_events.check_swpc_disc_event(rule)
        mapping = {"percent": f"{letter}_day{_swpc_events.get_swpc_day(rule)}"}
        references["disc"] = parse_forecasts(disc, rule, mapping, per_region=False)
    note = f" Skipped {skipped_count:,} reports that are corrupt or late." if skipped_count else ""
    return {
        level: table._replace(description=table.description + note, is_swpc=True)
        for level, table in references.items()
    }


def _parse_swpc_regions(table: Table, rule: WindowRule, column_name: str) -> ReferenceTable:
    table = Table(table.frame.assign(flare_threshold=rule.flare_threshold), table.origin)
    references = parse_forecasts(table, rule, {"percent": column_name}, per_region=True)
    return references._replace(is_swpc=True)


def _select_logged_rows(table: Table, rule: WindowRule, model_id: str | None) -> Table:
    """Return one model's rows for the event of ``rule``, from a table that ``predict`` wrote."""
    events = table.find_column(["event"])
    is_other_event = None if events is None else find_other_events(events, rule)
    if is_other_event is None or is_other_event.all():  # `parse_forecasts` names the event
        return table
    is_selected = ~is_other_event
    scales = table.find_column(["goes_scale"])
    has_scale = scales is None or normalise_scales(scales) == rule.goes_scale
    if (is_selected & has_scale).any():
        is_selected &= has_scale
    table = Table(table.frame[is_selected], table.origin)
    model_ids, times = table.find_column(["model_id"]), table.find_column(["time"])
    if model_ids is None or times is None:
        return table
    # A log may change its model over time, so select among the models of each issue time.
    is_hindcast_model = to_text(model_ids) == model_id
    is_selected = is_hindcast_model | ~times.isin(times[is_hindcast_model])
    model_counts = model_ids[is_selected].groupby(times).nunique()
    if (model_counts > 1).any():
        raise ValueError(
            f"{table.origin} has forecasts of {rule.event} by several other models, such as at "
            f"{model_counts.idxmax()}. Pass the rows of one model_id."
        )
    return Table(table.frame[is_selected], table.origin)


def _select_region_rows(table: Table) -> Table:
    """Drop the rows without a NOAA number or a period, such as those of stale regions."""
    has_forecast = to_text(table.require_column(NOAA_ALIASES)).notna()
    valid_from = table.find_column(["valid_from"])
    if valid_from is not None and table.find_column(["event"]) is not None:
        has_forecast &= to_text(valid_from).notna()
    return Table(table.frame[has_forecast], table.origin)


def _has_values(table: Table, column_name: str) -> bool:
    column = table.find_column([column_name])
    return column is not None and bool(to_text(column).notna().any())
