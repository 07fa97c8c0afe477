"""The command-line options. This module imports no third-party library, so --help is fast."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from sktime_flare import __version__
from sktime_flare._model_registry import AUGMENTERS, MODELS

_MODEL_NAMES = ", ".join(MODELS)
_AUGMENTER_NAMES = ", ".join(AUGMENTERS)
_FILE_LIST_SETTINGS: dict[str, Any] = {"metavar": "PATH", "nargs": "+", "action": "extend"}


def parse_names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",") if name.strip()]


def parse_integers(text: str) -> list[int]:
    return [int(number) for number in parse_names(text)]


def parse_path(text: str) -> Path:
    return Path(text).expanduser()  # the shell does not expand the ~ in --out=~/run


def parse_threshold(text: str) -> float | str:
    return text.lower() if text[:1].isalpha() else float(text)


def parse_column_mapping(text: str) -> dict[str, str]:
    return dict(map(str.strip, pair.split("=", 1)) for pair in text.split(","))  # type: ignore[misc]


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "sktime-flare", description="Forecast solar flares, and compare forecasters."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )

    _add_benchmark_options(
        add_command("benchmark", "run the paper's experiments; on simulated data by default")
    )
    _add_fetch_options(
        add_command("fetch", "download SWAN-SF, SHARP keywords, sunspot reports or flares")
    )
    _add_train_options(add_command("train", "train a model and store it"))
    _add_predict_options(add_command("predict", "forecast for each region and for the full disc"))
    _add_hindcast_options(
        add_command("hindcast", "issue a model's forecasts for a past period, and verify them")
    )
    return parser


def _add_source_options(parser: ArgumentParser, *optional_sources: str) -> None:
    """Add the input options. ``optional_sources`` are those that only some commands have."""
    add_exclusive_option = parser.add_mutually_exclusive_group().add_argument
    add_exclusive_option(
        "--data",
        type=parse_path,
        metavar="DIR",
        help="a directory from fetch --sharp or --sunspots",
    )
    add_exclusive_option(
        "--keywords", **_FILE_LIST_SETTINGS, help="SHARP keywords as text, Parquet or spreadsheets"
    )
    if "swansf" in optional_sources:
        add_exclusive_option(
            "--swansf", metavar="PATH", help="SWAN-SF's archives, or a directory of them"
        )
    if "live" in optional_sources:
        add_exclusive_option(
            "--live", action="store_true", help="download the latest data that the models need"
        )
    if "simulated" in optional_sources:
        add_exclusive_option("--simulated", action="store_true", help="use simulated data")
    add_option = parser.add_argument
    add_option(
        "--sunspots",
        **_FILE_LIST_SETTINGS,
        help="NOAA's Solar Region Summaries: reports, directories, archives or tables",
    )
    add_option("--flares", **_FILE_LIST_SETTINGS, help="flare lists, or SWPC's daily reports")
    add_option(
        "--columns",
        type=parse_column_mapping,
        metavar="class=A,region=B",
        help="the flare list's columns for class, start, peak, end or region, if ambiguous",
    )
    add_option(
        "--harp-to-noaa", metavar="FILE", help="JSOC's map, unless the keywords have NOAA_ARS"
    )
    add_option("--flares-from", metavar="TIME", help="the start of the flare list's coverage")
    add_option("--flares-until", metavar="TIME", help="the end of the flare list's coverage")


def _add_training_data_options(parser: ArgumentParser) -> None:
    _add_source_options(parser, "swansf", "simulated")
    add_option = parser.add_argument
    add_option(
        "--disc", action="store_true", help="forecast the full disc, from flares and any sunspots"
    )
    add_option(
        "--channels",
        type=parse_names,
        metavar="A,B",
        help="the channels to use (default: five keywords, or all of the sunspots')",
    )
    add_option(
        "--history",
        action=BooleanOptionalAction,
        help="add flare history channels (default: on for sunspots, and for train with flares)",
    )
    add_option(
        "--window",
        metavar="DURATION",
        help="the window length (default: 12h; disc: 8D; sunspots: 8D, or 12D in a benchmark)",
    )
    add_option(
        "--lead",
        metavar="DURATION",
        help="from the window's end to the horizon (default: 0h; disc: 2h)",
    )
    add_option("--horizon", metavar="DURATION", help="the forecast horizon (default: 24h)")
    add_option("--flare-threshold", metavar="CLASS", help="the minimum flare class (default: M1.0)")
    add_option(
        "--goes-scale",
        choices=["legacy", "current"],
        type=str.lower,
        help="the scale of flare classes, which changed in December 2019 (default: current; "
        "but legacy for a benchmark on earlier data)",
    )


def _add_benchmark_options(parser: ArgumentParser) -> None:
    _add_training_data_options(parser)
    add_option = parser.add_argument
    add_option(
        "--out",
        type=parse_path,
        required=True,
        metavar="DIR",
        help="the output directory; an interrupted run resumes from it",
    )
    add_option(
        "--experiments",
        type=parse_integers,
        metavar="1,2,3,5",
        help="1: no augmentation, 2: replaced, 3: stacked, 4: flaring class only, "
        "5: last values and shuffled time (default: all but 4)",
    )
    add_option(
        "--models",
        type=parse_names,
        metavar="A,B",
        help=f"choices: {_MODEL_NAMES} (default: the paper's)",
    )
    add_option(
        "--augmenters",
        type=parse_names,
        metavar="A,B+C",
        help=f"choices: {_AUGMENTER_NAMES} (default: the first four); + chains them",
    )
    add_option(
        "--cv",
        choices=["paper", "leave-one-out", "chronological", "latest", "pairs", "regions"],
        help="the split (default: the paper's; latest for sunspots, the disc and data after 2019)",
    )
    add_option(
        "--threshold",
        type=parse_threshold,
        metavar="RULE",
        help="one operating point for all: tss, hss, pod=0.9 or a probability "
        "(default: each model's)",
    )
    add_option(
        "--figures", choices=["png", "pdf", "svg"], default="png", help="the format (default: png)"
    )
    add_option("--seeds", type=int, default=1, metavar="N", help="the number of seeds (default: 1)")
    add_option("--jobs", type=int, metavar="N", help="the number of worker processes")
    add_option("--dask", metavar="ADDRESS", help="run on this Dask scheduler")


def _add_fetch_options(parser: ArgumentParser) -> None:
    period: dict[str, Any] = {"nargs": 2, "metavar": ("START", "END")}
    add_exclusive_option = parser.add_mutually_exclusive_group().add_argument
    add_exclusive_option(
        "--sharp", **period, help="download SHARP keywords, flares and the HARP map, not SWAN-SF"
    )
    add_exclusive_option("--sunspots", **period, help="download NOAA's sunspot reports and flares")
    add_exclusive_option("--flares", **period, help="download only NOAA's flare list")
    add_option = parser.add_argument
    add_option(
        "--partitions",
        type=parse_integers,
        metavar="1,4",
        help="SWAN-SF partitions (default: all five, 5.7 GB)",
    )
    add_option(
        "--channels", type=parse_names, metavar="A,B", help="the keywords to download with --sharp"
    )
    add_option(
        "--out",
        type=parse_path,
        metavar="PATH",
        help="a directory (SWAN-SF's default: the cache), or FILE.csv for one table",
    )
    add_option(
        "--flare-source",
        choices=["swpc", "ncei"],
        type=str.lower,
        help="the flare list (default: that of the directory, or swpc)",
    )
    add_option(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="the timeout of each request (default: 120)",
    )
    add_option("--url", help="a mirror for all downloads")


def _add_train_options(parser: ArgumentParser) -> None:
    _add_training_data_options(parser)
    add_option = parser.add_argument
    add_option(
        "--out", type=parse_path, required=True, metavar="MODEL", help="the model file to write"
    )
    add_option(
        "--model",
        type=str.lower,
        metavar="NAME",
        help=f"choices: {_MODEL_NAMES} (default: ensemble; disc and sunspots: last-value)",
    )
    add_option(
        "--threshold",
        type=parse_threshold,
        metavar="RULE",
        help="tss, hss, pod=0.9 or a probability (default: by the class weights, which aim at TSS)",
    )
    add_option("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    add_option(
        "--folds",
        type=int,
        default=4,
        metavar="N",
        help="validation folds, for the expected skill and the full-disc calibration (default: 4)",
    )


def _add_forecast_source_options(parser: ArgumentParser, *optional_sources: str) -> None:
    _add_source_options(parser, *optional_sources)
    add_option = parser.add_argument
    add_option(
        "--max-age",
        metavar="DURATION",
        help="the age at which data is stale (default: 4h; sunspots: 24.5h; disc: 72h)",
    )
    add_option("--url", help="a mirror for downloads")


def _add_predict_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL [MODEL ...] [options]"  # first, or --flares would consume them
    parser.epilog = "The exit status is 3 if the data is too stale for a model's forecast."
    parser.add_argument(
        "model_paths", metavar="MODEL", nargs="+", help="files from sktime-flare train"
    )
    _add_forecast_source_options(parser, "swansf", "live")
    add_option = parser.add_argument
    add_option(
        "--at",
        metavar="TIME",
        help="the issue time (default: the data's end, or now if live; disc: the last 22:00 UTC)",
    )
    add_option(
        "--out",
        type=parse_path,
        metavar="FILE",
        help="also write a .csv, .tsv, .json, .parquet or .html file, or append to .jsonl",
    )


def _add_hindcast_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL [options]"
    parser.add_argument("model", metavar="MODEL", help="a file from sktime-flare train")
    _add_forecast_source_options(parser)
    add_option = parser.add_argument
    add_option("--start", metavar="TIME", help="the first issue time (default: the data's start)")
    add_option("--end", metavar="TIME", help="the last issue time (default: the data's end)")
    add_option(
        "--every",
        metavar="DURATION",
        help="the interval between forecasts (default: 1h; disc and sunspots: 24h)",
    )
    add_option(
        "--against",
        **_FILE_LIST_SETTINGS,
        help="reference forecasts for the disc or regions, or swpc to download SWPC's for the disc",
    )
    add_option(
        "--against-columns",
        type=parse_column_mapping,
        metavar="valid_from=A,probability=B",
        help="that file's columns for probability or percent, and time (of issue) or valid_from",
    )
    add_option("--out", type=parse_path, required=True, metavar="DIR", help="the output directory")
