"""The uses of private APIs, for which pyproject.toml caps Keras and TensorFlow."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras
from keras.src.random import seed_generator


class _DefaultSeedSource(threading.local):
    """Seeds layers that have no seed: from ``random``, as in Keras, except in ``seed_layers``."""

    def __init__(self) -> None:
        self.randint = random.randint


seed_generator.python_random = _seed_source = _DefaultSeedSource()


@contextmanager
def seed_layers(seed: int) -> Iterator[None]:
    """Seed the layers that this thread creates. ``set_random_seed`` would affect all threads."""
    previous_randint = _seed_source.randint
    _seed_source.randint = random.Random(seed).randint
    try:
        yield
    finally:
        _seed_source.randint = previous_randint


def get_attention_dropout(layer: keras.layers.MultiHeadAttention) -> keras.layers.Dropout:
    return layer._dropout_layer


def add_optimisation_barrier(x: Any) -> Any:
    """Force XLA to materialise ``x`` instead of fusing its producer with its consumers."""
    if keras.backend.backend() == "jax":
        from jax.lax import optimization_barrier

        return optimization_barrier(x)
    import tensorflow as tf
    from tensorflow.compiler.tf2xla.python import xla

    return x if tf.executing_eagerly() else xla.optimization_barrier(x)[0]
