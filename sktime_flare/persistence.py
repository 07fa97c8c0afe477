"""Save a model in one versioned file, which can be loaded without executing code from it.

The file is a zip archive. ``model.json`` names each estimator with its parameters and fitted
attributes, and refers to plain ``.npy`` arrays in the same archive.
"""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline as SklearnPipeline
from sklearn.utils.validation import check_is_fitted

from sktime_flare import __version__, augmentation, classification, features, preprocessing
from sktime_flare._base.seeding import resolve_seed
from sktime_flare._compat.pipeline import Pipeline
from sktime_flare._compat.sktime import mark_fitted
from sktime_flare._migrations import migrate_estimator
from sktime_flare._utils.file_io import PathLike, open_atomically

__all__ = ["load_metadata", "load_model", "save_model"]

FORMAT = 3
_MAX_COMPRESSION_RATIO = 20
_MANIFEST_FILENAME = "model.json"
_CLASSES_BY_NAME: dict[str, type] = {
    name: member
    for package in (augmentation, classification, features, preprocessing)
    for name in package.__all__
    if isinstance(member := getattr(package, name), type)
} | {"sktime.Pipeline": Pipeline, "sklearn.Pipeline": SklearnPipeline}
_NAMES_BY_CLASS = {cls: name for name, cls in _CLASSES_BY_NAME.items()}


class _UnknownEstimatorError(Exception):
    """A class or a parameter that a later release added."""


def save_model(model: Any, path: PathLike, metadata: Mapping[str, Any] | None = None) -> None:
    """Save a fitted classifier of this package, or a pipeline of its estimators.

    Parameters
    ----------
    model : classifier or pipeline
    path : path
        If saving fails, an existing file is unchanged.
    metadata : dict, optional
        Any JSON data, for ``load_metadata``.
    """
    arrays: list[np.ndarray] = []
    manifest = {"format": FORMAT, "written_by": __version__, "model": _encode_value(model, arrays)}
    try:
        check_is_fitted(model)
    except NotFittedError as error:
        raise NotFittedError("model is not fitted. Call fit before saving it.") from error
    try:
        text = json.dumps(manifest | {"metadata": dict(metadata or {})})
    except TypeError as error:
        raise TypeError(
            f"metadata must contain only strings, numbers, lists and dicts: {error}"
        ) from error
    with open_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_MANIFEST_FILENAME, text)
        for index, array in enumerate(arrays):
            with archive.open(f"{index}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load_model(path: PathLike) -> Any:
    """Load what ``save_model`` wrote, in this or any earlier version."""
    with _open_model_file(path) as (manifest, archive):
        return _decode_value(manifest["model"], archive, manifest["format"])


def load_metadata(path: PathLike) -> dict[str, Any]:
    """Return the metadata that was saved with a model."""
    with _open_model_file(path) as (manifest, _):
        return dict(manifest["metadata"])


@contextmanager
def _open_model_file(path: PathLike) -> Iterator[tuple[dict[str, Any], zipfile.ZipFile]]:
    with Path(path).expanduser().open("rb") as file:
        max_size = max(2**26, _MAX_COMPRESSION_RATIO * file.seek(0, io.SEEK_END))
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > max_size:
                    raise ValueError(f"its uncompressed size exceeds {max_size:,} bytes")
                manifest = json.loads(archive.read(_MANIFEST_FILENAME))
                if manifest["format"] <= FORMAT:
                    yield manifest, archive
                    return
        except _UnknownEstimatorError as error:
            raise ValueError(
                f"{path} contains {error}, which sktime-flare {__version__} cannot build. It was "
                f"written by version {manifest.get('written_by')}; upgrade to that or a later one."
            ) from error
        except Exception as error:  # a corrupt file can raise nearly any exception
            raise ValueError(
                f"{path} is corrupt, or is not a sktime-flare model ({error!r})."
            ) from error
    raise ValueError(
        f"{path} has format version {manifest['format']}, newer than the {FORMAT} that "
        f"sktime-flare {__version__} reads. Upgrade to {manifest.get('written_by')} or later."
    )


def _encode_value(value: Any, arrays: list[np.ndarray]) -> Any:
    def encode_items(items: Any) -> list[Any]:
        return [_encode_value(item, arrays) for item in items]

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return resolve_seed(value)  # the equivalent integer seed
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": encode_items(value)}
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, list):
        return encode_items(value)
    if isinstance(value, tuple):
        return {"tuple": encode_items(value)}
    if isinstance(value, Mapping):
        return {"dict": [encode_items(pair) for pair in value.items()]}
    if type(value) not in _NAMES_BY_CLASS and not hasattr(value, "get_params"):
        raise TypeError(
            f"Cannot save the parameter {value!r}: a model file contains no code and no Keras "
            "objects. Use joblib.dump, or save the network's model_ with Keras."
        )
    if type(value) not in _NAMES_BY_CLASS:
        raise TypeError(
            f"Cannot save {type(value).__module__}.{type(value).__name__}: a model file "
            "contains only "
            "sktime_flare's estimators and pipelines of them. For a search, save its "
            "best_estimator_; otherwise use joblib.dump."
        )
    params = value.get_params(deep=False)
    state = {name: item for name, item in vars(value).items() if _is_fitted_attribute(name)}
    if isinstance(value, SklearnPipeline):
        params = {"steps": value.steps}
    elif isinstance(value, Pipeline):
        state["transformers_"] = value.transformers_.steps_
    encoded_params = {name: _encode_value(item, arrays) for name, item in params.items()}
    encoded_state = None
    if getattr(value, "is_fitted", False):
        encoded_state = {name: _encode_value(item, arrays) for name, item in state.items()}
    return {"class": _NAMES_BY_CLASS[type(value)], "params": encoded_params, "state": encoded_state}


def _decode_value(node: Any, archive: zipfile.ZipFile, version: int) -> Any:
    def decode_item(item: Any) -> Any:
        return _decode_value(item, archive, version)

    if isinstance(node, list):
        return [decode_item(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return np.load(io.BytesIO(archive.read(f"{node['array']}.npy")), allow_pickle=False)
    if "objects" in node:
        return np.array(decode_item(node["objects"]), dtype=object)
    if "tuple" in node:
        return tuple(decode_item(node["tuple"]))
    if "dict" in node:
        return dict(decode_item(node["dict"]))
    params = {name: decode_item(item) for name, item in node["params"].items()}
    unknown_error = _UnknownEstimatorError(f"a {node['class']}({', '.join(params)})")
    if node["class"] not in _CLASSES_BY_NAME:
        raise unknown_error
    state = node["state"] and {name: decode_item(item) for name, item in node["state"].items()}
    migrate_estimator(version, node["class"], params, state)
    try:
        model = _CLASSES_BY_NAME[node["class"]](**params)
    except TypeError as error:
        raise unknown_error from error
    if state is not None:
        _restore_fitted_state(model, state)
    return model


def _restore_fitted_state(model: Any, state: dict[str, Any]) -> None:
    if not all(map(_is_fitted_attribute, state)):
        raise ValueError("its state has attributes that are not fitted attributes")
    if isinstance(model, Pipeline):
        _restore_fitted_state(model.transformers_, {"steps_": state.pop("transformers_")})
    vars(model).update(state)
    mark_fitted(model)


def _is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
