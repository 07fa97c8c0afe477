"""Download the inputs of live forecasts, once for any number of models."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sktime_flare._utils.datetime_utils import DAY, format_time
from sktime_flare.datasets import fetch_sunspots, sharp
from sktime_flare.datasets.flares import fetch_recent_flares
from sktime_flare.exceptions import StaleDataError
from sktime_flare.forecasting._config import ForecastConfig
from sktime_flare.forecasting._disc_probability import get_background_start
from sktime_flare.forecasting._sources import SourceInputs, select_source_class


def fetch_live_inputs(
    configs: Sequence[ForecastConfig],
    times: Sequence[np.datetime64],
    inputs: SourceInputs,
    url: str | None,
) -> SourceInputs:
    """Return ``inputs`` with the data that each model needs at its issue time.

    A flare list in ``inputs`` replaces the download of flares. A failed download raises its error
    only for the models that read it.
    """
    if inputs.harp_to_noaa is not None:
        raise ValueError(
            "`harp_to_noaa` cannot be used in a live forecast: it maps definitive HARPs, which "
            "are numbered differently. Near-real-time keywords include their NOAA numbers."
        )
    if inputs.keywords is not None or inputs.sunspots is not None:
        raise ValueError("`keywords` and `sunspots` cannot be used in a live forecast.")
    requests, channels, history_starts = [], [], []
    for config, time in zip(configs, times, strict=True):
        source_class = select_source_class(config.rule)
        request = source_class.build_live_request(config, time)
        channels += source_class.get_keyword_channels(config)
        requests.append(request)
        if source_class.uses_flare_history(config.rule):
            history_starts.append(request.history_start)
            if config.disc_calibration is not None:
                history_starts.append(get_background_start(time))

    end = max(times)
    keyword_starts = [request.keywords_start for request in requests if request.keywords_start]
    report_starts = [request.reports_start for request in requests if request.reports_start]
    downloads: dict[str, Callable[[], dict[str, Any]]] = {}
    if keyword_starts:
        downloads["keywords"] = partial(_fetch_keywords, channels, min(keyword_starts), end, url)
    if report_starts:
        downloads["sunspots"] = partial(_fetch_reports, min(report_starts), end, url)
    if history_starts and inputs.flares is None:
        downloads["flares"] = partial(_fetch_flares, inputs, min(history_starts), end, url)
    arguments: dict[str, Any] = {"download_errors": {}}
    for name, download in downloads.items():
        try:
            arguments |= download()
        except (ValueError, OSError) as error:
            arguments["download_errors"][name] = error
    return replace(inputs, **arguments)


def _fetch_keywords(
    channels: list[str], start: np.datetime64, end: np.datetime64, url: str | None
) -> dict[str, Any]:
    return {"keywords": sharp.fetch_live_keywords(list(dict.fromkeys(channels)), start, end, url)}


def _fetch_reports(start: np.datetime64, end: np.datetime64, url: str | None) -> dict[str, Any]:
    return {"sunspots": fetch_sunspots(start, end + DAY, progress=False, url=url)}


def _fetch_flares(
    inputs: SourceInputs, start: np.datetime64, end: np.datetime64, url: str | None
) -> dict[str, Any]:
    flares, coverage_end = fetch_recent_flares(start, end, url)
    if coverage_end < end and inputs.flares_until is None:
        raise StaleDataError(
            f"NOAA's flare list ends at {format_time(flares['peak_time'].max())} after high "
            "activity, so the feed has probably stalled. Retry later, or pass `flares_until` if "
            "there has been no flare since."
        )
    return {
        "flares": flares,
        "flares_from": inputs.flares_from or start,
        "flares_until": inputs.flares_until or end,
    }
