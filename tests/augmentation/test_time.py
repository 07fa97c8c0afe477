"""The time-warping augmenters, on ramps whose values equal the step index."""

import numpy as np
import pytest

from sktime_flare.augmentation import (
    TimeWarping,
    WindowSlicing,
    WindowWarping,
)

RAMPS = np.tile(np.arange(61.0), (300, 2, 1))


@pytest.mark.parametrize(
    "augmenter", [TimeWarping(), TimeWarping(3.0), WindowWarping(), WindowSlicing()]
)
def test_time_warp_is_increasing_and_equal_for_all_channels(augmenter):
    times = augmenter.augment(RAMPS)
    assert (np.diff(times) > 0).all()
    np.testing.assert_array_equal(times[:, 0], times[:, 1])
    assert np.abs(times - RAMPS).mean() > 0.3


def test_window_warping_changes_speed_of_one_segment():
    speeds = np.diff(WindowWarping(0.2, (2.0,)).augment(RAMPS)[:, 0])
    # 72 warped steps are resampled to 60 (speed 1.2); the 24-step segment has half that speed.
    np.testing.assert_allclose(np.sort(speeds)[:, [18, -39]], [[0.6, 1.2]] * 300)
