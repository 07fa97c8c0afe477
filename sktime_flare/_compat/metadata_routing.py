"""Fit a classifier of any library with the metadata that it accepts."""

from typing import Any

from sklearn import config_context
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter


def fit_with_metadata(
    classifier: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    subclasses: Any = None,
) -> Any:
    """Fit ``classifier``, passing ``groups`` and ``subclasses`` only if it accepts them.

    Raise an error if it does not accept ``sample_weight``, which must not be ignored.
    """
    arguments = {"sample_weight": sample_weight, "groups": groups, "subclasses": subclasses}
    metadata = {name: value for name, value in arguments.items() if value is not None}
    signature_names = {name for name in metadata if has_fit_parameter(classifier, name)}
    routed_names = _get_routed_names(classifier, list(metadata))
    accepted_names = signature_names | routed_names
    if sample_weight is not None and "sample_weight" not in accepted_names:
        raise ValueError(f"{type(classifier).__name__}.fit does not accept `sample_weight`.")
    # Enable routing only if necessary: AdaBoost and Optuna's search fail when it is enabled.
    with config_context(enable_metadata_routing=bool(routed_names - signature_names)):
        return classifier.fit(X, y, **{name: metadata[name] for name in accepted_names})


def _get_routed_names(classifier: Any, names: list[str]) -> set[str]:
    """Return the ``names`` that ``classifier.fit`` consumes through metadata routing."""
    try:
        with config_context(enable_metadata_routing=True):
            return set(get_routing_for_object(classifier).consumes("fit", names))
    except NotImplementedError:  # raised by an estimator that does not support routing
        return set()


def reject_warm_start(classifier: Any) -> None:
    """Raise an error if ``classifier`` resumes its previous fit, which a wrapper's clone lacks."""
    if hasattr(classifier, "_uses_warm_start") and classifier._uses_warm_start():
        raise ValueError(
            "warm_start=True has no effect in a wrapper, which fits a clone. To fine-tune on "
            "augmented windows, use scikit-learn's make_pipeline(augmenter, network)."
        )
