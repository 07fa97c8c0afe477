"""Flare tables in the formats of NOAA, HEK and researchers."""

import json

import numpy as np
import pandas as pd
import pytest
from astropy.table import MaskedColumn, QTable
from astropy.time import Time

from sktime_flare.datasets import load_flares, load_sharp
from sktime_flare.exceptions import DataQualityWarning
from tests.datasets.builders import HOUR, make_keywords

TIDY = pd.DataFrame(
    {
        "goes_class": ["C2.1", "M6.2", "X10.0"],
        "start_time": pd.to_datetime(["2014-10-20 00:05", "2014-10-21 23:50", "2014-10-24 21:07"]),
        "peak_time": pd.to_datetime(["2014-10-20 00:10", "2014-10-22 00:05", "2014-10-24 21:41"]),
        "end_time": pd.to_datetime(["2014-10-20 00:24", "2014-10-22 00:20", "2014-10-24 22:13"]),
        "noaa_active_region": [0, 12192, 12192],
    }
)
CLASSES, STARTS, PEAKS, ENDS, REGIONS = (TIDY[name] for name in TIDY)


def assert_equals_tidy(actual, scale="legacy"):
    pd.testing.assert_frame_equal(actual[TIDY.columns], TIDY, check_dtype=False)
    assert set(actual["goes_scale"]) == {scale}


def rename_columns(*names):
    return TIDY.set_axis(names, axis=1)


def format_times(times, time_format="%H:%M:%S"):
    return times.dt.strftime(time_format)


TABLES = {
    "label": rename_columns("label", "Start", "Peak", "Stop", "NOAA_ar_num"),
    "flares": rename_columns("Flares", "Onset time", "Time of max", "End (UT)", "AR"),
    "misleading names": TIDY.rename(columns={"goes_class": "fl"}).assign(
        label=[0, 1, 1], peak_flux=1e-5, HARPNUM=4698, **{"class": "Fkc", "region_type": "beta"}
    ),
    "unknown names": rename_columns("Klasse", "start", "peak", "end", "Gebiet").assign(
        nr=[7010, 7020, 7030]
    ),
    "times of day": TIDY.assign(peak_time=format_times(PEAKS), end_time=format_times(ENDS)),
    "date and times of day": TIDY.assign(
        Date=format_times(STARTS, "%Y%m%d"),
        **{name: format_times(TIDY[name], "%H%M").astype(int) for name in TIDY.columns[1:4]},
    ),
    "class and its letter": TIDY.rename(columns={"goes_class": "label"}).assign(cls=CLASSES.str[0]),
    "regions in positions": TIDY.drop(columns="noaa_active_region").assign(
        **{"Derived Position": ["N11E07", "S12W21 ( 2192 )", "S12W35(12192)"]}
    ),
    "zero in scientific notation": TIDY.assign(noaa_active_region=["0E+00", "2192", "2192"]),
    "thousands separators": rename_columns("class", "start", "peak", "end", "region").assign(
        region=["", "2\xa0192,0", "12 192"]
    ),
    "prefixed regions": TIDY.assign(noaa_active_region=["unknown", "AR 2192", "AR12192"]),
}


@pytest.mark.parametrize("name", TABLES)
def test_load_flares_identifies_columns_by_name_or_values(name, tmp_path):
    TABLES[name].to_csv(tmp_path / "list.csv")
    assert_equals_tidy(load_flares(TABLES[name]))
    assert_equals_tidy(load_flares(tmp_path / "list.csv"))


def test_peak_time_defaults_to_start_time_without_peak_column():
    assert load_flares(TIDY.drop(columns="peak_time"))["peak_time"].tolist() == STARTS.tolist()


@pytest.mark.parametrize("columns", [{"class": "b"}, {"goes_class": "b"}, {"b": "goes_class"}])
def test_columns_argument_resolves_ambiguous_class_column(columns):
    table = TIDY.rename(columns={"goes_class": "b"}).assign(a="B1.0")
    with pytest.raises(ValueError, match=r"may contain the class: b, a.*`columns`.*\{'class'"):
        load_flares(table)
    assert_equals_tidy(load_flares(table, columns=columns))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TIDY.to_csv(header=False), "no header row.*needs a column of GOES classes.*DataFrame"),
        (TIDY.drop(columns="goes_class").to_csv(), "no column of GOES classes.*`columns`"),
        (TIDY.drop(columns="noaa_active_region").to_csv(), "no column of NOAA regions.*`columns`"),
        (TIDY[["goes_class"]].assign(peak="2014-10-20").to_csv(), "no column of times"),
        (
            json.dumps([{"max_time": "2014-10-20T00:10:00Z", "max_class": "C2.1"}]),
            "has no regions.*edited_events.json",
        ),
    ],
)
def test_error_names_missing_column_of_flare_list(content, message, tmp_path):
    (tmp_path / "list").write_text(content)
    with pytest.raises(ValueError, match=message):
        load_sharp(make_keywords(), tmp_path / "list", channels=["USFLUX"])


def test_load_flares_warns_without_region_column():
    with pytest.warns(DataQualityWarning, match="no column of NOAA regions"):
        load_flares(TIDY.drop(columns="noaa_active_region"))


def test_ncei_report_retains_current_scale_after_csv_round_trip(tmp_path):
    report = rename_columns("flare_class", "start_time", "time", "end_time", "active_region")
    report = report.assign(
        xrsb_irrad=1e-5,
        integrated_irrad_peak=1e-3,
        active_region=[None, 2192, 2192],
        flare_id=format_times(STARTS, "%Y%m%d%H%M"),
        peak_saturated=0,
    )
    report.to_csv(tmp_path / "report.csv")
    load_flares(tmp_path / "report.csv").to_csv(tmp_path / "tidy.csv")
    assert_equals_tidy(load_flares(tmp_path / "tidy.csv"), scale="current")


def test_load_flares_reads_ngdc_fixed_width_report(tmp_path):
    classes = ["C 21", "M 62", "X100"]
    regions = ["", "12192", "12192"]
    rows = zip(STARTS, PEAKS, ENDS, classes, regions, strict=True)
    (tmp_path / "goes-xrs-report_2014.txt").write_text(
        "".join(
            f"31777{start:%y%m%d  %H%M} {end:%H%M} {peak:%H%M} {'S12W21':31}"
            f"{goes_class}{region:>22}\n"
            for start, peak, end, goes_class, region in rows
        )
    )
    assert_equals_tidy(load_flares(tmp_path / "goes-xrs-report_2014.txt"))


def test_live_feed_is_deduplicated_across_satellites(tmp_path):
    feed = rename_columns(
        "particulars1", "begin_datetime", "max_datetime", "end_datetime", "region"
    ).assign(type="XRA", observatory="G16", region=[None, 2192, 2192], max_quality="", bin=7000)
    duplicates = feed.assign(observatory="G18", particulars1="C9.9", max_datetime=PEAKS + HOUR / 60)
    radio_bursts = feed.assign(type="RBR", particulars1="250")
    events = pd.concat([feed, duplicates, radio_bursts])
    events.to_json(tmp_path / "events.json", orient="records", date_format="iso")
    assert_equals_tidy(load_flares(tmp_path / "events.json"))


def test_tables_are_deduplicated_by_start_time_without_peak_column():
    assert len(load_flares([TIDY, TIDY.drop(columns="peak_time")])) == 3


def test_load_flares_reads_astropy_table_in_hek_format():
    table = QTable(
        {
            f"event_{name}time": Time(times.to_numpy())
            for name, times in zip(("start", "peak", "end"), (STARTS, PEAKS, ENDS), strict=True)
        }
    )
    table["fl_goescls"] = CLASSES.tolist()
    table["ar_noaanum"] = MaskedColumn(REGIONS.to_numpy(), mask=[True, False, False])
    table["hpc_bbox"] = np.zeros((3, 4, 2))
    assert_equals_tidy(load_flares(table))


def test_region_numbers_before_2002_are_not_expanded():
    flares = load_flares(TIDY.assign(noaa_active_region=[9393, 486, 10486]))
    assert flares["noaa_active_region"].tolist() == [9393, 10486, 10486]


def test_class_letters_are_not_replaced_by_unrelated_classes():
    table = TIDY.assign(goes_class=CLASSES.str[0], background="B5.0")
    assert load_flares(table)["goes_class"].tolist() == ["C", "M", "X"]


def test_identifier_does_not_replace_invalid_time_columns():
    table = TIDY.assign(
        start_time=41932.1, peak_time=41932.2, id=format_times(STARTS, "%Y%m%d%H%M")
    )
    with pytest.raises(ValueError, match="no column of times"):
        load_flares(table)
