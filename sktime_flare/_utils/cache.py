"""The cache directory for downloads, parsed archives and compiled code."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs


def get_cache_directory() -> Path:
    """Return ``SKTIME_FLARE_CACHE``, or else the user's cache directory."""
    configured_directory = os.environ.get("SKTIME_FLARE_CACHE")
    return Path(configured_directory or platformdirs.user_cache_dir("sktime-flare")).expanduser()


def compile_with_numba(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return ``numba.njit``, caching in the cache directory if that is writable.

    numba's default location, next to the source, survives ``pip uninstall`` and shadows later
    installations.
    """

    def compile_function(function: Callable[..., Any]) -> Callable[..., Any]:
        config: Any = numba.config
        previous_directory = config.CACHE_DIR
        directory = Path(previous_directory or get_cache_directory() / "compiled")
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
        config.CACHE_DIR = str(directory)
        try:
            return numba.njit(cache=os.access(directory, os.W_OK), nogil=True, **options)(function)
        finally:
            config.CACHE_DIR = previous_directory

    return compile_function
