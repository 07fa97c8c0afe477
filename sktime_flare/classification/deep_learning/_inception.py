"""The Inception network."""

from collections.abc import Mapping
from typing import Any, ClassVar

from sktime_flare._base.constraints import Seed
from sktime_flare._base.parameters import estimator
from sktime_flare.classification.deep_learning._base import BaseNetworkClassifier
from sktime_flare.classification.deep_learning._constraints import (
    KernelSizes,
    LayerCount,
    LayerSize,
    Pooling,
)
from sktime_flare.classification.deep_learning._docstrings import fill_docstring
from sktime_flare.classification.deep_learning._inference import Layers, Tensor, mark_builtin_body
from sktime_flare.classification.deep_learning._size import NetworkSize


@fill_docstring()
@estimator
class InceptionClassifier(BaseNetworkClassifier):
    """The paper's Inception: parallel convolutions of five kernel sizes, then max pooling and ReLU.

    Parameters
    ----------
    n_modules : int, default=1
        The number of consecutive Inception modules.
    n_filters : int, default=32
        The number of filters per branch, and in the 1x1 bottleneck for inputs with more channels.
    kernel_sizes : tuple of int, default=(3, 5, 8, 11, 17)
        The kernel length of each branch, in steps.
    pooling : {"auto", "flatten", "segments", "average"}, default="auto"
        The softmax layer receives every step, the averages of eight segments, or one average.
        One average is conventional, but discards the timing of a feature.
    {shared_parameters}

    Attributes
    ----------
    {shared_attributes}

    See Also
    --------
    ResNetClassifier : Convolutions with residual connections.
    KerasNetworkClassifier : A network with custom Keras layers.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Ismail Fawaz et al. (2019), "Deep learning for time series classification: a review".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import InceptionClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> model = InceptionClassifier(n_batches=40, random_state=0).fit(X, [0] * 4 + [1] * 4)
    >>> model.predict(X[[0, -1]])
    array([0, 1])
    """

    _plain_params = BaseNetworkClassifier._plain_params | {"pooling": "average"}
    _regularised_settings = BaseNetworkClassifier._regularised_settings | {
        "learning_rate": 0.001,
        "weight_decay": 30.0,
    }
    _flexible_settings = BaseNetworkClassifier._flexible_settings | {"learning_rate": 0.01}
    # The convolutions have no biases, so this is not a parameter.
    init_bias: ClassVar[float] = 0.0  # type: ignore[misc]

    def __init__(
        self,
        *,
        n_modules: LayerCount = 1,
        n_filters: LayerSize = 32,
        kernel_sizes: KernelSizes = (3, 5, 8, 11, 17),
        pooling: Pooling = "auto",
        recipe: str = "auto",
        n_epochs: int | None = None,
        n_batches: int | str = "auto",
        batch_size: int | str = "auto",
        optimizer: Any = "adam",
        learning_rate: float | str = "auto",
        schedule: str = "cosine",
        weight_decay: float | str = "auto",
        loss: Any = "categorical_crossentropy",
        metrics: list[Any] | None = None,
        callbacks: list[Any] | None = None,
        validation_fraction: float | None = None,
        patience: int | None = None,
        warm_start: bool = False,
        dtype_policy: str = "float32",
        mixup: float | str = "auto",
        whiten: bool | str = "auto",
        recency: float | str = "auto",
        init_scale: float | str = "auto",
        taper: bool | str = False,
        init_head: str = "priors",
        calibrate: bool | str = "auto",
        linear_path: bool | str = "auto",
        verbose: bool | int = False,
        fill_gaps: bool = True,
        scale: bool = True,
        class_weight: str | Mapping[Any, float] | None = "balanced",
        threshold: float | str | None = None,
        random_state: Seed = None,
    ) -> None:
        self._store_parameters(locals())

    @mark_builtin_body
    def _body(self, x: Tensor, layers: Layers) -> Tensor:
        for _ in range(self.n_modules):
            if x.shape[-1] > self.n_filters:
                x = layers.Conv(self.n_filters, 1, use_bias=False)(x)
            branches = [
                layers.Conv(self.n_filters, size, use_bias=False) for size in self.kernel_sizes
            ]
            x = layers.SideBySide(branches)(x)
            x = layers.BatchNorm()(x)
            x = layers.MaxPool()(x)
            x = layers.ReLU()(x)
        return layers.Pool(self.pooling, self.recency)(x)

    def _estimate_size(self, n_steps: int, n_channels: int) -> NetworkSize:
        n_inputs = min(n_channels, self.n_filters) + (self.n_modules - 1) * self.n_filters
        n_weights = n_inputs * sum(self.kernel_sizes) * self.n_filters
        n_activations = n_steps * len(self.kernel_sizes) * self.n_filters
        return NetworkSize(n_weights, n_activations, ("n_modules", "n_filters", "kernel_sizes"))

    def _get_min_steps(self) -> int:
        # Batch normalisation of a single window reduces two steps to -1 and 1.
        last_length = 3 if self.batch_size == 1 else 2
        return int(last_length * 2 ** (int(self.n_modules) - 1))

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        architecture = {"n_filters": 4, "kernel_sizes": (3, 5)}
        return [params | architecture for params in super().get_test_params()]
