"""Detect the layout of delimited text, and parse it in chunks into columns of strings."""

import csv
import io
import re
from collections.abc import Iterator
from statistics import mode
from typing import IO, NamedTuple, TextIO

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sktime_flare.datasets._tables.cells import TRUNCATION_MARKER, normalise_name, to_text

SAMPLE_LENGTH = 2**16  # in characters; must cover the header and several rows
_CHUNK_LENGTH = 2**21
_DELIMITERS = "\t,;| "
_COMPACT_STRING_DTYPE = pd.ArrowDtype(pa.string())  # 4 bytes per cell smaller than pandas's str
_MAX_COLUMNS = 2000
_TIME_NAME = r"time|date|day|trec|start|begin|peak|end|stop|issue|valid"
_TIME_VALUE = r"\d:\d\d|\d[-/.]\w+[-/.]\d|^(19|20)\d{6}"


class _Layout(NamedTuple):
    delimiter: str
    column_names: list[str]  # the column indices, if there is no header
    n_skipped_lines: int = 0  # the header and the lines above it
    n_recognised_names: int = 0
    n_complete_rows: int = 0

    @property
    def score(self) -> tuple[int, int]:
        return self.n_recognised_names, self.n_complete_rows


def open_text(stream: IO[bytes]) -> TextIO:
    """Decode ``stream`` as UTF-8, UTF-16 or Windows-1252, detected from its first bytes."""
    buffered_stream = io.BufferedReader(stream, SAMPLE_LENGTH)  # type: ignore[type-var]
    best_match = charset_normalizer.from_bytes(
        buffered_stream.peek()[:4096], cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    encoding = getattr(best_match, "encoding", "utf_8")
    return io.TextIOWrapper(buffered_stream, encoding, errors="replace")


def iter_row_chunks(
    sample: str, stream: TextIO, origin: str, header_pattern: str
) -> Iterator[pd.DataFrame]:
    """Yield the rows of a file whose first characters, ``sample``, were read from ``stream``.

    The header is the line with the most names that match ``header_pattern``.
    """
    lines = sample.split("\n")
    complete_lines = lines[:-1] if len(sample) >= SAMPLE_LENGTH else lines
    layouts = [
        _infer_layout(complete_lines[:200], delimiter, header_pattern) for delimiter in _DELIMITERS
    ]
    layout = max(layouts, key=lambda candidate: candidate.score)
    if not any(layout.score) or len(layout.column_names) > _MAX_COLUMNS:
        raise ValueError(
            f"{origin} is not a table of 2 to {_MAX_COLUMNS} columns. "
            f"It starts with {sample.strip()[:300]!r}."
        )
    chunk = "\n".join(lines[layout.n_skipped_lines :]) + _read_chunk(stream)
    while chunk:
        if chunk.count('"') % 2:  # a quoted cell spans the chunk boundary
            chunk += stream.read(SAMPLE_LENGTH) + stream.readline(SAMPLE_LENGTH)
        next_chunk = _read_chunk(stream)
        if not next_chunk and _is_last_number_truncated(chunk[-SAMPLE_LENGTH:], layout.delimiter):
            chunk += TRUNCATION_MARKER
        yield _parse_chunk(chunk, layout, origin)
        chunk = next_chunk


def _read_chunk(stream: TextIO) -> str:
    return stream.read(_CHUNK_LENGTH) + stream.readline(SAMPLE_LENGTH)


def _infer_layout(lines: list[str], delimiter: str, header_pattern: str) -> _Layout:
    """Return the most plausible layout of ``lines`` for one ``delimiter``."""
    rows = [_split_line(line, delimiter) for line in lines]
    data_rows = [
        row
        for row, line in zip(rows, lines, strict=True)
        if not _is_blank_or_comment(line, delimiter)
    ]
    n_columns = mode(len(row) for row in data_rows[:-10:-1]) if data_rows else 0
    if n_columns < 2:
        return _Layout(delimiter, [])
    n_complete_rows = sum(len(row) == n_columns for row in data_rows)
    match_counts = {
        row_index: sum(bool(re.search(header_pattern, normalise_name(cell))) for cell in row)
        for row_index, row in enumerate(rows)
        if _is_header_candidate(row, n_columns)
    }
    if not match_counts:
        default_names = [str(index) for index in range(n_columns)]
        return _Layout(delimiter, default_names, n_complete_rows=n_complete_rows)
    header_index = max(match_counts, key=match_counts.__getitem__)
    names = rows[header_index]
    if len(names) < n_columns:  # the rows have a trailing delimiter or an unnamed index column
        complete_rows = [row for row in rows[header_index + 1 :] if len(row) == n_columns]
        names = ["", *names] if _has_index_column(names, complete_rows) else [*names, ""]
    return _Layout(delimiter, names, header_index + 1, match_counts[header_index], n_complete_rows)


def _has_index_column(names: list[str], rows: list[list[str]]) -> bool:
    """Return whether the cell that each row has in excess of ``names`` is its first."""
    if any(row[-1] for row in rows):
        return True
    # The last named column may be empty too, so align the times with the names that denote times.
    time_indices = [
        index for index, name in enumerate(names) if re.search(_TIME_NAME, normalise_name(name))
    ]

    def count_times(offset: int) -> int:
        cells = (row[index + offset] for row in rows for index in time_indices)
        return sum(bool(re.search(_TIME_VALUE, cell)) for cell in cells)

    return count_times(offset=1) > count_times(offset=0)


def _is_header_candidate(cells: list[str], n_columns: int) -> bool:
    is_mostly_filled = len(cells) > 1 and 2 * sum(map(bool, cells)) > len(cells)
    has_number_or_time = any(re.fullmatch(r"[+-]?\d[\d\W_eETAIZ]*", cell) for cell in cells)
    return is_mostly_filled and not has_number_or_time and len(cells) in (n_columns, n_columns - 1)


def _split_line(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.lstrip("# ").split()
    (cells,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def _is_blank_or_comment(line: str, delimiter: str) -> bool:
    return not line.strip(f' \t"\x1a{delimiter}') or line.lstrip().startswith("#")


def _parse_chunk(chunk: str, layout: _Layout, origin: str) -> pd.DataFrame:
    delimiter, names = layout.delimiter, layout.column_names
    if delimiter == " ":
        chunk = re.sub(r"[ \t]+", " ", chunk)
        chunk = re.sub(r"(?m)^ | $", "", chunk)

    def handle_invalid_row(row: pyarrow.csv.InvalidRow) -> str:
        return "skip" if _is_blank_or_comment(row.text, delimiter) else "error"

    unique_names = [str(index) for index in range(len(names))]  # the header may repeat a name
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(f"{chunk}\n".encode()),
            pyarrow.csv.ReadOptions(column_names=unique_names, block_size=2**30, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, invalid_row_handler=handle_invalid_row),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(unique_names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        raise ValueError(f"{origin} has a row that does not match its header: {error}") from error
    frame = pd.DataFrame({name: to_text(column) for name, column in table.to_pandas().items()})
    frame.columns = names
    # Concatenated files repeat their header.
    middle_index = len(names) // 2
    matches_middle_name = frame.iloc[:, middle_index] == names[middle_index]
    is_header = matches_middle_name & (frame.iloc[:, -1] == names[-1])
    return frame[~is_header].dropna(how="all").astype(_COMPACT_STRING_DTYPE)


def _is_last_number_truncated(text: str, delimiter: str) -> bool:
    """Return whether ``text`` ends, without a newline, in a number far below its predecessors."""
    if text.endswith("\n"):
        return False
    last_column = pd.Series([line.rpartition(delimiter)[2] for line in text.split("\n")[-20:]])
    magnitudes = pd.to_numeric(last_column.str.replace(",", "."), errors="coerce").abs()
    is_nonzero = magnitudes.iloc[:-1] > 0
    min_previous_length = last_column.iloc[:-1][is_nonzero].str.len().min()
    min_previous_magnitude = magnitudes.iloc[:-1][is_nonzero].min()
    min_ratio = 5 if len(last_column.iloc[-1]) < min_previous_length else 1e6
    return bool(0 < min_ratio * magnitudes.iloc[-1] < min_previous_magnitude)
