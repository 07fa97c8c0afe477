"""Test whether the default networks detect a signal injected at any position in real windows.

Labels are random. In the positive windows, one channel is multiplied by a factor for ten steps.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import load_windows, make_parser, print_table
from sktime_flare._model_registry import NETWORK_NAMES
from sktime_flare.benchmarking import make_model
from sktime_flare.metrics import tss_score

SIGNAL_LENGTH = 10
FACTORS = {"multiplied by 1.5": 1.5, "divided by 1.5": 1 / 1.5}
START_STEPS = (0, 12, 25, 37, 50)


class Signal(NamedTuple):
    channel: int
    factor: float
    start_step: int


def inject_signal(X: np.ndarray, signal: Signal) -> tuple[np.ndarray, np.ndarray]:
    """Return a copy of ``X`` with ``signal`` in its positive windows, and the random labels."""
    y = np.random.default_rng(len(X)).integers(2, size=len(X))
    steps = slice(signal.start_step, signal.start_step + SIGNAL_LENGTH)
    injected = X.copy()
    injected[y == 1, signal.channel, steps] *= signal.factor
    return injected, y


def score_detection(model: Any, X_train: np.ndarray, X_test: np.ndarray, signal: Signal) -> float:
    model.fit(*inject_signal(X_train, signal))
    X, y = inject_signal(X_test, signal)
    return tss_score(y, model.predict(X))


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument(
        "--models", nargs="+", default=[*NETWORK_NAMES, "lstm", "gru", "transformer"]
    )
    parser.add_argument(
        "--places", type=int, default=5, choices=range(1, 6), help="number of positions per signal"
    )
    options = parser.parse_args()
    data = load_windows(options.sharp)
    partition = data.meta["partition"].to_numpy()
    X_train = data.X[partition <= 2][::10]
    X_test = data.X[partition == 3][::12]
    for name in options.models:
        model = make_model(name).set_params(random_state=0)
        scores = {}
        for index, (channel, factor_name) in enumerate(product(range(X_train.shape[1]), FACTORS)):
            # Rotate the positions, so that the signals cover all of them for any `--places`.
            for start_step in np.roll(START_STEPS, -index)[: options.places]:
                signal = Signal(channel, FACTORS[factor_name], start_step)
                key = data.channels[channel], factor_name, start_step
                scores[key] = score_detection(model, X_train, X_test, signal)
        print_table(f"TSS of {name}, by the signal's first step", pd.Series(scores).unstack())


if __name__ == "__main__":
    main()
