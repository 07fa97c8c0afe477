"""The one-direction convolutional network (ODCNN)."""

from collections.abc import Mapping
from typing import Any

from sktime_flare._base.constraints import Seed
from sktime_flare._base.parameters import estimator
from sktime_flare.classification.deep_learning._base import BaseNetworkClassifier
from sktime_flare.classification.deep_learning._constraints import (
    KernelSize,
    LayerCount,
    LayerSize,
    Pooling,
)
from sktime_flare.classification.deep_learning._docstrings import fill_docstring
from sktime_flare.classification.deep_learning._inference import Layers, Tensor, mark_builtin_body
from sktime_flare.classification.deep_learning._size import NetworkSize


@fill_docstring()
@estimator
class ODCNNClassifier(BaseNetworkClassifier):
    """The paper's one-direction CNN: a sequence of small convolutions with ReLU.

    Parameters
    ----------
    n_layers : int, default=1
        The number of convolutions.
    n_filters : int, default=5
        The number of filters per convolution.
    kernel_size : int, default=3
        The kernel length, in steps.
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

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import ODCNNClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> model = ODCNNClassifier(n_batches=40, random_state=0).fit(X, [0] * 4 + [1] * 4)
    >>> model.predict(X[[0, -1]])
    array([0, 1])
    """

    _plain_params = BaseNetworkClassifier._plain_params | {"pooling": "average"}
    _regularised_settings = BaseNetworkClassifier._regularised_settings | {
        "n_batches": 500,
        "batch_size": 256,
        "learning_rate": 0.01,
        "weight_decay": 0.3,
    }
    _flexible_settings = BaseNetworkClassifier._flexible_settings | {
        "learning_rate": 0.02,
        "weight_decay": 0.03,
    }

    def __init__(
        self,
        *,
        n_layers: LayerCount = 1,
        n_filters: LayerSize = 5,
        kernel_size: KernelSize = 3,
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
        init_bias: float | str = 0.0,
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
        for _ in range(self.n_layers):
            x = layers.Conv(self.n_filters, self.kernel_size, activation="relu")(x)
        return layers.Pool(self.pooling, self.recency)(x)

    def _estimate_size(self, n_steps: int, n_channels: int) -> NetworkSize:
        n_inputs = n_channels + (self.n_layers - 1) * self.n_filters
        n_weights = n_inputs * self.kernel_size * self.n_filters
        n_activations = n_steps * self.n_layers * self.n_filters
        return NetworkSize(n_weights, n_activations, ("n_layers", "n_filters", "kernel_size"))

    def _get_min_steps(self) -> int:
        return self.kernel_size
