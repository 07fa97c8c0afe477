from itertools import permutations

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from sktime_flare.classification import SummarySVMClassifier
from sktime_flare.datasets import WindowRule
from sktime_flare.forecasting import explain, plot_explanation

Y = np.arange(300) % 5 == 0
X = np.random.default_rng(0).normal(size=(300, 3, 20))
X[Y, 1, 5:10] += 3  # the second of four hours
FLATTENER = FunctionTransformer(lambda X: X.reshape(len(X), -1))


@pytest.fixture(scope="module")
def model():
    return SummarySVMClassifier(random_state=0).fit(X, Y)


def test_attributions_locate_injected_signal(model):
    explanation = explain(model, X[0], X, channels="abc")
    total = explanation.probability - explanation.baseline
    assert explanation.probability == pytest.approx(model.predict_proba(X[:1])[0, 1])
    assert (explanation.channels.sum(), explanation.hours.sum()) == pytest.approx((total, total))
    assert min(explanation.channels["b"], explanation.hours[-3]) > 0.8 * total > 0.4
    assert f"baseline of {explanation.baseline:.1%}" in str(explanation)


@pytest.mark.parametrize("by", ["channels", "hours"])
def test_attributions_match_enumerated_shapley_values(model, by):
    feature_indices = np.arange(3)[:, None] if by == "channels" else np.arange(20)[None] // 5
    feature_count = feature_indices.max() + 1
    orders, background = list(permutations(range(feature_count))), X[1:9]
    expected = np.zeros(feature_count)
    for order in orders:
        mixed_windows = [
            np.where(np.isin(feature_indices, order[:count]), X[0], background)
            for count in range(feature_count + 1)
        ]
        probabilities = model.predict_proba(np.concatenate(mixed_windows))[:, 1]
        mean_probabilities = probabilities.reshape(len(mixed_windows), -1).mean(axis=1)
        expected[list(order)] += np.diff(mean_probabilities) / len(orders)
    actual = getattr(explain(model, X[0], background, n_samples=256), by).sort_index()
    np.testing.assert_allclose(actual, expected, atol=0.01)


def test_attributions_are_exact_for_linear_model_without_probabilities():
    model = make_pipeline(FLATTENER, LinearSVC()).fit(X, Y)
    actual = explain(model, X[:1], X[:32], rule=WindowRule(cadence_seconds=600), label=False)
    expected = -model[-1].coef_.reshape(3, 20) * (X[0] - X[:32].mean(axis=0))
    np.testing.assert_allclose(actual.channels.sort_index(), expected.sum(axis=1))
    np.testing.assert_allclose(actual.hours, np.add.reduceat(expected.sum(axis=0), [0, 2, 8, 14]))
    np.testing.assert_allclose(actual.hours.index, [-20 / 6, -3, -2, -1])
    bars = plot_explanation(actual, "hours", ax=Figure().subplots()).patches
    np.testing.assert_allclose([bar.get_height() for bar in bars], actual.hours)


@pytest.mark.parametrize(
    ("window", "options", "message"),
    [
        (X[:2], {}, r"`window` must have the shape .* got \(2, 3, 20\)"),
        (X[0], {"label": 7}, "label must be"),
        (X[0], {"channels": ["a"]}, "channels must be 3 names, .* got 1"),
    ],
)
def test_explain_rejects_invalid_arguments(model, window, options, message):
    with pytest.raises(ValueError, match=message):
        explain(model, window, X, **options)


def test_range_check_applies_to_real_windows_but_not_to_synthetic_ones(model):
    window = 200 + X[0]  # within the tolerance for one window, but not for the majority of a batch
    explanation = explain(model, window, X)
    assert explanation.hours.sum() == pytest.approx(explanation.probability - explanation.baseline)
    with pytest.raises(ValueError, match="far outside its training range"):
        model.predict(np.repeat(window[None], 30, axis=0))
    with pytest.raises(ValueError, match="far outside its training range"):
        explain(model, 1e6 * X[0], X)
