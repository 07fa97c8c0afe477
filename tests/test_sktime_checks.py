import pytest
from sktime.utils.estimator_checks import check_estimator

from sktime_flare import augmentation, classification, features, preprocessing
from tests.support import NETWORKS, mark_exhaustive

ESTIMATORS = [
    member
    for package in (preprocessing, augmentation, features, classification)
    for name in package.__all__
    if isinstance(member := getattr(package, name), type) and not name.startswith("Base")
]


@pytest.mark.parametrize("network", NETWORKS)
def test_network_passes_constructor_checks(network):
    checks = ["test_constructor", "test_get_params", "test_set_params_sklearn", "test_clone"]
    assert set(check_estimator(network, verbose=False, tests_to_run=checks).values()) == {"PASSED"}


# The other networks differ from ODCNN only in their layers, which are slow to compile.
@pytest.mark.parametrize("estimator", mark_exhaustive(r"deep_learning\._(?!odcnn)", ESTIMATORS))
def test_estimator_passes_all_checks_without_skips(estimator):
    # pytest runs the doctests itself.
    results = check_estimator(estimator, verbose=False, tests_to_exclude="test_doctest_examples")
    assert len(results) > 50
    assert {name: outcome for name, outcome in results.items() if outcome != "PASSED"} == {}
