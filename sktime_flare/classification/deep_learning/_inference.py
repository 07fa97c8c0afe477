"""Build the Keras model of a network, and predict with its fitted weights."""

import copy
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import log_softmax, softmax

from sktime_flare._networks.startup import import_keras
from sktime_flare._utils.arrays import split_into_blocks
from sktime_flare._utils.parallel import map_chunks, map_in_threads
from sktime_flare.classification.deep_learning._linear_path import compute_linear_features
from sktime_flare.classification.deep_learning._parameters import NetworkParameters
from sktime_flare.classification.deep_learning._validation import (
    to_panel,
)
from sktime_flare.classification.deep_learning._whitening import apply_whitening

if TYPE_CHECKING:
    import keras

    from sktime_flare._networks.prediction import Predictor

type KerasModel = keras.Model  # evaluated lazily, so that signatures do not need Keras
type Tensor = Any
type Layers = Any


def mark_builtin_body[F: Callable[..., Any]](body: F) -> F:
    """Mark a ``_body`` method as built-in, which skips the checks for custom bodies.

    The marker is on the method, so a subclass inherits it unless it overrides ``_body``.
    """
    vars(body)["is_builtin_body"] = True
    return body


class _Unsaved(dict[str, Any]):
    """The Keras objects of a fit, which do not affect the comparison of two estimators."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Unsaved)


class NetworkInference(NetworkParameters):
    """The methods of ``BaseNetworkClassifier`` that only read the result of ``fit``."""

    weights_: list[np.ndarray]
    coef_: np.ndarray
    intercept_: np.ndarray
    centre_: np.ndarray
    whitening_: np.ndarray
    change_whitening_: np.ndarray

    def _body(self, x: Tensor, layers: Layers) -> Tensor:
        """Map series of shape (windows, steps, channels) to (windows, features)."""
        raise NotImplementedError

    def prepare(self, X: Any) -> np.ndarray:
        """Convert raw windows to the input of ``model_``: float32 (windows, steps, channels)."""
        self.check_is_fitted()
        windows = self._check_predict_input(to_panel(X))
        return np.concatenate(map_chunks(lambda rows: self._to_model_input(windows[rows]), windows))

    @property
    def model_(self) -> KerasModel:
        """The fitted network in standard Keras layers, with calibration.

        ``model_.predict(prepare(X))`` equals ``predict_proba(X)``. It is a copy: training it
        further does not change this estimator.
        """
        self._check_fitted_attribute("model_")
        if "model" not in self._unsaved:
            model = self._build_model(head="log_softmax", has_calibration=True)
            *other_weights, head_bias = self.weights_
            head_bias = head_bias + self._compute_logit_offset()
            model.set_weights([*other_weights, head_bias, self.coef_, self.intercept_])
            self._unsaved["model"] = model
        return self._unsaved["model"]

    def _check_fitted_attribute(self, name: str) -> None:
        if not hasattr(self, "weights_"):
            raise AttributeError(f"{type(self).__name__} has no {name} until it is fitted.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._unsaved = _Unsaved()

    def __getstate__(self) -> dict[str, Any]:
        """Omit the Keras objects from copies, pickles and skops files. Prediction rebuilds them."""
        return {name: value for name, value in vars(self).items() if name != "_unsaved"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _unsaved=_Unsaved())

    def _to_model_input(self, X: np.ndarray) -> np.ndarray:
        # An overflow is reported later, as a loss or a probability that is not finite.
        with np.errstate(over="ignore", invalid="ignore"):
            x = self._prepare(X)
            x = apply_whitening(x, self.centre_, self.whitening_, self.change_whitening_)
            return np.ascontiguousarray(x.swapaxes(1, 2), np.float32)

    def _compute_logit_offset(self) -> np.ndarray:
        """Return half of the logit correction for the class weights.

        With this offset, Platt scaling of the log probabilities is nonlinear in the logits among
        the most probable cases.
        """
        return -np.log(self.class_weight_) / 2

    def _compute_calibration_features(
        self, get_model_input: Callable[[np.ndarray], np.ndarray], items: np.ndarray
    ) -> np.ndarray:
        """Return uncalibrated log probabilities, followed by the features of any linear path.

        ``items`` are raw windows or row indices.
        """
        predictor = self._get_predictor()

        def compute_block(block: np.ndarray) -> np.ndarray:
            x = get_model_input(block)
            features = log_softmax(predictor(x) + self._compute_logit_offset(), axis=1)
            if not self.settings_["linear_path"]:
                return features
            with np.errstate(over="ignore", invalid="ignore"):
                return np.hstack([features, compute_linear_features(x)])

        blocks = split_into_blocks(items, predictor.block_size)
        return np.concatenate(map_in_threads(compute_block, blocks))

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        features = self._compute_calibration_features(self._to_model_input, X)
        return softmax(features @ self.coef_ + self.intercept_, axis=1)

    def _get_predictor(self) -> Predictor:
        """Return the predictor of the fit, and recreate it after loading or copying."""
        import_keras()
        if "predictor" not in self._unsaved:
            from sktime_flare._networks.signatures import compute_model_signature

            model_signature = compute_model_signature(self._build_model(head="softmax"))
            self._unsaved["predictor"] = self._create_predictor(model_signature)
        return self._unsaved["predictor"]

    def _create_predictor(self, model_signature: str | None) -> Predictor:
        from sktime_flare._networks.prediction import Predictor

        build_logit_model = partial(self._build_model, head=None)
        return Predictor(
            model_signature, build_logit_model, self.weights_, self.settings_["batch_size"]
        )

    def _build_model(
        self,
        seed: int = 0,
        dtype_policy: str = "float32",
        *,
        head: str | None,
        has_calibration: bool = False,
    ) -> KerasModel:
        """Return a standard Keras model: the body, then a dense layer with activation ``head``."""
        import_keras()
        from sktime_flare._networks import layers, models

        # A `_body` reads parameters such as `self.pooling`, so it runs on a copy without "auto".
        resolved: Any = copy.copy(self)
        vars(resolved).update(self.settings_)
        make_layers = partial(
            layers.Layers, resolved.init_scale, resolved.init_bias, resolved.taper
        )
        input_shape = (self.n_steps_, self.n_channels_)
        is_custom_body = self._has_custom_body()

        def build_model() -> KerasModel:
            with models.configure_new_layers(seed, dtype_policy):
                feature_model = models.build_feature_model(
                    resolved._body, make_layers, input_shape, is_custom_body=is_custom_body
                )
                model = models.add_output_layers(feature_model, self.n_classes_, head=head)
                return self._add_calibration_layer(model) if has_calibration else model

        # Reset names could collide with those of the pretrained layers in a custom body.
        return build_model() if is_custom_body else models.build_with_reset_names(build_model)

    def _add_calibration_layer(self, model: KerasModel) -> KerasModel:
        import keras

        (windows,), (features,) = model.inputs, model.outputs
        if self.settings_["linear_path"]:
            linear_features = compute_linear_features(windows, keras.ops)
            concatenate = keras.layers.Concatenate(name="calibration_input")
            features = concatenate([features, linear_features])
        output = keras.layers.Dense(self.n_classes_, "softmax", name="calibration")(features)
        return keras.Model(windows, output, name="network")

    def _has_custom_body(self) -> bool:
        return not getattr(self._body, "is_builtin_body", False)
