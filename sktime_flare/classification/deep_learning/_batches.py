"""Sample the batches of each epoch, and apply mixup."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from sktime_flare.classification._training_set import (
    TrainingSet,
    compute_epoch_size,
    draw_weighted_sample,
)

type Batch = tuple[np.ndarray, ...]

_MAX_DERIVED_EPOCHS = 10


def compute_training_length(
    n_epochs: int | None, n_batches: int, batches_per_pass: float
) -> tuple[int, int]:
    """Return the number of epochs and the number of batches per epoch.

    If ``n_epochs`` is None, divide ``n_batches`` into at most ten epochs of equal length.
    """
    if n_epochs is not None:
        return n_epochs, math.ceil(batches_per_pass)
    n_epochs = max(count for count in range(1, _MAX_DERIVED_EPOCHS + 1) if n_batches % count == 0)
    return n_epochs, n_batches // n_epochs


@dataclass
class WeightedSampler:
    """A set of windows with their weights, for sampling in training or weighting in validation."""

    data: TrainingSet
    class_weight: np.ndarray
    preprocess: Callable[[np.ndarray], np.ndarray]
    batch_size: int
    seed: int = 0

    def __post_init__(self) -> None:
        self.weights = self.data.weights * self.class_weight[self.data.y]
        self.batch_size = min(self.batch_size, len(self.weights))
        self._mean_weight = self.weights.mean()
        self.one_hot = np.eye(len(self.class_weight), dtype=np.float32)

    @cached_property
    def epoch_size(self) -> int:
        return compute_epoch_size(self.data.y, self.weights)

    def draw_rows(self, n_rows: int, epoch: int = 0) -> np.ndarray:
        """Draw row indices in proportion to the weights, in passes of at most ``epoch_size``."""
        rng = np.random.default_rng([self.seed, epoch])
        rows_per_pass = min(self.epoch_size, n_rows)
        passes = [
            draw_weighted_sample(self.data.y, self.weights, rows_per_pass, rng)
            for _ in range(0, n_rows, rows_per_pass)
        ]
        return np.concatenate(passes)[:n_rows]

    def get_validation_batch(self, index: int) -> Batch:
        """Return consecutive windows without mixup, with their labels and sample weights."""
        rows = slice(index * self.batch_size, (index + 1) * self.batch_size)
        weights = (self.weights[rows] / self._mean_weight).astype(np.float32)
        return self.preprocess(self.data.X[rows]), self.one_hot[self.data.y[rows]], weights


class WindowCache:
    """Caches preprocessed windows, because preprocessing is slower than a small network's step."""

    def __init__(self, sampler: WeightedSampler, max_requests: int) -> None:
        self._X = sampler.data.X
        self._preprocess = sampler.preprocess
        n_windows, n_channels, n_steps = self._X.shape
        self._buffer = np.empty((min(n_windows, max_requests), n_steps, n_channels), np.float32)
        self._buffer_indices = np.full(n_windows, -1)
        self._n_cached = 0
        self._lock = threading.Lock()

    def get_windows(self, rows: np.ndarray) -> np.ndarray:
        with self._lock:
            uncached_rows = np.unique(rows[self._buffer_indices[rows] < 0])
            if len(uncached_rows):
                start, stop = self._n_cached, self._n_cached + len(uncached_rows)
                self._buffer[start:stop] = self._preprocess(self._X[uncached_rows])
                self._buffer_indices[uncached_rows] = np.arange(start, stop)
                self._n_cached = stop
            return self._buffer[self._buffer_indices[rows]]


def make_batch_function(
    sampler: WeightedSampler, window_cache: WindowCache, batches_per_epoch: int, mixup: float
) -> Callable[[int], Batch]:
    """Return a deterministic function from a step to its batch, for Keras to call in any order."""

    @lru_cache(2)
    def draw_epoch_rows(epoch: int) -> np.ndarray:
        rows = sampler.draw_rows(batches_per_epoch * sampler.batch_size, epoch)
        return rows.reshape(batches_per_epoch, -1)

    def get_batch(step: int) -> Batch:
        epoch, batch_index = divmod(step, batches_per_epoch)
        rows = draw_epoch_rows(epoch)[batch_index]
        X, y = window_cache.get_windows(rows), sampler.one_hot[sampler.data.y[rows]]
        if mixup:
            rng = np.random.default_rng([sampler.seed, epoch, batch_index + 1])
            mixup_weights = rng.beta(mixup, mixup, (len(y), 1)).astype(np.float32)
            with np.errstate(invalid="ignore"):
                X += mixup_weights[..., None] * (X[::-1] - X)
            y += mixup_weights * (y[::-1] - y)
        return X, y

    return get_batch
