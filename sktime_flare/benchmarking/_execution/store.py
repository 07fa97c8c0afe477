"""Cache finished fits on disk, each under a hash of its dependencies.

``fits/<key>.npz`` contains a fit's forecasts and a JSON record. ``runs/<key>.npz`` contains the
remainder of one call of ``compare``: the model names, the test folds and any errors.
"""

import json
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sktime_flare._migrations import migrate_run_metadata
from sktime_flare._utils.file_io import PathLike, open_atomically
from sktime_flare.benchmarking._execution.cache_key import hash_description
from sktime_flare.benchmarking._results.binary import Results
from sktime_flare.benchmarking._results.ordinal import GradedResults, build_results
from sktime_flare.benchmarking._results.records import Fit, TestFold, Trial
from sktime_flare.exceptions import StorageWarning

FORMAT = 3  # the version of the file format; `_migrations.py` converts earlier versions


class CorruptFileError(ValueError):
    """A stored fit or run cannot be parsed."""


class ResultStore:
    """A directory of fits and runs."""

    def __init__(self, directory: PathLike) -> None:
        self.directory = Path(directory).expanduser()

    def _get_fit_path(self, cache_key: str) -> Path:
        return self.directory / "fits" / f"{cache_key}.npz"

    def save_fit(self, cache_key: str, fit: Fit, dependencies: dict[str, Any]) -> None:
        fit_fields = asdict(fit)
        arrays = {name: fit_fields.pop(name) for name in ("alarm", "probability")}
        arrays = {name: array for name, array in arrays.items() if array is not None}
        record = {"fit": fit_fields, "depends_on": dependencies}
        _write_archive(self._get_fit_path(cache_key), record, arrays)

    def load_fit(self, cache_key: str) -> Fit:
        record, arrays = _read_archive(self._get_fit_path(cache_key))
        return Fit(**record["fit"], **arrays)

    def load_cached_fits(self, cache_keys: list[str]) -> dict[str, Fit]:
        """Return the stored fits among ``cache_keys``, and skip missing or corrupt files."""
        fits = {}
        for cache_key in cache_keys:
            try:
                fits[cache_key] = self.load_fit(cache_key)
            except FileNotFoundError:
                continue
            except CorruptFileError as error:
                warnings.warn(f"{error} Refitting that model.", StorageWarning, stacklevel=3)
        return fits

    def save_run(self, results: Results | GradedResults, cache_keys: dict[Trial, str]) -> None:
        trials = [[*trial, cache_keys[trial], fit.error] for trial, fit in results.fits.items()]
        arrays = {
            f"{name}_{fold_index}": array
            for fold_index, fold in enumerate(results.folds)
            for name, array in fold._asdict().items()
        }
        record = {"about": results.about, "trials": trials, "n_folds": len(results.folds)}
        _write_archive(self.directory / "runs" / f"{hash_description(trials)}.npz", record, arrays)


def load_results(path: PathLike) -> Results | Any:
    """Load the latest run in a ``store`` directory of ``compare``, or one file in its ``runs``."""
    run_path = Path(path).expanduser()
    if run_path.is_dir():
        run_path = _find_latest_run(run_path)
    record, arrays = _read_archive(run_path)
    store = ResultStore(run_path.parent.parent)
    fits = {
        Trial(*trial_fields): Fit(error=error) if error else store.load_fit(cache_key)
        for *trial_fields, cache_key, error in record["trials"]
    }
    folds = [
        TestFold(*(arrays[f"{name}_{fold_index}"] for name in TestFold._fields))
        for fold_index in range(record["n_folds"])
    ]
    return build_results(fits, folds, migrate_run_metadata(record["about"]))


def _find_latest_run(directory: Path) -> Path:
    finish_times = {}
    for run_path in directory.glob("runs/*.npz"):
        try:
            record, _ = _read_archive(run_path)
        except CorruptFileError as error:
            warnings.warn(f"{error} Loading the latest readable run.", StorageWarning, stacklevel=3)
        else:
            finish_times[run_path] = record["about"]["finished"]
    if not finish_times:
        raise FileNotFoundError(
            f"{directory} contains no finished run. Call compare() with this `store` to finish one."
        )
    return max(finish_times, key=finish_times.__getitem__)


def _write_archive(path: Path, record: dict[str, Any], arrays: dict[str, Any]) -> None:
    with open_atomically(path) as file:
        encoded_record = np.bytes_(json.dumps({"format": FORMAT, **record}))
        np.savez(file, allow_pickle=False, record=encoded_record, **arrays)


def _read_archive(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the JSON record and the arrays of an ``.npz`` file."""
    with path.open("rb") as file:
        try:
            arrays = dict(np.load(file, allow_pickle=False))
            record = json.loads(arrays.pop("record").item())
        except Exception as error:  # a corrupt archive can raise nearly any exception type
            raise CorruptFileError(f"{path} is corrupt ({error}).") from error
    if record["format"] > FORMAT:
        raise ValueError(
            f"{path} has format {record['format']}, but this version reads formats up to {FORMAT}. "
            "Upgrade sktime-flare."
        )
    return record, arrays
