"""Cross-validate the skill and calibration of the default models on partitions 1-3."""

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from benchmarks.common import load_windows, make_parser, print_table
from sktime_flare._model_registry import NETWORK_NAMES
from sktime_flare.benchmarking import Results, compare, make_model
from sktime_flare.model_selection import PartitionSplit

SCORE_COLUMNS = ["tss", "hss", "pod", "far", "average_precision", "brier_skill", "fit_seconds"]


def summarise_with_calibration(results: Results) -> pd.DataFrame:
    """Return the scores, the ratio of forecast to observed rate, and two reliability slopes."""
    table = results.summary()[SCORE_COLUMNS].copy()
    for entry in results.entries:
        forecasts = results.predictions(entry)
        probability = forecasts["probability"].clip(1e-9, 1 - 1e-9)
        y = forecasts["y"]
        calibration = LogisticRegression(C=1e6).fit(logit(probability).to_frame(), y)
        table.loc[entry, "forecast / observed"] = probability.mean() / y.mean()
        table.loc[entry, "slope"] = np.polyfit(probability, y, 1)[0]
        table.loc[entry, "logit slope"] = calibration.coef_.item()
    return table


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument(
        "--models",
        nargs="+",
        default=["svm", *NETWORK_NAMES, "lstm", "gru", "transformer", "ensemble"],
    )
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    data = load_windows(options.sharp)
    data = data.subset(data.meta["partition"] <= 3)
    models = {name: make_model(name) for name in options.models}
    cv = PartitionSplit(data.partition_of)
    results = compare(
        models,
        data,
        cv=cv,
        seeds=options.seeds,
        store=options.out / "skill",
        n_jobs=options.jobs,
        verbose=True,
    )
    print_table("Five channels", summarise_with_calibration(results))


if __name__ == "__main__":
    main()
