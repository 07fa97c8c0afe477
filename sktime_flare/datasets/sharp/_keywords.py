"""Read tables of SHARP keywords into validated, sorted arrays."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from sktime_flare.datasets._tables import (
    Source,
    Table,
    ensure_list,
    normalise_name,
    read_table,
    to_text,
)
from sktime_flare.datasets._tables.numbers import mask_fill_values
from sktime_flare.datasets.sharp._channels import UNITS, find_channel_columns
from sktime_flare.datasets.sharp._regions import (
    HARP_COLUMNS,
    NOAA_COLUMNS,
    MapSource,
    RegionMap,
    merge_region_maps,
    parse_region_columns,
)

type KeywordSource = Source | Sequence[Source]
TIME_COLUMNS = ("T_REC", "Timestamp", "time")
HEADER_PATTERN = "|".join(
    f"^{normalise_name(name)}$" for name in (*HARP_COLUMNS, *NOAA_COLUMNS, *TIME_COLUMNS)
)
MAX_LIFETIME_DAYS = 120  # a HARP crosses the disc in two weeks
_LIMB_LONGITUDE_DEGREES = 70
# JSOC sets these flags on months of usable records. 0x400: no cosmic-ray list, as in near real
# time. 0x80: a known error in the processing code, as in most of April 2016 to February 2017.
_IGNORED_QUALITY_FLAGS = 0x400 | 0x80


@dataclass
class Keywords:
    """The usable rows of keyword tables, sorted by HARP and time, and the tables' metadata."""

    harp: np.ndarray
    time: np.ndarray
    values: list[np.ndarray]  # one array per channel
    is_near_limb: np.ndarray
    region_map: RegionMap
    all_harps: np.ndarray  # includes HARPs without a usable row
    first_times: np.ndarray  # one for each of `all_harps`
    last_time: np.datetime64
    notes: list[str]

    @cached_property
    def cadence(self) -> int | None:
        """The modal interval between a region's rows, in seconds, rounded to the minute."""
        is_same_region = self.harp[1:] == self.harp[:-1]
        minutes = np.rint(np.diff(self.time)[is_same_region] / np.timedelta64(1, "m")).astype(int)
        minutes = minutes[(minutes > 0) & (minutes <= MAX_LIFETIME_DAYS * 24 * 60)]
        return 60 * int(np.bincount(minutes).argmax()) if len(minutes) else None


def read_keywords(
    source: KeywordSource,
    channels: Sequence[str],
    harp_to_noaa: MapSource | None,
    *,
    for_forecast: bool = False,
) -> Keywords:
    """Read, concatenate and deduplicate keyword tables.

    A record without a strong field retains its zeros, as in SWAN-SF. With ``for_forecast``, it is a
    gap, and a NOAA number applies only from the first row that lists it.
    """
    table_sources = ensure_list(source)
    if not table_sources:
        raise ValueError("keywords must be one or more tables, got an empty list.")
    arrays_by_table, region_maps, origins = [], [], []
    row_counts: Counter[str] = Counter()
    for table_source in table_sources:
        table = read_table(table_source, "keyword table", HEADER_PATTERN)
        arrays = _parse_columns(table, channels, row_counts, for_forecast)
        harp, region_map = parse_region_columns(table, arrays[0] if for_forecast else None)
        arrays_by_table.append([harp, *arrays])
        region_maps.append(region_map)
        origins.append(table.origin)
        del table, arrays
        pa.default_memory_pool().release_unused()  # the string columns dominate peak memory
    harp, time, is_usable, is_near_limb, *values = (
        np.concatenate(chunks) if len(chunks) > 1 else chunks[0]
        for chunks in zip(*arrays_by_table, strict=True)
    )
    origin = origins[0]
    if len(origins) > 1:
        origin += ", concatenated with the remaining tables,"
    if not is_usable.any():
        raise ValueError(f"{origin} has no row with values and an acceptable QUALITY.")
    row_indices = _sort_and_deduplicate_rows(np.flatnonzero(is_usable), harp, time, values, origin)
    first_time_by_harp = pd.Series(time).groupby(harp).min()
    all_harps = first_time_by_harp.index.to_numpy()
    del arrays_by_table
    for channel_index, column in enumerate(values):  # copy one at a time, to limit peak memory
        values[channel_index] = column[row_indices]
    return Keywords(
        harp=harp[row_indices],
        time=time[row_indices],
        values=values,
        is_near_limb=is_near_limb[row_indices],
        region_map=merge_region_maps(region_maps, harp_to_noaa, all_harps),
        all_harps=all_harps,
        first_times=first_time_by_harp.to_numpy(),
        last_time=time.max(),
        notes=[f"{count:,} rows {condition}." for condition, count in row_counts.items() if count],
    )


def _parse_columns(
    table: Table, channels: Sequence[str], row_counts: Counter[str], for_forecast: bool
) -> list[np.ndarray]:
    """Return ``[time, is_usable, is_near_limb, *channel_values]``, and update ``row_counts``."""
    time = table.parse_times(table.require_column(TIME_COLUMNS))
    values = table.parse_numbers(find_channel_columns(table, channels))
    for channel, column in zip(channels, values, strict=True):
        if np.isnan(column).all():
            raise ValueError(
                f"{table.origin} has only missing values for {channel}. "
                f"{table.format_column_names([channel])}"
            )
    is_empty, is_all_zero, lacks_strong_field = _find_unmeasured_rows(table, channels, values)
    if for_forecast:
        is_all_zero |= lacks_strong_field
    row_counts["contain only zeros, and are treated as gaps"] += int(is_all_zero.sum())
    is_usable = ~(is_empty | is_all_zero)

    quality_column = table.find_column(["QUALITY"])
    if quality_column is not None:
        flags = table.parse_integers(quality_column)
        n_missing_flags = int(np.isnan(flags[is_usable]).sum())
        row_counts["have no QUALITY, and are assumed valid"] += n_missing_flags
        is_usable &= (np.nan_to_num(flags).astype(np.int64) & ~_IGNORED_QUALITY_FLAGS) == 0

    longitude_column = table.find_column(["LON_FWT"])
    if longitude_column is None:
        is_near_limb = np.zeros(len(time), bool)
    else:
        is_near_limb = np.abs(table.parse_numbers([longitude_column])[0]) > _LIMB_LONGITUDE_DEGREES
    return [time, is_usable, is_near_limb, *values]


def _find_unmeasured_rows(
    table: Table, channels: Sequence[str], values: list[np.ndarray]
) -> np.ndarray:
    """Return three row masks: empty, all zero, and without a strong field.

    Without a strong field, JSOC's sums are 0 and its means are missing. The masks use every SHARP
    keyword in ``table``, including those that are not in ``channels``.
    """
    candidates = np.flatnonzero(~np.any([np.abs(column) > 0 for column in values], axis=0))
    values_by_keyword = {
        channel: column[candidates] for channel, column in zip(channels, values, strict=True)
    }
    for keyword in UNITS.keys() - values_by_keyword.keys():
        column = table.find_column([keyword])
        if column is not None:
            values_by_keyword[keyword] = _coerce_to_floats(column.iloc[candidates])
    candidate_values = np.array(list(values_by_keyword.values()))
    is_zero = candidate_values == 0
    has_nonzero_value = (np.abs(candidate_values) > 0).any(axis=0)
    # 0 is a valid measurement for one or two keywords, such as R_VALUE.
    n_zero_channels = is_zero[: len(channels)].sum(axis=0)
    is_all_zero = (n_zero_channels > 2) | (~has_nonzero_value & (is_zero.sum(axis=0) > 1))
    is_mean_keyword = [keyword.startswith("MEAN") for keyword in values_by_keyword]
    lacks_means = np.isnan(candidate_values[is_mean_keyword]).any(axis=0)
    masks = np.zeros((3, len(table.frame)), bool)
    masks[:, candidates] = (
        ~has_nonzero_value & ~is_zero.any(axis=0),
        is_all_zero & ~lacks_means,
        is_all_zero & lacks_means,
    )
    return masks


def _coerce_to_floats(column: pd.Series) -> np.ndarray:
    """Parse ``column`` without validation; invalid values and fill values become NaN."""
    numbers = pd.to_numeric(to_text(column).str.replace(",", "."), errors="coerce")
    return mask_fill_values(numbers.to_numpy(float, na_value=np.nan))


def _sort_and_deduplicate_rows(
    indices: np.ndarray, harp: np.ndarray, time: np.ndarray, values: list[np.ndarray], origin: str
) -> np.ndarray:
    """Return the unique row ``indices`` by HARP and time. Raise an error if duplicates conflict."""
    indices = indices[np.lexsort((time[indices].view(np.int64), harp[indices]))]
    previous_rows, next_rows = indices[:-1], indices[1:]
    is_same_harp = harp[next_rows] == harp[previous_rows]
    is_duplicate = is_same_harp & (time[next_rows] == time[previous_rows])
    originals, duplicates = previous_rows[is_duplicate], next_rows[is_duplicate]
    for column in values:
        is_equal = np.isclose(
            column[originals], column[duplicates], rtol=1e-6, atol=0, equal_nan=True
        )
        if not is_equal.all():
            row = originals[is_equal.argmin()]
            raise ValueError(
                f"{origin} has two rows for HARP {harp[row]} at {time[row]} with different values. "
                "Remove one of them, and do not mix the definitive and near-real-time series."
            )
    return indices[np.append(True, ~is_duplicate)]
