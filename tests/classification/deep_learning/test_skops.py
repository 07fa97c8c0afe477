"""skops, the format in which MLflow's `log_model` stores a scikit-learn model by default."""

import numpy as np
import pytest
import skops.io

from sktime_flare.augmentation import Jitter
from sktime_flare.classification import AugmentedClassifier
from tests.classification.deep_learning.support import X, Y
from tests.support import QUICK_CLASSIFIERS


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_fitted_network_predicts_identically_after_skops_round_trip(is_wrapped):
    network = QUICK_CLASSIFIERS["ODCNNClassifier"](random_state=0)
    model = AugmentedClassifier(network, Jitter(), random_state=0) if is_wrapped else network
    expected = model.fit(X, Y).predict_proba(X)
    contents = skops.io.dumps(model)
    trusted_types = skops.io.get_untrusted_types(data=contents)
    assert all(name.startswith(("sktime_flare.", "sklearn.")) for name in trusted_types)
    loaded = skops.io.loads(contents, trusted=trusted_types)
    np.testing.assert_array_equal(loaded.predict_proba(X), expected)
