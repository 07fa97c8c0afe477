"""Data and factories that the tests of the network classifiers share."""

import numpy as np
from keras import layers

from sktime_flare.classification import KerasNetworkClassifier
from tests.support import apply_small_body, make_level_windows

X, Y = make_level_windows()
GROUPS = np.arange(48) // 4


def make_custom_network(body=apply_small_body, **params):
    """Return a network with standard training, apart from its calibration."""
    defaults = {"n_epochs": 4, "batch_size": 16, "learning_rate": 0.01, "random_state": 0}
    return KerasNetworkClassifier.plain(body=body, **defaults | {"calibrate": True} | params)


def make_pooled_body(make_layer):
    return lambda x: layers.GlobalAveragePooling1D()(make_layer()(x))
