"""Read a table from a DataFrame, an astropy table or a file, subject to size limits."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
from python_calamine import CalamineError, CalamineWorkbook

from sktime_flare._utils.file_io import PathLike
from sktime_flare.datasets._tables.delimited_text import SAMPLE_LENGTH, iter_row_chunks, open_text
from sktime_flare.datasets._tables.table import Table

type Source = PathLike | pd.DataFrame

MAX_TABLE_BYTES = 4 * 2**30  # twenty years of 25 keywords as text, which loads in 24 GB of memory
# JSON and spreadsheets are parsed into Python objects, which take ten times their size.
_MAX_JSON_BYTES = 2**28
_MAX_SPREADSHEET_BYTES = 2**30
_MIN_BYTES_PER_CELL = 4
_JSON_LINES_BOUNDARY = re.compile(r"\}[ \t]*\n\s*\{")  # invalid within one JSON document


def read_table(source: Source, description: str, header_pattern: str) -> Table:
    """Read ``source``, which error messages refer to by ``description``.

    ``header_pattern`` matches the normalised names of the expected columns.
    """
    if isinstance(source, pd.DataFrame):
        return _build_table(source, f"The {description}")
    if hasattr(source, "colnames"):
        return _build_table(_convert_astropy_table(source), f"The {description}")
    path = Path(source).expanduser()
    origin = f"The {description} {path}"
    _check_size(path.stat().st_size, MAX_TABLE_BYTES, origin)
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return _read_parquet(path, origin)
        if path.suffix.lower() in (".xlsx", ".xlsm", ".ods"):
            return read_text_table(_convert_spreadsheet(path, origin), origin, header_pattern)
        _check_decompressed_size(path, origin)
        with pa.input_stream(path) as stream:  # decompresses according to the file extension
            is_json_lines = not {".jsonl", ".ndjson"}.isdisjoint(map(str.lower, path.suffixes))
            return read_text_table(stream, origin, header_pattern, is_json_lines=is_json_lines)
    except (pa.ArrowException, OSError, zipfile.BadZipFile, CalamineError) as error:
        raise ValueError(f"{origin} cannot be read: {error}") from error


def read_text_table(
    stream: IO[bytes], origin: str, header_pattern: str, *, is_json_lines: bool = False
) -> Table:
    """Read delimited text, a JSON list of records, or JSON Lines.

    JSON Lines are detected by content, except a single record, which needs ``is_json_lines``.
    """
    with open_text(stream) as text_stream:
        sample = text_stream.read(SAMPLE_LENGTH + 1).lstrip("\ufeff")
        is_json = re.match(r'\s*(\[\s*[\[{\]]|\{\s*["}])', sample)
        if is_json:
            text = sample + text_stream.read(_MAX_JSON_BYTES)
            return _parse_json(text, origin, is_json_lines=is_json_lines)
        chunks = []
        n_bytes = 0
        for chunk in iter_row_chunks(sample, text_stream, origin, header_pattern):
            chunks.append(chunk)
            # Limit the memory too, because short cells take far more of it than their text does.
            n_bytes += chunk.memory_usage().sum() // 2
            _check_size(n_bytes, MAX_TABLE_BYTES, origin)
    if not any(map(len, chunks)):
        raise ValueError(f"{origin} has no rows.")
    return Table(pd.concat(chunks, ignore_index=True), origin)


def ensure_list(source: Any) -> list[Any]:
    """Convert a collection of sources, or a single source, to a list."""
    return list(source) if isinstance(source, list | tuple | set | Iterator) else [source]


def _check_size(n_bytes: int, max_bytes: int, origin: str) -> None:
    if n_bytes > max_bytes:
        raise ValueError(
            f"{origin} is too large: at least {n_bytes:,} bytes, and the maximum is "
            f"{max_bytes / 2**30:g} GiB. Remove columns, or split it into several files."
        )


def _check_decompressed_size(path: Path, origin: str) -> None:
    with pa.input_stream(path) as stream:
        if stream.seekable():  # not compressed
            return
        n_bytes = 0
        while n_bytes_read := stream.read_buffer(2**24).size:
            n_bytes += n_bytes_read
            _check_size(n_bytes, MAX_TABLE_BYTES, origin)


def _read_parquet(path: Path, origin: str) -> Table:
    dataset = pyarrow.dataset.dataset(path)  # a file or a directory
    n_cells = dataset.count_rows() * len(dataset.schema)
    _check_size(_MIN_BYTES_PER_CELL * n_cells, MAX_TABLE_BYTES, origin)
    return _build_table(pd.read_parquet(path), origin)


def _convert_spreadsheet(path: Path, origin: str) -> IO[bytes]:
    """Convert the first sheet to delimited text, whose reader skips titles and empty rows."""
    with zipfile.ZipFile(path) as archive:
        n_bytes = sum(member.file_size for member in archive.infolist())
    _check_size(n_bytes, _MAX_SPREADSHEET_BYTES, origin)
    with CalamineWorkbook.from_path(path) as workbook:
        rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    sheet = pd.DataFrame(rows, dtype=object)
    return io.BytesIO(sheet.to_csv(sep="\t", header=False, index=False).encode())


def _parse_json(text: str, origin: str, *, is_json_lines: bool) -> Table:
    _check_size(len(text), _MAX_JSON_BYTES, origin)
    if re.match(r"\s*\{", text) and (is_json_lines or _JSON_LINES_BOUNDARY.search(text)):
        records = [
            _decode_json(line, f"{origin}, line {line_number},")
            for line_number, line in enumerate(text.split("\n"), 1)
            if line.strip()
        ]
    else:
        records = _decode_json(text, origin)
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise ValueError(
            f"{origin} is JSON, but not a list of records. It starts with {text[:200]!r}."
        )
    names = list(dict.fromkeys(name for record in records for name in record))
    _check_size(_MIN_BYTES_PER_CELL * len(names) * len(records), _MAX_JSON_BYTES, origin)
    return _build_table(pd.DataFrame(records, columns=names), origin)


def _decode_json(text: str, origin: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{origin} is corrupt or truncated JSON: {error}.") from error


def _convert_astropy_table(table: Any) -> pd.DataFrame:
    # `to_pandas` fails on multidimensional columns, such as the outlines in sunpy's HEKTable.
    scalar_columns = [name for name in table.colnames if len(table[name].shape) == 1]
    return table[scalar_columns].to_pandas()


def _build_table(frame: pd.DataFrame, origin: str) -> Table:
    """Wrap ``frame``, with its named index levels as columns and without its empty rows."""
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    frame = frame.reset_index(drop=True).dropna(how="all")
    if frame.empty:
        raise ValueError(f"{origin} has no rows.")
    return Table(frame, origin)
