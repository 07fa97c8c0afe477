"""The coverage of a forecast's history is decided from earlier flares only."""

import numpy as np
import pytest

from sktime_flare.datasets.flares import FlareCatalog
from tests.datasets.builders import DAY, FULL_COVERAGE
from tests.datasets.flares.simulation import FLARES, FLUX, MAJOR_FLARES, PEAKS, SPARSE_C_FLARES

HISTORY_DURATION = np.timedelta64(35, "D")
TIMES = np.arange("2013-03-01T22", "2014-12-01T22", 24, "datetime64[h]").astype("datetime64[s]")
IS_IN_SUMMER = PEAKS.between("2013-06-01", "2013-09-01")


def find_errors(flares, times, **bounds):
    catalog = FlareCatalog(flares, None, bounds.get("flares_from"), bounds.get("flares_until"))
    times = np.array(times, "datetime64[s]")
    return catalog.find_history_errors(times - HISTORY_DURATION, times)


def test_complete_list_covers_every_time():
    assert not find_errors(FLARES, TIMES).any()


@pytest.mark.parametrize("bounds", [{}, FULL_COVERAGE], ids=["default", "declared complete"])
@pytest.mark.parametrize(
    "flares",
    [
        FLARES[~IS_IN_SUMMER],
        FLARES[~IS_IN_SUMMER | (FLUX >= 3)],
        FLARES.assign(goes_class=FLARES["goes_class"].mask(IS_IN_SUMMER, "C")),
    ],
    ids=["gap", "cutoff", "letters"],
)
def test_decision_is_independent_of_later_flares(flares, bounds):
    times = TIMES[91:245:14]
    expected = [
        bool(find_errors(flares[flares["end_time"] <= time], [time], **bounds).item())
        for time in times
    ]
    assert (find_errors(flares, times, **bounds) != "").tolist() == expected
    assert (expected[0], expected[5], expected[-1]) == (False, True, False)


@pytest.mark.parametrize("flares", [FLARES[FLUX >= 3], SPARSE_C_FLARES])
def test_recent_weeks_of_incomplete_list_are_rejected(flares):
    recent_flares = flares[flares["peak_time"].between("2014-03-01", "2014-05-01")]
    assert "too few weak flares" in find_errors(recent_flares, ["2014-05-01"]).item()


def test_list_of_two_major_flares_is_rejected():
    flares = MAJOR_FLARES[:2]
    error = find_errors(flares, [flares["end_time"].max()], **FULL_COVERAGE).item()
    assert "weakest class listed is M" in error


def test_list_without_major_flares_is_rejected():
    assert "omit flares above C9" in find_errors(FLARES[FLUX < 10], TIMES[-1:]).item()


@pytest.mark.parametrize("bounds", [{}, {"flares_until": "2030-01-01"}])
@pytest.mark.parametrize(("row_step", "is_rejected"), [(1, True), (15, False)])
def test_month_without_flares_is_accepted_only_after_low_activity(row_step, is_rejected, bounds):
    flares = FLARES[::row_step]
    error = find_errors(flares, [flares["end_time"].max() + 30 * DAY], **bounds).item()
    assert bool(error) == is_rejected
    assert ("`flares_until`" in error) == is_rejected
