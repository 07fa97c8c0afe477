"""Augmenters that modify the values and preserve the time axis."""

import numpy as np
from scipy.special import ndtri

from sktime_flare._base.constraints import NonNegative, Seed
from sktime_flare._base.parameters import estimator
from sktime_flare._utils.cache import compile_with_numba
from sktime_flare.augmentation._base import BaseAugmenter
from sktime_flare.augmentation._curves import KnotCount, sample_spline_curves

# Indexing this table with 16 random bits is several times faster than `Generator.normal`.
_NORMAL_QUANTILES = ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


@estimator
class Jitter(BaseAugmenter):
    """Add independent normal noise to every training value.

    Parameters
    ----------
    sigma : float, default=0.03
        The standard deviation of the noise as a fraction of each series' root mean square, so it
        applies to both raw and scaled data. The noise is truncated at 4.3 standard deviations.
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
    Smoothing : Averages neighbouring values.
    AugmentedClassifier : Trains any classifier on augmented windows.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Iwana and Uchida (2021), "An empirical survey of data augmentation for time series
    classification with neural networks".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.augmentation import Jitter
    >>> noisy = Jitter(0.1, random_state=0).augment(np.full((100, 5, 60), 1e22))
    >>> round(float(noisy.std() / 1e22), 2)
    0.1
    """

    def __init__(self, sigma: NonNegative = 0.03, *, random_state: Seed = None) -> None:
        self._store_parameters(locals())

    def _augment(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        series = np.ascontiguousarray(X).reshape(-1, X.shape[2])
        random_words = rng.bit_generator.random_raw(X.size // 4 + 1)  # 64 bits serve four values
        quantile_indices = random_words.view(np.uint16)[: X.size].reshape(series.shape)
        noisy = _add_noise(series, float(self.sigma), quantile_indices, _NORMAL_QUANTILES)
        return noisy.reshape(X.shape)


@compile_with_numba(fastmath={"reassoc", "nsz"})
def _add_noise(
    series: np.ndarray, sigma: float, quantile_indices: np.ndarray, quantiles: np.ndarray
) -> np.ndarray:
    noisy = np.empty_like(series)
    for row in range(len(series)):
        sum_of_squares = 0.0
        n_valid = 0
        for step in range(series.shape[1]):
            value = np.float64(series[row, step])
            sum_of_squares += value * value if value == value else 0.0  # skips NaN
            n_valid += value == value
        scale = sigma * np.sqrt(sum_of_squares / max(n_valid, 1))
        for step in range(series.shape[1]):
            noisy[row, step] = series[row, step] + scale * quantiles[quantile_indices[row, step]]
    return noisy


@estimator
class Scaling(BaseAugmenter):
    """Multiply each channel of each training window by one factor from N(1, sigma).

    Parameters
    ----------
    sigma : float, default=0.1
        The standard deviation of the factors.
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
    MagnitudeWarping : Multiplies each series by a smooth curve.
    AugmentedClassifier : Trains any classifier on augmented windows.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Iwana and Uchida (2021), "An empirical survey of data augmentation for time series
    classification with neural networks".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.augmentation import Scaling
    >>> len(np.unique(Scaling().augment(np.ones((2, 5, 60)))))
    10
    """

    def __init__(self, sigma: NonNegative = 0.1, *, random_state: Seed = None) -> None:
        self._store_parameters(locals())

    def _augment(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        factors = rng.normal(1, self.sigma, (*X.shape[:2], 1))
        return X * factors


@estimator
class MagnitudeWarping(BaseAugmenter):
    """Multiply each channel of each training window by a smooth random curve around 1.

    Parameters
    ----------
    sigma : float, default=0.2
        The curve is a cubic spline through evenly spaced knots sampled from N(1, sigma).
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
    Scaling : Multiplies each series by one factor.
    AugmentedClassifier : Trains any classifier on augmented windows.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Iwana and Uchida (2021), "An empirical survey of data augmentation for time series
    classification with neural networks".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.augmentation import MagnitudeWarping
    >>> MagnitudeWarping().augment(np.ones((2, 5, 60))).shape
    (2, 5, 60)
    """

    def __init__(
        self, sigma: NonNegative = 0.2, n_knots: KnotCount = 4, *, random_state: Seed = None
    ) -> None:
        self._store_parameters(locals())

    def _augment(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        curves = sample_spline_curves(X.shape, self.n_knots, self.sigma, rng)
        return np.multiply(curves, X, out=curves)
