"""Align each region's rows to a regular time grid, and extract windows from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.datasets.sharp._history import FlareHistory
from sktime_flare.datasets.sharp._keywords import MAX_LIFETIME_DAYS, Keywords


@dataclass
class RegionGrid:
    """The time steps of one HARP."""

    harp: int
    times: np.ndarray  # the time of each step's row, or the nominal time in a gap
    row_indices: np.ndarray  # indices into the keywords, or -1 in a gap

    @property
    def has_row(self) -> np.ndarray:
        return self.row_indices >= 0

    def build_channels(
        self, keywords: Keywords, history: FlareHistory | None, noaa_numbers: Sequence[int]
    ) -> np.ndarray:
        """Return the keywords, NaN in gaps, and any history channels: (n_channels, n_steps)."""
        keyword_values = [column[self.row_indices] for column in keywords.values]
        values = np.where(self.has_row, keyword_values, np.nan)
        if history is None:
            return values
        return np.vstack([values, history.compute_channels(noaa_numbers, self.times)])


def extract_windows(values: np.ndarray, start_steps: np.ndarray, n_steps: int) -> np.ndarray:
    """Return the windows of ``values`` at ``start_steps``: (n_windows, n_channels, n_steps)."""
    return sliding_window_view(values, n_steps, axis=1).transpose(1, 0, 2)[start_steps]


def count_per_window(mask: np.ndarray, n_steps: int) -> np.ndarray:
    """Return the moving sum of ``mask`` over ``n_steps`` on its last axis, by start step."""
    cumulative_counts = np.zeros((*mask.shape[:-1], mask.shape[-1] + 1), int)
    np.cumsum(mask, axis=-1, out=cumulative_counts[..., 1:])
    return cumulative_counts[..., n_steps:] - cumulative_counts[..., :-n_steps]


def require_cadence(keywords: Keywords) -> int:
    """Return the cadence of ``keywords`` in seconds, or raise an error if it is undefined."""
    if keywords.cadence is None:
        raise ValueError("Cannot infer the cadence: no region in the keyword table has two rows.")
    return keywords.cadence


def iter_region_slices(keywords: Keywords) -> Iterator[tuple[int, slice]]:
    """Yield each HARP number with the slice of its rows."""
    starts = np.append(0, np.flatnonzero(np.diff(keywords.harp)) + 1)
    for start, stop in zip(starts, [*starts[1:], len(keywords.harp)], strict=True):
        yield int(keywords.harp[start]), slice(start, stop)


def build_lifetime_grid(
    keywords: Keywords, rows: slice, cadence: np.timedelta64 | None
) -> RegionGrid:
    """Return a grid from a region's first row to its last. ``cadence=None`` uses a step per row."""
    harp = int(keywords.harp[rows.start])
    first_time, last_time = keywords.time[rows][[0, -1]]
    if last_time - first_time > MAX_LIFETIME_DAYS * DAY:
        raise ValueError(
            f"HARP {harp} has rows from {first_time} to {last_time}; the maximum span is "
            f"{MAX_LIFETIME_DAYS} days. Check the dates, and do not mix the definitive and "
            "near-real-time series, whose HARP numbers differ."
        )
    if cadence is None:
        return RegionGrid(harp, keywords.time[rows], np.arange(rows.start, rows.stop))
    n_steps = 1 + (last_time - first_time + _compute_tolerance(keywords, cadence)) // cadence
    return align_rows(keywords, rows, first_time + cadence * np.arange(n_steps), cadence)


def align_rows(
    keywords: Keywords, rows: slice, grid_times: np.ndarray, cadence: np.timedelta64
) -> RegionGrid:
    """Assign to each of the evenly spaced ``grid_times`` the nearest of a region's ``rows``."""
    offsets = keywords.time[rows] - grid_times[0]
    nearest_steps = (offsets + cadence // 2) // cadence
    distances = np.abs(offsets - nearest_steps * cadence)
    is_in_range = (nearest_steps >= 0) & (nearest_steps < len(grid_times))
    candidates = np.flatnonzero(is_in_range & (distances <= _compute_tolerance(keywords, cadence)))
    candidates = candidates[np.argsort(distances[candidates].view(np.int64), kind="stable")]
    # np.unique returns the first occurrence, which after the sort is a step's nearest row.
    steps, first_occurrences = np.unique(nearest_steps[candidates], return_index=True)
    row_indices = np.full(len(grid_times), -1, np.int32)
    row_indices[steps] = rows.start + candidates[first_occurrences]
    times = grid_times.copy()
    times[steps] = keywords.time[row_indices[steps]]
    return RegionGrid(int(keywords.harp[rows.start]), times, row_indices)


def _compute_tolerance(keywords: Keywords, cadence: np.timedelta64) -> np.timedelta64:
    """Return half of ``cadence``, or half of the table's cadence if the grid subsamples it."""
    table_cadence = np.timedelta64(keywords.cadence, "s") if keywords.cadence else cadence
    return min(cadence, table_cadence) // 2
