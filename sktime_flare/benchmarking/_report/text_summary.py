"""Summarise results in sentences, for the report and the command line."""

import pandas as pd

from sktime_flare._reporting.templates import format_interval
from sktime_flare.benchmarking._report.labels import are_originals_unaugmented, format_model_label
from sktime_flare.benchmarking._results.binary import Results
from sktime_flare.benchmarking._results.records import BASELINE, LOGISTIC_BASELINE, ORIGINAL, Entry


def summarise_results(results: Results) -> list[str]:
    """Return the findings of a run, each as one or more sentences."""
    findings = []
    if results.about["data"].startswith("simulated"):
        findings.append("The data is simulated, so these scores do not measure skill on the Sun.")
    if n_failures := len(results.failures):
        findings.append(
            f"{n_failures} of {len(results.fits)} fits failed; their models are excluded."
        )

    summary = results.summary()
    original_entries = [entry for entry in summary["tss"].dropna().index if entry[1] == ORIGINAL]
    if original_entries:
        findings.append(_describe_best_model(results, summary, original_entries))
        if LOGISTIC_BASELINE in results.entries:
            findings.append(_describe_baseline_comparison(results, summary))

    augmentation_effects = results.augmentation_effects()
    if len(augmentation_effects):
        findings.append(_describe_augmentation_effects(results, augmentation_effects))
    ablation_effects = results.ablation_effects()
    if len(ablation_effects):
        findings.append(_describe_ablation_effects(ablation_effects))
    findings.append(_describe_sample_size(results))
    return findings


def _describe_best_model(results: Results, summary: pd.DataFrame, candidates: list[Entry]) -> str:
    best_entry = summary.loc[candidates, "tss"].idxmax()
    model_name, scores = format_model_label(results, best_entry), summary.loc[best_entry]
    is_unaugmented = are_originals_unaugmented(results)
    scope = "without augmentation" if is_unaugmented else "in the original condition"
    interval = format_interval(scores["tss_low"], scores["tss_high"])
    tss_text = f"{scores['tss']:.2f} (95% interval {interval})"
    baseline_tss = summary["tss"][summary.index.get_level_values("condition") == BASELINE]
    if (baseline_tss >= scores["tss"]).any():
        baseline_name, _ = baseline_tss.idxmax()
        ranking = (
            f"No model outperforms the {baseline_name} baseline (TSS {baseline_tss.max():.2f}) "
            f"{scope}. The closest is {model_name}, with TSS {tss_text}"
        )
    else:
        ranking = f"{scope.capitalize()}, {model_name} has the highest TSS, {tss_text}"
    rates = f"It detects {scores['pod']:.0%} of the flaring windows"
    if pd.notna(scores["far"]):
        rates += f", and {scores['far']:.0%} of its alarms are false"
    return f"{ranking}. {rates}."


def _describe_baseline_comparison(results: Results, summary: pd.DataFrame) -> str:
    differences = results.against(LOGISTIC_BASELINE)
    differences = differences[differences["condition"] == ORIGINAL]
    baseline_tss = summary.loc[LOGISTIC_BASELINE, "tss"]
    significance = _describe_significance(differences, differences["model"], "model")
    return f"Against the logistic baseline (TSS {baseline_tss:.2f}), {significance}."


def _describe_augmentation_effects(results: Results, effects: pd.DataFrame) -> str:
    reference = "the same model without it"
    if not are_originals_unaugmented(results):
        reference = "the same model in its original condition"
    if effects["versus_condition"].ne(ORIGINAL).any():
        reference += ", or with unchanged copies where copies are added"
    return (
        f"Augmentation changes TSS by {effects['difference'].mean():+z.3f} on average. "
        f"Against {reference}, {_describe_effect_significance(effects)}"
    )


def _describe_ablation_effects(effects: pd.DataFrame) -> str:
    return (
        "Training and testing on last values or shuffled time changes TSS by "
        f"{effects['difference'].mean():+z.3f} on average. Against the same model on the original "
        f"windows, {_describe_effect_significance(effects)}"
    )


def _describe_effect_significance(effects: pd.DataFrame) -> str:
    labels = effects["model"] + " (" + effects["condition"] + ")"
    significance = _describe_significance(effects, labels, "combination")
    detectable = effects["detectable"].dropna()
    if detectable.empty:
        return f"{significance}."
    detectable_range = format_interval(detectable.min(), detectable.max(), ".3f")
    return (
        f"{significance}. The median comparison could detect an effect of "
        f"{detectable.median():.3f} in TSS (range {detectable_range})."
    )


def _describe_significance(differences: pd.DataFrame, labels: pd.Series, noun: str) -> str:
    """List the ``labels`` whose difference is significant. ``noun`` is the term for one row."""
    is_significant = differences["real"]
    if not is_significant.any():
        return f"no {noun} differs significantly"
    is_higher = differences["difference"] > 0
    clauses = []
    for direction, direction_mask in (("better", is_higher), ("worse", ~is_higher)):
        selected_labels = labels[is_significant & direction_mask]
        if len(selected_labels):
            verb = "is" if len(selected_labels) == 1 else "are"
            clauses.append(f"{', '.join(selected_labels)} {verb} significantly {direction}")
    if not is_significant.all():
        clauses.append(f"no other {noun} differs significantly")
    return "; ".join(clauses)


def _describe_sample_size(results: Results) -> str:
    flaring_regions = {
        region for fold in results.folds for region in fold.region[fold.event].tolist()
    }
    n_seeds = results.table["seed"].nunique()
    if n_seeds > 1:
        seed_note = f"Scores are means of {n_seeds} seeds."
    else:
        seed_note = "With one seed, the intervals exclude the variance of training."
    return (
        f"The test data has {len(flaring_regions)} flaring {results.unit}s, "
        f"which determine the width of the intervals. {seed_note}"
    )
