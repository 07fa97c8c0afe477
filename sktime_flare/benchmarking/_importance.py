"""The permutation importance of a model's input channels."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from sktime_flare._base.constraints import Seed, require_integer
from sktime_flare._base.range_validation import disable_range_checks
from sktime_flare._base.seeding import resolve_seed
from sktime_flare._utils.arrays import split_into_blocks
from sktime_flare._utils.parallel import map_chunks, map_in_threads
from sktime_flare.classification._base import BaseFlareClassifier, ChannelFeatureStages
from sktime_flare.datasets import FlareDataset
from sktime_flare.metrics import tss_scorer

_MAX_REPEATS = 1000


class _FeatureClassifier(ClassifierMixin, BaseEstimator):
    """Exposes the stage of ``model`` that follows its per-channel features to a scorer."""

    def __init__(self, model: BaseFlareClassifier, stages: ChannelFeatureStages) -> None:
        self.model = model
        self.stages = stages
        self.classes_ = model.classes_

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        blocks = split_into_blocks(features, 4096)
        return np.concatenate(map_in_threads(self.stages.predict_from_features, blocks))

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.model._predict_labels(self.predict_proba(features))


def channel_importance(
    model: Any,
    data: FlareDataset,
    *,
    scoring: str | Callable[..., float] = "average_precision",
    together: Sequence[Sequence[str]] | None = None,
    n_repeats: int = 5,
    random_state: Seed = None,
) -> pd.DataFrame:
    """Return the decrease in a fitted model's score when a channel is permuted across windows.

    Parameters
    ----------
    model : fitted classifier
    data : FlareDataset
        Windows that the model was not trained on.
    scoring : str or scorer, default="average_precision"
    together : list of lists of str, optional
        Groups of channels to permute jointly, instead of individually. Correlated channels are
        redundant, so each of them alone can have a low importance.
    n_repeats : int, default=5
        The number of permutations of each channel or group, at most 1,000.
    random_state : int or RandomState, optional

    Returns
    -------
    DataFrame
        The ``mean`` and ``std`` of the decrease over the repeats, in descending order of ``mean``.
    """
    require_integer(1, _MAX_REPEATS).check("n_repeats", n_repeats)
    channel_groups = _resolve_channel_groups(together, data.channels)
    scorer = get_scorer(scoring)
    rng = np.random.default_rng(resolve_seed(random_state))
    unpermuted_score = scorer(model, data.X, data.y)

    X = data.X
    # Unlike the result of `make_scorer`, an arbitrary callable may inspect the model or windows.
    uses_only_predictions = type(scorer) is type(tss_scorer)
    if uses_only_predictions:
        model, X = _precompute_channel_features(model, X)

    permuted = X.copy()
    importances = {}
    for names in channel_groups:
        channel_indices = [data.channels.index(name) for name in names]
        scores = []
        for _ in range(n_repeats):
            permutation = rng.permutation(len(data))
            permuted[:, channel_indices] = X[permutation[:, None], channel_indices]
            with disable_range_checks():  # a permutation breaks the ratios between channels
                scores.append(scorer(model, permuted, data.y))
        permuted[:, channel_indices] = X[:, channel_indices]
        importances["+".join(names)] = (unpermuted_score - np.mean(scores), np.std(scores))
    table = pd.DataFrame.from_dict(importances, orient="index", columns=["mean", "std"])
    return table.sort_values("mean", ascending=False)


def _resolve_channel_groups(
    together: Sequence[Sequence[str]] | None, channels: Sequence[str]
) -> Sequence[Sequence[str]]:
    if together is None:
        return [[name] for name in channels]
    if any(isinstance(names, str) for names in together):
        raise ValueError(f"together must be a list of lists, like [['A', 'B']], got {together!r}.")
    unknown_names = [name for names in together for name in names if name not in channels]
    if unknown_names:
        raise ValueError(
            f"`together` must contain only the channels {', '.join(channels)}, "
            f"got {unknown_names[0]!r}."
        )
    return together


def _precompute_channel_features(model: Any, X: np.ndarray) -> tuple[Any, np.ndarray]:
    """Return a model and its input that avoid recomputing features for each permutation.

    Return ``model`` and ``X`` unchanged if the model provides no per-channel features.
    """
    stages = model._get_channel_feature_stages() if isinstance(model, BaseFlareClassifier) else None
    if stages is None:
        return model, X
    features = np.concatenate(map_chunks(lambda rows: stages.extract_features(X[rows]), X))
    return _FeatureClassifier(model, stages), features
