"""Inject outages into real series of partitions 1-3, and score three ways to forecast after one."""

from itertools import product

import numpy as np
import pandas as pd

from benchmarks.common import load_windows, make_parser, print_table
from sktime_flare.benchmarking import make_model
from sktime_flare.datasets.sharp import HISTORY_CHANNELS
from sktime_flare.metrics import brier_skill_score, tss_score

N_STEPS = 60
STEPS_PER_HOUR = 5
OUTAGE_HOURS = (5, 10, 24)
NEW_ROW_COUNTS = (1, 5, 19)  # rows between the end of the outage and the forecast
MODELS_AND_HISTORY = [("ensemble", True), ("ensemble", False), ("svm", False), ("odcnn", False)]


def build_outage_windows(
    X: np.ndarray, is_keyword: np.ndarray, n_missing_rows: int, n_new_rows: int
) -> dict[str, np.ndarray]:
    """Return each strategy's windows, for an outage before the last ``n_new_rows`` steps of ``X``.

    The outage affects only the keyword channels, and not the flare history.
    """
    outage_end = X.shape[2] - n_new_rows
    outage_start = outage_end - n_missing_rows
    outage_steps = np.arange(outage_start, outage_end)
    with_gap = X.copy()
    with_gap[:, np.flatnonzero(is_keyword)[:, None], outage_steps] = np.nan
    gap_removed = np.delete(X, outage_steps, axis=2)[..., -N_STEPS:]
    return {
        "previous window": X[..., outage_start - N_STEPS : outage_start],
        "gap interpolated": with_gap[..., -N_STEPS:],
        "gap removed": np.where(is_keyword[:, None], gap_removed, X[..., -N_STEPS:]),
        "no outage": X[..., -N_STEPS:],
    }


def main() -> None:
    directory = make_parser(__doc__).parse_args().sharp
    rows = []
    for name, history in MODELS_AND_HISTORY:
        label = f"{name} with history" if history else name
        data = load_windows(directory, history=history)
        long_data = load_windows(
            directory, history=history, window="40h", stride="3h", min_coverage=0.95
        )
        is_keyword = ~np.isin(data.channels, HISTORY_CHANNELS)
        has_last_step = ~np.isnan(long_data.X[:, 0, -1])
        for partition in (1, 2, 3):
            train = data.subset(data.meta["partition"].isin({1, 2, 3} - {partition}))
            test = long_data.subset((long_data.meta["partition"] == partition) & has_last_step)
            model = make_model(name).set_params(random_state=0).fit(train.X, train.y)
            for hours, n_new_rows in product(OUTAGE_HOURS, NEW_ROW_COUNTS):
                n_missing_rows = hours * STEPS_PER_HOUR
                windows = build_outage_windows(test.X, is_keyword, n_missing_rows, n_new_rows)
                for strategy, X in windows.items():
                    brier_skill = brier_skill_score(test.y, model.predict_proba(X))
                    tss = tss_score(test.y, model.predict(X))
                    rows.append((label, hours, n_new_rows, strategy, brier_skill, tss))
    scores = ["Brier skill", "TSS"]
    table = pd.DataFrame(rows, columns=["model", "hours", "new rows", "strategy", *scores])
    for index in (["model", "hours", "new rows"], ["model"], ["hours"], ["new rows"]):
        print_table(f"By {', '.join(index)}", table.pivot_table(scores, index, "strategy"))


if __name__ == "__main__":
    main()
