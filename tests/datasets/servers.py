"""Fake Dataverse, JSOC and NOAA servers: request handlers for ``serve_http``."""

import hashlib
import json
import re
from collections import defaultdict
from datetime import datetime

import pandas as pd

from tests.datasets.sunspots.formats import format_region_summary, format_solar_regions

NOT_FOUND = 404, {}, b""


class FakeDataverse:
    """Serves ``archive`` as the first partition of SWAN-SF, and a HARP map."""

    def __init__(self, archive):
        self.archive = archive
        self.download_response = None  # if set, replaces the response that contains the archive
        self.max_response_bytes = len(archive)  # a longer body is truncated
        self.request_paths = []
        self.range_starts = []

    def __call__(self, path, query, headers):
        self.request_paths.append(path)
        if "python-requests" in headers["User-Agent"]:
            return 403, {}, b"Forbidden"
        if query.get("persistentId") == "doi:10.7910/DVN/EBCFKM":
            return 200, {}, json.dumps(self._build_listing()).encode()
        if path == "/api/access/datafile/7":
            return 303, {"Location": "/signed?expires=1"}, b""
        if path.endswith("all_harps_with_noaa_ars.txt"):
            return 200, {}, b"HARPNUM NOAA_ARS\n1 11001\n2 11001,11002\n"
        if self.download_response:
            return self.download_response
        if path != "/signed":
            return NOT_FOUND
        offset = int(headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        self.range_starts.append(offset)
        body = self.archive[offset:]
        status = 206 if offset else 200
        return status, {"Content-Length": len(body)}, body[: self.max_response_bytes]

    def _build_listing(self):
        data_file = {
            "id": 7,
            "filename": "partition1_instances.tar.gz",
            "filesize": len(self.archive),
            "checksum": {"type": "MD5", "value": hashlib.md5(self.archive).hexdigest()},
        }
        return {"data": {"latestVersion": {"files": [{"dataFile": data_file}]}}}


class FakeJsoc:
    """Serves ``keywords`` through ``jsoc_info``."""

    def __init__(self, keywords):
        self.keywords = keywords.assign(QUALITY="0x00000000", LON_FWT=None)
        self.requested_series = []  # the series of each `rs_list` request
        self.max_records = None  # a longer response is truncated without an error

    def __call__(self, path, query, headers):
        assert path == "/jsoc_info"
        record_set = re.fullmatch(r"(.*)\[\]\[(.*)_TAI/(\d+)m\]", query["ds"])
        series, start_text, n_minutes = record_set.groups()
        start = pd.to_datetime(start_text, format="%Y.%m.%d_%H:%M:%S")
        end = start + pd.Timedelta(minutes=int(n_minutes))
        rows = self.keywords[self.keywords["T_REC"].between(start, end, "left")]
        if query["op"] == "rs_summary":
            return 200, {}, json.dumps({"count": len(rows), "status": 0}).encode()
        assert query["op"] == "rs_list"
        self.requested_series.append(series)
        rows = rows[: self.max_records]
        formatted_times = rows["T_REC"].dt.strftime("%Y.%m.%d_%H:%M:%S_TAI")
        rows = rows.assign(T_REC=formatted_times).fillna("MISSING")
        response = {"count": len(rows), "status": 0}
        if len(rows):
            placeholders = ["Invalid KeyLink"] * len(rows)
            response["keywords"] = [
                {"name": keyword, "values": list(map(str, rows.get(keyword, placeholders)))}
                for keyword in query["key"].split(",")
            ]
        return 200, {}, json.dumps(response).encode()


class FakeMirror:
    """Serves JSOC's and NOAA's paths under one URL. The archives omit the last two days."""

    def __init__(self, keywords, flares, forecasts=None, sunspots=None):
        self.jsoc = FakeJsoc(keywords)
        self.flares = flares
        self.forecasts = forecasts
        self.sunspots = sunspots
        self.request_paths = []
        self.current_time = pd.Timestamp.now("UTC").tz_localize(None)

    @property
    def flares(self):
        return self._flares

    @flares.setter
    def flares(self, flares):
        self._flares = flares
        self._event_lines_by_day = format_event_lines(flares)

    def __call__(self, path, query, headers):
        self.request_paths.append(path)
        if path == "/jsoc_info":
            return self.jsoc(path, query, headers)
        body = self._render_body(path)
        return NOT_FOUND if body is None else (200, {}, body.encode())

    def _render_body(self, path):
        if path == "/doc/data/hmi/harpnum_to_noaa/all_harps_with_noaa_ars.txt":
            harp_map = self.jsoc.keywords[["HARPNUM", "NOAA_ARS"]].drop_duplicates()
            return harp_map.to_csv(sep=" ", index=False)
        if path == "/json/edited_events.json":
            return self._render_swpc_feed()
        if match := re.search(r"solar_event_reports/\d{4}/\d\d/(\d{8})events\.txt$", path):
            return self._render_event_report(datetime.strptime(match[1], "%Y%m%d"))
        if path.endswith("xrsf-l2-flrpt_science/csv/"):
            return self._render_ncei_listing()
        if match := re.search(r"csv/sci_xrsf-l2-flrpt_geo_y(\d{4})_v1-0-10\.csv$", path):
            return self._render_ncei_report(year=int(match[1]))
        if match := re.search(r"geophysical_activity/\d{4}/\d\d/(\d{8})RSGA\.txt$", path):
            return self._render_swpc_forecast(date=match[1])
        if match := re.search(r"region_summaries/\d{4}/\d\d/(\d{8})SRS\.txt$", path):
            day = pd.Timestamp(match[1])
            return self._render_region_summary(day) if (self.current_time - day).days > 2 else None
        if path == "/text/srs.txt":
            return self._render_region_summary(self._select_issued_sunspots()["date"].max())
        if path == "/json/solar_regions.json":
            return format_solar_regions(self._select_issued_sunspots().tail(200))
        return None

    def _select_issued_sunspots(self):
        return self.sunspots[self.sunspots["issued"] <= self.current_time]

    def _render_region_summary(self, day):
        rows = self.sunspots[self.sunspots["date"] == day]
        return format_region_summary(rows) if len(rows) else None

    def _compute_flare_age_days(self):
        return (self.current_time - self.flares["peak_time"]).dt.days

    def _render_swpc_feed(self):
        column_names = {
            "goes_class": "particulars1",
            "noaa_active_region": "region",
            "start_time": "begin_datetime",
            "peak_time": "max_datetime",
            "end_time": "end_datetime",
        }
        feed = self.flares[self._compute_flare_age_days() < 30].rename(columns=column_names)
        return feed.assign(type="XRA").to_json(orient="records", date_format="iso")

    def _render_event_report(self, day):
        if (self.current_time - day).days < 3:
            return None
        lines = self._event_lines_by_day.get(day.date(), ["NO EVENT REPORTS.\n"])
        return f":Product: {day:%Y%m%d}events.txt\n:Date: {day:%Y %m %d}\n\n{''.join(lines)}"

    def _render_ncei_listing(self):
        return "".join(
            f'<a href="sci_xrsf-l2-flrpt_geo_y{year}_v1-0-{version}.csv">'
            for year in self.flares["peak_time"].dt.year.unique()
            for version in (9, 10)
        )

    def _render_ncei_report(self, year):
        column_names = {
            "goes_class": "flare_class",
            "noaa_active_region": "active_region",
            "peak_time": "time",
        }
        is_in_year = self.flares["peak_time"].dt.year == year
        report = self.flares[is_in_year & (self._compute_flare_age_days() >= 2)]
        return report.rename(columns=column_names).to_csv(index=False)

    def _render_swpc_forecast(self, date):
        rows = self.forecasts[self.forecasts["issued"].dt.normalize() == date].to_numpy()
        if not len(rows):
            return None
        percentages = [f"{100 * probability:02.0f}" for probability in rows[0, 1:]]
        return (
            "III.  Event probabilities\n"
            f"Class M    {'/'.join(percentages[:3])}\n"
            f"Class X    {'/'.join(percentages[3:])}\n"
            "IV.  Penticton"
        )


def format_event_lines(flares):
    """Return the lines of SWPC's event reports, by the date on which the flares start."""
    lines_by_day = defaultdict(list)
    for index, flare in enumerate(flares.itertuples()):
        times = f"{flare.start_time:%H%M}   {flare.peak_time:%H%M}      {flare.end_time:%H%M}"
        region = flare.noaa_active_region or ""
        lines_by_day[flare.start_time.date()].append(
            f"{index % 999 * 10 + 10:<4} +     {times}  G16  5   XRA  1-8A      "
            f"{flare.goes_class:<8}1.0E-03   {region}\n"
        )
    return lines_by_day


def make_swpc_forecasts(issued, probability):
    """Return forecasts with ``probability`` as ``m_day1``, and a constant in each other column."""
    columns = [f"{letter}_day{day}" for letter in "mx" for day in (1, 2, 3)]
    constants = {column: 0.01 * index for index, column in enumerate(columns[1:], start=1)}
    return pd.DataFrame({"issued": issued, "m_day1": probability}).assign(**constants)
