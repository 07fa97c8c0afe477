"""Export of results as CSV, Markdown and LaTeX."""

import string
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml

from sktime_flare.benchmarking import compare
from sktime_flare.classification import LastValueClassifier
from sktime_flare.exceptions import FitFailedWarning, IncompleteResultsWarning


def test_exports_format_scores_and_escape_names(study_results, tmp_path):
    low, tss, high = study_results.summary().iloc[0][["tss_low", "tss", "tss_high"]]
    markdown_path, csv_path = tmp_path / "scores.md", tmp_path / "scores.csv"
    lines = study_results.to_markdown(markdown_path, scores=["tss"]).splitlines()
    assert lines[:3] == [
        "| Model | TSS |",
        "|---|--:|",
        f"| ensemble | {tss:.2f} ({low:.2f} to {high:.2f}) |",
    ]
    assert "<script>" not in markdown_path.read_text()
    latex = study_results.to_latex(digits=3)
    assert f"ensemble & ${tss:.3f}$ (${low:.3f}$, ${high:.3f}$) & " in latex
    assert r"\$\textbackslash{}oops\$" in latex
    assert study_results.to_csv(csv_path) == csv_path.read_text()


def test_to_markdown_warns_when_it_omits_failed_model(data):
    models = {"invalid": LastValueClassifier(C=-1), "valid": LastValueClassifier()}
    with pytest.warns(FitFailedWarning):
        results = compare(models, data, controls=False)
    with pytest.warns(IncompleteResultsWarning, match=r"omits \['invalid'\]"):
        results.to_markdown()


def test_to_markdown_warns_when_test_fold_lacks_class(data):
    is_strongest = (data.y == 1) & (data.meta["partition"] == 1)
    data = replace(data, y=np.where(is_strongest, 2, data.y))
    results = compare({"last": LastValueClassifier()}, data, controls=False)
    with pytest.warns(IncompleteResultsWarning, match=r"no scores for 2\+"):
        results.to_markdown()


def rename_model(results, name):
    """Return `results` with only its first fit, as that of a model called `name`."""
    trial, fit = next(iter(results.fits.items()))
    return replace(results, fits={trial._replace(model=name): fit}, folds=results.folds[:1])


@pytest.mark.parametrize(
    "name",
    ["~~x~~", "_a_ **b** `c` ![d](e) <i> &amp; a|b \\", "a--b... (c) +-", string.punctuation],
)
def test_markdown_renders_model_name_as_text(name, study_results):
    markdown = rename_model(study_results, name).to_markdown()
    page = MarkdownIt().enable(["table", "strikethrough"]).render(markdown)
    assert f"<td>{escapeHtml(name)}</td>" in page


@pytest.mark.parametrize(
    ("name", "markdown", "latex"),
    [
        ("svm-plain (C=0.1, a+b): x", "svm-plain (C=0.1, a+b): x", "svm-plain (C=0.1, a+b): x"),
        ("==a== :sun: @b www.c", r"=\=a=\= \:sun: \@b www\.c", "==a== :sun: @b www.c"),
        ("a---b^c", r"a-\-\-b\^c", r"a-{}-{}-b\textasciicircum{}c"),
        ("!`a'", r"!\`a'", r"!\textasciigrave{}a\textquotesingle{}"),
    ],
)
def test_exports_escape_only_active_syntax(name, markdown, latex, study_results):
    results = rename_model(study_results, name)
    assert f"| {markdown} |" in results.to_markdown()
    assert f"\n{latex} & " in results.to_latex()


def test_to_markdown_rejects_excessive_digits(study_results):
    with pytest.raises(ValueError, match=r"digits must be .* at most 17"):
        study_results.to_markdown(digits=10**9)
