"""Rewrite the graph of a standard Keras model to use optimised layers."""

import inspect
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import keras
from keras import ops, tree

from sktime_flare._networks.backend import Tensor, has_accelerator, has_xla
from sktime_flare._networks.optimised_layers import (
    LayerFunction,
    apply_stepwise_layer,
    find_optimised_function,
)

_STANDARD_MASK_METHODS = [
    member.compute_mask for member in vars(keras.layers).values() if hasattr(member, "compute_mask")
]


class OptimisedLayer(keras.Layer):
    """Applies ``function`` with a standard layer's variables, regularisers and constraints."""

    def __init__(
        self, standard_layer: keras.Layer, function: LayerFunction, result_shape: tuple[Any, ...]
    ) -> None:
        super().__init__(dtype=standard_layer.dtype_policy)
        self.standard_layer = standard_layer
        self.function = function
        self.result_shape = result_shape
        self.built = True

    def compute_output_shape(self, input_shape: Any) -> tuple[Any, ...]:
        return tuple(self.result_shape)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return self.function(self.standard_layer, x, training)


def iter_layers(model: keras.Layer) -> Iterator[keras.Layer]:
    """Yield the layers of ``model`` and of its nested models."""
    for layer in getattr(model, "layers", []):
        yield layer
        yield from iter_layers(layer)


def can_use_xla(model: keras.Model) -> bool:
    return has_xla() and all(layer.supports_jit for layer in iter_layers(model))


def optimise_model(model: keras.Model) -> keras.Model:
    """Return a faster, equivalent model that shares the variables of ``model``.

    The optimised layers require XLA and propagate no masks, and have not been timed with
    TensorFlow on a GPU. In those cases, return ``model`` itself.
    """
    if not can_use_xla(model) or (keras.backend.backend() == "tensorflow" and has_accelerator()):
        return model
    if any(map(_can_create_mask, iter_layers(model))):
        return model
    return _GraphRewriter().rewrite_model(model, model.inputs[0])


def _can_create_mask(layer: keras.Layer) -> bool:
    has_custom_mask = type(layer).compute_mask not in _STANDARD_MASK_METHODS
    return has_custom_mask or isinstance(layer, keras.layers.Masking | keras.layers.Embedding)


class _GraphRewriter:
    """Rebuilds a graph, with time-major series between consecutive optimised layers."""

    def __init__(self) -> None:
        # Maps the id of a batch-major tensor to that tensor, which prevents reuse of the id, and
        # to its time-major transpose.
        self._transposes: dict[int, tuple[Tensor, Tensor]] = {}

    def rewrite_model(self, model: keras.Model, example_input: keras.KerasTensor) -> keras.Model:
        inputs = keras.Input(example_input.shape[1:], dtype=example_input.dtype)
        if not isinstance(model, keras.Sequential):
            return keras.models.clone_model(
                model, inputs, clone_function=lambda layer: layer, call_function=self._call_layer
            )
        x = inputs
        for layer in model.layers:
            x = self._call_layer(layer, x)
        return keras.Model(inputs, x)

    def _call_layer(self, layer: Any, *args: Any, **kwargs: Any) -> Tensor:
        provided_kwargs = {name: value for name, value in kwargs.items() if _is_provided(value)}
        if type(layer) is keras.layers.MultiHeadAttention:
            y = self._call_optimised_attention(layer, *args, **provided_kwargs)
            return layer(*args, **kwargs) if y is None else y
        if len(args) != 1 or provided_kwargs.keys() - {"training"}:
            return layer(*args, **kwargs)
        (x,) = args
        if _is_standard_model(layer) and isinstance(x, keras.KerasTensor) and x.shape[0] is None:
            return _GraphRewriter().rewrite_model(layer, x)(x, **provided_kwargs)

        inputs = tree.flatten(x)
        function = find_optimised_function(layer, inputs)
        if function is None:
            return layer(x, **kwargs)
        if function is apply_stepwise_layer and id(inputs[0]) not in self._transposes:
            return layer(x, **kwargs)
        shape = layer.compute_output_spec(x).shape
        return self._call_optimised_function(layer, function, x, shape, **provided_kwargs)

    def _call_optimised_attention(self, layer: Any, *args: Any, **kwargs: Any) -> Tensor | None:
        """Return None unless the optimised layer supports the options and the arguments."""
        arguments = inspect.signature(layer.call).bind(*args, **kwargs).arguments
        query, value, key = (arguments.pop(name, None) for name in ("query", "value", "key"))
        inputs = [query, value if key is None else key, value]
        use_causal_mask = arguments.pop("use_causal_mask", False)
        if not all(isinstance(x, keras.KerasTensor) and x.shape[0] is None for x in inputs):
            return None
        function = find_optimised_function(layer, inputs)
        if function is None or arguments.keys() - {"training"}:
            return None
        shape = layer.compute_output_spec(query, value, key).shape
        function = partial(function, use_causal_mask=use_causal_mask)
        return self._call_optimised_function(layer, function, inputs, shape, **arguments)

    def _call_optimised_function(
        self, layer: Any, function: LayerFunction, x: Any, shape: tuple[Any, ...], **kwargs: Any
    ) -> Tensor:
        """Map batch-major ``x`` to a batch-major result of ``shape``."""
        is_series = len(shape) == 3
        time_major_shape = (shape[1], shape[0], shape[2]) if is_series else shape
        optimised_layer = OptimisedLayer(layer, function, time_major_shape)
        y = optimised_layer(tree.map_structure(self._to_time_major, x), **kwargs)
        if not is_series:
            return y
        batch_major = ops.swapaxes(y, 0, 1)  # pruned from the graph unless a standard layer uses it
        self._transposes[id(batch_major)] = batch_major, y
        return batch_major

    def _to_time_major(self, x: Tensor) -> Tensor:
        if x.ndim != 3:
            return x
        if id(x) not in self._transposes:
            self._transposes[id(x)] = x, ops.swapaxes(x, 0, 1)
        return self._transposes[id(x)][1]


def _is_provided(argument: Any) -> bool:
    return any(item is not None for item in tree.flatten(argument))


def _is_standard_model(layer: Any) -> bool:
    """Return whether ``layer`` is a Sequential or functional model that only calls its layers."""
    return (
        isinstance(layer, keras.Model)
        and type(layer) in (keras.Sequential, _get_functional_class())
        and layer.activity_regularizer is None
    )


@cache
def _get_functional_class() -> type:
    """Return the class of functional models, which Keras does not export."""
    # Explicit names do not advance the counters from which Keras generates layer names.
    inputs = keras.Input((1,), name="inputs")
    return type(keras.Model(inputs, inputs, name="identity"))
