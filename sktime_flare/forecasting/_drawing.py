"""Draw timelines and reliability diagrams from tables, for the public plots and the report."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sktime_flare._reporting.figures import GREY, Axes
from sktime_flare.datasets import WindowRule
from sktime_flare.datasets.flares import parse_flare_class

FLARE_COLOUR = "C3"
_MAX_SPARSE_TIMES = 1000  # with more times, lines are thinner and weak flares are omitted
_DENSE_SCALE = 0.4


class Timeline(NamedTuple):
    title: str
    issue_times: pd.Series  # all of the hindcast's, so that a time without a forecast is a gap
    forecasts: pd.DataFrame
    flares: pd.DataFrame
    alarm_level: float | None


def draw_timeline(timeline: Timeline, rule: WindowRule, *, ax: Axes) -> Axes:
    from matplotlib import dates, ticker

    forecasts, times = timeline.forecasts, timeline.issue_times
    times = times[times.between(forecasts["time"].min(), forecasts["time"].max())]
    by_time = forecasts.groupby("time")[["probability", "in_training"]].max().reindex(times)
    is_dense = len(times) > _MAX_SPARSE_TIMES
    linewidth = 1.5 * _DENSE_SCALE if is_dense else 1.5
    marker = "o" if len(times) == 1 else None
    ax.plot(times, by_time["probability"], linewidth=linewidth, marker=marker, label="probability")
    if timeline.alarm_level is not None:
        ax.axhline(
            timeline.alarm_level, color="black", linestyle="--", linewidth=0.9, label="alarm level"
        )
    in_training = by_time["in_training"].eq(True)
    if in_training.any():
        ax.fill_between(times, 0, 1, in_training, color="0.92", zorder=0, label="training period")
    ylabel = f"Probability of {rule.flare_threshold} or above"
    ax.set(title=timeline.title, ylabel=ylabel, ylim=(0, 1))
    ax.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))

    last_horizon_end = times.max() + rule.lead + rule.horizon
    flares = timeline.flares[timeline.flares["peak_time"].between(times.min(), last_horizon_end)]
    flare_ax = ax.twinx()
    _draw_flares(flare_ax, flares, rule.flare_threshold, is_dense)
    handles = ax.get_legend_handles_labels()[0] + flare_ax.get_legend_handles_labels()[0]
    placement: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.1)}
    ax.legend(handles=handles, ncols=len(handles), frameon=False, fontsize="small", **placement)
    return ax


def _draw_flares(ax: Axes, flares: pd.DataFrame, threshold: str, is_dense: bool) -> None:
    def draw_markers(rows: pd.DataFrame, colour: str, size: float, label: str) -> None:
        ax.plot(rows["peak_time"], rows["flux"], "o", color=colour, markersize=size, label=label)

    min_flux = parse_flare_class(threshold) * 1e-6 * (1 - 1e-9)  # with a tolerance for rounding
    is_event = flares["flux"] >= min_flux
    event_size = 5 * _DENSE_SCALE if is_dense else 5
    draw_markers(flares[is_event], FLARE_COLOUR, event_size, f"flares of {threshold} or above")
    if not is_dense:
        draw_markers(flares[~is_event], "0.7", 2.5, "weaker flares")
    ax.set(yscale="log", ylim=(8e-7, max(1.2e-3, 1.3 * np.nan_to_num(flares["flux"].max()))))
    ax.set_yticks([1e-6, 1e-5, 1e-4, 1e-3], ["C1", "M1", "X1", "X10"])
    ax.set_ylabel("Flare class", color=FLARE_COLOUR)
    ax.minorticks_off()
    ax.spines[["top", "left"]].set_visible(False)


def draw_reliability_diagram(table: pd.DataFrame, *, ax: Axes) -> Axes:
    ax.plot([0, 1], [0, 1], color="0.85", linewidth=1)
    ax.plot(table["forecast"], table["observed"], "o-", markersize=4)
    for row in table[table["forecast"] > 0.1].itertuples():  # lower labels would overlap
        point = (row.forecast, row.observed)
        ax.annotate(f"{row.n:,}", point, (5, -9), textcoords="offset points", color=GREY, size=8)
    ax.set(xlabel="Forecast probability", ylabel="Observed frequency", xlim=(0, 1), ylim=(0, 1.02))
    return ax
