"""Augmenters: random transformations that apply to training windows, and never to test windows."""

from sktime_flare.augmentation._base import AugmenterChain, BaseAugmenter
from sktime_flare.augmentation._magnitude import Jitter, MagnitudeWarping, Scaling
from sktime_flare.augmentation._smoothing import Smoothing
from sktime_flare.augmentation._time import TimeWarping, WindowSlicing, WindowWarping

__all__ = [
    "AugmenterChain",
    "BaseAugmenter",
    "Jitter",
    "MagnitudeWarping",
    "Scaling",
    "Smoothing",
    "TimeWarping",
    "WindowSlicing",
    "WindowWarping",
]
