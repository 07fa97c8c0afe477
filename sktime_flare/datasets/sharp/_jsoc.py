"""Download SHARP keywords and the HARP-to-NOAA map from JSOC."""

import io
import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from sktime_flare._base.constraints import POSITIVE
from sktime_flare._utils.datetime_utils import DAY, HOUR, get_current_time, to_period
from sktime_flare._utils.file_io import PathLike
from sktime_flare.datasets import _http
from sktime_flare.datasets._dataset import PARTITION_STARTS, SHARP_CHANNELS, check_channels
from sktime_flare.datasets._download_directory import DOWNLOAD_FILENAMES
from sktime_flare.datasets._tables import Table, read_text_table, to_text
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.sharp._channels import find_channel_columns
from sktime_flare.datasets.sharp._keywords import TIME_COLUMNS
from sktime_flare.datasets.sharp._latest_windows import MAX_OUTAGE
from sktime_flare.datasets.sharp._regions import (
    HARP_MAP_HEADER_PATTERN,
    parse_harp_numbers,
    read_harp_map,
)
from sktime_flare.exceptions import StaleDataError

JSOC = "http://jsoc.stanford.edu/cgi-bin/ajax"
HARP_MAP_URL = "http://jsoc.stanford.edu/doc/data/hmi/harpnum_to_noaa/all_harps_with_noaa_ars.txt"
HARP_MAP_FILENAME = DOWNLOAD_FILENAMES["harp_to_noaa"]
_METADATA_KEYWORDS = ("HARPNUM", "T_REC", "NOAA_ARS", "QUALITY", "LON_FWT")
_FIRST_RECORD_TIME = PARTITION_STARTS[0]
_CHUNK_DURATION = 5 * DAY  # about 15,000 records at solar maximum


class _RecordSet(NamedTuple):
    """The records of all regions in a period. ``str`` returns it in JSOC's query syntax."""

    series: str
    start: np.datetime64
    n_minutes: int

    def __str__(self) -> str:
        return f"{self.series}[][{self.start.item():%Y.%m.%d_%H:%M:%S}_TAI/{self.n_minutes}m]"

    def bisect(self) -> list[Self]:
        """Split the period after a whole number of hours, unless it is shorter than two."""
        n_hours = self.n_minutes // 120
        if not n_hours:
            return [self]
        second_start = self.start + n_hours * HOUR
        return [
            self._replace(n_minutes=60 * n_hours),
            self._replace(start=second_start, n_minutes=self.n_minutes - 60 * n_hours),
        ]


def fetch_sharp(
    start: Any,
    end: Any,
    *,
    channels: Sequence[str] = SHARP_CHANNELS,
    near_real_time: bool = False,
    timeout: float = _http.TIMEOUT,
    folder: PathLike | None = None,
    progress: bool = True,
    url: str | None = None,
) -> pd.DataFrame:
    """Download all regions' keywords from JSOC, as a table for ``load_sharp`` or ``forecast``.

    Each request covers five days, has up to five attempts, and is checked against JSOC's record
    count. Responses for periods that ended over 90 days ago are cached, so a later call requests
    only data that is new or may have changed.

    Parameters
    ----------
    start, end : str or datetime
        The period; ``end`` is exclusive.
    channels : sequence of str
        ``HARPNUM``, ``T_REC``, ``NOAA_ARS``, ``QUALITY`` and ``LON_FWT`` are always included.
    near_real_time : bool, default=False
        Query ``hmi.sharp_cea_720s_nrt``, which has a latency of one to two hours and different
        HARP numbers, instead of ``hmi.sharp_cea_720s``.
    timeout : float, default=120
        The timeout of each request, in seconds.
    folder : path, optional
        The cache directory; by default under ``SKTIME_FLARE_CACHE`` or the user's cache directory.
    progress : bool, default=True
        Whether to show a progress bar.
    url : str, optional
        The base URL of ``jsoc_info`` on another server, such as a mirror.
    """
    POSITIVE.check("timeout", timeout)
    keyword_names = list(dict.fromkeys([*_METADATA_KEYWORDS, *check_channels(channels)]))
    start_time, end_time = to_period(start, end)
    series = "hmi.sharp_cea_720s_nrt" if near_real_time else "hmi.sharp_cea_720s"
    endpoint = f"{(url or JSOC).rstrip('/')}/jsoc_info"
    chunks = []
    for chunk_start, chunk_end, is_final in _split_period(start_time, end_time, near_real_time):
        n_minutes = int(np.ceil((chunk_end - chunk_start) / np.timedelta64(1, "m")))
        record_set = _RecordSet(series, chunk_start, n_minutes)
        cache_key = f"{endpoint} {record_set} {sorted(keyword_names)}"
        fetch_chunk = partial(_fetch_chunk, endpoint, record_set, keyword_names, timeout)
        chunks.append(_http.Chunk(cache_key, is_final, fetch_chunk))
    tables = [
        table.loc[table["T_REC"].between(start_time, end_time, "left"), keyword_names]
        for table in _http.fetch_chunks(chunks, folder, "Keywords from JSOC", progress)
    ]
    if not any(map(len, tables)):
        error_type = StaleDataError if near_real_time else ValueError
        raise error_type(f"JSOC has no records in {series} from {start_time} to {end_time}.")
    return pd.concat(tables, ignore_index=True).astype({"T_REC": "datetime64[s]"})


def get_live_start(time: np.datetime64, rule: WindowRule) -> np.datetime64:
    """Return the start of the keywords that a forecast at ``time`` requires."""
    hour = time.astype("datetime64[h]")
    return hour - rule.span - MAX_OUTAGE - 12 * HOUR  # the latest row may be several hours old


def fetch_live_keywords(
    channels: Sequence[str], start: np.datetime64, time: np.datetime64, url: str | None
) -> pd.DataFrame:
    """Download the near-real-time keywords from ``start`` to ``time``."""
    end = time.astype("datetime64[h]") + HOUR
    return fetch_sharp(start, end, channels=channels, near_real_time=True, url=url)


def fetch_harp_to_noaa(*, timeout: float = _http.TIMEOUT, url: str | None = None) -> pd.DataFrame:
    """Download JSOC's map from definitive HARP numbers to NOAA regions, for ``harp_to_noaa``.

    Parameters
    ----------
    timeout : float, default=120
        The timeout of the request, in seconds.
    url : str, optional
        A mirror that serves JSOC's URL paths.

    Returns
    -------
    DataFrame
        ``HARPNUM``, and ``NOAA_ARS`` as strings such as ``"11158,11160"``.
    """
    POSITIVE.check("timeout", timeout)
    map_url = _http.resolve_url(HARP_MAP_URL, url)
    return _http.fetch_url(map_url, _parse_harp_map, timeout=timeout, has_end_marker=False)


def serialise_harp_map(table: pd.DataFrame) -> bytes:
    return table.to_csv(sep=" ", index=False, lineterminator="\n").encode()


def _parse_harp_map(body: bytes) -> pd.DataFrame:
    if not body.endswith(b"\n"):
        raise ValueError("the response is not a complete HARP map")
    table = read_text_table(io.BytesIO(body), "JSOC's map", HARP_MAP_HEADER_PATTERN)
    noaa_by_harp = read_harp_map(table.frame).noaa
    noaa_lists = [",".join(map(str, numbers)) for numbers in noaa_by_harp.values()]
    return pd.DataFrame({"HARPNUM": list(noaa_by_harp), "NOAA_ARS": noaa_lists})


def _split_period(
    start: np.datetime64, end: np.datetime64, near_real_time: bool
) -> Iterator[tuple[np.datetime64, np.datetime64, bool]]:
    """Yield each chunk's start and end, and whether its content is final."""
    start = max(start, _FIRST_RECORD_TIME)
    end = min(end, get_current_time() + DAY)
    first_chunk_start = start
    if not near_real_time:
        # Align chunks to fixed boundaries, so that overlapping periods use the same cache entries.
        first_chunk_start = start - (start - _FIRST_RECORD_TIME) % _CHUNK_DURATION
    for chunk_start in np.arange(first_chunk_start, end, _CHUNK_DURATION):
        chunk_end = chunk_start + _CHUNK_DURATION
        if not near_real_time and _http.is_data_final(chunk_end):
            yield chunk_start, chunk_end, True
        else:
            yield max(chunk_start, start), min(chunk_end, end), False


def _fetch_chunk(
    endpoint: str, record_set: _RecordSet, keyword_names: list[str], timeout: float
) -> pd.DataFrame:
    records = _fetch_all_records(endpoint, record_set, keyword_names, timeout)
    if not len(records):
        return records
    return _convert_columns(Table(records, f"JSOC's response to {record_set}"), keyword_names)


def _fetch_all_records(
    endpoint: str, record_set: _RecordSet, keyword_names: list[str], timeout: float
) -> pd.DataFrame:
    """Return every record, and bisect ``record_set`` while the responses are truncated.

    JSOC truncates a response without an error, at a count that depends on the record size.
    """
    records = _list_records(endpoint, record_set, keyword_names, timeout)
    expected_count = _count_records(endpoint, record_set, timeout)
    if len(records) < expected_count:
        parts = record_set.bisect()
        # An indivisible period is requested once more, because a live series may have grown.
        fetch_part = _fetch_all_records if len(parts) > 1 else _list_records
        records = pd.concat(fetch_part(endpoint, part, keyword_names, timeout) for part in parts)
    if len(records) < expected_count:
        raise OSError(
            f"JSOC returned {len(records):,} of the {expected_count:,} records of {record_set}."
        )
    return records.reset_index(drop=True)


def _list_records(
    endpoint: str, record_set: _RecordSet, keyword_names: list[str], timeout: float
) -> pd.DataFrame:
    query = {"op": "rs_list", "ds": str(record_set), "key": ",".join(keyword_names)}
    return _http.fetch_url(endpoint, _parse_records, query, timeout)


def _count_records(endpoint: str, record_set: _RecordSet, timeout: float) -> int:
    """Return the count of ``rs_summary``, which has no limit, or else that of the two halves."""
    query = {"op": "rs_summary", "ds": str(record_set)}
    try:
        return _http.fetch_url(
            endpoint, lambda body: int(_parse_json(body)["count"]), query, timeout, max_attempts=1
        )
    except OSError:
        halves = record_set.bisect()
        return sum(len(_list_records(endpoint, half, ["HARPNUM"], timeout)) for half in halves)


def _parse_json(body: bytes) -> dict[str, Any]:
    response = json.loads(body)
    if response["status"] != 0:
        raise ValueError(response.get("error", f"status {response['status']}"))
    return response


def _parse_records(body: bytes) -> pd.DataFrame:
    """Parse the JSON response of ``jsoc_info`` into a table of strings."""
    response = _parse_json(body)
    keywords = response["keywords"] if response["count"] else []
    table = pd.DataFrame({keyword["name"]: keyword["values"] for keyword in keywords}, dtype="str")
    if len(table) != response["count"]:
        raise ValueError(f"expected {response['count']:,} records, got {len(table):,}")
    return table


def _convert_columns(table: Table, keyword_names: list[str]) -> pd.DataFrame:
    """Convert the string columns of ``table`` to integers, times and floats."""
    columns = dict(zip(keyword_names, find_channel_columns(table, keyword_names), strict=True))
    float_names = keyword_names[_METADATA_KEYWORDS.index("LON_FWT") :]
    float_columns = table.parse_numbers([columns[name] for name in float_names])
    return pd.DataFrame(
        {
            "HARPNUM": parse_harp_numbers(table),
            "T_REC": table.parse_times(table.require_column(TIME_COLUMNS)),
            "NOAA_ARS": to_text(columns["NOAA_ARS"]),
            "QUALITY": pd.array(table.parse_integers(columns["QUALITY"]), "Int64"),
            **dict(zip(float_names, float_columns, strict=True)),
        }
    )
