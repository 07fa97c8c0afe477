"""Score the networks on the UCR and UEA datasets that ship with sktime."""

import time
from argparse import ArgumentParser
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sktime import datasets

from benchmarks.common import print_table
from sktime_flare._model_registry import NETWORK_NAMES
from sktime_flare.benchmarking import make_model
from sktime_flare.classification import KerasNetworkClassifier

LOADERS = {
    "ArrowHead": datasets.load_arrow_head,
    "GunPoint": datasets.load_gunpoint,
    "ItalyPowerDemand": datasets.load_italy_power_demand,
    "OSULeaf": datasets.load_osuleaf,
    "BasicMotions": datasets.load_basic_motions,
    "ACSF1": datasets.load_acsf1,
}
PLAIN_BATCH_COUNT = 2000  # at least 500 epochs on each dataset
REFERENCE_EPOCH_COUNT = 30


def load_split(dataset_name: str, split: str) -> tuple[np.ndarray, np.ndarray]:
    X, y = LOADERS[dataset_name](split=split, return_type="numpy3D")
    return X, y


def apply_convolutions(x: Any) -> Any:
    """The example of a user's body."""
    from keras import layers

    for size in (9, 5):
        x = layers.Conv1D(32, size, activation="relu")(x)
    return layers.GlobalAveragePooling1D()(x)


def build_network(name: str, *, is_plain: bool = False) -> Any:
    """Return a network by name; ``"keras"`` is a ``KerasNetworkClassifier``."""
    network = KerasNetworkClassifier(apply_convolutions) if name == "keras" else make_model(name)
    if not is_plain:
        return network
    params = {key: value for key, value in network.get_params().items() if key in ("body", "cell")}
    return type(network).plain(n_batches=PLAIN_BATCH_COUNT, **params)


def score_network(network: Any, dataset_name: str, seed: int) -> dict[str, Any]:
    """Return the test accuracy, the duration of ``fit`` and the settings that it selected."""
    X, y = load_split(dataset_name, "train")
    start_time = time.perf_counter()
    network.set_params(random_state=seed).fit(X, y)
    fit_seconds = time.perf_counter() - start_time
    X, y = load_split(dataset_name, "test")
    return {
        "accuracy": 100 * np.mean(network.predict(X) == y),
        "fit_seconds": fit_seconds,
        "settings": f"{network.recipe_}, {network.settings_.get('pooling')}",
    }


def estimate_sktime_resnet_seconds(dataset_name: str) -> float:
    """Extrapolate the fit time of sktime's default ResNet from its first 30 epochs."""
    from keras.callbacks import LambdaCallback
    from sktime.classification.deep_learning import ResNetClassifier

    times = [time.perf_counter()]
    timer = LambdaCallback(on_epoch_end=lambda *_: times.append(time.perf_counter()))
    reference = ResNetClassifier(n_epochs=REFERENCE_EPOCH_COUNT, callbacks=[timer])
    reference.fit(*load_split(dataset_name, "train"))
    first_epoch_seconds, *epoch_seconds = np.diff(times)  # the first includes compilation
    return float(first_epoch_seconds + (ResNetClassifier().n_epochs - 1) * np.mean(epoch_seconds))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--models", nargs="+", default=[*NETWORK_NAMES, "lstm", "gru", "transformer", "keras"]
    )
    parser.add_argument("--datasets", nargs="+", choices=LOADERS, default=list(LOADERS)[:4])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plain", action="store_true", help="train plain() for 2,000 batches")
    parser.add_argument("--sktime", action="store_true", help="also time sktime's ResNet")
    options = parser.parse_args()
    fits = pd.DataFrame(
        {"model": name, "dataset": dataset_name}
        | score_network(build_network(name, is_plain=options.plain), dataset_name, seed)
        for name, dataset_name, seed in product(
            options.models, options.datasets, range(options.seeds)
        )
    )
    for column in ("accuracy", "fit_seconds"):
        table = fits.pivot_table(column, "model", "dataset")
        print_table(column, table.assign(mean=table.mean(axis=1)))
    print_table("settings", fits.groupby(["model", "dataset"])["settings"].first().unstack())
    if options.sktime:
        seconds = {name: estimate_sktime_resnet_seconds(name) for name in options.datasets}
        print_table("sktime's ResNet", pd.DataFrame({"fit_seconds": seconds}))


if __name__ == "__main__":
    main()
