"""The conditions of `paper_study`, and their effects on planted signals."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.benchmarking import compare, make_model, paper_study, write_report
from sktime_flare.classification import AugmentedClassifier
from sktime_flare.exceptions import IncompleteResultsWarning
from tests.benchmarking.synthetic_data import make_dataset


def test_paper_study_builds_conditions_of_paper():
    study = paper_study()
    assert len(study) == 3 + 5 + 5 * 12
    studied_names = {name for name, condition in study if condition != "original"}
    assert studied_names == {name for name, _ in study if name.endswith("-plain")}
    replaced = study["resnet-plain", "replaced: jitter"]
    stacked = study["resnet-plain", "stacked: jitter"]
    assert (replaced.keep_original, stacked.keep_original) == (False, True)
    assert stacked.classifier.get_params() == make_model("resnet-plain").get_params()
    chained = paper_study(["svm"], ["scaling+jitter"], [4])["svm", "minority: scaling+jitter"]
    assert chained.minority_only
    assert len(chained.augmenter.augmenters) == 2


def test_paper_study_warns_when_it_omits_requested_model():
    with pytest.warns(IncompleteResultsWarning, match="omits ensemble"):
        paper_study(["ensemble", "odcnn"], experiments=[3])


def test_paper_study_raises_for_unknown_experiment():
    with pytest.raises(ValueError, match="experiments must be among 1, 2, 3, 4, 5, got 6"):
        paper_study(experiments=[6])


def test_placebo_is_identity_and_reproduces_original_when_replacing(data):
    placebo = paper_study(["odcnn-plain"], [], [3])["odcnn-plain", "stacked: placebo"].augmenter
    np.testing.assert_array_equal(placebo.augment(data.X), data.X)
    network = make_model("odcnn-plain")
    models = {
        "network": network,
        "replaced": AugmentedClassifier(network, placebo, keep_original=False),
    }
    results = compare(models, data, controls=False)
    pd.testing.assert_frame_equal(results.predictions("network"), results.predictions("replaced"))


def test_study_detects_augmenter_that_removes_spurious_signal(rng, tmp_path):
    """The true signal is a step. The level correlates with the class only in the training set."""
    n_train = 6000
    y = np.arange(7000) % 2
    X = rng.normal(1, 0.01, (len(y), 1, 12))
    X[:, 0, 6:] += 0.03 * y[:, None]
    X[:, 0] *= 1 + 0.1 * np.append(y[:n_train], rng.permutation(y[n_train:]))[:, None]
    study = paper_study(["mccnn-plain"], ["scaling", "smoothing"], [2, 3])
    results = compare(study, make_dataset(X, y, n_train), controls=False)
    effects = results.augmentation_effects().set_index("condition")
    assert effects["versus_condition"].tolist() == ["original"] * 2 + ["stacked: placebo"] * 2
    is_improvement = effects["real"] & (effects["difference"] > 0.2)
    assert effects.index[is_improvement].tolist() == ["replaced: scaling", "stacked: scaling"]
    page = write_report(results, tmp_path).read_text()
    assert f"could detect an effect of {effects['detectable'].median():.3f}" in page
    assert (
        "5 epochs in batches of 64; Adam with a constant learning rate of 0.001; "
        "no other training options"
    ) in page
