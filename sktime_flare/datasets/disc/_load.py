"""Build labelled daily windows of the full disc from a flare list."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY, Period, to_seconds
from sktime_flare.datasets._dataset import FlareDataset, assign_balanced_partitions, format_years
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.disc._activity import (
    DISC_CHANNELS,
    build_disc_windows,
    get_history_start,
    get_rotation_numbers,
)
from sktime_flare.datasets.disc._coverage import find_label_errors
from sktime_flare.datasets.disc._sunspot_channels import SUNSPOT_CHANNELS, find_report_gaps
from sktime_flare.datasets.flares._catalog import FlareCatalog
from sktime_flare.datasets.flares._reading import FlareSource
from sktime_flare.datasets.flares._scale import SCALE, Scale, check_flare_threshold
from sktime_flare.datasets.sunspots import SunspotCatalog, SunspotSource
from sktime_flare.exceptions import DataQualityWarning

_CADENCE_SECONDS = 6 * 3600


def load_disc(
    flares: FlareSource,
    at: str = "22:00",
    lead: Any = "2h",
    *,
    sunspots: SunspotSource | None = None,
    horizon: Any = "24h",
    window: Any = "8D",
    flare_threshold: str = "M1.0",
    goes_scale: Scale | None = None,
    flares_from: Any = None,
    flares_until: Any = None,
    columns: Mapping[str, str] | None = None,
) -> FlareDataset:
    """Build one window per day from a flare list, to forecast flares on the full disc.

    Flares at the limb and flares without a region are included. The defaults match SWPC's
    forecasts, which are issued at 22:00 UTC for the next UTC day. A window uses only flares that
    have ended by then. Days that the list does not cover are dropped, as in ``load_sharp``.

    Parameters
    ----------
    flares : path, DataFrame or a list of them
        Any source that ``load_flares`` reads, with all flares of class C and above.
    at : str, default="22:00"
        The time of day, in UTC, at which each window ends.
    lead : str or timedelta, default="2h"
        The time from ``at`` to the start of the horizon. SWPC's days 2 and 3 are ``"26h"`` and
        ``"50h"``.
    sunspots : path, DataFrame or a list of them, optional
        The reports of ``load_sunspots``, which add three channels: the regions in view, those
        about to rotate out, and those due to return. A step uses only reports issued by then.
    horizon : str or timedelta, default="24h"
    window : str or timedelta, default="8D"
        Its steps are 6 hours apart, and each sums the flares of the preceding 27 days.
    flare_threshold : str, default="M1.0"
        The minimum class that makes a day positive.
    goes_scale : {"legacy", "current"}, optional
        The scale of the labels. By default legacy if the list has the classes as issued and ends
        before December 2019, and otherwise current.
    flares_from, flares_until, columns : optional
        As in ``load_sharp``.

    Returns
    -------
    FlareDataset
        Its groups are Bartels rotations of 27 days, and ``meta["end"]`` is the issue time. Its
        five partitions are intervals of complete rotations with similar numbers of positive days.

    Examples
    --------
    >>> from sktime_flare.datasets import make_disc_flares
    >>> load_disc(make_disc_flares(random_state=0)).X.shape[1:]
    (6, 32)
    """
    SCALE.check("goes_scale", goes_scale)
    rule = WindowRule(
        cadence_seconds=_CADENCE_SECONDS,
        n_steps=max(1, round(to_seconds(window, "window") / _CADENCE_SECONDS)),
        horizon_seconds=to_seconds(horizon, "horizon"),
        flare_threshold=check_flare_threshold(flare_threshold),
        lead_seconds=to_seconds(lead, "lead", minimum=0),
        disc=True,
        sunspots=sunspots is not None,
    )
    time_of_day = _parse_time_of_day(at)
    catalog = FlareCatalog(flares, columns, flares_from, flares_until)
    rule = replace(rule, goes_scale=goes_scale or catalog.flares.infer_scale(catalog.period[1]))
    issue_times = _list_issue_times(catalog.period, time_of_day, rule)
    reasons = find_label_errors(catalog, issue_times, rule, with_history=True)
    notes = catalog.describe_dropped_windows(reasons)
    issue_times = issue_times[reasons == ""]
    reports = None if sunspots is None else SunspotCatalog(sunspots)
    if reports is not None:
        issue_times, report_notes = _select_times_with_reports(issue_times, reports)
        notes += report_notes
    if notes:
        warnings.warn(" ".join(notes), DataQualityWarning, stacklevel=2)
    rule = replace(rule, complete_from=catalog.estimate_complete_class(issue_times))

    labels = catalog.compute_labels(issue_times, rule, None)
    y = labels.pop("y").astype(int)
    rotations = get_rotation_numbers(issue_times)
    meta = pd.DataFrame(
        {
            "region": rotations,
            "partition": assign_balanced_partitions(rotations, y),
            "start": (issue_times - rule.span).astype("datetime64[us]"),
            "end": issue_times.astype("datetime64[us]"),
            **labels,
        }
    )
    return FlareDataset(
        X=build_disc_windows(catalog, issue_times, rule, reports),
        y=y,
        channels=DISC_CHANNELS + (SUNSPOT_CHANNELS if rule.sunspots else []),
        groups=rotations,
        meta=meta,
        name=f"full disc {'with sunspots ' if rule.sunspots else ''}{format_years(issue_times)}",
        rule=rule,
        notes=notes,
    )


def _select_times_with_reports(
    times: np.ndarray, reports: SunspotCatalog
) -> tuple[np.ndarray, list[str]]:
    """Return the issue times that have their sunspot reports, and notes."""
    has_reports = np.isnat(find_report_gaps(reports, times))
    requirement = "a sunspot report from the last 3 days, and one from 13 days earlier"
    if not has_reports.any():
        raise ValueError(
            f"A window needs {requirement}, but none from {times[0]} to {times[-1]} has them. The "
            f"reports are from {reports.dates[0]} to {reports.dates[-1]}."
        )
    notes = list(reports.notes)
    if not has_reports.all():
        notes.append(f"Dropped {(~has_reports).sum():,} windows, because each needs {requirement}.")
    return times[has_reports], notes


def _parse_time_of_day(at: Any) -> np.timedelta64:
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(at))
    if match is None:
        raise ValueError(f"at must be a time of day in UTC like '22:00', got {at!r}.")
    return np.timedelta64(3600 * int(match[1]) + 60 * int(match[2]), "s")


def _list_issue_times(period: Period, time_of_day: np.timedelta64, rule: WindowRule) -> np.ndarray:
    """Return the daily issue times whose history and horizon are within ``period``."""
    start, end = period
    days = np.arange(start.astype("datetime64[D]"), end.astype("datetime64[D]") + DAY, DAY)
    times = days + time_of_day
    has_history = get_history_start(times, rule) >= start
    has_horizon = times + rule.lead + rule.horizon <= end
    times = times[has_history & has_horizon]
    if not len(times):
        required_duration = start - get_history_start(start, rule) + rule.lead + rule.horizon
        raise ValueError(
            f"The flare list covers only {start} to {end}, but one window with its history and "
            f"horizon requires {required_duration / DAY:.0f} days."
        )
    return times
