"""Spread worker processes over the NVIDIA GPUs of this machine."""

import multiprocessing
import os
import re
import subprocess
from typing import Any

_DEVICES_VARIABLE = "CUDA_VISIBLE_DEVICES"


def get_worker_options() -> dict[str, Any]:
    """Return the options of ``joblib.Parallel`` that assign one GPU to each worker."""
    gpus = _list_gpus()
    return {"initializer": _select_gpu, "initargs": (gpus,)} if len(gpus) > 1 else {}


def _list_gpus() -> list[str]:
    """Return the identifiers of the visible GPUs, without initialising CUDA in this process."""
    if _DEVICES_VARIABLE in os.environ:
        return os.environ[_DEVICES_VARIABLE].replace(",", " ").split()
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        process = subprocess.run(command, capture_output=True, check=True, text=True, timeout=30)
    except OSError, subprocess.SubprocessError:  # no working driver
        return []
    return process.stdout.split()


def _select_gpu(gpus: list[str]) -> None:
    """Hide all but one GPU from a new worker. A pool numbers its workers consecutively."""
    worker_number = re.findall(r"\d+", multiprocessing.current_process().name)[-1]
    os.environ[_DEVICES_VARIABLE] = gpus[int(worker_number) % len(gpus)]
