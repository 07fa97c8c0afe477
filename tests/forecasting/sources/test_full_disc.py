import pandas as pd
import pytest

from sktime_flare.forecasting import Forecaster
from tests.datasets.builders import RECENT_FLARES
from tests.datasets.servers import FakeMirror
from tests.forecasting.inputs import DISC_FLARES, KEYWORDS
from tests.support import serve_http


def test_hindcast_matches_forecasts_from_truncated_flare_list(disc_forecaster):
    hindcast = disc_forecaster.hindcast(
        flares=DISC_FLARES, every="5h", start="2002-02-01", end="2002-03-01"
    )
    for row in hindcast.disc[::20].itertuples():
        past_flares = DISC_FLARES[DISC_FLARES["end_time"] <= row.time]
        forecast = disc_forecaster.forecast(flares=past_flares, at=row.time, flares_until=row.time)
        assert row.probability == pytest.approx(forecast.disc_probability, rel=1e-12)


def test_forecast_live_matches_forecast_on_same_flares(disc_forecaster):
    with serve_http(FakeMirror(KEYWORDS, RECENT_FLARES)) as url:
        live = disc_forecaster.forecast_live(url=url)
    expected = disc_forecaster.forecast(
        flares=RECENT_FLARES, at=live.time, flares_from="2020-01-01", flares_until=live.time
    )
    pd.testing.assert_frame_equal(live.disc, expected.disc)


def test_forecast_dataset_rejects_full_disc_model(disc_forecaster, data):
    with pytest.raises(ValueError, match="cannot forecast from a dataset"):
        disc_forecaster.forecast_dataset(data)


def test_model_file_stores_completeness_class(disc_forecaster, tmp_path):
    disc_forecaster.save(tmp_path / "model")
    assert Forecaster.load(tmp_path / "model").rule.complete_from == "C1.0"


def test_forecast_and_hindcast_reject_list_with_cutoff(disc_forecaster):
    flares = DISC_FLARES[~DISC_FLARES["goes_class"].str.match(r"C[12]\.")]
    with pytest.raises(ValueError, match=r"complete only from about C3\.0"):
        disc_forecaster.forecast(flares=flares, at="2003-01-01")
    with pytest.raises(ValueError, match=r"complete only from about C3\.0"):
        disc_forecaster.hindcast(flares=flares, start="2003-01-01")


@pytest.mark.parametrize("options", [{}, {"flares_until": "2002-06-20"}])
def test_forecast_in_quiet_interval_matches_hindcast(disc_forecaster, options):
    end_times = DISC_FLARES["end_time"]
    is_retained = ~end_times.between("2002-03-01", "2002-07-01")
    is_retained |= end_times.between("2002-03-01", "2002-06-01") & (DISC_FLARES.index % 10 == 0)
    flares, time = DISC_FLARES[is_retained], "2002-06-20"
    expected = disc_forecaster.hindcast(flares=flares, start=time, end=time).disc["probability"]
    past_flares = flares[flares["end_time"] <= time]
    actual = disc_forecaster.forecast(flares=past_flares, at=time, **options).disc_probability
    assert actual == pytest.approx(expected.item(), rel=1e-12)
