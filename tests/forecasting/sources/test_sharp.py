from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.datasets.builders import FULL_COVERAGE, HOUR, make_flares
from tests.forecasting.inputs import CHANNEL_COLUMNS, FLARES, ISSUE_TIME, KEYWORDS, make_region_rows

FLARES_WITH_GAP = make_flares(("C1", ISSUE_TIME - 9999 * HOUR, 1), ("C1", ISSUE_TIME, 1))
FLARES_WITHOUT_REGIONS = make_flares(*[("C1", ISSUE_TIME - 8 * i * HOUR, 0) for i in range(20)])


def test_note_explains_missing_probability_or_noaa_number(forecaster):
    table = forecaster.forecast(KEYWORDS, FLARES).regions.set_index("region")
    assert table.loc[[3, 4, 5], "note"].tolist() == [
        "no NOAA number",
        "too few rows: 47 of 60, needs 48",
        "stale: last row 9.0 h ago",
    ]
    assert table.loc[[4, 5], ["probability", "alarm", "valid_until"]].isna().all(axis=None)


def test_channel_missing_in_one_region_is_not_imputed(forecaster):
    keywords = KEYWORDS.assign(TOTPOT=KEYWORDS["TOTPOT"].mask(KEYWORDS["HARPNUM"] == 1))
    table = forecaster.forecast(keywords, FLARES).regions.set_index("region")
    assert table["note"][1].startswith("too few rows with TOTPOT: 0")


@pytest.mark.parametrize(
    ("outage_hours", "new_row_count", "note"),
    [
        (5, 5, "after an outage: 35 of 60 rows"),
        (24, 5, "after an outage: 5 of 60 rows"),
        (24, 4, "too few rows: 4 of 60, needs 48"),
        (48, 19, "too few rows: 19 of 60, needs 48"),
    ],
)
def test_forecast_uses_new_rows_after_outage(forecaster, outage_hours, new_row_count, note):
    old_rows = make_region_rows(1, "14001", age_hours=outage_hours + 1)
    new_rows = make_region_rows(1, "14001", row_count=new_row_count, scale=30)
    (row,) = forecaster.forecast(pd.concat([old_rows, new_rows]), FLARES).regions.itertuples()
    assert (row.note, row.end) == (note, ISSUE_TIME)
    old_forecast = forecaster.forecast(old_rows, FLARES, flares_until=ISSUE_TIME)
    old_probability = old_forecast.regions["probability"].item()
    if "too few" in note:
        assert np.isnan(row.probability)
    else:
        assert row.probability > 10 * old_probability


def test_forecast_ignores_rows_after_issue_time(forecaster):
    at = ISSUE_TIME - 2 * HOUR
    actual = forecaster.forecast(KEYWORDS, FLARES, at=at)
    expected = forecaster.forecast(KEYWORDS[KEYWORDS["T_REC"] <= at], FLARES)
    pd.testing.assert_frame_equal(actual.regions, expected.regions)


def test_forecast_rejects_issue_time_before_first_row(forecaster):
    with pytest.raises(ValueError, match=r"at must be 2026-04-21 15:12 or later.* got 2020-01-01"):
        forecaster.forecast(KEYWORDS, FLARES, at="2020-01-01")


@pytest.mark.parametrize(
    ("keywords", "flares", "message"),
    [
        (None, FLARES, "needs SHARP tables in `keywords`"),
        (KEYWORDS, None, "uses flare history"),
        (KEYWORDS, FLARES[1:], "needs the flare history from 2026-04-17"),
        (KEYWORDS, FLARES[:1], "needs the flare history"),
        (KEYWORDS, FLARES_WITH_GAP, "no flare from 2025"),
        (KEYWORDS, FLARES_WITHOUT_REGIONS, "have no region"),
        (KEYWORDS, FLARES.assign(goes_class="M1.0"), "weakest class listed is M1.0"),
        (KEYWORDS.drop(columns="NOAA_ARS"), FLARES, "NOAA_ARS"),
        (KEYWORDS.drop(columns="TOTPOT"), FLARES, "no column TOTPOT"),
        (KEYWORDS[KEYWORDS["T_REC"].dt.minute == 0], FLARES, "a row every 12 minutes"),
    ],
)
def test_forecast_rejects_incomplete_input(forecaster, keywords, flares, message):
    with pytest.raises(ValueError, match=message):
        forecaster.forecast(keywords, flares)


def test_single_flare_without_region_only_adds_note(forecaster):
    forecast = forecaster.forecast(KEYWORDS, FLARES.assign(noaa_active_region=[0, 0, 14001]))
    assert "1 of 1 recent C, M and X flares have no region." in forecast.notes
    assert forecast.regions["probability"].count() == 3


def test_declared_coverage_beyond_listed_flares_adds_note(forecaster):
    forecast = forecaster.forecast(KEYWORDS, FLARES[:1], **FULL_COVERAGE)
    assert "covers only 2026-04-13 04:00 to 2026-04-15 04:00" in forecast.notes[0]


@pytest.mark.parametrize("extra_columns", [{}, {"MEANGAM": np.nan}])
def test_trailing_rows_of_zeros_do_not_suppress_alarm(forecaster, extra_columns):
    keywords = make_region_rows(1, "14001", row_count=63, scale=30).assign(**extra_columns)
    keywords.loc[60:, CHANNEL_COLUMNS] = 0
    assert forecaster.forecast(keywords, FLARES).regions["alarm"].item()


def test_flare_without_time_affects_only_its_region(forecaster):
    undated_flare = FLARES[1:2].assign(start_time=None, peak_time=None, goes_class="M9")
    forecast = forecaster.forecast(KEYWORDS, pd.concat([FLARES, undated_flare]))
    table = forecast.regions.set_index("region")
    assert table["probability"].dropna().index.tolist() == [3]
    assert "no readable time" in table["note"][1]


def test_first_numbers_only_raise_if_recent_flare_is_unmatched(forecaster):
    keywords = make_region_rows(1, "14001").drop(columns="NOAA_ARS")
    forecast = forecaster.forecast(keywords, FLARES, harp_to_noaa={1: [14001]})
    assert forecast.regions["probability"].count() == 1
    with pytest.raises(ValueError, match="may belong to a second NOAA number"):
        forecaster.forecast(keywords, FLARES, harp_to_noaa={1: [14000]})


def test_forecast_checks_list_against_stored_completeness_class(forecaster):
    flares = make_flares(*[("C4.5", ISSUE_TIME - 24 * day * HOUR, 14001) for day in range(1, 30)])
    flares = pd.concat([flares, FLARES[1:]])
    with pytest.raises(ValueError, match=r"complete only from about C3\.0.* from C1\.0"):
        forecaster.forecast(KEYWORDS, flares)
    c3_forecaster = replace(forecaster, rule=replace(forecaster.rule, complete_from="C3.0"))
    assert c3_forecaster.forecast(KEYWORDS, flares).regions["probability"].count() == 3
