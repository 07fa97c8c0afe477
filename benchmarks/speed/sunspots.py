"""Time the parser of sunspot reports, their windows, and their hindcasts."""

import runpy
import tarfile
import tempfile
import warnings
from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from sunpy.io.special.srs import read_srs

from benchmarks.speed.forecasting import time_hindcast
from benchmarks.speed.timing import TABLE_HEADER, TimingResult, interleave_timings, time_call
from benchmarks.sunspots import load_regions
from sktime_flare.classification import LastValueClassifier
from sktime_flare.datasets import load_disc, load_flares
from sktime_flare.datasets.sunspots import SunspotCatalog
from sktime_flare.forecasting import Forecaster


def read_with_sunpy(paths: list[Path]) -> None:
    for path in paths:
        try:
            read_srs(path)
        except ValueError:  # such as for a blank spot count
            continue


def time_parsing(archive_path: Path) -> Iterator[TimingResult]:
    with tempfile.TemporaryDirectory() as directory, tarfile.open(archive_path) as archive:
        archive.extractall(directory)
        all_paths = sorted(Path(directory).rglob("*SRS.txt"))
        for paths in (all_paths, all_paths[:30]):
            durations = interleave_timings(
                partial(time_call, SunspotCatalog, paths),
                partial(time_call, read_with_sunpy, paths),
            )
            yield TimingResult(f"parse {len(paths)} reports", "sunpy's read_srs", *durations, 10)


def time_windows(directory: Path, reference_script: Path) -> TimingResult:
    load_reference = runpy.run_path(str(reference_script))["load_region_days"]
    durations = interleave_timings(
        partial(time_call, load_regions, directory), partial(time_call, load_reference, directory)
    )
    return TimingResult("build the windows of 1996-2022", "a loop over regions", *durations, 5)


def time_hindcasts(directory: Path) -> Iterator[TimingResult]:
    flares = load_flares(directory / "flares.csv")
    reports = pd.read_csv(directory / "sunspots.csv")
    regions = Forecaster.train(LastValueClassifier(), load_regions(directory))
    disc = Forecaster.train(LastValueClassifier(), load_disc(flares, sunspots=reports))
    inputs = {"flares": flares, "sunspots": reports}
    yield time_hindcast("of regions, daily", regions, inputs, start="2010-01-01 00:30")
    yield time_hindcast("of regions, hourly", regions, inputs, start="2010-01-01", every="1h")
    month = {"start": "2014-10-01", "end": "2014-11-01", "every": "1h"}
    yield time_hindcast("of regions, hourly for a month", regions, inputs, **month)
    yield time_hindcast("of the full disc, daily", disc, inputs, start="2010-01-01 22:00")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="a directory from fetch --sunspots")
    parser.add_argument("--archive", type=Path, help="a yearly archive, like 2014_SRS.tar.gz")
    parser.add_argument("--reference", type=Path, help="a script with load_region_days(directory)")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(TABLE_HEADER)
    if options.archive:
        print(*time_parsing(options.archive), sep="\n", flush=True)
    if options.reference:
        print(time_windows(options.directory, options.reference), flush=True)
    print(*time_hindcasts(options.directory), sep="\n")


if __name__ == "__main__":
    main()
