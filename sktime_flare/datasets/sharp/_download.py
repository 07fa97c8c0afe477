"""Download the inputs of ``load_sharp`` into a directory that later downloads extend."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from sktime_flare._base.constraints import POSITIVE
from sktime_flare._utils.datetime_utils import format_time, merge_periods, to_period
from sktime_flare._utils.file_io import PathLike
from sktime_flare.datasets import _http
from sktime_flare.datasets._dataset import SHARP_CHANNELS, check_channels
from sktime_flare.datasets._download_directory import (
    open_download_directory,
    warn_about_retained_rows,
)
from sktime_flare.datasets.flares._noaa import FLARE_SOURCE_NAME, FlareSourceName
from sktime_flare.datasets.sharp._jsoc import fetch_harp_to_noaa, fetch_sharp, serialise_harp_map

_RECORD_KEY = ["HARPNUM", "T_REC"]


def download_sharp(
    start: Any,
    end: Any,
    folder: PathLike,
    *,
    channels: Sequence[str] = SHARP_CHANNELS,
    flare_source: FlareSourceName | None = None,
    timeout: float = _http.TIMEOUT,
    progress: bool = True,
    url: str | None = None,
) -> list[Path]:
    """Download keywords, flares and the HARP map into a directory, and return the three paths.

    The paths are in the order of the parameters of ``load_sharp``. A later call for the same
    directory adds its period and channels, and requests only new or incomplete data. Stored rows
    that a server omits are retained. Concurrent calls for one directory run in sequence.

    Parameters
    ----------
    start, end : str or datetime
        The period; ``end`` is exclusive.
    folder : path
        The output directory.
    channels, timeout, progress
        As in ``fetch_sharp``.
    flare_source : {"swpc", "ncei"}, optional
        As in ``fetch_flares``. By default the source of the directory's flare list, or else
        ``"swpc"``. A different source replaces the entire list.
    url : str, optional
        A mirror that serves ``jsoc_info``, and the URL paths of the map and of the flares.
    """
    FLARE_SOURCE_NAME.or_one_of(None).check("flare_source", flare_source)
    POSITIVE.check("timeout", timeout)
    period = to_period(start, end)
    channel_names = list(check_channels(channels))
    with open_download_directory(
        folder, ["keywords", "harp_to_noaa"], timeout=timeout, progress=progress, url=url
    ) as stored:
        stored.keyword_periods = merge_periods([period, *stored.keyword_periods])
        stored.channels = list(dict.fromkeys([*stored.channels, *channel_names]))
        source_name = stored.select_flare_source(flare_source)

        # Download the small tables first, to fail early.
        harp_map = fetch_harp_to_noaa(timeout=timeout, url=url)
        flares = stored.fetch_flares(source_name)
        keywords = pd.concat(
            fetch_sharp(*period, channels=stored.channels, **stored.fetch_options)
            for period in stored.keyword_periods
        )
        keywords = _update_keywords(stored.find_path("keywords"), keywords)
        harp_map = _complete_harp_map(harp_map, stored.find_path("harp_to_noaa"), keywords)
        contents = {
            "harp_to_noaa": serialise_harp_map(harp_map),
            "keywords": keywords.to_parquet(index=False),
        }
        return stored.write(flares, source_name, contents)


def _update_keywords(stored_path: Path | None, downloaded: pd.DataFrame) -> pd.DataFrame:
    """Return ``downloaded``, with the records that only the stored file has."""
    if stored_path is None:
        return downloaded
    stored = pd.read_parquet(stored_path).astype({"T_REC": "datetime64[s]"})
    stored_keys = pd.MultiIndex.from_frame(stored[_RECORD_KEY])
    retained = stored[~stored_keys.isin(pd.MultiIndex.from_frame(downloaded[_RECORD_KEY]))]
    if retained.empty:
        return downloaded
    new_channels = downloaded.columns.difference(stored.columns).tolist()
    if new_channels:
        raise OSError(
            f"JSOC omitted {len(retained):,} stored records, the first at "
            f"{format_time(retained['T_REC'].min())}, so they would lack {new_channels}. No file "
            "was changed. Retry later, or use another output directory."
        )
    warn_about_retained_rows(len(retained), "keyword records")
    return pd.concat([downloaded, retained]).sort_values(_RECORD_KEY)


def _complete_harp_map(
    downloaded: pd.DataFrame, stored_path: Path | None, keywords: pd.DataFrame
) -> pd.DataFrame:
    """Add the HARPs that a truncated or outdated map lacks, from the stored map or keywords."""
    stored = stored_path and pd.read_csv(stored_path, sep=" ", dtype={"NOAA_ARS": "str"})
    pairs = keywords[["HARPNUM", "NOAA_ARS"]].drop_duplicates().dropna()
    numbers = pairs.set_index("HARPNUM")["NOAA_ARS"].str.findall(r"\d{4,5}").explode().dropna()
    noaa_lists = numbers.groupby("HARPNUM").unique().map(",".join).reset_index()
    return pd.concat([downloaded, stored, noaa_lists]).drop_duplicates("HARPNUM")
