"""Time each task against a reference implementation, and print the speedups in Markdown."""

import io
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks.common import load_windows, make_parser
from benchmarks.speed import forecasting, loading, networks, transforming
from benchmarks.speed.timing import TABLE_HEADER, TimingResult
from benchmarks.speed.workloads import LONG_SERIES


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument(
        "--swansf", type=Path, nargs="+", help="SWAN-SF archives, for the group 'archives'"
    )
    parser.add_argument(
        "--reference",
        type=Path,
        help="a script whose load(directory, channels) extracts windows, for the group 'windows'",
    )
    parser.add_argument(
        "--only", nargs="+", metavar="GROUP", help="run only these groups, such as 'training'"
    )
    options = parser.parse_args()
    data = load_windows(options.sharp)
    # The values are generators, so only the selected groups run.
    groups: dict[str, Iterable[TimingResult]] = {
        "archives": [],
        "windows": [],
        "statistics": transforming.time_statistics(data.X),
        "tsfresh": transforming.time_tsfresh_features(data),
        "hindcasts": forecasting.time_hindcasts(options.sharp),
        "explanations": forecasting.time_explanations(data),
        "augmenters": transforming.time_augmenters(data.X),
        "training": networks.time_networks(data),
        "long-series": networks.time_networks(data, **LONG_SERIES),
        "training-sktime": networks.time_training_against_sktime(data),
        "bfloat16": networks.time_mixed_precision(data),
        "bodies": networks.time_custom_bodies(data),
        "predicting": networks.time_prediction(data),
        "searching-odcnn": networks.time_grid_search(data, "odcnn", n_epochs=5),
        "searching-resnet": networks.time_grid_search(data, "resnet", n_epochs=1),
    }
    if options.swansf:
        groups["archives"] = loading.time_archive_loading(options.swansf)
    if options.reference:
        groups["windows"] = loading.time_window_extraction(
            options.sharp, options.reference, tuple(data.channels)
        )
    print(TABLE_HEADER)
    stdout = sys.stdout
    with redirect_stdout(io.StringIO()):  # discards the reference libraries' progress bars
        for name in options.only or groups:
            for result in groups[name]:
                print(result, file=stdout, flush=True)


if __name__ == "__main__":
    main()
