"""Compare with the best classifiers of sktime and aeon: train on partitions 1-3, test on 4."""

from aeon.classification.convolution_based import HydraClassifier, MultiRocketClassifier
from aeon.classification.feature_based import Catch22Classifier
from aeon.classification.interval_based import QUANTClassifier
from sktime.classification.deep_learning.cnn import CNNClassifier
from sktime.classification.interval_based import TimeSeriesForestClassifier
from sktime.classification.kernel_based import RocketClassifier

from benchmarks.common import load_windows, make_parser, print_table
from sktime_flare.benchmarking import compare, make_model
from sktime_flare.classification import UndersampledClassifier

MODEL_NAMES = ("ensemble", "svm", "odcnn", "resnet", "lstm", "gru", "transformer")


def main() -> None:
    options = make_parser(__doc__).parse_args()
    third_party_models = {
        "QUANT": QUANTClassifier(),
        "Hydra": HydraClassifier(n_jobs=-1),
        # The default, n_kernels=10_000, needs over 23 GB of memory.
        "MultiRocket": MultiRocketClassifier(n_kernels=2500, n_jobs=-1),
        "catch22": Catch22Classifier(n_jobs=-1),
        "MiniRocket": RocketClassifier(num_kernels=2000, rocket_transform="minirocket", n_jobs=-1),
        "time series forest": TimeSeriesForestClassifier(n_estimators=50, n_jobs=-1),
        "sktime CNN": CNNClassifier(n_epochs=10),
    }
    models = {name: make_model(name) for name in MODEL_NAMES}
    models |= {name: UndersampledClassifier(model) for name, model in third_party_models.items()}
    data = load_windows(options.sharp)
    results = compare(models, data, store=options.out / "rivals", verbose=True)
    print_table("Failures", results.failures)
    columns = ["tss", "tss_low", "tss_high", "hss", "brier_skill", "fit_seconds", "predict_seconds"]
    print_table("Scores", results.summary()[columns])
    print_table("Against the ensemble", results.against("ensemble"))


if __name__ == "__main__":
    main()
