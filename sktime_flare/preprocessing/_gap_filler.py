"""Impute missing values by linear interpolation."""

import numpy as np

from sktime_flare._base.parameters import estimator
from sktime_flare._base.transformer import PanelTransformer
from sktime_flare._utils.arrays import sample_evenly
from sktime_flare._utils.cache import compile_with_numba


@estimator
class GapFiller(PanelTransformer):
    """Fill gaps by linear interpolation within each window.

    A leading or trailing gap is filled with the nearest value. An all-NaN series is filled with
    its channel's training median, or with 0 if the channel is also all NaN in the training set.

    Attributes
    ----------
    fallback_ : ndarray of shape (n_channels,)
        Each channel's median over at most 1,024 evenly spaced training windows.
    n_channels_ : int
        The number of channels in ``fit``.

    See Also
    --------
    ChannelScaler : Compresses and standardises each channel.

    References
    ----------
    Angryk et al. (2020), "Multivariate time series dataset for space weather data analytics",
    doi:10.1038/s41597-020-0548-x.

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.preprocessing import GapFiller
    >>> GapFiller().fit_transform(np.array([[[np.nan, 1.0, np.nan, 3.0]]]))
    array([[[1., 1., 2., 3.]]])
    """

    _tags = {"capability:missing_values:removes": True}
    _allows_empty_series = True

    def __init__(self) -> None:
        self._store_parameters(locals())

    def _fit_windows(self, X: np.ndarray) -> None:
        channels = range(X.shape[1])
        self.fallback_ = np.array([_estimate_median(X[:, channel]) for channel in channels])

    def _transform_array(self, X: np.ndarray) -> np.ndarray:
        return interpolate_gaps(X, self.fallback_)


def _estimate_median(channel: np.ndarray) -> float:
    """Return the median of a sample, or of all windows if the sample is all NaN, or else 0."""
    for values in (sample_evenly(channel, 1024), channel):
        if not np.isnan(values).all():
            return float(np.nanmedian(values))
    return 0.0


def interpolate_gaps(X: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Return a float64 copy of ``X`` without gaps; ``fallback`` has one value per channel."""
    filled = np.array(X, dtype=float, order="C")
    _interpolate_in_place(filled, fallback)
    return filled


@compile_with_numba()
def _interpolate_in_place(X: np.ndarray, fallback: np.ndarray) -> None:
    n_windows, n_channels, n_steps = X.shape
    for window in range(n_windows):
        for channel in range(n_channels):
            x = X[window, channel]
            last_valid = -1
            for step in range(n_steps):
                if np.isnan(x[step]):
                    continue
                if step > last_valid + 1:
                    start_value = x[last_valid] if last_valid >= 0 else x[step]
                    slope = (x[step] - start_value) / (step - last_valid)
                    for gap_step in range(last_valid + 1, step):
                        x[gap_step] = start_value + slope * (gap_step - last_valid)
                last_valid = step
            for gap_step in range(last_valid + 1, n_steps):
                x[gap_step] = x[last_valid] if last_valid >= 0 else fallback[channel]
