"""The values, colours and legends of the plots."""

import numpy as np
from matplotlib.figure import Figure

from sktime_flare.augmentation import Smoothing
from sktime_flare.benchmarking import (
    compare,
    plot_augmentation,
    plot_augmenters,
    plot_models,
    plot_reliability,
    plot_roc,
)
from sktime_flare.classification import LastValueClassifier


def test_plots_share_colours_and_limit_legend_when_models_exceed_palette(data):
    models = {f"C={C:.2g}": LastValueClassifier(C=C) for C in np.geomspace(1e-4, 1, 12)}
    results = compare(models, data, controls=False)
    axes = Figure().subplots(3)
    markers = plot_models(results, ax=axes[0]).lines[1::2]
    curves = plot_roc(results, ax=axes[1]).lines[:-1:2]
    assert [marker.get_color() for marker in markers] == [curve.get_color() for curve in curves]
    assert len(axes[1].get_legend().get_texts()) == 10
    (count_ax,) = plot_reliability(results, ax=axes[2]).child_axes
    assert sum(count_ax.lines[0].get_ydata()) == len(results.folds[0].rows)


def test_plot_models_draws_intervals_on_provided_axes(study_results):
    ax = Figure().subplots()
    assert plot_models(study_results, "hss", ax=ax) is ax
    expected = study_results.summary().iloc[0][["hss_low", "hss_high"]]
    np.testing.assert_allclose(ax.lines[0].get_xdata(), expected)


def test_plot_augmenters_draws_differences_from_original(study_results):
    ax = Figure().subplots()
    plot_augmenters(study_results, "replaced", ax=ax)
    tss = study_results.summary()["tss"]
    actual = [markers.get_offsets()[0, 1] for markers in ax.collections[1::2]]
    np.testing.assert_allclose(actual, tss[1:3] - tss.iloc[0])


def test_plot_roc_marks_operating_point(study_results):
    forecasts = study_results.predictions("logistic")
    marker = plot_roc(study_results, ["logistic"], ax=Figure().subplots()).lines[1]
    assert marker.get_ydata() == forecasts["alarm"][forecasts["y"]].mean()


def test_plot_reliability_draws_observed_frequency_of_lowest_bin(study_results):
    forecasts = study_results.predictions("logistic")
    lowest_bin = forecasts[forecasts["probability"] <= 0.02]
    curve = plot_reliability(study_results, ["logistic"], ax=Figure().subplots()).lines[0]
    assert curve.get_ydata()[0] == lowest_bin["y"].mean()


def test_plot_augmentation_draws_augmented_series():
    ax = plot_augmentation(Smoothing(5), np.array([0.0, 0, 4, 0, 0]), ax=Figure().subplots())
    np.testing.assert_allclose(ax.lines[1].get_ydata(), [0, 1, 2, 1, 0])


def test_legends_show_names_that_start_with_underscore(data):
    model = LastValueClassifier()
    results = compare({"_a": model, ("_a", "stacked: _b"): model}, data, controls=False)
    for plot, expected in [(plot_roc, "_a"), (plot_reliability, "_a"), (plot_augmenters, "_b")]:
        ax = Figure().subplots()
        ax.plot([], [], label="existing")
        legend = plot(results, ax=ax).get_legend()
        assert [text.get_text() for text in legend.get_texts()] == ["existing", expected]
