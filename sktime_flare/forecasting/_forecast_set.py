"""Issue the forecasts of several models from the same data, as one table or page."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sktime_flare._reporting.templates import render_template
from sktime_flare._utils.datetime_utils import DAY, HOUR, format_time
from sktime_flare._utils.file_io import PathLike, export_text
from sktime_flare.datasets import FlareDataset, WindowRule
from sktime_flare.datasets.reference_forecasts import get_swpc_day
from sktime_flare.exceptions import IncompleteResultsWarning, StaleDataError
from sktime_flare.forecasting._class_order import cap_stronger_classes
from sktime_flare.forecasting._export import ExportableForecast
from sktime_flare.forecasting._forecast import Forecast
from sktime_flare.forecasting._forecaster import Forecaster
from sktime_flare.forecasting._live import fetch_live_inputs
from sktime_flare.forecasting._sources import SourceInputs

_DISC_LABEL = "Full disc"


@dataclass(repr=False, eq=False)
class ForecastSet(ExportableForecast):
    """The forecasts of several models, in which a stronger class is never likelier than a weaker.

    Parameters
    ----------
    forecasts : dict
        Each model's ``Forecast``, by a label like ``"M1.0 day 1"``.
    errors : dict
        By label, the exception of each model that has no forecast.

    Attributes
    ----------
    is_stale : bool
        Whether stale input left any of the models without a forecast.

    See Also
    --------
    forecast_all : Issues a set of forecasts.

    References
    ----------
    Jolliffe and Stephenson (2012), "Forecast Verification", second edition.
    """

    forecasts: dict[str, Forecast]
    errors: dict[str, Exception]

    @property
    def is_stale(self) -> bool:
        """Whether stale input left any of the models without a forecast."""
        has_stale_error = any(isinstance(error, StaleDataError) for error in self.errors.values())
        return has_stale_error or any(forecast.is_stale for forecast in self.forecasts.values())

    def to_frame(self) -> pd.DataFrame:
        """Return the rows of each forecast's ``to_frame``, which state their event and model."""
        tables = [forecast.to_frame() for forecast in self.forecasts.values()]
        return pd.concat(tables, ignore_index=True)

    def summary(self, column: str = "probability") -> pd.DataFrame:
        """Return the ``"probability"`` or the ``"alarm"`` of each region, in a column per model."""
        columns = {}
        for label, forecast in self.forecasts.items():
            regions = forecast.current
            names = [f"{forecast.region_kind} {number}" for number in regions["region"]]
            values = pd.concat([forecast.disc[column], regions[column]])
            columns[label] = values.set_axis([_DISC_LABEL, *names])
        return pd.concat(columns, axis=1, sort=False)

    def to_html(self, path: PathLike | None = None) -> str:
        """Return a self-contained page, and write it to any ``path``."""
        page = render_template(
            "forecasting/forecast_set.html",
            forecast_set=self,
            probabilities=self.summary(),
            alarms=self.summary("alarm").fillna(False),
            notes=self._collect_notes(),
        )
        return export_text(page, path)

    def __repr__(self) -> str:
        cells = self.summary().map("{:.1%}".format, na_action="ignore").astype(object).fillna("-")
        markers = self.summary("alarm").fillna(False).map({True: "*", False: " "}.get)
        lines = ["Flare probabilities; * marks an alarm.", "", (cells + markers).to_string(), ""]
        for label, forecast in self.forecasts.items():
            (disc,) = forecast.disc.itertuples()
            lines.append(
                f"{label}: {forecast.event}, as of {format_time(disc.time)} UTC; for the full disc "
                f"from {format_time(disc.valid_from)}."
            )
        return "\n".join([*lines, "", *self._collect_notes()])

    def _collect_notes(self) -> list[str]:
        """Return each distinct note once, with the labels that it applies to unless that is all."""
        labels_by_note: dict[str, list[str]] = {}
        for label, forecast in self.forecasts.items():
            region_notes = [
                f"{forecast.region_kind} {row.region}: {row.note}."
                for row in forecast.current.itertuples()
                if row.note
            ]
            scale_note = f"GOES scale: {forecast.goes_scale}."
            for note in (*forecast._get_warnings(), *region_notes, scale_note, *forecast.notes):
                labels_by_note.setdefault(note, []).append(label)
        notes = [f"{label} has no forecast. {error}" for label, error in self.errors.items()]
        return notes + [
            note if len(labels) == len(self.forecasts) else f"{', '.join(labels)}: {note}"
            for note, labels in labels_by_note.items()
        ]


def forecast_all(
    forecasters: Sequence[Forecaster] | Mapping[Any, Forecaster],
    *,
    at: Any = None,
    live: bool = False,
    url: str | None = None,
    dataset: FlareDataset | None = None,
    **inputs: Any,
) -> ForecastSet:
    """Issue each model's forecast, such as for classes C, M and X on days 1 to 3.

    The data is read or downloaded once. A probability that exceeds that of a weaker class, for the
    same region and period, is lowered to it, with a note.

    Parameters
    ----------
    forecasters : list or dict of Forecaster
        Models of any kind of input. A dict's keys, or else positions from 1, distinguish the labels
        of models for one event.
    at : str or datetime, optional
        The issue time; by default each model's, as in ``Forecaster.forecast``.
    live : bool, default=False
        Download the latest data, as ``Forecaster.forecast_live`` does.
    url : str, optional
        A mirror for that download.
    dataset : FlareDataset, optional
        Forecast from its latest windows instead, as ``Forecaster.forecast_dataset`` does.
    **inputs
        ``keywords``, ``sunspots``, ``flares`` and the other data arguments of ``forecast``.

    Returns
    -------
    ForecastSet
        A model that fails is listed in its ``errors``, with a warning. If all fail, the first error
        is raised.
    """
    if isinstance(forecasters, list | tuple):
        forecasters = dict(enumerate(forecasters, 1))
    models = list(forecasters.values()) if isinstance(forecasters, Mapping) else []
    if not models or not all(isinstance(model, Forecaster) for model in models):
        raise ValueError(f"forecasters must be a list or dict of Forecaster, got {forecasters!r}.")
    configs = [model._config for model in models]
    labels = _make_labels(dict(zip(forecasters, (model.rule for model in models), strict=True)))
    source_inputs, times = SourceInputs(**inputs), [at] * len(configs)
    if live:
        times = Forecaster._resolve_live_times(models, at)
        source_inputs = fetch_live_inputs(configs, times, source_inputs, url)

    forecasts = {}
    errors: dict[str, Exception] = {}
    for label, forecaster, time in zip(labels, models, times, strict=True):
        try:
            if dataset is None:
                forecasts[label] = forecaster._issue_forecast(source_inputs, time)
            else:
                forecasts[label] = forecaster.forecast_dataset(dataset)
        except (ValueError, OSError) as error:
            errors[label] = error
    if not forecasts:
        raise errors[labels[0]]
    for label, failure in errors.items():
        message = f"{label} has no forecast. {failure}"
        warnings.warn(message, IncompleteResultsWarning, stacklevel=2)
    issued_configs = [configs[labels.index(label)] for label in forecasts]
    capped_forecasts = cap_stronger_classes(issued_configs, list(forecasts.values()))
    return ForecastSet(
        forecasts=dict(zip(forecasts, capped_forecasts, strict=True)),
        errors=errors,
    )


def _make_labels(rules: Mapping[Any, WindowRule]) -> list[str]:
    """Return a label for each rule's class and period, with its key unless that is unique."""
    labels = []
    for rule in rules.values():
        period = f"day {get_swpc_day(rule)}"
        if rule.horizon != DAY:
            period = f"{rule.lead / HOUR:g}-{(rule.lead + rule.horizon) / HOUR:g} h"
        labels.append(f"{rule.flare_threshold} {period}")
    return [
        label if labels.count(label) == 1 else f"{label} ({name})"
        for name, label in zip(rules, labels, strict=True)
    ]
