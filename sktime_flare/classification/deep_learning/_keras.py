"""A network whose body is a user-defined Keras function."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar

from sktime_flare._base.constraints import Rule, Seed
from sktime_flare._base.parameters import estimator
from sktime_flare.classification.deep_learning._base import BaseNetworkClassifier
from sktime_flare.classification.deep_learning._docstrings import fill_docstring
from sktime_flare.classification.deep_learning._inference import Layers, Tensor

_BODY = Rule("a function from a Keras tensor to a Keras tensor", callable)


@fill_docstring()
@estimator
class KerasNetworkClassifier(BaseNetworkClassifier):
    """A classifier of raw windows with custom Keras layers.

    It adds gap filling, scaling, a softmax layer, balanced batches and calibration, and replaces
    slow layers with optimised equivalents. The training settings adapt to the data, as in the
    built-in networks, but whitening is disabled by default: pretrained layers expect the original
    channels. ``plain(body=...)`` selects standard training.

    Parameters
    ----------
    body : callable
        Maps a tensor of shape (windows, steps, channels) to (windows, features), with any Keras
        layers. Existing layers, such as pretrained ones, are copied with their weights. For
        ``pickle``, it must be a module-level function.
    {shared_parameters}

    Attributes
    ----------
    {shared_attributes}

    See Also
    --------
    BaseNetworkClassifier : The base class for a network with additional parameters.
    ODCNNClassifier : The smallest convolutional network.

    References
    ----------
    Chollet et al. (2015), "Keras", https://keras.io.

    Examples
    --------
    >>> import numpy as np
    >>> from sktime_flare.classification import KerasNetworkClassifier
    >>> def body(x):
    ...     from keras import layers
    ...     return layers.GlobalAveragePooling1D()(layers.Conv1D(32, 9, activation="relu")(x))
    >>> X = np.arange(8.0).repeat(20).reshape(8, 1, 20)
    >>> model = KerasNetworkClassifier(body, n_batches=40, random_state=0)
    >>> model.fit(X, [0] * 4 + [1] * 4).predict(X[[0, -1]])
    array([0, 1])
    """

    _regularised_settings = BaseNetworkClassifier._regularised_settings | {"n_batches": 500}
    # The layers of `body` have their own configuration, so these are not parameters.
    recency: ClassVar[float] = 0.0  # type: ignore[misc]
    init_scale: ClassVar[float] = 1.0  # type: ignore[misc]
    init_bias: ClassVar[float] = 0.0  # type: ignore[misc]
    taper: ClassVar[bool] = False  # type: ignore[misc]

    def __init__(
        self,
        body: Annotated[Callable[[Tensor], Tensor], _BODY],
        *,
        recipe: str = "auto",
        n_epochs: int | None = None,
        n_batches: int | str = "auto",
        batch_size: int | str = "auto",
        optimizer: Any = "adam",
        learning_rate: float | str = "auto",
        schedule: str = "auto",
        weight_decay: float | str = "auto",
        loss: Any = "categorical_crossentropy",
        metrics: list[Any] | None = None,
        callbacks: list[Any] | None = None,
        validation_fraction: float | None = None,
        patience: int | None = None,
        warm_start: bool = False,
        dtype_policy: str = "float32",
        mixup: float | str = "auto",
        whiten: bool | str = False,
        init_head: str = "glorot",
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

    def _body(self, x: Tensor, layers: Layers) -> Tensor:
        body: Any = self.body
        if isinstance(body, layers.Layer) and not body.built:
            # Recreate the layer, so that it uses the seed of this fit.
            body = type(body).from_config(body.get_config())
        return body(x)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        return [params | {"body": _apply_average_pooling} for params in super().get_test_params()]


def _apply_average_pooling(x: Tensor) -> Tensor:
    from keras import layers

    return layers.GlobalAveragePooling1D()(x)
