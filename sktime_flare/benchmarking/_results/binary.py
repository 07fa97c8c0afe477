"""The results of ``compare`` for one event: scores, confidence intervals and paired differences."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._base.constraints import FRACTION, require_one_of
from sktime_flare.benchmarking._results.exports import ExportMixin
from sktime_flare.benchmarking._results.records import (
    ABLATED,
    BASELINE,
    LOGISTIC_BASELINE,
    ORIGINAL,
    PLACEBO,
    Entry,
    Fit,
    Name,
    TestFold,
    Trial,
    describe_folds,
    format_condition,
    to_entry,
)
from sktime_flare.metrics._bootstrap import RegionBootstrap, draw_seed_weights
from sktime_flare.metrics._comparison import compute_paired_difference
from sktime_flare.metrics._weighted import COUNT_NAMES, SCORE_NAMES, compute_weighted_scores

_N_RESAMPLES = 2000
_TIMING_COLUMNS = ("fit_seconds", "predict_seconds")
_PAIR_COLUMNS = ("model", "condition", "versus", "versus_condition")
# In the order of the fields of PairedDifference.
_DIFFERENCE_COLUMNS = ("difference", "low", "high", "real", "detectable")
_PRINTED_COLUMNS = ["tss", "tss_low", "tss_high", "hss", "average_precision", "brier_skill"]


@dataclass(repr=False, eq=False)
class Results(ExportMixin):
    """The results of ``compare``. A model is named by a string, or by a pair with its condition.

    Parameters
    ----------
    fits : dict
        Each fit's forecasts and timings, by model, condition, fold and seed.
    folds : list
        Each test fold's row indices, outcomes and regions.
    about : dict
        Metadata of the run: the data, split, models and library versions.

    Attributes
    ----------
    table : DataFrame
        The scores of each fit.
    failures : DataFrame
        The fits that raised an error.
    entries : list of pairs of str
        The models and conditions whose fits all succeeded.

    See Also
    --------
    compare : Returns these results.
    write_report : Writes them as an HTML page with figures.

    References
    ----------
    Jolliffe and Stephenson (2012), "Forecast Verification", second edition.
    """

    fits: dict[Trial, Fit]
    folds: list[TestFold]
    about: dict[str, Any]

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per model, condition, fold and seed: scores, counts, timings and any error.

        Where they apply, it also has the ``fold_name`` of a split by partitions, the ``threshold``
        that ``compare`` selected, and the ``best_params`` of searches.
        """
        table = pd.DataFrame(
            [self._build_table_row(trial) for trial in self.fits],
            columns=[*Trial._fields, *SCORE_NAMES, *COUNT_NAMES, *_TIMING_COLUMNS, "error"],
        )
        if fold_names := self.about["fold_names"]:
            table.insert(3, "fold_name", [fold_names[fold] for fold in table["fold"]])
        thresholds = np.array([fit.threshold for fit in self.fits.values()], float)
        if self.about["threshold"] is not None or not np.isnan(thresholds).all():
            table["threshold"] = thresholds
        if any(fit.best_params for fit in self.fits.values()):
            table["best_params"] = [fit.best_params for fit in self.fits.values()]
        return table.astype(dict.fromkeys(COUNT_NAMES, "Int64"))

    @property
    def unit(self) -> str:
        """The resampling unit of the intervals: ``"region"``, or ``"rotation"`` (full disc)."""
        return self.about["unit"]

    @property
    def failures(self) -> pd.DataFrame:
        """The fits that raised an error. Their models are excluded from all summaries."""
        return self.table.loc[self.table["error"] != "", [*Trial._fields, "error"]]

    @cached_property
    def entries(self) -> list[Entry]:
        """The pairs of model and condition whose fits all succeeded."""
        failed_entries = {trial.entry for trial, fit in self.fits.items() if fit.error}
        all_entries = dict.fromkeys(trial.entry for trial in self.fits)
        return [entry for entry in all_entries if entry not in failed_entries]

    @property
    def plain_entries(self) -> list[Entry]:
        """The models in their original condition, and the baselines."""
        return [entry for entry in self.entries if entry[1] in (ORIGINAL, BASELINE)]

    def summary(self, confidence: float = 0.95) -> pd.DataFrame:
        """Return means over folds and seeds, with columns like ``tss_low`` and ``tss_high``.

        The intervals are bootstrapped over the test regions and the seeds.
        """
        FRACTION.check("confidence", confidence)
        grouped = self.table.groupby(["model", "condition"])
        means = grouped[[*SCORE_NAMES, *COUNT_NAMES, *_TIMING_COLUMNS]].mean()
        summary = means.loc[self.entries].astype(float)
        for score in SCORE_NAMES:
            intervals = [
                self._bootstrap.compute_interval(
                    score, self._resampled_scores[entry][score], confidence
                )
                for entry in self.entries
            ]
            summary[[f"{score}_low", f"{score}_high"]] = np.reshape(intervals, (-1, 2))
        return summary

    def mean_ranks(self, score: str = "tss") -> pd.Series:
        """Return each model's rank within a fold, averaged over folds and sorted; 1 is the best.

        Seeds are averaged before ranking, and ties get their average rank. A lower false alarm
        ratio is better, and so is a bias closer to 1.
        """
        require_one_of(*SCORE_NAMES).check("score", score)
        scores = self.table.groupby(["model", "condition", "fold"])[score].mean().unstack()
        scores = scores.loc[self.entries].dropna(how="all").dropna(how="all", axis=1)
        if score == "far":
            losses = scores
        elif score == "bias":
            losses = (scores - 1).abs()
        else:
            losses = -scores
        ranks = losses.rank(na_option="bottom").mean(axis=1)
        return ranks.sort_values(kind="stable").rename("mean_rank")

    def differences(
        self,
        pairs: Iterable[tuple[Name, Name]] | None = None,
        score: str = "tss",
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """Return paired differences, first minus second; by default of all ``plain_entries``.

        ``confidence`` is the joint level of the intervals, by Bonferroni's correction for the
        number of pairs. The column ``real`` marks a significant difference, whose interval
        excludes 0. ``detectable`` is the minimum detectable difference at 80% power.
        """
        FRACTION.check("confidence", confidence)
        require_one_of(*SCORE_NAMES).check("score", score)
        if pairs is None:
            pairs = combinations(self.plain_entries, 2)
        entry_pairs = [
            (self._resolve_entry(model), self._resolve_entry(reference))
            for model, reference in pairs
        ]
        rows = []
        for model, reference in entry_pairs:
            difference = compute_paired_difference(
                self._bootstrap,
                self._resampled_scores[model][score],
                self._resampled_scores[reference][score],
                confidence=confidence,
                n_comparisons=len(entry_pairs),
            )
            rows.append((*model, *reference, *difference))
        return pd.DataFrame(rows, columns=[*_PAIR_COLUMNS, *_DIFFERENCE_COLUMNS])

    def against(self, reference: Name = LOGISTIC_BASELINE, score: str = "tss") -> pd.DataFrame:
        """Return the ``differences`` between each of ``plain_entries`` and ``reference``."""
        reference_entry = self._resolve_entry(reference)
        pairs = [
            (entry, reference_entry) for entry in self.plain_entries if entry != reference_entry
        ]
        return self.differences(pairs, score)

    def augmentation_effects(self, score: str = "tss") -> pd.DataFrame:
        """Return the ``differences`` between each augmented condition of a model and its placebo.

        The placebo of ``"stacked: jitter"`` is ``"stacked: placebo"``. If the run has none, the
        reference is the model's original condition.
        """
        # Includes failed entries: a failed placebo must not change the reference.
        attempted_entries = {trial.entry for trial in self.fits}
        pairs = []
        for model, condition in self.entries:
            prefix, _, augmenter_name = condition.partition(": ")
            if condition in (ORIGINAL, BASELINE) or prefix == ABLATED or augmenter_name == PLACEBO:
                continue
            placebo = (model, f"{prefix}: {PLACEBO}")
            reference = placebo if placebo in attempted_entries else (model, ORIGINAL)
            if reference in self.entries:
                pairs.append(((model, condition), reference))
        return self.differences(pairs, score)

    def ablation_effects(self, score: str = "tss") -> pd.DataFrame:
        """Return the ``differences`` between each ablated condition of a model and its original.

        The ablations are last values and shuffled time.
        """
        pairs = [
            ((model, condition), (model, ORIGINAL))
            for model, condition in self.entries
            if condition.startswith(f"{ABLATED}: ") and (model, ORIGINAL) in self.entries
        ]
        return self.differences(pairs, score)

    def predictions(self, name: Name) -> pd.DataFrame:
        """Return a model's forecast for each test window; ``row`` is its index in the dataset."""
        entry = self._resolve_entry(name)
        tables = []
        for trial, fit in self.fits.items():
            if trial.entry != entry:
                continue
            fold = self.folds[trial.fold]
            columns = {
                "fold": trial.fold,
                "seed": trial.seed,
                "row": fold.rows,
                "y": fold.event,
                "alarm": fit.alarm,
                "probability": np.nan if fit.probability is None else fit.probability,
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    def __repr__(self) -> str:
        scores = self.summary()[_PRINTED_COLUMNS].rename(index=format_condition, level="condition")
        lines = [
            f"Results on {self.about['data']}",
            *describe_folds(self.about),
            "Mean scores; tss_low and tss_high are the bounds of the 95% interval of TSS.",
            scores.round(3).to_string(),
        ]
        if n_failures := len(self.failures):
            lines.append(f"{n_failures} of {len(self.fits)} fits failed.")
        return "\n".join(lines)

    def _resolve_entry(self, name: Name) -> Entry:
        for entry in (to_entry(name), (str(name), BASELINE)):
            if entry in self.entries:
                return entry
        raise ValueError(
            f"The model name must be one whose fits all succeeded, {self.entries}, got {name!r}."
        )

    def _build_table_row(self, trial: Trial) -> dict[str, Any]:
        fit = self.fits[trial]
        row = trial._asdict() | {name: getattr(fit, name) for name in (*_TIMING_COLUMNS, "error")}
        if not fit.error:
            original_sample_weights = self._bootstrap.weights[:, :1].copy()
            scores = self._compute_scores(trial, original_sample_weights)
            row |= {name: values[0] for name, values in scores.items()}
        return row

    @cached_property
    def _bootstrap(self) -> RegionBootstrap:
        event = np.concatenate([fold.event for fold in self.folds])
        region = np.concatenate([fold.region for fold in self.folds])
        return RegionBootstrap(event, region, _N_RESAMPLES, seed=0)

    def _compute_scores(self, trial: Trial, region_weights: np.ndarray) -> dict[str, np.ndarray]:
        """Return the scores of one fit, for each column of ``region_weights``."""
        fit, fold = self.fits[trial], self.folds[trial.fold]
        assert fit.alarm is not None
        offset = sum(len(previous_fold.rows) for previous_fold in self.folds[: trial.fold])
        region_indices = self._bootstrap.region[offset : offset + len(fold.rows)]
        return compute_weighted_scores(
            fold.event, fit.alarm, fit.probability, region_indices, region_weights
        )

    @cached_property
    def _resampled_scores(self) -> dict[Entry, dict[str, np.ndarray]]:
        """Each entry's mean scores: on the original sample, then on each bootstrap resample."""
        seeds = list(dict.fromkeys(trial.seed for trial in self.fits))
        weights_by_seed = dict(zip(seeds, draw_seed_weights(len(seeds), _N_RESAMPLES), strict=True))
        return {entry: self._resample_entry(entry, weights_by_seed) for entry in self.entries}

    def _resample_entry(
        self, entry: Entry, weights_by_seed: dict[int, np.ndarray]
    ) -> dict[str, np.ndarray]:
        mean_scores = {name: np.zeros(1 + _N_RESAMPLES) for name in SCORE_NAMES}
        for seed, seed_weights in weights_by_seed.items():
            scores_by_fold = [
                self._compute_scores(Trial(*entry, fold, seed), self._bootstrap.weights)
                for fold in range(len(self.folds))
            ]
            for name in SCORE_NAMES:
                # Mask a fold that has no flares in a resample. Discarding that resample would
                # favour those that contain every rare flaring region, and narrow the interval.
                valid_scores = np.ma.masked_invalid([scores[name] for scores in scores_by_fold])
                mean_scores[name] += seed_weights * valid_scores.mean(axis=0).filled(np.nan)
        return mean_scores
