"""The base of classifiers that fill gaps and scale their input."""

from dataclasses import KW_ONLY

import numpy as np

from sktime_flare._base.constraints import Flag
from sktime_flare._base.parameters import estimator
from sktime_flare._utils.arrays import sample_evenly
from sktime_flare._utils.parallel import map_chunks
from sktime_flare.classification._base import BaseFlareClassifier
from sktime_flare.preprocessing import ChannelScaler, GapFiller


@estimator
class PreparingClassifier(BaseFlareClassifier):
    """A classifier with built-in gap filling and scaling.

    A subclass calls ``_fit_preparation(data.X)`` in ``_train``, and then ``_prepare`` on windows.

    Parameters
    ----------
    fill_gaps : bool, default=True
        Interpolate missing values, with a ``GapFiller`` that is fitted on the training set.
    scale : bool, default=True
        Standardise each channel, with a ``ChannelScaler`` that is fitted on the training set.
    class_weight : "balanced", dict or None, default="balanced"
        ``predict`` returns the class with the highest probability times weight.
    threshold : float or str, default=None
        Overrides that rule for two classes: a probability, ``"tss"``, ``"hss"`` or ``"pod=0.9"``.
    random_state : int or RandomState, default=None
        Seeds the generator that ``_train`` receives.

    Attributes
    ----------
    filler_ : GapFiller or None
        The fitted transformer, or None if ``fill_gaps`` is False.
    scaler_ : ChannelScaler or None
        The fitted transformer, or None if ``scale`` is False.

    See Also
    --------
    BaseFlareClassifier : The interface of all classifiers.

    References
    ----------
    Ahmadzadeh et al. (2021), "How to Train Your Flare Prediction Model", arXiv:2103.07542.
    """

    _: KW_ONLY
    fill_gaps: Flag = True
    scale: Flag = True

    def _fit_preparation(self, X: np.ndarray) -> None:
        """Fit the gap filling and scaling on the training windows."""
        if not self.fill_gaps:
            map_chunks(lambda rows: _check_no_gaps(X[rows]), X)
        # In blocks, so that the scan ends at the first block that has a value.
        if all(np.isnan(X[start : start + 64]).all() for start in range(0, len(X), 64)):
            raise ValueError("X must contain at least one finite value, got only NaN.")
        self.filler_ = GapFiller()._fit_checked(X) if self.fill_gaps else None
        self.scaler_ = ChannelScaler()._fit_checked(X) if self.scale else None

    def _is_drifting(self, X: np.ndarray) -> bool:
        """Return whether the series drift slowly, so that their latest values are most informative.

        They drift if less than half of the median channel's variance is within windows. Otherwise
        they oscillate.
        """
        series = self._prepare(sample_evenly(X, 512))
        total_variance = series.var(axis=(0, 2))
        is_variable = total_variance > 0
        if not is_variable.any():
            return True
        within_window_variance = series.var(axis=2).mean(axis=0)
        variance_fractions = within_window_variance[is_variable] / total_variance[is_variable]
        return bool(np.median(variance_fractions) < 0.5)

    def _extract_last_values(self, X: np.ndarray) -> np.ndarray:
        return np.concatenate(map_chunks(lambda rows: self._prepare(X[rows], -1)[..., 0].copy(), X))

    def _prepare(self, X: np.ndarray, first_step: int = 0) -> np.ndarray:
        """Fill gaps and scale. Pass a chunk of windows at a time to avoid copying the panel."""
        X = _check_no_gaps(X) if self.filler_ is None else self.filler_._transform_array(X)
        X = X[..., first_step:]
        if self.scaler_ is None:
            return X.astype(float, copy=False)
        return self.scaler_._transform_array(X)


def _check_no_gaps(X: np.ndarray) -> np.ndarray:
    if np.isnan(X).any():
        raise ValueError(
            "X contains NaN, but fill_gaps=False. Set fill_gaps=True, or fill the gaps first."
        )
    return X
