"""The part of a forecaster that sources and runners need."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import xxhash

from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.classification import BaseFlareClassifier
from sktime_flare.datasets import WindowRule
from sktime_flare.forecasting._disc_probability import Calibration

DISC_PASSAGE = 14 * DAY  # the time in which a region rotates from limb to limb

# Model files store these texts, and `rule_with_scale` compares them, so they must not change.
GOES_SCALE_DESCRIPTIONS = {
    "current": "GOES-16 and later, as flares are reported today",
    "legacy": "GOES-15 and earlier, whose M1.0 is reported as M1.4 since 2020",
    "mixed": "mixed: the training data spans the change of scale in December 2019",
    "unknown": "unknown: the training data has no dates",
}


@dataclass(frozen=True, eq=False)
class ForecastConfig:
    """A snapshot of the fields of a ``Forecaster``, which documents them."""

    model: Any
    channels: list[str]
    rule: WindowRule
    trained_on: str
    goes_scale: str
    training_periods: list[list[str]]
    disc_calibration: Calibration | None
    background_windows: list[Any]

    @property
    def model_name(self) -> str:
        """The classifier and its training data, for the ``model`` column of written forecasts."""
        return f"{type(self.model).__name__} trained on {self.trained_on}"

    @property
    def model_id(self) -> str:
        """A hash that distinguishes models with one name, by their settings and training data."""
        settings = self.model.get_params(deep=False) if hasattr(self.model, "get_params") else {}
        # The `repr` of another value can contain a memory address.
        scalars = {
            name: value for name, value in settings.items() if isinstance(value, str | int | float)
        }
        fields = [self.model_name, self.channels, asdict(self.rule), self.training_periods, scalars]
        digest = xxhash.xxh32_hexdigest(json.dumps(fields, sort_keys=True, default=str).encode())
        return f"m{digest}"  # the letter prevents a spreadsheet from reading it as a number

    @property
    def alarm_level(self) -> float | None:
        """The decision threshold on the probability, or None for a third-party model."""
        if not isinstance(self.model, BaseFlareClassifier):
            return None
        if self.model.threshold_ is not None:
            return float(self.model.threshold_)
        class_weights = self.model.class_weight_
        return float(class_weights[0] / class_weights.sum())

    @property
    def disc_alarm_level(self) -> float | None:
        """The threshold on the full-disc probability, or None if it has none."""
        if self.rule.disc:
            return self.alarm_level
        return None if self.disc_calibration is None else self.disc_calibration["base_rate"]

    @property
    def rule_with_scale(self) -> WindowRule:
        """``rule`` with a GOES scale, which model format 1 and custom datasets may omit."""
        is_current = (
            self.rule.goes_scale == "current"
            or self.goes_scale == GOES_SCALE_DESCRIPTIONS["current"]
        )
        return replace(self.rule, goes_scale="current" if is_current else "legacy")

    def find_training_overlap(self, window_ends: np.ndarray) -> np.ndarray:
        """Return a mask of the windows whose horizon overlaps a training horizon."""
        overlaps = np.zeros(len(window_ends), bool)
        for start, end in np.array(self.training_periods, "datetime64[s]").reshape(-1, 2):
            ends_after_start = window_ends + self.rule.horizon > start
            starts_before_end = window_ends + self.rule.lead < end
            overlaps |= ends_after_start & starts_before_end
        return overlaps
