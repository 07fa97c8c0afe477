"""The augmenter base class, which distinguishes training from test data, and augmenter chains."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, Self

import numpy as np

from sktime_flare._base import panel
from sktime_flare._base.constraints import Rule, Seed, require_sequence_of
from sktime_flare._base.parameters import estimator
from sktime_flare._base.provenance import Provenance, get_provenance, register_provenance
from sktime_flare._base.range_validation import check_finite
from sktime_flare._base.seeding import resolve_seed
from sktime_flare._base.transformer import PanelTransformer
from sktime_flare._compat.panels import align_to_panel, stack_array_list
from sktime_flare._model_registry import build_augmenter
from sktime_flare._utils.arrays import hash_array
from sktime_flare._utils.parallel import map_chunks


@estimator
class BaseAugmenter(PanelTransformer):
    """A transformer that modifies only the training set. A subclass implements ``_augment``.

    ``fit`` stores a seed and a hash of its arguments. ``fit_transform``, and ``transform`` with
    the same arguments, return the same augmented data on every call. Any other data is returned
    unchanged. ``augment`` always augments. NaN positions are preserved.

    Parameters
    ----------
    random_state : int or RandomState, default=None
        Seeds the augmentation. The same seed reproduces the same output.

    Attributes
    ----------
    seed_ : int
        The seed with which the training set is augmented.
    n_channels_ : int
        The number of channels in ``fit``.

    See Also
    --------
    AugmenterChain : Applies several augmenters in sequence.
    AugmentedClassifier : Trains any classifier on augmented windows.

    References
    ----------
    Iwana and Uchida (2021), "An empirical survey of data augmentation for time series
    classification with neural networks".
    """

    _: KW_ONLY
    random_state: Seed = None

    _tags = {
        "y_inner_mtype": "numpy1D",  # otherwise sktime's pipelines do not forward y
        "capability:categorical_in_y": True,
        "capability:random_state": True,
        "property:randomness": "derandomized",
    }

    def _augment(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return an augmented copy of a chunk of shape (windows, channels, steps)."""
        raise NotImplementedError

    def _augment_chunk(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Call ``_augment`` on a read-only view of ``X``, and validate the result's shape."""
        read_only_view = X.view()
        read_only_view.flags.writeable = False
        augmented = self._augment(read_only_view, rng)
        if np.shape(augmented) != X.shape:
            raise ValueError(
                f"{type(self).__name__}._augment must return an array of its input's shape, "
                f"{X.shape}, not {getattr(augmented, 'shape', augmented)}."
            )
        return augmented

    def augment(self, X: panel.Panel) -> panel.Panel:
        """Return an augmented copy of ``X``, for plots and direct use. It needs no ``fit``."""
        self._check_parameters()
        X = stack_array_list(X)
        if not isinstance(X, np.ndarray):
            return self.clone().fit_transform(X)
        values = panel.check_training_shape(X, self._min_steps, self)
        return self._augment_seeded(values, [self._resolve_seed()])

    def _augment_seeded(self, X: np.ndarray, seed: Sequence[int]) -> np.ndarray:
        """Augment ``X`` in chunks, seeded by ``seed`` and the index of the chunk's first row."""
        augmented = np.empty(X.shape, X.dtype)

        def augment_rows(rows: slice) -> None:
            check_finite(X[rows], rows.start)
            rng = np.random.Generator(np.random.SFC64([*seed, rows.start]))
            augmented[rows] = self._augment_chunk(X[rows], rng)

        map_chunks(augment_rows, X)
        return augmented

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Record ``X`` and ``y`` as the training set, and return an augmented copy of ``X``."""
        self.fit(X, y)
        self.has_augmented_ = True
        if isinstance(X, np.ndarray) and X.ndim == 3:  # `transform` would hash it a second time
            return self._augment_training_set(X)
        return self.transform(X, y)

    def _augment_training_set(self, X: panel.Panel) -> Any:
        values = panel.to_array(X)
        provenance = get_provenance(X) or Provenance.from_originals(values)
        augmented = self._augment_seeded(values, [self.seed_])
        return register_provenance(panel.restore_container(augmented, X), provenance)

    def _convert_y(self, y: Any, X: Any) -> str:
        """Return a hash of ``y``, which ``_fit`` and ``_transform`` only test for equality."""
        return hash_array(np.ravel(align_to_panel(y, X, "y")))

    def _fit(self, X: panel.Panel, y: str | None = None) -> Self:
        self._check_parameters()
        self.seed_ = self._resolve_seed()
        values = panel.check_training_shape(X, self._min_steps, self)
        self.X_fingerprint_ = hash_array(values)
        self.y_fingerprint_ = y
        self.n_windows_, self.n_channels_, _ = values.shape
        self.column_names_ = panel.get_column_names(X)
        self.has_augmented_ = False
        return self

    def _transform(self, X: panel.Panel, y: str | None = None) -> panel.Panel:
        values = panel.to_array(X)
        is_training_y = y == self.y_fingerprint_
        has_training_length = len(values) == self.n_windows_
        is_training_X = has_training_length and hash_array(values) == self.X_fingerprint_
        class_name = type(self).__name__
        if is_training_X and is_training_y:
            return self._augment_training_set(X)
        if is_training_X and y is None and not self.has_augmented_:
            raise ValueError(
                f"{class_name}.fit(X, y).transform(X) would treat `X` as test data and return it "
                "unchanged. Call fit_transform(X, y) or augment(X) to augment it."
            )
        if has_training_length and is_training_y and y is not None:
            raise ValueError(
                f"{class_name}.transform received the same `y` as fit but a different `X`, "
                "probably from a preceding random step, and cannot determine whether it is "
                "training data. Use AugmentedClassifier(classifier, augmenter) instead."
            )
        check_finite(values)
        return X

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, BaseAugmenter):
            return AugmenterChain([*self._get_chain_members(), *other._get_chain_members()])
        return super().__mul__(other)

    def _get_chain_members(self) -> Sequence[BaseAugmenter]:
        """Return the augmenters that this one contributes to a chain built with ``*``."""
        return [self]

    def _resolve_seed(self, default: Seed = None) -> int:
        """Return an integer seed from ``random_state``, or from ``default`` if that is None."""
        return resolve_seed(default if self.random_state is None else self.random_state)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        return [{"random_state": 0}, {"random_state": 1}]


AUGMENTER = Rule("an augmenter such as Jitter()", lambda value: isinstance(value, BaseAugmenter))


@estimator
class AugmenterChain(BaseAugmenter):
    """Apply several augmenters in sequence. ``first * second`` builds a chain.

    Parameters
    ----------
    augmenters : list of augmenters
        The members, in order of application.
    random_state : int or RandomState, default=None
        Seeds the entire chain. Defaults to the first ``random_state`` that is set on a member.

    Attributes
    ----------
    seed_ : int
        The seed with which the training set is augmented.
    n_channels_ : int
        The number of channels in ``fit``.

    See Also
    --------
    AugmentedClassifier : Trains any classifier on augmented windows.

    References
    ----------
    Iwana and Uchida (2021), "An empirical survey of data augmentation for time series
    classification with neural networks".

    Examples
    --------
    >>> from sktime_flare.augmentation import Jitter, Scaling
    >>> Scaling() * Jitter()
    AugmenterChain(augmenters=[Scaling(), Jitter()])
    """

    def __init__(
        self,
        augmenters: Annotated[Sequence[BaseAugmenter], require_sequence_of(AUGMENTER)],
        *,
        random_state: Seed = None,
    ) -> None:
        self._store_parameters(locals())

    def _augment(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        for augmenter in self.augmenters:
            X = augmenter._augment_chunk(X, rng)
        return X

    def _check_parameters(self) -> None:
        super()._check_parameters()
        for augmenter in self.augmenters:
            augmenter._check_parameters()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters. Members are keyed by class: ``Jitter__sigma``, ``Jitter_2``."""
        params = super().get_params(deep)
        if not deep or not require_sequence_of(AUGMENTER).holds(self.augmenters):
            return params
        class_counts: Counter[str] = Counter()
        for member in self.augmenters:
            class_name = type(member).__name__
            class_counts[class_name] += 1
            occurrence = class_counts[class_name]
            prefix = class_name if occurrence == 1 else f"{class_name}_{occurrence}"
            params[prefix] = member
            params |= {f"{prefix}__{name}": value for name, value in member.get_params().items()}
        return params

    def _get_chain_members(self) -> Sequence[BaseAugmenter]:
        # Flattening a seeded chain would discard its seed.
        return self.augmenters if self.random_state is None else [self]

    def _resolve_seed(self, default: Seed = None) -> int:
        for augmenter in reversed(self.augmenters):
            default = augmenter._resolve_seed(default)
        return super()._resolve_seed(default)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        # From the registry, because the modules of these classes import this one.
        return [
            {"augmenters": [build_augmenter(name) for name in names], "random_state": 0}
            for names in (["jitter"], ["scaling", "jitter"])
        ]
