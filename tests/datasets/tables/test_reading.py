"""Tests of reading tables in every supported file format, and from corrupt files."""

import csv
import gzip
import warnings

import numpy as np
import pandas as pd
import pytest

from sktime_flare.datasets import load_sharp, make_sharp_tables
from sktime_flare.datasets._tables import delimited_text, reading
from sktime_flare.datasets.flares._reading import read_flares
from sktime_flare.datasets.sharp._regions import read_harp_map
from tests.datasets.builders import FULL_COVERAGE, SWPC_REPORT
from tests.support import corrupt_bytes

KEYWORDS, FLARES = make_sharp_tables(5, random_state=0)
HARP_MAP = pd.DataFrame(
    {
        "HARPNUM": range(1, 6),
        "NOAA_ARS": [f"{11000 + harp},{11100 + harp}" for harp in range(1, 6)],
    }
)
TABLES = {"keywords": KEYWORDS, "flares": FLARES, "harp_to_noaa": HARP_MAP}


def format_csv(table, **options):
    return table.to_csv(index=False, **options)


def format_with_spaces(table):
    return format_csv(table, sep=" ", date_format="%Y.%m.%d_%H:%M:%S_TAI").replace(" ", "   ")


def format_with_empty_rows(table):
    empty_row = "," * (table.shape[1] - 1)
    return format_csv(table).replace("\n", f"\n\n{empty_row}\n")


SERIALISERS = {
    "default": format_csv,
    "tabs": lambda table: format_csv(table, sep="\t"),
    "spaces": format_with_spaces,
    "German": lambda table: format_csv(table, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"),
    "US": lambda table: format_csv(table, date_format="%m/%d/%y %I:%M %p"),
    "month names": lambda table: format_csv(table, date_format="%d %b %Y %H:%M"),
    "time zone": lambda table: format_csv(table, date_format="%Y-%m-%dT%H:%MZ"),
    "title": lambda table: "Exported by HARPNUM and class, 2026\n\n" + format_csv(table),
    "empty rows": format_with_empty_rows,
    "lower case": lambda table: format_csv(table).lower(),
    "quoted": lambda table: format_csv(table, quoting=csv.QUOTE_ALL),
    "index": lambda table: table.to_csv(),
    "unnamed index": lambda table: table.to_csv(index_label=False),
    "no final newline": lambda table: format_csv(table).rstrip(),
    "JSON": lambda table: table.astype(str).to_json(orient="records"),
    "JSON Lines": lambda table: table.astype(str).to_json(orient="records", lines=True),
    "unnamed index, empty last column": lambda table: table.assign(remark="").to_csv(
        index_label=False
    ),
    "trailing delimiter": lambda table: (
        format_csv(table).replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "concatenated": lambda table: format_csv(table) + format_csv(table[::-1]),
    "BOM and CRLF": lambda table: format_csv(table, lineterminator="\r\n").encode("utf-8-sig"),
    "UTF-16": lambda table: format_csv(table, sep="\t").encode("utf-16"),
}


def load_with_history(*sources):
    return load_sharp(*sources, history=True, **FULL_COVERAGE)


def assert_datasets_equal(actual, expected):
    np.testing.assert_array_equal(actual.X, expected.X)
    np.testing.assert_array_equal(actual.groups, expected.groups)
    pd.testing.assert_frame_equal(actual.meta, expected.meta)


@pytest.fixture(scope="module")
def expected_dataset():
    return load_with_history(*TABLES.values())


@pytest.mark.parametrize("format_name", SERIALISERS)
def test_load_sharp_returns_equal_windows_for_every_text_format(
    format_name, expected_dataset, tmp_path
):
    for name, table in TABLES.items():
        content = SERIALISERS[format_name](table)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    actual = load_with_history(*(tmp_path / name for name in TABLES))
    assert_datasets_equal(actual, expected_dataset)


def test_load_sharp_reads_indexed_parquet_and_gzip(expected_dataset, tmp_path):
    KEYWORDS.set_index(["HARPNUM", "T_REC"]).to_parquet(tmp_path / "keywords.parquet")
    (tmp_path / "flares.csv.gz").write_bytes(gzip.compress(format_csv(FLARES).encode()))
    actual = load_with_history(tmp_path / "keywords.parquet", tmp_path / "flares.csv.gz")
    assert_datasets_equal(actual, expected_dataset)


def test_load_sharp_reads_partitioned_parquet_directory(expected_dataset, tmp_path):
    directory = tmp_path / "keywords.parquet"
    KEYWORDS.to_parquet(directory, partition_cols=["HARPNUM"])
    assert_datasets_equal(load_with_history(directory, FLARES), expected_dataset)


def test_load_sharp_merges_overlapping_flare_tables(expected_dataset, tmp_path):
    FLARES[:9].to_csv(tmp_path / "early.csv")
    actual = load_with_history(KEYWORDS, [tmp_path / "early.csv", FLARES[7:]])
    assert_datasets_equal(actual, expected_dataset)


def test_load_sharp_parses_string_frames_from_drms_and_hek(expected_dataset):
    times = KEYWORDS["T_REC"].dt.strftime("%Y.%m.%d_%H:%M:%S_TAI")
    keywords = KEYWORDS.assign(T_REC=times, QUALITY="0x00000000").map(str).astype(object)
    missing_record = keywords.iloc[[0]].assign(
        T_REC="2010.04.01_00:00:00_TAI", **dict.fromkeys(KEYWORDS.columns[2:], "MISSING")
    )
    hek_flares = FLARES.map(str).set_axis(
        ["fl_goescls", "event_starttime", "event_peaktime", "event_endtime", "ar_noaanum"], axis=1
    )
    actual = load_with_history(pd.concat([missing_record, keywords]), hek_flares)
    assert_datasets_equal(actual, expected_dataset)


def test_load_sharp_concatenates_spreadsheet_and_csv_keywords(expected_dataset, tmp_path):
    KEYWORDS[:500].to_excel(tmp_path / "early.xlsx", startrow=2, index=False)
    KEYWORDS[500:].to_csv(tmp_path / "late.csv")
    actual = load_with_history([tmp_path / "early.xlsx", tmp_path / "late.csv"], FLARES)
    np.testing.assert_allclose(actual.X, expected_dataset.X, rtol=1e-14)


def test_load_sharp_groups_by_noaa_number_without_harpnum_column(expected_dataset):
    keywords = KEYWORDS.drop(columns="HARPNUM").rename(columns={"NOAA_ARS": "NOAA_AR"})
    actual = load_sharp(keywords, FLARES, **FULL_COVERAGE)
    np.testing.assert_array_equal(actual.y, expected_dataset.y)
    np.testing.assert_array_equal(actual.groups, 11000 + expected_dataset.groups)


def test_read_harp_map_accepts_file_without_header(tmp_path):
    (tmp_path / "map").write_text("1 11001\n2 11002,11003\n")
    assert read_harp_map(tmp_path / "map").noaa == {1: [11001], 2: [11002, 11003]}


@pytest.mark.parametrize(
    ("content", "read_file"),
    [
        ("HARPNUM;NOAA_ARS\n1;14418,1442\n", read_harp_map),
        ("HARPNUM NOAA_ARS\n1 14416\n2 14418,144", read_harp_map),
        ("HARPNUM NOAA_ARS\n1 14416\n2 1441", read_harp_map),
        (format_csv(FLARES)[:-2], read_flares),
        (format_csv(KEYWORDS[KEYWORDS.columns[:8]])[:-2], lambda path: load_sharp(path, FLARES)),
    ],
    ids=["map list as decimal", "map list", "map number", "flares", "keywords"],
)
def test_readers_reject_truncated_number(content, read_file, tmp_path):
    (tmp_path / "file").write_text(content)
    with pytest.raises(ValueError, match=r"lost digits|cut.off|appears truncated"):
        read_file(tmp_path / "file")


def test_read_flares_ignores_small_final_number_in_unused_column(tmp_path):
    flares = FLARES.assign(minutes=[90] * (len(FLARES) - 1) + [4])
    (tmp_path / "flares").write_text(format_csv(flares).rstrip())
    assert len(read_flares(tmp_path / "flares").peak) == len(FLARES)


def test_load_sharp_accepts_only_jsoc_units_in_header(expected_dataset):
    names_with_units = {
        "USFLUX": "USFLUX (Maxwell)",
        "TOTUSJH": "TOTUSJH [G² m⁻¹]",
        "TOTPOT": "TOTPOT [erg/cm]",
    }
    actual = load_with_history(KEYWORDS.rename(columns=names_with_units), FLARES)
    assert_datasets_equal(actual, expected_dataset)
    for unit in ("Wb", "10^22 Mx"):
        with pytest.raises(ValueError, match=r"has USFLUX in .* JSOC's unit is Mx"):
            load_sharp(KEYWORDS.rename(columns={"USFLUX": f"USFLUX [{unit}]"}), FLARES)


def test_text_reader_preserves_rows_at_chunk_boundaries(expected_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited_text, "_CHUNK_LENGTH", 5000)
    KEYWORDS.to_csv(tmp_path / "keywords.csv")
    assert_datasets_equal(load_with_history(tmp_path / "keywords.csv", FLARES), expected_dataset)


def test_read_table_rejects_oversized_gzip_before_parsing(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TABLE_BYTES", 2**28)
    header = gzip.compress(b"HARPNUM,T_REC,USFLUX\n")
    rows = gzip.compress(b"1,2014-02-25 00:00,1\n" * 2**20, 1)
    (tmp_path / "keywords.csv.gz").write_bytes(header + rows * 14)
    monkeypatch.setattr(reading, "read_text_table", pytest.fail)
    with pytest.raises(ValueError, match="too large"):
        load_sharp(tmp_path / "keywords.csv.gz", FLARES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": [' + '"(x", ' * 200_000 + "0]}", "not a list of records"),
        ('[{"a": 1}, ' * 100_000, "truncated JSON"),
        ("(a " * 300_000, "not a table"),
    ],
    ids=["JSON object", "truncated JSON", "plain text"],
)
def test_read_flares_rejects_single_long_line(content, message, tmp_path):
    (tmp_path / "file").write_text(content)
    with pytest.raises(ValueError, match=message):
        read_flares(tmp_path / "file")


@pytest.mark.parametrize(
    ("content", "read_file"),
    [
        (format_csv(KEYWORDS[:70]), lambda path: load_sharp(path, FLARES, **FULL_COVERAGE)),
        (format_csv(FLARES), read_flares),
        (SWPC_REPORT.format(day=10), read_flares),
        (format_csv(HARP_MAP, sep=" "), read_harp_map),
    ],
    ids=["keywords", "flares", "swpc", "map"],
)
def test_fuzzed_file_loads_or_raises_descriptive_error(content, read_file, rng, tmp_path):
    path = tmp_path / "file.txt"
    error_messages = []
    for _ in range(100):
        path.write_bytes(corrupt_bytes(content.encode(), rng))
        try:
            with warnings.catch_warnings(action="ignore"):
                read_file(path)
        except ValueError as error:
            error_messages.append(str(error))
    assert error_messages
    expected_terms = ("file.txt", "SWPC", "HARP", "No region")
    for message in error_messages:
        assert any(term in message for term in expected_terms), message


@pytest.mark.parametrize(
    ("file_name", "content", "expected"),
    [
        ("table.jsonl", '{"a": 1}', [1]),
        ("table.NDJSON", '{"a": 1}\n', [1]),
        ("table.json", '{"a": 1}\r\n\r\n{"a": 2, "b": "}\u2028{"}\r\n', [1, 2]),
        ("table.jsonl", '[{"a": 1},\n{"a": 2}]', [1, 2]),
    ],
)
def test_read_table_detects_json_lines_by_name_or_content(file_name, content, expected, tmp_path):
    (tmp_path / file_name).write_bytes(content.encode())
    assert reading.read_table(tmp_path / file_name, "table", "a").frame["a"].tolist() == expected


def test_read_table_names_truncated_line_of_json_lines(tmp_path):
    (tmp_path / "table").write_text('{"a": 1}\n{"a": 2}\n{"a": ')
    with pytest.raises(ValueError, match="table, line 3, is corrupt or truncated JSON"):
        reading.read_table(tmp_path / "table", "table", "a")
