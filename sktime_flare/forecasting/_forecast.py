"""The forecast of one issue time, as tables, text and a page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from sktime_flare._reporting.templates import render_template
from sktime_flare._utils.datetime_utils import TIME_FORMAT, format_time
from sktime_flare._utils.file_io import PathLike, export_text
from sktime_flare.forecasting._config import DISC_PASSAGE, ForecastConfig
from sktime_flare.forecasting._explain import Explanation, explain
from sktime_flare.forecasting._export import ExportableForecast
from sktime_flare.forecasting._prediction import DISC_KEY, REGION_DTYPES, ForecastBatch, Windows
from sktime_flare.forecasting._sources import StaleRegions

_MAX_ATTRIBUTIONS = 3
_MIN_RELATIVE_MAGNITUDE = 0.1  # of an attribution that is shown, to the largest


@dataclass(repr=False, eq=False)
class Forecast(ExportableForecast):
    """The forecast of one issue time, for each region and for the full disc.

    Parameters
    ----------
    regions : DataFrame
        ``region`` (the HARP or NOAA number), ``noaa``, ``end`` (of its latest window),
        ``valid_until``, ``probability``, ``alarm`` and ``note``, which explains a missing
        probability. Empty for a full-disc model.
    disc : DataFrame
        One row: ``time``, ``valid_from``, ``valid_until``, ``probability`` and ``alarm``.
    event : str
        The event that is forecast.
    goes_scale : str
        The scale of the event's flare class.
    notes : list of str
        Caveats on this forecast's data and on the model.
    trained_on : str
        The name of the model's training data.
    is_of_disc : bool
        Whether the model is a full-disc model.
    flare_threshold : str
        The minimum flare class of the event.
    model_name : str
        The classifier and its training data.
    model_id : str
        A hash of the model's settings and training period.
    in_training : bool
        Whether the forecast's period overlaps the model's training period.
    region_kind : {"HARP", "NOAA"}
        What the column ``region`` contains.

    Attributes
    ----------
    time : datetime64
        The issue time.
    disc_probability : float
        The probability of a flare anywhere on the disc.
    current : DataFrame
        The ``regions`` that are not stale.
    is_stale : bool
        Whether there is no probability at all, because no region is current.
    reasons : dict
        For each alarm, the channels with the largest attributions.

    See Also
    --------
    Forecaster : Issues forecasts.
    Hindcast : The forecasts of a past period.

    References
    ----------
    Jolliffe and Stephenson (2012), "Forecast Verification", second edition.
    """

    regions: pd.DataFrame
    disc: pd.DataFrame
    event: str
    goes_scale: str
    notes: list[str]
    trained_on: str
    is_of_disc: bool
    flare_threshold: str
    model_name: str
    model_id: str
    in_training: bool
    region_kind: str
    _current_regions: list[int]
    _recent_stale_count: int
    _windows: dict[int | str, np.ndarray]
    _explainer: Callable[[np.ndarray], Explanation] | None

    @property
    def time(self) -> np.datetime64:
        """The issue time."""
        return self.disc["time"].to_numpy()[0]

    @property
    def disc_probability(self) -> float:
        """The probability of a flare anywhere on the disc."""
        return float(self.disc["probability"].iloc[0])

    @property
    def current(self) -> pd.DataFrame:
        """The ``regions`` that are not stale."""
        return self.regions[self.regions["region"].isin(self._current_regions)]

    @property
    def is_stale(self) -> bool:
        """Whether there is no probability at all, because no region is current."""
        return not self._current_regions and bool(np.isnan(self.disc_probability))

    def _get_warnings(self) -> list[str]:
        """Return the sentences that precede the probabilities in any output."""
        if self.trained_on.startswith("simulated"):
            return ["The model was trained on simulated data: this is not a real forecast."]
        return []

    def explain(self, region: int | str = DISC_KEY) -> Explanation:
        """Explain the forecast for a region, or that of a full-disc model."""
        if self._explainer is None:
            raise ValueError("This model has no background sample for attributions. Retrain it.")
        if region not in self._windows:
            raise ValueError(f"region must be one of {list(self._windows)}, got {region!r}.")
        return self._explainer(self._windows[region])

    @cached_property
    def reasons(self) -> dict[int | str, str]:
        """The largest attributions of each region's alarm, or of a full-disc model's alarm."""
        if self._explainer is None:
            return {}
        keys = self.regions["region"][self.regions["alarm"].fillna(False)].tolist()
        if DISC_KEY in self._windows and self.disc["alarm"].iloc[0]:
            keys.append(DISC_KEY)
        return {key: self._describe_alarm(key) for key in keys}

    def to_frame(self) -> pd.DataFrame:
        """Return the table that is written: ``regions``, or a full-disc model's row.

        Each row states the event, the issue time, the validity, the model and the full-disc
        probability. A forecast without regions has one row, in which ``region`` is missing.
        """
        (disc,) = self.disc.itertuples()
        shared_columns = {
            "disc_probability": self.disc_probability,
            "goes_scale": self.goes_scale,
            "trained_on": self.trained_on,
        }
        if self.is_of_disc:
            table = self.disc.assign(reasons=self.reasons.get(DISC_KEY), **shared_columns)
        else:
            regions = self.regions.astype({"region": "Int64"})
            if regions.empty:
                regions = regions.reindex([0]).assign(valid_until=disc.valid_until)
            table = regions.assign(
                **shared_columns,
                reasons=regions["region"].map(self.reasons),
                time=disc.time,
                # A region's horizon follows its last row, which can precede the issue time.
                valid_from=regions["valid_until"] - (disc.valid_until - disc.valid_from),
                disc_valid_from=disc.valid_from,
                disc_valid_until=disc.valid_until,
            )
        return table.astype({"reasons": "str"}).assign(
            event=self.event,
            flare_threshold=self.flare_threshold,
            model=self.model_name,
            model_id=self.model_id,
            in_training=self.in_training,
        )

    def to_html(self, path: PathLike | None = None) -> str:
        """Return a self-contained page, and write it to any ``path``."""
        page = render_template(
            "forecasting/forecast.html",
            forecast=self,
            warnings=self._get_warnings(),
            footnotes=self._collect_footnotes(),
        )
        return export_text(page, path)

    def __repr__(self) -> str:
        lines = self._get_warnings()
        lines += [f"Probability of {self.event}, as of {format_time(self.time)} UTC", ""]
        if len(self.current):
            lines += [_format_region_table(self.current, self.region_kind), ""]
        (disc,) = self.disc.itertuples()
        if np.isnan(disc.probability):
            lines.append("Full-disc probability: unknown, since no current region has a forecast.")
        else:
            period = f"{format_time(disc.valid_from)} to {format_time(disc.valid_until)}"
            lines.append(f"Full-disc probability: {disc.probability:.1%}, valid from {period}.")
        for key, attributions in self.reasons.items():
            target = "the full disc" if key == DISC_KEY else f"{self.region_kind} {key}"
            lines.append(f"Alarm for {target}. Largest attributions: {attributions}.")
        return "\n".join([*lines, "", *self._collect_footnotes()])

    def _describe_alarm(self, key: int | str) -> str:
        try:
            return _format_largest_attributions(self.explain(key))
        except ValueError as error:  # the forecast is valid without its attributions
            return f"unavailable ({error})"

    def _collect_footnotes(self) -> list[str]:
        footnotes = []
        if self._recent_stale_count:
            noun = "region" if self._recent_stale_count == 1 else "regions"
            footnotes.append(
                f"Not shown: {self._recent_stale_count} stale {noun} of the last "
                f"{pd.Timedelta(DISC_PASSAGE).days} days."
            )
        if self.reasons:
            footnotes.append(
                "The number after a channel is its attribution: the percentage points that it adds "
                "to the mean probability of a background sample of training windows."
            )
        return [*footnotes, f"GOES scale: {self.goes_scale}.", *self.notes]


def build_forecast(
    config: ForecastConfig,
    windows: Windows,
    data_notes: list[str],
    stale_regions: StaleRegions,
) -> Forecast:
    """Issue the forecast for the ``windows`` of a single time."""
    batch = windows.issue_forecasts(config)
    current_regions = batch.regions.drop(columns="time")
    regions = pd.concat([current_regions, stale_regions.table]).astype(REGION_DTYPES)
    explainer = None
    if config.background_windows:
        explainer = partial(
            explain,
            config.model,
            background=np.array(config.background_windows),
            channels=config.channels,
            rule=config.rule,
        )
    return Forecast(
        regions=regions.sort_values(["probability", "end"], ascending=False, ignore_index=True),
        disc=batch.disc,
        event=config.rule.event,
        goes_scale=config.goes_scale,
        notes=data_notes + _collect_model_notes(config, batch),
        trained_on=config.trained_on,
        is_of_disc=config.rule.disc,
        flare_threshold=config.rule.flare_threshold,
        model_name=config.model_name,
        model_id=config.model_id,
        in_training=bool(config.find_training_overlap(batch.disc["time"].to_numpy())[0]),
        region_kind=config.rule.region_kind,
        _current_regions=current_regions["region"].tolist(),
        _recent_stale_count=stale_regions.recent_count,
        _windows=windows.index_by_region(),
        _explainer=explainer,
    )


def _collect_model_notes(config: ForecastConfig, batch: ForecastBatch) -> list[str]:
    notes = []
    if config.alarm_level is not None:
        relation = "above" if config.model.threshold_ is None else "at or above"
        notes.append(f"An alarm is raised {relation} a probability of {config.alarm_level:.1%}.")
    notes += batch.model_notes
    if batch.history_only_count:
        notes.append(
            "No region has a forecast, so the full-disc probability uses flare history only."
        )
    return [*notes, f"Model: {config.model_name}."]


def _format_region_table(regions: pd.DataFrame, region_kind: str) -> str:
    if region_kind == "NOAA":
        regions = regions.drop(columns="noaa")
    formatted = regions.assign(
        end=regions["end"].dt.strftime(TIME_FORMAT),
        valid_until=regions["valid_until"].dt.strftime(TIME_FORMAT),
        probability=regions["probability"].map("{:.1%}".format, na_action="ignore"),
        alarm=regions["alarm"].astype(object).map({True: "ALARM", False: "no"}),
    )
    return formatted.astype(object).fillna("-").to_string(index=False)


def _format_largest_attributions(explanation: Explanation) -> str:
    """List the channels whose attributions have the largest magnitude, of either sign."""
    magnitudes = explanation.channels.abs().nlargest(_MAX_ATTRIBUTIONS)
    names = magnitudes.index[magnitudes >= _MIN_RELATIVE_MAGNITUDE * magnitudes.max()]
    attributions = explanation.channels[names].sort_values(ascending=False)
    return ", ".join(f"{name} {value:+.1%}" for name, value in attributions.items())
