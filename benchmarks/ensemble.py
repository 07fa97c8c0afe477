"""Cross-validate the ensemble with flare history on partitions 1-3, or test it on partition 4."""

import pyarrow.parquet

from benchmarks.common import get_sharp_paths, load_windows, make_parser, print_table
from benchmarks.skill import SCORE_COLUMNS, summarise_with_calibration
from sktime_flare.benchmarking import Results, channel_importance, compare
from sktime_flare.classification import FlareEnsembleClassifier
from sktime_flare.datasets import FlareDataset
from sktime_flare.datasets.sharp import HISTORY_CHANNELS
from sktime_flare.model_selection import PartitionSplit


def print_test_scores(title: str, results: Results) -> None:
    print_table(f"{title}, partition 4", results.summary()[[*SCORE_COLUMNS, "tss_low", "tss_high"]])
    for score in ("tss", "average_precision", "brier_skill"):
        differences = results.differences([("ensemble", "logistic")], score)
        print_table(f"{score} against the logistic baseline", differences)


def print_channel_importance(data: FlareDataset, n_keywords: int) -> None:
    """Permute each keyword separately, and the history channels as one group."""
    train = data.subset(data.meta["partition"] <= 3)
    test = data.subset(data.meta["partition"] == 4)
    model = FlareEnsembleClassifier(random_state=0).fit(train.X, train.y)
    keywords, history_channels = data.channels[:n_keywords], data.channels[n_keywords:]
    channel_groups = [*([name] for name in keywords), history_channels]
    importance = channel_importance(model, test, together=channel_groups, random_state=0)
    print_table("Decrease in average precision", importance)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument(
        "--final", action="store_true", help="score partition 4; use only with frozen settings"
    )
    options = parser.parse_args()
    column_names = pyarrow.parquet.read_schema(get_sharp_paths(options.sharp).keywords).names
    all_keywords = [name for name in column_names if name not in ("HARPNUM", "T_REC")]
    experiments = [({}, ["hss", "tss", "pod=0.95"]), ({"channels": all_keywords}, ["hss"])]
    compare_options = {"seeds": 3, "store": options.out / "ensemble", "n_jobs": options.jobs}
    for load_options, thresholds in experiments:
        models = {"ensemble": FlareEnsembleClassifier()}
        models |= {name: FlareEnsembleClassifier(threshold=name) for name in thresholds}
        data = load_windows(options.sharp, history=True, **load_options)
        n_keywords = sum(name not in HISTORY_CHANNELS for name in data.channels)
        title = f"{n_keywords} keywords and history"
        if options.final:
            print_test_scores(title, compare(models, data, **compare_options))
            if "channels" not in load_options:
                print_channel_importance(data, n_keywords)
        else:
            train = data.subset(data.meta["partition"] <= 3)
            cv = PartitionSplit(train.partition_of)
            results = compare(models, train, cv=cv, **compare_options)
            print_table(title, summarise_with_calibration(results))


if __name__ == "__main__":
    main()
