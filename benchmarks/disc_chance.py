"""Score a region forecaster's full-disc probability on each held-out partition."""

import warnings
from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.common import get_sharp_paths, load_windows, make_parser, print_table
from sktime_flare.classification import FlareEnsembleClassifier, LastValueClassifier
from sktime_flare.datasets import load_disc, load_flares
from sktime_flare.forecasting import Forecaster
from sktime_flare.metrics import brier_skill_score


def score_by_partition(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Score both models for each history setting and partition, and on partitions 1-3 pooled."""
    pooled = forecasts[forecasts["partition"] <= 3].assign(partition="1-3")
    forecasts = pd.concat([forecasts, pooled]).astype({"partition": str})
    rows = {}
    for key, group in forecasts.groupby(["history", "partition"]):
        y = group["observed"].to_numpy(int)
        row: dict[str, float] = {"forecasts": len(y)}
        for name, column in (("region model", "probability"), ("disc model", "disc_probability")):
            row[f"{name}: forecast / observed"] = group[column].mean() / y.mean()
            row[f"{name}: Brier skill"] = brier_skill_score(y, group[column])
        rows[key] = row
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("disc", type=Path, help="a flare list from 1996, for the full-disc model")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    paths = get_sharp_paths(options.sharp)
    flares = load_flares(options.disc)
    disc_data = load_disc(flares[flares["peak_time"] < "2010"], lead="0h", goes_scale="current")
    disc_forecaster = Forecaster.train(LastValueClassifier(), disc_data, n_folds=0)
    tables = []
    for history, partition in product((False, True), (1, 2, 3, 4)):
        data = load_windows(options.sharp, history=history, goes_scale="current")
        train = data.subset(data.meta["partition"].isin({1, 2, 3} - {partition}))
        end_times = data.meta["end"][data.meta["partition"] == partition]
        period = {"start": end_times.min().ceil("D"), "end": end_times.max(), "every": "6h"}
        region_forecaster = Forecaster.train(FlareEnsembleClassifier(random_state=0), train)
        table = region_forecaster.hindcast(*paths, **period).scored()
        disc_probability = disc_forecaster.hindcast(flares=flares, **period).disc["probability"]
        tables.append(
            table.assign(history=history, partition=partition, disc_probability=disc_probability)
        )
    print_table("By history and partition", score_by_partition(pd.concat(tables)))


if __name__ == "__main__":
    main()
