"""Run jobs in this process, in worker processes or on a Dask cluster."""

import warnings
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import nullcontext
from typing import Any

import joblib

from sktime_flare.benchmarking._execution.fit import run_fit, run_fit_in_worker
from sktime_flare.benchmarking._execution.gpus import get_worker_options
from sktime_flare.benchmarking._execution.inputs import Job, SharedInputs
from sktime_flare.benchmarking._results.records import Fit

type CompletedFits = Iterator[tuple[str, Fit]]  # with their cache keys, in order of completion

_WORKER_KILLED_MESSAGE = (
    "The worker process was killed, most likely because it ran out of memory. Reduce `n_jobs`."
)


def run_jobs_locally(jobs: list[Job], inputs: SharedInputs, n_jobs: int | None) -> CompletedFits:
    """Run ``jobs`` with joblib, which memory-maps the large arrays of ``inputs`` only once."""
    n_workers = joblib.effective_n_jobs(n_jobs)
    fit_function = run_fit if n_workers == 1 else run_fit_in_worker
    worker_options = {} if n_workers == 1 else get_worker_options()
    pending_jobs = {job.cache_key: job for job in jobs}

    def run_job(job: Job, inputs: SharedInputs) -> tuple[str, Fit]:
        return job.cache_key, fit_function(job.model, job.fold, inputs)

    def run_batch(batch: list[Job]) -> CompletedFits:
        parallel = joblib.Parallel(
            n_jobs, return_as="generator_unordered", batch_size=1, **worker_options
        )
        for cache_key, fit in parallel(joblib.delayed(run_job)(job, inputs) for job in batch):
            del pending_jobs[cache_key]
            yield cache_key, fit

    # A killed worker breaks the pool, so rerun the interrupted jobs singly to isolate the cause.
    n_jobs_to_isolate = 0
    while pending_jobs:
        batch = list(pending_jobs.values())
        if n_jobs_to_isolate:
            batch = batch[:1]
            n_jobs_to_isolate -= 1
        try:
            yield from run_batch(batch)
        except BrokenProcessPool:
            if len(batch) > 1:
                n_jobs_to_isolate = n_workers
            else:
                failed_job = pending_jobs.pop(batch[0].cache_key)
                yield failed_job.cache_key, Fit(error=_WORKER_KILLED_MESSAGE)


def run_jobs_on_dask(jobs: list[Job], inputs: SharedInputs, cluster: Any) -> CompletedFits:
    """Run ``jobs`` on ``cluster``, which is a Dask client, a cluster or a scheduler's address."""
    from distributed import Client, KilledWorker, as_completed

    connection = (
        nullcontext(cluster)
        if isinstance(cluster, Client)
        else Client(cluster, set_as_default=False)
    )
    with connection as client:
        with warnings.catch_warnings():
            # Scattered data is lost with its workers, but the scheduler can recompute a task.
            warnings.filterwarnings("ignore", "Sending large graph")
            inputs_future = client.submit(lambda: inputs, pure=False)
        cache_keys = {}
        for job in jobs:
            future = client.submit(
                run_fit_in_worker, job.model, job.fold, inputs_future, pure=False
            )
            cache_keys[future] = job.cache_key
        try:
            for future in as_completed(cache_keys, loop=client.loop):
                try:
                    yield cache_keys[future], future.result()
                except KilledWorker as error:
                    yield cache_keys[future], Fit.from_error(error)
        finally:
            client.cancel(list(cache_keys))
