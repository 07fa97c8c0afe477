"""Run the paper's study: its models on its split, and its augmenters with cross-validation."""

from typing import Any

from benchmarks.common import load_windows, make_parser, print_table
from sktime_flare._model_registry import NETWORK_NAMES, PLAIN_NETWORK_NAMES
from sktime_flare.benchmarking import Results, compare, paper_study, write_report
from sktime_flare.model_selection import PartitionSplit

SCORE_COLUMNS = ["tss", "tss_low", "tss_high", "hss", "hss_low", "hss_high"]


def print_model_tables(results: Results) -> None:
    print_table(
        "Experiment 1",
        results.summary()[[*SCORE_COLUMNS, "far", "average_precision", "brier_skill"]],
    )
    comparisons = {
        "plain networks against the SVMs": [
            (network, svm) for svm in ("svm-unweighted", "svm") for network in PLAIN_NETWORK_NAMES
        ],
        "default networks against plain ones": list(
            zip(NETWORK_NAMES, PLAIN_NETWORK_NAMES, strict=True)
        ),
        "ResNet against the other networks": [
            ("resnet-plain", network)
            for network in PLAIN_NETWORK_NAMES
            if network != "resnet-plain"
        ],
    }
    for score in ("tss", "hss"):
        print_table(f"{score}: against the logistic baseline", results.against(score=score))
        for title, pairs in comparisons.items():
            print_table(f"{score}: {title}", results.differences(pairs, score))


def print_effect_tables(results: Results) -> None:
    print_table("Without augmentation", results.summary().loc[results.plain_entries, SCORE_COLUMNS])
    for score in ("tss", "hss"):
        print_table(f"{score}: augmentation", results.augmentation_effects(score))
        print_table(f"{score}: temporal ablation", results.ablation_effects(score))
    placebo_pairs = [((network, "stacked: placebo"), network) for network in PLAIN_NETWORK_NAMES]
    print_table("tss: the placebo against the original", results.differences(placebo_pairs))


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--only", choices=["models", "augmenters"])
    options = parser.parse_args()
    data = load_windows(options.sharp)
    studies: dict[str, tuple[Any, ...]] = {
        "models": (paper_study(experiments=[1]), {"seeds": 3}, print_model_tables),
        "augmenters": (
            paper_study(experiments=[2, 3, 5]),
            {"cv": PartitionSplit(data.partition_of)},
            print_effect_tables,
        ),
    }
    selected_names = [options.only] if options.only else list(studies)
    for name in selected_names:
        models, compare_options, print_tables = studies[name]
        output_directory = options.out / name
        results = compare(
            models,
            data,
            store=output_directory,
            n_jobs=options.jobs,
            verbose=True,
            **compare_options,
        )
        write_report(results, output_directory)
        print_tables(results)


if __name__ == "__main__":
    main()
