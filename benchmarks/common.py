"""The command-line options, SHARP data and table output that the benchmarks share."""

import warnings
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sktime_flare.datasets import FlareDataset, load_sharp

FILE_NAMES = ("keywords.parquet", "flares.csv", "harp_to_noaa.txt")


class SharpPaths(NamedTuple):
    """The input files, in the order of ``load_sharp``'s parameters."""

    keywords: Path
    flares: Path
    harp_to_noaa: Path


def make_parser(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("sharp", type=Path, help=f"a directory with {', '.join(FILE_NAMES)}")
    parser.add_argument(
        "--out", type=Path, default=Path("results"), help="output directory for fits and reports"
    )
    parser.add_argument("--jobs", type=int, help="number of worker processes for untimed fits")
    return parser


def get_sharp_paths(directory: Path) -> SharpPaths:
    return SharpPaths(*(directory / name for name in FILE_NAMES))


def load_windows(directory: Path, **options: Any) -> FlareDataset:
    """Call ``load_sharp`` on the files in ``directory``."""
    with warnings.catch_warnings(action="ignore"):  # the reports include the loader's notes
        return load_sharp(*get_sharp_paths(directory), **options)


def print_table(title: str, table: pd.DataFrame) -> None:
    print(f"\n## {title}\n\n{table.round(4).to_string()}", flush=True)
