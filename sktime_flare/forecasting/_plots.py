"""Plots of forecasts. Each draws on ``ax``, or on pyplot's current axes, and returns the axes."""

import re

import numpy as np

from sktime_flare._base.constraints import require_one_of
from sktime_flare._reporting.figures import Axes, escape_mathtext, resolve_axes
from sktime_flare.forecasting._drawing import FLARE_COLOUR, Timeline, draw_timeline
from sktime_flare.forecasting._explain import Explanation
from sktime_flare.forecasting._hindcast import Hindcast


def plot_timeline(
    hindcast: Hindcast, noaa: int | None = None, *, harp: int | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the probability of a flare over time, with the observed flares and the alarm level.

    Parameters
    ----------
    hindcast : Hindcast
    noaa : int, optional
        A NOAA region number, like 12192. By default the full disc is plotted.
    harp : int, optional
        A HARP number, instead of ``noaa``.
    ax : Axes, optional
        The axes to draw on and return; by default pyplot's current axes.
    """
    if noaa is None and harp is None:
        disc, alarm_level = hindcast.disc, hindcast.alarm_levels["disc"]
        timeline = Timeline("Full disc", disc["time"], disc, hindcast.flares, alarm_level)
    else:
        timeline = _select_region_timeline(hindcast, noaa, harp)
    return draw_timeline(timeline, hindcast.rule, ax=resolve_axes(ax))


def _select_region_timeline(hindcast: Hindcast, noaa: int | None, harp: int | None) -> Timeline:
    regions = hindcast.regions
    if harp is not None:
        region_name, forecasts = f"HARP {harp}", regions[regions["region"] == harp]
    else:
        digits = re.sub(r"\D", "", str(noaa)).zfill(4)  # also accepts "AR 2192"
        harps = regions["region"][regions["noaa"].str.contains(rf"\b1?{digits}\b")]
        region_name, forecasts = f"NOAA {noaa}", regions[regions["region"].isin(harps)]
    if forecasts.empty:
        raise ValueError(f"The hindcast has no forecast for {region_name}.")
    noaa_numbers = sorted(set(map(int, " ".join(forecasts["noaa"].unique()).split())))
    title = f"HARP {', '.join(map(str, forecasts['region'].unique()))}"
    if hindcast.rule.sunspots:
        title = f"NOAA {noaa_numbers[0]}"
    elif noaa_numbers:
        title = f"NOAA {', '.join(map(str, noaa_numbers))} ({title})"
    flares = hindcast.flares[hindcast.flares["noaa_active_region"].isin(noaa_numbers)]
    alarm_level = hindcast.alarm_levels["regions"]
    return Timeline(title, hindcast.disc["time"], forecasts, flares, alarm_level)


def plot_explanation(
    explanation: Explanation, by: str = "channels", *, ax: Axes | None = None
) -> Axes:
    """Plot the attribution of each channel, or of each hour.

    Parameters
    ----------
    explanation : Explanation
    by : {"channels", "hours"}, default="channels"
    ax : Axes, optional
        The axes to draw on and return; by default pyplot's current axes.
    """
    require_one_of("channels", "hours").check("by", by)
    ax = resolve_axes(ax)
    attributions, label = getattr(explanation, by), "Attribution to the score"
    if explanation.is_probability:
        attributions, label = 100 * attributions, "Attribution (percentage points)"
    colours = np.where(attributions > 0, FLARE_COLOUR, "C0")
    if by == "channels":
        names = [escape_mathtext(str(name)) for name in attributions.index]
        ax.barh(names, attributions, color=colours)
        ax.set(xlabel=label, ylim=(len(attributions) - 0.4, -0.6))
    else:
        start_hours = attributions.index
        widths = np.diff(start_hours, append=0)
        ax.bar(start_hours, attributions, widths, align="edge", color=colours, edgecolor="white")
        ax.set(xlabel="Hours relative to the end of the window", ylabel=label)
    return ax
