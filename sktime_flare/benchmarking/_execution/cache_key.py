"""Describe a model as JSON data for its cache key: equal descriptions imply equal models."""

import io
import json
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import cloudpickle
import numpy as np
import xxhash
from sklearn.frozen import FrozenEstimator

from sktime_flare._compat.estimator_traversal import is_estimator
from sktime_flare.benchmarking._execution.source_hashing import (
    collect_variables,
    describe_definition,
    get_library_version,
)

# Maps a variable's name and its hash after a run of fits to its hash before that run.
_hashes_before_fits: dict[tuple[str, str], str] = {}


def describe_object(value: Any) -> Any:
    """Return JSON data. An object without parameters is described by a hash of its pickle."""
    return _Describer().describe_value(value)


@contextmanager
def ignore_side_effects(models: list[Any]) -> Iterator[None]:
    """Preserve the descriptions of ``models`` if their fits mutate a user's log or counter."""
    snapshots = [_hash_variables(model) for model in models]
    try:
        yield
    finally:
        for model, hashes_before in zip(models, snapshots, strict=True):
            for name, hash_after in _hash_variables(model).items():
                if hashes_before.get(name, hash_after) != hash_after:
                    _hashes_before_fits[name, hash_after] = hashes_before[name]


def _hash_variables(model: Any) -> dict[str, str]:
    describer = _Describer()
    describer.describe_value(model)
    return describer.variable_hashes


class _Describer:
    """One traversal of an object graph, which can have cycles."""

    def __init__(self) -> None:
        self.variable_hashes: dict[str, str] = {}
        self._visited: dict[int, Any] = {}  # retains the objects, so that no id is reused

    def describe_value(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if isinstance(value, str | int | float | None):
            return value
        if isinstance(value, list | tuple):
            return [self.describe_value(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(json.dumps(self.describe_value(item)) for item in value)
        if isinstance(value, Mapping):
            return {repr(key): self.describe_value(item) for key, item in value.items()}
        if isinstance(value, type | FunctionType):
            return self._describe_code(value)
        if isinstance(value, partial):
            return self.describe_value([value.func, value.args, value.keywords])
        if isinstance(value, MethodType):
            return self.describe_value([value.__func__, value.__self__])
        class_description = self.describe_value(type(value))
        wrapped = getattr(value, "__wrapped__", None)  # set by lru_cache and by numba's jit
        if isinstance(wrapped, FunctionType):
            return [class_description, self.describe_value(wrapped)]
        if is_estimator(value) and not isinstance(value, FrozenEstimator):
            params = value.get_params(deep=False)
            described_params = {name: self.describe_value(item) for name, item in params.items()}
            return {"class": class_description, "params": described_params}
        if hasattr(value, "apply_gradients"):  # a Keras optimiser's pickle contains a timestamp
            return {"class": class_description, "config": self.describe_value(value.get_config())}
        return {"class": class_description, **self._describe_state(value)}

    def _mark_visited(self, value: Any) -> bool:
        """Return whether this is the first visit to ``value``."""
        is_first_visit = id(value) not in self._visited
        self._visited[id(value)] = value
        return is_first_visit

    def _describe_code(self, definition: type | FunctionType) -> Any:
        name = f"{definition.__module__}.{definition.__qualname__}"
        if not self._mark_visited(definition):
            return [name, list(self._visited).index(id(definition))]  # lambdas share one name
        library_version = get_library_version(definition.__module__ or "")
        if library_version:  # a library's decorator can wrap user code
            wrapped = getattr(definition, "__wrapped__", None)
            return [name, library_version, self.describe_value(wrapped)]
        variable_hashes = {
            variable_name: self._hash_variable(variable_name, value)
            for variable_name, value in collect_variables(definition).items()
        }
        source_description = self.describe_value(describe_definition(definition))
        return [name, hash_description([source_description, variable_hashes])]

    def _hash_variable(self, name: str, value: Any) -> str:
        value_hash = hash_description(self.describe_value(value))
        self.variable_hashes[name] = _hashes_before_fits.get((name, value_hash), value_hash)
        return self.variable_hashes[name]

    def _describe_state(self, value: Any) -> dict[str, Any]:
        """Hash the pickle of ``value``, and the code that the pickle refers to only by name."""
        definitions: list[type | FunctionType] = []

        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, item: Any) -> int | None:
                if not isinstance(item, type | FunctionType):
                    return None
                definitions.append(item)
                return len(definitions)

        buffer = io.BytesIO()
        try:
            Pickler(buffer).dump(value)
        except TypeError, pickle.PicklingError:  # it contains a lock or an open file
            if not self._mark_visited(value):
                return {}
            return {"attributes": self.describe_value(getattr(value, "__dict__", None))}
        return {
            "pickle": xxhash.xxh3_128_hexdigest(buffer.getvalue()),
            "code": hash_description(self.describe_value(definitions)),
        }


def hash_description(description: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(description, sort_keys=True).encode())
