"""Inputs that would give a confidently wrong forecast."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sktime.datatypes import convert_to

from sktime_flare.augmentation import Jitter
from sktime_flare.classification import FlareEnsembleClassifier, UndersampledClassifier
from sktime_flare.features import SummaryStatistics
from sktime_flare.metrics import tss_score
from sktime_flare.preprocessing import ChannelScaler, GapFiller
from tests.support import make_level_windows

X, Y = make_level_windows()
MODELS = {
    "direct": FlareEnsembleClassifier,
    "wrapped": lambda: UndersampledClassifier(FlareEnsembleClassifier()),
    "product": lambda: Jitter() * ChannelScaler() * FlareEnsembleClassifier(),
    "filled": lambda: make_pipeline(GapFiller(), ChannelScaler(), FlareEnsembleClassifier()),
    "table": lambda: make_pipeline(ChannelScaler(), SummaryStatistics(), LogisticRegression()),
}


@pytest.fixture(scope="module", params=MODELS)
def fitted(request, split):
    return MODELS[request.param]().fit(split[0].X, split[0].y)


def scale_channel(channel, factor):
    return lambda X: X * np.where(np.arange(5) == channel, factor, 1)[:, None]


@pytest.mark.parametrize(
    ("modify", "message"),
    [
        (lambda X: X[:, ::-1], r"channel 1 reaches .* training range of"),
        (lambda X: X / np.nanstd(X, axis=(0, 2), keepdims=True), "channel 0 reaches"),
        (lambda X: scale_channel(4, 1e-13)(X[:1]), "channel 4 reaches"),
        (scale_channel(2, 1e4), "channel 2 reaches"),
        (scale_channel(3, np.nan), "channel 3 is empty"),
        (scale_channel(3, 0), "channel 3 is empty or 0"),
        (lambda X: X[:, [0, 2, 1, 3, 4]], "channel [12] is far too .* relative to channel"),
        (scale_channel(1, -1), "channel 1 reaches -"),
    ],
    ids=[
        "order",
        "standardised",
        "another keyword",
        "unit",
        "empty",
        "zeros",
        "similar magnitudes swapped",
        "sign",
    ],
)
def test_windows_outside_training_ranges_are_rejected(fitted, modify, message, split):
    with pytest.raises(ValueError, match=message):
        fitted.predict(modify(split[1].X))


@pytest.mark.parametrize("factor", [0, 1 / 200, 15])
def test_extreme_but_realistic_magnitudes_are_accepted(fitted, factor, split):
    order = np.argsort(np.nanmax(split[0].X[:, 0], axis=1))
    window = factor * split[0].X[order[[0 if factor < 1 else -1]]]
    assert fitted.predict(window).item() == (factor > 1)


def make_panel(names=("USFLUX", "TOTUSJH")):
    return convert_to(X, "pd-multiindex").set_axis(names, axis=1)


@pytest.mark.parametrize("name", ["direct", "product"])
@pytest.mark.parametrize("mtype", ["pd-multiindex", "nested_univ"])
def test_labels_and_weights_are_aligned_by_index(name, mtype):
    windows, is_mislabelled = convert_to(X, mtype), np.arange(48) >= 16
    y = pd.Series(np.where(is_mislabelled, 1 - Y, Y)).sample(frac=1, random_state=0)
    model = MODELS[name]().fit(windows, y, sample_weight=pd.Series(~is_mislabelled)[::-1])
    assert model.score(windows, pd.Series(Y)[::-1]) == 1


def test_labels_with_unmatched_index_are_rejected():
    windows = make_panel().rename(lambda i: 100 + i, level=0)
    with pytest.raises(ValueError, match=r"y is indexed by \[200, 201, 202\]"):
        FlareEnsembleClassifier().fit(windows, pd.Series(Y, range(200, 248)))
    with pytest.raises(ValueError, match="y is indexed by"):
        FlareEnsembleClassifier().fit(make_panel(), pd.Series(Y, range(1, 49))[::-1])
    with pytest.raises(ValueError, match="`y` is in a different order"):
        MODELS["table"]().fit(make_panel(), pd.Series(Y)[::-1])


@pytest.mark.parametrize("name", ["direct", "table"])
def test_column_names_must_match_ignoring_case(name):
    model = MODELS[name]().fit(make_panel(), Y)
    assert model.score(make_panel(["usflux", "totusjh"]), Y) == 1
    with pytest.raises(ValueError, match=r"has the channels \['flux', 'helicity'\]"):
        model.predict(make_panel(["flux", "helicity"]))


def test_numeric_threshold_is_rejected_for_the_majority_class():
    flaring = np.arange(48) % 8 == 1
    with pytest.raises(ValueError, match="would apply to 'NF'"):
        FlareEnsembleClassifier(threshold=0.1).fit(X, np.where(flaring, "FL", "NF"))
    model = FlareEnsembleClassifier(threshold=0.1).fit(X, np.where(flaring, "M", "C"))
    assert (model.predict(X)[flaring] == "M").all()


@pytest.mark.parametrize("name", MODELS)
def test_list_of_arrays_is_accepted_as_panel(name):
    assert MODELS[name]().fit(list(X), Y).predict(list(X)).tolist() == Y.tolist()
    with pytest.raises(ValueError, match="unequal length"):
        MODELS[name]().fit([*X[:-1], X[-1, :, :9]], Y)


def test_feature_names_and_pandas_output_pass_through_a_pipeline():
    steps = Jitter(), GapFiller(), ChannelScaler(), SummaryStatistics(["flux", "twist"])
    pipeline = make_pipeline(*steps, LogisticRegression()).set_output(transform="pandas").fit(X, Y)
    names = pipeline[:-1].get_feature_names_out()
    assert names[[0, -1]].tolist() == ["flux__min", "twist__avg_mono_decrease_slope"]
    assert pipeline[-1].feature_names_in_.tolist() == names.tolist()


@pytest.mark.filterwarnings("error")
def test_raw_statistics_stay_exact_and_work_in_trees(split):
    train, test = split
    forest = RandomForestClassifier(
        10, min_samples_leaf=40, class_weight="balanced", random_state=0
    )
    model = make_pipeline(SummaryStatistics(train.channels), forest).fit(train.X, train.y)
    assert tss_score(test.y, model.predict(test.X)) > 0.5
    assert model[0].transform(test.X)["TOTPOT__var"].max() > 1e40
