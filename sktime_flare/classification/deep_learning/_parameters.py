"""The parameters that all networks share."""

from collections.abc import Callable
from dataclasses import KW_ONLY, fields
from typing import Any, ClassVar, Self

from sktime_flare._base.constraints import Flag
from sktime_flare._base.parameters import estimator
from sktime_flare.classification._preprocessing_base import PreparingClassifier
from sktime_flare.classification.deep_learning._constraints import (
    AutoCount,
    AutoFlag,
    AutoNonNegative,
    AutoPositive,
    DTypePolicy,
    EpochCount,
    HeadInitialisation,
    Loss,
    Optimizer,
    OptionalCount,
    OptionalFraction,
    OptionalList,
    Recipe,
    Schedule,
    Verbosity,
)
from sktime_flare.classification.deep_learning._recipes import AUTO, DataProfile
from sktime_flare.classification.deep_learning._warm_start import FitState

_SETTING_NAMES = (
    "n_batches",
    "batch_size",
    "learning_rate",
    "schedule",
    "weight_decay",
    "mixup",
    "whiten",
    "recency",
    "init_scale",
    "init_bias",
    "taper",
    "calibrate",
    "linear_path",
    "pooling",
)


@estimator
class NetworkParameters(PreparingClassifier):
    """Declares the parameters of ``BaseNetworkClassifier``, and resolves ``"auto"``."""

    _: KW_ONLY
    recipe: Recipe = "auto"
    n_epochs: EpochCount = None
    n_batches: AutoCount = "auto"
    batch_size: AutoCount = "auto"
    optimizer: Optimizer = "adam"
    learning_rate: AutoPositive = "auto"
    schedule: Schedule = "cosine"
    weight_decay: AutoNonNegative = "auto"
    loss: Loss = "categorical_crossentropy"
    metrics: OptionalList = None
    callbacks: OptionalList = None
    validation_fraction: OptionalFraction = None
    patience: OptionalCount = None
    warm_start: Flag = False
    dtype_policy: DTypePolicy = "float32"
    mixup: AutoNonNegative = "auto"
    whiten: AutoFlag = "auto"
    recency: AutoNonNegative = "auto"
    init_scale: AutoPositive = "auto"
    init_bias: AutoNonNegative = 0.0
    taper: AutoFlag = False
    init_head: HeadInitialisation = "priors"
    calibrate: AutoFlag = "auto"
    linear_path: AutoFlag = "auto"
    verbose: Verbosity = False

    _plain_params: ClassVar[dict[str, Any]] = {
        "n_epochs": 5,
        "batch_size": 64,
        "learning_rate": 0.001,
        "schedule": "constant",
        "weight_decay": 0.0,
        "mixup": 0.0,
        "whiten": False,
        "recency": 0.0,
        "init_scale": 1.0,
        "init_bias": 0.0,
        "taper": False,
        "init_head": "glorot",
        "calibrate": False,
        "linear_path": False,
    }
    # The values of "auto" in each recipe. `_select_value` adds those that depend on the data.
    _regularised_settings: ClassVar[dict[str, Any]] = {
        "n_batches": 200,
        "batch_size": 128,
        "learning_rate": 0.003,
        "weight_decay": 1.0,
        "mixup": 1.0,
        "init_scale": 0.3,
        "init_bias": 0.0,
        "taper": False,
        "calibrate": True,
        "pooling": "flatten",
    }
    _flexible_settings: ClassVar[dict[str, Any]] = {
        "n_batches": 1000,
        "learning_rate": 0.003,
        "weight_decay": 0.3,
        "mixup": 0.0,
        "init_scale": 1.0,
        "init_bias": 0.0,
        "taper": False,
        "calibrate": False,
        "linear_path": False,
        "recency": 0.0,
    }
    # A shallow network has a short receptive field, so it needs positions more than the probes do.
    _average_pooling_margin: ClassVar[float] = 0.5

    @classmethod
    def plain(cls, **params: Any) -> Self:
        """Return the network as the paper describes it, with standard training.

        It uses Adam at a constant 0.001 for five balanced epochs in batches of 64, Glorot
        initialisation, and no additions except gap filling and scaling. No setting was tuned.
        ``params`` override these settings; a small training set needs a larger ``n_epochs``.
        """
        names = cls.get_param_names()
        defaults = {name: value for name, value in cls._plain_params.items() if name in names}
        if "n_batches" in params:
            defaults["n_epochs"] = None
        return cls(**defaults | params)

    def _select_settings(self, profile: DataProfile, last_fit: FitState | None) -> None:
        """Set ``recipe_`` and ``settings_``. A warm start retains the previous recipe."""
        settings = {name: getattr(self, name) for name in self._list_setting_names()}
        for name in ("pooling", "recency", "whiten"):  # the previous weights depend on these
            if last_fit and settings.get(name) == AUTO:
                settings[name] = last_fit["settings_"][name]
        auto_names = [name for name, value in settings.items() if value == AUTO]
        self.recipe_: str | None = None
        if auto_names:
            self.recipe_ = self.recipe
            if self.recipe == AUTO:
                previous_recipe = last_fit["recipe_"] if last_fit else None
                self.recipe_ = previous_recipe or profile.select_recipe()
        self.settings_ = settings | {name: self._select_value(name, profile) for name in auto_names}

    def _list_setting_names(self) -> list[str]:
        """Return the parameters that accept ``"auto"``, and have an effect in this fit."""
        declared_names = {field.name for field in fields(self)}
        if self.n_epochs is not None:
            declared_names.remove("n_batches")
        return [name for name in _SETTING_NAMES if name in declared_names]

    def _select_value(self, name: str, profile: DataProfile) -> Any:
        is_flexible = self.recipe_ == "flexible"
        recipe = self._flexible_settings if is_flexible else self._regularised_settings
        if name in recipe:
            return recipe[name]
        selectors: dict[str, Callable[[], Any]] = {
            "batch_size": profile.select_batch_size,
            "linear_path": lambda: profile.depends_on_levels,
            "pooling": lambda: profile.select_pooling(self._average_pooling_margin),
            "recency": profile.select_recency,
            # A callback could set the learning rate.
            "schedule": lambda: "constant" if self.callbacks else "cosine",
            "whiten": lambda: profile.has_small_changes,
        }
        return selectors[name]()

    def _describe_training(self) -> str:
        """Describe the recipe, the training length, the optimiser, and differences from plain."""
        values = {name: getattr(self, name) for name in self._plain_params} | self.settings_
        length = f"{self.n_epochs} epochs in" if self.n_epochs else str(values["n_batches"])
        if isinstance(self.optimizer, str):
            learning_rate = f"a {values['schedule']} learning rate of {values['learning_rate']}"
            optimiser = f"{self.optimizer.capitalize()} with {learning_rate}"
        else:
            optimiser = f"the provided {type(self.optimizer).__name__}"
        described_names = ("n_epochs", "batch_size", "learning_rate", "schedule")
        overrides = [
            f"{name}={values[name]!r}"
            for name, plain_value in self._plain_params.items()
            if name not in described_names and values[name] != plain_value
        ]
        options = ", ".join(overrides) or "no other training options"
        recipe = f"the {self.recipe_} recipe: " if self.recipe_ else ""
        return f"{recipe}{length} batches of {values['batch_size']}; {optimiser}; {options}"

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        common = {"batch_size": 4, "optimizer": "sgd", "schedule": "constant", "weight_decay": 0}
        return [
            common | {"n_batches": 1},
            common | {"n_epochs": 1, "class_weight": None, "calibrate": False},
        ]
