"""Capture the state of a fitted network, check new data against it, and restore it."""

from typing import Any

import numpy as np

from sktime_flare._base.range_validation import ChannelRanges
from sktime_flare._utils.arrays import hash_array
from sktime_flare.classification._training_set import TrainingSet
from sktime_flare.classification.deep_learning._training_record import TrainingRecord

type FitState = dict[str, Any]

_DATA_ATTRIBUTES = ("classes_", "n_channels_", "n_steps_", "column_names_")
_PREPROCESSING_ATTRIBUTES = ("filler_", "scaler_", "centre_", "whitening_", "change_whitening_")
_OTHER_ATTRIBUTES = (
    "weights_",
    "recipe_",
    "settings_",
    "channel_ranges_",
    "validation_regions_",
    "training_regions_",
    "training_window_hashes_",
)
_BLOCK_LABELS = set(range(30))  # the regions of a fit without `groups`


def capture_fit_state(network: Any) -> FitState:
    names = (*_DATA_ATTRIBUTES, *_PREPROCESSING_ATTRIBUTES, *_OTHER_ATTRIBUTES)
    return {name: getattr(network, name) for name in names}


def check_data_attributes(state: FitState, network: Any) -> None:
    """Raise an error if the classes or the shape of the data differ from the previous fit's."""
    for name in _DATA_ATTRIBUTES:
        expected, actual = state[name], getattr(network, name)
        if expected is not None and actual is not None and not np.array_equal(expected, actual):
            raise ValueError(
                f"warm_start=True requires the same {name.removesuffix('_')} as in the previous "
                f"fit: expected {expected}, got {actual}."
            )


def merge_channel_ranges(
    previous_ranges: np.ndarray | None, new_ranges: np.ndarray | None
) -> np.ndarray | None:
    """Return ranges that cover both fits, or None if those of either are unknown.

    A limit that the new data is too uniform to determine is inf. It retains its previous value,
    which the new data has satisfied.
    """
    if previous_ranges is None or new_ranges is None:
        return None
    previous, new = map(ChannelRanges.from_array, (previous_ranges, new_ranges))
    is_constant = np.isinf(new.maximum)
    approaches_zero = previous.approaches_zero | new.approaches_zero
    max_ratio = np.maximum(previous.max_ratio, np.nan_to_num(new.max_ratio, posinf=0))
    max_ratio[approaches_zero] = max_ratio[:, approaches_zero] = np.inf
    merged = ChannelRanges(
        minimum=np.minimum(previous.minimum, np.where(is_constant, np.inf, new.minimum)),
        maximum=np.maximum(previous.maximum, np.where(is_constant, 0, new.maximum)),
        approaches_zero=approaches_zero,
        is_non_negative=previous.is_non_negative & (new.is_non_negative | is_constant),
        allows_empty=previous.allows_empty | new.allows_empty,
        max_ratio=max_ratio,
    )
    return np.column_stack(merged)


def get_training_record(state: FitState | None) -> TrainingRecord | None:
    """Return the training data of all previous fits, or None if one did not record it."""
    if state is None:
        return TrainingRecord()
    if state["training_regions_"] is None:
        return None
    return TrainingRecord(state["training_regions_"], state["training_window_hashes_"])


def find_unseen_regions(state: FitState, data: TrainingSet) -> np.ndarray:
    """Return the row mask of the regions on which no previous fit can have trained."""
    if record := get_training_record(state):
        return ~record.find_trained_regions(data)
    # Without a record, only the held-out regions are known, unless they could be blocks of rows.
    held_out = state["validation_regions_"]
    if held_out is None or data.groups is None or set(held_out.tolist()) <= _BLOCK_LABELS:
        return np.zeros(len(data.y), bool)
    return np.isin(data.groups, held_out)


def check_held_out_data(state: FitState, data: TrainingSet, threshold: Any) -> None:
    """Raise an error if ``X_val`` or the folds of a ``threshold`` objective were trained on."""
    record = get_training_record(state)
    if record and data.validation is not None:
        is_trained = record.find_trained_windows(data.validation)
        if is_trained.any():
            raise ValueError(
                f"warm_start=True resumes a fit that trained on window {is_trained.argmax()} of "
                "`X_val`. Pass windows of other regions."
            )
    if isinstance(threshold, str) and not find_unseen_regions(state, data).all():
        raise ValueError(
            f"threshold={threshold!r} is selected on held-out regions, but warm_start=True resumes "
            "a fit that may have trained on regions of X. Pass only new regions, or set "
            "`threshold` to None or to a probability, such as the previous `threshold_`."
        )


def restore_preprocessing(state: FitState, network: Any) -> None:
    for name in _PREPROCESSING_ATTRIBUTES:
        setattr(network, name, state[name])


def restore_weights(state: FitState, model: Any) -> None:
    expected_shapes = [weight.shape for weight in state["weights_"]]
    actual_shapes = [tuple(weight.shape) for weight in model.weights]
    if actual_shapes != expected_shapes:
        raise ValueError(
            "warm_start=True requires the same layers as in the previous fit: expected the weight "
            f"shapes {expected_shapes}, got {actual_shapes}."
        )
    model.set_weights(state["weights_"])


def derive_seed(seed: int, state: FitState) -> int:
    """Combine ``seed`` with the weights, so that consecutive fits draw different windows."""
    return seed ^ (int(hash_array(state["weights_"][-1]), 16) % 2**31)
