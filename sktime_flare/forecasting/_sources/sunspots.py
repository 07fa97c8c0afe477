"""The input of a model of sunspot regions: NOAA's reports, and optionally flare history."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, Period, floor_to_day
from sktime_flare.datasets import FlareDataset, WindowRule, sunspots
from sktime_flare.forecasting._config import ForecastConfig
from sktime_flare.forecasting._prediction import RegionWindows
from sktime_flare.forecasting._sources.base import LiveRequest, RegionSource
from sktime_flare.forecasting._sources.inputs import SourceInputs


class SunspotRegionSource(RegionSource):
    default_interval = "24h"
    input_name = "sunspot reports"

    def __init__(self, config: ForecastConfig, inputs: SourceInputs, needs_outcomes: bool) -> None:
        super().__init__(config, inputs, needs_outcomes)
        self._reports = inputs.sunspot_catalog
        self._history_catalog = self.catalog if config.rule.history else None
        max_age = inputs.get_max_age(sunspots.MAX_AGE)
        self._archive = sunspots.SunspotArchive(
            self._reports, self._history_catalog, config.channels, config.rule, max_age
        )

    @staticmethod
    def build_live_request(config: ForecastConfig, time: np.datetime64) -> LiveRequest:
        earliest_end = time - 2 * DAY  # before 00:30, the latest report is that of the day before
        return LiveRequest(
            history_start=sunspots.get_history_start(earliest_end, config.rule),
            reports_start=sunspots.get_reports_start(earliest_end, config.rule),
        )

    @classmethod
    def select_dataset_windows(cls, config: ForecastConfig, data: FlareDataset) -> RegionWindows:
        windows = super().select_dataset_windows(config, data)
        regions = windows.regions
        return replace(windows, regions=regions.assign(noaa=regions["region"].astype("str")))

    @property
    def period(self) -> Period:
        return self._reports.issue_times.min(), self._reports.issue_times.max()

    @property
    def schedule_origin(self) -> np.datetime64:
        return np.datetime64(0, "s") + sunspots.ISSUE_DELAY

    def align_start(self, start: np.datetime64, interval: np.timedelta64) -> np.datetime64:
        # At 00:00, each daily forecast would use the report of the day that has just ended.
        is_daily_at_midnight = start == floor_to_day(start) and not interval % DAY
        return start + sunspots.ISSUE_DELAY if is_daily_at_midnight else start

    def build_windows(self, times: np.ndarray) -> RegionWindows:
        regions, X, has_report, errors = self._archive.build_windows(times)
        return RegionWindows(times, X, regions, self._history_catalog, errors, has_report)

    def _compute_region_outcomes(self, regions: pd.DataFrame, rule: WindowRule) -> pd.DataFrame:
        sunspots.check_region_numbers(self._reports, self.catalog, rule)
        numbers = regions["region"].to_numpy()
        outcomes = sunspots.compute_outcomes(self.catalog, regions["end"].to_numpy(), numbers, rule)
        return outcomes.assign(group=numbers)

    def get_forecast_notes(self, windows: RegionWindows) -> list[str]:
        return self._archive.get_notes(windows.times[0])

    def get_archive_notes(self) -> list[str]:
        return self._reports.notes
