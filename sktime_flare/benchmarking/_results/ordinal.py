"""The results of ``compare`` for more than two ordered classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from sktime_flare.benchmarking._results.binary import Results
from sktime_flare.benchmarking._results.exports import ExportMixin
from sktime_flare.benchmarking._results.records import Fit, TestFold, Trial


@dataclass(repr=False, eq=False)
class GradedResults(ExportMixin):
    """The results of ``compare`` for ordinal classes, each scored as "this class or stronger".

    ``results["M+"]`` is the ``Results`` of one such event, which the plot functions accept. The
    tables of this class concatenate those of all events.

    Parameters
    ----------
    fits : dict
        Each fit's forecasts, with a column for each event.
    folds : list
        Each test fold's row indices, outcomes and regions.
    about : dict
        Metadata of the run: the data, split, models and library versions.

    Attributes
    ----------
    events : dict of str to Results
        The results by event name, such as ``"M+"``, from the weakest event to the strongest.

    See Also
    --------
    compare : Returns these results.
    Results : The results of one event.

    References
    ----------
    Ahmadzadeh et al. (2021), "How to Train Your Flare Prediction Model", arXiv:2103.07542.
    """

    fits: dict[Trial, Fit]
    folds: list[TestFold]
    about: dict[str, Any]

    @cached_property
    def events(self) -> dict[str, Results]:
        return {
            name: Results(
                {trial: _select_event(fit, column) for trial, fit in self.fits.items()},
                [fold._replace(event=fold.event[:, column].copy()) for fold in self.folds],
                self.about | {"events": [], "data": f"{self.about['data']}, {name}"},
            )
            for column, name in enumerate(self.about["events"])
        }

    def __getitem__(self, event: str) -> Results:
        name = f"{str(event).rstrip('+')}+"
        if name not in self.events:
            raise KeyError(f"event must be one of {list(self.events)}, got {event!r}.")
        return self.events[name]

    def __getattr__(self, name: str) -> Any:
        message = f"{type(self).__name__} has no attribute {name!r}."
        if hasattr(Results, name):
            message += " Select one event first, as in results['M+']."
        raise AttributeError(message)

    @property
    def table(self) -> pd.DataFrame:
        """``Results.table`` with a column ``event``."""
        return self._concat_with_event_column(lambda results: results.table)

    @property
    def failures(self) -> pd.DataFrame:
        """The fits that raised an error."""
        return next(iter(self.events.values())).failures

    def summary(self, confidence: float = 0.95) -> pd.DataFrame:
        """Return ``Results.summary`` with an outer index level of events."""
        return self._concat_with_event_index(lambda results: results.summary(confidence))

    def mean_ranks(self, score: str = "tss") -> pd.Series:
        """Return ``Results.mean_ranks`` with an outer index level of events."""
        return self._concat_with_event_index(lambda results: results.mean_ranks(score))

    def differences(self, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """Return ``Results.differences`` with a column ``event``.

        Bonferroni's correction applies within each event.
        """
        return self._concat_with_event_column(lambda results: results.differences(*args, **kwargs))

    def against(self, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """Return ``Results.against`` with a column ``event``."""
        return self._concat_with_event_column(lambda results: results.against(*args, **kwargs))

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.events.values()))

    def _concat_with_event_index(self, get_table: Callable[[Results], Any]) -> Any:
        tables = {name: get_table(results) for name, results in self.events.items()}
        return pd.concat(tables, names=["event"])

    def _concat_with_event_column(
        self, get_table: Callable[[Results], pd.DataFrame]
    ) -> pd.DataFrame:
        return self._concat_with_event_index(get_table).reset_index("event").reset_index(drop=True)


def build_results(
    fits: dict[Trial, Fit], folds: list[TestFold], about: dict[str, Any]
) -> Results | GradedResults:
    """Return ``GradedResults`` if ``about`` lists several events, and otherwise ``Results``."""
    results_class = GradedResults if about["events"] else Results
    return results_class(fits, folds, about)


def _select_event(fit: Fit, column: int) -> Fit:
    return replace(
        fit,
        alarm=None if fit.alarm is None else fit.alarm[:, column].copy(),
        probability=None if fit.probability is None else fit.probability[:, column].copy(),
        threshold=None if fit.threshold is None else fit.threshold[column],
    )
