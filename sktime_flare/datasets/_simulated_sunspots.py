"""Simulated sunspot reports for examples and tests. Scores on them do not measure real skill."""

import numpy as np
import pandas as pd

from sktime_flare._base.constraints import Seed, require_integer
from sktime_flare._base.seeding import resolve_seed
from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.datasets._simulated import build_flare_table
from sktime_flare.datasets.flares._scale import format_flare_class
from sktime_flare.datasets.sunspots._rows import ISSUE_DELAY

_YEAR_COUNT = require_integer(1, 25)  # later region numbers would be ambiguous in four digits
_FIRST_DATE = np.datetime64("2010-01-01", "s")
_FIRST_REGION = 11_000
_REGIONS_PER_YEAR = 230
_TRANSIT_DAYS = 14
_DEGREES_PER_DAY = 13.2


def make_sunspot_tables(
    n_years: int = 4, *, random_state: Seed = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate sunspot reports and a flare list from 2010, the inputs of ``load_sunspots``.

    Regions emerge at any longitude, grow, decay and rotate out of view. Their flares become more
    frequent and stronger with size and with a complexity that the reports show only in part.
    ``n_years`` must be from 1 to 25.

    Examples
    --------
    >>> reports, flares = make_sunspot_tables(1, random_state=0)
    >>> reports.columns[:4].tolist()
    ['date', 'issued', 'region', 'location']
    """
    _YEAR_COUNT.check("n_years", n_years)
    rng = np.random.default_rng(resolve_seed(random_state))
    day_count = 365 * n_years
    states = _simulate_states(_REGIONS_PER_YEAR * n_years, day_count, rng)
    dates = _FIRST_DATE + DAY * np.arange(day_count)
    reports = pd.DataFrame({"date": dates, "issued": dates + ISSUE_DELAY})
    reports = reports.merge(_observe_states(states, rng), how="left", on="date")
    return reports, _simulate_flares(states, rng)


def _simulate_states(region_count: int, day_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return the position, size and complexity of each region on each day that it is visible."""
    ages = np.arange(_TRANSIT_DAYS)
    shape = (region_count, 1)
    days = np.sort(rng.integers(-_TRANSIT_DAYS, day_count, shape), axis=0) + ages
    longitudes = np.maximum(rng.uniform(-180, 60, shape), -85) + _DEGREES_PER_DAY * ages
    decay = ((ages - rng.uniform(0, 6, shape)) / 6) ** 2
    drifts = rng.normal(0, 0.2, (2, region_count, _TRANSIT_DAYS)).cumsum(axis=2)
    sizes = rng.normal(0, 0.9, shape) - decay + drifts[0]
    states = pd.DataFrame(
        {
            "date": (_FIRST_DATE + DAY * days).ravel(),
            "region": np.repeat(_FIRST_REGION + np.arange(region_count), _TRANSIT_DAYS),
            "latitude": np.repeat(rng.integers(-30, 31, region_count), _TRANSIT_DAYS),
            "longitude": longitudes.round().astype(int).ravel(),
            "size": sizes.clip(max=3).ravel(),
            "complexity": (0.6 * sizes + rng.normal(0, 0.6, shape) + drifts[1]).ravel(),
        }
    )
    is_visible = (days >= 0) & (days < day_count) & (longitudes < 90) & (sizes > -2.5)
    return states[is_visible.ravel()]


def _observe_states(states: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return the columns of a report, each a noisy function of the state."""

    def add_noise(name: str) -> np.ndarray:
        return states[name].to_numpy() + rng.normal(0, 0.3, len(states))

    def assign_classes(name: str, labels: list[str], bounds: list[float]) -> np.ndarray:
        return np.array(labels)[np.digitize(add_noise(name), bounds)]

    days = (states["date"].to_numpy() - _FIRST_DATE) / DAY
    locations = [
        f"{'NS'[latitude < 0]}{abs(latitude):02}{'WE'[longitude < 0]}{abs(longitude):02}"
        for latitude, longitude in states[["latitude", "longitude"]].to_numpy().tolist()
    ]
    hale_classes = ["Alpha", "Beta", "Beta-Gamma", "Beta-Gamma-Delta"]
    return states[["date", "region"]].assign(
        location=locations,
        carrington_longitude=(states["longitude"] - _DEGREES_PER_DAY * days).round() % 360,
        area=(100 * np.exp(add_noise("size"))).round(-1),
        mcintosh=assign_classes("size", list("BCDEF"), [-1.2, -0.3, 0.8, 1.6])
        + assign_classes("size", list("rsak"), [-1.5, -0.3, 1])
        + assign_classes("complexity", list("oic"), [0.5, 1.4]),
        extent=np.ceil(6 * np.exp(0.5 * add_noise("size"))),
        spots=np.ceil(6 * np.exp(0.9 * add_noise("size"))),
        hale=assign_classes("complexity", hale_classes, [-1, 0.8, 1.6]),
    )


def _simulate_flares(states: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    activity = (0.4 * states["size"] + 0.9 * states["complexity"]).to_numpy().clip(max=3)
    rows = np.repeat(np.arange(len(states)), rng.poisson(0.45 * np.exp(activity)))
    minutes = rng.integers(1, 24 * 60, len(rows)).astype("timedelta64[m]")
    fluxes = np.minimum(1 + rng.pareto(1.2 * np.exp(-0.1 * activity[rows])), 2000)
    flares = build_flare_table(
        list(map(format_flare_class, fluxes)),
        states["date"].to_numpy()[rows] + minutes,
        states["region"].to_numpy()[rows],
    )
    # Two flares in one minute would count as duplicates.
    flares = flares.drop_duplicates("peak_time").sort_values("peak_time", ignore_index=True)
    return flares.assign(goes_scale="legacy")
