"""Issue forecasts from windows. ``forecast`` passes one issue time, and ``hindcast`` many."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from sktime_flare._base.range_validation import ChannelRangeError, CorruptValueError
from sktime_flare.classification._prediction import predict_with_probabilities
from sktime_flare.datasets import WindowRule
from sktime_flare.datasets.flares import FlareCatalog
from sktime_flare.forecasting._config import ForecastConfig
from sktime_flare.forecasting._disc_probability import aggregate_regions, compute_disc_probability

DISC_KEY = "disc"  # identifies the full disc where a region number could be
REGION_DTYPES = {
    "region": int,
    "noaa": "str",
    "end": "datetime64[s]",
    "valid_until": "datetime64[s]",
    "probability": float,
    "alarm": "boolean",
    "note": "str",
}
_UNCALIBRATED_NOTE = (
    "The full-disc probability is not calibrated: it assumes that the regions are independent, "
    "and excludes the flares of other regions."
)


class ForecastBatch(NamedTuple):
    """The forecasts of some issue times."""

    regions: pd.DataFrame  # `time`, and the columns of `Forecast.regions`
    disc: pd.DataFrame  # the columns of `Forecast.disc`, with a row for each time
    coverage_errors: pd.Series  # by time, where the flare list does not cover the history
    prediction_count: int  # the windows for which the model returned a probability
    history_only_count: int  # the times at which a regional model had only flare history
    model_notes: list[str]


class _RowPredictions(NamedTuple):
    probability: np.ndarray
    alarm: pd.arrays.BooleanArray
    corrupt_channel: np.ndarray  # the channel whose corrupt value prevents the prediction, or ""


class Windows(Protocol):
    """A model's input for some issue times, which a source builds."""

    coverage_errors: pd.Series

    def issue_forecasts(self, config: ForecastConfig) -> ForecastBatch: ...

    def index_by_region(self) -> dict[int | str, np.ndarray]:
        """Return the windows of a single issue time, by region number or ``DISC_KEY``."""


@dataclass(eq=False)
class FullDiscWindows:
    """One window of the full disc for each time that has no coverage error."""

    times: np.ndarray
    X: np.ndarray
    coverage_errors: pd.Series

    def issue_forecasts(self, config: ForecastConfig) -> ForecastBatch:
        has_window = ~np.isin(self.times, self.coverage_errors.index)
        probability, alarm, _ = _predict_rows(config, self.X, has_window)
        dtypes = {"time": "datetime64[s]", **REGION_DTYPES}
        return ForecastBatch(
            regions=pd.DataFrame(columns=list(dtypes)).astype(dtypes),
            disc=_build_disc_table(config.rule, self.times, probability, alarm),
            coverage_errors=self.coverage_errors,
            prediction_count=int((~np.isnan(probability)).sum()),
            history_only_count=0,
            model_notes=[],
        )

    def index_by_region(self) -> dict[int | str, np.ndarray]:
        return {DISC_KEY: self.X[0]}


@dataclass(eq=False)
class RegionWindows:
    """The regions' latest windows, whose forecasts are combined into that of the full disc.

    ``regions`` has a row for each time and current region, with the columns ``time``, ``region``,
    ``noaa``, ``end``, ``note``, ``group`` and ``has_window``. ``X`` has one window for each row
    in which ``has_window`` is true. If the input lists all regions in daily reports,
    ``has_report`` states whether each time has one, which distinguishes a spotless day from a gap.
    """

    times: np.ndarray
    X: np.ndarray
    regions: pd.DataFrame
    catalog: FlareCatalog | None
    coverage_errors: pd.Series = field(default_factory=pd.Series)
    has_report: np.ndarray | None = None

    def issue_forecasts(self, config: ForecastConfig) -> ForecastBatch:
        regions = self._predict_regions(config)
        calibration = config.disc_calibration
        probability = self._compute_disc_probability(config, regions)
        is_missing = np.isnan(probability)
        if calibration is None:
            notes = [_UNCALIBRATED_NOTE]
            is_alarm = np.isin(self.times, regions["time"][regions["alarm"].fillna(False)])
        else:
            notes = []
            is_alarm = probability > config.disc_alarm_level

        alarm = pd.arrays.BooleanArray(is_alarm, is_missing)
        disc = _build_disc_table(config.rule, self.times, probability, alarm)
        prediction_times = regions["time"][regions["probability"].notna()]
        has_regional_input = disc["time"].isin(prediction_times).to_numpy()
        if self.has_report is not None:
            has_regional_input = self.has_report
        return ForecastBatch(
            regions=regions[["time", *REGION_DTYPES]],
            disc=disc,
            coverage_errors=self.coverage_errors,
            prediction_count=len(prediction_times),
            history_only_count=int((~is_missing & ~has_regional_input).sum()),
            model_notes=notes + _describe_corrupt_regions(regions, config.rule),
        )

    def index_by_region(self) -> dict[int | str, np.ndarray]:
        return dict(zip(self.regions["region"][self.regions["has_window"]], self.X, strict=True))

    def _compute_disc_probability(
        self, config: ForecastConfig, regions: pd.DataFrame
    ) -> np.ndarray:
        is_missing = np.isin(self.times, self.coverage_errors.index)
        if self.has_report is None:
            is_recent = regions["end"] >= regions["time"] - config.rule.horizon / 2
            aggregates = aggregate_regions(regions[is_recent])
        else:
            aggregates = aggregate_regions(regions).reindex(self.times, fill_value=0)
            is_missing |= ~self.has_report
        probability = compute_disc_probability(
            config.disc_calibration, aggregates, self.times, self.catalog
        )
        return np.where(is_missing, np.nan, probability)

    def _predict_regions(self, config: ForecastConfig) -> pd.DataFrame:
        regions, rule = self.regions, config.rule
        has_window = regions["has_window"].to_numpy()
        lacks_history = regions["time"].isin(self.coverage_errors.index).to_numpy()
        row_mask = has_window & ~lacks_history
        X = self.X[row_mask[has_window]] if lacks_history.any() else self.X
        probability, alarm, corrupt_channel = _predict_rows(
            config, X, row_mask, regions["region"].to_numpy()
        )
        is_corrupt = corrupt_channel != ""
        notes = regions["note"].mask(lacks_history, "the flare list does not cover its history")
        corruption_notes = "corrupt value of " + corrupt_channel + ", far out of range"
        return regions.assign(
            valid_until=(regions["end"] + rule.lead + rule.horizon).where(row_mask & ~is_corrupt),
            probability=probability,
            alarm=alarm,
            note=notes.mask(is_corrupt, corruption_notes),
            corrupt_channel=corrupt_channel,
        )


def predict_flares(model: Any, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the probability of a flare, and the alarm, for each window."""
    prediction = predict_with_probabilities(model, X)
    if prediction.probabilities is None:
        raise ValueError(f"model must have predict_proba, got {type(model).__name__}.")
    return np.asarray(prediction.probabilities, float)[:, 1], prediction.labels == 1


def _predict_rows(
    config: ForecastConfig, X: np.ndarray, row_mask: np.ndarray, regions: np.ndarray | None = None
) -> _RowPredictions:
    """Predict ``X`` into the rows of ``row_mask``. The other rows are missing.

    With ``regions``, each row's region, a window with a corrupt value is missing too, instead of
    raising an error.
    """
    probability, alarm = np.full(len(row_mask), np.nan), np.zeros(len(row_mask), bool)
    corrupt_channel = np.full(len(row_mask), "", object)
    row_indices = np.flatnonzero(row_mask)
    while len(X):
        try:
            probability[row_indices], alarm[row_indices] = predict_flares(config.model, X)
            break
        except ChannelRangeError as error:
            is_corrupt = (
                None if regions is None else _find_corrupt_windows(error, regions[row_indices])
            )
            if is_corrupt is None:
                raise ChannelRangeError(error.channel, error.reason, config.channels) from None
            corrupt_channel[row_indices[is_corrupt]] = config.channels[error.channel]
            X, row_indices = X[~is_corrupt], row_indices[~is_corrupt]
    is_missing = ~row_mask | (corrupt_channel != "")
    return _RowPredictions(probability, pd.arrays.BooleanArray(alarm, is_missing), corrupt_channel)


def _find_corrupt_windows(error: ChannelRangeError, regions: np.ndarray) -> np.ndarray | None:
    """Return the mask of the windows that caused ``error``, or None if it concerns all regions."""
    # A third-party model may have passed only some of the windows to the estimator that raised it.
    if not isinstance(error, CorruptValueError) or len(error.window_mask) != len(regions):
        return None
    # Spikes in all of several regions indicate that the unit changes within the windows.
    is_systematic = error.window_mask.all() and len(np.unique(regions)) > 1
    return None if is_systematic else error.window_mask


def _describe_corrupt_regions(regions: pd.DataFrame, rule: WindowRule) -> list[str]:
    corrupt_rows = regions.loc[regions["corrupt_channel"] != "", ["region", "corrupt_channel"]]
    return [
        f"{rule.region_kind} {region} has a corrupt value of {channel}. A window that contains it "
        "has no forecast, and is omitted from the full-disc probability."
        for region, channel in corrupt_rows.drop_duplicates().itertuples(index=False)
    ]


def _build_disc_table(
    rule: WindowRule, times: np.ndarray, probability: np.ndarray, alarm: pd.arrays.BooleanArray
) -> pd.DataFrame:
    valid_from = times + rule.lead
    return pd.DataFrame(
        {
            "time": times,
            "valid_from": valid_from,
            "valid_until": valid_from + rule.horizon,
            "probability": probability,
            "alarm": alarm,
        }
    )
