"""Windows, labels and errors of ``load_sharp``."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.datasets import load_sharp, make_sharp_tables
from sktime_flare.exceptions import DataQualityWarning
from tests.datasets.builders import (
    FULL_COVERAGE,
    HOUR,
    START,
    STEP,
    load_windows,
    make_flares,
    make_keywords,
)


def test_windows_and_labels_match_reference_implementation():
    keywords, flares = make_sharp_tables(10, random_state=3)
    data = load_sharp(keywords.sample(frac=1, random_state=0), flares, **FULL_COVERAGE)
    expected_windows, expected_labels = [], []
    for harp, rows in keywords.set_index("T_REC").groupby("HARPNUM"):
        for start in pd.date_range(rows.index[0], rows.index[-1] - 59 * STEP, freq="h"):
            window = rows[data.channels].reindex(pd.date_range(start, periods=60, freq=STEP))
            time_to_peak = flares["peak_time"] - window.index[-1]
            is_in_region = flares["noaa_active_region"] == 11000 + harp
            is_in_horizon = time_to_peak.between(0 * HOUR, 24 * HOUR, "right")
            flare_classes = flares.loc[is_in_region & is_in_horizon, "goes_class"]
            if window["USFLUX"].count() >= 48:
                expected_windows.append(window.T)
                expected_labels.append(flare_classes.str[0].isin(["M", "X"]).any())
    np.testing.assert_array_equal(data.X, expected_windows)
    np.testing.assert_array_equal(data.y, expected_labels)


@pytest.mark.parametrize(
    ("hours_to_peak", "expected_class"), [(0, "FQ"), (0.1, "M1.0"), (24, "M1.0"), (24.1, "FQ")]
)
def test_horizon_excludes_start_and_includes_end(hours_to_peak, expected_class):
    peak_time = START + 59 * STEP + hours_to_peak * HOUR
    data = load_windows(make_keywords(), make_flares(("M1.0", peak_time, 12001)))
    assert data.meta["flare_class"].item() == expected_class
    assert data.y.item() == (expected_class != "FQ")
    assert data.meta["flared_before"].item() == (hours_to_peak == 0)


def test_label_uses_strongest_flare_across_noaa_numbers_of_harp():
    peak_time = START + 20 * HOUR
    flares = make_flares(
        ("C9.9", peak_time, 12001), ("M1.2", peak_time, 2002), ("X9.0", peak_time, 12003)
    )
    data = load_windows(make_keywords(noaa="12001,12002"), flares)
    assert data.meta["flare_class"].item() == "M1.2"
    assert load_windows(make_keywords(), flares).y.item() == 0
    assert load_windows(make_keywords(), flares, flare_threshold="c5").y.item() == 1


def test_peak_date_advances_when_flare_crosses_midnight():
    flares = make_flares(("M1.0", START + HOUR / 12, 12001)).assign(start_time=START + 23.9 * HOUR)
    assert load_windows(make_keywords(), flares).y.item() == 1


def test_peak_date_is_unchanged_when_peak_slightly_precedes_start():
    flares = make_flares(("M1.0", START + 30 * HOUR, 12001))
    flares["start_time"] = flares["peak_time"] + STEP
    # One day later, the peak would be outside the horizon.
    assert load_windows(make_keywords(), flares).y.item() == 1


def test_load_sharp_applies_window_stride_horizon_and_cadence():
    data = load_windows(
        make_keywords(n_rows=30),
        make_flares(("M1.0", START + 4.5 * HOUR, 12001)),
        window="2h",
        stride="2h",
        horizon="1h",
    )
    assert (data.X[:, 0, 0].tolist(), data.y.tolist()) == ([0, 10, 20], [0, 1, 0])
    assert load_windows(make_keywords(n_rows=13, step=HOUR)).X.shape == (2, 1, 12)
    assert load_windows(make_keywords(), cadence="1h").X.ravel().tolist() == list(range(0, 60, 5))


@pytest.mark.parametrize(("n_flagged_rows", "n_windows"), [(12, 2), (13, 1)])
def test_window_requires_48_usable_rows(n_flagged_rows, n_windows):
    keywords = make_keywords(n_rows=65).assign(QUALITY="0x00000000")
    keywords.loc[[1, *range(10, 9 + n_flagged_rows)], "QUALITY"] = "0x00010400"
    keywords.loc[40, "QUALITY"] = "0x00000400"  # an ignored flag
    data = load_windows(keywords)
    assert len(data) == n_windows
    assert np.isnan(data.X[-1]).sum() == n_flagged_rows - 1


def test_load_sharp_warns_of_uncovered_windows_and_flares_without_region():
    flares = make_flares(("M1.0", START + 37 * HOUR, 12001), ("X1.0", START, 0))
    uncovered_keywords = make_keywords(2, start=START - pd.Timedelta(days=30))
    keywords = pd.concat([make_keywords(n_rows=100), uncovered_keywords])
    message = r"Dropped 7 windows.* 1 of 2 M and X flares have no region"
    with pytest.warns(DataQualityWarning, match=message):
        data = load_sharp(keywords, flares, channels=["USFLUX"])
    assert len(data) == 2


def test_load_sharp_raises_when_short_flare_list_has_coverage_gap():
    year = pd.Timedelta(days=365)
    flares = make_flares(("C1.0", START - year, 12001), ("C1.0", START + year, 12001))
    with pytest.raises(ValueError, match="no flare from 2013-07-01"):
        load_sharp(make_keywords(), flares, channels=["USFLUX"])


@pytest.mark.parametrize(
    ("keywords", "options", "message"),
    [
        (
            make_keywords(),
            {"channels": ["TOTBSQ"]},
            "no column TOTBSQ. Available columns: .*USFLUX",
        ),
        (
            make_keywords().assign(TOTBSQ="Invalid KeyLink"),
            {"channels": ["TOTBSQ"]},
            "Invalid KeyLink' for TOTBSQ.*USFLUX",
        ),
        (make_keywords().assign(USFLUX="MISSING"), {}, "only missing values for USFLUX"),
        (make_keywords().drop(columns="NOAA_ARS"), {}, "harp_to_noaa"),
        (
            pd.concat([make_keywords(), make_keywords().assign(USFLUX=5.0)]),
            {},
            "two rows for HARP 1",
        ),
        (
            pd.concat([make_keywords(), make_keywords(start=pd.Timestamp("1970"))]),
            {},
            "maximum span is 120 days",
        ),
        (make_keywords(n_rows=40), {}, "No region has a window"),
        (make_keywords(), {"flares_until": "2014-07-02"}, "only 0 of 1 windows.*`flares_until` is"),
        (make_keywords(), {"window": 60}, "window must be a duration"),
        (make_keywords(), {"flare_threshold": "big"}, "flare_threshold must be"),
        (make_keywords(), {"flares": make_flares(("M1.0", START, 0))}, "have no NOAA region"),
    ],
)
def test_load_sharp_rejects_invalid_input(keywords, options, message):
    with pytest.raises(ValueError, match=message):
        load_windows(keywords, **options)
