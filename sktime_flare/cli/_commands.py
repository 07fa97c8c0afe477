"""The commands. Each imports only what it needs, because imports dominate a short run."""

import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from sktime_flare import datasets
from sktime_flare._base.seeding import seed_estimators
from sktime_flare._model_registry import build_model
from sktime_flare._reporting.templates import SCORE_LABELS, format_interval
from sktime_flare._utils.table_formats import TABLE_EXTENSIONS, check_extension, write_table
from sktime_flare.cli._inputs import (
    FLARE_LIST_OPTIONS,
    SOURCE_OPTIONS,
    check_output_file,
    expand_data_directory,
    expand_training_directory,
    load_training_data,
    reject_options,
    select_options,
)
from sktime_flare.datasets._dataset import SHARP_CHANNELS
from sktime_flare.datasets._replacement import check_no_rows_lost

STALE_STATUS = 3
# By option of `fetch`, the functions that download one table and a directory.
_DOWNLOADERS: dict[str, tuple[Any, Any]] = {
    "sharp": (datasets.fetch_sharp, datasets.download_sharp),
    "sunspots": (datasets.fetch_sunspots, datasets.download_sunspots),
    "flares": (datasets.fetch_flares, None),
}


def run_benchmark(options: Namespace) -> int:
    from sktime_flare.benchmarking import compare, paper_study, write_report
    from sktime_flare.benchmarking._report.text_summary import summarise_results
    from sktime_flare.model_selection import RegionKFold

    models = paper_study(**select_options(options, "models", "augmenters", "experiments"))
    expand_training_directory(options)
    if options.sunspots and not options.disc:
        options.window = options.window or "12D"  # the paper's Encoder needs 12 steps
    data = load_training_data(options)
    options.out.mkdir(parents=True, exist_ok=True)
    results = compare(
        models,
        data,
        cv=RegionKFold() if options.cv == "regions" else options.cv,
        seeds=options.seeds,
        threshold=options.threshold,
        store=options.out,
        n_jobs=options.jobs,
        dask=options.dask,
        verbose=True,
    )
    report_path = write_report(results, options.out, options.figures)
    summary = summarise_results(results)
    print(results, "", *summary, "", f"The full report is {report_path}.", sep="\n")
    for failure in results.failures.itertuples():
        print(f"Failed: {failure.model} ({failure.condition}): {failure.error}", file=sys.stderr)
    return int(len(results.failures) > 0)


def run_fetch(options: Namespace) -> None:
    output_path = options.out
    params = select_options(options, "channels", "partitions", "url", "timeout", "flare_source")
    if not options.sharp:
        reject_options(options, "without --sharp", "channels")
    periods = select_options(options, *_DOWNLOADERS)
    if not periods:
        reject_options(options, "for SWAN-SF", "timeout", "flare_source")
        print(*datasets.download_swansf(folder=output_path, **params), sep="\n")
        return
    ((name, (start, end)),) = periods.items()
    fetch_table, download_directory = _DOWNLOADERS[name]
    reject_options(options, f"with --{name}", "partitions")
    if output_path is None:
        raise ValueError("--out is required: a directory for --sharp or --sunspots, or a CSV file.")
    is_file = output_path.exists() or output_path.suffix.lower() in TABLE_EXTENSIONS
    if download_directory and (output_path.is_dir() or not is_file):
        print(*download_directory(start, end, output_path, **params), sep="\n")
        return
    if output_path.is_dir():
        raise ValueError(f"--out must be a file for --flares, got the directory {output_path}.")
    if not options.flares:
        reject_options(options, "for a file without flares", "flare_source")
    check_extension(output_path, "--out")
    table = fetch_table(start, end, **params)
    check_no_rows_lost(output_path, table, start, end)
    write_table(table, output_path)
    print(f"Wrote {len(table):,} rows to {output_path}.")


def run_train(options: Namespace) -> None:
    from sktime_flare.forecasting import Forecaster

    if not select_options(options, "swansf", "keywords", "sunspots", "data", "disc", "simulated"):
        raise ValueError(
            "Training data is required: pass --data, --keywords, --sunspots, --swansf, --disc or "
            "--simulated."
        )
    expand_training_directory(options)
    check_output_file(options)
    is_daily = options.disc or options.sunspots
    model_name = options.model or ("last-value" if is_daily else "ensemble")
    model = seed_estimators(build_model(model_name), options.seed)
    model.set_params(threshold=options.threshold)._check_parameters()
    if not is_daily:
        options.channels = options.channels or SHARP_CHANNELS  # those that JSOC serves live
    options.goes_scale = options.goes_scale or "current"  # so that M1.0 is what NOAA reports today
    if options.history is None and options.keywords and not options.disc:
        options.history = True  # without it, the full-disc probability is worse than persistence
    data = load_training_data(options)
    forecaster = Forecaster.train(model, data, n_folds=options.folds)
    forecaster.save(options.out)
    if forecaster.expected_skill:
        print(f"Expected skill on held-out {data.unit}s, with 95% confidence intervals:")
    elif options.folds > 1:
        print(f"The expected skill is unknown, because too few {data.unit}s could be held out.")
    for score, (value, low, high) in forecaster.expected_skill.items():
        print(f"  {SCORE_LABELS[score]:<18}{value:5.2f} ({format_interval(low, high)})")
    print(f"Wrote the {model_name} model, trained on {forecaster.trained_on}, to {options.out}.")


def run_predict(options: Namespace) -> int:
    from sktime_flare.forecasting import Forecaster, forecast_all
    from sktime_flare.forecasting._export import FORECAST_EXTENSIONS

    if options.out and not options.out.is_dir():
        check_extension(options.out, "--out", FORECAST_EXTENSIONS)
    forecasters = {path: Forecaster.load(path) for path in options.model_paths}
    rules = [forecaster.rule for forecaster in forecasters.values()]
    expand_data_directory(options, rules)
    check_output_file(options, *options.model_paths)
    params = select_options(options, *SOURCE_OPTIONS, "at", "max_age", "url", "live")
    if options.swansf:
        unused = (*FLARE_LIST_OPTIONS, "sunspots", "at", "max_age", "url")
        reject_options(options, "with --swansf", *unused)
        if any(rule.history or rule.disc for rule in rules):
            raise ValueError(
                "This model uses flare history, which --swansf lacks. Use --keywords and "
                "--flares, or a model from train --no-history."
            )
        channels = list(
            dict.fromkeys(name for item in forecasters.values() for name in item.channels)
        )
        data = datasets.load_swansf(
            options.swansf, channels=channels, harp_to_noaa=options.harp_to_noaa
        )
        params = {"dataset": data}
    elif options.live:
        condition = "with --live: it maps definitive HARPs, and live HARPs have other numbers"
        reject_options(options, condition, "harp_to_noaa")
        reject_options(options, "with --live, which downloads them", "sunspots")
    forecast_set = forecast_all(forecasters, **params)
    output = forecast_set if len(forecasters) > 1 else next(iter(forecast_set.forecasts.values()))
    print(output)
    if options.out:
        output.write(options.out)
    if forecast_set.is_stale:
        return STALE_STATUS
    return 2 if forecast_set.errors else 0


def run_hindcast(options: Namespace) -> None:
    from sktime_flare.forecasting import Forecaster

    forecaster = Forecaster.load(options.model)
    expand_data_directory(options, [forecaster.rule])
    if options.out.exists() and not options.out.is_dir():
        raise ValueError(f"--out must be a directory, got the file {options.out}.")
    names = (
        *SOURCE_OPTIONS,
        "start",
        "end",
        "every",
        "against",
        "against_columns",
        "max_age",
        "url",
    )
    if options.against and len(options.against) == 1:
        (options.against,) = options.against
    hindcast = forecaster.hindcast(**select_options(options, *names))
    report_path = hindcast.write_report(options.out)
    print(hindcast, "", f"The full report is {report_path}.", sep="\n")


COMMANDS: dict[str, Callable[[Namespace], int | None]] = {
    "benchmark": run_benchmark,
    "fetch": run_fetch,
    "train": run_train,
    "predict": run_predict,
    "hindcast": run_hindcast,
}
