from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sktime_flare.datasets import WindowRule
from sktime_flare.datasets.reference_forecasts import read_forecasts
from sktime_flare.forecasting._region_references import match_regions
from tests.datasets.sunspots.formats import format_daypre, format_solar_regions, write_archive
from tests.forecasting.inputs import (
    ARCHIVE_COVERAGE,
    ARCHIVE_FLARES,
    ARCHIVE_KEYWORDS,
    SUNSPOT_INPUTS,
    SUNSPOT_REPORTS,
)

REPORTS = SUNSPOT_REPORTS[SUNSPOT_REPORTS["date"].between("2011-03-01", "2011-06-30")].dropna()
REPORTS = REPORTS.assign(percent=(REPORTS["area"] // 20).clip(1, 90)).astype({"region": int})
PERIOD = SUNSPOT_INPUTS | {"start": "2011-02-20 00:30", "end": "2011-07-10"}
DAYPRE_FILES = {
    f"{date - pd.Timedelta(days=1):%Y%m%d}daypre.txt": format_daypre(
        date, rows.set_index("region")["percent"].astype(int).to_dict()
    )
    for date, rows in REPORTS.groupby("date")
}


def check_region_comparison(hindcast, name="SWPC"):
    rows = hindcast.scored("regions").drop_duplicates(["region", "end"])
    rows = rows.merge(REPORTS, left_on=["region", "end"], right_on=["region", "date"])
    observed = rows["observed"].to_numpy(float)
    actual = hindcast.comparison("regions").loc[name, "brier_skill"]
    assert actual["n"] == len(REPORTS)
    for column, probability in (("ours", rows["probability"]), ("theirs", rows["percent"] / 100)):
        expected = 1 - np.mean((probability - observed) ** 2) / observed.var()
        assert actual[column] == pytest.approx(expected)


@pytest.mark.parametrize("every", ["24h", "6h"])
def test_solar_regions_json_is_compared_once_per_region_and_day(
    sunspot_forecaster, tmp_path, every
):
    (tmp_path / "swpc.json").write_text(format_solar_regions(REPORTS, REPORTS["percent"]))
    hindcast = sunspot_forecaster.hindcast(against=tmp_path / "swpc.json", every=every, **PERIOD)
    check_region_comparison(hindcast)
    assert hindcast.against is None
    assert "Against SWPC" in repr(hindcast).partition("Regions:")[2]


def test_daypre_reports_are_compared_per_region_and_for_the_disc(sunspot_forecaster, tmp_path):
    late_report = format_daypre(pd.Timestamp("2011-07-05"), {}, pd.Timestamp("2011-07-05 09:00"))
    files = DAYPRE_FILES | {"20110704daypre.txt": late_report, "20110705daypre.txt": ":Product"}
    write_archive(tmp_path / "2011_daypre.tar.gz", files)
    hindcast = sunspot_forecaster.hindcast(against=tmp_path, **PERIOD)
    check_region_comparison(hindcast)
    assert hindcast.against["probability"].tolist() == [0.6] * len(DAYPRE_FILES)
    assert "Skipped 2 reports" in repr(hindcast)


@pytest.mark.parametrize(
    ("rule_fields", "expected"),
    [
        ({"flare_threshold": "C1.0"}, {"regions": 0.99}),
        ({"flare_threshold": "X1.0"}, {"regions": 0.01, "disc": 0.1}),
        ({"lead_seconds": 86400}, {"disc": 0.5}),
        ({"disc": True, "lead_seconds": 7200}, {"disc": 0.6}),
    ],
)
def test_models_event_selects_the_daypre_column(tmp_path, rule_fields, expected):
    (tmp_path / "report").write_text(format_daypre(pd.Timestamp("2011-03-01"), {11200: 30}))
    tables = read_forecasts(tmp_path / "report", WindowRule(goes_scale="legacy", **rule_fields))
    assert {key: table.forecasts["probability"].item() for key, table in tables.items()} == expected


@pytest.mark.parametrize(
    "rule_fields", [{"flare_threshold": "M5.0"}, {"lead_seconds": 86400}, {"disc": True}]
)
def test_solar_regions_json_for_another_event_raises(tmp_path, rule_fields):
    (tmp_path / "regions.json").write_text(format_solar_regions(REPORTS))
    with pytest.raises(ValueError, match="but the model forecasts a flare"):
        read_forecasts(tmp_path / "regions.json", WindowRule(**rule_fields))


def test_custom_table_with_four_digit_numbers_is_compared(sunspot_forecaster):
    table = REPORTS[["date", "percent"]].assign(noaa_ar=REPORTS["region"] % 10000)
    columns = {"valid_from": "date", "percent": "percent"}
    hindcast = sunspot_forecaster.hindcast(against=table, against_columns=columns, **PERIOD)
    check_region_comparison(hindcast, "other forecasts")


def test_harp_with_two_numbers_has_the_probability_of_either():
    day = np.datetime64("2014-10-22", "s")
    regions = pd.DataFrame(
        {
            "region": [1, 1, 2, 3],
            "noaa": ["12192 12193", "12192 12193", "12194", ""],
            "end": day + np.array([-3600, 720, 4 * 3600, 0], "timedelta64[s]"),
            "probability": 0.1,
        }
    )
    references = pd.DataFrame(
        {"valid_from": day, "noaa": ["12192", "12193", "12194"], "probability": [0.5, 0.2, 0.9]}
    )
    actual = match_regions(references, regions, WindowRule(), np.timedelta64(7200, "s"))
    assert actual["probability"].to_dict() == {1: pytest.approx(0.6)}


def test_sharp_hindcast_equals_its_own_table_of_regions(
    calibrated_forecaster, regional_hindcast, tmp_path
):
    regional_hindcast.write_report(tmp_path)
    arguments = ARCHIVE_COVERAGE | {"every": "6h", "against": tmp_path / "regions.csv"}
    hindcast = calibrated_forecaster.hindcast(ARCHIVE_KEYWORDS, ARCHIVE_FLARES, **arguments)
    actual = hindcast.comparison("regions").loc["other forecasts"]
    assert actual["n"].min() > 100
    np.testing.assert_allclose(actual["difference"], 0, atol=1e-12)


def test_log_of_several_other_models_raises(sunspot_forecaster, tmp_path):
    for name in ("first", "second"):
        forecaster = replace(sunspot_forecaster, trained_on=name)
        forecaster.forecast(**SUNSPOT_INPUTS).write(tmp_path / "log.jsonl")
    with pytest.raises(ValueError, match="by several other models"):
        sunspot_forecaster.hindcast(against=tmp_path / "log.jsonl", **PERIOD)


def test_log_gives_the_rows_of_the_hindcasts_own_model(sunspot_forecaster, tmp_path):
    other = replace(sunspot_forecaster, channels=sunspot_forecaster.channels[::-1])
    for forecaster, probability in ((other, 0.9), (sunspot_forecaster, 0.2)):
        forecast = sunspot_forecaster.forecast(**SUNSPOT_INPUTS, at="2011-06-01 00:30")
        forecast.model_id = forecaster._config.model_id
        forecast.regions["probability"] = probability
        forecast.write(tmp_path / "log.jsonl")
    hindcast = sunspot_forecaster.hindcast(against=tmp_path / "log.jsonl", **PERIOD)
    assert set(hindcast.against_regions["probability"].round(9)) == {0.2}


def test_overlapping_copies_of_solar_regions_json_count_once(sunspot_forecaster, tmp_path):
    paths = [tmp_path / "a.json", tmp_path / "b.json"]
    for path, rows in zip(paths, (REPORTS[:500], REPORTS[400:]), strict=True):
        path.write_text(format_solar_regions(rows, rows["percent"]))
    check_region_comparison(sunspot_forecaster.hindcast(against=paths, **PERIOD))


def test_first_valid_daypre_report_of_each_day_counts(tmp_path):
    day = pd.Timestamp("2011-03-01")
    texts = [
        format_daypre(day, {11200: 40}, day - pd.Timedelta(hours=1)),
        format_daypre(day, {11200: 30, 11201: 145}),
        format_daypre(day + pd.Timedelta(days=1), {11200: 50}).replace(
            "Prob: 2011 Mar", "Prob: 2011 Feb"
        ),
        format_daypre(day + pd.Timedelta(days=2), {11200: 60}).partition("Class_X")[0],
    ]
    for index, text in enumerate(texts):
        (tmp_path / f"{index}daypre.txt").write_text(text)
    tables = read_forecasts(tmp_path, WindowRule(goes_scale="legacy"))
    assert tables["regions"].forecasts["probability"].tolist() == [0.3]
    assert len(tables["disc"].forecasts) == 2
