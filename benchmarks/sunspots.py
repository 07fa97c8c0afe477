"""Select a model of sunspot regions on the years to 2009, and score it on 2010-2022."""

import warnings
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import print_table
from sktime_flare.benchmarking import compare, make_model
from sktime_flare.datasets import FlareDataset, load_sunspots
from sktime_flare.model_selection import PartitionSplit

LAST_TRAINING_YEAR = 2009
MODEL_NAMES = ("last-value", "ensemble", "svm")
SCORES = ["tss", "hss", "average_precision", "brier_skill"]


def load_regions(directory: Path, **options: object) -> FlareDataset:
    with warnings.catch_warnings(action="ignore"):  # docs/sunspots.md lists the dropped years
        return load_sunspots(directory / "sunspots.csv", directory / "flares.csv", **options)


def print_model_selection(data: FlareDataset) -> None:
    data = data.subset(data.meta["end"].dt.year <= LAST_TRAINING_YEAR)
    # The years from 2006 have too few flares for a fold each.
    first_years = data.meta.groupby("region")["end"].min().dt.year.clip(upper=2006)
    cv = PartitionSplit(first_years.replace(2002, 2003).to_dict())
    results = compare({name: make_model(name) for name in MODEL_NAMES}, data, cv=cv)
    print_table("Each year to 2009 left out", results.summary()[SCORES])


def print_test_scores(data: FlareDataset) -> None:
    years = data.meta["end"].dt.year
    is_test = years > LAST_TRAINING_YEAR
    is_training = ~is_test & ~np.isin(data.groups, data.groups[is_test])
    fold = np.flatnonzero(is_training), np.flatnonzero(is_test)
    results = compare({name: make_model(name) for name in MODEL_NAMES}, data, cv=[fold], seeds=3)
    print(f"Training: {data.subset(is_training)}\nTest: {data.subset(is_test)}")
    print_table("2010-2022", results.summary().filter(regex="|".join(SCORES)))
    pairs = [("last-value", "McIntosh rates")]
    for score in ("brier_skill", "tss"):
        print_table(f"{score} against McIntosh", results.differences(pairs, score))
    predictions = results.predictions("last-value")
    by_period = predictions.groupby(
        pd.cut(years[predictions["row"]].to_numpy(), [2009, 2019, 2022])
    )
    ratios = by_period["probability"].sum() / by_period["y"].sum()
    print_table("Forecast / observed", ratios.to_frame("last-value"))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="a directory from fetch --sunspots")
    parser.add_argument(
        "--final", action="store_true", help="score 2010-2022; use only with frozen settings"
    )
    options = parser.parse_args()
    data = load_regions(options.directory, goes_scale="current")
    (print_test_scores if options.final else print_model_selection)(data)


if __name__ == "__main__":
    main()
