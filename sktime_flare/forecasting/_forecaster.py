"""Train, save and load a forecaster, and issue its forecasts and hindcasts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from sktime_flare._base.constraints import require_integer
from sktime_flare._compat.group_cv import check_nested_group_leakage
from sktime_flare._migrations import migrate_forecaster_metadata
from sktime_flare._utils.datetime_utils import get_current_time, to_time
from sktime_flare._utils.file_io import PathLike
from sktime_flare.classification._third_party import adapt_estimator, fit_by_region
from sktime_flare.datasets import FlareDataset, WindowRule, sharp
from sktime_flare.datasets.flares import FlareSource
from sktime_flare.datasets.sunspots import SunspotSource
from sktime_flare.exceptions import StaleDataError
from sktime_flare.forecasting import _training
from sktime_flare.forecasting._config import ForecastConfig
from sktime_flare.forecasting._disc_probability import (
    Calibration,
    fit_calibration,
)
from sktime_flare.forecasting._forecast import Forecast, build_forecast
from sktime_flare.forecasting._hindcast import Hindcast
from sktime_flare.forecasting._hindcast_runner import make_issue_times, run_hindcast
from sktime_flare.forecasting._live import fetch_live_inputs
from sktime_flare.forecasting._sources import (
    Source,
    SourceInputs,
    StaleRegions,
    select_source_class,
)
from sktime_flare.metrics._scores import check_two_classes
from sktime_flare.persistence import load_metadata, load_model, save_model


@dataclass
class Forecaster:
    """A fitted classifier with its channels, cadence, window and label rule.

    Parameters
    ----------
    model : classifier
        Fitted, on the labels 0 and 1.
    channels : list of str
        The model's channels, in order.
    rule : WindowRule
        The definition of its windows and of the event that it forecasts.
    trained_on : str
        The name of the training data.
    goes_scale : str
        The scale of flare classes on which the training data was labelled.
    training_periods : list of pairs of str, default=[]
        The periods of the training data, which hindcasts exclude from their scores.
    expected_skill : dict, default={}
        Maps ``tss``, ``hss``, ``pod``, ``far`` and ``brier_skill`` to the value on held-out
        regions or rotations, and the bounds of its 95% confidence interval.
    disc_calibration : dict, default=None
        The weights that combine the regions' probabilities into the full-disc probability.
    usual_windows : list, default=[]
        The background sample for attributions: a few training windows.

    Attributes
    ----------
    alarm_level : float or None
        The probability at which the model raises an alarm; None for a third-party model.
    keyword_channels : list of str
        The channels that are SHARP keywords.

    See Also
    --------
    Forecast : The result of ``forecast``.
    Hindcast : The result of ``hindcast``.

    References
    ----------
    Jolliffe and Stephenson (2012), "Forecast Verification", second edition.

    Examples
    --------
    >>> from sktime_flare.classification import SummarySVMClassifier
    >>> from sktime_flare.datasets import make_flare_dataset, make_sharp_tables
    >>> data = make_flare_dataset(20, random_state=0)
    >>> forecaster = Forecaster.train(SummarySVMClassifier(), data)
    >>> keywords, _ = make_sharp_tables(20, random_state=1)
    >>> 0 < forecaster.forecast(keywords).disc_probability < 1
    True
    """

    model: Any
    channels: list[str]
    rule: WindowRule
    trained_on: str
    goes_scale: str
    training_periods: list[list[str]] = field(default_factory=list)
    expected_skill: dict[str, list[float]] = field(default_factory=dict, compare=False)
    disc_calibration: Calibration | None = None
    usual_windows: list[Any] = field(default_factory=list, repr=False, compare=False)

    @classmethod
    def train(cls, model: Any, data: FlareDataset, *, n_folds: int = 4) -> Self:
        """Fit a clone of ``model``, which may be any that ``compare`` accepts, on all of ``data``.

        Parameters
        ----------
        model : classifier
        data : FlareDataset
        n_folds : int, default=4
            The number of additional fits with regions held out, which estimate ``expected_skill``
            and calibrate the full-disc probability. 0 skips both.
        """
        require_integer(0).check("n_folds", n_folds)
        check_two_classes(data.y, "The training data")
        _check_binary_labels(np.unique(data.y), "data.y")
        if not hasattr(model, "predict_proba"):
            raise ValueError(
                f"model must have predict_proba to issue forecasts, got {type(model).__name__}."
            )
        y, groups = np.asarray(data.y), np.asarray(data.groups)
        check_nested_group_leakage(model, y, groups, "the model")
        forecaster = cls(
            model=fit_by_region(adapt_estimator(model), data.X, y, None, groups, data.subclasses),
            channels=list(data.channels),
            rule=data.rule,
            trained_on=data.name,
            goes_scale=_training.describe_goes_scale(data),
            training_periods=_training.find_training_periods(data),
        )
        held_out = _training.predict_held_out(model, data, n_folds)
        if held_out is not None:
            forecaster.expected_skill = _training.compute_expected_skill(data, held_out)
            forecaster.disc_calibration = fit_calibration(data, held_out.probability)
        forecaster.usual_windows = _training.sample_background(data, held_out)
        return forecaster

    def save(self, path: PathLike) -> None:
        """Write a model file, which ``load_model`` can also read."""
        metadata = {name: value for name, value in vars(self).items() if name != "model"}
        save_model(self.model, path, metadata | {"rule": asdict(self.rule)})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a file that ``save`` or ``sktime-flare train`` wrote."""
        metadata = load_metadata(path)
        try:
            metadata["rule"] = WindowRule(**metadata["rule"])
            metadata = migrate_forecaster_metadata(metadata)
            return cls(load_model(path), **metadata)
        except (KeyError, TypeError) as error:
            raise ValueError(
                f"{path} lacks a forecaster's metadata: the channels and the window rule. Save the "
                "model with sktime-flare train or Forecaster.save."
            ) from error

    @property
    def keyword_channels(self) -> list[str]:
        """The channels that are SHARP keywords, without those of flare history."""
        return self._source_class.get_keyword_channels(self._config)

    @property
    def alarm_level(self) -> float | None:
        """The probability at which the model raises an alarm; None for a third-party model."""
        return self._config.alarm_level

    def forecast(
        self,
        keywords: sharp.KeywordSource | None = None,
        flares: FlareSource | None = None,
        harp_to_noaa: sharp.MapSource | None = None,
        *,
        sunspots: SunspotSource | None = None,
        at: Any = None,
        max_age: Any = None,
        flares_from: Any = None,
        flares_until: Any = None,
        columns: Mapping[str, str] | None = None,
    ) -> Forecast:
        """Forecast from each region's latest window. The inputs are as in ``load_sharp``.

        Parameters
        ----------
        keywords : path, DataFrame or a list of them
            Required by a model of SHARP regions.
        flares : path, DataFrame or a list of them, optional
            Required by a full-disc model and by a model with flare history, which it must cover.
        harp_to_noaa : path, DataFrame or dict, optional
        sunspots : path, DataFrame or a list of them, optional
            The reports of ``load_sunspots``, for a model that was trained on such reports. Each is
            used only from its time of issue.
        at : str or datetime, optional
            The issue time, by default the end of the data, or for a full-disc model the last time
            in the data with the time of day for which it was trained. Later data is ignored.
        max_age : str or timedelta, optional
            The age at which data is stale: by default 4 hours for a region's last keywords, 24.5
            hours for the date of a sunspot report, and for a full-disc model at most 72 hours.
        flares_from, flares_until : str or datetime, optional
            The period that the flare list covers, if that extends more than a day beyond its
            first or last flare.
        columns : dict, optional
            The flare list's columns, as in ``load_flares``.
        """
        inputs = SourceInputs(
            keywords, flares, harp_to_noaa, sunspots, max_age, flares_from, flares_until, columns
        )
        return self._issue_forecast(inputs, at)

    def forecast_live(
        self, flares: FlareSource | None = None, *, url: str | None = None, **options: Any
    ) -> Forecast:
        """Call ``forecast`` on the latest keywords or sunspot reports, as of now or ``at``.

        A full-disc model issues by default at the last occurrence of its training time of day.

        Parameters
        ----------
        flares : path, DataFrame or a list of them, optional
            By default NOAA's latest flares are downloaded, if the model uses flare history.
        url : str, optional
            A mirror, as in ``download_sharp``.
        **options
            Passed to ``forecast``.
        """
        times = self._resolve_live_times([self], options.pop("at", None))
        inputs = SourceInputs(flares=flares, **options)
        return self._issue_forecast(fetch_live_inputs([self._config], times, inputs, url), times[0])

    def forecast_dataset(self, data: FlareDataset) -> Forecast:
        """Forecast from each region's latest window in a dataset, such as SWAN-SF, of any age."""
        config = self._config
        windows = self._source_class.select_dataset_windows(config, data)
        notes = ["The data is simulated."] if data.name.startswith("simul") else []
        return build_forecast(config, windows, notes, StaleRegions())

    def hindcast(
        self,
        keywords: sharp.KeywordSource | None = None,
        flares: FlareSource | None = None,
        harp_to_noaa: sharp.MapSource | None = None,
        *,
        sunspots: SunspotSource | None = None,
        start: Any = None,
        end: Any = None,
        every: Any = None,
        against: Any = None,
        against_columns: Mapping[str, str] | None = None,
        max_age: Any = None,
        flares_from: Any = None,
        flares_until: Any = None,
        columns: Mapping[str, str] | None = None,
        url: str | None = None,
    ) -> Hindcast:
        """Issue the forecasts of regular past times, and pair each with its outcome.

        Parameters
        ----------
        keywords, flares, harp_to_noaa, sunspots, max_age, flares_from, flares_until, columns
            As in ``forecast``, except that ``flares`` is always required.
        start, end : str or datetime, optional
            The first and the last issue time; by default those of the data. A full-disc model
            then starts at the time of day for which it was trained, and sunspot regions at 00:30.
        every : str or timedelta, optional
            The interval between issue times: by default ``"1h"``, or ``"24h"`` for sunspots and
            the full disc.
        against : path, DataFrame or "swpc", optional
            Reference forecasts: a table with ``probability`` and either ``valid_from`` or
            ``time``, one like that of ``fetch_swpc_forecasts``, a log of ``Forecast.write``, or
            SWPC's ``solar_probabilities.json``, ``solar_regions.json`` or ``daypre`` reports.
            Those with NOAA numbers are compared region by region. ``"swpc"`` downloads SWPC's
            full-disc forecasts.
        against_columns : dict, optional
            The columns of that table for ``"probability"`` or ``"percent"``, and for ``"time"``
            (of issue), ``"valid_from"`` or ``"valid_until"``, where their names do not identify
            them.
        url : str, optional
            A mirror for the download of SWPC's forecasts.
        """
        if flares is None:
            raise ValueError("A hindcast needs a flare list in `flares`, to compute the outcomes.")
        inputs = SourceInputs(
            keywords, flares, harp_to_noaa, sunspots, max_age, flares_from, flares_until, columns
        )
        source = self._open_source(inputs, needs_outcomes=True)
        times = make_issue_times(source, start, end, every)
        return run_hindcast(source, times, against, against_columns, url)

    @property
    def _source_class(self) -> type[Source[Any]]:
        return select_source_class(self.rule)

    @property
    def _config(self) -> ForecastConfig:
        # Not cached: the fields are mutable, and `save` stores every instance attribute.
        return ForecastConfig(
            model=self.model,
            channels=self.channels,
            rule=self.rule,
            trained_on=self.trained_on,
            goes_scale=self.goes_scale,
            training_periods=self.training_periods,
            disc_calibration=self.disc_calibration,
            background_windows=self.usual_windows,
        )

    @staticmethod
    def _resolve_live_times(forecasters: Sequence[Forecaster], at: Any) -> list[np.datetime64]:
        if at is not None:
            return [to_time(at, "at")] * len(forecasters)
        current_time = get_current_time()
        return [
            forecaster._source_class.get_latest_issue_time(forecaster._config, current_time)
            for forecaster in forecasters
        ]

    def _issue_forecast(self, inputs: SourceInputs, at: Any) -> Forecast:
        source = self._open_source(inputs, needs_outcomes=False)
        time = source.resolve_issue_time(at)
        windows = source.build_windows(np.array([time]))
        if len(windows.coverage_errors):
            error_type = StaleDataError if source.is_stale(time) else ValueError
            raise error_type(windows.coverage_errors.iloc[0])
        notes = source.get_forecast_notes(windows)
        return build_forecast(source.config, windows, notes, source.find_stale_regions(time))

    def _open_source(self, inputs: SourceInputs, *, needs_outcomes: bool) -> Source[Any]:
        _check_binary_labels(getattr(self.model, "classes_", [0, 1]), "model.classes_")
        return self._source_class(self._config, inputs, needs_outcomes)


def _check_binary_labels(labels: Any, name: str) -> None:
    """Reject other labels, with which the probability could be that of no flare."""
    label_list = np.asarray(labels).tolist()
    if label_list != [0, 1]:
        raise ValueError(
            f"{name} must be 1 for a flare and 0 for none, got the labels {label_list[:5]}. "
            "Train on labels like y == 'FL'."
        )
