"""Present a hindcast's scores as text, and as a page with its tables."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from sktime_flare._reporting.figures import draw_panels, render_figure
from sktime_flare._reporting.output_directory import REPORT_FILENAME
from sktime_flare._reporting.templates import format_interval, render_template
from sktime_flare._utils.datetime_utils import format_time
from sktime_flare._utils.file_io import escape_formula, export_csv
from sktime_flare.datasets import WindowRule
from sktime_flare.forecasting._drawing import Timeline, draw_reliability_diagram, draw_timeline
from sktime_flare.forecasting._sources import Level

_TITLES = {"disc": "Full disc", "regions": "Regions"}
_BOOTSTRAP_UNITS = {"disc": "rotations", "regions": "regions"}
_TABLE_FILENAMES = {"disc": "forecasts.csv", "regions": "regions.csv"}
FILENAMES = (*_TABLE_FILENAMES.values(), REPORT_FILENAME)


class LevelScores(NamedTuple):
    scores: pd.DataFrame
    comparison: pd.DataFrame
    reliability: pd.DataFrame


@dataclass(eq=False)
class Section:
    """The part of a report on the full disc, or on the regions."""

    level: Level
    forecasts: pd.DataFrame
    scored_rows: pd.DataFrame
    results: LevelScores | None  # None unless both outcomes occur

    @property
    def title(self) -> str:
        return _TITLES[self.level]

    @property
    def bootstrap_unit(self) -> str:
        return _BOOTSTRAP_UNITS[self.level]

    def describe_results(self) -> list[str]:
        counts = describe_counts(self.forecasts, self.scored_rows)
        if self.results is None:
            return [counts, "There are no scores, which need times with and without a flare."]
        brier_skill, tss = (
            f"{value:.3f} (95% interval {format_interval(low, high, 'z.3f')})"
            for value, low, high in self.results.scores.loc[["brier_skill", "tss"]].to_numpy()
        )
        ratio = self.scored_rows["probability"].sum() / self.scored_rows["observed"].sum()
        differences = self.results.comparison.xs("brier_skill", level="score")
        return [
            counts,
            f"Brier skill {brier_skill}, TSS {tss}.",
            f"The mean probability is {ratio:.2f} times the observed frequency.",
            *map(self._describe_difference, differences.itertuples()),
        ]

    def _describe_difference(self, row: Any) -> str:
        if pd.isna(row.low):
            verdict = f"too few flaring {self.bootstrap_unit} for a test"
        elif row.low > 0:
            verdict = "significantly better"
        elif row.high < 0:
            verdict = "significantly worse"
        else:
            verdict = "not significantly different"
        interval = format_interval(row.low, row.high, "+.3f")
        return (
            f"Against {row.Index} (Brier skill {row.theirs:z.3f} on {row.n:,} forecasts): "
            f"{verdict}, difference {row.difference:+.3f} (joint 95% interval {interval})."
        )


@dataclass(eq=False)
class HindcastReport:
    rule: WindowRule
    model_name: str
    sections: dict[Level, Section]
    notes: list[str]

    @property
    def heading(self) -> str:
        first, last = map(format_time, self.sections["disc"].forecasts["time"].iloc[[0, -1]])
        return f"Forecasts of {self.rule.event}, issued from {first} to {last} UTC."

    def format_text(self) -> str:
        lines = [self.heading]
        for section in self.sections.values():
            lines += ["", f"{section.title}:", *section.describe_results()]
        return "\n".join([*lines, "", *self.notes])

    def render_files(self, flares: pd.DataFrame, alarm_level: float | None) -> dict[str, bytes]:
        """Return the page and each section's forecasts by filename. The timeline is the disc's."""
        disc = self.sections["disc"].forecasts
        timeline = Timeline(_TITLES["disc"], disc["time"], disc, flares, alarm_level)
        files = {
            _TABLE_FILENAMES[level]: self._render_table(section.forecasts).encode()
            for level, section in self.sections.items()
        }
        files[REPORT_FILENAME] = self._render_page(timeline).encode()
        return files

    def _render_table(self, forecasts: pd.DataFrame) -> str:
        """Return CSV in which each row states its period, event and model."""
        table = forecasts.assign(
            valid_from=forecasts["valid_until"] - self.rule.horizon,
            goes_scale=self.rule.goes_scale,
            event=self.rule.event,
            flare_threshold=self.rule.flare_threshold,
            model=escape_formula(self.model_name),
        )
        return export_csv(table)

    def _render_page(self, timeline: Timeline) -> str:
        diagrams = {}
        for level, section in self.sections.items():
            if section.results is not None:
                panel = partial(draw_reliability_diagram, section.results.reliability)
                diagrams[level] = render_figure(draw_panels([panel], 4, 4.6))
        timeline_figure = draw_panels([partial(draw_timeline, timeline, self.rule)], 3.6)
        return render_template(
            "forecasting/hindcast.html",
            report=self,
            timeline=render_figure(timeline_figure),
            diagrams=diagrams,
        )


def describe_counts(forecasts: pd.DataFrame, scored_rows: pd.DataFrame) -> str:
    """State how many forecasts are scored, and why the rest are excluded."""
    summary = (
        f"{len(scored_rows):,} of {len(forecasts):,} forecasts are scored, and a flare followed "
        f"{scored_rows['observed'].sum():,} of them."
    )
    probability = forecasts["probability"][~forecasts["in_training"]]
    excluded_counts = {
        "in the training period": len(forecasts) - len(probability),
        "without a probability": probability.isna().sum(),
        "without a known outcome": probability.count() - len(scored_rows),
    }
    exclusions = [f"{count:,} {reason}" for reason, count in excluded_counts.items() if count]
    return f"{summary} Excluded: {', '.join(exclusions)}." if exclusions else summary
