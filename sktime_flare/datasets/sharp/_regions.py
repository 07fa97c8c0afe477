"""Map HARPs to NOAA regions, and group the HARPs that have a NOAA region in common."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sktime_flare.datasets._tables import Source, Table, normalise_name, read_table, to_text
from sktime_flare.datasets.flares._arrays import ALL_TIME
from sktime_flare.datasets.flares._rows import expand_noaa_numbers

HARP_COLUMNS = ("HARPNUM", "HARP", "HARP_NUMBER")
NOAA_COLUMNS = ("NOAA_ARS", "NOAA_AR", "NOAA")
HARP_MAP_HEADER_PATTERN = "^harp|^noaa"
MAX_NOAA_NUMBER_RANGE = 100  # the regions of one HARP are numbered within weeks of each other

type MapSource = Source | Mapping[int, list[int]]
type NoaaNumbers = dict[int, list[int]]


class RegionMap(NamedTuple):
    """The NOAA numbers of each HARP, from keyword tables, from a map, or from both."""

    noaa: NoaaNumbers
    is_specified: bool  # whether a map contains these HARPs, or a NOAA column exists, even if empty
    is_first_number_only: bool = False  # whether a HARP may have more numbers than those listed
    has_harp_map: bool = False
    # The time of the first row that lists each (HARP, NOAA number). A map applies at all times.
    first_listed_times: Mapping[tuple[int, int], np.datetime64] = {}

    def iter_noaa_numbers(
        self, harp: int, times: np.ndarray
    ) -> Iterator[tuple[np.ndarray, list[int]]]:
        """Yield each mask of ``times`` with the NOAA numbers that were listed by those times."""
        first_times = {
            number: self.first_listed_times.get((harp, number), ALL_TIME[0])
            for number in self.noaa.get(harp, [])
        }
        numbers_by_time = sorted(first_times, key=first_times.__getitem__)
        sorted_first_times = np.array(sorted(first_times.values()), times.dtype)
        n_listed = np.searchsorted(sorted_first_times, times, "right")
        for count in np.unique(n_listed):
            yield n_listed == count, sorted(numbers_by_time[:count])


def parse_region_columns(
    table: Table, times: np.ndarray | None = None
) -> tuple[np.ndarray, RegionMap]:
    """Return each row's HARP number, which defaults to its NOAA number, and the table's map."""
    noaa_column = table.find_column(NOAA_COLUMNS)
    if table.find_column(HARP_COLUMNS) is None and noaa_column is not None:
        numbers = table.parse_integers(noaa_column)
        reason = "is not a NOAA number, and there is no HARPNUM column"
        table.reject_values(noaa_column, ~(numbers > 0), reason)
        numbers = expand_noaa_numbers(numbers.astype(int))
        identity_map = _build_region_map(table, numbers, noaa_column, times)
        return numbers, identity_map._replace(is_first_number_only=True)
    harps = parse_harp_numbers(table)
    if noaa_column is None:
        return harps, RegionMap({}, is_specified=False)
    return harps, _build_region_map(table, harps, noaa_column, times)


def read_harp_map(source: MapSource) -> RegionMap:
    """Read the argument ``harp_to_noaa``."""
    if isinstance(source, Mapping):
        noaa_lists = pd.Series(source, name=NOAA_COLUMNS[0]).rename_axis(HARP_COLUMNS[0])
        source = noaa_lists.explode().reset_index()
    table = read_table(source, "HARP-to-NOAA map", HARP_MAP_HEADER_PATTERN)
    if not table.has_header and table.frame.shape[1] == 2:
        table.frame.columns = [HARP_COLUMNS[0], NOAA_COLUMNS[0]]  # JSOC's column order
    harp_map = _build_region_map(
        table, parse_harp_numbers(table), table.require_column(NOAA_COLUMNS)
    )
    # A fifth of the HARPs in JSOC's map have several numbers. A column name is no such evidence,
    # because a map that is reduced to first numbers retains its header.
    has_several_numbers = any(len(numbers) > 1 for numbers in harp_map.noaa.values())
    return harp_map._replace(is_first_number_only=not has_several_numbers)


def merge_region_maps(
    table_maps: Sequence[RegionMap], harp_to_noaa: MapSource | None, harps: np.ndarray
) -> RegionMap:
    """Return the union of ``harp_to_noaa`` and the maps of the keyword tables for ``harps``."""
    if harp_to_noaa is None:
        harp_map = RegionMap({}, is_specified=False)
    else:
        harp_map = read_harp_map(harp_to_noaa)
    noaa: NoaaNumbers = {}
    first_times: dict[tuple[int, int], np.datetime64] = {}
    for region_map in (*table_maps, harp_map):
        for pair, time in region_map.first_listed_times.items():
            first_times[pair] = min(time, first_times.get(pair, time))
        for harp, numbers in region_map.noaa.items():
            noaa[harp] = sorted({*noaa.get(harp, []), *numbers})
    is_any_harp_mapped = bool(harp_map.noaa.keys() & set(harps.tolist()))
    specified_maps = [region_map for region_map in table_maps if region_map.is_specified]
    is_first_only = any(region_map.is_first_number_only for region_map in specified_maps)
    if is_any_harp_mapped:
        is_first_only = harp_map.is_first_number_only and (is_first_only or not specified_maps)
    return RegionMap(
        noaa,
        is_specified=is_any_harp_mapped or bool(specified_maps),
        is_first_number_only=is_first_only,
        has_harp_map=harp_to_noaa is not None,
        first_listed_times=first_times,
    )


def parse_harp_numbers(table: Table) -> np.ndarray:
    column = table.require_column(HARP_COLUMNS)
    harps = table.parse_integers(column)
    table.reject_values(column, ~(harps >= 0), "is not a HARP number")
    return harps.astype(int)


def _build_region_map(
    table: Table, harps: np.ndarray, noaa_column: pd.Series, times: np.ndarray | None = None
) -> RegionMap:
    """Collect the NOAA numbers in all rows of each HARP, with the time of their first row."""
    rows = pd.DataFrame({"harp": harps, "text": to_text(noaa_column)})
    if times is not None:
        rows = rows.assign(time=times).sort_values("time", kind="stable")
    rows = rows.dropna().drop_duplicates(["harp", "text"])
    row_times = np.full(len(rows), ALL_TIME[0]) if times is None else rows["time"].to_numpy()
    noaa_lists = _parse_noaa_lists(table, rows["text"].rename(noaa_column.name))
    first_times: dict[tuple[int, int], np.datetime64] = {}
    for harp, numbers, time in zip(rows["harp"], noaa_lists, row_times, strict=True):
        for number in expand_noaa_numbers(numbers).tolist():
            first_times.setdefault((harp, number), time)
    noaa: NoaaNumbers = {}
    for harp, number in sorted(first_times):
        noaa.setdefault(harp, []).append(number)
    is_list_column = normalise_name(noaa_column.name) == "noaaars" or any(
        len(numbers) > 1 for numbers in noaa_lists
    )
    return RegionMap(
        noaa,
        is_specified=True,
        is_first_number_only=not is_list_column,
        first_listed_times=first_times,
    )


def _parse_noaa_lists(table: Table, texts: pd.Series) -> list[np.ndarray]:
    """Parse and validate cells such as ``11158,11160``, omitting zeros."""
    texts = texts.str.replace(r"\.0\b", "", regex=True)
    # A spreadsheet parses 11158,11160 as a single number, or formats 11158 as 11,158.
    texts = texts.str.replace(r"^(1\d)[,. \xa0](\d{3})$", r"\1\2", regex=True)
    is_list = texts.str.fullmatch(r"[\[(]?(\s*\d{1,5}\b\s*[,;]?)*[\])]?")
    table.reject_values(texts, ~is_list, "is not a list of NOAA numbers like 11158,11160")
    noaa_lists = [
        np.array([number for number in map(int, re.findall(r"\d+", text)) if number], int)
        for text in texts
    ]
    reason = "has lost digits: the file is truncated, or a spreadsheet parsed the list as a decimal"
    table.reject_values(texts, [_has_truncated_number(numbers) for numbers in noaa_lists], reason)
    return noaa_lists


def _has_truncated_number(numbers: np.ndarray) -> bool:
    has_mixed_lengths = len({len(str(number)) for number in numbers}) > 1
    return has_mixed_lengths and bool(np.ptp(expand_noaa_numbers(numbers)) > MAX_NOAA_NUMBER_RANGE)


def group_regions(harps: np.ndarray, noaa: NoaaNumbers) -> np.ndarray:
    """Return each HARP's group: the minimum HARP linked to it, transitively, by NOAA numbers."""
    if not noaa:
        return harps.copy()
    edges = np.array([(harp, number) for harp, numbers in noaa.items() for number in numbers])
    unique_harps = np.union1d(harps, edges[:, 0])
    edge_nodes = np.searchsorted(unique_harps, edges[:, 0])
    roots = _find_component_roots(len(unique_harps), edge_nodes, edges[:, 1])
    return unique_harps[roots[np.searchsorted(unique_harps, harps)]]


def group_rows_by_noaa(times: pd.Series, noaa: pd.Series) -> np.ndarray:
    """Return each row's group: the minimum index linked to it by NOAA numbers at the same time."""
    codes, noaa_lists = noaa.factorize()
    numbers = pd.Series(noaa_lists, dtype=object).str.split().explode().dropna().astype(int)
    rows = pd.DataFrame({"code": codes, "time": times.factorize()[0]})
    edges = rows.join(numbers.rename("number"), on="code", how="inner")
    edge_keys = edges.groupby(["time", "number"]).ngroup().to_numpy()
    return _find_component_roots(len(noaa), edges.index.to_numpy(), edge_keys)


def _find_component_roots(n_nodes: int, nodes: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return the minimum node in each node's component. Equal ``keys`` connect their ``nodes``."""
    key_indices = np.unique(keys, return_inverse=True)[1]
    incidence = coo_array((np.ones(len(nodes)), (nodes, key_indices)), shape=(n_nodes, len(nodes)))
    _, components = connected_components(incidence @ incidence.T, directed=False)
    return np.unique(components, return_index=True)[1][components]
