"""Record each channel's magnitudes in training, and reject windows that are far outside them.

The magnitude of a series is its largest absolute value. Another unit, standardised values or
another channel order change it by orders of magnitude, and would give confidently wrong forecasts.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from sktime_flare._utils.arrays import sample_evenly
from sktime_flare._utils.cache import compile_with_numba
from sktime_flare._utils.parallel import map_chunks

# The allowed factors below and above the training range, for one window and for the majority of a
# batch. Real windows are at most 190 times below and 15 times above ten simulated regions.
_SINGLE_WINDOW_TOLERANCE = 1e4, 1e2
_MAJORITY_TOLERANCE = 1e2, 20
_NEAR_ZERO_TOLERANCE = 1e4  # an extra factor for a channel that changes sign or is often 0
_RATIO_TOLERANCE = 7
_MIN_DYNAMIC_RANGE = 30  # a narrower training set does not show which ratios can occur
_MIN_BATCH_SIZE = 20  # fewer windows may all belong to one unusual region
_SPIKE_FACTOR = 10  # a spike exceeds the median absolute value of its series by this factor

_is_range_check_enabled = ContextVar("is_range_check_enabled", default=True)

type Violations = Iterator[tuple[Any, str]]  # a channel index and the reason


class ChannelRangeError(ValueError):
    """A channel differs from its training data. A caller that knows ``names`` can add them."""

    def __init__(self, channel: int, reason: str, names: Sequence[str] | None = None) -> None:
        super().__init__(channel, reason, names)
        self.channel, self.reason, self.names = channel, reason, names

    def __str__(self) -> str:
        return (
            f"{self._describe_violation()}. Pass the same channels as in training, in the same "
            "order and units."
        )

    def _describe_violation(self) -> str:
        name = f" ({self.names[self.channel]})" if self.names else ""
        return f"X's channel {self.channel}{name} {self.reason}"


class CorruptValueError(ChannelRangeError):
    """Isolated values are far out of range, in a channel whose unit is otherwise plausible.

    ``window_mask`` selects the windows of ``X`` that contain such a value in ``channel``.
    """

    window_mask: np.ndarray

    def __str__(self) -> str:
        return f"{self._describe_violation()}. Mark corrupt values with NaN."


class ChannelRanges(NamedTuple):
    """Names the columns of ``channel_ranges_``, which has one row for each channel."""

    minimum: np.ndarray  # of the magnitudes above 0
    maximum: np.ndarray  # inf for a constant channel, from which no model can have learnt
    approaches_zero: np.ndarray
    is_non_negative: np.ndarray
    allows_empty: np.ndarray
    max_ratio: np.ndarray  # (channels, channels): of its magnitude to each other channel's

    @classmethod
    def from_array(cls, columns: np.ndarray) -> ChannelRanges:
        minimum, maximum = columns.T[:2]
        approaches_zero, is_non_negative, allows_empty = columns.T[2:5] > 0
        return cls(minimum, maximum, approaches_zero, is_non_negative, allows_empty, columns[:, 5:])


def check_finite(X: np.ndarray, first_window: int = 0) -> None:
    """Raise an error if ``X`` contains inf. ``first_window`` is the index of its first row."""

    def check_chunk(rows: slice) -> None:
        is_infinite = np.isinf(X[rows])
        if is_infinite.any():
            window, channel, step = np.argwhere(is_infinite)[0]
            raise ValueError(
                f"X contains inf, first at window {first_window + rows.start + window}, channel "
                f"{channel}, step {step}. Mark missing values with NaN: X[np.isinf(X)] = np.nan."
            )

    map_chunks(check_chunk, X)


def compute_channel_ranges(X: np.ndarray, *, allows_empty_series: bool = False) -> np.ndarray:
    """Return ``channel_ranges_`` for the training windows ``X``, which must not contain inf."""
    series_min, series_max = _compute_finite_extremes(X)
    magnitudes = np.fmax(series_max, -series_min)
    channel_min, channel_max = np.fmin.reduce(series_min), np.fmax.reduce(series_max)
    is_variable = channel_max > channel_min
    nonzero_magnitudes = np.where(magnitudes > 0, magnitudes, np.nan)
    minimum = np.where(is_variable, np.fmin.reduce(nonzero_magnitudes), 0)
    maximum = np.where(is_variable, np.fmax.reduce(nonzero_magnitudes), np.inf)
    changes_sign = (channel_min < 0) & (channel_max > 0)
    approaches_zero = changes_sign | ((magnitudes == 0).mean(axis=0) > 0.05)

    has_ratios = is_variable & ~approaches_zero & (maximum > _MIN_DYNAMIC_RANGE * minimum)
    max_ratio = np.full((len(maximum), len(maximum)), np.inf)
    sample = sample_evenly(nonzero_magnitudes, 20_000)
    for channel in np.flatnonzero(has_ratios):
        ratios = sample[:, [channel]] / sample[:, has_ratios]
        max_ratio[channel, has_ratios] = np.fmax.reduce(ratios)

    is_non_negative = is_variable & (channel_min >= 0)
    allows_empty = np.isnan(magnitudes).any(axis=0) | allows_empty_series
    return np.column_stack(
        ChannelRanges(minimum, maximum, approaches_zero, is_non_negative, allows_empty, max_ratio)
    )


@contextmanager
def disable_range_checks() -> Iterator[None]:
    """Let all estimators accept synthetic windows, which mix the values of validated ones."""
    token = _is_range_check_enabled.set(False)
    try:
        yield
    finally:
        _is_range_check_enabled.reset(token)


def check_channel_ranges(
    X: np.ndarray, channel_ranges: np.ndarray | None, names: Sequence[str] | None
) -> None:
    """Raise an error if ``X`` contains inf, or a channel is far outside ``channel_ranges``.

    ``channel_ranges`` is None for an estimator whose enclosing classifier checks the ranges.
    """
    if channel_ranges is None or not _is_range_check_enabled.get():
        check_finite(X)
        return
    ranges = ChannelRanges.from_array(channel_ranges)
    extremes = _compute_finite_extremes(X)
    if not any(_find_violations(extremes, ranges)):
        return

    # Another unit or channel order affects entire series, so it remains without the spikes.
    max_values = ranges.maximum * _SINGLE_WINDOW_TOLERANCE[1]
    chunks = map_chunks(lambda rows: _compute_extremes(_mask_spikes(X[rows], max_values)), X)
    for channel, reason in _find_violations(np.concatenate(chunks, axis=1), ranges):
        raise ChannelRangeError(int(channel), reason, names)
    magnitudes = np.abs(extremes).max(axis=0)
    is_corrupt = magnitudes > max_values
    for channel, window in np.argwhere(is_corrupt.T)[:1]:
        reason = _describe_out_of_range_value(magnitudes[window, channel], window, channel, ranges)
        error = CorruptValueError(int(channel), reason, names)
        error.window_mask = is_corrupt[:, channel]
        raise error


def _mask_spikes(X: np.ndarray, max_values: np.ndarray) -> np.ndarray:
    """Replace spikes with NaN. If a series is mostly 0, they are those above ``max_values``."""
    values = np.array(X, float, order="C")
    absolute_values = np.abs(values)
    medians = np.ma.median(np.ma.masked_invalid(absolute_values), axis=2).filled(0)
    limits = np.where(medians > 0, _SPIKE_FACTOR * medians, max_values)
    values[absolute_values > limits[..., None]] = np.nan
    return values


def _find_violations(extremes: np.ndarray, ranges: ChannelRanges) -> Violations:
    series_min, series_max = extremes
    magnitudes = np.fmax(series_max, -series_min)
    return chain(
        _find_out_of_range_channels(magnitudes, series_max, ranges),
        _find_empty_channels(magnitudes, ranges),
        _find_ratio_violations(magnitudes, ranges),
    )


def _find_out_of_range_channels(
    magnitudes: np.ndarray, series_max: np.ndarray, ranges: ChannelRanges
) -> Violations:
    minimum = np.where(
        ranges.approaches_zero, ranges.minimum / _NEAR_ZERO_TOLERANCE, ranges.minimum
    )

    def is_outside(factor_below: float, factor_above: float) -> np.ndarray:
        is_below = (magnitudes > 0) & (magnitudes < minimum / factor_below)
        return is_below | (magnitudes > ranges.maximum * factor_above)

    is_invalid = is_outside(*_SINGLE_WINDOW_TOLERANCE)
    if len(magnitudes) >= _MIN_BATCH_SIZE:
        is_outlier = is_outside(*_MAJORITY_TOLERANCE)
        is_invalid |= is_outlier & (is_outlier.mean(axis=0) > 0.5)
    is_negative = (series_max < 0) & ranges.is_non_negative
    if is_negative.any():
        is_invalid |= is_negative & (is_negative.mean(axis=0) > 0.25)
    for channel, window in np.argwhere(is_invalid.T)[:1]:
        value = (series_max if is_negative[window, channel] else magnitudes)[window, channel]
        yield channel, _describe_out_of_range_value(value, window, channel, ranges)


def _describe_out_of_range_value(
    value: float, window: int, channel: int, ranges: ChannelRanges
) -> str:
    return (
        f"reaches {value:.3g} in window {window}, far outside its training range of "
        f"{ranges.minimum[channel]:.3g} to {ranges.maximum[channel]:.3g}"
    )


def _find_empty_channels(magnitudes: np.ndarray, ranges: ChannelRanges) -> Violations:
    has_values = np.array((magnitudes > 0).any(axis=0))
    if has_values.all():
        return
    is_large_batch = len(magnitudes) >= _MIN_BATCH_SIZE
    is_empty = np.isnan(magnitudes).all(axis=0) & (is_large_batch | ~ranges.allows_empty)
    # A real region without a strong field has zeros in all such channels at once.
    others_have_values = has_values[~ranges.approaches_zero].any()
    is_zero = (magnitudes == 0).all(axis=0) & ~ranges.approaches_zero & others_have_values
    is_invalid = (is_empty | (is_zero & is_large_batch)) & np.isfinite(ranges.maximum)
    for channel in np.flatnonzero(is_invalid):
        yield channel, "is empty or 0 throughout, but had values in training"


def _find_ratio_violations(magnitudes: np.ndarray, ranges: ChannelRanges) -> Violations:
    """Quiet regions are small in every channel, so two swapped channels show only in a ratio."""
    if len(magnitudes) < _MIN_BATCH_SIZE:
        return
    sample = sample_evenly(np.where(magnitudes > 0, magnitudes, np.nan), 200)
    exceeds_ratio = sample[:, :, None] > _RATIO_TOLERANCE * ranges.max_ratio * sample[:, None, :]
    is_too_large = exceeds_ratio.mean(axis=0) > 0.5
    if is_too_large.any():
        is_invalid_pair = is_too_large | is_too_large.T
        channel = is_invalid_pair.sum(axis=1).argmax()
        other_channel = is_invalid_pair[channel].argmax()
        direction = "large" if is_too_large[channel, other_channel] else "small"
        reason = f"is far too {direction} relative to channel {other_channel}"
        yield channel, f"{reason}, outside their training range"


def _compute_finite_extremes(X: np.ndarray) -> np.ndarray:
    """Return each series' minimum and maximum, or NaN if it is empty. Raise an error for inf."""
    chunks = map_chunks(lambda rows: _compute_extremes(np.ascontiguousarray(X[rows], float)), X)
    extremes = np.concatenate(chunks, axis=1)
    if np.isinf(extremes).any():
        check_finite(X)  # a second pass, only to locate the value
    return extremes


@compile_with_numba()
def _compute_extremes(X: np.ndarray) -> np.ndarray:
    extremes = np.full((2, X.shape[0], X.shape[1]), np.nan)
    for window in range(X.shape[0]):
        for channel in range(X.shape[1]):
            low, high = np.inf, -np.inf
            for value in X[window, channel]:
                low, high = value if value < low else low, value if value > high else high
            if low <= high:
                extremes[0, window, channel], extremes[1, window, channel] = low, high
    return extremes
