"""The input of a regional model: SHARP keywords, and optionally flare history."""

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import Period
from sktime_flare.datasets import WindowRule, sharp
from sktime_flare.forecasting._config import DISC_PASSAGE, ForecastConfig
from sktime_flare.forecasting._prediction import RegionWindows
from sktime_flare.forecasting._sources.base import LiveRequest, RegionSource, StaleRegions
from sktime_flare.forecasting._sources.inputs import SourceInputs


class SharpSource(RegionSource):
    default_interval = "1h"
    input_name = "keywords"

    def __init__(self, config: ForecastConfig, inputs: SourceInputs, needs_outcomes: bool) -> None:
        super().__init__(config, inputs, needs_outcomes)
        keywords = inputs.read_keywords(self.get_keyword_channels(config))
        needs_catalog = needs_outcomes or self.uses_flare_history(config.rule)
        self._optional_catalog = self.catalog if needs_catalog else None
        max_age = inputs.get_max_age(sharp.MAX_AGE)
        self._archive = sharp.RegionArchive(
            keywords, self._optional_catalog, config.channels, config.rule, max_age
        )

    @staticmethod
    def get_keyword_channels(config: ForecastConfig) -> list[str]:
        if config.rule.history:
            return config.channels[: -len(sharp.HISTORY_CHANNELS)]
        return config.channels

    @staticmethod
    def build_live_request(config: ForecastConfig, time: np.datetime64) -> LiveRequest:
        start = sharp.get_live_start(time, config.rule)
        return LiveRequest(start - config.rule.span - sharp.LOOKBACK, keywords_start=start)

    @property
    def period(self) -> Period:
        return self._archive.period

    def build_windows(self, times: np.ndarray) -> RegionWindows:
        latest = self._archive.build_windows(times)
        errors = self._archive.find_history_errors(latest.regions)
        return RegionWindows(times, latest.X, latest.regions, self._optional_catalog, errors)

    def find_stale_regions(self, time: np.datetime64) -> StaleRegions:
        table = self._archive.find_stale_regions(time)
        # A region without a usable row has no `end`, so it counts only if the archive is recent.
        last_row_times = table["end"].fillna(pd.Timestamp(self.period[0]))
        return StaleRegions(table, int((last_row_times >= time - DISC_PASSAGE).sum()))

    def _compute_region_outcomes(self, regions: pd.DataFrame, rule: WindowRule) -> pd.DataFrame:
        return self._archive.compute_outcomes(regions, rule)

    def get_forecast_notes(self, windows: RegionWindows) -> list[str]:
        return self._archive.get_history_notes(windows.regions)

    def get_archive_notes(self) -> list[str]:
        return self._archive.notes
