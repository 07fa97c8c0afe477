"""Score the frozen full-disc models on the 2016-2017 benchmark of Leka et al. (2019)."""

import warnings
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import print_table
from benchmarks.disc import train_disc_model
from sktime_flare.datasets import load_flares
from sktime_flare.metrics import brier_skill_score

PERIOD = {"start": "2015-12-31 22:00", "end": "2017-12-30 22:00"}
N_RESAMPLES = 20_000


def compute_paired_intervals(
    forecasts: pd.DataFrame, y: np.ndarray, rotations: np.ndarray, model_name: str
) -> pd.DataFrame:
    """Return each method's Brier skill, and the model's lead with its own 95% interval."""
    errors = forecasts.sub(y, axis=0).pow(2).assign(y=y, days=1).groupby(rotations).sum()
    draws = np.random.default_rng(0).integers(len(errors), size=(N_RESAMPLES, len(errors)))
    totals = pd.DataFrame(errors.to_numpy()[draws].sum(axis=1), columns=errors.columns)
    totals = totals[totals["y"] > 0]
    reference_errors = totals["y"] * (1 - totals["y"] / totals["days"])
    leads = totals[forecasts.columns].sub(totals[model_name], axis=0).div(reference_errors, axis=0)
    skill = forecasts.apply(lambda column: brier_skill_score(y, column))
    table = pd.DataFrame({"brier_skill": skill, "lead": skill[model_name] - skill})
    table[["low", "high"]] = leads.quantile([0.025, 0.975]).T
    return table.sort_values("brier_skill", ascending=False)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "directory", type=Path, help="a directory with flares.csv, sunspots.csv and leka2019_m1.csv"
    )
    directory = parser.parse_args().directory
    warnings.simplefilter("ignore")
    flares = load_flares(directory / "flares.csv")
    benchmark = pd.read_csv(directory / "leka2019_m1.csv", index_col="VALID_DATE", parse_dates=True)
    y = benchmark.pop("rlz.M1").to_numpy()
    forecasts = benchmark.fillna(0).clip(lower=0)  # a missing forecast counts as 0, as in the paper
    for name, sunspots in (("flares alone", None), ("with sunspots", directory / "sunspots.csv")):
        forecaster = train_disc_model(flares, sunspots, goes_scale="legacy")
        hindcast = forecaster.hindcast(flares=flares, sunspots=sunspots, **PERIOD)
        days = hindcast.disc.set_index("valid_from").loc[benchmark.index]
        forecasts[name] = days["probability"].fillna(0)
        print(f"{name}: {days['probability'].isna().sum()} missing forecasts")
    print(f"{len(y)} days, {y.sum()} flaring; {(days['observed'] != y).sum()} differ in our list")
    table = compute_paired_intervals(forecasts, y, days["group"].to_numpy(), "with sunspots")
    print_table("Brier skill, and the lead of the model with sunspots", table)


if __name__ == "__main__":
    main()
