"""The reading of reference forecasts: units, columns, periods and events."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sktime_flare.datasets import WindowRule, reference_forecasts


def read_disc_forecasts(*arguments):
    return reference_forecasts.read_forecasts(*arguments)["disc"]


RULE = WindowRule(goes_scale="legacy", lead_seconds=2 * 3600, disc=True)
DAYS = pd.date_range("2013-03-02", periods=4, unit="s")
HOUR = pd.Timedelta("1h")
ISSUE_TIMES = DAYS - 2 * HOUR
TABLE = pd.DataFrame({"time": ISSUE_TIMES, "probability": [0.1, 0.2, 0.3, 0.4]})


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("p", [0, 1, 1, 0], [0, 1, 1, 0]),
        ("p", [0.5, 1, 1, 1], [0.5, 1, 1, 1]),
        ("p", [1, 1, 1, 5], [0.01, 0.01, 0.01, 0.05]),
        ("p", [0, 1, 30, 100], [0, 0.01, 0.3, 1]),
        ("p", ["0.5%", "1 %", "0", None], [0.005, 0.01, 0]),
        ("p (%)", [0.5, 1, 0.2, 25], [0.005, 0.01, 0.002, 0.25]),
        ("m_day1", [1, 1, 1, 1], [0.01] * 4),
        ("p", [0.2, -0.01, -0.01, 0.3], [0.2, 0.3]),
        ("p", ["0.2", "NA", "-999", "0.3"], [0.2, 0.3]),
    ],
)
def test_unit_is_inferred_if_all_cells_agree(name, values, expected):
    table = pd.DataFrame({"valid_from": DAYS, name: values})
    actual = read_disc_forecasts(table, RULE, {"probability": name})
    assert actual.forecasts["probability"].tolist() == pytest.approx(expected)
    assert (f"{4 - len(expected)} without a prob" in actual.description) == (len(expected) < 4)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0.1, 0.7, 25, 0.1], "row 3.*does not match the unit"),
        ([10, 70, 0.25, 10], "row 3.*does not match the unit"),
        ([0, 1, 25, 1], "row 3.*does not match the unit"),
        (["0.1", "0.7", "25%", "0.1"], "row 3.*does not match the unit"),
        ([0.1, 0.7, 1.01, 0.1], "row 3.*does not match the unit"),
        ([10, 70, 250, 10], "row 3.*from 0 to 100"),
        ([0.1, 0.7, np.inf, 0.1], "row 3.*is not a probability"),
        (["0.1", "0.7", "-inf", "0.1"], "row 3.*is not a probability"),
        ([0.1, 0.7, -0.2, 0.1], "row 3.*is not a probability"),
        ([0.1, 0.7, -0.2, -0.1], "row 3.*is not a probability"),
        ([1, 1, 1, 1], "may mean 1% or 100%"),
        ([np.nan] * 4, "has no probability"),
    ],
)
def test_invalid_or_ambiguous_probability_raises_error(values, message):
    with pytest.raises(ValueError, match=message):
        read_disc_forecasts(TABLE.assign(probability=values), RULE)


def test_percent_key_states_unit():
    table = TABLE.assign(probability=[0.5, 1, 25, 0.1])
    actual = read_disc_forecasts(table, RULE, {"percent": "probability"}).forecasts
    assert actual["probability"].tolist() == pytest.approx([0.005, 0.01, 0.25, 0.001])


def test_mapping_distinguishes_names_that_differ_only_in_brackets():
    table = pd.DataFrame({"day": DAYS, "p (X)": 0.1, "p (M)": 0.4})
    mapping = {"valid_from": "day", "probability": "p (M)"}
    assert set(read_disc_forecasts(table, RULE, mapping).forecasts["probability"]) == {0.4}
    with pytest.raises(ValueError, match=r"no column p \(M\)"):
        read_disc_forecasts(table.drop(columns="p (M)"), RULE, mapping)


@pytest.mark.parametrize(("letter", "day"), [("c", 1), ("m", 2), ("x", 3)])
def test_class_and_lead_select_swpc_column(letter, day):
    table = pd.DataFrame({f"{a}_class_{n}_day": [5] * 4 for a in "cmx" for n in (1, 2, 3)})
    table = table.assign(date=DAYS, **{f"{letter}_class_{day}_day": 40})
    rule = replace(
        RULE, flare_threshold=f"{letter.upper()}1.0", lead_seconds=(24 * day - 22) * 3600
    )
    actual = read_disc_forecasts(table, rule).forecasts
    assert set(actual["probability"]) == {0.4}
    assert actual["valid_from"].tolist() == list(DAYS + 24 * day * HOUR)


@pytest.mark.parametrize(
    ("columns", "mapping", "message"),
    [
        ({}, {"issued": "time"}, "against_columns must map any of"),
        ({}, "time", "against_columns must map any of"),
        ({}, {"percent": "a", "probability": "a"}, "either probability or percent"),
        ({}, {"probability": "NICT"}, "no column NICT.*Available columns: time, probability"),
        ({"x_day1": 0.1}, {"probability": "x_day1"}, r"forecasts X1\.0 flares"),
        ({"m_day2": 0.1}, {"probability": "m_day2"}, "model's lead"),
        ({"time": DAYS, "m_day1": 0.1}, {"probability": "m_day1"}, "days of issue or the days"),
        ({"valid_from": DAYS + 24 * HOUR}, None, "model's lead"),
        ({"valid_until": DAYS + 48 * HOUR}, None, "model's horizon"),
        ({"flare_threshold": "X1.0"}, None, "model's flare class"),
        ({"goes_scale": None}, None, "neither legacy nor current"),
        ({"in_training": "perhaps"}, None, "neither True nor False"),
        ({"region": 11158}, None, "forecasts for regions"),
        ({"time": ISSUE_TIMES[[0, 1, 2, 1]]}, None, "two different .* rows 2 and 4"),
    ],
)
def test_invalid_mapping_or_other_event_raises_error(columns, mapping, message):
    with pytest.raises(ValueError, match=message):
        read_disc_forecasts(TABLE.assign(**columns), RULE, mapping)


def test_valid_from_is_ambiguous_for_later_swpc_day():
    table = pd.DataFrame({"valid_from": DAYS, "m_day1": 0.1, "m_day2": 0.2})
    with pytest.raises(ValueError, match="start of day 1 or of day 2"):
        read_disc_forecasts(table, replace(RULE, lead_seconds=26 * 3600))


def test_equivalent_statements_of_event_are_accepted():
    last_minutes = DAYS + pd.Timedelta("23h59min")
    table = TABLE.assign(flare_threshold="m1", valid_until=last_minutes, region="disc", event=1)
    assert read_disc_forecasts(table, RULE).forecasts["valid_from"].tolist() == list(DAYS)


def test_regional_forecast_gives_full_disc_probability_and_period():
    region_starts = ISSUE_TIMES[[0, 0, 1, 1]] + pd.to_timedelta([2, 1, 2, -30], "h")
    table = TABLE.assign(
        time=ISSUE_TIMES[[0, 0, 1, 1]],
        region=[7, 8, 7, 8],
        valid_from=region_starts,
        valid_until=region_starts + 24 * HOUR,
        disc_probability=[0.6, 0.6, 0.7, 0.7],
        event=replace(RULE, disc=False).event,
    )
    actual = read_disc_forecasts(table, RULE).forecasts
    assert actual["probability"].tolist() == [0.6, 0.7]
    assert actual["valid_from"].tolist() == list(DAYS[:2])
    with pytest.raises(ValueError, match="forecasts for regions"):
        read_disc_forecasts(table, RULE, {"probability": "probability"})
