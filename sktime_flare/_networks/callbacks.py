"""Copy and validate the callbacks of one fit."""

import copy
from collections.abc import Sequence
from typing import Any

from keras.callbacks import Callback, EarlyStopping, LearningRateScheduler, ReduceLROnPlateau


def prepare_callbacks(
    callbacks: Sequence[Any], patience: int | None, *, has_validation: bool, has_schedule: bool
) -> list[Callback]:
    """Return validated copies of ``callbacks``, and an ``EarlyStopping`` if ``patience`` is set."""
    copies = copy.deepcopy(list(callbacks))
    if patience:
        copies.append(EarlyStopping(patience=patience, restore_best_weights=True))
    for callback in copies:
        class_name = type(callback).__name__
        if not isinstance(callback, Callback):
            raise ValueError(
                f"callbacks must be a list of Keras callbacks, got the item {callback!r}."
            )
        if has_schedule and isinstance(callback, ReduceLROnPlateau | LearningRateScheduler):
            raise ValueError(
                f"{class_name} sets the learning rate, which conflicts with schedule='cosine'. "
                "Pass schedule='constant'."
            )
        has_monitor = isinstance(callback, EarlyStopping | ReduceLROnPlateau)
        if has_monitor and callback.monitor.startswith("val_") and not has_validation:
            raise ValueError(
                f"{class_name} monitors {callback.monitor!r}, but there is no validation data. "
                "Set `validation_fraction`, or pass `X_val` and `y_val` to fit."
            )
    return copies
