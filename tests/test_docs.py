"""Run every example in the README and the docs, page by page, in an empty directory."""

import inspect
import re
import shlex
import shutil
from functools import cache

import pandas as pd
import pytest

from sktime_flare.classification import LSTMClassifier, ODCNNClassifier
from sktime_flare.cli import main
from sktime_flare.datasets import _http, make_disc_flares, make_sharp_tables, make_sunspot_tables
from sktime_flare.datasets._http import resolve_url
from sktime_flare.datasets.sharp import _jsoc
from sktime_flare.datasets.swansf import _dataverse
from tests.datasets.archives import make_instance_files, pack_archive
from tests.datasets.servers import FakeDataverse, FakeMirror, make_swpc_forecasts
from tests.support import ROOT, run_python, serve_http

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


TIME_COLUMNS = ["start_time", "peak_time", "end_time"]


def shift_times(table, columns, offset):
    return table.assign(**{name: table[name] + offset for name in columns})


@cache
def simulate_tutorial_data():
    """Return keywords and flares that include the tutorial's region, and a full-disc list."""
    keywords, flares = make_sharp_tables(40, random_state=0)
    major = flares[flares["goes_class"] >= "M"].iloc[-1]
    offset = pd.Timestamp("2014-10-22 06:00") - major["peak_time"]
    rows = keywords[keywords["NOAA_ARS"] == str(major["noaa_active_region"])]
    rows = shift_times(rows, ["T_REC"], offset).assign(HARPNUM=99, NOAA_ARS="12192")
    major_flare = shift_times(major.to_frame().T.infer_objects(), TIME_COLUMNS, offset).assign(
        noaa_active_region=12192
    )
    days = pd.date_range("2010-01-01 03:00", "2015-06-01", freq="2D")
    weak = pd.DataFrame(dict.fromkeys(TIME_COLUMNS, days)).assign(
        goes_class="B1.0", noaa_active_region=0
    )
    disc = shift_times(make_disc_flares(3, random_state=0), TIME_COLUMNS, pd.Timedelta(days=3653))
    return pd.concat([keywords, rows]), pd.concat([flares, major_flare, weak]), disc


@cache
def simulate_sunspots():
    return make_sunspot_tables(5, random_state=0)


@pytest.fixture
def mirror(page, tmp_path, monkeypatch):
    """Create the files that the examples read, and fake servers for their downloads."""
    monkeypatch.chdir(tmp_path)
    for network in (ODCNNClassifier, LSTMClassifier):
        monkeypatch.setitem(
            inspect.unwrap(network.__init__).__kwdefaults__, "n_batches", 20
        )  # for speed
    keywords, flares, disc = simulate_tutorial_data()
    keywords.to_parquet("keywords.parquet")
    flares.to_csv("flares.csv", index=False)
    keywords[["HARPNUM", "NOAA_ARS"]].drop_duplicates().to_csv(
        "harp_to_noaa.txt", sep=" ", index=False
    )
    if "--out sun" not in page.read_text():
        shutil.copytree(tmp_path, "sun")
    keywords[keywords["T_REC"] <= "2014-10-22"].to_csv("recent.csv", index=False)
    if "--out disc.csv" not in page.read_text():
        disc.to_csv("disc.csv", index=False)
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads/all.tar.gz").write_bytes(archive := pack_archive(make_instance_files()))
    forecasts = make_swpc_forecasts(pd.date_range("2012-01-01 22:00", periods=30), 0.3)
    mirror = FakeMirror(keywords, disc if page.stem == "disc" else flares, forecasts)
    with serve_http(FakeDataverse(archive)) as dataverse, serve_http(mirror) as url:
        for function in (_dataverse.download_swansf, _dataverse.fetch_swansf):
            monkeypatch.setitem(function.__kwdefaults__, "url", dataverse)
        monkeypatch.setattr(_jsoc, "JSOC", url)
        monkeypatch.setattr(
            _http,
            "resolve_url",
            lambda default_url, mirror_url: resolve_url(default_url, mirror_url or url),
        )
        yield mirror


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, mirror):
    default_flares = mirror.flares
    names = {"__name__": "example"}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        for line in re.findall(r"^sktime-flare (.*)", code.replace("\\\n", ""), re.MULTILINE):
            if line.startswith("fetch --sunspots"):
                mirror.sunspots, mirror.flares = simulate_sunspots()
            elif line.startswith("fetch"):
                mirror.flares = default_flares
            assert main(shlex.split(line, comments=True)) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.replace(" ", "-")) for heading in headings
            ]


@pytest.mark.exhaustive
def test_api_reference_builds(tmp_path):
    run_python(
        "import runpy; runpy.run_path('docs/build_api.py', run_name='__main__')", tmp_path, cwd=ROOT
    )
    assert "SummarySVMClassifier" in (tmp_path / "sktime_flare/classification.html").read_text()
