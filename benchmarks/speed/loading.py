"""Time the loaders of SWAN-SF archives and SHARP keywords."""

import os
import runpy
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.common import load_windows
from benchmarks.speed.timing import TimingResult, time_call, time_fastest_call
from sktime_flare.datasets import load_swansf


def _read_with_pandas(archive_paths: list[Path], channels: Sequence[str]) -> list[np.ndarray]:
    windows = []
    for path in archive_paths:
        with tarfile.open(path) as archive:
            for member in archive:
                if file := archive.extractfile(member):
                    windows.append(pd.read_csv(file, sep="\t", usecols=channels).to_numpy())
    return windows


def time_archive_loading(archive_paths: list[Path]) -> Iterator[TimingResult]:
    with (
        tempfile.TemporaryDirectory() as cache_directory,
        patch.dict(os.environ, SKTIME_FLARE_CACHE=cache_directory),
    ):
        uncached_seconds = time_call(load_swansf, archive_paths)
        cached_seconds = time_fastest_call(load_swansf, archive_paths)
        data = load_swansf(archive_paths)
        n_windows, channels = len(data), data.channels
        del data  # its arrays may map files in `cache_directory`
    reference_seconds = time_call(_read_with_pandas, archive_paths, channels)
    for task, seconds, target_speedup in [
        ("read SWAN-SF archives", uncached_seconds, 5),
        ("read SWAN-SF archives, cached", cached_seconds, 100),
    ]:
        reference_name = "tarfile and pandas.read_csv"
        yield TimingResult(
            task, reference_name, seconds, reference_seconds, target_speedup, n_windows
        )


def time_window_extraction(
    directory: Path, reference_script: Path, channels: Sequence[str]
) -> Iterator[TimingResult]:
    load_reference = runpy.run_path(str(reference_script))["load"]
    yield TimingResult(
        "extract windows from keywords",
        "a pandas loop over regions",
        time_fastest_call(load_windows, directory),
        time_fastest_call(load_reference, directory, channels),
        target_speedup=3,
    )
