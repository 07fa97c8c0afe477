"""Plots of results. Each function draws on ``ax``, or on pyplot's current axes, and returns it."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from sktime_flare._reporting.figures import GREY, Axes, escape_mathtext, resolve_axes
from sktime_flare._reporting.templates import SCORE_LABELS
from sktime_flare.augmentation import BaseAugmenter
from sktime_flare.benchmarking._report.labels import format_model_label
from sktime_flare.benchmarking._results.binary import Results
from sktime_flare.benchmarking._results.records import ABLATED, BASELINE, ORIGINAL, Name
from sktime_flare.metrics._comparison import compute_reliability_table

_MARKERS = "os^Dv<>P"
_PALETTE = [f"C{index}" for index in range(10) if index != 7]  # C7 is grey, like the baselines
_FALLBACK_COLOUR = "0.78"  # for the models that exceed the palette
_DIAGONAL_STYLE: dict[str, Any] = {"color": "0.85", "zorder": 0, "linewidth": 1}
_NO_LEGEND_LABEL = "_nolegend_"
_MIN_FALSE_POSITIVE_RATE = 0.001
_MIN_BIN_COUNT = 30  # fewer forecasts do not estimate a frequency


def plot_models(results: Results, score: str = "tss", *, ax: Axes | None = None) -> Axes:
    """Plot each model's score and interval, as in the paper's first figure.

    Only the original condition is drawn. Baselines are grey.

    Parameters
    ----------
    results : Results
    score : str, default="tss"
        A score of ``Results.summary``.
    ax : Axes, optional
        The axes to draw on and return. By default pyplot's current axes.
    """
    ax = resolve_axes(ax)
    summary = results.summary().loc[results.plain_entries]
    colours = _assign_colours(results)
    for position, ((model, condition), row) in enumerate(summary.iterrows()):
        colour = GREY if condition == BASELINE else colours[model]
        ax.plot(row[[f"{score}_low", f"{score}_high"]], [position, position], color=colour)
        ax.plot(row[score], position, "o", color=colour)
    labels = [escape_mathtext(format_model_label(results, entry)) for entry in summary.index]
    ax.set_yticks(range(len(summary)), labels)
    ax.set(xlabel=f"{SCORE_LABELS[score]}, with 95% interval", ylim=(len(summary) - 0.4, -0.6))
    ax.grid(axis="x", alpha=0.3)
    return ax


def plot_augmenters(
    results: Results, use: str = "stacked", score: str = "tss", *, ax: Axes | None = None
) -> Axes:
    """Plot each augmenter's paired effect and interval, as in the paper's second or third figure.

    The effects are those of ``Results.augmentation_effects``, or of ``ablation_effects``.

    Parameters
    ----------
    results : Results
    use : {"stacked", "replaced", "minority", "ablated"}, default="stacked"
        The prefix of the conditions to plot.
    score : str, default="tss"
        A score of ``Results.summary``.
    ax : Axes, optional
        The axes to draw on and return. By default pyplot's current axes.
    """
    ax = resolve_axes(ax)
    prefix = f"{use}: "
    effects = select_effects(results, use, score).set_index(["model", "condition"])
    if effects.empty:
        raise ValueError(
            f"use={use!r} requires a condition that starts with {prefix!r}, and the same model's "
            "placebo or original condition, but the results contain no such pair."
        )
    models, conditions = effects.index.unique("model"), effects.index.unique("condition")
    colours_by_model = _assign_colours(results)
    colours = [colours_by_model[model] for model in models]
    legend_lines = []
    for index, condition in enumerate(conditions):
        rows = effects.reindex([(model, condition) for model in models])
        offset = 0.7 * ((index + 0.5) / len(conditions) - 0.5)
        positions = np.arange(len(models)) + offset
        marker = _MARKERS[index % len(_MARKERS)]
        ax.vlines(positions, rows["low"], rows["high"], color=colours, linewidth=1)
        ax.scatter(positions, rows["difference"], 22, colours, marker=marker)
        label = escape_mathtext(condition.removeprefix(prefix))
        legend_lines += ax.plot([], [], marker, color=GREY, label=label)
    ax.axhline(0, color="black", linewidth=0.8)
    ax.set_xlim(-0.5, len(models) - 0.5)
    ax.set_xticks(range(len(models)), map(escape_mathtext, models), rotation=20, ha="right")
    reference = " or ".join(effects["versus_condition"].str.removeprefix(prefix).unique())
    ax.set(ylabel=f"{SCORE_LABELS[score]} minus that of the {reference},\nwith joint 95% interval")
    ax.grid(axis="y", alpha=0.3)
    _add_legend(ax, legend_lines)
    return ax


def select_effects(results: Results, use: str, score: str = "tss") -> pd.DataFrame:
    """Return the augmentation or ablation effects of the conditions with the prefix ``use``."""
    compute_effects = results.ablation_effects if use == ABLATED else results.augmentation_effects
    effects = compute_effects(score)
    return effects[effects["condition"].astype(str).str.startswith(f"{use}: ")]


def plot_roc(
    results: Results, models: Sequence[Name] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot ROC curves pooled over folds and seeds, with a marker at each model's operating point.

    The false detection axis is logarithmic, because only low rates are useful. Only the nine
    models with the highest TSS get a colour and a legend entry.

    Parameters
    ----------
    results : Results
    models : list of names, optional
        By default the models in their original condition, and the baselines.
    ax : Axes, optional
        The axes to draw on and return. By default pyplot's current axes.
    """
    ax = resolve_axes(ax)
    # A linear segment is curved on a logarithmic axis, so interpolate on a dense grid.
    rate_grid = np.geomspace(_MIN_FALSE_POSITIVE_RATE, 1, 600)
    curves = []
    for forecasts, style in _iter_styled_forecasts(results, models):
        if not forecasts["y"].any():
            continue
        false_positive_rate, true_positive_rate, _ = roc_curve(
            forecasts["y"], forecasts["probability"]
        )
        detection_rates = np.interp(rate_grid, false_positive_rate, true_positive_rate)
        curves += ax.plot(rate_grid, detection_rates, **style)
        operating_point = forecasts.groupby("y")["alarm"].mean()
        ax.plot(*operating_point, "o", color=style["color"], markersize=5, zorder=style["zorder"])
    ax.plot(rate_grid, rate_grid, **_DIAGONAL_STYLE)
    ax.set(xscale="log", xlim=(_MIN_FALSE_POSITIVE_RATE, 1), ylim=(0, 1.01))
    ax.set(xlabel="Probability of false detection (FP / N)", ylabel="Probability of detection")
    ax.set_xticks([0.001, 0.01, 0.1, 1], ["0.001", "0.01", "0.1", "1"])
    _add_legend(ax, curves)
    return ax


def plot_reliability(
    results: Results, models: Sequence[Name] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot observed frequency against forecast probability, pooled over folds and seeds.

    A lower panel shows the number of forecasts in each bin. The main panel omits bins with fewer
    than 30.

    Parameters
    ----------
    results : Results
    models : list of names, optional
        By default the models in their original condition, and the baselines.
    ax : Axes, optional
        The axes to draw on and return. By default pyplot's current axes.
    """
    ax = resolve_axes(ax)
    count_ax = ax.inset_axes((0, -0.38, 1, 0.28), xlim=(0, 1), yscale="log")
    curves = []
    for forecasts, style in _iter_styled_forecasts(results, models):
        bins = compute_reliability_table(forecasts["y"], forecasts["probability"])
        counts_per_seed = bins["n"] / forecasts["seed"].nunique()
        large_bins = bins[counts_per_seed >= _MIN_BIN_COUNT]
        curves += ax.plot(
            large_bins["forecast"], large_bins["observed"], marker="o", markersize=3, **style
        )
        count_ax.plot(bins["forecast"], counts_per_seed, marker="o", markersize=2, **style)
    ax.plot([0, 1], [0, 1], **_DIAGONAL_STYLE)
    ax.set(ylabel="Observed frequency", xlim=(0, 1), ylim=(0, 1.01))
    count_ax.set(xlabel="Forecast probability", ylabel="Forecasts in bin")
    count_ax.spines[["top", "right"]].set_visible(False)
    _add_legend(ax, curves)
    return ax


def plot_augmentation(
    augmenter: BaseAugmenter, series: np.ndarray, *, ax: Axes | None = None
) -> Axes:
    """Plot one series before and after augmentation.

    Parameters
    ----------
    augmenter : augmenter
    series : ndarray of shape (n_steps,)
    ax : Axes, optional
        The axes to draw on and return. By default pyplot's current axes.
    """
    ax = resolve_axes(ax)
    augmented_series = np.ravel(augmenter.augment(np.asarray(series)[None, None]))
    ax.plot(series, color=GREY, label="before")
    ax.plot(augmented_series, color="C1", label="after")
    ax.set(title=type(augmenter).__name__, xlabel="Step")
    ax.legend(frameon=False, fontsize="small")
    return ax


def _iter_styled_forecasts(
    results: Results, models: Sequence[Name] | None
) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Yield the forecasts and the line style of each model that has probabilities."""
    if models is None:
        models = [entry for entry in results.plain_entries if entry != ("climatology", BASELINE)]
    colours = _assign_colours(results)
    dash_styles = cycle([":", "-.", "--"])
    has_fallback_label = False
    for name in models:
        model, condition = results._resolve_entry(name)
        forecasts = results.predictions(name)
        if forecasts["probability"].isna().any():
            continue
        label = format_model_label(results, (model, condition))
        style = {"color": colours.get(model), "linestyle": "-", "linewidth": 1.2, "zorder": 2}
        if condition == BASELINE:
            style |= {"color": "black", "linestyle": next(dash_styles)}
        elif condition != ORIGINAL:
            label = f"{model}, {condition}"
            style["linestyle"] = next(dash_styles)
        elif model.endswith("-plain"):
            style["linestyle"] = "--"
        if style["color"] == _FALLBACK_COLOUR and len(models) > len(_PALETTE):
            label = _NO_LEGEND_LABEL if has_fallback_label else "other models"
            has_fallback_label = True
            style |= {"linewidth": 0.6, "zorder": 1}
        yield forecasts, {"label": escape_mathtext(label), **style}


def _assign_colours(results: Results) -> dict[str, str]:
    """Return each model's colour for all plots. A plain network shares its default variant's."""
    model_rows = results.table[results.table["condition"] != BASELINE]
    mean_tss = model_rows.groupby("model", sort=False)["tss"].mean()
    families = mean_tss.index.str.removesuffix("-plain")
    top_families = mean_tss.groupby(families).max().nlargest(len(_PALETTE)).index
    coloured_families = [family for family in families.unique() if family in top_families]
    family_colours = dict(zip(coloured_families, _PALETTE, strict=False))
    return {
        model: family_colours.get(family, _FALLBACK_COLOUR)
        for model, family in zip(mean_tss.index, families, strict=True)
    }


def _add_legend(ax: Axes, lines: list[Any]) -> None:
    """Add a legend of ``lines``, after the labelled artists that ``ax`` already had.

    An automatic legend would skip a line whose label starts with an underscore.
    """
    automatic_handles, _ = ax.get_legend_handles_labels()
    handles = [handle for handle in automatic_handles if handle not in lines]
    handles += [line for line in lines if line.get_label() != _NO_LEGEND_LABEL]
    if handles:
        placement: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
        ax.legend(handles=handles, frameon=False, fontsize="small", **placement)
