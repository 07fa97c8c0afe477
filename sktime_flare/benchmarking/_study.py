"""The paper's experiments, as a dict of models for ``compare``."""

import operator
import warnings
from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import Any

from sktime_flare._model_registry import (
    NETWORK_NAMES,
    PAPER_AUGMENTERS,
    PAPER_MODELS,
    PLAIN_NETWORK_NAMES,
    build_augmenter,
    build_model,
)
from sktime_flare.augmentation import Scaling
from sktime_flare.benchmarking._ablation import ABLATIONS, AblatedClassifier
from sktime_flare.benchmarking._results.records import ABLATED, ORIGINAL, PLACEBO, Name
from sktime_flare.classification import AugmentedClassifier
from sktime_flare.exceptions import IncompleteResultsWarning

_ORIGINAL_EXPERIMENT = 1
# By experiment number: the prefix of the condition, and the arguments of AugmentedClassifier.
_AUGMENTATION_EXPERIMENTS: dict[int, tuple[str, dict[str, Any]]] = {
    2: ("replaced", {"keep_original": False}),
    3: ("stacked", {}),
    4: ("minority", {"minority_only": True}),
}
_ABLATION_EXPERIMENT = 5
_EXPERIMENTS = (_ORIGINAL_EXPERIMENT, *_AUGMENTATION_EXPERIMENTS, _ABLATION_EXPERIMENT)


def make_model(name: str) -> Any:
    """Return a new classifier by the name that the command line and the reports use."""
    return build_model(name)


def paper_study(
    models: Sequence[str] = tuple(PAPER_MODELS),
    augmenters: Sequence[str] = tuple(PAPER_AUGMENTERS),
    experiments: Sequence[int] = (1, 2, 3, 5),
) -> dict[Name, Any]:
    """Return the paper's experiments for ``compare``.

    Parameters
    ----------
    models : sequence of str
        Any of ``svm-unweighted``, ``svm-undersampled``, ``svm``, ``ensemble``, the networks
        ``odcnn``, ``encoder``, ``resnet``, ``mccnn`` and ``inception``, and their plain variants
        such as ``resnet-plain``. Experiments 2 to 5 use the plain networks among them; if there
        is none, the other networks; and if there is no network, all the models.
    augmenters : sequence of str
        Any of ``jitter``, ``smoothing``, ``scaling``, ``magnitude-warping``, ``time-warping``,
        ``window-warping`` and ``window-slicing``, or a chain like ``scaling+jitter``.
    experiments : sequence of int
        1: the models on the original data. 2: training data replaced by each augmenter's copies.
        3: the originals stacked with those copies. 4, not in the paper: copies of the flaring
        class only. 5, the paper's premise: training and testing on last values, and on shuffled
        time.

    Notes
    -----
    Plain networks train for the same number of epochs under every condition, so stacking doubles
    their training steps. Experiments 3 and 4 therefore have a placebo, which stacks unchanged
    copies. In experiment 2, unchanged copies are the original condition.

    Examples
    --------
    >>> [condition for _, condition in paper_study(["resnet-plain"], ["jitter"], [3])]
    ['original', 'stacked: placebo', 'stacked: jitter']
    """
    for experiment in experiments:
        if experiment not in _EXPERIMENTS:
            allowed = ", ".join(map(str, _EXPERIMENTS))
            raise ValueError(f"experiments must be among {allowed}, got {experiment!r}.")
    augmenter_chains = {name: _build_augmenter_chain(name) for name in augmenters}
    original_models = {name: build_model(name) for name in models}
    studied_names = (
        [name for name in models if name in PLAIN_NETWORK_NAMES]
        or [name for name in models if name in NETWORK_NAMES]
        or models
    )
    included_names = models if _ORIGINAL_EXPERIMENT in experiments else studied_names
    omitted_names = [name for name in models if name not in included_names]
    if omitted_names and list(models) != list(PAPER_MODELS):
        warnings.warn(
            f"The study omits {', '.join(omitted_names)}: if `models` includes {studied_names[0]}, "
            "they run only in experiment 1. Add 1 to `experiments` to include them.",
            IncompleteResultsWarning,
            stacklevel=2,
        )
    study: dict[Name, Any] = {(name, ORIGINAL): original_models[name] for name in included_names}
    for name, experiment in product(studied_names, experiments):
        for condition, model in _build_conditions(name, experiment, augmenter_chains).items():
            study[name, condition] = model
    return study


def _build_conditions(
    model_name: str, experiment: int, augmenters: dict[str, Any]
) -> dict[str, Any]:
    """Return the classifiers that ``experiment`` adds to the original one, by condition."""
    if experiment == _ORIGINAL_EXPERIMENT:
        return {}
    if experiment == _ABLATION_EXPERIMENT:
        return {
            f"{ABLATED}: {ablation}": AblatedClassifier(build_model(model_name), ablation)
            for ablation in ABLATIONS
        }
    prefix, options = _AUGMENTATION_EXPERIMENTS[experiment]
    if options.get("keep_original", True):
        augmenters = {PLACEBO: Scaling(sigma=0.0), **augmenters}
    return {
        f"{prefix}: {name}": AugmentedClassifier(build_model(model_name), augmenter, **options)
        for name, augmenter in augmenters.items()
    }


def _build_augmenter_chain(chain_name: str) -> Any:
    """Compose the augmenters of a name like ``"scaling+jitter"``."""
    return reduce(operator.mul, [build_augmenter(name) for name in chain_name.split("+")])
