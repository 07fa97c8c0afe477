"""Validate the options that name input data, and load that data."""

import warnings
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sktime_flare import datasets
from sktime_flare.cli._messages import format_option
from sktime_flare.datasets._download_directory import DOWNLOAD_FILENAMES

FLARE_LIST_OPTIONS = ("flares", "flares_from", "flares_until", "columns")
SOURCE_OPTIONS = ("keywords", "harp_to_noaa", "sunspots", *FLARE_LIST_OPTIONS)
_WINDOW_RULE_OPTIONS = ("horizon", "window", "lead", "flare_threshold")
# About ten flaring regions in a test partition, with few windows for each region.
_SIMULATION_PARAMS: dict[str, Any] = {"n_regions": 600, "stride": "4h", "random_state": 0}


def select_options(options: Namespace, *names: str) -> dict[str, Any]:
    """Return those of the options ``names`` that the user provided."""
    return {name: getattr(options, name) for name in names if getattr(options, name, None)}


def reject_options(options: Namespace, condition: str, *names: str) -> None:
    for name in select_options(options, *names):
        raise ValueError(f"{format_option(name)} cannot be used {condition}.")


def expand_data_directory(options: Namespace, rules: Sequence[datasets.WindowRule]) -> None:
    """Set each omitted source option that ``rules`` need to its file in ``--data``."""
    if options.data is None:
        return
    if not options.data.is_dir():
        raise ValueError(f"--data must be a directory from fetch, got {options.data}.")
    uses_keywords = any(not (rule.disc or rule.sunspots) for rule in rules)
    names = ["keywords", "harp_to_noaa"] if uses_keywords else []
    if any(rule.sunspots for rule in rules):
        names.append("sunspots")
    for name in (*names, "flares"):
        if getattr(options, name):
            continue
        path = options.data / DOWNLOAD_FILENAMES[name]
        if path.exists():
            setattr(options, name, path if name == "harp_to_noaa" else [path])
        elif name != "harp_to_noaa":
            fetch_option = "--sunspots" if "sunspots" in (name, *names[:1]) else "--sharp"
            raise ValueError(
                f"--data {options.data} has no {path.name}. Run fetch {fetch_option}, or pass "
                f"{format_option(name)}."
            )


def expand_training_directory(options: Namespace) -> None:
    """Expand ``--data`` for training. Of both kinds of regions, the default is the keywords."""
    if options.data is None:
        return
    has_keywords, has_sunspots = (
        (options.data / DOWNLOAD_FILENAMES[name]).exists() for name in ("keywords", "sunspots")
    )
    uses_sunspots = bool(options.sunspots) or (has_sunspots and (options.disc or not has_keywords))
    expand_data_directory(options, [datasets.WindowRule(disc=options.disc, sunspots=uses_sunspots)])


def load_training_data(options: Namespace) -> datasets.FlareDataset:
    params = select_options(options, "channels", "history", "goes_scale", *_WINDOW_RULE_OPTIONS)
    if options.disc:
        unused = ("swansf", "keywords", "simulated", "harp_to_noaa", "channels", "history")
        reject_options(options, "with --disc, which uses only flares and sunspots", *unused)
        if options.history is False:
            raise ValueError("--no-history cannot be used with --disc, which always uses history.")
        if not options.flares:
            raise ValueError("--disc requires --flares or --data.")
        data = datasets.load_disc(
            **select_options(options, "sunspots", *FLARE_LIST_OPTIONS), **params
        )
    elif options.sunspots:
        reject_options(
            options, "with --sunspots", "swansf", "keywords", "simulated", "harp_to_noaa"
        )
        if not options.flares:
            raise ValueError("--sunspots requires --flares, which provides the labels.")
        params |= select_options(options, *FLARE_LIST_OPTIONS)
        params["history"] = options.history is not False
        data = _load_regions(partial(datasets.load_sunspots, options.sunspots), params)
    elif options.swansf:
        reject_options(
            options, "with --swansf", *FLARE_LIST_OPTIONS, *_WINDOW_RULE_OPTIONS, "history"
        )
        params |= select_options(options, "harp_to_noaa")
        data = datasets.load_swansf(options.swansf, **params)
    elif options.keywords:
        if not options.flares:
            raise ValueError("--keywords requires --flares, which provides the labels.")
        data = _load_regions(datasets.load_sharp, select_options(options, *SOURCE_OPTIONS) | params)
    else:
        reject_options(options, "without --keywords, --sunspots or --disc", *SOURCE_OPTIONS)
        print("The data is simulated, so the results do not describe the Sun.")
        data = datasets.make_flare_dataset(**_SIMULATION_PARAMS, **params)
    print(data, flush=True)
    return data


def _load_regions(
    load: Callable[..., datasets.FlareDataset], params: dict[str, Any]
) -> datasets.FlareDataset:
    """Call ``load``, and name --no-history in an error that this option would avoid."""
    try:
        return load(**params)
    except ValueError as error:
        if not params.get("history"):
            raise
        with warnings.catch_warnings(action="ignore"):
            load(**params | {"history": False})  # raises any unrelated error
        raise ValueError(
            f"The flare list cannot provide flare history. {error} To train without it, "
            "pass --no-history."
        ) from error


def check_output_file(options: Namespace, *other_inputs: Any) -> None:
    """Reject an ``--out`` file that is an input, or is inside an input directory."""
    if options.out is None:
        return
    if options.out.is_dir():
        raise ValueError(f"--out must be a file, got the directory {options.out}.")
    if not options.out.exists():
        return
    sources = [
        *other_inputs,
        *select_options(options, "swansf", "harp_to_noaa").values(),
        *(options.keywords or []),
        *(options.sunspots or []),
        *(options.flares or []),
    ]
    input_paths = [Path(source).expanduser().resolve() for source in sources]
    if options.data:
        input_paths += [options.data.resolve() / name for name in DOWNLOAD_FILENAMES.values()]
    # If --out is a symbolic link, both the link and its target count.
    output_paths = (options.out.resolve(), options.out.parent.resolve() / options.out.name)
    if any(output.is_relative_to(path) for output in output_paths for path in input_paths):
        raise ValueError(f"--out would overwrite the input {options.out}.")
