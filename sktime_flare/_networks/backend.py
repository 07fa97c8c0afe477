"""Operations that differ between Keras backends."""

import logging
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import keras

type Tensor = Any

# Otherwise XLA uses atomic additions, and selects its kernels by timing them.
_GPU_COMPILER_OPTIONS = {"xla_gpu_deterministic_ops": True}
_OUT_OF_MEMORY_MARKERS = (
    "ResourceExhausted",
    "RESOURCE_EXHAUSTED",
    "MemoryError",
    "can't allocate memory",
)


def has_xla() -> bool:
    return keras.backend.backend() != "torch"


@cache
def has_accelerator() -> bool:
    if keras.backend.backend() == "jax":
        import jax

        return jax.default_backend() != "cpu"
    if keras.backend.backend() == "torch":
        import torch

        return bool(torch.accelerator.is_available())
    import tensorflow as tf

    return any(device.device_type != "CPU" for device in tf.config.get_visible_devices())


def override_gradient(
    function: Callable[..., Tensor], gradient: Callable[..., Any]
) -> Callable[..., Tensor]:
    """Return ``function`` with ``gradient(upstream, *inputs)`` as its gradient."""

    def run_forward_pass(*inputs: Tensor) -> tuple[Tensor, Callable[[Tensor], Any]]:
        return function(*inputs), _bind_to_graph(lambda upstream: gradient(upstream, *inputs))

    return keras.ops.custom_gradient(run_forward_pass)


def _bind_to_graph(gradient: Callable[[Tensor], Any]) -> Callable[[Tensor], Any]:
    """Return a weak proxy of ``gradient``, whose lifetime is that of the graph being traced.

    TensorFlow never unregisters a custom gradient. A strong reference to its input tensors would
    retain their graph, and with it the model, its variables and its compiled functions.
    """
    if keras.backend.backend() != "tensorflow":
        return gradient
    import tensorflow as tf

    if tf.executing_eagerly():
        return gradient
    tf.compat.v1.add_to_collection("sktime_flare_gradients", gradient)
    proxy = weakref.proxy(gradient)
    return lambda upstream: proxy(upstream)  # TensorFlow inspects the signature


def compile_with_jax(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Return a deterministic ``jax.jit(function)``. ``XLA_FLAGS`` would affect the user's code."""
    import jax

    compiler_options = _GPU_COMPILER_OPTIONS if jax.default_backend() == "gpu" else None
    return jax.jit(function, compiler_options=compiler_options, **options)


def compile_function(
    function: Callable[..., Tensor], *example_inputs: Tensor, use_xla: bool
) -> Callable[..., Tensor]:
    """Compile a function of tensors for the shapes of ``example_inputs``."""
    if keras.backend.backend() == "jax":
        import jax

        def run_in_float32(*tensors: Tensor) -> Tensor:
            with jax.default_matmul_precision("highest"):  # a GPU's default has a 10-bit mantissa
                return function(*tensors)

        return compile_with_jax(run_in_float32) if use_xla else run_in_float32
    if keras.backend.backend() == "torch":
        import torch

        return torch.no_grad()(function)
    import tensorflow as tf

    traced = tf.function(function, jit_compile=use_xla, autograph=False)
    return traced.get_concrete_function(*map(tf.TensorSpec.from_tensor, example_inputs))


def bind_arguments(
    function: Callable[..., Tensor], example_input: Tensor, *arguments: Tensor
) -> Callable[[Tensor], Tensor]:
    """Bind the trailing arguments of a compiled function, so that TensorFlow skips their checks."""
    return compile_function(lambda x: function(x, *arguments), example_input, use_xla=False)


@contextmanager
def suppress_retracing_warning() -> Iterator[None]:
    """Suppress TensorFlow's retracing warning in this thread: every new network needs a trace."""
    logger = logging.getLogger("tensorflow")
    thread_id = threading.get_ident()

    def should_log(record: logging.LogRecord) -> bool:
        return record.thread != thread_id or "tf.function retracing" not in record.getMessage()

    logger.addFilter(should_log)
    try:
        yield
    finally:
        logger.removeFilter(should_log)


@contextmanager
def convert_memory_errors(batch_size: int) -> Iterator[None]:
    """Re-raise the out-of-memory error of any backend as a ``MemoryError``."""
    try:
        yield
    except Exception as error:
        description = f"{type(error).__name__} {error}"
        if not any(marker in description for marker in _OUT_OF_MEMORY_MARKERS):
            raise
        message = (
            f"The network ran out of memory with batch_size={batch_size}. Decrease `batch_size`, "
            "or use a smaller network."
        )
        if has_accelerator():
            message += " If other processes use the same GPU, decrease `n_jobs` or stop them."
        raise MemoryError(message) from error
