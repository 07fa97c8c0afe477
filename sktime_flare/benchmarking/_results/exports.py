"""Export results as CSV, and as a summary table in Markdown or LaTeX."""

import json
import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from sktime_flare._base.constraints import require_integer, require_one_of
from sktime_flare._reporting.templates import SCORE_LABELS, format_number
from sktime_flare._utils.file_io import PathLike, escape_formula, export_csv, export_text
from sktime_flare.benchmarking._results.records import ORIGINAL, format_condition
from sktime_flare.exceptions import IncompleteResultsWarning

_DEFAULT_SCORES = ("tss", "hss", "brier_skill")
_LATEX_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # a preceding line break would parse it as the start of an optional argument
    "*": "{*}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",  # the default font encoding has no straight double quote
}
_LATEX_LIGATURE_START = re.compile(r"([-,])(?=\1)")  # of a dash or a low quote
# The inline syntax of CommonMark, GitHub and Pandoc. Other punctuation stays legible.
_MARKDOWN_SYNTAX = re.compile(
    r"""
    [\\|*_`<>\[\]{}$&~^@\#]
    | :(?=\S) | (?<=www)\.  # emoji codes and automatic links
    | (?<==)= | (?<=\+)\+ | (?<=-)- | (?<=\.)\.  # highlights, insertions, dashes and ellipses
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MAX_DIGITS = 17  # the precision of a float


class _TableRow(NamedTuple):
    label_cells: list[str]
    score_cells: list[str]


class ExportMixin:
    """Export methods for results that have a ``table`` and a ``summary``."""

    if TYPE_CHECKING:
        about: dict[str, Any]

        @property
        def table(self) -> pd.DataFrame: ...

        def summary(self, confidence: float = 0.95) -> pd.DataFrame: ...

    def to_csv(self, path: PathLike | None = None) -> str:
        """Return ``table`` as CSV with the dataset's name, and write it to ``path`` if provided.

        Text that a spreadsheet would evaluate as a formula is prefixed with ``'``.
        """
        table = self.table.assign(data=self.about["data"])
        for column in ("model", "condition", "error", "data"):
            table[column] = table[column].map(escape_formula)
        if "best_params" in table:
            table["best_params"] = [
                json.dumps(params) if params else "" for params in table["best_params"]
            ]
        return export_csv(table, path)

    def to_markdown(
        self,
        path: PathLike | None = None,
        *,
        scores: Sequence[str] = _DEFAULT_SCORES,
        digits: int = 2,
    ) -> str:
        """Return each model's scores and 95% intervals as a Markdown table.

        Parameters
        ----------
        path : path, optional
            A file to write the table to.
        scores : sequence of str, default=("tss", "hss", "brier_skill")
            Score columns of ``summary``.
        digits : int, default=2
            The number of decimal places, at most 17.
        """
        rows = self._format_summary_rows(scores, digits, number_template="{}", separator=" to ")
        lines = []
        for row in rows:
            cells = [*map(_escape_markdown, row.label_cells), *row.score_cells]
            lines.append(f"| {' | '.join(cells)} |")
        header = rows[0]
        lines.insert(1, "|" + "---|" * len(header.label_cells) + "--:|" * len(header.score_cells))
        return export_text("\n".join([*lines, ""]), path)

    def to_latex(
        self,
        path: PathLike | None = None,
        *,
        scores: Sequence[str] = _DEFAULT_SCORES,
        digits: int = 2,
    ) -> str:
        """Return the table of ``to_markdown`` as a LaTeX ``tabular`` that requires ``booktabs``."""
        rows = self._format_summary_rows(scores, digits, number_template="${}$", separator=", ")
        header_line, *body_lines = (
            " & ".join([*map(_escape_latex, row.label_cells), *row.score_cells]) + r" \\"
            for row in rows
        )
        alignment = "l" * len(rows[0].label_cells) + "r" * len(rows[0].score_cells)
        lines = [
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            header_line,
            r"\midrule",
            *body_lines,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        return export_text("\n".join([*lines, ""]), path)

    def _warn_if_incomplete(self) -> None:
        table = self.table
        has_failed = table["error"] != ""
        if failed_models := table["model"][has_failed].unique().tolist():
            warnings.warn(
                f"The table omits {failed_models}, whose fits failed.",
                IncompleteResultsWarning,
                stacklevel=4,
            )
        unscored_rows = table[table["tss"].isna() & ~has_failed]
        if len(unscored_rows):
            event_names = ", ".join(unscored_rows["event"].unique())
            warnings.warn(
                f"Some test folds have no scores for {event_names}, so those scores are means of "
                "the remaining folds.",
                IncompleteResultsWarning,
                stacklevel=4,
            )

    def _format_summary_rows(
        self, scores: Sequence[str], digits: int, *, number_template: str, separator: str
    ) -> list[_TableRow]:
        """Return the header row and one row for each entry, with unescaped labels."""
        require_integer(0, _MAX_DIGITS).check("digits", digits)
        scores = [scores] if isinstance(scores, str) else scores
        for score in scores:
            require_one_of(*SCORE_LABELS).check("scores", score)
        self._warn_if_incomplete()
        summary = self.summary().reset_index()
        label_columns = [column for column in ("event", "model") if column in summary]

        def format_score_cell(row: pd.Series, score: str) -> str:
            value, low, high = (
                format_number(row[column], f"z.{digits}f")
                for column in (score, f"{score}_low", f"{score}_high")
            )
            if not value:
                return ""
            cell = number_template.format(value)
            if low:
                cell += f" ({number_template.format(low)}{separator}{number_template.format(high)})"
            return cell

        rows = [
            _TableRow(
                [column.capitalize() for column in label_columns],
                [SCORE_LABELS[score] for score in scores],
            )
        ]
        for _, row in summary.iterrows():
            labels = [row[column] for column in label_columns]
            if row["condition"] != ORIGINAL:
                labels[-1] += f" ({format_condition(row['condition'])})"
            label_cells = [" ".join(label.split()) for label in labels]
            rows.append(_TableRow(label_cells, [format_score_cell(row, score) for score in scores]))
        return rows


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    escaped = text.translate(str.maketrans(_LATEX_ESCAPES))
    return _LATEX_LIGATURE_START.sub(r"\1{}", escaped)
