"""This package's estimators in third-party pipelines, searches and other meta-estimators."""

import os

import numpy as np
import pytest
import sklearn
import sktime.pipeline
from imblearn.pipeline import make_pipeline as make_imblearn_pipeline
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sktime.benchmarking.classification import ClassificationBenchmark
from sktime.classification.model_evaluation import evaluate
from sktime.classification.model_selection import TSCGridSearchCV

from sktime_flare._base.parameters import estimator
from sktime_flare.augmentation import Jitter, Scaling
from sktime_flare.classification import (
    AugmentedClassifier,
    FlareEnsembleClassifier,
    SummarySVMClassifier,
)
from sktime_flare.features import SummaryStatistics
from sktime_flare.metrics import hss_scorer, tss_score, tss_scorer
from sktime_flare.model_selection import PartitionSplit, RegionKFold
from sktime_flare.preprocessing import ChannelScaler


@estimator
class SpyClassifier(FlareEnsembleClassifier):
    """A classifier that asserts that only its training data is augmented.

    The original values are exact in float32, and those of an augmented window are not.
    """

    def _train(self, data, rng):
        assert not is_unaugmented(data.X).any(), "the training data was not augmented"
        super()._train(data, rng)

    def _probabilities(self, X):
        assert is_unaugmented(X).all(), "the test data was augmented"
        return super()._probabilities(X)


def is_unaugmented(X):
    return ((X.astype(np.float32) == X) | np.isnan(X)).all(axis=(1, 2))


@pytest.fixture(scope="module")
def float32_split(split):
    """The training and test set with half of their quiet windows, rounded to float32."""
    train, test = (
        dataset.subset((dataset.y == 1) | (np.arange(len(dataset)) % 2 == 0)) for dataset in split
    )
    for dataset in (train, test):
        dataset.X = dataset.X.astype(np.float32).astype(float)
    return train, test


def make_spy():
    return SpyClassifier(random_state=0)


def make_jitter():
    return Jitter(0.002, random_state=0)


COMPOSITIONS = {
    "pipeline": lambda: make_pipeline(make_jitter(), make_spy()),
    "wrapper": lambda: AugmentedClassifier(make_spy(), make_jitter(), keep_original=False),
    "product": lambda: make_jitter() * make_spy(),
}


def wrap_with_base_rate_threshold(model):
    return FixedThresholdClassifier(model, threshold=0.07, response_method="predict_proba")


def make_log_odds_regression(**params):
    return make_pipeline(FunctionTransformer(logit), LogisticRegression(**params))


META_ESTIMATORS = {
    "unwrapped": lambda model, cv: model,
    "nested": lambda model, cv: make_pipeline(make_pipeline("passthrough", model)),
    "grid": lambda model, cv: GridSearchCV(
        model, {}, scoring=tss_scorer, cv=cv, error_score="raise"
    ),
    "random": lambda model, cv: RandomizedSearchCV(
        model, {}, n_iter=1, scoring="roc_auc", cv=cv, error_score="raise"
    ),
    "calibrated": lambda model, cv: wrap_with_base_rate_threshold(
        CalibratedClassifierCV(model, cv=cv, method="isotonic")
    ),
    "tuned": lambda model, cv: TunedThresholdClassifierCV(model, scoring=tss_scorer, cv=cv),
    "hard vote": lambda model, cv: VotingClassifier(
        [("a", model), ("b", model), ("c", SummarySVMClassifier())]
    ),
    "soft vote": lambda model, cv: wrap_with_base_rate_threshold(
        VotingClassifier([("a", model), ("b", SummarySVMClassifier())], voting="soft")
    ),
    "stacked": lambda model, cv: StackingClassifier(
        [("a", model)], make_log_odds_regression(class_weight="balanced"), cv=cv
    ),
    "stacked at base rate": lambda model, cv: wrap_with_base_rate_threshold(
        StackingClassifier([("a", model)], make_log_odds_regression(), cv=cv)
    ),
}


def assert_skill(model, float32_split):
    train, test = float32_split
    assert tss_score(test.y, model.fit(train.X, train.y).predict(test.X)) > 0.7


@pytest.mark.parametrize("meta_estimator", META_ESTIMATORS)
@pytest.mark.parametrize("composition", COMPOSITIONS)
def test_composition_has_skill_in_sklearn_meta_estimator(
    meta_estimator, composition, float32_split
):
    train, _ = float32_split
    cv = RegionKFold(3, groups=train.groups)
    assert_skill(META_ESTIMATORS[meta_estimator](COMPOSITIONS[composition](), cv), float32_split)


@pytest.mark.parametrize(
    "make_model",
    [
        lambda: make_pipeline(make_pipeline(Scaling(random_state=0), make_jitter()), make_spy()),
        lambda: make_imblearn_pipeline(make_jitter(), make_spy()),
        lambda: sktime.pipeline.make_pipeline(Scaling(random_state=0), make_jitter(), make_spy()),
        lambda: Scaling(random_state=0) * (make_jitter() * make_spy()),
        lambda: make_jitter() * ChannelScaler() * SummarySVMClassifier(),
        lambda: (
            ChannelScaler()
            * SummaryStatistics()
            * LogisticRegression(C=0.01, class_weight="balanced")
        ),
    ],
)
def test_estimators_have_skill_in_nested_imblearn_and_sktime_pipelines(make_model, float32_split):
    model = make_model()
    assert_skill(model, float32_split)
    train, _ = float32_split
    model.predict(train.X)  # `predict` must not augment even the training windows


def test_cached_pipeline_augments_on_cache_hit(float32_split, tmp_path):
    for _ in range(2):
        assert_skill(make_pipeline(make_jitter(), make_spy(), memory=str(tmp_path)), float32_split)


def test_base_rate_threshold_increases_tss_of_soft_voting(float32_split):
    train, test = float32_split
    voting = VotingClassifier(
        [("a", FlareEnsembleClassifier()), ("b", SummarySVMClassifier())], voting="soft"
    )
    default_tss, thresholded_tss = (
        tss_score(test.y, model.fit(train.X, train.y).predict(test.X))
        for model in (voting, wrap_with_base_rate_threshold(voting))
    )
    assert thresholded_tss > default_tss + 0.2


@pytest.mark.parametrize("enable_routing", [False, True])
@pytest.mark.parametrize("composition", COMPOSITIONS)
def test_parallel_cross_validation_supports_groups(composition, enable_routing, float32_split):
    train, _ = float32_split
    model = COMPOSITIONS[composition]()
    metadata = {"groups": train.groups}
    group_options = {"params": metadata} if enable_routing else metadata
    scoring = {"tss": tss_scorer, "hss": hss_scorer, "auc": "roc_auc"}
    with sklearn.config_context(enable_metadata_routing=enable_routing):
        options = {"cv": PartitionSplit(train.partition_of), "n_jobs": 2, **group_options}
        scores = cross_validate(
            model, train.X, train.y, scoring=scoring, error_score="raise", **options
        )
        predictions = cross_val_predict(model, train.X, train.y, **options)
    is_first_fold = train.meta["partition"] == 1
    assert scores["test_auc"].mean() > 0.9
    assert tss_score(train.y[is_first_fold], predictions[is_first_fold]) == scores["test_tss"][0]


@pytest.mark.parametrize("enable_routing", [False, True])
@pytest.mark.parametrize(
    ("model", "parameter_name"),
    [
        (make_pipeline(make_jitter(), FlareEnsembleClassifier(random_state=0)), "jitter__sigma"),
        (
            AugmentedClassifier(
                FlareEnsembleClassifier(), make_jitter(), keep_original=False, random_state=0
            ),
            "augmenter__sigma",
        ),
        (make_jitter() * FlareEnsembleClassifier(random_state=0), "Jitter__sigma"),
    ],
)
def test_grid_search_sets_augmenter_parameter(model, parameter_name, enable_routing, float32_split):
    train, _ = float32_split
    search = GridSearchCV(
        model,
        {parameter_name: [5.0, 0.001, 0.001]},
        scoring="neg_brier_score",
        cv=RegionKFold(3),
        n_jobs=2,
        error_score="raise",
    )
    with sklearn.config_context(enable_metadata_routing=enable_routing):
        search.fit(train.X, train.y, groups=train.groups)
    high_noise_score, low_noise_score, repeated_score = search.cv_results_["mean_test_score"]
    assert high_noise_score < 1.2 * low_noise_score  # the Brier score is negated
    assert low_noise_score == repeated_score
    assert (
        search.best_estimator_.get_params()[parameter_name] == search.best_params_[parameter_name]
    )


def test_sample_weight_is_routed_unless_request_is_disabled(float32_split):
    train, _ = float32_split
    quiet_only_weights = 1.0 - train.y
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(ValueError, match="0 for all of class 1"):
            make_pipeline(make_jitter(), make_spy()).fit(
                train.X, train.y, sample_weight=quiet_only_weights
            )
        cloned = sklearn.clone(make_spy().set_fit_request(sample_weight=False).set_params(C=2))
        assert cloned.get_metadata_routing().fit.requests["sample_weight"] is False


def test_product_set_params_raises_for_unknown_parameter():
    with pytest.raises(ValueError, match="jitter__sigma"):
        (make_jitter() * make_spy()).set_params(jitter__sigma=1)


@pytest.mark.parametrize("composition", ["wrapper", "product"])
def test_composition_is_supported_by_sktime_search_evaluation_and_benchmark(
    composition, float32_split, tmp_path
):
    train, _ = float32_split
    model = COMPOSITIONS[composition]()
    cv = PartitionSplit(train.partition_of, groups=train.groups)
    assert_skill(
        TSCGridSearchCV(
            model, {"classifier__C": [0.1, 1]}, scoring=tss_scorer, cv=cv, error_score="raise"
        ),
        float32_split,
    )
    expected = cross_validate(model, train.X, train.y, cv=cv, scoring=tss_scorer)["test_score"]
    scores = evaluate(model, cv, train.X, train.y, scoring=tss_score, error_score="raise")
    np.testing.assert_allclose(scores["test_tss_score"], expected)
    benchmark = ClassificationBenchmark()
    benchmark.add_estimator(model)
    benchmark.add_task(lambda: (train.X, train.y), cv, [tss_score], error_score="raise")
    table = benchmark.run(os.fspath(tmp_path / "results.csv"))
    assert table["tss_score_mean"].item() == pytest.approx(expected.mean())
