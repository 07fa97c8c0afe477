"""Datasets from arrays, for tests that plant a known signal."""

import numpy as np
import pandas as pd

from sktime_flare.datasets import FlareDataset


def make_dataset(X, y, n_train):
    """Return a dataset with one region per window, whose first `n_train` windows train."""
    meta = pd.DataFrame({"partition": np.where(np.arange(len(y)) < n_train, 1, 4)})
    return FlareDataset(X, y, list("AB")[: X.shape[1]], np.arange(len(y)), meta)
