import os
import re
import shutil

import pandas as pd
import pytest

from sktime_flare._model_registry import AUGMENTERS, MODELS
from sktime_flare.benchmarking import load_results
from sktime_flare.classification import EncoderClassifier
from sktime_flare.cli import main
from sktime_flare.datasets import (
    WindowRule,
    load_flares,
    make_disc_flares,
    make_sharp_tables,
    make_sunspot_tables,
)
from sktime_flare.forecasting import Forecaster
from tests.datasets.archives import make_instance_files, pack_archive
from tests.datasets.servers import FakeJsoc, FakeMirror, make_swpc_forecasts
from tests.support import run_python, serve_http

KEYWORDS, FLARES = make_sharp_tables(30, random_state=0)
SHARP = "--keywords k.csv --flares f.csv"


def run_command(line):
    return main(line.split())


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    KEYWORDS.to_csv("k.csv", index=False)
    FLARES.to_csv("f.csv", index=False)
    return tmp_path


def test_help_does_not_import_numpy():
    code = (
        "import sys, sktime_flare.cli as cli; cli.make_parser().print_help(); print(*sys.modules)"
    )
    printed = run_python(code).stdout
    assert "benchmark" in printed
    assert "numpy" not in printed


def test_help_lists_every_model_and_augmenter(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    with pytest.raises(SystemExit):
        run_command("benchmark --help")
    assert set(re.findall(r"[\w-]+", capsys.readouterr().out)) >= {*MODELS, *AUGMENTERS}


@pytest.mark.exhaustive  # the README's first command runs it too
def test_benchmark_without_data_reports_simulation(directory, capsys):
    assert run_command("benchmark --models svm,odcnn-plain --augmenters jitter --out out") == 0
    assert "simulated" in capsys.readouterr().out
    table = pd.read_csv("out/results.csv").query("condition != 'control'")
    assert table["condition"].tolist() == [
        "original",
        "original",
        "replaced: jitter",
        "stacked: placebo",
        "stacked: jitter",
        "ablated: last values",
        "ablated: shuffled time",
    ]
    assert table[["tss", "hss"]].notna().all(axis=None)
    assert {"models.png", "replaced.png", "stacked.png", "ablated.png", "report.html"} < {
        p.name for p in (directory / "out").iterdir()
    }


def test_failed_model_sets_exit_status(monkeypatch, capsys):
    monkeypatch.setitem(MODELS["svm"].params, "C", 0)
    assert (
        run_command(
            f"benchmark {SHARP} --models svm,ensemble --experiments 1 --cv regions --out out"
        )
        == 1
    )
    printed = capsys.readouterr()
    assert "Failed: svm (original): ValueError" in printed.err
    assert "windows of 5 channels" in printed.out  # the paper's, without history
    assert pd.read_csv("out/results.csv").query("model == 'ensemble'")["tss"].count() == 5


def test_train_then_predict_with_history(capsys):
    assert run_command(f"train {SHARP} --history --threshold pod=0.9 --out model") == 0
    at = FLARES["peak_time"].iloc[-1].isoformat()
    assert run_command(f"predict model {SHARP} --at {at} --out forecast.csv") == 0
    table, expected = (
        pd.read_csv("forecast.csv"),
        Forecaster.load("model").forecast(KEYWORDS, FLARES, at=at),
    )
    pd.testing.assert_series_equal(table["probability"], expected.regions["probability"])
    assert table["probability"].count() > 0
    assert "Full-disc probability" in capsys.readouterr().out


def test_data_directory_works_for_train_predict_and_hindcast(directory, capsys):
    (directory / "data").mkdir()
    KEYWORDS.to_parquet("data/keywords.parquet")
    FLARES.to_csv("data/flares.csv")
    rule = "--window 6h --horizon 12h --lead 1h --flare-threshold c5.0 --goes-scale legacy"
    assert run_command(f"train --data data {rule} --no-history --out model") == 0
    assert "Expected skill on held-out regions" in capsys.readouterr().out
    assert Forecaster.load("model").rule == WindowRule(
        720, 30, 43200, "C5.0", goes_scale="legacy", lead_seconds=3600
    )
    assert run_command("predict model --data data --out page.html") == 0
    assert "within 12 h, starting 1 h ahead" in (directory / "page.html").read_text()
    assert run_command("predict model --data data --out data/flares.csv") == 2
    assert (
        run_command("hindcast model --data data --start 2010-05-01 --end 2010-07-01 --out out") == 0
    )
    assert "There are no scores" in capsys.readouterr().out
    assert pd.read_csv("out/regions.csv")["in_training"].mean() > 0.95


def test_full_disc_model_is_fetched_trained_and_verified(capsys):
    flares = make_disc_flares(2, random_state=0)
    reference = make_swpc_forecasts(pd.date_range("2001-03-01 22:00", periods=90), 0.3)
    with serve_http(FakeMirror(KEYWORDS, flares, reference)) as url:
        assert run_command(f"fetch --flares 2000-01-01 2002-01-01 --url {url} --out all.csv") == 0
        line = "--flares all.csv --flares-until 2001-01-01 --goes-scale legacy"
        assert run_command(f"train --disc {line} --out model") == 0
        line = f"--start 2001-03-01T22:00 --end 2001-06-01 --against swpc --url {url}"
        assert run_command(f"hindcast model --flares all.csv {line} --out out") == 0
    assert re.search(r"Against SWPC \(.* on 90 forecasts", capsys.readouterr().out)
    last = pd.read_csv("out/forecasts.csv").iloc[-1]
    assert run_command("predict model --flares all.csv --at 2001-05-31T22:00 --out one.csv") == 0
    assert pd.read_csv("one.csv")["probability"].item() == pytest.approx(last["probability"])
    assert (last["time"], last["observed"] in (0, 1)) == ("2001-05-31 22:00:00", True)


@pytest.mark.parametrize("filename", ["out.csv", "out.json", "out.parquet"])
def test_fetch_does_not_replace_a_file_with_fewer_rows(filename, directory, capsys):
    flares = make_disc_flares(1, random_state=0)
    command = f"fetch --flares 2000-01-01 2000-01-20 --flare-source ncei --out {filename} --url"
    with serve_http(FakeMirror(KEYWORDS, flares, None)) as url:
        assert run_command(f"{command} {url}") == 0
    expected = (directory / filename).read_bytes()
    shutil.rmtree(os.environ["SKTIME_FLARE_CACHE"])
    with serve_http(FakeMirror(KEYWORDS, flares[::2], None)) as url:
        assert run_command(f"{command} {url}") == 2
    assert "The file was not changed" in capsys.readouterr().err
    assert (directory / filename).read_bytes() == expected


def test_swansf_model_forecasts_from_archives_and_live_data(directory):
    (directory / "a.tar.gz").write_bytes(pack_archive(make_instance_files()))
    assert run_command("train --swansf a.tar.gz --model svm --out model") == 0
    assert "TOTBSQ" not in Forecaster.load("model").channels
    assert run_command("predict model --swansf a.tar.gz --out archive.csv") == 0
    assert sorted(pd.read_csv("archive.csv")["region"]) == list(range(1, 11))
    shift = (
        pd.Timestamp.now("UTC").tz_localize(None).floor("h")
        - pd.Timedelta("1h")
        - KEYWORDS["T_REC"].max()
    )
    with serve_http(FakeJsoc(KEYWORDS.assign(T_REC=KEYWORDS["T_REC"] + shift))) as url:
        assert run_command(f"predict model --live --url {url} --out live.csv") == 0
    assert pd.read_csv("live.csv")["probability"].count() > 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("benchmark --models rnn --out out", "Unknown model 'rnn'. The model names are"),
        ("benchmark --keywords k.csv --out out", "requires --flares"),
        ("benchmark --flares f.csv --out out", "--flares cannot be used without --keywords"),
        ("benchmark --swansf . --history --out out", "--history cannot be used with --swansf"),
        (f"train {SHARP} --channels R_VALUE --out model", "no column R_VALUE"),
        (f"train {SHARP} --threshold best --out model", "error: --threshold must be"),
        (f"train {SHARP} --flares-from soon --out model", "error: --flares-from must be a time"),
        (f"train {SHARP} --folds -1 --out model", "error: --folds must be"),
        (f"train {SHARP} --out k.csv", "would overwrite the input"),
        ("train --keywords none.csv --flares f.csv --out model", "none.csv"),
        ("train --disc --out model", "--disc requires --flares"),
        ("train --disc --flares f.csv --history --out model", "--history cannot be used with"),
        ("train --disc --flares f.csv --no-history --out model", "--no-history cannot be used"),
        ("predict absent --keywords k.csv --out a.xlsx", "--out must end in one of .csv"),
        ("predict absent --keywords k.csv --out a.csv.gz", "got a.csv.gz"),
        ("train --data . --out model", "has no keywords.parquet"),
        ("train --swansf . --horizon 6h --out model", "--horizon cannot be used with --swansf"),
        ("predict k.csv --keywords k.csv", "not a sktime-flare model"),
    ],
)
def test_invalid_input_exits_with_message(line, message, capsys):
    assert run_command(line) == 2
    assert message in capsys.readouterr().err


def test_input_path_with_tilde_is_not_overwritten(directory, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(directory))
    assert run_command(f"train {SHARP} --out=~/k.csv") == 2
    assert run_command("train --keywords=~/k.csv --flares f.csv --out k.csv") == 2
    assert capsys.readouterr().err.count("would overwrite") == 2


def test_simulated_model_requires_option_and_is_labelled(directory, capsys):
    (directory / "model").write_text("a real model")
    assert run_command("train --out model") == 2
    assert (directory / "model").read_text() == "a real model"
    assert run_command("train --simulated --out model") == 0
    capsys.readouterr()
    assert run_command("predict model --keywords k.csv --out forecast.csv") == 0
    assert capsys.readouterr().out.startswith("The model was trained on simulated data")
    assert set(pd.read_csv("forecast.csv")["trained_on"]) == {"simulated data"}


def test_train_defaults_to_current_goes_scale(directory):
    FLARES.rename(columns={"goes_class": "a"}).assign(b="B1.0").to_csv("f.csv")
    KEYWORDS[:999].to_csv("early.csv")
    KEYWORDS[999:].to_csv("late.csv")
    line = "train --keywords early.csv late.csv --flares f.csv --columns class=a --out model"
    for option, scale in [("", "current"), ("--goes-scale legacy", "legacy")]:
        assert run_command(f"{line} {option}") == 0
        assert Forecaster.load("model").rule.goes_scale == scale


def test_file_inside_input_directory_is_not_overwritten(directory, capsys):
    (directory / "swpc").mkdir()
    (directory / "swpc/20260401events.txt").write_text(":Date: 2026 04 01")
    assert run_command("train --keywords k.csv --flares swpc --out swpc/20260401events.txt") == 2
    assert "would overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(("option", "expected"), [("", True), ("--no-history", False)])
def test_train_uses_history_by_default(option, expected, capsys):
    assert run_command(f"train {SHARP} {option} --model last-value --folds 0 --out model") == 0
    assert Forecaster.load("model").rule.history == expected
    assert run_command("predict model --keywords k.csv --out a.json") == (2 if expected else 0)
    if expected:
        assert "train --no-history" in capsys.readouterr().err
    else:
        assert pd.read_json("a.json")["probability"].count() > 0


def test_list_without_c_flares_names_no_history(capsys):
    FLARES[FLARES["goes_class"] >= "M"].to_csv("f.csv", index=False)
    line = f"train {SHARP} --goes-scale legacy --model last-value --folds 0 --out model"
    assert run_command(line) == 2
    assert "pass --no-history" in capsys.readouterr().err
    assert run_command(f"{line} --channels R_VALUE") == 2
    assert "--no-history" not in capsys.readouterr().err
    assert run_command(f"{line} --no-history") == 0


def test_fetch_writes_format_of_name_or_rejects_it(capsys):
    with serve_http(FakeMirror(KEYWORDS, FLARES)) as url:
        line = f"fetch --flares 2010-01-01 2011-01-01 --url {url} --out"
        assert run_command(f"{line} a.json") == 0
        assert run_command(f"{line} a.xlsx") == 2
    assert "--out must end in" in capsys.readouterr().err
    expected_count = (FLARES["peak_time"] < "2011").sum()
    assert len(pd.read_json("a.json")) == len(load_flares("a.json")) == expected_count


def test_sunspot_benchmark_has_windows_that_the_papers_encoder_accepts(tmp_path, capsys):
    arguments = ["benchmark", "--models", "last-value", "--experiments", "1"]
    for name, table in zip(
        ("sunspots", "flares"), make_sunspot_tables(1, random_state=0), strict=True
    ):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    assert main([*arguments, "--data", str(tmp_path), "--out", str(tmp_path / "results")]) == 0
    assert "McIntosh rates" in capsys.readouterr().out
    n_steps = load_results(tmp_path / "results").about["shape"][2]
    assert n_steps >= EncoderClassifier.plain()._get_min_steps()
