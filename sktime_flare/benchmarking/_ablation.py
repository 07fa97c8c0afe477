"""Ablations that test the paper's premise: temporal structure adds skill to the values alone."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from sktime_flare._base.constraints import require_one_of
from sktime_flare._base.parameters import estimator
from sktime_flare._utils.arrays import hash_array
from sktime_flare._utils.parallel import map_chunks
from sktime_flare.classification._training_set import TrainingSet
from sktime_flare.classification.compose._base import ResamplingClassifier
from sktime_flare.preprocessing._gap_filler import interpolate_gaps

ABLATIONS = ("last values", "shuffled time")


@estimator
class AblatedClassifier(ResamplingClassifier):
    """Train and test a classifier on windows without their history or their temporal order.

    ``"last values"`` repeats each channel's last non-missing value throughout the window.
    ``"shuffled time"`` applies one random permutation of the steps to all channels of a window.
    """

    ablation: Annotated[str, require_one_of(*ABLATIONS)]

    def _resample(self, data: TrainingSet, rng: np.random.Generator) -> TrainingSet:
        self.seed_ = int(rng.integers(2**31))
        return replace(data, X=self._ablate_windows(data.X), source=None)

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        return super()._probabilities(self._ablate_windows(X))

    def _ablate_windows(self, X: np.ndarray) -> np.ndarray:
        ablated = np.empty(X.shape, X.dtype)

        def ablate_chunk(rows: slice) -> None:
            # Interpolate first, because the ablation removes the neighbours of a gap.
            windows = interpolate_gaps(X[rows], np.full(X.shape[1], np.nan))
            if self.ablation == "last values":
                ablated[rows] = windows[..., -1:]
                return
            rng = np.random.default_rng([self.seed_, int(hash_array(windows), 16)])
            permutations = rng.random((len(windows), 1, windows.shape[2])).argsort(axis=2)
            ablated[rows] = np.take_along_axis(windows, permutations, axis=2)

        map_chunks(ablate_chunk, X)
        return ablated
