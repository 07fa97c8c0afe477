"""Augmenters that warp the time axis, identically for all channels of a window."""

from typing import Annotated

import numpy as np

from sktime_flare._base.constraints import (
    POSITIVE,
    NonNegative,
    Seed,
    Share,
    require_sequence_of,
)
from sktime_flare._base.parameters import estimator
from sktime_flare._utils.cache import compile_with_numba
from sktime_flare.augmentation._base import BaseAugmenter
from sktime_flare.augmentation._curves import KnotCount, sample_spline_curves
from sktime_flare.preprocessing._gap_filler import interpolate_gaps

_MIN_SPEED = 0.05  # makes the warp strictly increasing


@estimator
class TimeWarping(BaseAugmenter):
    """Resample each training window at a smoothly varying speed, preserving both endpoints.

    Parameters
    ----------
    sigma : float, default=0.2
        The speed is a cubic spline through evenly spaced knots sampled from N(1, sigma).
    n_knots : int, default=4
        The number of interior knots, which excludes the two endpoints; at most 1,000.
    random_state : int or RandomState, default=None
        Seeds the augmentation. The same seed reproduces the same output.

    Attributes
    ----------
    seed_ : int
        The seed with which the training set is augmented.
    n_channels_ : int
        The number of channels in ``fit``.

    See Also
    --------
    WindowWarping : Changes the speed of one segment.
    AugmentedClassifier : Trains any classifier on augmented windows.

    References
    ----------
    Iwana and Uchida (2021), "An empirical survey of data augmentation for time series
    classification with neural networks".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.augmentation import TimeWarping
    >>> TimeWarping().augment(np.arange(60.0)[None, None])[0, 0, [0, -1]]
    array([ 0., 59.])
    """

    def __init__(
        self, sigma: NonNegative = 0.2, n_knots: KnotCount = 4, *, random_state: Seed = None
    ) -> None:
        self._store_parameters(locals())

    def _augment(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        speeds = sample_spline_curves((len(X), X.shape[2]), self.n_knots, self.sigma, rng)
        elapsed = np.maximum(speeds, _MIN_SPEED).cumsum(axis=1)
        elapsed -= elapsed[:, :1]
        return _resample_windows(X, elapsed / np.maximum(elapsed[:, -1:], _MIN_SPEED))


@estimator
class WindowWarping(BaseAugmenter):
    """Dilate or contract one segment of each training window, and resample to the original length.

    Parameters
    ----------
    share : float, default=0.1
        The length of the segment, as a fraction of the window.
    factors : tuple of float, default=(0.5, 2.0)
        The segment's length is multiplied by one of these, selected at random.
    random_state : int or RandomState, default=None
        Seeds the augmentation. The same seed reproduces the same output.

    Attributes
    ----------
    seed_ : int
        The seed with which the training set is augmented.
    n_channels_ : int
        The number of channels in ``fit``.

    See Also
    --------
    TimeWarping : Changes the speed smoothly.
    AugmentedClassifier : Trains any classifier on augmented windows.

    References
    ----------
    Iwana and Uchida (2021), "An empirical survey of data augmentation for time series
    classification with neural networks".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.augmentation import WindowWarping
    >>> WindowWarping().augment(np.ones((2, 5, 60))).shape
    (2, 5, 60)
    """

    def __init__(
        self,
        share: Share = 0.1,
        factors: Annotated[tuple[float, ...], require_sequence_of(POSITIVE)] = (0.5, 2.0),
        *,
        random_state: Seed = None,
    ) -> None:
        self._store_parameters(locals())

    def _augment(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        start = rng.uniform(0, 1 - self.share, (len(X), 1))
        factor = rng.choice(self.factors, (len(X), 1))
        warped_length = 1 + self.share * (factor - 1)
        warped_times = np.linspace(0, 1, X.shape[2]) * warped_length
        time_in_segment = np.clip(warped_times - start, 0, self.share * factor)
        return _resample_windows(X, warped_times - time_in_segment + time_in_segment / factor)


@estimator
class WindowSlicing(BaseAugmenter):
    """Crop a random segment of each training window, and resample it to the original length.

    Parameters
    ----------
    share : float, default=0.9
        The length of the segment, as a fraction of the window.
    random_state : int or RandomState, default=None
        Seeds the augmentation. The same seed reproduces the same output.

    Attributes
    ----------
    seed_ : int
        The seed with which the training set is augmented.
    n_channels_ : int
        The number of channels in ``fit``.

    See Also
    --------
    WindowWarping : Changes the speed of one segment.
    AugmentedClassifier : Trains any classifier on augmented windows.

    References
    ----------
    Iwana and Uchida (2021), "An empirical survey of data augmentation for time series
    classification with neural networks".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.augmentation import WindowSlicing
    >>> round(float(np.ptp(WindowSlicing(0.5).augment(np.arange(61.0)[None, None]))))
    30
    """

    def __init__(self, share: Share = 0.9, *, random_state: Seed = None) -> None:
        self._store_parameters(locals())

    def _augment(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        start = rng.uniform(0, 1 - self.share, (len(X), 1))
        return _resample_windows(X, start + np.linspace(0, self.share, X.shape[2]))


def _resample_windows(X: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Interpolate each window at its ``times``, from 0 to 1, and restore its NaN positions."""
    resampled = interpolate_gaps(X, np.zeros(X.shape[1]))
    _resample_in_place(resampled, np.clip(times, 0, 1) * (X.shape[2] - 1))
    np.copyto(resampled, np.nan, where=np.isnan(X))
    return resampled


@compile_with_numba()
def _resample_in_place(X: np.ndarray, positions: np.ndarray) -> None:
    n_windows, n_channels, n_steps = X.shape
    source = np.zeros(n_steps + 1)  # padded, so that `left + 1` is valid at the last step
    for window in range(n_windows):
        for channel in range(n_channels):
            x = X[window, channel]
            for step in range(n_steps):
                source[step] = x[step]
            for step in range(n_steps):
                left = np.uint32(positions[window, step])
                fraction = positions[window, step] - left
                x[step] = source[left] + fraction * (source[left + np.uint32(1)] - source[left])
