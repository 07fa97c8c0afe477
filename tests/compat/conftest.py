"""Fixtures for the tests of compatibility with other libraries."""

import numpy as np
import pytest


@pytest.fixture(scope="module")
def small_dataset(split):
    """All flaring windows of the training set, and a third of the quiet windows."""
    train, _ = split
    return train.subset((train.y == 1) | (np.arange(len(train)) % 3 == 0))
