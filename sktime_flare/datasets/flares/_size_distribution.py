"""Estimate the flux from which a flare list is complete, from its size distribution.

The number of flares above a flux F is proportional to 1 / F. So in a list that is complete from
``min_flux``, the weakest flare of a day reaches ``ratio * min_flux`` with a probability of at most
``1 / ratio``. In a list that is complete only from the latter flux, it does on most days. For each
such hypothesis, a two-state Viterbi recursion accumulates the log-likelihood ratio over the days.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

# Each is a flux ratio, and the probability that a day has a flare below that limit: low for a list
# with a cutoff, and higher for a list that includes selected weak flares.
_HYPOTHESES = (
    *((ratio, 0.05) for ratio in (1.4, 2, 3, 5, 7, 10, 20, 50, 100)),
    *((ratio, 0.35) for ratio in (5, 7, 10)),
)
# The log-likelihood cost of a change of state: 1.3 times the maximum that SWPC's list of 1996-2009
# accumulates for any hypothesis.
_TRANSITION_COST = 8.0


class DailyMinima(NamedTuple):
    """The days that have a flare, each with its minimum flux and its number of flares."""

    days: np.ndarray
    flux: np.ndarray
    flare_counts: np.ndarray


def compute_daily_minima(times: np.ndarray, flux: np.ndarray) -> DailyMinima:
    days, day_indices, flare_counts = np.unique(
        times.astype("datetime64[D]"), return_inverse=True, return_counts=True
    )
    minima = np.full(len(days), np.inf)
    np.minimum.at(minima, day_indices, flux)
    return DailyMinima(days.astype("datetime64[s]"), minima, flare_counts)


def estimate_completeness_limits(
    minima: DailyMinima, min_flux: float, *, is_causal: bool
) -> np.ndarray:
    """Return, for each day, the flux from which the list is complete; at least ``min_flux``.

    With ``is_causal``, the estimate for a day does not depend on later days.
    """
    ratios, outlier_probabilities = np.array(_HYPOTHESES).T[:, :, None]
    candidate_fluxes = np.round(ratios * min_flux, 9)
    log_ratios = np.where(
        minima.flux >= candidate_fluxes,
        np.log((1 - outlier_probabilities) * ratios),
        np.log(outlier_probabilities / (1 - 1 / ratios)),
    )
    # On active days the X-ray background masks weak flares, so their absence has less weight.
    scores = np.where(log_ratios > 0, log_ratios / np.sqrt(minima.flare_counts), log_ratios)
    is_incomplete = np.any([_find_incomplete_days(row, is_causal) for row in scores], axis=0)
    most_likely_indices = np.cumsum(log_ratios * is_incomplete, axis=1).argmax(axis=0)
    return np.where(is_incomplete, candidate_fluxes[most_likely_indices, 0], min_flux)


def _find_incomplete_days(scores: np.ndarray, is_causal: bool) -> np.ndarray:
    """Return the mask of days whose most likely state is incomplete. A list starts complete."""
    totals = np.append(0, np.cumsum(scores))
    max_interval_score = (totals - np.minimum.accumulate(totals)).max()
    if max_interval_score <= _TRANSITION_COST:  # skip the recursion, which is slow
        return np.zeros(len(scores), bool)
    log_odds = _propagate_log_odds(scores, -_TRANSITION_COST) + scores
    if not is_causal:
        log_odds += _propagate_log_odds(scores[::-1], 0)[::-1]
    return log_odds > 0


def _propagate_log_odds(scores: np.ndarray, initial: float) -> np.ndarray:
    """Return, for each day, the log odds of the incomplete state from the preceding ``scores``."""

    def add_score(log_odds: float, score: float) -> float:
        return min(max(log_odds + score, -_TRANSITION_COST), _TRANSITION_COST)

    return np.array(list(accumulate(scores[:-1].tolist(), add_score, initial=initial)))
