import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from sktime_flare.cli import main
from sktime_flare.exceptions import IncompleteResultsWarning, StaleDataError
from sktime_flare.forecasting import forecast_all
from sktime_flare.forecasting._sources import inputs
from tests.datasets.servers import FakeMirror
from tests.forecasting.inputs import SUNSPOT_FLARES, SUNSPOT_INPUTS, SUNSPOT_REPORTS
from tests.support import serve_http

TIME = "2011-06-15 00:30"


def change_event(forecaster, probability=None, **rule_fields):
    """Return the model for another event, with a constant ``probability`` if one is provided."""
    forecaster = replace(forecaster, rule=replace(forecaster.rule, **rule_fields))
    if probability is None:
        return forecaster
    model = DummyClassifier().fit([[0], [0]], [0, 1], [1 - probability, probability])
    return replace(forecaster, model=model, usual_windows=[])


def test_stronger_class_is_capped_for_each_region_and_for_the_disc(sunspot_forecaster):
    original = sunspot_forecaster.forecast(**SUNSPOT_INPUTS, at=TIME)
    limit = original.regions["probability"].median()
    models = [
        change_event(sunspot_forecaster, 0.9, flare_threshold="X1.0"),
        sunspot_forecaster,
        change_event(sunspot_forecaster, limit, flare_threshold="C1.0"),
        change_event(sunspot_forecaster, 0.9, flare_threshold="X1.0", lead_seconds=86400),
    ]
    result = forecast_all(models, **SUNSPOT_INPUTS, at=TIME)
    table = result.summary()
    assert list(table) == ["X1.0 day 1", "M1.0 day 1", "C1.0 day 1", "X1.0 day 2"]
    assert (table["X1.0 day 1"] == table["M1.0 day 1"]).all()
    assert (table["M1.0 day 1"] <= table["C1.0 day 1"]).all()
    np.testing.assert_allclose(table["X1.0 day 2"].iloc[1:], 0.9)  # no weaker class on that day

    actual = result.forecasts["M1.0 day 1"].regions
    expected = original.regions["probability"].clip(upper=limit)
    np.testing.assert_allclose(actual["probability"], expected)
    assert actual["alarm"].tolist() == (expected > sunspot_forecaster.alarm_level).tolist()
    assert (
        actual["note"].str.contains("capped").sum()
        == (original.regions["probability"] > limit + 1e-9).sum()
    )


def test_classes_on_different_scales_are_ordered_by_flux(sunspot_disc_forecaster):
    legacy = change_event(sunspot_disc_forecaster, 0.5)  # a current M1.4
    current = change_event(
        sunspot_disc_forecaster, 0.3, flare_threshold="M1.2", goes_scale="current"
    )
    table = forecast_all([legacy, current], **SUNSPOT_INPUTS).summary()
    np.testing.assert_allclose(table, [[0.3, 0.3]])


def test_each_input_is_parsed_once(sunspot_forecaster, sunspot_disc_forecaster, monkeypatch):
    calls = []
    for name in ("FlareCatalog", "SunspotCatalog"):
        parse = getattr(inputs, name)
        monkeypatch.setattr(
            inputs, name, lambda *args, parse=parse: calls.append(parse) or parse(*args)
        )
    forecast_all([sunspot_forecaster, sunspot_disc_forecaster] * 2, **SUNSPOT_INPUTS)
    assert len(calls) == len(set(calls)) == 2


def test_live_data_is_downloaded_once(sunspot_forecaster, sunspot_disc_forecaster):
    models = [sunspot_forecaster, sunspot_disc_forecaster] * 2
    mirror = FakeMirror(pd.DataFrame(), SUNSPOT_FLARES, sunspots=SUNSPOT_REPORTS)
    with serve_http(mirror) as url:
        actual = forecast_all(models, live=True, url=url, at=TIME).summary()
    assert len(mirror.request_paths) == len(set(mirror.request_paths))
    pd.testing.assert_frame_equal(actual, forecast_all(models, **SUNSPOT_INPUTS, at=TIME).summary())


def test_stale_model_does_not_prevent_the_others(sunspot_disc_forecaster, disc_forecaster):
    arguments = SUNSPOT_INPUTS | {"sunspots": SUNSPOT_REPORTS.head(500), "at": TIME}
    with pytest.warns(IncompleteResultsWarning, match="needs a sunspot report"):
        result = forecast_all({"a": sunspot_disc_forecaster, "b": disc_forecaster}, **arguments)
    assert result.is_stale and list(result.forecasts) == ["M1.0 day 1 (b)"]
    assert "M1.0 day 1 (a) has no forecast" in repr(result)
    with pytest.raises(StaleDataError):
        forecast_all([sunspot_disc_forecaster], **arguments)


def test_failed_download_concerns_only_the_models_that_need_it(sunspot_forecaster, disc_forecaster):
    mirror = FakeMirror(pd.DataFrame(), SUNSPOT_FLARES, sunspots=SUNSPOT_REPORTS.head(10))
    with (
        serve_http(mirror) as url,
        pytest.warns(IncompleteResultsWarning, match="no sunspot report"),
    ):
        result = forecast_all([sunspot_forecaster, disc_forecaster], live=True, url=url, at=TIME)
    assert (list(result.errors), list(result.forecasts)) == (["M1.0 day 1 (1)"], ["M1.0 day 1 (2)"])


def test_disc_model_caps_a_regional_model_and_its_regions(
    sunspot_forecaster, sunspot_disc_forecaster
):
    weaker = change_event(sunspot_disc_forecaster, 0.02, flare_threshold="C1.0")  # 2 hours later
    table = forecast_all([sunspot_forecaster, weaker], **SUNSPOT_INPUTS, at=TIME).summary()
    assert table["M1.0 day 1"].max() == table.loc["Full disc", "M1.0 day 1"] == pytest.approx(0.02)


def test_page_escapes_text(sunspot_forecaster, sunspot_disc_forecaster):
    models = [replace(sunspot_forecaster, trained_on="<script>"), sunspot_disc_forecaster]
    result = forecast_all(models, **SUNSPOT_INPUTS, at=TIME)
    page = result.to_html()
    assert "<script>" not in page
    assert all(f"{value:.1%}" in page for value in result.summary().stack().dropna())


def test_concurrent_appends_lose_no_row(sunspot_forecaster, tmp_path):
    forecast, path = sunspot_forecaster.forecast(**SUNSPOT_INPUTS, at=TIME), tmp_path / "log.jsonl"
    path.write_text('{"note": "no final newline"}')
    forecast.to_frame()
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(forecast.write, [path] * 8))
    records = [json.loads(line) for line in path.read_text().splitlines()]
    assert len(records) == 1 + 8 * len(forecast.regions)


def test_file_of_another_format_is_not_appended_to(sunspot_disc_forecaster, tmp_path):
    (tmp_path / "log.jsonl").write_text("time,probability\n")
    with pytest.raises(ValueError, match="is not JSON Lines"):
        sunspot_disc_forecaster.forecast(**SUNSPOT_INPUTS).write(tmp_path / "log.jsonl")
    assert (tmp_path / "log.jsonl").read_text() == "time,probability\n"


def test_commands_from_download_to_a_verified_log(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mirror = FakeMirror(pd.DataFrame(), SUNSPOT_FLARES, sunspots=SUNSPOT_REPORTS)
    with serve_http(mirror) as url:
        assert main(f"fetch --sunspots 2010-03-01 2010-09-01 --out sun --url {url}".split()) == 0
    for name, options in {"c": "--flare-threshold C3.0", "m": "", "disc": "--disc"}.items():
        command = f"train --data sun --flares-until 2010-08-01 --out {name} {options}"
        assert main(command.split()) == 0
    assert "trained on full disc with sunspots" in capsys.readouterr().out
    for day in (*range(10, 18), 10):
        command = f"predict c m disc --data sun --at 2010-08-{day}T00:30 --out log.jsonl"
        assert main(command.split()) == 0
    assert main("predict c m --data sun --out all.json".split()) == 0  # noqa: SIM905
    assert set(pd.read_json("all.json")["flare_threshold"]) == {"C3.0", "M1.0"}
    capsys.readouterr()

    command = "hindcast m --data sun --start 2010-08-05T00:30 --against log.jsonl --out replay"
    assert main(command.split()) == 0
    output = capsys.readouterr().out
    region_count = SUNSPOT_REPORTS["date"].between("2010-08-10", "2010-08-17").sum()
    assert f"give {region_count} forecasts for regions" in output
    assert "give 8 forecasts;" in output
    assert f"on {region_count} forecasts)" in output

    for models in ("m", "disc", "m disc"):
        assert main(f"predict {models} --data sun --at 2010-09-10T00:30".split()) == 3
    assert main(["predict", "m", "--flares", "sun/flares.csv"]) == 2
    assert "needs NOAA's reports in --sunspots" in capsys.readouterr().err
