"""Write a table in the format that the extension of its file name specifies."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from sktime_flare._utils.file_io import (
    PathLike,
    append_lines,
    escape_formula,
    export_csv,
    write_atomically,
)

# The last four extensions specify no particular format.
_CSV_EXTENSIONS = (".csv", "", ".txt", ".dat", ".out")
JSON_LINES_EXTENSIONS = (".jsonl", ".ndjson")
# Not every suffix is an extension: a name can end in a date, as in forecast.2014-10-22.
_EXTENSION_PATTERN = re.compile(r"\.\d?[a-z][a-z\d]*")


def escape_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Apply ``escape_formula`` to the columns of strings."""
    text_columns = table.select_dtypes("str")
    return table.assign(**text_columns.map(escape_formula, na_action="ignore"))


def _encode_csv(table: pd.DataFrame) -> bytes:
    return export_csv(escape_formulas(table)).encode()


def _encode_tsv(table: pd.DataFrame) -> bytes:
    return escape_formulas(table).to_csv(sep="\t", index=False, lineterminator="\n").encode()


def _encode_json(table: pd.DataFrame, *, lines: bool = False) -> bytes:
    # JavaScript reads a time without a zone as local time.
    time_columns = table.select_dtypes("datetime")
    utc_columns = {name: times.dt.tz_localize("UTC") for name, times in time_columns.items()}
    text = table.assign(**utc_columns).to_json(
        orient="records", lines=lines, date_format="iso", date_unit="s", double_precision=15
    )
    return text.encode()


_ENCODERS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    **dict.fromkeys(_CSV_EXTENSIONS, _encode_csv),
    ".tsv": _encode_tsv,
    ".json": _encode_json,
    **dict.fromkeys(JSON_LINES_EXTENSIONS, lambda table: _encode_json(table, lines=True)),
    **dict.fromkeys((".parquet", ".pq"), lambda table: table.to_parquet(index=False)),
}
TABLE_EXTENSIONS = tuple(filter(None, _ENCODERS))


def check_extension(
    path: PathLike, parameter_name: str, extensions: Collection[str] = TABLE_EXTENSIONS
) -> str:
    """Return the extension of ``path`` in lower case, or "". Raise an error if it is not listed."""
    suffix = Path(path).suffix.lower()
    if not _EXTENSION_PATTERN.fullmatch(suffix):
        return ""
    if suffix not in extensions:
        raise ValueError(
            f"{parameter_name} must end in one of {', '.join(extensions)}, or have no extension "
            f"for CSV, got {path}."
        )
    return suffix


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write ``table`` atomically and without its index."""
    encode_table = _ENCODERS[check_extension(path, "path")]
    write_atomically(path, encode_table(table))


def append_json_lines(table: pd.DataFrame, path: PathLike) -> None:
    """Append the rows of ``table`` to a JSON Lines file, which is created if it is missing."""
    target = Path(path).expanduser()
    if target.is_file():
        with target.open("rb") as file:
            prefix = file.read(80)
        if prefix.strip() and not prefix.removeprefix(BOM_UTF8).lstrip().startswith(b"{"):
            raise ValueError(f"{path} is not JSON Lines, so no row is appended. Move the file.")
    append_lines(target, _encode_json(table, lines=True))
