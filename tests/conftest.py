import gc
import os
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import settings

from sktime_flare._networks.startup import import_keras
from sktime_flare._utils.cache import get_cache_directory
from sktime_flare.datasets import make_flare_dataset
from sktime_flare.datasets._http import client

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already use all cores
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")
NUMBA_CACHE_DIRECTORY = os.environ.get("NUMBA_CACHE_DIR") or str(get_cache_directory() / "compiled")
import_keras()  # quietly, before a test module imports it
# Tracing a network makes millions of objects, and the default garbage collection dominates it.
gc.freeze()
gc.set_threshold(100_000, 20, 20)
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated_cache(tmp_path_factory, monkeypatch):
    # Subprocesses would recompile everything in an empty cache.
    monkeypatch.setenv("NUMBA_CACHE_DIR", NUMBA_CACHE_DIRECTORY)
    monkeypatch.setenv("SKTIME_FLARE_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(client, "INITIAL_BACKOFF_SECONDS", 0)


@pytest.fixture(scope="session")
def data():
    """About 5,000 simulated windows, read-only so that an in-place write raises an error."""
    data = make_flare_dataset(random_state=1, stride="3h")
    data.X.flags.writeable = False
    return data


@pytest.fixture(scope="session")
def split(data):
    """A training and a test set, relabelled so that skill does not depend on a few regions.

    A window flares if its second channel is high and rises, so the order of its steps matters.
    """
    rng = np.random.default_rng(0)
    rise, X = rng.normal(size=len(data)), data.X.copy()
    X[:, 1] *= np.exp(0.3 * rise[:, None] * np.linspace(-1, 1, X.shape[2]))
    X.flags.writeable = False
    risk = np.log(np.nanmean(X[:, 1], axis=1)) + 0.5 * rise + rng.normal(0, 0.4, len(data))
    data = replace(data, X=X, y=(risk > np.quantile(risk, 0.96)).astype(int))
    test = data.meta["partition"].to_numpy() >= 4
    return data.subset(~test), data.subset(test)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
