"""The interface through which forecasts and hindcasts read any kind of input."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import Period, format_time, to_time
from sktime_flare.datasets import FlareDataset, WindowRule, sharp
from sktime_flare.datasets.flares import FlareCatalog
from sktime_flare.datasets.reference_forecasts import Level
from sktime_flare.forecasting._config import ForecastConfig
from sktime_flare.forecasting._prediction import RegionWindows, Windows
from sktime_flare.forecasting._sources.inputs import SourceInputs


class LiveRequest(NamedTuple):
    """The times from which a live forecast needs flares, keywords and sunspot reports."""

    history_start: np.datetime64
    keywords_start: np.datetime64 | None = None
    reports_start: np.datetime64 | None = None


class StaleRegions(NamedTuple):
    table: pd.DataFrame | None = None  # `region`, `noaa`, `end` and `note`
    recent_count: int = 0  # those that may still be on the disc


class Source[W: Windows](ABC):
    """Input data that is read once, and then provides windows as of any issue time.

    With ``needs_outcomes``, the source also prepares to label its regions. The default methods
    suit a source without regions.
    """

    levels: ClassVar[tuple[Level, ...]]  # the tables that a hindcast scores
    default_interval: ClassVar[str]  # between the issue times of a hindcast

    def __init__(self, config: ForecastConfig, inputs: SourceInputs, needs_outcomes: bool) -> None:
        if self.uses_flare_history(config.rule) and inputs.flares is None:
            inputs.check_download("flares")
            message = "This model uses flare history, so it needs a flare list in `flares`."
            if not config.rule.disc:
                message += " A model from sktime-flare train --no-history does not."
            raise ValueError(message)
        self.config = config
        self._inputs = inputs

    @property
    def catalog(self) -> FlareCatalog:
        return self._inputs.catalog

    @staticmethod
    @abstractmethod
    def uses_flare_history(rule: WindowRule) -> bool: ...

    @staticmethod
    def get_keyword_channels(config: ForecastConfig) -> list[str]:
        """Return the model's channels that are SHARP keywords."""
        return []

    @staticmethod
    def get_latest_issue_time(config: ForecastConfig, time: np.datetime64) -> np.datetime64:
        """Return the latest time, at or before ``time``, at which the model issues by default."""
        return time

    @staticmethod
    @abstractmethod
    def build_live_request(config: ForecastConfig, time: np.datetime64) -> LiveRequest: ...

    @classmethod
    @abstractmethod
    def select_dataset_windows(cls, config: ForecastConfig, data: FlareDataset) -> W:
        """Return the latest windows of a dataset, or raise an error if that is not supported."""

    @property
    @abstractmethod
    def period(self) -> Period:
        """The first and the last time for which the data allows a forecast."""

    @property
    def schedule_origin(self) -> np.datetime64:
        """The time with which the default issue times of a hindcast are aligned."""
        return np.datetime64(0, "s")

    def align_start(self, start: np.datetime64, interval: np.timedelta64) -> np.datetime64:
        """Return the first issue time of a hindcast with the argument ``start``."""
        return start

    @abstractmethod
    def resolve_issue_time(self, at: Any) -> np.datetime64:
        """Parse the argument ``at``, which defaults to the latest issue time in the data."""

    @abstractmethod
    def build_windows(self, times: np.ndarray) -> W:
        """Return the windows for sorted ``times``, each without any data of a later time."""

    def is_stale(self, time: np.datetime64) -> bool:
        """Return whether a coverage error at ``time`` is due to input that ends too early."""
        return bool(time > self.catalog.last_covered_time)

    def find_stale_regions(self, time: np.datetime64) -> StaleRegions:
        """Return the regions that have data before ``time``, but none within ``max_age``."""
        return StaleRegions()

    def add_region_outcomes(self, regions: pd.DataFrame) -> pd.DataFrame:
        """Add the columns ``observed``, ``flared_before``, ``group`` and ``in_training``."""
        return regions

    @abstractmethod
    def get_forecast_notes(self, windows: W) -> list[str]:
        """Return the notes that concern the windows of a single issue time."""

    def get_archive_notes(self) -> list[str]:
        """Return the notes on the complete input, which only a hindcast shows."""
        return []


class RegionSource(Source[RegionWindows]):
    """An input with a window for each region, whose forecasts combine into the full disc's."""

    levels = ("disc", "regions")
    input_name: ClassVar[str]

    @staticmethod
    def uses_flare_history(rule: WindowRule) -> bool:
        return rule.history

    @classmethod
    def select_dataset_windows(cls, config: ForecastConfig, data: FlareDataset) -> RegionWindows:
        latest = sharp.select_latest_windows(data, config.channels, config.rule)
        times = latest.regions["time"].to_numpy()[:1]
        catalog = None if data.origin is None else data.origin.flares
        return RegionWindows(times, latest.X, latest.regions, catalog)

    def resolve_issue_time(self, at: Any) -> np.datetime64:
        start, end = self.period
        time = end if at is None else to_time(at, "at")
        if time < start:
            raise ValueError(
                f"at must be {format_time(start)} or later, when the {self.input_name} start, "
                f"got {format_time(time)}."
            )
        return time

    def add_region_outcomes(self, regions: pd.DataFrame) -> pd.DataFrame:
        outcomes = self._compute_region_outcomes(regions, self.config.rule_with_scale)
        in_training = self.config.find_training_overlap(regions["end"].to_numpy())
        return regions.join(outcomes).assign(in_training=in_training)

    @abstractmethod
    def _compute_region_outcomes(self, regions: pd.DataFrame, rule: WindowRule) -> pd.DataFrame:
        """Return ``observed``, ``flared_before`` and ``group`` for each row of ``regions``."""
