"""The data arguments of a forecast, each of which is parsed at most once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sktime_flare.datasets import sharp
from sktime_flare.datasets.flares import FlareCatalog, FlareSource
from sktime_flare.datasets.sunspots import SunspotCatalog, SunspotSource


@dataclass(eq=False)
class SourceInputs:
    """As in ``Forecaster.forecast``. A source reads only what it needs, and models may share it."""

    keywords: sharp.KeywordSource | None = None
    flares: FlareSource | None = None
    harp_to_noaa: sharp.MapSource | None = None
    sunspots: SunspotSource | None = None
    max_age: Any = None
    flares_from: Any = None
    flares_until: Any = None
    columns: Mapping[str, str] | None = None
    download_errors: Mapping[str, Exception] = field(default_factory=dict)  # by argument
    _parsed_keywords: dict[tuple[str, ...], sharp.Keywords] = field(
        default_factory=dict, init=False
    )

    @cached_property
    def catalog(self) -> FlareCatalog:
        assert self.flares is not None  # validated by `Source` and by `hindcast`
        return FlareCatalog(self.flares, self.columns, self.flares_from, self.flares_until)

    @cached_property
    def sunspot_catalog(self) -> SunspotCatalog:
        self.check_download("sunspots")
        if self.sunspots is None:
            raise ValueError("This model uses sunspots, so it needs NOAA's reports in `sunspots`.")
        return SunspotCatalog(self.sunspots)

    def read_keywords(self, channels: list[str]) -> sharp.Keywords:
        """Return the keywords. Which rows are usable depends on ``channels``."""
        self.check_download("keywords")
        if self.keywords is None:
            raise ValueError("This is a regional model, so it needs SHARP tables in `keywords`.")
        key = tuple(channels)
        if key not in self._parsed_keywords:
            self._parsed_keywords[key] = sharp.read_keywords(
                self.keywords, channels, self.harp_to_noaa, for_forecast=True
            )
        return self._parsed_keywords[key]

    def check_download(self, name: str) -> None:
        """Raise the error of a live download, which concerns only the models that need it."""
        if name in self.download_errors:
            raise self.download_errors[name]

    def get_max_age(self, default: Any) -> Any:
        return default if self.max_age is None else self.max_age
