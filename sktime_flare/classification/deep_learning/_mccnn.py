"""The multi-channel convolutional network (MCCNN)."""

from collections.abc import Mapping
from typing import Any

from sktime_flare._base.constraints import Seed
from sktime_flare._base.parameters import estimator
from sktime_flare.classification.deep_learning._base import BaseNetworkClassifier
from sktime_flare.classification.deep_learning._constraints import (
    KernelSize,
    LayerSize,
)
from sktime_flare.classification.deep_learning._docstrings import fill_docstring
from sktime_flare.classification.deep_learning._inference import Layers, Tensor, mark_builtin_body
from sktime_flare.classification.deep_learning._size import NetworkSize


@fill_docstring()
@estimator
class MCCNNClassifier(BaseNetworkClassifier):
    """The paper's multi-channel CNN: separate convolutions per channel, then a dense layer.

    Parameters
    ----------
    n_filters : int, default=8
        The number of filters per channel, in each of the two convolutions.
    kernel_size : int, default=5
        The kernel length, in steps.
    n_units : int, default=732
        The number of units in the dense layer.
    {shared_parameters}

    Attributes
    ----------
    {shared_attributes}

    See Also
    --------
    ODCNNClassifier : The smallest convolutional network.
    KerasNetworkClassifier : A network with custom Keras layers.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Ismail Fawaz et al. (2019), "Deep learning for time series classification: a review".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import MCCNNClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> model = MCCNNClassifier(n_batches=40, random_state=0).fit(X, [0] * 4 + [1] * 4)
    >>> model.predict(X[[0, -1]])
    array([0, 1])
    """

    _regularised_settings = BaseNetworkClassifier._regularised_settings | {
        "n_batches": 500,
        "learning_rate": 0.0005,
        "init_scale": 1.0,
    }
    _flexible_settings = BaseNetworkClassifier._flexible_settings | {
        "learning_rate": 0.001,
        "weight_decay": 3.0,
        "mixup": 0.4,
    }

    def __init__(
        self,
        *,
        n_filters: LayerSize = 8,
        kernel_size: KernelSize = 5,
        n_units: LayerSize = 732,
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
        _, n_steps, n_channels = x.shape
        padding = "valid" if n_steps >= 12 * self.kernel_size else "same"
        n_filters = n_channels * self.n_filters
        for _ in range(2):
            # One group per channel, so that channels do not share filters.
            x = layers.Conv(n_filters, self.kernel_size, padding, groups=n_channels)(x)
            x = layers.MaxPool()(x)
            x = layers.ReLU()(x)
        x = layers.Flatten(self.recency)(x)
        return layers.Dense(self.n_units, activation="relu")(x)

    def _estimate_size(self, n_steps: int, n_channels: int) -> NetworkSize:
        n_filters = n_channels * self.n_filters
        n_kernel_weights = self.kernel_size * (1 + self.n_filters) * n_filters
        n_weights = n_kernel_weights + n_steps // 4 * n_filters * self.n_units
        n_activations = n_steps * n_filters + self.n_units
        return NetworkSize(n_weights, n_activations, ("n_filters", "kernel_size", "n_units"))

    def _get_min_steps(self) -> int:
        return 4
