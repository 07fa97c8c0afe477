"""Select the values of the parameters that are ``"auto"``, from the training data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sktime_flare._utils.arrays import sample_evenly
from sktime_flare.classification._training_set import TrainingSet
from sktime_flare.classification.deep_learning._probes import ProbeSkill, measure_probe_skill

AUTO = "auto"

_MAX_CHANGE_WINDOWS = 512
# Fractions of the variance that is within windows: SHARP has 0.003, and sunspot regions 0.3.
_MAX_SMALL_CHANGE_FRACTION = 0.1
_MAX_DRIFT_FRACTION = 0.5
_MIN_SKILL_RATIO = 1.25
_RECENCY = 10.0


@dataclass
class DataProfile:
    """The properties of a training set that determine the settings, each measured on first use."""

    data: TrainingSet
    prepare: Callable[[np.ndarray], np.ndarray]

    @cached_property
    def change_fraction(self) -> float:
        """The fraction of the median channel's variance that is within windows."""
        x = self.prepare(sample_evenly(self.data.X, _MAX_CHANGE_WINDOWS))
        with np.errstate(over="ignore", invalid="ignore"):
            fractions = x.var(axis=2).mean(axis=0) / x.var(axis=(0, 2))
        fractions = fractions[np.isfinite(fractions)]
        return float(np.median(fractions)) if len(fractions) else 0.0

    @cached_property
    def probe_skill(self) -> ProbeSkill:
        return measure_probe_skill(self.data, self.prepare)

    @property
    def has_small_changes(self) -> bool:
        """Whether the changes within windows are too small to be learnt without whitening."""
        return self.change_fraction < _MAX_SMALL_CHANGE_FRACTION

    @property
    def depends_on_shapes(self) -> bool:
        """Whether the shapes of the series predict the labels clearly better than their levels."""
        skill = self.probe_skill
        min_skill = _MIN_SKILL_RATIO * max(skill.level, 0) + skill.sampling_error
        return max(skill.shape, skill.position) > min_skill

    @property
    def depends_on_levels(self) -> bool:
        """Whether the levels predict the labels, and the shapes add little."""
        skill = self.probe_skill
        return skill.level > skill.sampling_error and not self.depends_on_shapes

    def select_recipe(self) -> str:
        """Return ``"regularised"`` if a flexible network would mostly fit noise."""
        if self.depends_on_shapes:
            # The regularised recipe is designed to detect small changes at a fixed position.
            is_fixed_change = self.has_small_changes and self.select_pooling() == "segments"
            return "regularised" if is_fixed_change else "flexible"
        # If no probe has skill, the levels can matter only in series that drift.
        is_drifting = self.change_fraction < _MAX_DRIFT_FRACTION
        return "regularised" if self.depends_on_levels or is_drifting else "flexible"

    def select_recency(self) -> float:
        """Discount the earlier steps if they differ from the last one, but add no skill to it."""
        if self.has_small_changes or not self.depends_on_levels:
            return 0.0
        skill = self.probe_skill
        return _RECENCY if skill.last > skill.level - skill.sampling_error else 0.0

    def select_pooling(self, margin: float = 0) -> str:
        """Return ``"average"`` if it beats ``"segments"`` by ``margin`` standard errors."""
        skill = self.probe_skill
        is_average_better = skill.shape >= skill.position + margin * skill.sampling_error
        return "average" if is_average_better else "segments"

    def select_batch_size(self) -> int:
        """Return small batches, which grow with the data so that a fixed number covers it."""
        n_windows = self.data.y.size
        return 16 if n_windows <= 1000 else 32 if n_windows <= 4000 else 64
