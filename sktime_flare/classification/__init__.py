"""Classifiers of raw windows. ``BaseFlareClassifier`` documents their common interface."""

from sktime_flare.classification._base import BaseFlareClassifier
from sktime_flare.classification._ensemble import FlareEnsembleClassifier
from sktime_flare.classification._last_value import LastValueClassifier
from sktime_flare.classification._svm import SummarySVMClassifier
from sktime_flare.classification.compose._augmented import AugmentedClassifier
from sktime_flare.classification.compose._undersampled import UndersampledClassifier
from sktime_flare.classification.deep_learning._base import BaseNetworkClassifier
from sktime_flare.classification.deep_learning._encoder import EncoderClassifier
from sktime_flare.classification.deep_learning._inception import InceptionClassifier
from sktime_flare.classification.deep_learning._keras import KerasNetworkClassifier
from sktime_flare.classification.deep_learning._lstm import LSTMClassifier
from sktime_flare.classification.deep_learning._mccnn import MCCNNClassifier
from sktime_flare.classification.deep_learning._odcnn import ODCNNClassifier
from sktime_flare.classification.deep_learning._resnet import ResNetClassifier
from sktime_flare.classification.deep_learning._transformer import TransformerClassifier

__all__ = [
    "AugmentedClassifier",
    "BaseFlareClassifier",
    "BaseNetworkClassifier",
    "EncoderClassifier",
    "FlareEnsembleClassifier",
    "InceptionClassifier",
    "KerasNetworkClassifier",
    "LSTMClassifier",
    "LastValueClassifier",
    "MCCNNClassifier",
    "ODCNNClassifier",
    "ResNetClassifier",
    "SummarySVMClassifier",
    "TransformerClassifier",
    "UndersampledClassifier",
]
