import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from sktime_flare.classification import LastValueClassifier
from sktime_flare.datasets import load_disc, load_sunspots
from sktime_flare.datasets.sunspots import SunspotArchive, SunspotCatalog
from sktime_flare.exceptions import StaleDataError
from sktime_flare.forecasting import Forecaster, plot_timeline
from tests.datasets.servers import FakeMirror
from tests.datasets.sunspots.formats import format_report_files, write_archive
from tests.forecasting.inputs import SUNSPOT_FLARES as FLARES
from tests.forecasting.inputs import SUNSPOT_INPUTS as INPUTS
from tests.forecasting.inputs import SUNSPOT_REPORTS as REPORTS
from tests.support import serve_http

pytestmark = pytest.mark.filterwarnings("ignore::sktime_flare.exceptions.DataQualityWarning")

DATE = pd.Timestamp("2011-06-15")
IS_ON_DATE = REPORTS["date"] == DATE
MINUTE = pd.Timedelta(minutes=1)


@pytest.fixture(params=["sunspot_forecaster", "sunspot_disc_forecaster"])
def any_forecaster(request):
    return request.getfixturevalue(request.param)


def get_probabilities(forecaster, reports, at, flares=FLARES):
    forecast = forecaster.forecast(flares=flares, sunspots=reports, at=at)
    return [forecast.disc_probability, *forecast.regions["probability"]]


def test_forecast_equals_the_prediction_for_the_training_window(sunspot_forecaster):
    data = load_sunspots(REPORTS, FLARES)
    data = data.subset(data.meta["end"] == DATE)
    forecast = sunspot_forecaster.forecast(**INPUTS, at=DATE + 600 * MINUTE)
    actual = forecast.regions.sort_values("region")
    assert actual["region"].tolist() == data.groups.tolist()
    expected = sunspot_forecaster.model.predict_proba(data.X)[:, 1]
    np.testing.assert_allclose(actual["probability"], expected)
    assert set(actual["valid_until"]) == {pd.Timestamp("2011-06-16")}
    assert forecast.disc_probability >= expected.max()
    assert "HARP" not in repr(forecast) + forecast.to_html()


def test_disc_forecast_equals_the_prediction_for_the_training_window(sunspot_disc_forecaster):
    data = load_disc(FLARES, sunspots=REPORTS)
    expected = sunspot_disc_forecaster.model.predict_proba(
        data.X[data.meta["end"] == "2011-06-15 22:00"]
    )
    reports = REPORTS[REPORTS["date"] <= DATE]
    forecast = sunspot_disc_forecaster.forecast(flares=FLARES, sunspots=reports)
    assert forecast.time == np.datetime64("2011-06-15T22:00")
    assert forecast.disc_probability == pytest.approx(expected[0, 1])


@pytest.mark.parametrize(
    ("delay_minutes", "has_original"), [(30, False), (895, False), (895, True)]
)
def test_report_changes_nothing_before_its_time_of_issue(
    any_forecaster, tmp_path, delay_minutes, has_original
):
    issue_time = DATE + delay_minutes * MINUTE
    others = REPORTS[REPORTS["date"].between("2011-05-01", "2011-06-20")]
    others = others[(others["date"] != DATE) | has_original]
    report = REPORTS[IS_ON_DATE].assign(issued=issue_time, area=2000, spots=90)
    path = write_archive(tmp_path / "2011_SRS.tar.gz", format_report_files(report))
    before = issue_time - MINUTE

    known_reports = others[others["issued"] <= before]
    known_flares = FLARES[FLARES["end_time"] <= before]
    np.testing.assert_array_equal(
        get_probabilities(any_forecaster, [others, path], before),
        get_probabilities(any_forecaster, known_reports, before, known_flares),
    )
    with_report = get_probabilities(any_forecaster, [others, path], issue_time)
    assert with_report != get_probabilities(any_forecaster, others, issue_time)


def test_correction_of_an_earlier_day_enters_the_window_at_its_time_of_issue(sunspot_forecaster):
    issue_time = DATE + pd.Timedelta(hours=30)
    correction = REPORTS[IS_ON_DATE].assign(issued=issue_time, area=1990)
    reports = SunspotCatalog([REPORTS, correction])
    archive = SunspotArchive(reports, None, ["AREA"], sunspot_forecaster.rule, "24.5h")
    times = np.array([issue_time - MINUTE, issue_time], "datetime64[s]")
    regions, X, *_ = archive.build_windows(times)
    is_corrected = np.isclose(X[:, 0, -2], np.log(2000))
    assert set(regions["time"][is_corrected]) == {issue_time}


def test_hindcast_equals_a_loop_of_forecasts(any_forecaster):
    late_issue_times = REPORTS["issued"].mask(IS_ON_DATE, DATE + 600 * MINUTE)
    reports = REPORTS.assign(issued=late_issue_times)[REPORTS["date"] != "2011-06-17"]
    period = {"start": "2011-06-14 19:00", "end": "2011-06-18 12:00", "every": "610min"}
    hindcast = any_forecaster.hindcast(flares=FLARES, sunspots=reports, **period)
    for time, disc_probability in hindcast.disc[["time", "probability"]].to_numpy():
        regions = hindcast.regions["probability"][hindcast.regions["time"] == time]
        np.testing.assert_allclose(
            [disc_probability, *regions.sort_values(ascending=False)],
            get_probabilities(any_forecaster, reports, time),
        )


def test_daily_hindcast_scores_each_later_region_day_once(sunspot_forecaster):
    hindcast = sunspot_forecaster.hindcast(**INPUTS, start="2010-02-01")
    data = load_sunspots(REPORTS, FLARES)
    expected = data.meta.assign(y=data.y).query("end >= '2011'").sort_values(["end", "region"])
    actual = hindcast.scored("regions")
    assert sunspot_forecaster.hindcast(**INPUTS, end="2010-02-01").disc["time"][0].minute == 30
    assert actual["region"].tolist() == expected["region"].tolist()
    assert actual["observed"].tolist() == expected["y"].tolist()
    assert set(actual["time"] - actual["end"]) == {30 * MINUTE}
    assert hindcast.scores("regions").loc["roc_auc", "low"] > 0.7
    disc = hindcast.scored()
    assert disc["probability"].mean() == pytest.approx(disc["observed"].mean(), rel=0.25)
    region = actual["region"].iloc[0]
    assert plot_timeline(hindcast, region, ax=Figure().subplots()).get_title() == f"NOAA {region}"


def test_spotless_day_has_a_forecast_and_a_missing_report_has_none(sunspot_forecaster):
    others, time = REPORTS[~IS_ON_DATE], DATE + 30 * MINUTE
    spotless = pd.concat([others, pd.DataFrame({"date": [DATE], "issued": time})])
    forecast = sunspot_forecaster.forecast(flares=FLARES, sunspots=spotless, at=time)
    assert forecast.regions.empty and not forecast.is_stale
    assert 0 < forecast.disc_probability < get_probabilities(sunspot_forecaster, REPORTS, time)[0]

    forecast = sunspot_forecaster.forecast(flares=FLARES, sunspots=others, at=time)
    assert forecast.is_stale and np.isnan(forecast.disc_probability)
    assert "the last is for 2011-06-14" in repr(forecast)
    forecast = sunspot_forecaster.forecast(flares=FLARES, sunspots=others, at=time, max_age="48h")
    assert forecast.regions["note"].str.contains("its period has ended").all()


def test_stale_flares_raise_a_distinct_error(any_forecaster):
    with pytest.raises(StaleDataError, match="flare list covers only"):
        get_probabilities(any_forecaster, REPORTS, DATE, FLARES[FLARES["peak_time"] < "2011-03-01"])


def test_disc_model_bridges_two_missing_reports_but_not_three(sunspot_disc_forecaster):
    reports = REPORTS[REPORTS["date"] <= DATE]
    assert get_probabilities(sunspot_disc_forecaster, reports, "2011-06-17 22:00")[0] > 0
    with pytest.raises(StaleDataError, match="needs a sunspot report from the 72 h before"):
        get_probabilities(sunspot_disc_forecaster, reports, "2011-06-18 22:00")


def test_single_report_gives_a_forecast_with_a_note(sunspot_forecaster):
    forecast = sunspot_forecaster.forecast(flares=FLARES, sunspots=REPORTS[IS_ON_DATE])
    assert forecast.regions["probability"].notna().sum() == IS_ON_DATE.sum()
    assert "7 of the last 8 daily reports are missing" in repr(forecast)


def test_forecast_notes_a_corrupt_report_of_its_period(any_forecaster, tmp_path):
    for name in ("20100101SRS.txt", "20110616SRS.txt"):
        (tmp_path / name).write_text("")
    reports = [REPORTS[REPORTS["date"] <= DATE], tmp_path]
    text = repr(any_forecaster.forecast(flares=FLARES, sunspots=reports))
    assert "Skipped 1 corrupt sunspot reports: 20110616SRS.txt" in text


def test_new_region_with_a_blank_cell_has_a_note_instead_of_a_forecast(sunspot_forecaster):
    new_region = REPORTS[IS_ON_DATE].head(1).assign(region=12999, spots=np.nan)
    forecast = sunspot_forecaster.forecast(
        flares=FLARES, sunspots=[REPORTS, new_region], at=DATE + 30 * MINUTE
    )
    missing = forecast.regions[forecast.regions["probability"].isna()]
    assert missing[["region", "note"]].to_numpy().tolist() == [
        [12999, "no report has a value for SPOTS"]
    ]


def test_missing_reports_argument_raises(any_forecaster):
    with pytest.raises(ValueError, match="needs NOAA's reports in `sunspots`"):
        any_forecaster.forecast(flares=FLARES)


def test_model_without_history_needs_no_flares():
    data = load_sunspots(REPORTS, FLARES, history=False, channels=["area", "delta"])
    forecast = Forecaster.train(LastValueClassifier(), data).forecast(sunspots=REPORTS)
    assert forecast.regions["probability"].between(0, 1).all() and len(forecast.regions)


def test_attributions_sum_to_the_forecast_by_channel_and_by_day(sunspot_forecaster):
    forecast = sunspot_forecaster.forecast(**INPUTS, at=DATE + 30 * MINUTE)
    region, probability = forecast.regions.loc[0, ["region", "probability"]]
    explanation = forecast.explain(region)
    assert explanation.channels.sum() == pytest.approx(probability - explanation.baseline)
    assert explanation.hours.abs().idxmax() == -24


def test_saved_model_forecasts_alike(any_forecaster, tmp_path):
    any_forecaster.save(tmp_path / "model")
    actual = get_probabilities(Forecaster.load(tmp_path / "model"), REPORTS, DATE)
    assert actual == get_probabilities(any_forecaster, REPORTS, DATE)


def test_live_forecast_equals_that_from_the_complete_tables(any_forecaster):
    offset = pd.Timestamp.now("UTC").tz_localize(None).floor("D") - DATE
    reports = REPORTS.assign(date=REPORTS["date"] + offset, issued=REPORTS["issued"] + offset)
    times = FLARES.select_dtypes("datetime")
    flares = FLARES.assign(**(times + offset), goes_scale="current")
    with serve_http(FakeMirror(pd.DataFrame(), flares, sunspots=reports)) as url:
        forecast = any_forecaster.forecast_live(url=url)
    actual = [forecast.disc_probability, *forecast.regions["probability"]]
    assert actual == pytest.approx(
        get_probabilities(any_forecaster, reports, forecast.time, flares)
    )
