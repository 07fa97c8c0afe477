"""The convolutional Encoder network with attention."""

from collections.abc import Mapping
from typing import Annotated, Any

from sktime_flare._base.constraints import Seed, require_one_of
from sktime_flare._base.parameters import estimator
from sktime_flare.classification.deep_learning._base import BaseNetworkClassifier
from sktime_flare.classification.deep_learning._constraints import (
    DropoutRate,
    KernelSizes,
    LayerSizes,
)
from sktime_flare.classification.deep_learning._docstrings import fill_docstring
from sktime_flare.classification.deep_learning._inference import Layers, Tensor, mark_builtin_body
from sktime_flare.classification.deep_learning._recipes import DataProfile
from sktime_flare.classification.deep_learning._size import NetworkSize


@fill_docstring()
@estimator
class EncoderClassifier(BaseNetworkClassifier):
    """The paper's Encoder: three convolutions of increasing size, then attention over time.

    Parameters
    ----------
    n_filters : tuple of int, default=(128, 256, 512)
        The number of filters in each convolution. Max pooling halves the length after each one.
    kernel_sizes : tuple of int, default=(5, 11, 21)
        The kernel length of each convolution, in steps.
    dropout : float, default=0.2
        The dropout rate after each convolution.
    normalize : {"window", "channel"}, default="window"
        Instance normalisation standardises a window over all channels, or per channel.
        ``"channel"`` removes the mean of a series, which is the main predictor of a flare.
        With three convolutions, it requires 12 steps, and ``"window"`` requires 8.
    pooling : {"auto", "flatten", "average"}, default="auto"
        The softmax layer receives every step times its attention weight, or their sum, which is
        the weighted average.
    {shared_parameters}

    Attributes
    ----------
    {shared_attributes}

    See Also
    --------
    TransformerClassifier : Self-attention between patches of steps.
    KerasNetworkClassifier : A network with custom Keras layers.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Ismail Fawaz et al. (2019), "Deep learning for time series classification: a review".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import EncoderClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> model = EncoderClassifier(n_filters=(16,), kernel_sizes=(5,), random_state=0)
    >>> model.fit(X, [0] * 4 + [1] * 4).predict(X[[0, -1]])
    array([0, 1])
    """

    _plain_params = BaseNetworkClassifier._plain_params | {
        "normalize": "channel",
        "pooling": "average",
    }
    _regularised_settings = BaseNetworkClassifier._regularised_settings | {
        "batch_size": 64,
        "learning_rate": 0.0005,
        "weight_decay": 30.0,
        "mixup": 0.5,
        "init_scale": 1.0,
        # Biases that vary more than the signal preserve its magnitude through the normalisation.
        "init_bias": 0.5,
    }
    _flexible_settings = BaseNetworkClassifier._flexible_settings | {
        "n_batches": 400,
        "learning_rate": 0.0005,
        "weight_decay": 1.0,
    }
    _average_pooling_margin = 0.0

    def __init__(
        self,
        *,
        n_filters: LayerSizes = (128, 256, 512),
        kernel_sizes: KernelSizes = (5, 11, 21),
        dropout: DropoutRate = 0.2,
        normalize: Annotated[str, require_one_of("window", "channel")] = "window",
        pooling: Annotated[str, require_one_of("auto", "flatten", "average")] = "auto",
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
        init_bias: float | str = "auto",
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
        if len(self.n_filters) != len(self.kernel_sizes):
            raise ValueError(
                "`n_filters` and `kernel_sizes` must have the same length, got "
                f"n_filters={self.n_filters!r} and kernel_sizes={self.kernel_sizes!r}."
            )
        if self.n_filters[-1] < 2:
            raise ValueError(
                "The last item of `n_filters` must be at least 2, because half of those filters "
                f"weight the other half, got n_filters={self.n_filters!r}."
            )
        for n_filters, size in zip(self.n_filters, self.kernel_sizes, strict=True):
            x = layers.Conv(n_filters, size)(x)
            x = layers.InstanceNorm(per_channel=self.normalize == "channel")(x)
            x = layers.PReLU()(x)
            x = layers.Dropout(self.dropout)(x)
            x = layers.MaxPool()(x)
        return layers.Attention(self.recency, flatten=self.pooling == "flatten")(x)

    def _select_value(self, name: str, profile: DataProfile) -> Any:
        value = super()._select_value(name, profile)
        return "flatten" if value == "segments" else value  # max pooling has merged the steps

    def _estimate_size(self, n_steps: int, n_channels: int) -> NetworkSize:
        n_weights = n_activations = 0
        for n_filters, size in zip(self.n_filters, self.kernel_sizes, strict=False):
            n_weights += size * n_channels * n_filters
            n_activations += n_steps * n_filters
            n_steps, n_channels = n_steps // 2, n_filters
        return NetworkSize(n_weights, n_activations, ("n_filters", "kernel_sizes"))

    def _get_min_steps(self) -> int:
        # Standardising two steps of a channel gives -1 and 1, whose maximum is a constant.
        last_length = 3 if self.normalize == "channel" else 2
        return int(last_length * 2 ** (len(self.n_filters) - 1))

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        architecture = {"n_filters": (8,), "kernel_sizes": (5,)}
        return [params | architecture for params in super().get_test_params()]
