"""Score forecasts against their outcomes, with intervals from a bootstrap of the groups."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from sktime_flare.metrics import skill_report
from sktime_flare.metrics._bootstrap import RegionBootstrap
from sktime_flare.metrics._comparison import compute_paired_difference
from sktime_flare.metrics._weighted import compute_weighted_scores

SCORED_COLUMNS = ["probability", "alarm", "observed", "flared_before", "group"]
_COMPARISON_COLUMNS = ["reference", "score", "n", "ours", "theirs", "difference", "low", "high"]
_COMPARED_SCORES = ("brier_skill", "roc_auc", "tss")
_N_RESAMPLES = 2000
_CONFIDENCE = 0.95
_MIN_FLARING_GROUPS = 5  # with fewer, an interval is wider than the range of its score


class ForecastArrays(NamedTuple):
    observed: np.ndarray
    alarm: np.ndarray
    probability: np.ndarray

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        observed, alarm = table[["observed", "alarm"]].to_numpy(bool).T
        return cls(observed, alarm, table["probability"].to_numpy())


class Pairing(NamedTuple):
    """Rows of the model's forecasts, and the references for the same rows by name."""

    table: pd.DataFrame
    references: dict[str, ForecastArrays]


def has_both_outcomes(table: pd.DataFrame) -> bool:
    return table["observed"].nunique() == 2


def compute_scores(table: pd.DataFrame) -> pd.DataFrame:
    observed, alarm, probability = ForecastArrays.from_table(table)
    groups = table["group"] if _supports_intervals(table) else None
    return skill_report(observed, alarm, probability, groups=groups, pos_label=True)


def pair_with_baselines(table: pd.DataFrame) -> Pairing:
    """Pair with climatology and persistence. Both use the rates of ``table``, with hindsight."""
    observed, flared_before = table[["observed", "flared_before"]].to_numpy(bool).T
    base_rate = np.full(len(table), observed.mean())
    conditional_rate = pd.Series(observed).groupby(flared_before).transform("mean").to_numpy()
    baselines = {
        "climatology": ForecastArrays(observed, np.zeros_like(observed), base_rate),
        "persistence": ForecastArrays(observed, flared_before, conditional_rate),
    }
    return Pairing(table, baselines)


def pair_with_reference(
    table: pd.DataFrame, reference: pd.DataFrame, name: str, alarm_level: float | None
) -> Pairing | None:
    """Pair on the rows that both cover. Return None unless those contain both outcomes."""
    reference = reference[["probability", "observed"]].reindex(table.index).dropna()
    common_rows = table.loc[reference.index]
    if not has_both_outcomes(common_rows):
        return None
    alarm_level = alarm_level or common_rows["observed"].mean()
    reference = reference.assign(alarm=reference["probability"] > alarm_level)
    return Pairing(common_rows, {name: ForecastArrays.from_table(reference)})


def compare_with_references(pairings: list[Pairing]) -> pd.DataFrame:
    """Return the paired differences. A score's intervals hold jointly over all the references."""
    n_comparisons = sum(len(pairing.references) for pairing in pairings)
    rows = [row for pairing in pairings for row in _iter_differences(pairing, n_comparisons)]
    return pd.DataFrame(rows, columns=_COMPARISON_COLUMNS).set_index(["reference", "score"])


def _iter_differences(pairing: Pairing, n_comparisons: int) -> Iterator[dict[str, Any]]:
    table = pairing.table
    model = ForecastArrays.from_table(table)
    n_resamples = _N_RESAMPLES if _supports_intervals(table) else 0
    bootstrap = RegionBootstrap(model.observed, table["group"].to_numpy(), n_resamples, seed=0)
    model_scores = compute_weighted_scores(*model, bootstrap.region, bootstrap.weights)
    for name, reference in pairing.references.items():
        reference_scores = compute_weighted_scores(*reference, bootstrap.region, bootstrap.weights)
        for score in _COMPARED_SCORES:
            paired = compute_paired_difference(
                bootstrap,
                model_scores[score],
                reference_scores[score],
                confidence=_CONFIDENCE,
                n_comparisons=n_comparisons,
            )
            yield {
                "reference": name,
                "score": score,
                "n": len(table),
                "ours": model_scores[score][0],
                "theirs": reference_scores[score][0],
                "difference": paired.difference,
                "low": paired.low,
                "high": paired.high,
            }


def _supports_intervals(table: pd.DataFrame) -> bool:
    return table["group"][table["observed"] == 1].nunique() >= _MIN_FLARING_GROUPS
