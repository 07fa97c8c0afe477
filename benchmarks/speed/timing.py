"""Measure wall-clock time, and format the results as rows of a Markdown table."""

import math
import time
from collections.abc import Callable
from statistics import median
from typing import Any, NamedTuple

TABLE_HEADER = (
    "| task | reference | reference result | sktime-flare | speedup | target |\n"
    "|---|---|---|---|---|---|"
)


class TimingResult(NamedTuple):
    """The durations of one task in this package and in a reference implementation."""

    task: str
    reference_name: str
    seconds: float
    reference_seconds: float
    target_speedup: float
    n_windows: int = 0  # if positive, the row shows windows per second

    def _format_duration(self, seconds: float) -> str:
        if self.n_windows:
            return f"{self.n_windows / seconds:,.0f}/s"
        if seconds < 0.5:
            return f"{1000 * seconds:.3g} ms"
        return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"

    def __str__(self) -> str:
        speedup = self.reference_seconds / self.seconds
        speedup_text = f"{speedup:.1f}x"
        if speedup < self.target_speedup:
            speedup_text += " (below target)"
        cells = [
            self.task,
            self.reference_name,
            self._format_duration(self.reference_seconds),
            self._format_duration(self.seconds),
            speedup_text,
            f"{self.target_speedup:g}x",
        ]
        return f"| {' | '.join(cells)} |"


def time_call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> float:
    """Return the duration of one call, in seconds."""
    start_time = time.perf_counter()
    function(*args, **kwargs)
    return time.perf_counter() - start_time


def time_fastest_call(
    function: Callable[..., Any], *args: Any, n_repeats: int = 3, **kwargs: Any
) -> float:
    """Return the minimum duration of ``n_repeats`` calls, which excludes compilation and noise."""
    return min(time_call(function, *args, **kwargs) for _ in range(n_repeats))


def interleave_timings(
    timer: Callable[[], float], reference_timer: Callable[[], float]
) -> tuple[float, float]:
    """Return each timer's median of three alternating runs, to cancel drift in the CPU's speed."""
    durations, reference_durations = [], []
    for _ in range(3):
        durations.append(timer())
        reference_durations.append(reference_timer())
    return median(durations), median(reference_durations)


class StepTimer:
    """Measures the marginal time of a training step, which excludes compilation and set-up.

    ``time_fit(n_steps)`` returns the duration of a fit, for a multiple of ``min_steps``.
    """

    _MIN_SECONDS = 0.6
    _MAX_STEPS = 4096

    def __init__(self, time_fit: Callable[[int], float], min_steps: int) -> None:
        self._time_fit = time_fit
        self._min_steps = self._n_extra_steps = min_steps
        time_fit(min_steps)  # compiles

    def measure_seconds(self) -> float:
        short_seconds = self._time_fit(self._min_steps)
        while True:
            n_steps = self._min_steps + self._n_extra_steps
            long_seconds = self._time_fit(n_steps)
            extra_seconds = long_seconds - short_seconds
            if extra_seconds > self._MIN_SECONDS or self._n_extra_steps >= self._MAX_STEPS:
                break
            factor = math.ceil(1.3 * self._MIN_SECONDS / max(extra_seconds, 0.05))
            self._n_extra_steps *= min(factor, math.ceil(self._MAX_STEPS / self._n_extra_steps))
        short_seconds = min(short_seconds, self._time_fit(self._min_steps))
        long_seconds = min(long_seconds, self._time_fit(n_steps))
        return (long_seconds - short_seconds) / self._n_extra_steps
