from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

from sktime_flare.datasets.reference_forecasts import read_forecasts
from sktime_flare.forecasting._config import GOES_SCALE_DESCRIPTIONS
from tests.datasets.servers import FakeMirror, make_swpc_forecasts
from tests.forecasting.inputs import DISC_FLARES, KEYWORDS
from tests.support import serve_http

ISSUE_TIMES = pd.date_range("2002-01-01 22:00", periods=99)
VALID_DAYS = pd.date_range("2002-01-02", periods=99).strftime("%Y-%m-%d")
PERCENTAGES = np.resize([10, 70, 70, 1, 35], 99)
FRACTIONS = PERCENTAGES / 100
PERIOD = {"flares": DISC_FLARES, "start": "2001-12-01 22:00", "end": "2002-04-30"}


def load_references(forecaster, against):
    return forecaster.hindcast(flares=DISC_FLARES, against=against).against


def replace_rule(forecaster, **changes):
    return replace(forecaster, rule=replace(forecaster.rule, **changes))


def test_spreadsheet_export_is_parsed_like_swpc_table(disc_forecaster, tmp_path):
    table = make_swpc_forecasts(ISSUE_TIMES, np.resize([0.01, 0.6], 99))
    expected = load_references(disc_forecaster, table)
    percentages = (100 * table.set_index(table.pop("issued").dt.date)).round().astype(int)
    text = percentages.rename(columns=str.upper)[::-1].to_csv(sep=";")
    (tmp_path / "export.csv").write_text(f"SWPC's forecasts\n\n{text}")
    actual = load_references(disc_forecaster, tmp_path / "export.csv")
    pd.testing.assert_frame_equal(actual, expected)


def test_dates_without_time_default_to_swpc_issue_time_or_raise_if_ambiguous(disc_forecaster):
    days = ISSUE_TIMES.normalize()
    for dates in (days, days.strftime("%Y-%m-%d")):
        table = pd.DataFrame({"issued": dates, "probability": 0.3})
        assert load_references(disc_forecaster, table)["time"].iloc[0].hour == 22
        with pytest.raises(ValueError, match="days of issue or the days forecast"):
            load_references(disc_forecaster, table.rename(columns={"issued": "date"}))
    one_percent = pd.DataFrame({"issued": days, "m_day1": 1})
    assert set(load_references(disc_forecaster, one_percent)["probability"]) == {0.01}


def test_references_for_other_scale_period_or_class_are_not_compared(disc_forecaster):
    options = {"flares": DISC_FLARES, "against": make_swpc_forecasts(ISSUE_TIMES, 0.3)}
    other_scale = replace_rule(disc_forecaster, goes_scale="current").hindcast(**options)
    assert "99 reference forecasts are not compared" in str(other_scale)
    assert "same period" in str(disc_forecaster.hindcast(start="2002-01-01 12:00", **options))
    other_class = replace_rule(disc_forecaster, flare_threshold="C5.0")
    with (
        serve_http(FakeMirror(KEYWORDS, DISC_FLARES)) as url,
        pytest.raises(ValueError, match=r"the model forecasts a flare of at least C5\.0"),
    ):
        other_class.hindcast(flares=DISC_FLARES, against="swpc", url=url)


def check_brier_skill(hindcast):
    """Compare with the skill of ``FRACTIONS`` on outcomes taken directly from the flare list."""
    major_flares = DISC_FLARES[DISC_FLARES["goes_class"].str[0].isin(["M", "X"])]
    y = VALID_DAYS.isin(major_flares["peak_time"].dt.strftime("%Y-%m-%d")).astype(int)
    actual = hindcast.comparison().loc[hindcast.against_name, "brier_skill"]
    assert actual["n"] == 99
    assert actual["theirs"] == pytest.approx(1 - brier_score_loss(y, FRACTIONS) / y.var())


@pytest.mark.parametrize(
    ("columns", "mapping"),
    [
        ({"time": ISSUE_TIMES, "probability": FRACTIONS}, None),
        ({"valid_from": VALID_DAYS, "probability": FRACTIONS}, None),
        ({"date": VALID_DAYS, "m_day1": PERCENTAGES}, {"valid_from": "date"}),
        ({"time": VALID_DAYS, "probability": FRACTIONS}, {"valid_from": "time"}),
        ({"date": ISSUE_TIMES.date, "m_day1": PERCENTAGES}, {"time": "date"}),
        (
            {"VALID_DATE": VALID_DAYS, "NOAA": 0.2, "METHOD": FRACTIONS},
            {"valid_from": "VALID_DATE", "probability": "METHOD"},
        ),
        (
            {"date": VALID_DAYS, "m_24h": PERCENTAGES, "x_24h": 1},
            {"valid_from": "date", "probability": "m_24h"},
        ),
    ],
)
def test_layouts_give_same_brier_skill(disc_forecaster, tmp_path, columns, mapping):
    path = tmp_path / "reference.csv"
    pd.DataFrame(columns).to_csv(path, index=False)
    check_brier_skill(disc_forecaster.hindcast(against=path, against_columns=mapping, **PERIOD))
    if mapping is not None:
        with pytest.raises(ValueError, match="against_columns"):
            disc_forecaster.hindcast(against=path, **PERIOD)


def test_json_lines_are_read(disc_forecaster, tmp_path):
    table = pd.DataFrame({"time": ISSUE_TIMES.astype(str), "probability": FRACTIONS})
    table.to_json(tmp_path / "reference.jsonl", orient="records", lines=True)
    check_brier_skill(disc_forecaster.hindcast(against=tmp_path / "reference.jsonl", **PERIOD))


def test_text_and_page_state_how_solar_probabilities_json_was_read(disc_forecaster, tmp_path):
    dates = ISSUE_TIMES.strftime("%Y-%m-%dT00:00:00")
    table = pd.DataFrame({"date": dates, "c_class_1_day": 99, "m_class_1_day": PERCENTAGES})
    path = tmp_path / "solar_probabilities.json"
    table.assign(m_class_2_day=5)[::-1].to_json(path, orient="records")
    hindcast = disc_forecaster.hindcast(against=path, **PERIOD)
    assert hindcast.against_name == "SWPC"
    check_brier_skill(hindcast)
    for text in (str(hindcast), hindcast.write_report(tmp_path / "out").read_text()):
        assert "m_class_1_day as percentages, date as the day of issue at 22:00 UTC" in text
        assert "the first is 10.0% for 2002-01-02 00:00 to 2002-01-03 00:00" in text


@pytest.mark.parametrize("against", [None, "swpc"])
def test_against_columns_requires_table(disc_forecaster, against):
    with (
        serve_http(FakeMirror(KEYWORDS, DISC_FLARES)) as url,
        pytest.raises(ValueError, match="`against_columns` needs a table"),
    ):
        disc_forecaster.hindcast(against=against, against_columns={"time": "a"}, url=url, **PERIOD)


@pytest.fixture(scope="module")
def written_table(disc_forecaster, tmp_path_factory):
    directory = tmp_path_factory.mktemp("hindcast")
    disc_forecaster.hindcast(**PERIOD).write_report(directory)
    return pd.read_csv(directory / "forecasts.csv", parse_dates=["time"])


def test_in_sample_rows_of_written_table_are_not_compared(disc_forecaster, written_table):
    table = written_table.assign(in_training=written_table["time"] < "2002-02-01")
    hindcast = disc_forecaster.hindcast(against=table, **PERIOD)
    assert hindcast.against["time"].min() == pd.Timestamp("2002-02-01 22:00")
    comparison = hindcast.comparison().loc["other forecasts", "brier_skill"]
    assert comparison[["n", "difference"]].tolist() == pytest.approx([88, 0])
    assert "62 in the training period of their model" in str(hindcast)
    in_sample = disc_forecaster.hindcast(against=table.assign(in_training=True), **PERIOD)
    assert "other forecasts" not in in_sample.comparison().index


@pytest.mark.parametrize("states_event", [True, False])
@pytest.mark.parametrize(
    ("changes", "messages"),
    [
        ({"flare_threshold": "C5.0"}, ["model's event", "outcomes are not those of .* C5.0"]),
        ({"horizon_seconds": 48 * 3600}, ["model's event", "48 h .* model's horizon"]),
        ({"lead_seconds": 3600}, ["model's event", "1 h .* model's lead"]),
        ({"goes_scale": "current"}, ["model's GOES scale"] * 2),
    ],
)
def test_written_table_for_other_event_is_rejected(
    disc_forecaster, written_table, states_event, changes, messages
):
    # Neither `Hindcast.disc` nor a table of version 0.3.0 has these columns.
    table = written_table.drop(columns=[] if states_event else ["event", "flare_threshold"])
    assert len(disc_forecaster.hindcast(against=table, **PERIOD).against) == 120
    with pytest.raises(ValueError, match=messages[0] if states_event else messages[1]):
        replace_rule(disc_forecaster, **changes).hindcast(against=table, **PERIOD)


def test_written_table_may_describe_its_scale(disc_forecaster, written_table):
    legacy, current = (
        written_table.assign(goes_scale=GOES_SCALE_DESCRIPTIONS[scale])
        for scale in ("legacy", "current")
    )
    assert len(disc_forecaster.hindcast(against=legacy, **PERIOD).against) == 120
    with pytest.raises(ValueError, match="is not the model's GOES scale, legacy"):
        disc_forecaster.hindcast(against=current, **PERIOD)


def test_regional_hindcast_is_reference_only_for_full_disc(
    disc_forecaster, regional_hindcast, tmp_path
):
    regional_hindcast.write_report(tmp_path)
    rule = replace(regional_hindcast.rule, disc=True)
    actual = read_forecasts(tmp_path / "forecasts.csv", rule)["disc"].forecasts
    expected = regional_hindcast.disc.query("not in_training")["probability"].dropna()
    np.testing.assert_allclose(actual["probability"], expected)
    with pytest.raises(ValueError, match="has forecasts for regions"):
        disc_forecaster.hindcast(against=tmp_path / "regions.csv", **PERIOD)
