"""A cluster bootstrap over regions, since the windows of one region are strongly correlated."""

import numpy as np
from scipy import stats

_STATISTICAL_POWER = 0.8


class RegionBootstrap:
    """A fixed set of resamples of the regions. Scoring all models on it pairs their differences.

    The methods take ``values``, which contains one score for each column of ``weights``.

    Attributes
    ----------
    region : ndarray of shape (n_windows,)
        Each window's row index in ``weights``.
    weights : ndarray of shape (n_regions, 1 + n_resamples)
        The multiplicity of each region in each resample. The first column is the original sample.
    """

    def __init__(self, event: np.ndarray, groups: np.ndarray, n_resamples: int, seed: int) -> None:
        region_ids, self.region = np.unique(groups, return_inverse=True)
        n_regions = len(region_ids)
        counts = _sample_bootstrap_counts(n_regions, n_resamples, seed)
        self.weights = np.ascontiguousarray(np.vstack([np.ones(n_regions), counts]).T)
        # Kish's effective sample size, because a few flaring regions contain most of the events.
        event_counts = np.bincount(self.region, event)
        self._effective_size = event_counts.sum() ** 2 / max(np.square(event_counts).sum(), 1)

    def compute_interval(
        self, score_name: str, values: np.ndarray, confidence: float
    ) -> tuple[float, float]:
        """Return the percentile interval, expanded by Student's t for a small sample."""
        replicates = self._select_valid_replicates(values)
        if len(replicates) == 0:
            return np.nan, np.nan
        if score_name == "brier_skill":
            # Its replicates are biased low: in simulation, their percentiles have 89% coverage.
            margin = self.compute_margin(values, confidence)
            return float(values[0] - margin), float(min(values[0] + margin, 1))
        tail_probability = stats.norm.sf(self._compute_critical_value(confidence))
        low, high = np.quantile(replicates, [tail_probability, 1 - tail_probability])
        return float(low), float(high)

    def compute_margin(self, values: np.ndarray, confidence: float) -> float:
        """Return the half-width of a symmetric interval, from the bootstrap standard error.

        Unlike percentiles, it supports a ``confidence`` too high for the number of resamples.
        """
        replicates = self._select_valid_replicates(values)
        if len(replicates) == 0:
            return np.nan
        return float(self._compute_critical_value(confidence) * replicates.std())

    def compute_detectable_difference(self, values: np.ndarray, confidence: float) -> float:
        """Return the minimum true difference that is significant with 80% power."""
        # With probability 1 - power, an estimate is more than this below the true difference.
        power_margin = self.compute_margin(values, 2 * _STATISTICAL_POWER - 1)
        return self.compute_margin(values, confidence) + power_margin

    def _select_valid_replicates(self, values: np.ndarray) -> np.ndarray:
        """Return the finite scores of the resamples, or none if at most one region has events."""
        replicates = values[1:]
        return replicates[np.isfinite(replicates)] if self._effective_size > 1 else replicates[:0]

    def _compute_critical_value(self, confidence: float) -> float:
        degrees_of_freedom = self._effective_size - 1
        t_quantile = stats.t.isf((1 - confidence) / 2, degrees_of_freedom)
        return float(t_quantile * np.sqrt(self._effective_size / degrees_of_freedom))


def draw_seed_weights(n_seeds: int, n_resamples: int) -> np.ndarray:
    """Return each seed's weight in a mean: in the original sample, then in each resample."""
    counts = _sample_bootstrap_counts(n_seeds, n_resamples, seed=1).T
    # A bootstrap of n values underestimates their variance by the factor (n - 1) / n.
    corrected_counts = 1 + (counts - 1) * np.sqrt(n_seeds / max(n_seeds - 1, 1))
    return np.hstack([np.ones((n_seeds, 1)), corrected_counts]) / n_seeds


def _sample_bootstrap_counts(n_items: int, n_resamples: int, seed: int) -> np.ndarray:
    """Return the multiplicity of each item in each resample, of shape (n_resamples, n_items)."""
    probabilities = np.full(n_items, 1 / n_items)
    return np.random.default_rng(seed).multinomial(n_items, probabilities, n_resamples)
