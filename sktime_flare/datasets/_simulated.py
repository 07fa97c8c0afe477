"""Simulated active regions for examples and tests. Scores on them do not measure real skill."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sktime_flare._base.constraints import Seed, require_integer
from sktime_flare._base.seeding import resolve_seed
from sktime_flare.datasets._dataset import PARTITION_STARTS, FlareDataset
from sktime_flare.datasets.flares._arrays import ALL_TIME
from sktime_flare.datasets.flares._reading import read_flares
from sktime_flare.datasets.flares._scale import format_flare_class
from sktime_flare.datasets.sharp._load import load_sharp


class _ChannelModel(NamedTuple):
    """A log-linear model of a channel in a region's latent size and twist."""

    median: float
    size_slope: float
    twist_slope: float
    noise_std: float


_CHANNEL_MODELS = {
    "USFLUX": _ChannelModel(7e21, 1.1, 0.0, 0.01),
    "TOTUSJH": _ChannelModel(420.0, 1.1, 0.25, 0.02),
    "ABSNJZH": _ChannelModel(30.0, 0.9, 0.9, 0.2),
    "SAVNCPP": _ChannelModel(2e12, 0.8, 0.7, 0.25),
    "TOTPOT": _ChannelModel(5e22, 1.5, 0.4, 0.02),
    "TOTBSQ": _ChannelModel(5e9, 1.2, 0.2, 0.01),
    "TOTUSJZ": _ChannelModel(9e12, 1.05, 0.15, 0.02),
}
_CADENCE = np.timedelta64(12, "m")
_STEPS_PER_DAY = 120
_WINDOW_STEPS = 60
_HORIZON_STEPS = 120
_POSITIVE_RATE = 0.025
_LATENT_COLUMNS = ["step", "flare_rate", "is_observed"]
_REGION_COUNT = require_integer(5, 20_000)  # the maximum gives four times SWAN-SF's windows
_YEAR_COUNT = require_integer(1, 200)


def make_sharp_tables(
    n_regions: int = 200, *, random_state: Seed = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate a keyword table and a flare list, the inputs of ``load_sharp``.

    Regions are distributed evenly over the five partitions and last two to five days. The flare
    rate increases with a region's size and twist, and has a large random component. Rows are
    missing during calibrations and outages, as in real data. ``n_regions`` must be from 5 to
    20,000.

    Examples
    --------
    >>> keywords, flares = make_sharp_tables(10, random_state=0)
    >>> keywords.columns[:4].tolist()
    ['HARPNUM', 'T_REC', 'NOAA_ARS', 'USFLUX']
    """
    _REGION_COUNT.check("n_regions", n_regions)
    rng = np.random.default_rng(resolve_seed(random_state))
    keyword_tables, flare_tables = [], []
    harp_groups: list[Any] = np.array_split(np.arange(1, n_regions + 1), len(PARTITION_STARTS))
    for partition_start, harps in zip(PARTITION_STARTS, harp_groups, strict=True):
        start_steps = np.sort(rng.integers(60 * _STEPS_PER_DAY, size=len(harps)))
        start_times = partition_start + start_steps * _CADENCE
        regions = [
            _simulate_region(harp, start_time, rng)
            for harp, start_time in zip(harps, start_times, strict=True)
        ]
        records = pd.concat(regions, ignore_index=True)
        flare_tables.append(_simulate_flares(records, rng))
        keyword_tables.append(records[records["is_observed"]].drop(columns=_LATENT_COLUMNS))
    keywords = pd.concat(keyword_tables, ignore_index=True)
    flares = pd.concat(flare_tables).sort_values("peak_time", ignore_index=True)
    return keywords, flares


def make_flare_dataset(
    n_regions: int = 200, *, random_state: Seed = None, **options: Any
) -> FlareDataset:
    """Simulate a dataset with overlapping windows, gaps, realistic magnitudes and 2-3% positives.

    This applies ``load_sharp`` to the output of ``make_sharp_tables``.

    Parameters
    ----------
    n_regions : int, default=200
        The number of regions, from 5 to 20,000. A region yields about 70 windows.
    random_state : int or RandomState, optional
    **options
        Passed to ``load_sharp``, such as ``channels`` or ``history``.

    Examples
    --------
    >>> make_flare_dataset(20, random_state=0).X.shape[1:]
    (5, 60)
    """
    keywords, flares = make_sharp_tables(n_regions, random_state=random_state)
    # Declare full coverage, because a small simulation has too few flares to infer it from.
    flare_arrays = read_flares(flares)
    complete_flares: Any = replace(
        flare_arrays, complete_periods=[ALL_TIME], in_table=np.zeros_like(flare_arrays.in_table)
    )
    return replace(load_sharp(keywords, complete_flares, **options), name="simulated data")


def make_disc_flares(n_years: int = 4, *, random_state: Seed = None) -> pd.DataFrame:
    """Simulate a full-disc flare list that starts in 2000, the input of ``load_disc``.

    The activity level drifts over days, and increases both the rate and the peak flux of flares.
    ``n_years`` must be from 1 to 200.

    Examples
    --------
    >>> make_disc_flares(1, random_state=0).columns[:3].tolist()
    ['goes_class', 'start_time', 'peak_time']
    """
    _YEAR_COUNT.check("n_years", n_years)
    rng = np.random.default_rng(resolve_seed(random_state))
    n_hours = n_years * 365 * 24
    activity = _simulate_autoregression(0.13, 0.992, n_hours, rng)
    hourly_counts = rng.poisson(0.15 * np.exp(0.6 * activity))
    flare_hours = np.repeat(np.arange(n_hours), hourly_counts)
    flare_minutes = np.sort(60 * flare_hours + rng.integers(60, size=len(flare_hours)))
    peak_times = np.datetime64("2000-01-01", "s") + flare_minutes * np.timedelta64(60, "s")
    pareto_shapes = 1.4 * np.exp(-0.25 * activity[flare_hours])
    peak_fluxes = np.minimum(1 + rng.pareto(pareto_shapes), 2000)
    flare_classes = [format_flare_class(flux) for flux in peak_fluxes]
    return build_flare_table(flare_classes, peak_times, 10000 + flare_hours // 100)


def _simulate_autoregression(
    noise_std: float, coefficient: float, n_steps: int, rng: np.random.Generator
) -> np.ndarray:
    """Return an autoregressive series of order 1."""
    from scipy.signal import lfilter  # slow to import, and not needed to forecast

    return lfilter([noise_std], [1, -coefficient], rng.standard_normal(n_steps))


def _simulate_region(
    harp: int, start_time: np.datetime64, rng: np.random.Generator
) -> pd.DataFrame:
    """Return a region's keywords and latent columns at every step, including unobserved steps."""
    steps = np.arange(rng.integers(2 * _STEPS_PER_DAY, 5 * _STEPS_PER_DAY))
    times = start_time + steps * _CADENCE

    def simulate_drift(stationary_std: float) -> np.ndarray:
        return _simulate_autoregression(stationary_std * 0.07, 0.9975, len(steps), rng)

    size = rng.normal() + simulate_drift(0.4)
    twist = rng.normal(0, 0.6) + simulate_drift(0.5)
    channels = {}
    for name, model in _CHANNEL_MODELS.items():
        log_signal = model.size_slope * size + model.twist_slope * twist + simulate_drift(0.1)
        log_noise = rng.normal(0, model.noise_std, len(steps))
        channels[name] = model.median * np.exp(log_signal + log_noise)
    step_of_day = (times - times.astype("datetime64[D]")) // _CADENCE
    is_calibration = np.isin(step_of_day, [30, 90])  # 06:00 and 18:00
    is_outage = np.convolve(rng.random(len(steps)) < 0.002, np.ones(8), "same") > 0
    return pd.DataFrame(
        {
            "HARPNUM": harp,
            "T_REC": times,
            "NOAA_ARS": str(11000 + harp),
            **channels,
            "step": steps,
            "flare_rate": np.exp(3 * size + 1.5 * twist + rng.normal(0, 0.5)),
            "is_observed": ~(is_calibration | is_outage),
        }
    )


def _simulate_flares(records: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return the flare list for the ``records`` of one partition."""
    flare_rates = records["flare_rate"].to_numpy()
    major_rows = _sample_major_flare_rows(records["step"].to_numpy(), flare_rates, rng)
    minor_weights = flare_rates**0.4
    n_minor = len(records) // 150
    minor_rows = rng.choice(len(records), n_minor, p=minor_weights / minor_weights.sum())
    class_letters = [
        *rng.choice(["M", "X"], len(major_rows), p=[0.9, 0.1]),
        *rng.choice(["B", "C"], n_minor),
    ]
    flare_classes = [f"{letter}{9.9 ** rng.random() ** 2:.1f}" for letter in class_letters]
    peak_records = records.iloc[[*major_rows, *minor_rows]]
    noaa_numbers = 11000 + peak_records["HARPNUM"].to_numpy()
    return build_flare_table(flare_classes, peak_records["T_REC"].to_numpy(), noaa_numbers)


def _sample_major_flare_rows(
    steps: np.ndarray, flare_rates: np.ndarray, rng: np.random.Generator
) -> list[int]:
    """Sample the row indices of M and X flares until ``_POSITIVE_RATE`` of windows are positive."""
    is_window_end = steps >= _WINDOW_STEPS
    weights = flare_rates * (steps > _WINDOW_STEPS + 30)
    # Clip the weights, or the most active region would receive every flare.
    weights = np.minimum(weights, np.quantile(weights, 0.96))
    # Lower the target by about half of one flare's positives, since the last flare overshoots it.
    target_count = max(1, _POSITIVE_RATE * is_window_end.sum() - _HORIZON_STEPS / 3)
    # `rng.choice` would recompute this for each flare, which takes quadratic time in total.
    cumulative_weights = np.cumsum(weights / weights.sum())
    cumulative_weights /= cumulative_weights[-1]
    positive_rows: set[int] = set()
    flare_rows = []
    while len(positive_rows) < target_count:
        row = int(cumulative_weights.searchsorted(rng.random(), side="right"))
        flare_rows.append(row)
        preceding_rows = np.arange(row - min(steps[row], _HORIZON_STEPS), row)
        positive_rows.update(preceding_rows[is_window_end[preceding_rows]].tolist())
    return flare_rows


def build_flare_table(
    flare_classes: list[str], peak_times: np.ndarray, noaa_numbers: np.ndarray
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "goes_class": flare_classes,
            "start_time": peak_times - _CADENCE,
            "peak_time": peak_times,
            "end_time": peak_times + _CADENCE,
            "noaa_active_region": noaa_numbers,
        }
    )
