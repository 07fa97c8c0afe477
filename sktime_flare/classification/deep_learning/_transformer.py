"""The transformer encoder network."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from sktime_flare._base.constraints import Seed
from sktime_flare._base.parameters import estimator
from sktime_flare.classification.deep_learning._base import BaseNetworkClassifier
from sktime_flare.classification.deep_learning._constraints import (
    DropoutRate,
    LayerCount,
    LayerSize,
    Pooling,
)
from sktime_flare.classification.deep_learning._docstrings import fill_docstring
from sktime_flare.classification.deep_learning._inference import Layers, Tensor, mark_builtin_body
from sktime_flare.classification.deep_learning._size import NetworkSize


@fill_docstring()
@estimator
class TransformerClassifier(BaseNetworkClassifier):
    """A transformer encoder: self-attention between patches of steps, with positional encoding.

    Parameters
    ----------
    n_blocks : int, default=2
        The number of blocks. A block consists of self-attention and a feed-forward layer.
    n_heads : int, default=4
        The number of attention heads per block.
    head_size : int, default=8
        The dimension of each head. The model dimension is ``n_heads * head_size``.
    patch_size : int, default=5
        The number of steps per token. The default is one hour at a cadence of 12 minutes.
    dropout : float, default=0.1
        The dropout rate after each attention and feed-forward layer.
    pooling : {"auto", "flatten", "segments", "average"}, default="auto"
        The softmax layer receives every token, the averages of eight segments, or one average.
        One average is conventional, but discards the timing of a feature.
    {shared_parameters}

    Attributes
    ----------
    {shared_attributes}

    See Also
    --------
    LSTMClassifier : A recurrent network.
    KerasNetworkClassifier : A network with custom Keras layers.

    References
    ----------
    Vaswani et al. (2017), "Attention Is All You Need".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import TransformerClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> model = TransformerClassifier(n_blocks=1, n_batches=40, random_state=0)
    >>> model.fit(X, [0] * 4 + [1] * 4).predict(X[[0, -1]])
    array([0, 1])
    """

    _plain_params = BaseNetworkClassifier._plain_params | {"pooling": "average"}
    _regularised_settings = BaseNetworkClassifier._regularised_settings | {
        "n_batches": 300,
        "learning_rate": 0.002,
        "weight_decay": 10.0,
    }
    # There is no convolution, so this is not a parameter.
    taper: ClassVar[bool] = False  # type: ignore[misc]

    def __init__(
        self,
        *,
        n_blocks: LayerCount = 2,
        n_heads: LayerSize = 4,
        head_size: LayerSize = 8,
        patch_size: LayerSize = 5,
        dropout: DropoutRate = 0.1,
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
        width = self.n_heads * self.head_size
        x = layers.ZeroPadding1D((-x.shape[1] % self.patch_size, 0))(x)
        x = layers.Dense(width)(layers.Reshape((-1, self.patch_size * x.shape[2]))(x))
        x = layers.Rescaling(1, _compute_positional_encoding(*x.shape[1:]).tolist())(x)
        for _ in range(self.n_blocks):
            # Normalise only the branches, so that the residual path preserves the series' mean.
            y = layers.LayerNormalization()(x)
            y = layers.MultiHeadAttention(self.n_heads, self.head_size)(y, y)
            x = layers.Add()([x, layers.Dropout(self.dropout)(y)])
            y = layers.Dense(2 * width, "gelu")(layers.LayerNormalization()(x))
            x = layers.Add()([x, layers.Dropout(self.dropout)(layers.Dense(width)(y))])
        return layers.Pool(self.pooling, self.recency)(x)

    def _estimate_size(self, n_steps: int, n_channels: int) -> NetworkSize:
        width = self.n_heads * self.head_size
        n_patches = math.ceil(n_steps / self.patch_size)
        n_weights = (self.patch_size * n_channels + 8 * self.n_blocks * width) * width
        n_activations = self.n_blocks * n_patches * (8 * width + self.n_heads * n_patches)
        return NetworkSize(
            n_weights, n_activations, ("n_blocks", "n_heads", "head_size", "patch_size")
        )

    def _get_min_steps(self) -> int:
        return self.patch_size

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        architecture = {"n_blocks": 1, "n_heads": 1, "head_size": 2, "dropout": 0}
        return [params | architecture for params in super().get_test_params()]


def _compute_positional_encoding(n_patches: int, width: int) -> np.ndarray:
    """Return alternating sines and cosines of the position, at decreasing frequencies."""
    dimensions = np.arange(width)
    angles = np.arange(n_patches)[:, None] / 10_000 ** (2 * (dimensions // 2) / width)
    return np.sin(angles + np.pi / 2 * (dimensions % 2))
