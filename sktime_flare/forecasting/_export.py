"""Write a forecast, or a set of forecasts, as a table or a page."""

from abc import ABC, abstractmethod

import pandas as pd

from sktime_flare._utils.file_io import PathLike, export_csv
from sktime_flare._utils.table_formats import (
    JSON_LINES_EXTENSIONS,
    TABLE_EXTENSIONS,
    append_json_lines,
    check_extension,
    escape_formulas,
    write_table,
)

_HTML_EXTENSIONS = (".html", ".htm")
FORECAST_EXTENSIONS = (*TABLE_EXTENSIONS, *_HTML_EXTENSIONS)


class ExportableForecast(ABC):
    @abstractmethod
    def to_frame(self) -> pd.DataFrame: ...

    @abstractmethod
    def to_html(self, path: PathLike | None = None) -> str: ...

    def write(self, path: PathLike) -> None:
        """Write the format that the extension of ``path`` specifies, or raise an error.

        ``.html`` is the page of ``to_html``. ``.csv``, ``.tsv``, ``.json`` and ``.parquet``
        contain the table of ``to_frame``, and ``.jsonl`` appends its rows to a log. A name without
        an extension is CSV.
        """
        extension = check_extension(path, "path", FORECAST_EXTENSIONS)
        if extension in _HTML_EXTENSIONS:
            self.to_html(path)
        elif extension in JSON_LINES_EXTENSIONS:
            append_json_lines(self.to_frame(), path)
        else:
            write_table(self.to_frame(), path)

    def to_csv(self, path: PathLike | None = None) -> str:
        """Return the table of ``to_frame`` as CSV, and write it to any ``path``."""
        return export_csv(escape_formulas(self.to_frame()), path)
