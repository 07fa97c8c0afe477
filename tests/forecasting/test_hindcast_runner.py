from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sktime_flare.forecasting import Forecaster
from tests.datasets.builders import HOUR
from tests.forecasting.inputs import (
    ARCHIVE_COVERAGE,
    ARCHIVE_FLARES,
    ARCHIVE_KEYWORDS,
    DISC_FLARES,
    LIMB_FLARES,
    MAJOR_FLARES,
)
from tests.support import STORED


def test_hindcast_matches_forecasts_from_truncated_inputs(calibrated_forecaster, rng):
    keywords = ARCHIVE_KEYWORDS[ARCHIVE_KEYWORDS["T_REC"].between("2014-06-01", "2014-06-25")]
    age = keywords["T_REC"] - keywords.groupby("HARPNUM")["T_REC"].transform("min")
    # As in near-real-time data: delayed NOAA numbers, irregular times and an outage.
    keywords = keywords.assign(
        NOAA_ARS=keywords["NOAA_ARS"].where(age > 40 * HOUR),
        T_REC=keywords["T_REC"] + pd.to_timedelta(rng.integers(3, size=len(keywords)), "s"),
    )[~age.between(20 * HOUR, 29 * HOUR)]
    hindcast = calibrated_forecaster.hindcast(
        keywords, ARCHIVE_FLARES, every="433min", **ARCHIVE_COVERAGE
    )
    notes = " ".join(hindcast.regions["note"])
    assert all(note in notes for note in ("outage", "too few", "no NOAA"))
    for disc in hindcast.disc[1::3].itertuples():
        past_keywords = keywords[keywords["T_REC"] <= disc.time]
        past_flares = ARCHIVE_FLARES[ARCHIVE_FLARES["end_time"] <= disc.time]
        forecast = calibrated_forecaster.forecast(
            past_keywords, past_flares, at=disc.time, **ARCHIVE_COVERAGE
        )
        expected = forecast.current.sort_values("region", ignore_index=True)
        actual = hindcast.regions[hindcast.regions["time"] == disc.time].reset_index()
        pd.testing.assert_frame_equal(actual[expected.columns], expected, rtol=1e-10, atol=0)
        assert disc.probability == pytest.approx(forecast.disc_probability, rel=1e-10)


def test_outcomes_match_brute_force_search(regional_hindcast):
    flares = pd.concat([MAJOR_FLARES, LIMB_FLARES])

    def find_flares_in_horizon(times):
        delay_hours = (flares["peak_time"].to_numpy() - times.to_numpy()[:, None]) / HOUR
        return (delay_hours > 0) & (delay_hours <= 24)

    regions = regional_hindcast.regions.dropna(subset="observed")
    is_in_region = flares["noaa_active_region"].to_numpy() == 11000 + regions[["region"]].to_numpy()
    expected = (is_in_region & find_flares_in_horizon(regions["end"])).any(axis=1)
    assert regions["observed"].tolist() == expected.tolist()
    disc = regional_hindcast.disc.dropna(subset="observed")
    assert disc["observed"].tolist() == find_flares_in_horizon(disc["time"]).any(axis=1).tolist()


def test_training_period_is_forecast_but_not_scored(regional_hindcast):
    forecasts = regional_hindcast.regions.dropna(subset="probability")
    assert regional_hindcast.scored("regions")["region"].min() == 91
    assert (forecasts["region"] < 91).sum() > 500


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flares": None}, "needs a flare list in `flares`"),
        ({"start": "2003-01-01", "end": "2002-01-01"}, "start must be at or before `end`"),
        ({"every": "1s"}, "every='1s' give .* the maximum is 2,000,000"),
        ({"start": "2010-01-01", "end": "2010-02-01"}, "no forecast .* covers only"),
    ],
)
def test_hindcast_rejects_invalid_arguments(disc_forecaster, options, message):
    with pytest.raises(ValueError, match=message):
        disc_forecaster.hindcast(**{"flares": DISC_FLARES} | options)


def test_hindcast_supports_model_format_1():
    directory = STORED / "format-1"
    forecaster = Forecaster.load(directory / "forecaster")
    paths = directory / "keywords.csv", directory / "flares.csv"
    hindcast = forecaster.hindcast(*paths, start=forecaster.forecast(*paths).time)
    expected = pd.read_csv(directory / "forecast.csv")["probability"]
    np.testing.assert_allclose(hindcast.regions["probability"], expected, rtol=1e-6)


def check_gap_hindcast(hindcast, expected_note, directory):
    assert hindcast.disc["probability"].isna().all()
    assert hindcast.scored().empty
    assert expected_note in str(hindcast)
    assert expected_note in hindcast.write_report(directory).read_text()
    assert len(pd.read_csv(directory / "forecasts.csv")) == len(hindcast.disc)


def test_hindcast_inside_keyword_gap_has_missing_forecasts(calibrated_forecaster, tmp_path):
    keywords = ARCHIVE_KEYWORDS[ARCHIVE_KEYWORDS["T_REC"].between("2014-06-01", "2014-06-25")]
    keywords = keywords[~keywords["T_REC"].between("2014-06-07", "2014-06-12")]
    options = {"start": "2014-06-08", "end": "2014-06-09", **ARCHIVE_COVERAGE}
    uncalibrated = replace(calibrated_forecaster, disc_calibration=None)
    hindcast = uncalibrated.hindcast(keywords, ARCHIVE_FLARES, **options)
    assert hindcast.regions.empty
    check_gap_hindcast(hindcast, "25 issue times have no full-disc forecast", tmp_path)

    # The result for a day does not depend on whether the hindcast extends beyond the gap.
    one_day = calibrated_forecaster.hindcast(keywords, ARCHIVE_FLARES, **options)
    longer = calibrated_forecaster.hindcast(
        keywords, ARCHIVE_FLARES, **options | {"end": "2014-06-20"}
    )
    pd.testing.assert_frame_equal(one_day.disc, longer.disc[:25])
    assert "no region has a" in str(one_day)


def test_hindcast_inside_flare_list_gap_has_missing_forecasts(disc_forecaster, tmp_path):
    flares = DISC_FLARES[~DISC_FLARES["peak_time"].between("2001-03-01", "2002-09-01")]
    hindcast = disc_forecaster.hindcast(flares=flares, start="2002-06-01", end="2002-06-02")
    check_gap_hindcast(hindcast, "2 issue times have no forecast", tmp_path)
