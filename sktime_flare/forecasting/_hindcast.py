"""The forecasts of a past period with their outcomes, and their scores."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from sktime_flare._base.constraints import require_one_of
from sktime_flare._reporting.output_directory import write_with_backup
from sktime_flare._utils.arrays import hash_array
from sktime_flare._utils.file_io import PathLike
from sktime_flare.datasets import WindowRule
from sktime_flare.forecasting import _verification
from sktime_flare.forecasting._report import (
    FILENAMES,
    HindcastReport,
    LevelScores,
    Section,
    describe_counts,
)
from sktime_flare.forecasting._sources import Level, select_source_class
from sktime_flare.metrics._comparison import compute_reliability_table


@dataclass(repr=False, eq=False)
class Hindcast:
    """Past forecasts with their outcomes.

    Scores exclude the model's training periods. Their 95% confidence intervals are from a
    bootstrap of regions, or for the full disc of rotations of 27 days.

    Parameters
    ----------
    regions : DataFrame
        For each ``time`` and current region, the columns of ``Forecast.regions``; ``observed``,
        which is 1, 0, or missing outside the flare list's coverage; ``flared_before``, the
        persistence forecast; the ``group`` that is resampled; and ``in_training``.
    disc : DataFrame
        For each ``time``, the columns of ``Forecast.disc`` and the same four additional columns.
    against : DataFrame or None
        The full-disc references, indexed by their row in ``disc``: ``time`` (missing if their
        table has no issue times), ``valid_from``, ``probability`` and ``observed``.
    against_name : str
        Their name in ``comparison``: "SWPC" if their source is named after SWPC or is one of its
        products, else "other forecasts".
    flares : DataFrame
        The flare list, on the model's GOES scale.
    rule : WindowRule
        The definition of the windows and of the event.
    trained_on : str
        The name of the model's training data.
    alarm_levels : dict
        For ``"regions"`` and ``"disc"``, the probability that raises an alarm, or None if unknown.
    notes : list of str
        Caveats on the data and the model, such as the rows and times that were excluded, and how
        the table of reference forecasts was read.
    model_name : str, default="unknown"
        The classifier and its training data, for the column ``model`` of the written tables.
    against_regions : DataFrame, default=None
        The references per region, like ``against``, indexed by their row in ``regions``.

    Attributes
    ----------
    regions, disc : DataFrame
        The forecasts, as above.

    See Also
    --------
    Forecaster : Runs hindcasts.
    plot_timeline : Plots a hindcast.

    References
    ----------
    Jolliffe and Stephenson (2012), "Forecast Verification", second edition.
    """

    regions: pd.DataFrame
    disc: pd.DataFrame
    against: pd.DataFrame | None
    against_name: str
    flares: pd.DataFrame
    rule: WindowRule
    trained_on: str
    alarm_levels: dict[str, float | None]
    notes: list[str]
    model_name: str = "unknown"
    against_regions: pd.DataFrame | None = None

    def scored(self, level: Level = "disc") -> pd.DataFrame:
        """Return the rows of ``disc`` or ``regions`` with an outcome, outside training periods."""
        require_one_of(*self._levels).check("level", level)
        table = getattr(self, level)
        return table[~table["in_training"]].dropna(subset=["probability", "observed"])

    def scores(self, level: Level = "disc") -> pd.DataFrame:
        """Return the ``skill_report`` of ``"disc"`` or ``"regions"``."""
        return _verification.compute_scores(self._select_scorable_rows(level))

    def reliability(self, level: Level = "disc") -> pd.DataFrame:
        """Return ``n``, ``n_events``, and the ``forecast`` and ``observed`` rates of each bin."""
        table = self.scored(level)
        return compute_reliability_table(table["observed"], table["probability"])

    def comparison(self, level: Level = "disc") -> pd.DataFrame:
        """Return the paired differences from climatology, persistence and any reference forecasts.

        Climatology and persistence forecast the rates of the scored period itself. Reference
        forecasts are compared on the times that both cover, at the model's alarm level.

        The 95% confidence intervals of each score hold jointly over the two or three references in
        the table, by Bonferroni's correction.
        """
        table = self._select_scorable_rows(level)
        pairings = [_verification.pair_with_baselines(table)]
        if level in self._references:
            pairing = _verification.pair_with_reference(
                table, self._references[level], self.against_name, self.alarm_levels[level]
            )
            if pairing is not None:
                pairings.append(pairing)
        return _verification.compare_with_references(pairings)

    def write_report(self, folder: PathLike) -> Path:
        """Write ``report.html``, ``forecasts.csv`` for the full disc, and any ``regions.csv``.

        Existing files with those names move to a subdirectory of ``earlier``. Returns the path of
        the page.
        """
        files = self._build_report().render_files(self.flares, self.alarm_levels["disc"])
        return write_with_backup(folder, files, FILENAMES)

    def __repr__(self) -> str:
        return self._build_report().format_text()

    @property
    def _levels(self) -> tuple[Level, ...]:
        return select_source_class(self.rule).levels

    @property
    def _references(self) -> dict[str, pd.DataFrame]:
        tables = {"disc": self.against, "regions": self.against_regions}
        return {level: table for level, table in tables.items() if table is not None}

    @cached_property
    def _score_cache(self) -> dict[Level, tuple[object, LevelScores]]:
        """By level, the latest scores with the key of their inputs."""
        return {}

    def _select_scorable_rows(self, level: Level) -> pd.DataFrame:
        table = self.scored(level)
        if not _verification.has_both_outcomes(table):
            counts = describe_counts(getattr(self, level), table)
            raise ValueError(f"Scores need times with and without a flare. {counts}")
        return table

    def _build_report(self) -> HindcastReport:
        sections = {}
        for level in self._levels:
            scored_rows = self.scored(level)
            scores = self._get_cached_scores(level, scored_rows)
            sections[level] = Section(level, getattr(self, level), scored_rows, scores)
        notes = [f"Trained on {self.trained_on}, on the {self.rule.goes_scale} GOES scale."]
        if any(map(len, self._references.values())):
            notes.append(
                "A hindcast uses the final, edited flare list. Real-time forecasters had a "
                "preliminary one."
            )
        return HindcastReport(self.rule, self.model_name, sections, notes + self.notes)

    def _get_cached_scores(self, level: Level, scored_rows: pd.DataFrame) -> LevelScores | None:
        """Return the report's scores, and recompute them only if their inputs have changed."""
        if not _verification.has_both_outcomes(scored_rows):
            return None
        # The key is the content, since a user may replace a field or edit a table in place.
        key = (
            _hash_table(scored_rows[_verification.SCORED_COLUMNS]),
            [_hash_table(table) for table in self._references.values()],
            self.against_name,
            self.alarm_levels.get(level),
        )
        if level not in self._score_cache or self._score_cache[level][0] != key:
            scores = LevelScores(
                self.scores(level), self.comparison(level), self.reliability(level)
            )
            self._score_cache[level] = key, scores
        return self._score_cache[level][1]


def _hash_table(table: pd.DataFrame) -> str:
    return hash_array(pd.util.hash_pandas_object(table).to_numpy())
