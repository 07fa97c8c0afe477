"""Find the periods in which a flare list lacks required regions, classes or magnitudes."""

from collections.abc import Iterator

import numpy as np

from sktime_flare._utils.datetime_utils import DAY, Period, format_time
from sktime_flare.datasets.flares import _size_distribution
from sktime_flare.datasets.flares._arrays import ALL_TIME, MIN_FLARES, CoverageGap, FlareArrays
from sktime_flare.datasets.flares._scale import (
    C_FLUX,
    M_FLUX,
    X_FLUX,
    Scale,
    floor_to_class_letter,
    format_flare_class,
    rescale_flux,
)

# In consecutive flares. A region behind the limb, or a burst of activity, causes shorter runs.
_MIN_RUN_WITHOUT_REGION = 15
_MIN_FLARES_FOR_TRUNCATION = 300  # of one class letter; about 10% should reach the next letter


def find_periods_without_regions(flares: FlareArrays, min_flux: float) -> list[CoverageGap]:
    """Return the periods in which too many flares lack a NOAA region.

    The limit is stricter for M and X flares than for weaker flares of at least ``min_flux``.
    """
    has_time = ~np.isnat(flares.peak)
    lacks_region = flares.noaa == 0
    gaps = []

    is_major = (flares.flux >= M_FLUX) & has_time
    remaining_mask = is_major.copy()
    for (start, end), year_mask in _iter_years(flares, is_major):
        n_without_region, n_flares = lacks_region[year_mask].sum(), year_mask.sum()
        if 5 * n_without_region > n_flares:
            reason = (
                f"{n_without_region} of the {n_flares} M and X flares of {_format_year(start)} "
                "have no NOAA region; SWPC's event reports are more complete"
            )
            gaps.append(CoverageGap(start, end, reason))
            remaining_mask &= ~year_mask

    n_without_region, n_flares = lacks_region[remaining_mask].sum(), remaining_mask.sum()
    if 2 * n_without_region > n_flares:
        reason = (
            f"{n_without_region} of {n_flares} M and X flares have no NOAA region; use a list "
            "with regions, such as SWPC's"
        )
        gaps.append(CoverageGap(*ALL_TIME, reason))
    for start, end in _iter_runs(flares, remaining_mask, lacks_region, _MIN_RUN_WITHOUT_REGION):
        reason = f"no M or X flare has a region in an interval from {format_time(start)}"
        gaps.append(CoverageGap(start, end, reason))

    is_minor = (flares.flux >= min_flux) & (flares.flux < M_FLUX) & has_time
    for (start, end), year_mask in _iter_years(flares, is_minor):
        if lacks_region[year_mask].mean() > 0.5:
            reason = (
                f"most flares of at least {format_flare_class(min_flux)} have no region in "
                f"{_format_year(start)}"
            )
            gaps.append(CoverageGap(start, end, reason))
    return gaps


def find_class_gaps(
    flares: FlareArrays, min_flux: float, scale: Scale, *, for_history: bool
) -> list[CoverageGap]:
    """Return the periods in which tables omit flares of at least ``min_flux``, or magnitudes."""
    table_mask = _get_table_mask(flares)
    if not table_mask.any():
        return []
    requirement = describe_requirement(min_flux, scale, for_history=for_history)
    legacy_flux = rescale_flux(min_flux, scale == "current", "legacy").item()
    if scale == "current" and not flares.is_current[table_mask].all():
        requirement += (
            f", which is {format_flare_class(legacy_flux)} as listed (goes_scale='legacy' retains "
            "the listed classes)"
        )

    gaps = []
    for (start, end), flare_mask in [(ALL_TIME, table_mask), *_iter_years(flares, table_mask)]:
        if _get_letter_limit(flares, flare_mask) > legacy_flux:
            weakest_class = flares.goes_class[flare_mask][flares.flux[flare_mask].argmin()]
            reason = describe_weakest_class(weakest_class, requirement)
        elif _lacks_magnitudes(flares, flare_mask, legacy_flux, for_history):
            reason = describe_missing_magnitudes(requirement)
        else:
            continue
        if start != ALL_TIME[0]:
            reason = f"in {_format_year(start)}, {reason}"
        gaps.append(CoverageGap(start, end, reason))

    for (start, end), limit in _iter_incomplete_periods(flares, legacy_flux):
        reason = describe_limit(limit, requirement)
        if start != ALL_TIME[0]:
            reason = f"in an interval from {format_time(start)}, {reason}"
        gaps.append(CoverageGap(start, end, reason))

    flux = flares.flux[table_mask]
    letter_flux = floor_to_class_letter(flux.max())
    n_flares = (flux >= letter_flux).sum()
    if letter_flux < X_FLUX and is_truncated_below(10 * letter_flux, flux.max(), n_flares):
        gaps.append(CoverageGap(*ALL_TIME, describe_truncation(flux)))

    table_start, table_end = _get_table_period(flares)
    return [
        CoverageGap(max(start, table_start), min(end, table_end), reason)
        for start, end, reason in gaps
    ]


def estimate_complete_flux(flares: FlareArrays, times: np.ndarray) -> float:
    """Return the legacy flux from which the list is complete at all ``times``; at least C1.0."""
    table_mask = _get_table_mask(flares)
    if not table_mask.any():
        return C_FLUX
    table_start, table_end = _get_table_period(flares)
    times = times[(times > table_start) & (times < table_end)]
    limits_by_period = [
        (ALL_TIME, _get_letter_limit(flares, table_mask)),
        *_iter_incomplete_periods(flares, C_FLUX),
    ]
    limits = [
        limit for (start, end), limit in limits_by_period if ((times > start) & (times < end)).any()
    ]
    return max([C_FLUX, *limits])


def is_truncated_below(
    letter_flux: float, max_flux: np.ndarray, flare_count: np.ndarray
) -> np.ndarray:
    """Return whether a large sample of the preceding letter ends just below ``letter_flux``."""
    is_just_below = (max_flux > 0.9 * letter_flux) & (max_flux < letter_flux)
    return is_just_below & (flare_count >= _MIN_FLARES_FOR_TRUNCATION)


def describe_requirement(min_flux: float, scale: Scale, *, for_history: bool) -> str:
    subject = "flare history needs" if for_history else "the labels need"
    return f"{subject} all flares from {format_flare_class(min_flux)} on the {scale} scale"


def describe_limit(limit: float, requirement: str) -> str:
    return (
        "the list has too few weak flares: by its size distribution it is complete only from "
        f"about {format_flare_class(limit)} on the legacy scale, but {requirement}"
    )


def describe_weakest_class(weakest_class: str, requirement: str) -> str:
    return f"the weakest class listed is {weakest_class}, but {requirement}"


def describe_missing_magnitudes(requirement: str) -> str:
    return f"the classes are letters without a magnitude, but {requirement}"


def describe_truncation(flux: np.ndarray) -> str:
    return f"the list appears to omit flares above {format_flare_class(flux.max())}"


def _iter_incomplete_periods(
    flares: FlareArrays, min_flux: float
) -> Iterator[tuple[Period, float]]:
    """Yield each period that is incomplete from ``min_flux``, with its limit. Fluxes are legacy."""
    # The X-ray background masks B flares for years, so the power law holds only from C1.0.
    min_flux = max(min_flux, C_FLUX)
    table_mask = _get_table_mask(flares)
    flux = rescale_flux(flares.flux, flares.is_current, "legacy")
    minima = _size_distribution.compute_daily_minima(flares.peak[table_mask], flux[table_mask])
    limits = _size_distribution.estimate_completeness_limits(minima, min_flux, is_causal=False)
    # A period extends to the adjacent complete days.
    starts, ends = np.append(ALL_TIME[0], minima.days + DAY), np.append(minima.days, ALL_TIME[1])
    run_bounds = np.flatnonzero(np.diff(np.pad(limits > min_flux, 1)))
    for start_index, stop_index in run_bounds.reshape(-1, 2):
        median_limit = np.quantile(limits[start_index:stop_index], 0.5, method="higher")
        yield (starts[start_index], ends[stop_index]), float(median_limit)


def _get_letter_limit(flares: FlareArrays, flare_mask: np.ndarray) -> float:
    """Return the legacy flux at which the weakest class letter of the masked flares starts.

    Unlike the size distribution, this applies to very short lists and to thresholds below C1.0.
    """
    flux = flares.flux[flare_mask]
    low_quantile = np.quantile(flux, 0.02, method="lower")  # ignores a few weak outliers
    letter_flux = floor_to_class_letter(low_quantile)
    if len(flux) < 2 or letter_flux < C_FLUX:
        return 0
    return float(rescale_flux(letter_flux, flares.is_current[flare_mask], "legacy").min())


def _lacks_magnitudes(
    flares: FlareArrays, flare_mask: np.ndarray, min_flux: float, for_history: bool
) -> bool:
    """Return whether most masked flares lack a magnitude that the legacy ``min_flux`` requires."""
    is_current = flares.is_current[flare_mask]
    lower_bounds = rescale_flux(flares.flux[flare_mask], is_current, "legacy")
    upper_bounds = rescale_flux(flares.max_flux[flare_mask], is_current, "legacy")
    lacks_magnitude = upper_bounds > lower_bounds
    spans_threshold = (lower_bounds < min_flux) & (upper_bounds >= min_flux)
    return bool(lacks_magnitude.mean() > 0.5 and (for_history or spans_threshold.any()))


def _get_table_mask(flares: FlareArrays) -> np.ndarray:
    return flares.in_table & (flares.flux > 0) & ~np.isnat(flares.peak)


def _get_table_period(flares: FlareArrays) -> Period:
    """Return the period that depends on the tables. Daily reports beyond them are unaffected."""
    if not flares.complete_periods:
        return ALL_TIME
    peaks = flares.peak[_get_table_mask(flares)]
    return peaks.min(), peaks.max()


def _iter_years(flares: FlareArrays, flare_mask: np.ndarray) -> Iterator[tuple[Period, np.ndarray]]:
    """Yield the period and mask of each year with at least ``MIN_FLARES`` masked flares."""
    years = flares.peak.astype("datetime64[Y]")
    for year in np.unique(years[flare_mask]):
        year_mask = flare_mask & (years == year)
        if year_mask.sum() >= MIN_FLARES:
            next_year = year + np.timedelta64(1, "Y")
            yield (np.datetime64(year, "s"), np.datetime64(next_year, "s")), year_mask


def _iter_runs(
    flares: FlareArrays, flare_mask: np.ndarray, condition: np.ndarray, min_length: int
) -> Iterator[Period]:
    """Yield each run of at least ``min_length`` consecutive masked flares that meet ``condition``.

    The period extends from the flare before the run to the flare after it.
    """
    sorted_indices = np.flatnonzero(flare_mask)[np.argsort(flares.peak[flare_mask])]
    times = np.array([ALL_TIME[0], *flares.peak[sorted_indices], ALL_TIME[1]])
    boundaries = np.flatnonzero(~np.pad(condition[sorted_indices], 1))
    for index in np.flatnonzero(np.diff(boundaries) > min_length):
        yield times[boundaries[index]], times[boundaries[index + 1]]


def _format_year(time: np.datetime64) -> str:
    return format_time(time)[:4]
