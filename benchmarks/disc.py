"""Select a full-disc model on 1996-2009, and compare it with SWPC's forecasts on 2010-2022."""

from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import print_table
from sktime_flare.benchmarking import compare, make_model
from sktime_flare.classification import LastValueClassifier
from sktime_flare.datasets import load_disc, load_flares
from sktime_flare.forecasting import Forecaster, Hindcast
from sktime_flare.metrics import brier_skill_score
from sktime_flare.model_selection import PartitionSplit

TEST_PERIOD: dict[str, Any] = {"start": "2010-01-01 22:00", "end": "2022-12-31 22:00"}
LEAD_BY_DAY = {1: "2h", 2: "26h", 3: "50h"}


def select_training_flares(flares: pd.DataFrame) -> pd.DataFrame:
    return flares[flares["peak_time"] < "2010"]


def train_disc_model(flares: pd.DataFrame, sunspots: Path | None, **options: Any) -> Forecaster:
    data = load_disc(select_training_flares(flares), sunspots=sunspots, **options)
    return Forecaster.train(LastValueClassifier(), data, n_folds=0)


def hindcast_on_swpc_scales(
    flares: pd.DataFrame, sunspots: Path | None, swpc_path: Path, **event: Any
) -> Hindcast:
    """Train one model per GOES scale, and evaluate it on the days when SWPC used that scale."""
    hindcasts = []
    for scale in ("legacy", "current"):
        forecaster = train_disc_model(flares, sunspots, goes_scale=scale, **event)
        hindcasts.append(
            forecaster.hindcast(flares=flares, sunspots=sunspots, against=swpc_path, **TEST_PERIOD)
        )
    model_forecasts = pd.concat(hindcast.disc.loc[hindcast.against.index] for hindcast in hindcasts)
    swpc_forecasts = pd.concat(hindcast.against for hindcast in hindcasts)
    return replace(hindcasts[0], disc=model_forecasts, against=swpc_forecasts)


def score_by_year(hindcast: Hindcast) -> pd.DataFrame:
    days = hindcast.scored().assign(swpc=hindcast.against["probability"])
    rows = {}
    for year, year_days in days.groupby(days["time"].dt.year):
        y = year_days["observed"].to_numpy(int)
        row = {"days": len(y), "flaring days": y.sum()}
        for name, column in (("model", "probability"), ("SWPC", "swpc")):
            probability = year_days[column]
            row[f"Brier, {name}"] = np.mean((probability - y) ** 2)
            row[f"skill, {name}"] = brier_skill_score(y, probability) if y.any() else np.nan
        rows[year] = row
    return pd.DataFrame.from_dict(rows, orient="index")


def summarise_comparison(hindcast: Hindcast) -> dict[str, float]:
    """Return the model's and SWPC's Brier skill, ROC AUC and ratio of forecast to observed rate."""
    comparison = hindcast.comparison().loc["SWPC"]
    days = hindcast.scored()
    n_flaring = days["observed"].sum()
    swpc_probability = hindcast.against["probability"][days.index]
    return {
        "flaring days": n_flaring,
        **comparison.loc["brier_skill"],
        "model AUC": comparison.loc["roc_auc", "ours"],
        "SWPC AUC": comparison.loc["roc_auc", "theirs"],
        "model forecast / observed": days["probability"].sum() / n_flaring,
        "SWPC forecast / observed": swpc_probability.sum() / n_flaring,
    }


def print_model_selection(flares: pd.DataFrame, sunspots: Path | None) -> None:
    data = load_disc(select_training_flares(flares), sunspots=sunspots)
    models = {name: make_model(name) for name in ("last-value", "ensemble", "svm")}
    results = compare(models, data, cv=PartitionSplit(data.partition_of))
    print_table(data.name, results.summary()[["brier_skill", "roc_auc", "tss"]])


def print_test_scores(flares: pd.DataFrame, sunspots: Path, swpc_path: Path) -> None:
    rows = {}
    for threshold in ("M1.0", "X1.0"):
        for day, lead in LEAD_BY_DAY.items():
            event = {"flare_threshold": threshold, "lead": lead}
            hindcast = hindcast_on_swpc_scales(flares, sunspots, swpc_path, **event)
            flares_alone = hindcast_on_swpc_scales(flares, None, swpc_path, **event)
            gain = replace(hindcast, against=flares_alone.disc).comparison().loc["SWPC"]
            rows[threshold, day] = summarise_comparison(hindcast) | {
                f"against flares alone: {name}": gain.loc["brier_skill", name]
                for name in ("theirs", "difference", "low", "high")
            }
            if (threshold, day) == ("M1.0", 1):
                print_table("M1.0 on day 1, by year", score_by_year(hindcast))
    print_table("Brier skill of the model and SWPC", pd.DataFrame.from_dict(rows, orient="index"))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "directory",
        type=Path,
        help="a directory with flares.csv, sunspots.csv and swpc_forecasts.csv",
    )
    parser.add_argument(
        "--final", action="store_true", help="score 2010-2022; use only with frozen settings"
    )
    options = parser.parse_args()
    flares = load_flares(options.directory / "flares.csv")
    sunspots = options.directory / "sunspots.csv"
    if options.final:
        print_test_scores(flares, sunspots, options.directory / "swpc_forecasts.csv")
    else:
        print_model_selection(flares, None)
        print_model_selection(flares, sunspots)


if __name__ == "__main__":
    main()
