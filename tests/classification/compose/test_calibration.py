"""The wrappers calibrate the probabilities of third-party classifiers on held-out regions."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sktime.classification.feature_based import SummaryClassifier

from sktime_flare.augmentation import Jitter
from sktime_flare.classification import AugmentedClassifier, UndersampledClassifier
from sktime_flare.exceptions import FitFailedWarning
from sktime_flare.features import SummaryStatistics
from sktime_flare.metrics import tss_score
from sktime_flare.preprocessing import ChannelScaler
from tests.classification.helpers import RecordingClassifier, make_statistics_pipeline

CLASS_WEIGHT_SOURCES = {
    "search": GridSearchCV(LogisticRegression(C=0.003), {"class_weight": ["balanced"]}, cv=2),
    "voting": VotingClassifier(
        [("only", LogisticRegression(C=0.003, class_weight="balanced"))], voting="soft"
    ),
    "bagging": BaggingClassifier(
        LogisticRegression(C=0.003, class_weight={1: 100}), 2, random_state=0
    ),
    "unweighted": LogisticRegression(C=0.003),
}


def test_probabilities_are_corrected_for_class_weights_in_search(split):
    train, _ = split
    pipeline = make_statistics_pipeline(LogisticRegression(C=1e-9, class_weight="balanced"))
    model = AugmentedClassifier(GridSearchCV(pipeline, {}, cv=2), Jitter()).fit(train.X, train.y)
    assert model.predict_proba(train.X)[:, 1].mean() == pytest.approx(train.y.mean(), rel=0.05)


@pytest.mark.parametrize(
    "wrap_classifier",
    [
        lambda classifier: ChannelScaler() * SummaryStatistics() * classifier,
        lambda classifier: SummaryClassifier(estimator=classifier),
    ],
)
def test_probabilities_are_corrected_for_class_weights_in_sktime_wrapper(wrap_classifier, rng):
    X = rng.normal(size=(40, 1, 8))
    y = np.arange(40) % 5 == 0
    classifier = LogisticRegression(C=1e-9, class_weight="balanced")
    model = AugmentedClassifier(wrap_classifier(classifier), Jitter()).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], 0.2, atol=0.01)


@pytest.mark.parametrize("source", CLASS_WEIGHT_SOURCES)
def test_class_weights_apply_once_regardless_of_their_source(source, split):
    train, test = split
    pipeline = make_statistics_pipeline(CLASS_WEIGHT_SOURCES[source])
    model = AugmentedClassifier(pipeline, Jitter(), random_state=0)
    model.fit(train.X, train.y, groups=train.groups)
    assert tss_score(test.y, model.predict(test.X)) > 0.7
    assert model.predict_proba(train.X)[:, 1].mean() == pytest.approx(train.y.mean(), rel=0.3)


def test_wrapper_retains_skill_when_weighted_forest_memorises_training_set(split):
    train, test = split
    forest = RandomForestClassifier(30, class_weight="balanced")
    model = AugmentedClassifier(make_statistics_pipeline(forest), Jitter(), random_state=0)
    model.fit(train.X, train.y, groups=train.groups)
    assert tss_score(test.y, model.predict(test.X)) > 0.6


WRAPPERS = {
    "undersampled": lambda classifier: UndersampledClassifier(classifier, random_state=0),
    "augmented": lambda classifier: AugmentedClassifier(classifier, Jitter(0.001), random_state=0),
}
with_each_wrapper = pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)


def make_level_pipeline(classifier):
    return make_pipeline(FunctionTransformer(lambda X: X[:, :, 0]), classifier)


def make_regions(n_regions, seed):
    """Return X, y and groups: five near-duplicate windows per region, with a noisy label."""
    rng = np.random.default_rng(seed)
    levels = rng.normal(size=n_regions)
    labels = rng.random(n_regions) < expit(1.5 * levels - 3)
    groups = np.arange(n_regions).repeat(5)
    X = levels[groups, None, None] + rng.normal(0, 1e-5, (len(groups), 1, 2))
    return X, labels[groups].astype(int), groups


@with_each_wrapper
@pytest.mark.parametrize(
    "classifier", [RandomForestClassifier(10), KNeighborsClassifier(1)], ids=["forest", "labels"]
)
def test_highest_probability_matches_frequency_in_new_regions(wrap, classifier):
    X, y, groups = make_regions(1500, seed=0)
    test_X, test_y, _ = make_regions(3000, seed=1)
    model = wrap(make_level_pipeline(classifier)).fit(X, y, groups=groups)
    probabilities = model.predict_proba(test_X)[:, 1]
    is_unanimous = model.classifier_.predict_proba(test_X)[:, 1] == 1
    np.testing.assert_allclose(probabilities[is_unanimous], test_y[is_unanimous].mean(), atol=0.1)
    assert probabilities.min() > 0
    assert np.mean((probabilities - test_y) ** 2) < test_y.var()
    assert model.predict(test_X)[is_unanimous].all()


@with_each_wrapper
def test_calibrated_classifier_retains_true_probabilities(wrap):
    X, y, groups = make_regions(3000, seed=0)
    model = wrap(make_level_pipeline(LogisticRegression())).fit(X, y, groups=groups)
    expected = np.array([0.02, 0.1, 0.3, 0.5])
    levels = (logit(expected) + 3) / 1.5
    actual = model.predict_proba(levels.repeat(2).reshape(-1, 1, 2))[:, 1]
    np.testing.assert_allclose(actual, expected, rtol=0.25)


def test_labels_of_three_classes_become_conditional_frequencies(rng):
    y = rng.choice(3, 6000, p=[0.7, 0.2, 0.1])
    X = (y + rng.normal(0, 0.6, 6000)).repeat(2).reshape(-1, 1, 2)
    model = WRAPPERS["undersampled"](make_level_pipeline(KNeighborsClassifier(1)))
    probabilities = model.fit(X[:3000], y[:3000]).predict_proba(X[3000:])
    votes = model.classifier_.predict(X[3000:])
    for vote in range(3):
        expected = np.bincount(y[3000:][votes == vote]) / np.sum(votes == vote)
        np.testing.assert_allclose(probabilities[votes == vote][0], expected, atol=0.07)


def test_calibration_applies_sample_weight():
    X, y, groups = make_regions(1500, seed=0)
    weights = np.where(y, 3.0, 1.0)
    model = WRAPPERS["undersampled"](make_level_pipeline(LogisticRegression()))
    probabilities = model.fit(X, y, weights, groups).predict_proba(X)[:, 1]
    expected = np.average(y, weights=weights)
    assert np.average(probabilities, weights=weights) == pytest.approx(expected, rel=0.1)


@with_each_wrapper
@pytest.mark.parametrize(
    ("n_flaring_regions", "n_neighbours", "cause"),
    [(1, 1, "fewer than 2 regions"), (2, 90, "n_neighbors")],
)
def test_fit_warns_and_avoids_certainty_when_data_is_too_small_for_folds(
    wrap, n_flaring_regions, n_neighbours, cause
):
    groups = np.arange(4).repeat(25)
    y = (groups < n_flaring_regions).astype(int)
    X = (y + 1.0).repeat(2).reshape(-1, 1, 2)
    model = wrap(make_level_pipeline(KNeighborsClassifier(n_neighbours)))
    if isinstance(model, AugmentedClassifier):
        model.set_params(keep_original=False)
    with pytest.warns(FitFailedWarning, match=f"held-out regions.*{cause}"):
        model.fit(X, y, groups=groups)
    assert model.predict_proba(X).max() < 0.999
    np.testing.assert_array_equal(model.predict(X), y)


@with_each_wrapper
def test_only_third_party_classifier_is_refitted_and_search_is_not_repeated(wrap):
    X, y, groups = make_regions(100, seed=0)
    fits = []

    class CountingRegression(LogisticRegression):
        def fit(self, X, y):
            fits.append("third-party")
            return super().fit(X, y)

    class CountingClassifier(RecordingClassifier):
        def _train(self, data, rng):
            fits.append("own")
            super()._train(data, rng)

    wrap(CountingClassifier()).fit(X, y, groups=groups)
    wrap(make_pipeline(ChannelScaler(), CountingClassifier())).fit(X, y, groups=groups)
    assert fits == ["own", "own"]
    search = GridSearchCV(make_level_pipeline(CountingRegression()), {}, cv=2)
    wrap(search).fit(X, y, groups=groups)
    assert fits.count("third-party") == 2 + 1 + 2  # the search, its refit, and the calibration


@with_each_wrapper
def test_stored_wrapper_without_calibration_applies_only_its_correction(wrap):
    X, y, groups = make_regions(100, seed=0)
    model = wrap(make_level_pipeline(LogisticRegression())).fit(X, y, groups=groups)
    del model.smoothing_, model.exponent_
    corrected = model.classifier_.predict_proba(X) * model.correction_
    np.testing.assert_array_equal(
        model.predict_proba(X), corrected / corrected.sum(axis=1, keepdims=True)
    )


def test_probabilities_are_finite_when_classifier_is_extremely_underconfident():
    y = np.arange(4000) % 2
    X = (y + 1.0).repeat(2).reshape(-1, 1, 2)
    model = WRAPPERS["undersampled"](make_level_pipeline(LogisticRegression(C=1e-6, tol=1e-12)))
    assert np.isfinite(model.fit(X, y, groups=np.arange(4000)).predict_proba(X)).all()
    np.testing.assert_array_equal(model.predict(X), y)
