"""Read tables in common file formats, and parse their columns as numbers and times."""

from sktime_flare.datasets._tables.cells import normalise_name, to_text
from sktime_flare.datasets._tables.delimited_text import open_text
from sktime_flare.datasets._tables.reading import Source, ensure_list, read_table, read_text_table
from sktime_flare.datasets._tables.table import Table
from sktime_flare.datasets._tables.times import parse_times

__all__ = [
    "Source",
    "Table",
    "ensure_list",
    "normalise_name",
    "open_text",
    "parse_times",
    "read_table",
    "read_text_table",
    "to_text",
]
