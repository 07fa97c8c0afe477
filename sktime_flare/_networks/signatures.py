"""Cache keys that identify the computation of a model, independently of its weights."""

import json
import re
from typing import Any

import keras

from sktime_flare._networks.graph_rewrite import iter_layers

# Matches a module outside Keras, a lambda, or a name that was registered as "package>name".
_CUSTOM_CODE_PATTERN = re.compile(r'"module": (?!"keras[".])|"__lambda__"|"Lambda"|>')
_LAYER_NAME_KEYS = ("name", "keras_history", "input_layers", "output_layers")


def compute_model_signature(model: keras.Model) -> str | None:
    """Return a string that is equal for models with the same computation.

    Return None if ``model`` contains custom code or adapted statistics, which its config omits.
    """
    if any(hasattr(layer, "adapt") for layer in iter_layers(model)):
        return None
    return _serialise_object(model, normalise_names=True)


def compute_settings_signature(*settings: Any) -> str | None:
    """Return a string that is equal for equal ``settings``, or None if they contain custom code."""
    return _serialise_object(list(settings), normalise_names=False)


def _serialise_object(value: Any, *, normalise_names: bool) -> str | None:
    try:
        config = keras.saving.serialize_keras_object(value)
        text = json.dumps(_normalise_config(config, {}) if normalise_names else config)
    except TypeError, NotImplementedError:
        return None
    return None if _CUSTOM_CODE_PATTERN.search(text) else text


def _normalise_config(config: Any, name_indices: dict[str, int], key: str = "") -> Any:
    """Replace the layer names, which differ between builds, with indices."""
    if isinstance(config, dict):
        if config.get("class_name") == "DTypePolicy":
            return config["config"]
        return {key: _normalise_config(item, name_indices, key) for key, item in config.items()}
    if isinstance(config, list | tuple):
        return [_normalise_config(item, name_indices, key) for item in config]
    if key in _LAYER_NAME_KEYS and isinstance(config, str):
        return name_indices.setdefault(config, len(name_indices))
    return config
