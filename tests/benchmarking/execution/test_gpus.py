"""Worker processes share one GPU, or spread over several."""

import os
import time
from pathlib import Path

import pytest

from sktime_flare._base.parameters import estimator
from sktime_flare.benchmarking import compare
from sktime_flare.benchmarking._execution.gpus import get_worker_options
from sktime_flare.classification import LastValueClassifier


@estimator
class DeviceLoggingClassifier(LastValueClassifier):
    """Records its worker's GPU settings, and waits for a second worker to do so."""

    log_directory: str = ""

    def _train(self, data, rng):
        names = "CUDA_VISIBLE_DEVICES XLA_PYTHON_CLIENT_PREALLOCATE TF_FORCE_GPU_ALLOW_GROWTH"
        directory = Path(self.log_directory)
        (directory / str(os.getpid())).write_text(" ".join(map(os.getenv, names.split())))
        deadline = time.monotonic() + 60
        while len(list(directory.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        super()._train(data, rng)


@pytest.mark.exhaustive
def test_each_worker_uses_another_gpu_and_allocates_on_demand(data, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    models = {"logging": DeviceLoggingClassifier(log_directory=str(tmp_path))}
    assert compare(models, data, cv=2, controls=False, n_jobs=2).failures.empty
    settings = sorted(path.read_text() for path in tmp_path.iterdir())
    assert settings == ["3 false true", "5 false true"]
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "3,5"


@pytest.mark.parametrize("visible_devices", ["", "-1", "2"])
def test_workers_need_no_assignment_with_fewer_than_two_gpus(visible_devices, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible_devices)
    assert get_worker_options() == {}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo GPU-a; echo GPU-b", (["GPU-a", "GPU-b"],)),
        ("echo the driver failed; exit 9", None),
        (None, None),
    ],
)
def test_gpus_are_listed_by_nvidia_smi(script, expected, tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    if script:
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)
    assert get_worker_options().get("initargs") == expected
