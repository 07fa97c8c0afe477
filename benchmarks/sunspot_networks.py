"""Train the default networks on NOAA's sunspot regions to 2009, and test them on 2010-2022."""

from argparse import ArgumentParser
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss

from benchmarks.common import print_table
from benchmarks.sunspots import LAST_TRAINING_YEAR, load_regions
from sktime_flare._model_registry import NETWORK_NAMES
from sktime_flare.benchmarking import make_model
from sktime_flare.datasets import FlareDataset
from sktime_flare.metrics import tss_score


def load_splits(directory: Path) -> tuple[FlareDataset, FlareDataset]:
    data = load_regions(directory, goes_scale="current")
    is_test = data.meta["end"].dt.year > LAST_TRAINING_YEAR
    is_training = ~is_test & ~np.isin(data.groups, data.groups[is_test])
    return data.subset(is_training), data.subset(is_test)


def score_model(model: Any, training: FlareDataset, test: FlareDataset) -> dict[str, float]:
    model.fit(training.X, training.y, groups=training.groups)
    brier_score = brier_score_loss(test.y, model.predict_proba(test.X)[:, 1])
    return {
        "tss": tss_score(test.y, model.predict(test.X)),
        "brier_skill": 1 - brier_score / test.y.var(),
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="contains sunspots.csv and flares.csv")
    parser.add_argument(
        "--models",
        nargs="+",
        default=["ensemble", "last-value", *NETWORK_NAMES, "lstm", "gru", "transformer"],
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-linear-path", action="store_true", help="score the layers alone")
    options = parser.parse_args()
    training, test = load_splits(options.directory)
    rows = []
    for name, seed in product(options.models, range(options.seeds)):
        model = make_model(name).set_params(random_state=seed)
        if options.no_linear_path and "linear_path" in model.get_params():
            model.set_params(linear_path=False)
        rows.append({"model": name} | score_model(model, training, test))
    print_table("2010-2022", pd.DataFrame(rows).groupby("model", sort=False).mean())


if __name__ == "__main__":
    main()
