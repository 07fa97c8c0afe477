"""Fit and score classifiers on the same folds and seeds."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, product
from typing import Any, cast

import numpy as np
from sklearn.base import clone
from tqdm.auto import tqdm

from sktime_flare._base.constraints import require_integer, require_sequence_of
from sktime_flare._base.seeding import seed_estimators
from sktime_flare._compat.group_cv import (
    check_group_leakage,
    check_nested_group_leakage,
    list_folds,
)
from sktime_flare._utils.arrays import hash_array
from sktime_flare._utils.file_io import PathLike
from sktime_flare.benchmarking._baselines import BASELINES
from sktime_flare.benchmarking._execution.cache_key import (
    describe_object,
    hash_description,
    ignore_side_effects,
)
from sktime_flare.benchmarking._execution.executors import run_jobs_locally, run_jobs_on_dask
from sktime_flare.benchmarking._execution.inputs import Job, SharedInputs, get_library_versions
from sktime_flare.benchmarking._execution.run_metadata import build_run_metadata
from sktime_flare.benchmarking._execution.source_hashing import hash_package_source
from sktime_flare.benchmarking._execution.store import ResultStore
from sktime_flare.benchmarking._results.binary import Results
from sktime_flare.benchmarking._results.ordinal import build_results
from sktime_flare.benchmarking._results.records import (
    BASELINE,
    Entry,
    Fit,
    Name,
    TestFold,
    Trial,
    to_entry,
)
from sktime_flare.classification._threshold import THRESHOLD
from sktime_flare.datasets import FlareDataset
from sktime_flare.exceptions import FitFailedWarning
from sktime_flare.metrics._ordinal import sort_classes, to_event_indicators
from sktime_flare.metrics._scores import as_labels
from sktime_flare.model_selection import (
    PartitionSplit,
    RegionKFold,
    check_fold_classes,
    make_default_split,
)

_MAX_SEEDS = 1000
_MAX_WORKERS = 512


def compare(
    models: Mapping[Name, Any],
    data: FlareDataset,
    *,
    cv: Any = None,
    seeds: int | Sequence[int] = 1,
    threshold: float | str | None = None,
    controls: bool = True,
    store: PathLike | None = None,
    n_jobs: int | None = None,
    dask: Any = None,
    verbose: bool = False,
) -> Results | Any:
    """Fit and score every model on every fold with every seed.

    A fit that raises an error is listed in ``Results.failures``, and the remaining fits continue.

    Parameters
    ----------
    models : dict
        Maps a name, or a pair of name and condition, to a classifier, pipeline or search. sktime
        and aeon classifiers that do not support missing values receive imputed and scaled windows.
        Searches receive the regions as groups, and ``RegionKFold`` if they specify no splitter.
    data : FlareDataset
        Its labels are 0 and 1; or more classes, as integers or as ``data.subclasses``. Each class
        is then scored as "this class or stronger".
    cv : splitter, int, str or list of (train, test) indices, optional
        By default the paper's split, which tests on partition 4; data after 2019, sunspots and the
        full disc are tested on their latest period. An integer selects ``RegionKFold``, and a name
        such as ``"pairs"`` a ``PartitionSplit``. A split with a region in both the training and
        the test set raises an error, also inside a model.
    seeds : int or sequence of int, default=1
        The number of seeds, or their values; at most 1,000. Each replaces every ``random_state``
        in the models.
    threshold : float or str, optional
        One operating point that overrides the decision rules of all models: a probability,
        ``"tss"``, ``"hss"`` or a detection rate like ``"pod=0.9"``. The last three cost four more
        fits of each model, to cross-validate on the training regions. It does not apply to
        climatology and persistence. By default, two classes use each model's decision rule. With
        more, each event has the threshold that maximises TSS: its training base rate for this
        package's classifiers, and as for ``"tss"`` for other models with ``predict_proba``.
    controls : bool, default=True
        Add the baselines: climatology, persistence (if the flare history is known), the McIntosh
        class rates (for sunspots), the best single parameter and logistic regression. Their
        condition is ``"control"``.
    store : path, optional
        A directory that caches each finished fit. A later call runs only the missing fits.
    n_jobs : int, optional
        The number of worker processes, as in joblib; at most 512.
    dask : distributed.Client, cluster or address, optional
        Run the fits on this cluster instead.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    Results, or GradedResults for more than two classes

    Examples
    --------
    >>> from sktime_flare.classification import SummarySVMClassifier
    >>> from sktime_flare.datasets import make_flare_dataset
    >>> results = compare({"svm": SummarySVMClassifier()}, make_flare_dataset(30, random_state=0))
    >>> results.table["model"].tolist()
    ['svm', 'climatology', 'persistence', 'best parameter', 'logistic']
    """
    seeds = _resolve_seeds(seeds)
    THRESHOLD.check("threshold", threshold)
    require_integer(-_MAX_WORKERS, _MAX_WORKERS).or_one_of(None).check("n_jobs", n_jobs)
    cv = _resolve_cv(cv, data)
    inputs = _build_inputs(data, cv, threshold)
    models_by_entry = _collect_models(models, inputs, include_baselines=controls)
    jobs_by_trial = _plan_jobs(models_by_entry, seeds, inputs)
    result_store = None if store is None else ResultStore(store)

    # Trials with identical models share a cache key, and so one fit.
    jobs = {job.cache_key: job for job in jobs_by_trial.values()}
    fits = result_store.load_cached_fits(list(jobs)) if result_store else {}
    pending_jobs = [job for cache_key, job in jobs.items() if cache_key not in fits]
    completed_fits: Iterable[tuple[str, Fit]]
    if dask is None:
        completed_fits = run_jobs_locally(pending_jobs, inputs, n_jobs)
    else:
        completed_fits = run_jobs_on_dask(pending_jobs, inputs, dask)
    if verbose:
        completed_fits = tqdm(completed_fits, "Fits", len(jobs), initial=len(fits), unit="fit")
    cached_models = [job.model for job in jobs.values() if job.fold == 0] if result_store else []
    with ignore_side_effects(cached_models):
        for cache_key, fit in completed_fits:
            fits[cache_key] = fit
            if result_store and not fit.error:
                result_store.save_fit(cache_key, fit, jobs[cache_key].dependencies)

    cache_keys = {trial: job.cache_key for trial, job in jobs_by_trial.items()}
    fits_by_trial = {trial: fits[cache_key] for trial, cache_key in cache_keys.items()}
    results = build_results(
        fits=fits_by_trial,
        folds=_build_test_folds(inputs),
        about=build_run_metadata(data, inputs, cv, models_by_entry, fits_by_trial),
    )
    if result_store:
        result_store.save_run(results, cache_keys)
    errors = results.failures["error"]
    if len(errors) and not verbose:
        warnings.warn(
            f"{len(errors)} of {len(cache_keys)} fits failed; see Results.failures. "
            f"The first error: {errors.iloc[0]}",
            FitFailedWarning,
            stacklevel=2,
        )
    return results


def _resolve_seeds(seeds: int | Sequence[int]) -> list[int]:
    if isinstance(seeds, int | np.integer):
        require_integer(1, _MAX_SEEDS).check("seeds", seeds)
        return list(range(seeds))
    # The slice avoids building a huge `range` or generator.
    seeds = list(islice(seeds, _MAX_SEEDS + 1))
    if len(seeds) > _MAX_SEEDS:
        raise ValueError(f"seeds must be a sequence of at most {_MAX_SEEDS:,} values, got more.")
    require_sequence_of(require_integer(0)).check("seeds", seeds)
    return list(dict.fromkeys(map(int, seeds)))


def _resolve_cv(cv: Any, data: FlareDataset) -> Any:
    if cv is None:
        return make_default_split(data.partition_of, latest=data.rule.disc or data.rule.sunspots)
    if isinstance(cv, str):
        return PartitionSplit(data.partition_of, cast(Any, cv))
    if isinstance(cv, int | np.integer):
        return RegionKFold(int(cv))
    return cv


def _build_inputs(data: FlareDataset, cv: Any, threshold: float | str | None) -> SharedInputs:
    """Validate the labels and the folds, and return them with the other inputs of the fits."""
    y, groups = as_labels(data.y, "data.y"), np.asarray(data.groups)
    unique_labels = np.unique(y)
    is_binary = len(unique_labels) <= 2
    classes: list[Any]
    if is_binary:
        if not np.isin(y, (0, 1)).all():
            raise ValueError(
                f"Binary labels in data.y must be 0 and 1, got {unique_labels.tolist()}."
            )
        y, classes = y.astype(int), [0, 1]
    else:
        classes = sort_classes(y)

    folds = list_folds(cv, data.X, y, groups)
    if not folds:
        raise ValueError(f"cv must be a split with at least one fold, got {cv!r}.")
    check_group_leakage(folds, groups)
    for fold_index, fold in enumerate(folds):
        check_fold_classes(y, fold, fold_index)

    has_persistence = is_binary and "flared_before" in data.meta
    flared_before = data.meta["flared_before"].to_numpy(bool) if has_persistence else None
    mcintosh_codes = data.meta["mcintosh"].factorize()[0] if "mcintosh" in data.meta else None
    X = np.asarray(data.X)
    return SharedInputs(
        X, y, groups, flared_before, folds, classes, data.subclasses, threshold, mcintosh_codes
    )


def _collect_models(
    models: Mapping[Name, Any], inputs: SharedInputs, *, include_baselines: bool
) -> dict[Entry, Any]:
    """Validate ``models``, and return them and any baselines by name and condition."""
    if not isinstance(models, Mapping) or not (models or include_baselines):
        raise ValueError(
            "models must be a dict from name to classifier, like {'svm': SummarySVMClassifier()}, "
            f"got {models!r}."
        )
    models_by_entry = {to_entry(name): model for name, model in models.items()}
    train_rows, _ = inputs.folds[0]
    for (name, _), model in models_by_entry.items():
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise ValueError(f"models[{name!r}] must be a classifier instance, got {model!r}.")
        check_nested_group_leakage(
            model, inputs.y[train_rows], inputs.groups[train_rows], repr(name)
        )
    if include_baselines:
        models_by_entry |= {(name, BASELINE): baseline for name, baseline in BASELINES.items()}
        if inputs.flared_before is None:
            del models_by_entry["persistence", BASELINE]
        if inputs.mcintosh_codes is None:
            del models_by_entry["McIntosh rates", BASELINE]
    return models_by_entry


def _plan_jobs(
    models: Mapping[Entry, Any], seeds: list[int], inputs: SharedInputs
) -> dict[Trial, Job]:
    """Return one job for each model, seed and fold."""
    fold_hashes = [hash_description([hash_array(rows) for rows in fold]) for fold in inputs.folds]
    jobs = {}
    for (name, condition), seed in product(models, seeds):
        seeded_model = seed_estimators(clone(models[name, condition]), seed, overwrite=True)
        common_dependencies = {
            "model": describe_object(seeded_model),
            "seed": seed,
            "data": inputs.data_hash,
            "threshold": describe_object(inputs.threshold),
            "versions": get_library_versions(),
            "code": hash_package_source(),
        }
        for fold_index, fold_hash in enumerate(fold_hashes):
            dependencies = common_dependencies | {"fold": fold_hash}
            job = Job(seeded_model, fold_index, dependencies, hash_description(dependencies))
            jobs[Trial(name, condition, fold_index, seed)] = job
    return jobs


def _build_test_folds(inputs: SharedInputs) -> list[TestFold]:
    _, region_indices = np.unique(inputs.groups, return_inverse=True)
    events = to_event_indicators(inputs.y, inputs.classes)
    if inputs.is_binary:
        events = events[:, 0]
    return [TestFold(rows, events[rows], region_indices[rows]) for _, rows in inputs.folds]
