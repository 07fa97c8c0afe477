"""The base class of the neural network classifiers, and its training procedure."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from sktime_flare._base.parameters import estimator
from sktime_flare._base.range_validation import check_channel_ranges
from sktime_flare._networks.startup import import_keras
from sktime_flare._utils.arrays import sample_evenly
from sktime_flare.classification._linear import fit_calibration
from sktime_flare.classification._training_set import (
    TrainingSet,
    accepts_concatenated_array,
    compute_class_weights,
)
from sktime_flare.classification.deep_learning._batches import (
    WeightedSampler,
    WindowCache,
    compute_training_length,
    make_batch_function,
)
from sktime_flare.classification.deep_learning._calibration import (
    MAX_CALIBRATION_DRAWS,
    draw_calibration_sample,
)
from sktime_flare.classification.deep_learning._docstrings import fill_docstring
from sktime_flare.classification.deep_learning._inference import KerasModel, NetworkInference
from sktime_flare.classification.deep_learning._linear_path import add_linear_path
from sktime_flare.classification.deep_learning._recipes import DataProfile
from sktime_flare.classification.deep_learning._size import (
    NetworkSize,
    check_draw_count,
    check_network_size,
)
from sktime_flare.classification.deep_learning._training_record import TrainingRecord
from sktime_flare.classification.deep_learning._validation import (
    check_validation_data,
    split_validation_regions,
)
from sktime_flare.classification.deep_learning._warm_start import (
    FitState,
    capture_fit_state,
    check_data_attributes,
    check_held_out_data,
    derive_seed,
    find_unseen_regions,
    get_training_record,
    merge_channel_ranges,
    restore_preprocessing,
    restore_weights,
)
from sktime_flare.classification.deep_learning._whitening import fit_whitening

if TYPE_CHECKING:
    from sktime_flare._networks.batch_dataset import BatchDataset

_MAX_WHITENING_WINDOWS = 512


@fill_docstring(
    init_scale="Scales the Glorot-uniform initial kernels of ``layers.Conv`` and ``layers.Dense``."
)
@estimator
class BaseNetworkClassifier(NetworkInference):
    """A Keras network with a softmax head. A subclass implements ``_body``.

    Training samples windows in proportion to their class and sample weights, and passes them to
    Keras's ``Model.fit``. ``plain`` disables all additions to standard training.

    Parameters
    ----------
    {shared_parameters}

    Attributes
    ----------
    {shared_attributes}

    See Also
    --------
    KerasNetworkClassifier : A network with custom Keras layers.
    BaseFlareClassifier : The base class of all classifiers.

    References
    ----------
    Ji, Wen, Angryk and Aydin (2022), "Solar Flare Forecasting with Deep Learning-based Time Series
    Classifiers".

    Ismail Fawaz et al. (2019), "Deep learning for time series classification: a review".
    """

    # sktime's reset() retains only the attributes that are also defined on the class.
    _last_fit = cast(FitState | None, None)
    _validation_data = cast(tuple[Any, Any] | None, None)
    # None in files that predate them, and inside another classifier, which has no warm start.
    training_regions_ = cast(np.ndarray | None, None)
    training_window_hashes_ = cast(np.ndarray | None, None)

    def _estimate_size(self, n_steps: int, n_channels: int) -> NetworkSize | None:
        """Return the approximate size of a built-in ``_body``."""
        return None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
    ) -> Self:
        """Fit on raw windows.

        Parameters
        ----------
        X : ndarray of shape (n_windows, n_channels, n_steps), or an sktime panel
            NaN marks gaps.
        y : array-like of shape (n_windows,)
        sample_weight : array-like of shape (n_windows,), optional
        groups : array-like of shape (n_windows,), optional
            The region of each window, for ``validation_fraction`` and a ``threshold`` objective.
            The default is contiguous blocks of windows.
        X_val, y_val : same formats as X and y, optional
            Raw windows of other regions, for validation after each epoch. They override
            ``validation_fraction``.
        """
        previous_attributes = dict(vars(self))
        self._validation_data = None if X_val is None and y_val is None else (X_val, y_val)
        try:
            return super().fit(X, y, sample_weight, groups)
        except BaseException:
            if self.warm_start:  # a rejected or interrupted warm start retains the previous fit
                self.__dict__.clear()
                self.__dict__.update(previous_attributes)
            raise
        finally:
            self.__dict__.pop("_validation_data", None)

    @property
    def callbacks_(self) -> list[Any]:
        """The copies of ``callbacks`` that ran in ``fit``. Pickles and model files omit them."""
        self._check_fitted_attribute("callbacks_")
        return list(self._unsaved.get("callbacks", []))

    def reset(self) -> Self:
        """Clear the fitted state, as ``set_params`` and ``fit`` do, except for ``warm_start``."""
        if hasattr(self, "weights_"):
            self._last_fit = capture_fit_state(self)
        return super().reset()

    def _fit_training_set(self, data: TrainingSet) -> Self:
        _, self.n_channels_, self.n_steps_ = data.X.shape
        last_fit = self._get_resumed_fit()
        if last_fit:
            check_data_attributes(last_fit, self)
            previous_ranges = last_fit["channel_ranges_"]
            check_channel_ranges(data.X, previous_ranges, self.column_names_)
            self.channel_ranges_ = merge_channel_ranges(previous_ranges, self.channel_ranges_)
        if self._validation_data:
            validation = check_validation_data(
                *self._validation_data, self.classes_, self._check_predict_input
            )
            data = replace(data, validation=validation)
        if last_fit:
            check_held_out_data(last_fit, data, self.threshold)
        super()._fit_training_set(data)
        self._last_fit = None
        return self

    def _check_size(self, n_windows: int) -> None:
        batch_size = min(int(self.settings_["batch_size"]), n_windows)
        if self.n_epochs is None:
            check_draw_count(int(self.settings_["n_batches"]), batch_size)
        if self._has_custom_body():
            return
        size = self._estimate_size(self.n_steps_, self.n_channels_)
        if size:
            check_network_size(self, size, batch_size)

    def _get_resumed_fit(self) -> FitState | None:
        return self._last_fit if self.warm_start else None

    def _clone_unfitted(self) -> Self:
        clone = super()._clone_unfitted()
        if last_fit := self._get_resumed_fit():
            # The data has passed the checks against the previous fit, so a fold skips them.
            regions, window_hashes = TrainingRecord()
            clone._last_fit = last_fit | {
                "channel_ranges_": None,
                "training_regions_": regions,
                "training_window_hashes_": window_hashes,
            }
        return clone

    def _uses_warm_start(self) -> bool:
        return self.warm_start

    @accepts_concatenated_array
    def _train(self, data: TrainingSet, rng: np.random.Generator) -> None:
        last_fit = self._get_resumed_fit()
        has_groups = data.groups is not None
        data = self._split_validation_set(data, last_fit, rng)
        self._record_training_set(data, last_fit, has_groups=has_groups)
        if last_fit:
            restore_preprocessing(last_fit, self)
        else:
            self._fit_preparation(data.X)
        self._select_settings(DataProfile(data, self._prepare), last_fit)
        self._check_size(len(data.y))
        self._train_network(data, last_fit, rng)

    def _train_network(
        self, data: TrainingSet, last_fit: FitState | None, rng: np.random.Generator
    ) -> None:
        import_keras()
        from sktime_flare._networks.backend import convert_memory_errors
        from sktime_flare._networks.signatures import compute_model_signature

        batch_size = self.settings_["batch_size"]
        seed = int(rng.integers(2**31))
        if last_fit:
            seed = derive_seed(seed, last_fit)
        sampler = WeightedSampler(data, self.class_weight_, self._to_model_input, batch_size, seed)
        with convert_memory_errors(batch_size):
            model = self._initialise_model(sampler, last_fit)
            model_signature = compute_model_signature(model)
            window_cache = self._fit_weights(model, model_signature, sampler)
            predictor = self._unsaved["predictor"] = self._create_predictor(model_signature)
            if self._has_custom_body():
                predictor.check_batch_independence(self._to_model_input(sample_evenly(data.X, 256)))
            self._fit_calibration(data, window_cache, rng)
        if self._has_custom_body():
            _ = self.model_  # build it before the variables that the body references can change

    def _split_validation_set(
        self, data: TrainingSet, last_fit: FitState | None, rng: np.random.Generator
    ) -> TrainingSet:
        self.validation_regions_ = None
        if not self.validation_fraction or data.validation is not None:
            return data
        previous_regions = last_fit["validation_regions_"] if last_fit else None
        unseen_mask = find_unseen_regions(last_fit, data) if last_fit else None
        data = split_validation_regions(
            data, self.validation_fraction, rng, previous_regions, unseen_mask
        )
        assert data.validation is not None
        self.validation_regions_ = np.unique(data.validation.regions)
        return data

    def _record_training_set(
        self, data: TrainingSet, last_fit: FitState | None, *, has_groups: bool
    ) -> None:
        self.training_regions_ = self.training_window_hashes_ = None
        record = get_training_record(last_fit)
        is_nested = self.channel_ranges_ is None
        if record and not is_nested:
            record = record.add_training_set(data, has_groups=has_groups)
            self.training_regions_, self.training_window_hashes_ = record

    def _initialise_model(self, sampler: WeightedSampler, last_fit: FitState | None) -> KerasModel:
        """Fit the whitening and draw initial weights, or restore the weights of ``last_fit``."""
        model = self._build_model(sampler.seed, self.dtype_policy, head="softmax")
        if last_fit:
            restore_weights(last_fit, model)
            return model
        self._fit_whitening(sampler)
        if self.init_head == "priors":
            head = model.get_layer("head")
            class_totals = np.bincount(sampler.data.y, sampler.weights)
            log_priors = np.log(class_totals / class_totals.sum())
            head.set_weights([np.zeros(head.kernel.shape), log_priors])
        return model

    def _fit_weights(
        self, model: KerasModel, model_signature: str | None, sampler: WeightedSampler
    ) -> WindowCache:
        """Run ``Model.fit``, and return the cache of preprocessed windows for calibration."""
        from sktime_flare._networks.batch_dataset import BatchDataset
        from sktime_flare._networks.callbacks import prepare_callbacks
        from sktime_flare._networks.models import configure_new_layers
        from sktime_flare._networks.training import CompileConfig, train_model

        validation_batches = self._make_validation_batches(sampler)
        callbacks = self._unsaved["callbacks"] = prepare_callbacks(
            self.callbacks or [],
            self.patience,
            has_validation=validation_batches is not None,
            has_schedule=self.settings_["schedule"] == "cosine" and isinstance(self.optimizer, str),
        )
        n_epochs, batches_per_epoch = compute_training_length(
            self.n_epochs,
            self.settings_.get("n_batches", 0),
            sampler.epoch_size / sampler.batch_size,
        )
        n_draws = n_epochs * batches_per_epoch * sampler.batch_size
        window_cache = WindowCache(sampler, n_draws + MAX_CALIBRATION_DRAWS + self.n_classes_)
        get_batch = make_batch_function(
            sampler, window_cache, batches_per_epoch, self.settings_["mixup"]
        )
        config = CompileConfig(
            self.optimizer,
            self.settings_["learning_rate"],
            self.settings_["schedule"],
            self.settings_["weight_decay"],
            self.loss,
            self.metrics,
            self._find_event_index(sampler.data) if self.metrics else None,
        )
        with configure_new_layers(sampler.seed, self.dtype_policy):
            self.weights_, self.history_ = train_model(
                model,
                model_signature,
                config,
                BatchDataset(get_batch, batches_per_epoch, n_epochs),
                validation_batches,
                callbacks=callbacks,
                verbose=int(self.verbose),
            )
        return window_cache

    def _find_event_index(self, data: TrainingSet) -> int | None:
        """Return the index of the flare class of two: the label 1, or else the minority class."""
        if self.n_classes_ != 2:
            return None
        first_count, second_count = np.bincount(data.y, minlength=2)
        return int(self.classes_.tolist()[1] == 1 or second_count <= first_count)

    def _make_validation_batches(self, training_sampler: WeightedSampler) -> BatchDataset | None:
        from sktime_flare._networks.batch_dataset import BatchDataset

        data = training_sampler.data.validation
        if data is None:
            return None
        class_totals = np.bincount(data.y, data.weights, self.n_classes_)
        class_weight = compute_class_weights(self.class_weight, self.classes_, class_totals)
        sampler = replace(training_sampler, data=data, class_weight=class_weight)
        n_batches = math.ceil(len(sampler.weights) / sampler.batch_size)
        return BatchDataset(sampler.get_validation_batch, n_batches)

    def _fit_calibration(
        self, data: TrainingSet, window_cache: WindowCache, rng: np.random.Generator
    ) -> None:
        """Fit the last layer, which calibrates the softmax layer and adds the linear path."""
        self.coef_, self.intercept_ = np.eye(self.n_classes_), self._compute_logit_offset()
        if not (self.settings_["calibrate"] or self.settings_["linear_path"]):
            return
        rows, draw_counts = draw_calibration_sample(data, self.n_classes_, rng)
        features = self._compute_calibration_features(window_cache.get_windows, rows)
        log_probabilities, linear_features = np.hsplit(features, [self.n_classes_])
        sample = data.y[rows], draw_counts, data.class_totals
        if self.settings_["calibrate"]:
            self.coef_, self.intercept_ = fit_calibration(log_probabilities, *sample)
        if self.settings_["linear_path"]:
            self.coef_, self.intercept_ = add_linear_path(
                self.coef_, self.intercept_, linear_features, data, rows, draw_counts
            )

    def _fit_whitening(self, sampler: WeightedSampler) -> None:
        self.centre_ = np.zeros(self.n_channels_)
        self.whitening_ = self.change_whitening_ = np.eye(self.n_channels_)
        if self.scale and self.settings_["whiten"]:
            X = sampler.data.X[sampler.draw_rows(min(_MAX_WHITENING_WINDOWS, sampler.epoch_size))]
            self.centre_, self.whitening_, self.change_whitening_ = fit_whitening(self._prepare(X))
