"""Parse instance files in batches and threads, and merge them into one sorted panel."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from sktime_flare._utils.parallel import get_thread_count
from sktime_flare.datasets._dataset import assign_partitions
from sktime_flare.datasets.swansf._archives import check_member_size, iter_archive_members
from sktime_flare.datasets.swansf._instances import (
    InstanceMetadata,
    InstanceReader,
    is_instance_candidate,
    parse_instance_path,
)

ARCHIVE_SUFFIXES = (".tar.gz", ".tgz")
_FILES_PER_BATCH = 64  # parsed as one table

type _File = tuple[str, bytes]  # the path and the content


@dataclass
class _Batch:
    instances: list[InstanceMetadata] = field(default_factory=list)
    X: np.ndarray = field(default_factory=lambda: np.empty(0))
    error_messages: list[str] = field(default_factory=list)


def read_instances(
    paths: list[str], cache_key: str, reader: InstanceReader, skip_corrupt: bool, dtype: str
) -> tuple[np.ndarray, pd.DataFrame, list[str]]:
    """Return the windows and metadata of all instances, and the errors of the skipped ones.

    ``cache_key`` is used only by ``joblib.Memory``, which hashes the arguments.
    """
    archive_paths = [path for path in paths if path.lower().endswith(ARCHIVE_SUFFIXES)]
    extracted_paths = [path for path in paths if not path.lower().endswith(ARCHIVE_SUFFIXES)]
    streams = [*map(_iter_archived_files, archive_paths), _iter_extracted_files(extracted_paths)]
    batches_per_stream = joblib.Parallel(get_thread_count(), backend="threading")(
        joblib.delayed(_parse_stream)(stream, reader, skip_corrupt, dtype) for stream in streams
    )
    batches = [batch for stream_batches in batches_per_stream for batch in stream_batches]
    error_messages = [message for batch in batches for message in batch.error_messages]
    non_empty_batches = [batch for batch in batches if batch.instances]
    if non_empty_batches:
        return *_merge_batches(non_empty_batches), error_messages
    if error_messages:
        raise ValueError(error_messages[0])
    raise ValueError(
        "Found no SWAN-SF instances. Pass the partitionN_instances.tar.gz files, or a directory "
        "that contains these archives or their extracted files."
    )


def _iter_archived_files(archive_path: str) -> Iterator[_File]:
    for name, content in iter_archive_members(Path(archive_path)):
        yield f"{archive_path}/{name}", content


def _iter_extracted_files(paths: list[str]) -> Iterator[_File]:
    for path in filter(is_instance_candidate, paths):
        check_member_size(path, Path(path).stat().st_size)
        yield path, Path(path).read_bytes()


def _parse_stream(
    stream: Iterator[_File], reader: InstanceReader, skip_corrupt: bool, dtype: str
) -> list[_Batch]:
    """Decompress each batch while another thread parses the previous one."""
    futures: list[Future[_Batch]] = []
    with ThreadPoolExecutor(1) as executor:
        while files := list(islice(stream, _FILES_PER_BATCH)):
            if futures:
                futures[-1].result()  # bounds the memory, and raises a parse error early
            futures.append(executor.submit(_parse_batch, files, reader, skip_corrupt, dtype))
    return [future.result() for future in futures]


def _parse_batch(
    files: list[_File], reader: InstanceReader, skip_corrupt: bool, dtype: str
) -> _Batch:
    """Parse ``files`` as one table, or individually if that fails."""
    files = [(path, content) for path, content in files if is_instance_candidate(path)]
    if not files:
        return _Batch()
    paths, contents = zip(*files, strict=True)
    try:
        instances = [parse_instance_path(path) for path in paths]
        start_times = np.array([instance.start for instance in instances])
        X = reader.read_batch(contents, start_times)
        if X is None and len(files) == 1:
            X = reader.read_instance(contents[0], paths[0])
        if X is not None:
            return _Batch(instances, np.ascontiguousarray(X, dtype))
    except ValueError as error:
        if not skip_corrupt:
            raise
        if len(files) == 1:
            return _Batch(error_messages=[str(error)])
    single_file_batches = [_parse_batch([file], reader, skip_corrupt, dtype) for file in files]
    return _Batch(
        [instance for batch in single_file_batches for instance in batch.instances],
        np.array([window for batch in single_file_batches for window in batch.X]),
        [message for batch in single_file_batches for message in batch.error_messages],
    )


def _merge_batches(batches: list[_Batch]) -> tuple[np.ndarray, pd.DataFrame]:
    """Sort the instances and drop duplicates, such as the extracted copy of an archive."""
    meta = _build_metadata([instance for batch in batches for instance in batch.instances])
    output_rows = meta.groupby(["partition", "region", "start", "flare_class"]).ngroup().to_numpy()
    _, first_occurrences = np.unique(output_rows, return_index=True)
    meta = meta.iloc[first_occurrences].reset_index(drop=True)
    X = np.empty((len(meta), *batches[0].X.shape[1:]), batches[0].X.dtype)
    batch_ends = np.cumsum([len(batch.X) for batch in batches])
    rows_per_batch = np.split(output_rows, batch_ends[:-1])
    for batch, rows in zip(batches, rows_per_batch, strict=True):
        X[rows] = batch.X
    if len(meta) < len(output_rows):
        for batch, rows in zip(batches, rows_per_batch, strict=True):
            _check_duplicates_match(batch, X[rows])
    return X, meta


def _build_metadata(instances: list[InstanceMetadata]) -> pd.DataFrame:
    """Tabulate ``instances``. A missing partition is taken from the region, or from its date."""
    columns = map(np.array, zip(*instances, strict=True))
    meta = pd.DataFrame(dict(zip(InstanceMetadata._fields, columns, strict=True)))
    meta = meta.astype({"start": "datetime64[us]", "end": "datetime64[us]"})
    by_region = meta.groupby("region")
    date_partitions = assign_partitions(by_region["start"].transform("min").to_numpy())
    region_partitions = by_region["partition"].transform("max")
    path_partitions = meta["partition"].mask(meta["partition"] == 0, region_partitions)
    meta["partition"] = np.where(path_partitions > 0, path_partitions, date_partitions)
    return meta


def _check_duplicates_match(batch: _Batch, merged_windows: np.ndarray) -> None:
    is_equal = np.isclose(merged_windows, batch.X, atol=0, equal_nan=True).all(axis=(1, 2))
    if not is_equal.all():
        duplicate = batch.instances[is_equal.argmin()]
        raise ValueError(
            f"Two instance files for HARP {duplicate.region} with start time {duplicate.start} "
            "contain different values. Remove one of them."
        )
