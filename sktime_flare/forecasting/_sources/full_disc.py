"""The input of a full-disc model: a flare list, and optionally sunspot reports."""

from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, HOUR, Period, format_time, to_seconds, to_time
from sktime_flare.datasets import FlareDataset, WindowRule, disc
from sktime_flare.forecasting._config import ForecastConfig
from sktime_flare.forecasting._prediction import FullDiscWindows
from sktime_flare.forecasting._sources.base import LiveRequest, Source
from sktime_flare.forecasting._sources.inputs import SourceInputs

_DEFAULT_SCHEDULE_ORIGIN = np.datetime64("1970-01-01T22:00", "s")  # as in `load_disc`


class FullDiscSource(Source[FullDiscWindows]):
    levels = ("disc",)
    default_interval = "24h"

    def __init__(self, config: ForecastConfig, inputs: SourceInputs, needs_outcomes: bool) -> None:
        super().__init__(config, inputs, needs_outcomes)
        self._reports = inputs.sunspot_catalog if config.rule.sunspots else None
        max_age = to_seconds(inputs.get_max_age(disc.MAX_REPORT_AGE), "max_age")
        self._max_age = min(np.timedelta64(max_age, "s"), disc.MAX_REPORT_AGE)

    @staticmethod
    def uses_flare_history(rule: WindowRule) -> bool:
        return True

    @staticmethod
    def get_latest_issue_time(config: ForecastConfig, time: np.datetime64) -> np.datetime64:
        return time - (time - _get_schedule_origin(config)) % DAY

    @staticmethod
    def build_live_request(config: ForecastConfig, time: np.datetime64) -> LiveRequest:
        reports_start = time - config.rule.span - disc.RETURN_DELAY - disc.MAX_REPORT_AGE
        return LiveRequest(
            history_start=disc.get_history_start(time, config.rule),
            reports_start=reports_start if config.rule.sunspots else None,
        )

    @classmethod
    def select_dataset_windows(cls, config: ForecastConfig, data: FlareDataset) -> FullDiscWindows:
        raise ValueError(
            "A full-disc model cannot forecast from a dataset. Pass a flare list in `flares`."
        )

    @property
    def period(self) -> Period:
        start, end = self.catalog.period
        history_duration = start - disc.get_history_start(start, self.config.rule)
        start += history_duration
        if self._reports is not None:
            start = max(start, self._reports.issue_times.min() + disc.RETURN_DELAY)
        return start, self._limit_to_reports(end)

    @property
    def schedule_origin(self) -> np.datetime64:
        return _get_schedule_origin(self.config)

    def resolve_issue_time(self, at: Any) -> np.datetime64:
        if at is None:
            end = self._limit_to_reports(self.catalog.last_covered_time)
            return self.get_latest_issue_time(self.config, end)
        return to_time(at, "at")

    def build_windows(self, times: np.ndarray) -> FullDiscWindows:
        rule = self.config.rule
        history_start = disc.get_history_start(times, rule)
        errors = disc.find_history_errors(self.catalog, history_start, times, rule.complete_from)
        if self._reports is not None:
            errors = np.where(errors == "", self._find_report_errors(times), errors)
        is_covered = errors == ""
        X = disc.build_disc_windows(self.catalog, times[is_covered], rule, self._reports)
        return FullDiscWindows(times, X, pd.Series(errors, times, object)[~is_covered])

    def is_stale(self, time: np.datetime64) -> bool:
        if self._reports is None or time < self._reports.issue_times.min():
            return super().is_stale(time)
        (gap_time,) = disc.find_report_gaps(self._reports, np.array([time]), self._max_age)
        return super().is_stale(time) or bool(gap_time == time)

    def get_forecast_notes(self, windows: FullDiscWindows) -> list[str]:
        history_start = disc.get_history_start(windows.times, self.config.rule)
        notes = self.catalog.get_history_notes(history_start, windows.times)
        if self._reports is not None:
            (date,) = self._reports.dates[
                self._reports.find_latest_reports(windows.times, self._max_age)
            ]
            notes.append(f"The latest sunspot report is for {format_time(date)}.")
            notes += self._reports.describe_corrupt_reports(
                date - disc.RETURN_DELAY, date + disc.MAX_REPORT_AGE
            )
        return notes

    def get_archive_notes(self) -> list[str]:
        return [] if self._reports is None else self._reports.notes

    def _limit_to_reports(self, time: np.datetime64) -> np.datetime64:
        """Return ``time``, or the end of the last report's day if that is earlier."""
        return time if self._reports is None else min(time, self._reports.dates[-1] + DAY)

    def _find_report_errors(self, times: np.ndarray) -> np.ndarray:
        assert self._reports is not None
        gap_times = disc.find_report_gaps(self._reports, times, self._max_age)
        errors = np.full(len(times), "", object)
        for index in np.flatnonzero(~np.isnat(gap_times)):
            max_age = self._max_age if gap_times[index] == times[index] else disc.MAX_REPORT_AGE
            errors[index] = (
                f"The forecast of {format_time(times[index])} needs a sunspot report from the "
                f"{max_age / HOUR:g} h before {format_time(gap_times[index])}, but there is none."
            )
        return errors


def _get_schedule_origin(config: ForecastConfig) -> np.datetime64:
    """Return a time with the model's time of day: a training period starts at an issue time."""
    if not config.training_periods:
        return _DEFAULT_SCHEDULE_ORIGIN
    return np.datetime64(config.training_periods[0][0], "s")
