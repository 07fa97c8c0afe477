"""Parse SWAN-SF's instance files: the metadata from the path, the series from the content."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sktime_flare.datasets._tables import read_text_table, to_text
from sktime_flare.datasets._tables.numbers import mask_fill_values
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.sharp._channels import find_channel_columns
from sktime_flare.datasets.sharp._keywords import HEADER_PATTERN, TIME_COLUMNS

SWANSF_RULE = WindowRule(goes_scale="legacy")
_TIME_PATTERN = r"(\d{4}-\d\d-\d\d)T(\d\d)\D?(\d\d)\D?(\d\d)"
_FILENAME_PATTERN = re.compile(
    r"(FQ|[ABCMX][\d.]*)(?:@(\d{0,9})[^/]*?)?_ar(\d{1,9})"
    rf"_s{_TIME_PATTERN}_e{_TIME_PATTERN}\.csv",
    re.IGNORECASE,
)
_LEGACY_FILENAME_PATTERN = re.compile(
    r"lab\[((?:NF|FQ|[ABCMX])\][\d.]*)(?:@(\d{1,9}))?_id\[(\d{1,9})\]"
    rf"_st\[{_TIME_PATTERN}\]_et\[{_TIME_PATTERN}\]\.csv",
    re.IGNORECASE,
)
_PARTITION_PATTERN = re.compile(
    r"(?:^|/)partition[ _]?([1-9])(?:_instances)?(?:\.tar\.gz|\.tgz)?(?=/)", re.IGNORECASE
)


class InstanceMetadata(NamedTuple):
    """The fields of an instance's path. ``partition`` and ``flare_number`` are 0 if absent."""

    region: int
    partition: int
    start: np.datetime64
    end: np.datetime64
    flare_class: str
    flare_number: int


def is_instance_candidate(path: str) -> bool:
    """Return False for a file that cannot be an instance, such as a README."""
    directory, _, filename = path.lower().rpartition("/")
    if not filename.endswith(".csv") or filename.startswith("."):
        return False
    return directory.endswith(("/fl", "/nf")) or bool(re.search(r"_ar\d+_s|^lab.*_id", filename))


def parse_instance_path(path: str) -> InstanceMetadata:
    filename = unquote(path.rpartition("/")[2])
    match = _FILENAME_PATTERN.fullmatch(filename) or _LEGACY_FILENAME_PATTERN.fullmatch(filename)
    if match is None:
        raise ValueError(
            f"{path} does not match the file name format "
            "M1.0@265:Primary_ar115_s<start>_e<end>.csv."
        )
    label, flare_number, region, *time_fields = match.groups()
    try:
        start = np.datetime64("{}T{}:{}:{}".format(*time_fields[:4]))
        end = np.datetime64("{}T{}:{}:{}".format(*time_fields[4:]))
    except ValueError as error:
        raise ValueError(f"{path} has an invalid time in its file name.") from error
    partition_matches = _PARTITION_PATTERN.findall(path)
    partition = int(partition_matches[-1]) if partition_matches else 0
    flare_class = label.upper().replace("]", "").replace("NF", "FQ")
    return InstanceMetadata(int(region), partition, start, end, flare_class, int(flare_number or 0))


@dataclass(frozen=True)
class InstanceReader:
    """Parses file contents into arrays of shape (n_instances, n_channels, n_steps)."""

    channels: tuple[str, ...]
    trusted_only: bool

    def read_batch(self, contents: Sequence[bytes], start_times: np.ndarray) -> np.ndarray | None:
        """Parse files as one table, or return None unless all have the release's exact format."""
        header = contents[0][: contents[0].find(b"\n") + 1]
        column_names = header.decode(errors="replace").rstrip().split("\t")
        column_types = {"Timestamp": pa.timestamp("s")} | dict.fromkeys(self.channels, pa.float64())
        if self.trusted_only:
            column_types["IS_TMFI"] = pa.bool_()
        has_columns = all(column_names.count(name) == 1 for name in column_types)
        if not has_columns or not all(content.startswith(header) for content in contents):
            return None
        rows = b"\n".join(memoryview(content)[len(header) :] for content in contents)
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(rows),
                pyarrow.csv.ReadOptions(column_names=column_names, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
                pyarrow.csv.ConvertOptions(
                    column_types=column_types, include_columns=list(column_types)
                ),
            )
        except pa.ArrowInvalid:
            return None
        # Matching timestamps verify that the row boundaries coincide with the file boundaries.
        expected_times = start_times[:, None] + SWANSF_RULE.cadence * np.arange(SWANSF_RULE.n_steps)
        if not np.array_equal(table["Timestamp"].to_numpy(), expected_times.ravel()):
            return None
        is_trusted = table["IS_TMFI"].fill_null(False).to_numpy() if self.trusted_only else True
        return _stack_channels([table[name].to_numpy() for name in self.channels], is_trusted)

    def read_instance(self, content: bytes, path: str) -> np.ndarray:
        """Parse one file in any supported text format, or raise an error that names ``path``."""
        table = read_text_table(io.BytesIO(content), path, HEADER_PATTERN)
        columns = table.parse_numbers(find_channel_columns(table, self.channels))
        times = table.parse_times(table.require_column(TIME_COLUMNS))
        time_order = np.argsort(times)
        has_regular_cadence = (np.diff(times[time_order]) == SWANSF_RULE.cadence).all()
        if len(times) != SWANSF_RULE.n_steps or not has_regular_cadence:
            raise ValueError(
                f"{path} must have {SWANSF_RULE.n_steps} rows at a cadence of 12 minutes, "
                f"got {len(times)} rows from {times.min()} to {times.max()}."
            )
        is_trusted: np.ndarray | bool = True
        if self.trusted_only:
            flags = to_text(table.require_column(["IS_TMFI"])).str.upper()
            is_trusted = flags.isin(["TRUE", "1", "1.0"]).to_numpy()
        return _stack_channels(columns, is_trusted)[:, :, time_order]


def _stack_channels(columns: list[np.ndarray], is_trusted: np.ndarray | bool) -> np.ndarray:
    """Reshape one column per channel into windows, with NaN in the untrusted rows."""
    values = mask_fill_values(np.stack(columns))
    values = np.where(is_trusted, values, np.nan)
    return values.reshape(len(columns), -1, SWANSF_RULE.n_steps).transpose(1, 0, 2)
