"""Keyword rows that are off the time grid, or have missing or fill values."""

import numpy as np
import pandas as pd
import pytest

from tests.datasets.builders import DAY, HOUR, START, STEP, load_windows, make_flares, make_keywords

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_harp_with_longer_cadence_is_counted_in_notes():
    keywords = pd.concat([make_keywords(), make_keywords(2, n_rows=20, step=HOUR)])
    assert load_windows(keywords).notes[0].startswith("1 HARPs have no window")


def test_off_grid_daily_row_forms_separate_window():
    rows = make_keywords(n_rows=6, step=DAY)
    rows.loc[5, "T_REC"] -= 14 * HOUR
    data = load_windows(rows, make_flares(("M1.0", rows.loc[5, "T_REC"] + 23 * HOUR, 12001)))
    assert data.y.tolist() == [0] * 5 + [1]
    assert data.meta["end"].tolist() == rows["T_REC"].tolist()


def test_rows_retain_values_and_times_after_phase_shift():
    rows = make_keywords(n_rows=30, step=3 * STEP)
    rows.loc[10:, "T_REC"] += STEP
    data = load_windows(rows, stride="36min")
    assert data.X[:, 0, -1].tolist() == rows["USFLUX"][19:].tolist()
    assert data.meta["end"].tolist() == rows["T_REC"][19:].tolist()


def test_row_without_free_grid_step_is_counted_in_notes():
    extra_row = make_keywords(n_rows=1, start=START + 7.3 * STEP)
    assert "1 rows are ignored" in load_windows(pd.concat([make_keywords(), extra_row])).notes[0]


def test_rows_without_quality_are_retained_and_counted_in_notes():
    data = load_windows(make_keywords().assign(QUALITY=["0", ""] * 30))
    assert not np.isnan(data.X).any()
    assert data.notes == ["30 rows have no QUALITY, and are assumed valid."]


@pytest.mark.parametrize("fill_value", [0, -9999, -99999.0])
def test_row_of_zeros_or_fill_values_becomes_nan(fill_value):
    rows = make_keywords().assign(USFLUX=1e22, TOTPOT=1e23, R_VALUE=0.0)
    rows.loc[7, ["USFLUX", "TOTPOT", "R_VALUE"]] = fill_value
    for channels in (["USFLUX", "TOTPOT"], ["R_VALUE"]):
        window = load_windows(rows, channels=channels).X[0]
        assert np.flatnonzero(np.isnan(window).any(axis=0)).tolist() == [7]


def test_zeros_are_retained_in_jsoc_record_without_strong_field():
    rows = make_keywords().assign(TOTPOT=np.arange(60.0), MEANGAM=[np.nan] + [40] * 59)
    assert load_windows(rows, channels=["USFLUX", "TOTPOT"]).X[0, :, 0].tolist() == [0, 0]
