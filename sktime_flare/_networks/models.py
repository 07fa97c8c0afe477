"""Build a standard Keras model from a network's body."""

import copy
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import keras

from sktime_flare._networks.backend import Tensor
from sktime_flare._networks.graph_rewrite import iter_layers
from sktime_flare._networks.keras_internals import seed_layers
from sktime_flare._networks.layers import Layers

INPUT_SHAPE_HINT = (
    "The input of the body has Keras's shape (windows, steps, channels); do not transpose it."
)


def build_feature_model(
    body: Callable[[Tensor, Any], Tensor],
    make_layers: Callable[[], Layers],
    input_shape: tuple[int, int],
    *,
    is_custom_body: bool,
) -> keras.Model:
    """Return a new model that maps windows of ``input_shape`` to the output of ``body``."""

    def build_model() -> keras.Model:
        layers = make_layers()
        windows = keras.Input(input_shape, name="windows")
        features = body(windows, layers)
        _check_body_output(features)
        layers.taper_kernels()
        model = keras.Model(windows, features)
        if keras.backend.backend() == "torch":
            model = keras.models.clone_model(model, clone_function=_seed_dropout, recursive=True)
        activations = [getattr(layer, "activation", None) for layer in iter_layers(model)]
        if any(isinstance(activation, keras.Layer) for activation in activations):
            # A layer that is used as an activation creates its weights in its first call.
            model(keras.ops.zeros((1, *input_shape)))
        return model

    model = build_model()
    # Weights that two builds share are external to the body, as in pretrained layers. Train a copy,
    # so that the user's layers are not modified.
    if is_custom_body and set(map(id, model.weights)) & set(map(id, build_model().weights)):
        layer_classes = {type(layer).__name__: type(layer) for layer in iter_layers(model)}
        with keras.saving.custom_object_scope(layer_classes):
            return copy.deepcopy(model)
    return model


def _check_body_output(features: Any) -> None:
    shape: Any = getattr(features, "shape", features)
    if not isinstance(features, keras.KerasTensor) or len(shape) != 2 or shape[0] is not None:
        raise ValueError(
            "The body must return (windows, features), a tensor of shape (None, n_features), got "
            f"{shape}. End the body with global pooling or Flatten. {INPUT_SHAPE_HINT}"
        )


def _seed_dropout(layer: Any) -> Any:
    """Set an explicit seed, without which dropout on PyTorch uses the global generator."""
    if not (isinstance(layer, keras.layers.Dropout) and layer.rate and layer.seed is None):
        return layer
    seed = int(keras.ops.convert_to_numpy(layer.seed_generator.state)[0])
    return type(layer).from_config(layer.get_config() | {"seed": seed})


def add_output_layers(
    feature_model: keras.Model, n_classes: int, **activations: str | None
) -> keras.Model:
    """Append one float32 dense layer for each layer name in ``activations``."""
    layer_names = {layer.name for layer in feature_model.layers}
    if reserved_names := {"head", "calibration"} & layer_names:
        raise ValueError(
            "The layer names 'head' and 'calibration' are reserved, but the body has a layer "
            f"named {reserved_names.pop()!r}. Rename that layer."
        )
    x = feature_model.outputs[0]
    for name, activation in activations.items():
        x = keras.layers.Dense(n_classes, activation, dtype="float32", name=name)(x)
    return keras.Model(feature_model.inputs[0], x, name="network")


@contextmanager
def configure_new_layers(seed: int, dtype_policy: str = "float32") -> Iterator[None]:
    """Set the seed and the dtype policy of the layers that this thread creates."""
    previous_policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy(dtype_policy)
    try:
        with seed_layers(seed):
            yield
    finally:
        keras.config.set_dtype_policy(previous_policy)


def build_with_reset_names(build_model: Callable[[], keras.Model]) -> keras.Model:
    """Call ``build_model`` in a new thread, where Keras's layer name counters start at zero.

    TensorFlow leaks memory for every distinct variable name.
    """
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(build_model).result()
