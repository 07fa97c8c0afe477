"""The recurrent network, with LSTM or GRU layers."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from sktime_flare._base.constraints import Seed, require_one_of
from sktime_flare._base.parameters import estimator
from sktime_flare.classification.deep_learning._base import BaseNetworkClassifier
from sktime_flare.classification.deep_learning._constraints import LayerCount, LayerSize
from sktime_flare.classification.deep_learning._docstrings import fill_docstring
from sktime_flare.classification.deep_learning._inference import Layers, Tensor, mark_builtin_body
from sktime_flare.classification.deep_learning._size import NetworkSize


@fill_docstring()
@estimator
class LSTMClassifier(BaseNetworkClassifier):
    """A recurrent network of long short-term memory (LSTM) layers, or of gated recurrent units.

    Parameters
    ----------
    cell : {"lstm", "gru"}, default="lstm"
        Long short-term memory, or gated recurrent units.
    n_layers : int, default=1
        The number of recurrent layers.
    n_units : int, default=16
        The number of units per layer.
    pooling : {"auto", "flatten", "segments", "average", "last"}, default="auto"
        The softmax layer receives the output of every step, the averages of eight segments, one
        average, or the last output. ``"last"`` is conventional, but requires the final state to
        encode the entire window.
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
    Hochreiter and Schmidhuber (1997), "Long Short-Term Memory".

    Cho et al. (2014), "Learning Phrase Representations using RNN Encoder-Decoder for Statistical
    Machine Translation".

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import LSTMClassifier
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> model = LSTMClassifier(n_batches=40, random_state=0).fit(X, [0] * 4 + [1] * 4)
    >>> model.predict(X[[0, -1]])
    array([0, 1])
    """

    _plain_params = BaseNetworkClassifier._plain_params | {"pooling": "last"}
    _regularised_settings = BaseNetworkClassifier._regularised_settings | {
        "n_batches": 300,
        "learning_rate": 0.01,
    }
    _flexible_settings = BaseNetworkClassifier._flexible_settings | {
        "learning_rate": 0.01,
        "weight_decay": 1.0,
        "mixup": 0.4,
    }
    # Recurrent layers use Keras's initialisers, so these are not parameters.
    init_scale: ClassVar[float] = 1.0  # type: ignore[misc]
    init_bias: ClassVar[float] = 0.0  # type: ignore[misc]
    taper: ClassVar[bool] = False  # type: ignore[misc]

    def __init__(
        self,
        *,
        cell: Annotated[str, require_one_of("lstm", "gru")] = "lstm",
        n_layers: LayerCount = 1,
        n_units: LayerSize = 16,
        pooling: Annotated[
            str, require_one_of("auto", "flatten", "segments", "average", "last")
        ] = "auto",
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
        layer_class = layers.GRU if self.cell == "gru" else layers.LSTM
        for _ in range(self.n_layers):
            x = layer_class(self.n_units, return_sequences=True)(x)
        return x[:, -1] if self.pooling == "last" else layers.Pool(self.pooling, self.recency)(x)

    def _estimate_size(self, n_steps: int, n_channels: int) -> NetworkSize:
        n_gates = (3 if self.cell == "gru" else 4) * self.n_units
        n_weights = (n_channels + (2 * self.n_layers - 1) * self.n_units) * n_gates
        n_activations = n_steps * self.n_layers * n_gates
        return NetworkSize(n_weights, n_activations, ("n_layers", "n_units"))

    def _get_min_steps(self) -> int:
        return 2

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        return [params | {"n_units": 2} for params in super().get_test_params()]
