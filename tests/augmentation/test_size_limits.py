"""Size parameters that would exhaust the memory are rejected by name."""

import numpy as np
import pytest

from sktime_flare.augmentation import Jitter, MagnitudeWarping, Smoothing, TimeWarping
from sktime_flare.classification import AugmentedClassifier, LastValueClassifier

X = np.arange(1.0, 5).repeat(8).reshape(4, 1, 8)
Y = [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("augmenter", "name", "maximum"),
    [
        (Jitter(), "n_copies", 1000),
        (MagnitudeWarping(), "augmenter__n_knots", 1000),
        (TimeWarping(), "augmenter__n_knots", 1000),
        (Smoothing(), "augmenter__window", 10_001),
    ],
)
def test_size_parameter_accepts_its_maximum_and_rejects_more(augmenter, name, maximum):
    model = AugmentedClassifier(LastValueClassifier(), augmenter)
    assert model.set_params(**{name: maximum}).fit(X, Y).is_fitted
    message = f"{name.removeprefix('augmenter__')} must be .* at most {maximum:,}, got"
    for value in (maximum + 2, 10**6 + 1):
        with pytest.raises(ValueError, match=message):
            model.set_params(**{name: value}).fit(X, Y)
