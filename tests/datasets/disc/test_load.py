"""The labels, channels and groups of ``load_disc``."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.benchmarking import compare
from sktime_flare.classification import LastValueClassifier, SummarySVMClassifier
from sktime_flare.datasets import load_disc, make_disc_flares
from sktime_flare.exceptions import DataQualityWarning
from tests.datasets.builders import HOUR

FLARES = make_disc_flares(3, random_state=0)


def compute_flux(flares):
    classes = flares["goes_class"]
    return classes.str[1:].astype(float) * classes.str[0].map({"C": 1, "M": 10, "X": 100})


@pytest.mark.parametrize(
    ("options", "start_hours", "end_hours", "min_flux"),
    [
        ({}, 2, 26, 10),
        ({"lead": "26h", "flare_threshold": "x1.0"}, 26, 50, 100),
        ({"at": "6:30", "lead": "0h", "horizon": "12h", "goes_scale": "current"}, 0, 12, 7),
    ],
)
def test_labels_match_brute_force_search(options, start_hours, end_hours, min_flux):
    data = load_disc(FLARES.drop(columns="noaa_active_region"), **options)
    peaks = FLARES["peak_time"][compute_flux(FLARES) >= min_flux]
    expected = [
        peaks.between(time + start_hours * HOUR, time + end_hours * HOUR, "right").any()
        for time in data.meta["end"]
    ]
    assert data.y.tolist() == expected
    assert set(data.meta["end"].dt.strftime("%-H:%M")) == {options.get("at", "22:00")}
    assert len(data) > 3 * 365 - 42


def test_channels_match_reference_implementation():
    data = load_disc(FLARES)
    for step, time in [(-1, data.meta["end"][400]), (0, data.meta["start"][400])]:
        age_hours = (time - FLARES["end_time"]) / HOUR
        is_in_lookback = age_hours.between(0, 27 * 24, "left")
        age_hours, flux = age_hours[is_in_lookback], compute_flux(FLARES)[is_in_lookback]
        capped_sums = [
            np.exp(-age_hours / decay_hours) @ flux.clip(upper=10)
            for decay_hours in (6, 24, 96, 400)
        ]
        flux_sums = np.array([*capped_sums, np.exp(-age_hours / 48) @ flux])
        expected = np.log([*(2 + 10 * flux_sums), 10 + np.exp(-age_hours / 96).sum()])
        np.testing.assert_allclose(data.X[400, :, step], expected)


def test_flare_affects_channels_only_after_its_end_time():
    original = load_disc(FLARES)
    row = original.meta["flared_before"].idxmin()
    issue_time = original.meta["end"][row]
    ongoing_flare = FLARES[:1].assign(
        goes_class="X9.0",
        start_time=issue_time - HOUR,
        peak_time=issue_time - HOUR,
        end_time=issue_time + HOUR,
    )
    modified = load_disc(pd.concat([FLARES, ongoing_flare]))
    np.testing.assert_array_equal(modified.X[: row + 1], original.X[: row + 1])
    assert modified.meta["flared_before"][row : row + 2].tolist() == [False, True]
    assert (modified.X[row + 1, :, -1] > original.X[row + 1, :, -1]).all()


def test_channels_are_independent_of_input_scale():
    current = FLARES.assign(goes_class=(compute_flux(FLARES) / 0.7).map("C{:.9f}".format))
    current = current[compute_flux(current) < 999].assign(goes_scale="current")
    np.testing.assert_allclose(load_disc(current).X, load_disc(FLARES.loc[current.index]).X)


def test_days_whose_history_or_horizon_overlaps_coverage_gap_are_dropped():
    with pytest.warns(DataQualityWarning, match="a quiet interval too long"):
        data = load_disc(FLARES[~FLARES["peak_time"].between("2001-03-01", "2001-06-01")])
    assert not data.meta["end"].between("2001-02-28", "2001-07-05").any()


def test_dataset_name_contains_year_range():
    assert load_disc(FLARES).name == "full disc 2000-2002"


def test_compare_tests_on_latest_complete_rotations():
    data = load_disc(FLARES)
    assert set(np.bincount(data.groups - data.groups.min())[1:-1]) == {27}
    results = compare({"last": LastValueClassifier(), "svm": SummarySVMClassifier()}, data)
    assert results.predictions("last")["row"].max() == len(data) - 1
    assert (results.summary().loc[["last", "svm"], "brier_skill"] > 0).all()
    assert results.unit == "rotation"


@pytest.mark.parametrize(
    ("flares", "options", "message"),
    [
        (FLARES, {"at": "2014-01-01"}, "time of day"),
        (FLARES, {"lead": 2}, "lead must be a duration"),
        (FLARES[:50], {}, "requires 36 days"),
        (FLARES[compute_flux(FLARES) >= 10], {}, "history needs all flares from C1.0"),
    ],
)
def test_load_disc_raises_for_invalid_input(flares, options, message):
    with pytest.raises(ValueError, match=message):
        load_disc(flares, **options)
