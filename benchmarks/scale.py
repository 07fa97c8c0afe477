"""Measure time and peak memory on simulated windows, at SWAN-SF's full size and at a tenth of it.

Memory is the increase in peak resident size during a job, plus the size of the input panel, as a
multiple of the panel's size. It is read from /proc, so this script requires Linux.
"""

import ctypes
import gc
import os
import re
import resource
import tarfile
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from isal import igzip

from benchmarks.common import print_table
from sktime_flare._model_registry import AUGMENTERS, NETWORK_NAMES, build_augmenter
from sktime_flare.augmentation import Jitter
from sktime_flare.benchmarking import make_model
from sktime_flare.classification import AugmentedClassifier
from sktime_flare.datasets import (
    FlareDataset,
    load_sharp,
    load_swansf,
    make_flare_dataset,
    make_sharp_tables,
)
from sktime_flare.features import SummaryStatistics
from sktime_flare.preprocessing import ChannelScaler, GapFiller

SWANSF_WINDOW_COUNT = 331_185
WINDOWS_PER_REGION = 72
MAX_RUNS = 5
TIME_BUDGET_SECONDS = 5

type Jobs = Iterator[tuple[str, Callable[[], Any]]]


def _read_memory_bytes(field_name: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{field_name}:\s+(\d+)", status)[0])


def _get_user_cpu_seconds() -> float:
    """Exclude system time, because the cost of page faults is erratic on a virtual machine."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_utime


def _reset_peak_memory() -> None:
    gc.collect()
    ctypes.CDLL("libc.so.6").malloc_trim(0)  # reuse of freed memory would not raise the peak
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM


def measure_job(job: Callable[[], Any], panel_bytes: int) -> dict[str, float]:
    """Return the minimum wall-clock and CPU times and the maximum memory of repeated runs."""
    wall_times: list[float] = []
    cpu_times: list[float] = []
    max_memory_ratio = 0.0
    while len(wall_times) < MAX_RUNS and sum(wall_times) < TIME_BUDGET_SECONDS:
        _reset_peak_memory()
        initial_bytes = _read_memory_bytes("VmRSS")
        wall_start = time.perf_counter()
        cpu_start = _get_user_cpu_seconds()
        result = job()
        wall_times.append(time.perf_counter() - wall_start)
        cpu_times.append(_get_user_cpu_seconds() - cpu_start)
        allocated_bytes = _read_memory_bytes("VmHWM") - initial_bytes
        if isinstance(result, FlareDataset):  # a loader allocates the panel itself
            memory_ratio = allocated_bytes / result.X.nbytes
        else:
            memory_ratio = 1 + allocated_bytes / panel_bytes
        max_memory_ratio = max(max_memory_ratio, memory_ratio)
        del result
    return {"seconds": min(wall_times), "cpu": min(cpu_times), "memory": max_memory_ratio}


def write_archive(path: Path, window: np.ndarray, channels: list[str], n_windows: int) -> None:
    """Write a SWAN-SF archive that repeats ``window`` for ``n_windows`` different regions."""
    times = pd.date_range("2011-01-01", periods=60, freq="12min")
    period = f"s{times[0].isoformat()}_e{times[-1].isoformat()}"
    table = pd.DataFrame(window.T, times, channels)
    content = table.to_csv(sep="\t", index_label="Timestamp", float_format="%.6g").encode()
    padding = bytes(-len(content) % tarfile.BLOCKSIZE)
    with igzip.open(path, "wb", 1) as file:
        for region in range(n_windows):
            member = tarfile.TarInfo(f"partition1/NF/FQ_ar{region}_{period}.csv")
            member.size = len(content)
            file.write(member.tobuf() + content + padding)
        file.write(bytes(2 * tarfile.BLOCKSIZE))  # the end-of-archive marker


def iter_loader_jobs(X: np.ndarray, directory: Path) -> Jobs:
    channels = [f"K{index}" for index in range(X.shape[1])]
    archive_path = directory / "all.tar.gz"
    write_archive(archive_path, X[0], channels, len(X))

    def load_with_empty_cache() -> FlareDataset:
        os.environ["SKTIME_FLARE_CACHE"] = tempfile.mkdtemp(dir=directory)
        return load_swansf(archive_path, channels=channels)

    yield "load_swansf", load_with_empty_cache
    yield "load_swansf, cached", partial(load_swansf, archive_path, channels=channels)

    keywords, flares = make_sharp_tables(len(X) // WINDOWS_PER_REGION, random_state=0)
    keywords = keywords.iloc[:, :3].assign(**dict.fromkeys(channels, keywords["USFLUX"]))
    keywords_path = directory / "keywords.parquet"
    keywords.to_parquet(keywords_path)
    coverage: dict[str, Any] = {"flares_from": "2010-01-01", "flares_until": "2016-01-01"}
    yield "load_sharp", partial(load_sharp, keywords_path, flares, channels=channels, **coverage)


def iter_transformer_jobs(X: np.ndarray, y: np.ndarray) -> Jobs:
    augmenters = [build_augmenter(name) for name in AUGMENTERS]
    for transformer in (GapFiller(), ChannelScaler(), SummaryStatistics(), *augmenters):
        transformer.clone().fit_transform(X[:500])  # triggers compilation before the timing
        yield type(transformer).__name__, partial(transformer.fit_transform, X, y)


def iter_classifier_jobs(X: np.ndarray, y: np.ndarray) -> Jobs:
    models = {name: make_model(name) for name in ("svm", "ensemble", *NETWORK_NAMES)}
    models["stacked odcnn"] = AugmentedClassifier(make_model("odcnn"), Jitter())
    for name, model in models.items():
        warm_up_params = {key: 1 for key in model.get_params() if key.endswith("n_batches")}
        model.clone().set_params(**warm_up_params).fit(X[:9000:9], y[:9000:9]).predict(X[:500])
        yield f"{name} fit", partial(model.fit, X, y)
        yield f"{name} predict", partial(model.predict, X)


def measure_all_jobs(n_windows: int, n_channels: int) -> pd.DataFrame:
    data = make_flare_dataset(random_state=0)
    rows = np.arange(n_windows) % len(data)
    channel_indices = np.arange(n_channels) % 5
    X, y = data.X[rows[:, None], channel_indices], data.y[rows]
    X *= np.random.default_rng(0).lognormal(0, 0.1, (n_windows, n_channels, 1))
    with tempfile.TemporaryDirectory() as directory:
        jobs = chain(
            iter_loader_jobs(X, Path(directory)),
            iter_transformer_jobs(X, y),
            iter_classifier_jobs(X, y),
        )
        measurements = {name: measure_job(job, X.nbytes) for name, job in jobs}
    return pd.DataFrame(measurements).T


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--channels", type=int, nargs="+", default=[5, 24])
    for n_channels in parser.parse_args().channels:
        tenth_size = measure_all_jobs(SWANSF_WINDOW_COUNT // 10, n_channels)
        full_size = measure_all_jobs(SWANSF_WINDOW_COUNT, n_channels)
        table = {
            "tenth, s": tenth_size["seconds"],
            "full, s": full_size["seconds"],
            "growth": full_size["seconds"] / tenth_size["seconds"],
            "CPU growth": full_size["cpu"] / tenth_size["cpu"],
            "memory": full_size["memory"],
        }
        print_table(f"{n_channels} channels", pd.DataFrame(table))


if __name__ == "__main__":
    main()
