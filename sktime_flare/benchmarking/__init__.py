"""Compare classifiers on held-out regions, and report which differences are significant."""

from sktime_flare.benchmarking._compare import compare
from sktime_flare.benchmarking._execution.store import load_results
from sktime_flare.benchmarking._importance import channel_importance
from sktime_flare.benchmarking._report.plots import (
    plot_augmentation,
    plot_augmenters,
    plot_models,
    plot_reliability,
    plot_roc,
)
from sktime_flare.benchmarking._report.writer import write_report
from sktime_flare.benchmarking._results.binary import Results
from sktime_flare.benchmarking._results.ordinal import GradedResults
from sktime_flare.benchmarking._study import make_model, paper_study

__all__ = [
    "GradedResults",
    "Results",
    "channel_importance",
    "compare",
    "load_results",
    "make_model",
    "paper_study",
    "plot_augmentation",
    "plot_augmenters",
    "plot_models",
    "plot_reliability",
    "plot_roc",
    "write_report",
]
