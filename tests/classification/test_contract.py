"""The interface and behaviour that are common to all classifiers."""

import copy
import pickle
import random
import re

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score, brier_score_loss
from sktime.base import load
from sktime.datasets import load_basic_motions
from sktime.datatypes import convert_to

from sktime_flare.metrics import tss_score
from sktime_flare.persistence import load_model, save_model
from tests.support import (
    DEFAULT_CLASSIFIERS,
    QUICK_CLASSIFIERS,
    ROOT,
    make_level_windows,
    mark_exhaustive,
    run_python,
)

X, Y = make_level_windows()
X.flags.writeable = False


@pytest.fixture(params=QUICK_CLASSIFIERS)
def make_classifier(request):
    return lambda **params: QUICK_CLASSIFIERS[request.param](**{"random_state": 0} | params)


# Input handling is common to all networks and independent of their layers, so test only one.
with_single_network = pytest.mark.parametrize(
    "make_classifier",
    ["svm", "ensemble", "augmented", "undersampled", "ODCNNClassifier"],
    indirect=True,
)


@pytest.mark.parametrize("name", mark_exhaustive("Encoder|ResNet|Transformer", DEFAULT_CLASSIFIERS))
def test_default_classifier_is_accurate_on_basic_motions(name):
    model = DEFAULT_CLASSIFIERS[name](random_state=0).fit(*load_basic_motions(split="train"))
    assert model.score(*load_basic_motions(split="test")) >= (0.8 if "ODCNN" in name else 0.9)


# The test of planted signals covers the largest networks on raw windows.
@pytest.mark.parametrize(
    "name",
    mark_exhaustive(
        "Inception|MCCNN",
        [name for name in DEFAULT_CLASSIFIERS if not re.match("Enc|Res|Tra", name)],
    ),
)
def test_default_classifier_is_skilful_and_calibrated_on_imbalanced_raw_windows(name, split):
    train, test = split
    model = DEFAULT_CLASSIFIERS[name](random_state=0).fit(train.X, train.y)
    predictions = model.predict(test.X)
    probabilities = model.predict_proba(test.X)[:, 1]
    assert tss_score(test.y, predictions) > 0.6
    # On held-out regions, both the low and the high probabilities match the observed frequency.
    for bin_mask in (probabilities < 0.2, probabilities >= 0.2):
        event_count = test.y[bin_mask].sum()
        assert probabilities[bin_mask].sum() == pytest.approx(event_count, rel=0.5, abs=17)
    brier_score = brier_score_loss(test.y, probabilities)
    assert brier_score < 0.75 * test.y.var()
    # The labels depend on the trend within a window, whose sign time reversal changes.
    if name != "keras":  # its small body only averages over time
        reversed_probabilities = model.predict_proba(test.X[..., ::-1])[:, 1]
        assert brier_score_loss(test.y, reversed_probabilities) > 1.1 * brier_score
    np.testing.assert_array_equal(predictions, probabilities > train.y.mean())
    balanced_accuracy = balanced_accuracy_score(test.y, predictions)
    assert model.score(test.X, test.y) == pytest.approx(balanced_accuracy)


@pytest.mark.parametrize("mtype", ["pd-multiindex", "nested_univ", "df-list"])
@with_single_network
def test_pandas_panel_trains_same_model_as_array(make_classifier, mtype):
    panel = convert_to(X, mtype)
    actual = make_classifier().fit(panel, Y).predict_proba(panel)
    expected = make_classifier().fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize(
    "windows", [X.astype(np.float32), (X / X.max(axis=(0, 2))[:, None] * 99).astype(int)]
)
@with_single_network
def test_fit_accepts_float32_and_integer_windows(make_classifier, windows):
    assert make_classifier().fit(windows, Y).score(windows, Y) == 1


@pytest.mark.parametrize(
    "labels",
    [
        Y == 1,
        np.where(Y, "FL", "NF").tolist(),
        pd.Series(np.where(Y, "M", "C"), dtype="category"),
        Y * 5 - 2,
    ],
)
@with_single_network
def test_predict_returns_labels_of_any_training_type(make_classifier, labels):
    assert make_classifier().fit(X, labels).predict(X).tolist() == list(labels)


@pytest.mark.parametrize(
    "make_classifier", mark_exhaustive("(?<!ODCNN)Classifier", QUICK_CLASSIFIERS), indirect=True
)
def test_classifier_supports_three_classes(make_classifier):
    windows, y = make_level_windows(n_classes=3)
    model = make_classifier().fit(windows, y)
    assert model.score(windows, y) > 0.9
    np.testing.assert_allclose(model.predict_proba(windows).sum(axis=1), 1)


@with_single_network
def test_fit_ignores_windows_with_zero_weight(make_classifier):
    is_mislabelled = np.arange(48) >= 16
    model = make_classifier().fit(
        X, np.where(is_mislabelled, 1 - Y, Y), sample_weight=~is_mislabelled
    )
    assert model.score(X, Y) == 1


@with_single_network
def test_class_weight_dict_is_keyed_by_label_and_allows_absent_labels(make_classifier):
    model = make_classifier(class_weight={"X": 50, "M": 3}).fit(X, np.where(Y, "M", "C"))
    assert model.class_weight_.tolist() == [1, 3]
    np.testing.assert_array_equal(model.predict(X) == "M", model.predict_proba(X)[:, 1] > 1 / 4)


def test_classifier_accepts_constant_and_empty_channels(make_classifier):
    windows = X.copy()
    windows[:, 1] = 7
    windows[:4, 0] = np.nan
    model = make_classifier().fit(windows, Y)
    assert model.score(X, Y) == 1
    for fill_value in (np.nan, 0):
        assert np.isfinite(model.predict_proba(np.full((2, 2, 16), fill_value))).all()


@pytest.mark.parametrize("make_seed", [lambda: 0, lambda: np.random.RandomState(0)])
def test_fit_is_reproducible_with_same_seed(make_classifier, make_seed):
    first, second = (
        make_classifier(random_state=make_seed()).fit(X, Y).predict_proba(X) for _ in range(2)
    )
    np.testing.assert_array_equal(first, second)


def serialise_global_random_state():
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def test_fit_and_predict_have_no_side_effects(make_classifier, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    initial_state = serialise_global_random_state()
    make_classifier(random_state=None).fit(X, Y).predict(X)
    assert serialise_global_random_state() == initial_state
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_copies_are_unaffected_by_fitting_a_clone(make_classifier, tmp_path):
    model = make_classifier().fit(X, Y)
    expected = model.predict_proba(X)
    copies = [
        copy.deepcopy(model),
        pickle.loads(pickle.dumps(model)),
        load(model.save()),
    ]
    if not hasattr(model, "body"):  # a model file cannot contain code
        save_model(model, tmp_path / "model")
        copies.append(load_model(tmp_path / "model"))
    assert clone(model).fit(X, 1 - Y).score(X, Y) == 0
    for instance in (model, *copies):
        np.testing.assert_array_equal(instance.predict_proba(X), expected)


def test_pickled_models_load_without_output_in_new_process(tmp_path):
    models = [
        make_classifier(random_state=0).fit(X, Y) for make_classifier in QUICK_CLASSIFIERS.values()
    ]
    joblib.dump((X, Y, [(model, model.predict_proba(X)) for model in models]), tmp_path / "models")
    code = """
import random, sys, joblib, numpy as np
import sktime_flare.benchmarking, sktime_flare.forecasting
X, y, models = joblib.load(sys.argv[1])
assert "tensorflow" not in sys.modules and "keras" not in sys.modules
state = random.getstate()
for model, expected in models:
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-6)
model, expected = models[5]  # the smallest built-in network
np.testing.assert_allclose(model.clone().fit(X, y).predict_proba(X), expected, atol=1e-6)
assert random.getstate() == state
"""
    process = run_python(code, tmp_path / "models", cwd=ROOT)
    assert process.stdout + process.stderr == ""


@with_single_network
def test_predict_raises_for_invalid_windows(make_classifier):
    model = make_classifier().fit(X, Y)
    for windows, message in [
        (np.where(X > 2e23, np.inf, X), "inf, first at window 1, channel 0"),
        (X.transpose(0, 2, 1), "look transposed"),
        (X[:, :1], "1 channels of 16 steps, but fit received 2"),
        (X[:, :, :12], "of 12 steps, but fit received 2 channels of 16"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(windows)


@pytest.mark.parametrize(
    ("params", "arguments", "message"),
    [
        ({}, {"X": np.where(X > 2e23, np.inf, X)}, "contains inf"),
        ({}, {"X": X.transpose(0, 2, 1)}, "looks transposed"),
        ({}, {"X": X[:, :, :1]}, "too short|output size would be zero"),
        ({}, {"X": X * np.nan}, "got only NaN"),
        ({}, {"y": Y / 3}, "got the non-integer value 0.33"),
        ({}, {"y": [None, *Y[1:]]}, "missing labels, first at index 0"),
        ({}, {"sample_weight": -Y}, "non-negative, got -1.0 at index 1"),
        ({}, {"sample_weight": Y}, "0 for all of class 0"),
        ({}, {"groups": [1, 2]}, "`groups` must have one value for each"),
        ({"class_weight": "auto"}, {}, "class_weight must be"),
        ({"class_weight": {"M": 2}}, {}, "but the labels are"),
        ({"class_weight": {0: 1, "1": 2}}, {}, "but the labels are"),
        ({"threshold": 1.5}, {}, "threshold must be"),
        ({"threshold": 0.5}, {"y": np.arange(48) % 3}, "threshold=0.5 requires two classes"),
        ({"random_state": -1}, {}, "random_state must be"),
    ],
)
def test_fit_raises_for_invalid_arguments_or_parameters(
    make_classifier, params, arguments, message
):
    with pytest.raises(ValueError, match=message):
        make_classifier(**params).fit(**{"X": X, "y": Y} | arguments)
