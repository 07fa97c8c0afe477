"""Paired differences and reliability tables, for ``Results`` and ``Hindcast`` alike."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sktime_flare.metrics._bootstrap import RegionBootstrap

# Narrow at the low end, where most forecasts of a rare event lie.
_PROBABILITY_BIN_EDGES = (0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1)


class PairedDifference(NamedTuple):
    """A model's score minus a reference's, with its confidence interval."""

    difference: float
    low: float
    high: float
    is_significant: bool
    min_detectable: float


def compute_paired_difference(
    bootstrap: RegionBootstrap,
    model_scores: np.ndarray,
    reference_scores: np.ndarray,
    *,
    confidence: float,
    n_comparisons: int,
) -> PairedDifference:
    """Compare two scores that were computed on each column of ``bootstrap.weights``.

    Bonferroni's correction makes ``confidence`` the joint level of ``n_comparisons`` intervals.
    """
    differences = model_scores - reference_scores
    corrected_confidence = 1 - (1 - confidence) / n_comparisons
    estimate = differences[0]
    margin = bootstrap.compute_margin(differences, corrected_confidence)
    return PairedDifference(
        difference=estimate,
        low=estimate - margin,
        high=estimate + margin,
        is_significant=abs(estimate) > margin,
        min_detectable=bootstrap.compute_detectable_difference(differences, corrected_confidence),
    )


def compute_reliability_table(observed: ArrayLike, probability: ArrayLike) -> pd.DataFrame:
    """Return ``n``, ``n_events`` and the mean ``forecast`` and ``observed`` rate of each bin.

    Empty bins are omitted.
    """
    forecasts = pd.DataFrame({"observed": observed, "probability": probability})
    bins = pd.cut(forecasts["probability"], _PROBABILITY_BIN_EDGES, include_lowest=True)
    table = forecasts.groupby(bins).agg(
        n=("observed", "size"),
        n_events=("observed", "sum"),
        forecast=("probability", "mean"),
        observed=("observed", "mean"),
    )
    labels = [f"{max(interval.left, 0):.0%} to {interval.right:.0%}" for interval in table.index]
    return table.set_axis(pd.Index(labels, name="probability")).astype({"observed": float})
