"""The names of the models and augmenters that the study and the command line offer.

Entries are import paths, so that ``--help`` can list them without importing sktime.
"""

import pkgutil
from collections.abc import Mapping
from typing import Any


class EstimatorSpec:
    """The import path of an estimator's factory, and its arguments, which may be specs too."""

    def __init__(self, import_path: str, **params: Any) -> None:
        self.import_path = import_path
        self.params = params

    def build_estimator(self) -> Any:
        params = {
            name: value.build_estimator() if isinstance(value, EstimatorSpec) else value
            for name, value in self.params.items()
        }
        return pkgutil.resolve_name(self.import_path)(**params)


def _define_classifier(factory_name: str, **params: Any) -> EstimatorSpec:
    return EstimatorSpec(f"sktime_flare.classification:{factory_name}", **params)


def _define_textbook_svm(class_weight: str | None) -> EstimatorSpec:
    """Return an SVM with scikit-learn's defaults and no feature weighting."""
    return _define_classifier(
        "SummarySVMClassifier",
        C=1.0,
        gamma="scale",
        emphasis=0,
        class_weight=class_weight,
        max_samples=20_000,
    )


_PAPER_NETWORK_CLASSES = {
    "odcnn": "ODCNNClassifier",
    "encoder": "EncoderClassifier",
    "resnet": "ResNetClassifier",
    "mccnn": "MCCNNClassifier",
    "inception": "InceptionClassifier",
}
NETWORK_NAMES = tuple(_PAPER_NETWORK_CLASSES)
PLAIN_NETWORK_NAMES = tuple(f"{name}-plain" for name in NETWORK_NAMES)

PAPER_MODELS = {
    "svm-unweighted": _define_textbook_svm(class_weight=None),
    "svm-undersampled": _define_classifier(
        "UndersampledClassifier", classifier=_define_textbook_svm(class_weight="balanced")
    ),
    "svm": _define_classifier("SummarySVMClassifier"),
}
for _name, _class_name in _PAPER_NETWORK_CLASSES.items():
    PAPER_MODELS[f"{_name}-plain"] = _define_classifier(f"{_class_name}.plain")
    PAPER_MODELS[_name] = _define_classifier(_class_name)

MODELS = PAPER_MODELS | {
    "ensemble": _define_classifier("FlareEnsembleClassifier"),
    "last-value": _define_classifier("LastValueClassifier"),
    "lstm": _define_classifier("LSTMClassifier"),
    "gru": _define_classifier("LSTMClassifier", cell="gru"),
    "transformer": _define_classifier("TransformerClassifier"),
}

PAPER_AUGMENTERS = {
    "jitter": EstimatorSpec("sktime_flare.augmentation:Jitter"),
    "smoothing": EstimatorSpec("sktime_flare.augmentation:Smoothing"),
    "scaling": EstimatorSpec("sktime_flare.augmentation:Scaling"),
    "magnitude-warping": EstimatorSpec("sktime_flare.augmentation:MagnitudeWarping"),
}
AUGMENTERS = PAPER_AUGMENTERS | {
    "time-warping": EstimatorSpec("sktime_flare.augmentation:TimeWarping"),
    "window-warping": EstimatorSpec("sktime_flare.augmentation:WindowWarping"),
    "window-slicing": EstimatorSpec("sktime_flare.augmentation:WindowSlicing"),
}


def build_model(name: str) -> Any:
    """Return a new, unfitted classifier from ``MODELS``."""
    return _build_registered(MODELS, name, "model")


def build_augmenter(name: str) -> Any:
    """Return a new augmenter from ``AUGMENTERS``."""
    return _build_registered(AUGMENTERS, name, "augmenter")


def _build_registered(registry: Mapping[str, EstimatorSpec], name: str, kind: str) -> Any:
    if name not in registry:
        raise ValueError(f"Unknown {kind} {name!r}. The {kind} names are {', '.join(registry)}.")
    return registry[name].build_estimator()
