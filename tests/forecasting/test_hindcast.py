from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score

from sktime_flare.exceptions import StorageWarning
from sktime_flare.forecasting import _verification
from tests.datasets.servers import make_swpc_forecasts
from tests.forecasting.inputs import DISC_FLARES

ISSUE_TIMES = pd.date_range("2002-01-01 22:00", "2003-06-01")
REFERENCE = make_swpc_forecasts(
    ISSUE_TIMES, np.random.default_rng(0).random(len(ISSUE_TIMES)).round(2)
)


@pytest.fixture
def hindcast(disc_forecaster):
    return disc_forecaster.hindcast(flares=DISC_FLARES, against=REFERENCE)


def test_scores_reliability_and_comparison_match_scikit_learn(hindcast):
    table = hindcast.scored()
    assert table["time"].min() == pd.Timestamp("2001-12-31 22:00")
    y, probability = table["observed"].astype(int), table["probability"]
    scores = hindcast.scores()
    assert scores["value"]["roc_auc"] == pytest.approx(roc_auc_score(y, probability))
    assert scores["low"]["brier_skill"] < 1 - brier_score_loss(y, probability) / y.var(ddof=0)
    assert hindcast.reliability()[["n", "n_events"]].sum().tolist() == [len(y), y.sum()]

    paired = table.merge(REFERENCE, left_on="time", right_on="issued")
    y = paired["observed"].astype(int)
    gain = brier_score_loss(y, paired["m_day1"]) - brier_score_loss(y, paired["probability"])
    skill = hindcast.comparison().xs("brier_skill", level="score")
    assert skill["difference"]["other forecasts"] == pytest.approx(gain / y.var(ddof=0))
    assert skill["theirs"]["climatology"] == pytest.approx(0)
    assert (skill["low"] > 0).all()


def test_comparison_applies_bonferroni_correction_for_number_of_references(hindcast):
    with_two = replace(hindcast, against=None).comparison()
    with_three = hindcast.comparison().loc[with_two.index]
    pd.testing.assert_series_equal(with_three["difference"], with_two["difference"])
    event_counts = hindcast.scored().groupby("group")["observed"].sum()
    degrees_of_freedom = event_counts.sum() ** 2 / (event_counts**2).sum() - 1
    quantiles = stats.t.isf([0.025 / 2, 0.025 / 3], degrees_of_freedom)
    width_ratio = (with_three["high"] - with_three["low"]) / (with_two["high"] - with_two["low"])
    np.testing.assert_allclose(width_ratio, quantiles[1] / quantiles[0])
    without_overlap = replace(hindcast, against=hindcast.against[:0])
    pd.testing.assert_frame_equal(without_overlap.comparison(), with_two)


def test_scores_have_no_intervals_with_few_flaring_rotations(disc_forecaster):
    hindcast = disc_forecaster.hindcast(flares=DISC_FLARES, start="2002-01-01", end="2002-03-01")
    assert hindcast.scores()["low"].isna().all()
    assert "too few flaring rotations for a test" in str(hindcast)


def test_report_and_text_compute_scores_once(hindcast, tmp_path, monkeypatch):
    spies = []
    for name in ("compute_scores", "compare_with_references"):
        spies.append(Mock(wraps=getattr(_verification, name)))
        monkeypatch.setattr(_verification, name, spies[-1])
    hindcast.write_report(tmp_path)
    assert "Brier skill" in str(hindcast)
    assert [spy.call_count for spy in spies] == [1, 1]


def test_text_is_recomputed_when_field_changes(hindcast):
    texts = [str(hindcast)]
    hindcast.disc = hindcast.disc.assign(probability=hindcast.disc["probability"] ** 2)
    texts.append(str(hindcast))
    hindcast.against["probability"] = 0.2  # in place
    texts.append(str(hindcast))
    assert texts[-1] == str(replace(hindcast))
    hindcast.against_name = "renamed"
    texts.append(str(hindcast))
    assert len({text.partition("Against climatology")[2] for text in texts}) == 4


def test_write_report_backs_up_existing_files_and_escapes_html(regional_hindcast, tmp_path):
    (tmp_path / "report.html").write_text("existing")
    with pytest.warns(StorageWarning, match="they were moved"):
        page = replace(regional_hindcast, trained_on="<script>").write_report(tmp_path).read_text()
    assert next(tmp_path.glob("earlier/*/report.html")).read_text() == "existing"
    assert "<script>" not in page
    assert page.count("<img") == 3
    assert "persistence" in page
    assert len(pd.read_csv(tmp_path / "regions.csv")) == len(regional_hindcast.regions)


def test_written_tables_state_event_period_and_model(regional_hindcast, tmp_path):
    assert regional_hindcast.model_name.startswith("FlareEnsembleClassifier trained on ")
    rule = replace(regional_hindcast.rule, goes_scale="current")
    replace(regional_hindcast, rule=rule, model_name="=1+1").write_report(tmp_path)
    for filename, start_column in (("forecasts.csv", "time"), ("regions.csv", "end")):
        time_columns = [start_column, "valid_from", "valid_until"]
        table = pd.read_csv(tmp_path / filename, parse_dates=time_columns)
        labels = table[["event", "flare_threshold", "goes_scale", "model"]].drop_duplicates()
        assert labels.to_numpy().tolist() == [
            ["a flare of at least M1.0 within 24 h", "M1.0", "current", "'=1+1"]
        ]
        table = table.dropna(subset="probability")
        assert table["time"].notna().all()
        assert (table["valid_from"] == table[start_column]).all()
        assert set(table["valid_until"] - table["valid_from"]) == {pd.Timedelta("24h")}
