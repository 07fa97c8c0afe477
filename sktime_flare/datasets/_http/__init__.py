"""HTTP downloads with retries, resumption and a cache."""

from sktime_flare.datasets._http.chunk_cache import (
    CACHE_DIRECTORY_NAME,
    Chunk,
    fetch_chunks,
    is_data_final,
)
from sktime_flare.datasets._http.client import (
    TIMEOUT,
    download_file,
    fetch_url,
    matches_checksum,
    resolve_url,
)
from sktime_flare.datasets._http.daily_reports import (
    DAILY_REPORTS_URL,
    DailyProduct,
    fetch_daily_reports,
)

__all__ = [
    "CACHE_DIRECTORY_NAME",
    "DAILY_REPORTS_URL",
    "TIMEOUT",
    "Chunk",
    "DailyProduct",
    "download_file",
    "fetch_chunks",
    "fetch_daily_reports",
    "fetch_url",
    "is_data_final",
    "matches_checksum",
    "resolve_url",
]
