"""Attribute one forecast to the channels, and to the hours, of its window."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._base.constraints import COUNT, Seed
from sktime_flare._base.range_validation import disable_range_checks
from sktime_flare._base.seeding import resolve_seed
from sktime_flare._utils.arrays import split_into_blocks
from sktime_flare.datasets import FlareDataset, WindowRule

_MAX_SEGMENTS = 48
_CANDIDATES_PER_SAMPLE = 8  # bounds the predictions that select the background sample

type OutputFunction = Callable[[np.ndarray], np.ndarray]


@dataclass(repr=False, eq=False)
class Explanation:
    """The attributions (Shapley values) of a forecast. Each set sums to ``probability - baseline``.

    Parameters
    ----------
    channels : Series
        Each channel's attribution, in descending order.
    hours : Series
        Each time segment's attribution, in chronological order. The index is the start of the
        segment in hours relative to the end of the window, so the last is usually -1.
    probability : float
        The model's output for the window.
    baseline : float
        Its mean output over the background sample.
    is_probability : bool, default=True
        False if the model has no ``predict_proba``, so that the output is a score.

    Attributes
    ----------
    channels, hours : Series
        The two sets of attributions, as above.

    See Also
    --------
    explain : Computes an explanation.
    plot_explanation : Plots an explanation.

    References
    ----------
    Lundberg and Lee (2017), "A Unified Approach to Interpreting Model Predictions".
    """

    channels: pd.Series
    hours: pd.Series
    probability: float
    baseline: float
    is_probability: bool = True

    def __repr__(self) -> str:
        output_name, spec = ("probability", ".1%") if self.is_probability else ("score", ".3f")
        heading = (
            f"Attributions for a {output_name} of {self.probability:{spec}}, relative to a "
            f"baseline of {self.baseline:{spec}} (the mean of the background sample)"
        )
        tables = [
            attributions.to_string(float_format=lambda value: f"{value:+z{spec}}")
            for attributions in (self.channels, self.hours)
        ]
        return "\n\n".join([heading, *tables])


def explain(
    model: Any,
    window: np.ndarray,
    background: FlareDataset | np.ndarray,
    *,
    channels: Sequence[str] | None = None,
    rule: WindowRule | None = None,
    label: Any = None,
    n_samples: int = 64,
    random_state: Seed = 0,
) -> Explanation:
    """Attribute a classifier's forecast for one window to each channel and to each hour.

    The attributions are Shapley values. They are estimated by replacing one channel, or one hour,
    of a background window at a time with that of ``window``, in a random order and in its reverse.

    Parameters
    ----------
    model : fitted classifier or pipeline
        Without ``predict_proba``, its ``decision_function`` is explained, or else its label.
    window : ndarray of shape (n_channels, n_steps)
    background : FlareDataset, or ndarray of shape (n_windows, n_channels, n_steps)
        The windows from which the background sample is drawn, such as the training data.
    channels : sequence of str, optional
        The channel names, if ``background`` is an array.
    rule : WindowRule, optional
        The cadence, if ``background`` is an array; by default 12 minutes. Steps that are over an
        hour apart are explained individually, and long windows in at most 48 segments.
    label : label, optional
        The class whose probability is explained; by default the last.
    n_samples : int, default=64
        The size of the background sample, which is drawn at even quantiles of the model's output.
        Four times as many windows halve the sampling error.
    random_state : int or RandomState, default=0

    Returns
    -------
    Explanation

    Examples
    --------
    >>> from sktime_flare.classification import LastValueClassifier
    >>> from sktime_flare.datasets import make_flare_dataset
    >>> data = make_flare_dataset(20, random_state=0)
    >>> model = LastValueClassifier().fit(data.X, data.y)
    >>> float(explain(model, data.X[data.y.argmax()], data).hours.abs().idxmax())
    -1.0
    """
    COUNT.check("n_samples", n_samples)
    if isinstance(background, FlareDataset):
        channels = background.channels if channels is None else channels
        rule = rule or background.rule
        background = background.X
    background, window = np.asarray(background), np.asarray(window, float)
    if window.shape[:-2] == (1,):
        window = window[0]
    if background.ndim != 3 or not len(background) or window.shape != background.shape[1:]:
        raise ValueError(
            "`window` must have the shape (n_channels, n_steps), and `background` the shape "
            f"(n_windows, n_channels, n_steps), got {window.shape} and {background.shape}."
        )
    n_channels, n_steps = window.shape
    names = list(range(n_channels)) if channels is None else list(channels)
    if len(names) != n_channels:
        raise ValueError(
            f"channels must be {n_channels} names, one for each row of `window`, got {len(names)}."
        )
    compute_output = _make_output_function(model, label)
    rng = np.random.default_rng(resolve_seed(random_state))
    sample = _draw_background_sample(compute_output, background, n_samples, rng)
    outputs = compute_output(np.concatenate([sample, window[None]]))  # validates the real windows
    # A small background is repeated with equal weights, for more permutations.
    sample_indices = np.tile(np.arange(len(sample)), n_samples // len(sample))
    sample, outputs = sample[sample_indices], np.append(outputs[sample_indices], outputs[-1])

    segment_indices, start_hours = _split_into_segments(n_steps, rule or WindowRule())
    with disable_range_checks():
        by_channel, by_hour = (
            _estimate_shapley_values(compute_output, window, sample, outputs, feature_indices, rng)
            for feature_indices in (np.arange(n_channels)[:, None], segment_indices[None])
        )
    channel_attributions = pd.Series(by_channel, pd.Index(names, name="channel"))
    return Explanation(
        channels=channel_attributions.sort_values(ascending=False),
        hours=pd.Series(by_hour, pd.Index(start_hours, name="hour")),
        probability=float(outputs[-1]),
        baseline=float(outputs[:-1].mean()),
        is_probability=hasattr(model, "predict_proba"),
    )


def select_quantile_indices(values: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of ``count`` evenly spaced quantiles of ``values``."""
    ranks = ((np.arange(count) + 0.5) * len(values) / count).astype(int)
    return np.argsort(values)[ranks]


def _draw_background_sample(
    compute_output: OutputFunction, background: np.ndarray, n_samples: int, rng: np.random.Generator
) -> np.ndarray:
    """Return at most ``n_samples`` windows of ``background``, at even quantiles of the output."""
    if len(background) <= n_samples:
        return background
    candidate_count = _CANDIDATES_PER_SAMPLE * n_samples
    candidates = background[rng.permutation(len(background))[:candidate_count]]
    return candidates[select_quantile_indices(compute_output(candidates), n_samples)]


def _split_into_segments(n_steps: int, rule: WindowRule) -> tuple[np.ndarray, np.ndarray]:
    """Return each step's segment index, and each segment's start in hours from the window's end."""
    segment_length = max(round(3600 / rule.cadence_seconds), math.ceil(n_steps / _MAX_SEGMENTS))
    # Counted from the end, so that only the first segment can be incomplete.
    indices_from_end = np.arange(n_steps)[::-1] // segment_length
    start_hours = -np.bincount(indices_from_end).cumsum()[::-1] * rule.cadence_seconds / 3600
    return indices_from_end[0] - indices_from_end, start_hours


def _estimate_shapley_values(
    compute_output: OutputFunction,
    window: np.ndarray,
    sample: np.ndarray,
    outputs: np.ndarray,
    feature_indices: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return each feature's mean marginal contribution over antithetic permutations.

    ``outputs`` contains the model's outputs for ``sample`` and, last, for ``window``.
    ``feature_indices`` assigns the values of a window to features, and broadcasts to its shape.
    """
    n_features = feature_indices.max() + 1
    forward_ranks = rng.permuted(np.tile(np.arange(n_features), (len(sample), 1)), axis=1)
    ranks = np.stack([forward_ranks, n_features - 1 - forward_ranks])
    # The output by direction, background window and number of replaced features.
    paths = np.empty((2, len(sample), n_features + 1))
    paths[..., 0], paths[..., -1] = outputs[:-1], outputs[-1]
    interior_indices = np.indices(paths[..., 1:-1].shape).reshape(3, -1)
    for block in split_into_blocks(interior_indices.T):
        direction, sample_index, max_rank = block.T
        is_replaced = ranks[direction, sample_index] <= max_rank[:, None]
        mixed_windows = np.where(is_replaced[:, feature_indices], window, sample[sample_index])
        paths[direction, sample_index, 1 + max_rank] = compute_output(mixed_windows)
    return np.take_along_axis(np.diff(paths), ranks, axis=2).mean(axis=(0, 1))


def _make_output_function(model: Any, label: Any) -> OutputFunction:
    classes = list(getattr(model, "classes_", []))
    if not classes:
        raise ValueError(f"model must be a fitted classifier, got {model!r}.")
    if label is not None and label not in classes:
        raise ValueError(f"label must be one of {np.array(classes).tolist()}, got {label!r}.")
    column = -1 if label is None else classes.index(label)

    def compute_output(X: np.ndarray) -> np.ndarray:
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(X), float)[:, column]
        if not hasattr(model, "decision_function"):
            return (np.asarray(model.predict(X)) == classes[column]).astype(float)
        scores = model.decision_function(X)
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        return scores[:, column]

    return compute_output
