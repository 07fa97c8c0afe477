"""The records that ``compare`` produces and stores, and the names of conditions."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

type Entry = tuple[str, str]  # a model name and a condition
type Name = str | Entry

ORIGINAL = "original"
BASELINE = "control"  # the value is public, and part of the stored format
PLACEBO = "placebo"
ABLATED = "ablated"
LOGISTIC_BASELINE = ("logistic", BASELINE)


def to_entry(name: Name) -> Entry:
    """Return ``name`` as a pair. A bare model name has the original condition."""
    if isinstance(name, tuple):
        return str(name[0]), str(name[1])
    return str(name), ORIGINAL


def format_condition(condition: str) -> str:
    """Return the label of ``condition`` in printed output and reports."""
    return "baseline" if condition == BASELINE else condition


class Trial(NamedTuple):
    """Identifies one fit within a run."""

    model: str
    condition: str
    fold: int
    seed: int

    @property
    def entry(self) -> Entry:
        return self.model, self.condition


class TestFold(NamedTuple):
    """The row index, outcome and region index of each test window in a fold."""

    rows: np.ndarray
    event: np.ndarray
    region: np.ndarray


@dataclass
class Fit:
    """A model's forecasts for one test fold, or the error that it raised.

    With more than two classes, the arrays and ``threshold`` have a column for each event.
    """

    fit_seconds: float = np.nan
    predict_seconds: float = np.nan
    error: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    alarm: np.ndarray | None = None
    probability: np.ndarray | None = None
    threshold: Any = None  # None if the model's own decision rule applies
    best_params: dict[str, Any] = field(default_factory=dict)
    selected_estimators: list[str] = field(default_factory=list)  # the repr of each search's best
    training: str = ""  # how its networks were trained
    is_augmented: bool | None = None  # None if unknown: the fit failed, or predates format 3

    @classmethod
    def from_error(cls, error: BaseException) -> Fit:
        return cls(error=f"{type(error).__name__}: {str(error).strip()}")


def describe_folds(about: dict[str, Any]) -> list[str]:
    """Return one sentence for each fold, with its training and test periods."""
    fold_names = about["fold_names"]
    sentences = []
    for index, (train_period, test_period) in enumerate(about["periods"]):
        partitions = f" (partitions {fold_names[index]})" if fold_names else ""
        sentences.append(
            f"Fold {index}{partitions} trains on {train_period}, and tests on {test_period}."
        )
    return sentences
