"""Supply batches to Keras, singly or several per execution."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import keras
import numpy as np

from sktime_flare._networks.backend import has_accelerator

_MAX_VALUES_PER_EXECUTION = 2**20
_MAX_STEPS_PER_EXECUTION = 16
_ACCELERATOR_FACTOR = 4  # an accelerator's steps are shorter, relative to the overhead of a call


class ExecutionShape(NamedTuple):
    """The layout of the consecutive batches that one call of a train function receives."""

    max_steps: int
    batch_size: int


def choose_execution_shape(batch: np.ndarray) -> ExecutionShape:
    max_steps = min(_MAX_STEPS_PER_EXECUTION, max(1, _MAX_VALUES_PER_EXECUTION // batch.size))
    if has_accelerator():
        max_steps *= _ACCELERATOR_FACTOR
    return ExecutionShape(max_steps, len(batch))


class BatchDataset(keras.utils.PyDataset):
    """The sequence of ``get_batch(index)``, with ``n_batches`` items in each of ``n_epochs``."""

    def __init__(self, get_batch: Callable[[int], Any], n_batches: int, n_epochs: int = 1) -> None:
        super().__init__()
        self.n_batches = n_batches
        self.n_epochs = n_epochs
        self._get_batch = lru_cache(2)(get_batch)  # Keras reads the first two batches twice

    def __len__(self) -> int:
        return self.n_batches * self.n_epochs

    def __getitem__(self, index: int) -> Any:
        return self._get_batch(index)

    def concatenate_batches(self, max_steps: int) -> BatchDataset:
        """Return a dataset in which an item joins up to ``max_steps`` batches of one epoch.

        An item has the rank of a batch, because ``fit`` builds the loss and metrics from it.
        """
        executions_per_epoch = math.ceil(self.n_batches / max_steps)

        def get_concatenated_batches(index: int) -> tuple[np.ndarray, ...]:
            epoch, execution = divmod(index, executions_per_epoch)
            epoch_steps = range(epoch * self.n_batches, (epoch + 1) * self.n_batches)
            start = execution * max_steps
            batches = [self[step] for step in epoch_steps[start : start + max_steps]]
            return tuple(map(np.concatenate, zip(*batches, strict=True)))

        return BatchDataset(get_concatenated_batches, executions_per_epoch, self.n_epochs)
