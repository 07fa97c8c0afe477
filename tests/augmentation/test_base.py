"""The behaviour that all augmenters inherit, and augmenter chains."""

import numpy as np
import pytest

from sktime_flare._utils import parallel
from sktime_flare.augmentation import (
    Jitter,
    MagnitudeWarping,
    Scaling,
    Smoothing,
    TimeWarping,
    WindowSlicing,
)
from tests.support import AUGMENTERS


def are_equal(first, second):
    return np.array_equal(first, second, equal_nan=True)


@pytest.fixture(params=[*AUGMENTERS, lambda: Scaling() * TimeWarping()])
def augmenter(request):
    return request.param()


def test_transform_augments_only_training_set(augmenter, split):
    train, test = split
    augmented = augmenter.fit_transform(train.X, train.y)
    assert not are_equal(augmented, train.X)
    assert are_equal(augmenter.transform(train.X.copy(), list(train.y)), augmented)
    assert are_equal(augmenter.transform(train.X), train.X)
    assert are_equal(augmenter.transform(test.X), test.X)
    assert are_equal(augmenter.transform(test.X, test.y), test.X)


def test_transform_without_labels_augments_only_identical_data(augmenter, data):
    assert are_equal(augmenter.fit_transform(data.X), augmenter.transform(data.X))
    modified = data.X.copy()
    modified[-1, -1, 7] = 1
    assert are_equal(augmenter.transform(modified), modified)


def test_transform_raises_when_input_is_ambiguous(data):
    fitted = Jitter().fit(data.X, data.y)
    with pytest.raises(ValueError, match="Call fit_transform"):
        fitted.transform(data.X)
    with pytest.raises(ValueError, match="AugmentedClassifier"):
        fitted.transform(data.X * 2, data.y)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_augment_preserves_nan_positions_and_dtype(augmenter, dtype, data):
    X = data.X.astype(dtype)
    X[0, 0] = np.nan
    augmented = augmenter.augment(X)
    assert augmented.dtype == dtype
    assert are_equal(np.isfinite(augmented), np.isfinite(X))


def test_augment_depends_on_seed_but_not_on_thread_count(data, monkeypatch):
    outputs = [Jitter(random_state=seed).augment(data.X) for seed in (0, 1)]
    monkeypatch.setattr(parallel, "get_thread_count", lambda: 1)
    assert are_equal(Jitter(random_state=0).augment(data.X), outputs[0])
    assert not are_equal(*outputs)


def test_chain_applies_members_in_sequence(data):
    chain = Smoothing(5) * Smoothing(7) * Scaling(0.0)
    assert chain.clone().set_params(Smoothing_2__window=3).augmenters[1].window == 3
    np.testing.assert_allclose(
        chain.augment(data.X), Smoothing(7).augment(Smoothing(5).augment(data.X))
    )
    seeded_outputs = [(Scaling() * Jitter(random_state=1)).augment(data.X) for _ in range(2)]
    assert are_equal(*seeded_outputs)


@pytest.mark.parametrize(
    "invalid_augmenter",
    [
        Jitter(-1),
        Jitter(np.nan),
        Smoothing(4),
        WindowSlicing(0),
        MagnitudeWarping(n_knots=1.5),
        Scaling("a") * Jitter(),
    ],
)
def test_augment_error_names_invalid_parameter(invalid_augmenter):
    with pytest.raises(ValueError, match=r"'s \w+ must be .*, got"):
        invalid_augmenter.augment(np.tile(np.arange(61.0), (300, 2, 1)))
