"""Custom gradients do not outlive their graph."""

import gc
import weakref

import keras
import pytest
import tensorflow as tf

from sktime_flare._networks.backend import override_gradient


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="tests a TensorFlow graph")
def test_graph_with_custom_gradient_is_garbage_collected():
    @tf.function(autograph=False)
    def compute_gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = override_gradient(tf.square, lambda upstream, x: 5 * upstream * x)(x)
        gc.collect()
        return tape.gradient(y, x)

    assert float(compute_gradient(tf.constant(2.0))) == 10
    graph = weakref.ref(compute_gradient.get_concrete_function(tf.constant(2.0)).graph)
    del compute_gradient
    gc.collect()
    assert graph() is None
