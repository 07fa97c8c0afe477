"""Write results as a CSV table, figures and one self-contained HTML page."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sktime_flare._base.constraints import require_one_of
from sktime_flare._reporting.figures import Figure, Panels, draw_panels, render_figure
from sktime_flare._reporting.output_directory import REPORT_FILENAME, write_with_backup
from sktime_flare._reporting.templates import render_template
from sktime_flare._utils.file_io import PathLike
from sktime_flare.benchmarking._report import plots
from sktime_flare.benchmarking._report.labels import are_originals_unaugmented, format_model_label
from sktime_flare.benchmarking._report.text_summary import summarise_results
from sktime_flare.benchmarking._results.binary import Results
from sktime_flare.benchmarking._results.ordinal import GradedResults
from sktime_flare.benchmarking._results.records import (
    ABLATED,
    BASELINE,
    LOGISTIC_BASELINE,
    describe_folds,
    format_condition,
)

_PLOTTED_SCORES = ("tss", "hss")
_CAPTIONS_BY_CONDITION_PREFIX = {
    "replaced": "Training data replaced by augmented copies",
    "stacked": "Originals stacked with augmented copies",
    "minority": "Copies of the flaring class only",
    ABLATED: "Trained and tested without temporal structure",
}
_FIGURE_NAMES = ("models", *_CAPTIONS_BY_CONDITION_PREFIX, "probabilities")
_FIGURE_FORMATS = ("png", "pdf", "svg")
_TABLE_FILENAME = "results.csv"
_RESERVED_FILENAMES = (
    _TABLE_FILENAME,
    REPORT_FILENAME,
    *(f"{name}.{extension}" for name in _FIGURE_NAMES for extension in _FIGURE_FORMATS),
)


class _FigureSpec(NamedTuple):
    name: str
    caption: str
    panels: Panels
    height: float


def write_report(
    results: Results | GradedResults, folder: PathLike, figure_format: str = "png"
) -> Path:
    """Write ``results.csv``, the figures and ``report.html``, and return the path of the page.

    Existing files with those names and other content are moved to a subdirectory of ``earlier``.

    Parameters
    ----------
    results : Results or GradedResults
        For more than two classes, each event has a separate report in a subdirectory.
    folder : path
        The output directory.
    figure_format : {"png", "pdf", "svg"}, default="png"
        The format of the figure files. The page always embeds PNG copies.
    """
    require_one_of(*_FIGURE_FORMATS).check("figure_format", figure_format)
    files = {_TABLE_FILENAME: results.to_csv().encode()}
    if isinstance(results, GradedResults):
        for event, event_results in results.events.items():
            write_report(event_results, Path(folder, event), figure_format)
        page = _render_event_index(results)
    else:
        png_images = {}
        for spec in _iter_figure_specs(results):
            figure = _draw_figure(spec, results.about["data"])
            png_images[spec.caption] = image = render_figure(figure)
            if figure_format != "png":
                image = render_figure(figure, figure_format)
            files[f"{spec.name}.{figure_format}"] = image
        page = _render_report(results, png_images)
    files[REPORT_FILENAME] = page.encode()
    return write_with_backup(folder, files, _RESERVED_FILENAMES)


def _render_event_index(results: GradedResults) -> str:
    findings = {
        event: summarise_results(event_results) for event, event_results in results.events.items()
    }
    return render_template(
        "benchmarking/_report/events.html", about=results.about, findings_by_event=findings
    )


def _render_report(results: Results, images_by_caption: dict[str, bytes]) -> str:
    has_baselines = LOGISTIC_BASELINE in results.entries
    search_fits = {
        trial: fit
        for trial, fit in results.fits.items()
        if fit.best_params or fit.selected_estimators
    }
    return render_template(
        "benchmarking/_report/report.html",
        baseline_condition=BASELINE,
        format_condition=format_condition,
        about=results.about,
        unit=results.unit,
        findings=summarise_results(results),
        summary=results.summary(),
        failures=results.failures,
        mean_ranks=results.mean_ranks() if len(results.folds) > 1 else None,
        has_thresholds="threshold" in results.table,
        search_fits=search_fits,
        model_labels={entry: format_model_label(results, entry) for entry in results.entries},
        are_originals_unaugmented=are_originals_unaugmented(results),
        model_differences=results.against() if has_baselines else results.differences(),
        augmentation_effects=results.augmentation_effects(),
        ablation_effects=results.ablation_effects(),
        training_descriptions=_list_training_descriptions(results),
        images_by_caption=images_by_caption,
        fold_descriptions=describe_folds(results.about),
        seeds=results.table["seed"].unique().tolist(),
        n_folds=len(results.folds),
    )


def _list_training_descriptions(results: Results) -> list[tuple[str, str]]:
    """Return a label and a description for each network, and for each condition that differs."""
    labels: dict[tuple[str, str], str] = {}
    for model, condition, description in results.about["training"]:
        if description:
            is_listed = any(model == listed_model for listed_model, _ in labels)
            label = f"{model} ({condition})" if is_listed else model
            labels.setdefault((model, description), label)
    return [(label, description) for (_, description), label in labels.items()]


def _iter_figure_specs(results: Results) -> Iterator[_FigureSpec]:
    """Yield the figures for which ``results`` has data. Each has two panels."""
    n_models = len(results.plain_entries)
    if n_models:
        panels = [partial(plots.plot_models, results, score) for score in _PLOTTED_SCORES]
        caption = "Models without augmentation" if are_originals_unaugmented(results) else "Models"
        yield _FigureSpec("models", caption, panels, 1.5 + 0.26 * n_models)
    for prefix, caption in _CAPTIONS_BY_CONDITION_PREFIX.items():
        if len(plots.select_effects(results, prefix)):
            panels = [
                partial(plots.plot_augmenters, results, prefix, score) for score in _PLOTTED_SCORES
            ]
            yield _FigureSpec(prefix, caption, panels, 3.9)
    if n_models:
        panels = [partial(plots.plot_roc, results), partial(plots.plot_reliability, results)]
        caption = "ROC curves, with a marker at each operating point, and reliability"
        yield _FigureSpec("probabilities", caption, panels, 5.4)


def _draw_figure(spec: _FigureSpec, dataset_name: str) -> Figure:
    figure = draw_panels(spec.panels, spec.height)
    figure.suptitle(f"{spec.caption}: {dataset_name}", parse_math=False)
    if legend := figure.axes[0].get_legend():
        legend.remove()  # the right panel has the same legend
    return figure
