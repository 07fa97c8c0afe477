"""The residual network (ResNet)."""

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
class ResNetClassifier(BaseNetworkClassifier):
    """The paper's ResNet: blocks of three convolutions, each block with a residual connection.

    Parameters
    ----------
    n_blocks : int, default=3
        The number of residual blocks.
    n_filters : int, default=64
        The number of filters per convolution.
    kernel_sizes : tuple of int, default=(8, 5, 3)
        The kernel length of each convolution in a block, in steps.
    pooling : {"auto", "flatten", "segments", "average"}, default="auto"
        The softmax layer receives every step, the averages of eight segments, or one average.
        One average is conventional, but discards the timing of a feature.
    {shared_parameters}

    Attributes
    ----------
    {shared_attributes}

    See Also
    --------
    InceptionClassifier : Parallel convolutions of several kernel sizes.
    KerasNetworkClassifier : A network with custom Keras layers.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Ismail Fawaz et al. (2019), "Deep learning for time series classification: a review".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import ResNetClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> model = ResNetClassifier(n_blocks=1, n_filters=8, n_batches=40, random_state=0)
    >>> model.fit(X, [0] * 4 + [1] * 4).predict(X[[0, -1]])
    array([0, 1])
    """

    _plain_params = BaseNetworkClassifier._plain_params | {"pooling": "average"}
    _regularised_settings = BaseNetworkClassifier._regularised_settings | {
        "n_batches": 120,
        "learning_rate": 0.01,
        "weight_decay": 12.0,
        "mixup": 4.0,
        "taper": True,
    }
    _flexible_settings = BaseNetworkClassifier._flexible_settings | {"n_batches": 800}
    _average_pooling_margin = 0.0
    # The convolutions have no biases, so this is not a parameter.
    init_bias: ClassVar[float] = 0.0  # type: ignore[misc]

    def __init__(
        self,
        *,
        n_blocks: LayerCount = 3,
        n_filters: LayerSize = 64,
        kernel_sizes: KernelSizes = (8, 5, 3),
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
        taper: bool | str = "auto",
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
        def apply_convolution(x: Tensor, size: int) -> Tensor:
            return layers.BatchNorm()(layers.Conv(self.n_filters, size, use_bias=False)(x))

        for _ in range(self.n_blocks):
            shortcut = x if x.shape[-1] == self.n_filters else apply_convolution(x, 1)
            for size in self.kernel_sizes[:-1]:
                x = layers.ReLU()(apply_convolution(x, size))
            x = layers.Add()([apply_convolution(x, self.kernel_sizes[-1]), shortcut])
            x = layers.ReLU()(x)
        return layers.Pool(self.pooling, self.recency)(x)

    def _estimate_size(self, n_steps: int, n_channels: int) -> NetworkSize:
        n_taps = self.n_blocks * sum(self.kernel_sizes)
        first_size = self.kernel_sizes[0]
        n_inputs = first_size * n_channels + (n_taps - first_size) * self.n_filters
        n_weights = n_inputs * self.n_filters
        n_activations = n_steps * self.n_blocks * len(self.kernel_sizes) * self.n_filters
        return NetworkSize(n_weights, n_activations, ("n_blocks", "n_filters", "kernel_sizes"))

    def _get_min_steps(self) -> int:
        # Batch normalisation of a single window reduces two steps to -1 and 1.
        return max(min(self.kernel_sizes), 3 if self.batch_size == 1 else 1)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        architecture = {"n_blocks": 1, "n_filters": 8, "kernel_sizes": (5, 3)}
        return [params | architecture for params in super().get_test_params()]
