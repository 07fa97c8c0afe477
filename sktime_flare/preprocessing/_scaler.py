"""Compress and standardise heavy-tailed channels."""

import math

import numpy as np

from sktime_flare._base.parameters import estimator
from sktime_flare._base.transformer import PanelTransformer
from sktime_flare._utils.arrays import sample_evenly
from sktime_flare._utils.parallel import map_chunks

# Multiples of a channel's median magnitude, from nearly linear to nearly logarithmic.
_SOFTENING_FACTORS = (1e4, 4.0, 2.0, 1.0, 0.5)
_MAX_KURTOSIS = 3.5  # a normal distribution has 3


@estimator
class ChannelScaler(PanelTransformer):
    """Compress each channel's heavy tail, then standardise it over the training set.

    Computes ``(arcsinh(x / softening) - mean) / std`` in float64. The softening is the largest of
    five candidates that reduces the channel's kurtosis to 3.5, so data that is already scaled is
    nearly unchanged. The level of a series, which is most of the signal, is preserved. So is NaN.
    A channel that is constant in the training set is mapped to 0.

    Attributes
    ----------
    softening_ : ndarray of shape (n_channels,)
        The magnitude above which the compression of each channel is approximately logarithmic.
    mean_ : ndarray of shape (n_channels,)
        The mean of the compressed training values.
    std_ : ndarray of shape (n_channels,)
        Their standard deviation, or inf if they were constant.
    n_channels_ : int
        The number of channels in ``fit``.

    See Also
    --------
    GapFiller : Interpolates missing values.

    References
    ----------
    Ahmadzadeh et al. (2021), "How to Train Your Flare Prediction Model", arXiv:2103.07542.

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.preprocessing import ChannelScaler
    >>> ChannelScaler().fit_transform(np.array([[[1e23, 1e23]], [[3e23, 3e23]]])).round(3).ravel()
    array([-1., -1.,  1.,  1.])
    """

    def __init__(self) -> None:
        self._store_parameters(locals())

    def _fit_windows(self, X: np.ndarray) -> None:
        n_channels = X.shape[1]
        self.softening_ = np.array([_select_softening(X[:, index]) for index in range(n_channels)])
        # Centring on an estimate of the mean avoids cancellation in nearly constant channels.
        _, mean_estimate, _ = self._compute_moments(sample_evenly(X, 256), np.zeros(n_channels))
        chunk_moments = map_chunks(lambda rows: self._compute_moments(X[rows], mean_estimate), X)
        counts, mean_deviations, mean_squares = np.stack(chunk_moments, axis=1)
        chunk_weights = counts / np.maximum(counts.sum(axis=0), 1)
        mean_correction = (chunk_weights * mean_deviations).sum(axis=0)
        self.mean_ = mean_estimate + mean_correction
        variance = (chunk_weights * mean_squares).sum(axis=0) - mean_correction**2
        std = np.sqrt(np.maximum(variance, 0))
        is_variable = std > 1e-13 * np.abs(self.mean_)
        self.std_ = np.where(is_variable, std, np.inf)

    def _compute_moments(self, X: np.ndarray, centre: np.ndarray) -> np.ndarray:
        """Return each channel's count, mean and mean square, after compression and centring."""
        values = self._compress_tails(X)
        values -= centre[:, None]
        is_missing = np.isnan(values)
        values[is_missing] = 0
        counts = X.shape[0] * X.shape[2] - is_missing.sum(axis=0).sum(axis=1)
        sums = np.array([np.einsum("wcs->c", values), np.einsum("wcs,wcs->c", values, values)])
        return np.vstack([counts, sums / np.maximum(counts, 1)])

    def _compress_tails(self, X: np.ndarray) -> np.ndarray:
        values = X / self.softening_[:, None]
        return np.arcsinh(values, out=values)

    def _transform_array(self, X: np.ndarray) -> np.ndarray:
        values = self._compress_tails(X)
        values -= self.mean_[:, None]
        values /= self.std_[:, None]
        return values


def _select_softening(channel: np.ndarray) -> float:
    """Return the largest softening that satisfies ``_MAX_KURTOSIS``, or else the smallest."""
    step_stride = math.ceil(channel.shape[1] / 4)
    values = _drop_missing(sample_evenly(channel, 2048)[:, ::step_stride])
    if not values.any():  # a sample can miss all non-zero values of a sparse channel
        values = _drop_missing(channel)
    if not values.any():
        return 1.0
    median_magnitude = np.median(np.abs(values[values != 0]))
    for factor in _SOFTENING_FACTORS:
        compressed = np.arcsinh(values / (factor * median_magnitude))
        squared_deviations = np.square(compressed - compressed.mean())
        fourth_moment = np.square(squared_deviations).mean()
        if fourth_moment <= _MAX_KURTOSIS * squared_deviations.mean() ** 2:
            break
    return float(factor * median_magnitude)


def _drop_missing(channel: np.ndarray) -> np.ndarray:
    values = np.asarray(channel)  # materialises a ConcatenatedArray
    return values[~np.isnan(values)].astype(float)
