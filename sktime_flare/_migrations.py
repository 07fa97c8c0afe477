"""Convert the contents of model files and stored results from earlier releases."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from sktime_flare._base.range_validation import ChannelRanges

type Weights = list[np.ndarray]

_CAPPED_FLUX_DECAY_DAYS = np.array([6, 24, 96]) / 24  # of a calibration's history channels
_TSFRESH_0_21_FEATURE_COUNT = 777  # for each channel
# The parameters that had no effect on each network, which format 3 omits.
_NETWORK_UNUSED_PARAMS = {
    "ODCNNClassifier": (),
    "EncoderClassifier": (),
    "ResNetClassifier": ("init_bias",),
    "MCCNNClassifier": (),
    "InceptionClassifier": ("init_bias",),
    "LSTMClassifier": ("init_scale", "init_bias", "taper"),
    "TransformerClassifier": ("taper",),
}
_NETWORK_SETTING_NAMES = (
    "n_batches",
    "batch_size",
    "learning_rate",
    "schedule",
    "weight_decay",
    "mixup",
    "whiten",
    "recency",
    "init_scale",
    "init_bias",
    "taper",
    "calibrate",
    "linear_path",
    "pooling",
)


def migrate_run_metadata(about: dict[str, Any]) -> dict[str, Any]:
    """Return ``Results.about`` with a default for each key that results format 1 lacks."""
    defaults: dict[str, Any] = {
        "periods": [],
        "unit": "region",
        "labels": "",
        "events": [],
        "threshold": None,
        "fold_names": [],
        "goes_scale": None,
        "training": [],
    }
    return defaults | about


def migrate_forecaster_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """Return a forecaster's metadata in the current format.

    Format 1 has no ``training_periods``, so the years in the name of its data replace the dates.
    """
    data_name = metadata["trained_on"]
    years = ["2010", "2019"] if data_name == "SWAN-SF" else re.findall(r"\d{4}", data_name)
    periods = [[f"{years[0]}-01-01", f"{int(years[-1]) + 1}-01-01"]] if years else []
    calibration = _add_background_term(metadata.get("disc_calibration"))
    return {"training_periods": periods} | metadata | {"disc_calibration": calibration}


def _add_background_term(calibration: dict[str, Any] | None) -> dict[str, Any] | None:
    """Add the background term, which the full-disc calibration of model format 2 lacks.

    Forecasts with regions are unchanged. Without regions, a fraction of the rate moves from the
    recent flux to the background, so that the mean rate is preserved.
    """
    if calibration is None or "flares_alone" not in calibration or "mean_daily_flux" in calibration:
        return calibration
    # On partitions 1-3, the fitted fraction is near half the base rate for C1.0, M1.0 and X1.0.
    background_fraction = calibration["base_rate"] / 2
    *capped_weights, uncapped_weight = calibration["flares_alone"]
    rate_per_daily_flux = float(_CAPPED_FLUX_DECAY_DAYS @ capped_weights)
    return calibration | {
        "mean_daily_flux": float(-np.log1p(-calibration["base_rate"]) / rate_per_daily_flux),
        "weights": [*calibration["weights"], 0.0],
        "flares_alone": [
            *((1 - background_fraction) * weight for weight in capped_weights),
            uncapped_weight,
            background_fraction * rate_per_daily_flux,
        ],
    }


def migrate_estimator(
    format_version: int, class_name: str, params: dict[str, Any], state: dict[str, Any] | None
) -> None:
    """Convert an estimator's parameters and fitted attributes to the current format, in place."""
    if state and params.get("features") == "tsfresh":
        _mark_tsfresh_0_21_model(state)
    if format_version == 1 and state:
        _add_channel_ranges(class_name, state)
        if class_name in _WEIGHT_CONVERTERS and "weights_" in state:
            _migrate_format_1_network(class_name, params, state)
    if format_version <= 2 and class_name in _NETWORK_UNUSED_PARAMS:
        _migrate_format_2_network(class_name, params, state)


def convert_to_tsfresh_0_21(features: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return named tsfresh features as tsfresh 0.21 computed them, for the SVMs fitted on those.

    It lacked two features, and one term of its spectral kurtosis lacked the fourth power.
    """
    centroid, variance, kurtosis = (
        f'fft_aggregated__aggtype_"{name}"' for name in ("centroid", "variance", "kurtosis")
    )
    correction = 3 * (features[centroid] ** 4 - features[centroid]) / features[variance] ** 2
    converted = features | {kurtosis: features[kurtosis] + correction}
    for count in (3, 5):
        del converted[f"mean_n_absolute_max__number_of_maxima_{count}"]
    return converted


def _mark_tsfresh_0_21_model(state: dict[str, Any]) -> None:
    """A file does not record the version of tsfresh, but its number of features identifies it."""
    if len(state["relevance_"]) == _TSFRESH_0_21_FEATURE_COUNT * state["n_channels_"]:
        state["uses_tsfresh_0_21_"] = True


def _add_channel_ranges(class_name: str, state: dict[str, Any]) -> None:
    """Format 1 has no ``channel_ranges_``, so derive them from the scaler."""
    if class_name == "ChannelScaler":
        state["channel_ranges_"] = _estimate_channel_ranges(
            state["softening_"], state["mean_"], state["std_"]
        )
    if state.get("scaler_"):
        state["channel_ranges_"] = state["scaler_"].channel_ranges_


def _estimate_channel_ranges(
    softening: np.ndarray, mean: np.ndarray, std: np.ndarray
) -> np.ndarray:
    """Return wide ranges for the channels that are clearly in physical units; others get none."""
    n_channels = len(mean)
    typical_value = softening * np.sinh(mean)
    is_physical = (typical_value > 1e6) & (2 * mean > std)
    ranges = ChannelRanges(
        minimum=np.where(is_physical, typical_value / 1e4, 0),
        maximum=np.where(is_physical, typical_value * 1e3, np.inf),
        approaches_zero=np.zeros(n_channels),
        is_non_negative=np.zeros(n_channels),
        allows_empty=np.ones(n_channels),
        max_ratio=np.full((n_channels, n_channels), np.inf),
    )
    return np.column_stack(ranges)


def _migrate_format_1_network(
    class_name: str, params: dict[str, Any], state: dict[str, Any]
) -> None:
    """Format 1 lists the trainable weights before all others, and stores kernels untapered."""
    params["recency"] = state.pop("recency_")  # the effective value
    params["taper"] = class_name in ("EncoderClassifier", "ResNetClassifier")
    if class_name != "MCCNNClassifier":
        params["pooling"] = "average"
    state["history_"] = {"loss": state.pop("loss_curve_").tolist()}
    state["validation_regions_"] = None
    state["change_whitening_"] = state["whitening_"]
    state["weights_"] = _WEIGHT_CONVERTERS[class_name](state["weights_"])


def _migrate_format_2_network(
    class_name: str, params: dict[str, Any], state: dict[str, Any] | None
) -> None:
    """Format 2 has no recipes: every setting is a parameter. Format 1 lacks three of them."""
    for name in _NETWORK_UNUSED_PARAMS[class_name]:
        params.pop(name, None)
    defaults = {"schedule": "cosine", "whiten": True, "calibrate": True, "linear_path": False}
    params |= defaults | params
    if state:
        state["recipe_"] = None
        state["settings_"] = {
            name: params[name] for name in _NETWORK_SETTING_NAMES if name in params
        }


def _taper_kernels(weights: Weights) -> Weights:
    """Repeats ``Layers.taper_kernels``: a migration must not change, nor import Keras."""

    def taper_kernel(kernel: np.ndarray) -> np.ndarray:
        distance = np.abs(np.arange(len(kernel), dtype=np.float32) - (len(kernel) - 1) // 2)
        return kernel / (1 + distance[:, None, None]) ** 2

    return [taper_kernel(weight) if weight.ndim == 3 else weight for weight in weights]


def _drop_seed_states(weights: Weights) -> Weights:
    return [weight for weight in weights if weight.dtype.kind == "f"]


def _move_batch_norm_statistics(weights: Weights) -> Weights:
    """Move each batch norm's moving mean and variance from the end to after its gamma and beta."""
    head_index = next(index for index, weight in enumerate(weights) if weight.ndim == 2)
    statistics = (weight.ravel() for weight in weights[head_index + 2 :])
    body_weights = iter(weights[:head_index])
    ordered = []
    for weight in body_weights:
        ordered.append(weight)
        if weight.ndim == 1:  # gamma
            ordered += [next(body_weights), next(statistics), next(statistics)]
    return [*ordered, *weights[head_index : head_index + 2]]


def _merge_branch_weights(weights: Weights) -> Weights:
    """Concatenate the kernels, and the biases, of the per-channel branches in each stage."""
    *branch_weights, dense_kernel, dense_bias, head_kernel, head_bias = weights
    stage_length = len(branch_weights) // 2
    merged = []
    for stage in (branch_weights[:stage_length], branch_weights[stage_length:]):
        kernels, biases = stage[0::2], stage[1::2]
        merged += [np.concatenate(kernels, axis=-1), np.concatenate(biases, axis=-1)]
    return [*merged, dense_kernel, dense_bias, head_kernel, head_bias]


_WEIGHT_CONVERTERS: dict[str, Callable[[Weights], Weights]] = {
    "ODCNNClassifier": list,
    "EncoderClassifier": lambda weights: _taper_kernels(_drop_seed_states(weights)),
    "ResNetClassifier": lambda weights: _taper_kernels(_move_batch_norm_statistics(weights)),
    "InceptionClassifier": _move_batch_norm_statistics,
    "MCCNNClassifier": _merge_branch_weights,
}
