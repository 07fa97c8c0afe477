"""Train a standard Keras model with ``Model.fit``, using optimised layers."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import keras
import numpy as np
from cachetools import LRUCache
from keras import ops

from sktime_flare._networks.backend import Tensor, suppress_retracing_warning
from sktime_flare._networks.batch_dataset import (
    BatchDataset,
    ExecutionShape,
    choose_execution_shape,
)
from sktime_flare._networks.graph_rewrite import can_use_xla, optimise_model
from sktime_flare._networks.metrics import prepare_metrics
from sktime_flare._networks.signatures import compute_settings_signature

type History = dict[str, list[float]]

# Compiled trainers that no fit is using, by the signatures of their model and settings.
_idle_trainers: LRUCache[tuple[str, str, ExecutionShape | None], Trainer] = LRUCache(16)
_lock = threading.Lock()

_EPOCH_CALLBACK_CLASSES = (
    keras.callbacks.CSVLogger,
    keras.callbacks.EarlyStopping,
    keras.callbacks.LearningRateScheduler,
    keras.callbacks.ReduceLROnPlateau,
)


class CompileConfig(NamedTuple):
    """The estimator parameters that ``Model.compile`` needs."""

    optimizer: Any
    learning_rate: float
    schedule: str
    weight_decay: float
    loss: Any
    metrics: Any
    event_index: int | None  # the class that the metrics describe, if there are two


class WarmupCosineSchedule(keras.optimizers.schedules.LearningRateSchedule):
    """A linear warm-up for a tenth of the steps, followed by a cosine decay.

    ``peak`` and ``n_steps`` are optimiser variables, so changing them needs no recompilation.
    """

    peak: keras.Variable
    n_steps: keras.Variable
    _unit_schedule = keras.optimizers.schedules.CosineDecay(
        0.0, 0.9, warmup_target=1.0, warmup_steps=0.1
    )

    def __call__(self, step: Tensor) -> Tensor:
        if not hasattr(self, "peak"):  # called by the optimiser's constructor
            return ops.zeros(())
        progress = (ops.cast(step, "float32") + 0.5) / self.n_steps
        return self.peak * self._unit_schedule(progress)

    def get_config(self) -> dict[str, Any]:
        return {}


class Trainer(keras.Model):
    """The model that callbacks receive. It runs optimised layers, but exposes the standard ones."""

    def __init__(
        self,
        standard_model: keras.Model,
        config: CompileConfig,
        execution_shape: ExecutionShape | None,
    ) -> None:
        super().__init__()
        self.standard_model = standard_model
        self.optimised_model = optimise_model(standard_model)
        self.built = True
        self.execution_shape = execution_shape  # None if each call runs one step
        self._schedule = WarmupCosineSchedule() if config.schedule == "cosine" else None
        self.compile(
            self._make_optimizer(config),
            config.loss,
            weighted_metrics=prepare_metrics(config.metrics, config.event_index),
            jit_compile=can_use_xla(standard_model),
        )
        self.optimizer.build(self.trainable_weights)
        self._initial_optimizer_state = list(map(ops.convert_to_numpy, self.optimizer.variables))

    def _make_optimizer(self, config: CompileConfig) -> keras.Optimizer:
        if not isinstance(config.optimizer, str):
            return type(config.optimizer).from_config(config.optimizer.get_config())
        optimizer_class = type(keras.optimizers.get(config.optimizer))
        optimizer = optimizer_class(
            learning_rate=self._schedule or config.learning_rate,
            weight_decay=float(config.weight_decay),
        )
        optimizer.exclude_from_weight_decay(var_names=["bias", "alpha", "beta", "gamma"])
        if self._schedule:
            self._schedule.peak = optimizer.add_variable((), name="peak")
            self._schedule.n_steps = optimizer.add_variable((), "ones", name="n_steps")
        return optimizer

    def initialise_state(self, model: keras.Model, config: CompileConfig, n_steps: int) -> None:
        """Reset the optimiser, and copy the weights and the seed states of ``model``."""
        if model is not self.standard_model:
            for target, source in zip(self.standard_model.variables, model.variables, strict=True):
                target.assign(source.value)
            for variable, initial_value in zip(
                self.optimizer.variables, self._initial_optimizer_state, strict=True
            ):
                variable.assign(initial_value)
        if not isinstance(config.optimizer, str):
            return
        if self._schedule:
            self._schedule.peak.assign(config.learning_rate)
            self._schedule.n_steps.assign(float(n_steps))
        else:
            self.optimizer.learning_rate = config.learning_rate

    def make_train_function(self, force: bool = False) -> None:
        if self.train_function is not None and not force:
            return
        if _uses_jax_execution(self.standard_model):
            from sktime_flare._networks import jax_execution

            self.train_function: Any = (
                jax_execution.make_multi_step_function(self, self.execution_shape)
                if self.execution_shape
                else jax_execution.make_single_step_function(self.train_step)
            )
        elif self.execution_shape:
            from sktime_flare._networks.tensorflow_execution import make_multi_step_function

            self.train_function = make_multi_step_function(self, self.execution_shape)
        else:
            super().make_train_function(force)

    def make_test_function(self, force: bool = False) -> None:
        if not _uses_jax_execution(self.standard_model):
            super().make_test_function(force)
        elif force or self.test_function is None:
            from sktime_flare._networks.jax_execution import make_single_step_function

            self.test_function: Any = make_single_step_function(self.test_step)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return self.optimised_model(x, training=training)

    @property
    def layers(self) -> list[keras.Layer]:
        return list(self.standard_model.layers)

    @property
    def input(self) -> keras.KerasTensor:
        return self.standard_model.input

    @property
    def output(self) -> keras.KerasTensor:
        return self.standard_model.output

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.standard_model.save(*args, **kwargs)

    def save_weights(self, *args: Any, **kwargs: Any) -> None:
        self.standard_model.save_weights(*args, **kwargs)

    def load_weights(self, *args: Any, **kwargs: Any) -> None:
        self.standard_model.load_weights(*args, **kwargs)


class _InitialBufferGuard(keras.callbacks.Callback):
    """Retains the variables' initial buffers, so that XLA does not update them in place.

    If an in-place update ran out of memory, TensorFlow would abort with a double free.
    """

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._initial_values = []
        if epoch == 0 and keras.backend.backend() == "tensorflow":
            model = self.model
            variables = [*model.variables, *model.optimizer.variables, *model.metrics_variables]
            self._initial_values = [variable.value.read_value() for variable in variables]


def train_model(
    model: keras.Model,
    model_signature: str | None,
    config: CompileConfig,
    training_batches: BatchDataset,
    validation_batches: BatchDataset | None,
    *,
    callbacks: Sequence[keras.callbacks.Callback],
    verbose: int,
) -> tuple[list[np.ndarray], History]:
    """Return the trained weights and Keras's history."""
    loss_check = keras.callbacks.LambdaCallback(on_epoch_end=_check_loss)
    execution_shape = None
    if _supports_multi_step(model) and not verbose and all(map(_is_epoch_callback, callbacks)):
        execution_shape = choose_execution_shape(training_batches[0][0])
    with (
        _acquire_trainer(model, model_signature, config, callbacks, execution_shape) as trainer,
        suppress_retracing_warning(),
    ):
        trainer.initialise_state(model, config, len(training_batches))
        if execution_shape:
            training_batches = training_batches.concatenate_batches(execution_shape.max_steps)
        history = trainer.fit(
            training_batches,
            epochs=training_batches.n_epochs,
            steps_per_epoch=training_batches.n_batches,
            validation_data=validation_batches,
            callbacks=[loss_check, _InitialBufferGuard(), *callbacks],
            shuffle=False,
            verbose=verbose,
        ).history
        for callback in callbacks:
            callback.set_model(None)  # other fits reuse the trainer
        return [np.array(weight) for weight in trainer.standard_model.get_weights()], history


def _uses_jax_execution(model: keras.Model) -> bool:
    """Return False if only Keras's step functions apply: they can shard, and can run eagerly."""
    return (
        keras.backend.backend() == "jax"
        and can_use_xla(model)
        and keras.distribution.distribution() is None
        and not keras.config.is_nnx_enabled()
    )


def _supports_multi_step(model: keras.Model) -> bool:
    return keras.backend.backend() == "tensorflow" or _uses_jax_execution(model)


def _is_epoch_callback(callback: keras.callbacks.Callback) -> bool:
    """Return whether ``callback`` is known to need no per-batch events."""
    if type(callback) is keras.callbacks.ModelCheckpoint:
        return bool(callback.save_freq == "epoch")
    return type(callback) in _EPOCH_CALLBACK_CLASSES


def _check_loss(epoch: int, logs: dict[str, float]) -> None:
    if not math.isfinite(logs["loss"]):
        raise ValueError(
            f"The loss is not finite in epoch {epoch + 1}: {logs['loss']}. Decrease "
            "`learning_rate`, and use scale=True unless the data is already scaled."
        )


@contextmanager
def _acquire_trainer(
    model: keras.Model,
    model_signature: str | None,
    config: CompileConfig,
    callbacks: Sequence[Any],
    execution_shape: ExecutionShape | None,
) -> Iterator[Trainer]:
    """Yield a cached trainer if there is one, which saves seconds of compilation per fit."""
    # Any other callback could modify the model permanently.
    is_reusable = all(type(callback) is keras.callbacks.EarlyStopping for callback in callbacks)
    cache_key = None
    if is_reusable and model_signature:
        settings = config._replace(learning_rate=0)  # a variable, which needs no recompilation
        if settings_signature := compute_settings_signature(*settings):
            cache_key = model_signature, settings_signature, execution_shape
    with _lock:
        trainer = _idle_trainers.pop(cache_key, None) if cache_key else None
    if trainer is None:
        trainer = Trainer(model, config, execution_shape)
    yield trainer
    if cache_key:
        with _lock:
            _idle_trainers[cache_key] = trainer
