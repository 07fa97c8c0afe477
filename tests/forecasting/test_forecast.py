import json
from dataclasses import replace
from functools import partial
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from sktime_flare.datasets import make_flare_dataset
from tests.datasets.builders import FULL_COVERAGE, HOUR
from tests.forecasting.inputs import (
    ARCHIVE_COVERAGE,
    ARCHIVE_FLARES,
    ARCHIVE_KEYWORDS,
    CHANNEL_COLUMNS,
    DISC_FLARES,
    FLARES,
    ISSUE_TIME,
    KEYWORDS,
    make_region_rows,
)


def test_text_csv_and_page_show_attributions_of_each_alarm(forecaster):
    forecast = replace(forecaster, trained_on="<b>custom</b>").forecast(KEYWORDS, FLARES)
    assert set(forecast.reasons) == set(forecast.regions.query("alarm == True")["region"]) == {1}
    explanation = forecast.explain(1)
    assert explanation.probability == pytest.approx(forecast.regions["probability"][0])
    assert forecast.reasons[1].startswith(f"{explanation.channels.idxmax()} +")
    for text in (str(forecast), forecast.to_csv(), forecast.to_html()):
        assert forecast.reasons[1] in text
    for text in (str(forecast), forecast.to_html()):
        assert "its attribution: the percentage points" in text
    assert "<b>custom" not in forecast.to_html()


def test_text_states_alarm_level_and_counts_recently_stale_regions(forecaster):
    recently_stale = make_region_rows(6666, "14006", age_hours=200)
    long_stale = make_region_rows(7777, "13007", age_hours=2000)
    forecast = forecaster.forecast(pd.concat([KEYWORDS, recently_stale, long_stale]), FLARES)
    base_rate = make_flare_dataset(40, random_state=0).y.mean()
    assert f"raised above a probability of {base_rate:.1%}" in str(forecast)
    assert "Not shown: 2 stale" in str(forecast)
    for harp in ("6666", "7777"):
        assert harp not in str(forecast)
        assert f"{harp}," in forecast.to_csv()


def test_archive_notes_appear_in_hindcast_but_not_in_forecast(forecaster):
    zero_rows = make_region_rows(9, "13009", age_hours=2000)
    zero_rows[CHANNEL_COLUMNS] = 0
    keywords = pd.concat([zero_rows, KEYWORDS])
    forecast = forecaster.forecast(keywords, FLARES)
    expected = forecaster.forecast(KEYWORDS, FLARES)
    assert (str(forecast), forecast.to_html()) == (str(expected), expected.to_html())
    hindcast = forecaster.hindcast(keywords, FLARES, start=forecast.time, **FULL_COVERAGE)
    assert hindcast.notes[0].startswith("60 rows")


@pytest.mark.parametrize(
    ("name", "read_table"),
    [
        ("a.csv", pd.read_csv),
        ("a", pd.read_csv),
        ("a.2026-04-22", pd.read_csv),
        ("a.tsv", partial(pd.read_csv, sep="\t")),
        ("a.JSON", lambda path: pd.DataFrame(json.loads(path.read_text()))),
        ("a.jsonl", lambda path: pd.DataFrame(map(json.loads, path.read_text().splitlines()))),
        ("a.parquet", pd.read_parquet),
    ],
)
def test_written_table_states_event_times_and_model(forecaster, tmp_path, name, read_table):
    forecast = forecaster.forecast(KEYWORDS, FLARES)
    forecast.write(tmp_path / name)
    table = read_table(tmp_path / name).set_index("region")
    assert table["probability"][1] == pytest.approx(forecast.regions["probability"][0], rel=1e-12)
    row = table.loc[3]  # its last row is an hour old
    for column, hours in [
        ("time", 0),
        ("valid_from", -1),
        ("valid_until", 23),
        ("disc_valid_from", 0),
        ("disc_valid_until", 24),
    ]:
        assert pd.Timestamp(row[column]).tz_localize(None) == ISSUE_TIME + hours * HOUR
    assert row["event"] == "a flare of at least M1.0 within 24 h"
    assert row["flare_threshold"] == "M1.0"
    assert row["goes_scale"].startswith("GOES-15")
    assert row["model"] == "FlareEnsembleClassifier trained on simulated data"


def test_full_disc_table_states_event_times_and_model(disc_forecaster):
    forecast = disc_forecaster.forecast(flares=DISC_FLARES, at="2002-03-01 22:00")
    row = pd.read_csv(StringIO(forecast.to_csv())).iloc[0]
    assert row[["time", "valid_from", "valid_until", "event", "model"]].tolist() == [
        "2002-03-01 22:00:00",
        "2002-03-02 00:00:00",
        "2002-03-03 00:00:00",
        "a flare of at least M1.0 on the full disc within 24 h, starting 2 h ahead",
        "LastValueClassifier trained on full disc 2000-2001",
    ]
    assert not row["in_training"]
    in_sample_forecast = disc_forecaster.forecast(flares=DISC_FLARES, at="2001-03-01 22:00")
    assert in_sample_forecast.to_frame()["in_training"].item()


def test_forecast_without_regions_writes_full_disc_probability(calibrated_forecaster):
    at = ARCHIVE_KEYWORDS["T_REC"].max() + 48 * HOUR
    forecast = calibrated_forecaster.forecast(
        ARCHIVE_KEYWORDS, ARCHIVE_FLARES, at=at, **ARCHIVE_COVERAGE
    )
    for regions in (forecast.regions, forecast.regions[:0]):  # only stale regions, and none
        row = pd.read_csv(StringIO(replace(forecast, regions=regions).to_csv())).iloc[0]
        assert row["disc_probability"] == pytest.approx(forecast.disc_probability)
        assert (row["time"], row["disc_valid_until"]) == (str(at), str(at + 24 * HOUR))
    assert pd.isna(row["region"])
    assert (row["valid_from"], row["valid_until"]) == (str(at), str(at + 24 * HOUR))


def test_formulas_are_escaped_only_for_spreadsheets(forecaster, tmp_path):
    forecast = replace(forecaster.forecast(KEYWORDS, FLARES), model_name="=A1", trained_on="@b")
    for name in ("a.csv", "a.json"):
        forecast.write(tmp_path / name)
    assert (tmp_path / "a.csv").read_text() == forecast.to_csv()
    columns = ["model", "trained_on"]
    assert pd.read_csv(tmp_path / "a.csv").loc[0, columns].tolist() == ["'=A1", "'@b"]
    assert pd.read_json(tmp_path / "a.json").loc[0, columns].tolist() == ["=A1", "@b"]


def test_failed_explanation_does_not_lose_forecast(forecaster):
    forecaster = replace(
        forecaster, usual_windows=np.multiply(forecaster.usual_windows, 1e9).tolist()
    )
    forecast = forecaster.forecast(KEYWORDS, FLARES)
    for text in (str(forecast), forecast.to_csv(), forecast.to_html()):
        assert "unavailable (" in text
    assert forecast.to_frame()["probability"].count() == 3
