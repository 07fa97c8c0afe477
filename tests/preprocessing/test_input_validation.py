"""The input validation of both preprocessing transformers."""

import numpy as np
import pytest

from sktime_flare.preprocessing import ChannelScaler, GapFiller


@pytest.mark.parametrize("transformer_class", [GapFiller, ChannelScaler])
def test_transform_rejects_invalid_shape_or_inf(transformer_class):
    fitted = transformer_class().fit(np.ones((4, 2, 9)))
    with pytest.raises(ValueError, match="3 channels of 9 steps, but fit received 2"):
        fitted.transform(np.ones((4, 3, 9)))
    with pytest.raises(ValueError, match="inf, first at window 0"):
        fitted.transform(np.full((4, 2, 9), np.inf))
    with pytest.raises(ValueError, match=r"shape \(windows, channels, steps\)"):
        fitted.transform(np.ones((4, 9)))
