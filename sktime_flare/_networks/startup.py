"""Import Keras on the first use of a network, with its start-up logging disabled."""

import os
import threading
from functools import cache

# Keras imports this module, which draws from Python's global generator. Importing it here prevents
# a fit from changing that generator's state.
import rich.style  # noqa: F401

# Otherwise TensorFlow allocates system memory in every step, which doubles the training time.
# TensorFlow reads this variable at its first operation, which can be in user code.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
# Otherwise the first process reserves most of a GPU's memory, and other workers find none.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

# TensorFlow's C++ code logs to stderr, and logs its use of oneDNN at any log level.
_QUIET_ENVIRONMENT = {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "0"}
_lock = threading.Lock()


def import_keras() -> None:
    """Import Keras, or raise an error in a forked process, where Keras would deadlock."""
    with _lock:
        importing_pid = _import_keras_once()
    if importing_pid != os.getpid():
        raise RuntimeError(
            "This process was forked from a process that had used a network, and Keras is not "
            'fork-safe. Start workers with multiprocessing.get_context("spawn"), or use `n_jobs`.'
        )


@cache
def _import_keras_once() -> int:
    """Return the id of the importing process. The user's environment variables take precedence."""
    defaults = {name: value for name, value in _QUIET_ENVIRONMENT.items() if name not in os.environ}
    os.environ.update(defaults)
    try:
        import keras  # noqa: F401
    finally:
        for name in defaults:
            del os.environ[name]
    return os.getpid()
