"""The transformer that maps each window to a row of summary statistics."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd

from sktime_flare._base import panel
from sktime_flare._base.constraints import Rule, require_sequence_of
from sktime_flare._base.parameters import estimator
from sktime_flare._base.transformer import PanelTransformer
from sktime_flare._compat.float32_clipping import enable_float32_clipping
from sktime_flare._compat.panels import align_to_panel, get_window_index
from sktime_flare.features._statistics import STATISTICS, compute_statistics
from sktime_flare.preprocessing import GapFiller

_STRING = Rule("a string", lambda value: isinstance(value, str))


@estimator
class SummaryStatistics(PanelTransformer):
    """Summarise each channel of each window with the paper's 43 statistics.

    Gaps are filled first, as by ``GapFiller``. The result is a DataFrame of float64 with columns
    like ``USFLUX__median``, and is always finite: a constant series has skewness and kurtosis 0,
    and one without a local maximum (minimum) reports its maximum (minimum) as their mean.
    ``STATISTICS`` lists the names. scikit-learn's trees cast to float32, which the variance of raw
    values can overflow, so they receive values clipped to the float32 range.

    Parameters
    ----------
    channels : sequence of str, default=None
        The channel names. Defaults to a pandas panel's columns, or to ``channel_0`` and so on.

    Attributes
    ----------
    n_steps_ : int
        The length of the windows in ``fit``, which ``transform`` also requires.
    n_channels_ : int
        The number of channels in ``fit``.

    See Also
    --------
    ChannelScaler : Compresses and standardises each channel.
    SummarySVMClassifier : An SVM on summary statistics.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Ahmadzadeh et al. (2020), "MVTS-Data Toolkit: A Python package for preprocessing multivariate
    time series data".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.features import SummaryStatistics
    >>> table = SummaryStatistics(["flux"]).fit_transform(np.array([[[1.0, 4.0, 2.0, 5.0]]]))
    >>> table.shape, float(table.loc[0, "flux__median"])
    ((1, 43), 3.0)
    """

    _tags = {
        "scitype:transform-output": "Primitives",
        "transform-returns-same-time-index": False,
        "capability:missing_values:removes": True,
    }
    _min_steps = 3

    def __init__(
        self,
        channels: Annotated[
            Sequence[str] | None, require_sequence_of(_STRING).or_one_of(None)
        ] = None,
    ) -> None:
        self._store_parameters(locals())

    def _fit_windows(self, X: np.ndarray) -> None:
        self.n_steps_ = X.shape[2]
        self.filler_ = GapFiller()._fit_checked(X)
        self._get_channel_names(self.channels)  # raises an error for a wrong number of names

    def _transform_array(self, X: np.ndarray) -> np.ndarray:
        return compute_statistics(self.filler_._transform_array(X)).reshape(len(X), -1)

    def _convert_y(self, y: Any, X: Any) -> None:
        # The next pipeline step matches labels to rows by position, not by index.
        if align_to_panel(y, X, "y") is not y:
            raise ValueError(
                "`y` is in a different order from the windows of `X`. Sort both by their index."
            )

    def _transform(self, X: panel.Panel, y: Any = None) -> pd.DataFrame:
        # Counts and sums depend on the series length, so it must equal the length in `fit`.
        values = self._check_predict_input(X, self.n_steps_)
        feature_names = self.get_feature_names_out()
        table = self._transform_in_chunks(values, np.empty((len(values), len(feature_names))))
        index = get_window_index(X) if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(table, index=index, columns=feature_names, copy=False)

    def transform(self, X: Any, y: Any = None) -> Any:
        """Return a row of statistics for each window."""
        return enable_float32_clipping(super().transform(X, y))

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """Return the column names; ``input_features`` may name the channels."""
        # Prefer `channels` to the generated names of a preceding step, such as `channel_0`.
        if self.channels and (input_features is None or panel.are_numbered(input_features)):
            input_features = self.channels
        channels = super().get_feature_names_out(input_features)
        names = [f"{channel}__{statistic}" for channel in channels for statistic in STATISTICS]
        return np.array(names, dtype=object)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        return [{}, {"channels": None}]
