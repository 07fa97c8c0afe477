"""The dataset that every loader returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike

from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.flares import FlareCatalog

SWANSF_CHANNELS = ("USFLUX", "TOTUSJH", "ABSNJZH", "SAVNCPP", "TOTBSQ")
SHARP_CHANNELS = (*SWANSF_CHANNELS[:4], "TOTPOT")  # JSOC's SHARP series have no TOTBSQ
PARTITION_STARTS = np.array(
    ["2010-05-01", "2012-03-02", "2013-10-17", "2014-06-02", "2015-03-07"], "datetime64[s]"
)
# SWAN-SF ends in 2019. The low-activity years 2020-2022 form one partition; later ones are annual.
_LATER_PARTITION_STARTS = np.array([2020, *range(2023, 2200)], "U4").astype("datetime64[s]")


class Origin(NamedTuple):
    """The flare list that labelled a dataset, and the dataset's ``meta`` before subsetting."""

    flares: FlareCatalog
    meta: pd.DataFrame


@dataclass(repr=False, eq=False)
class FlareDataset:
    """Labelled windows, sorted by partition, region and start.

    Parameters
    ----------
    X : ndarray of shape (n_windows, n_channels, n_steps)
        The windows, with NaN in gaps.
    y : ndarray of shape (n_windows,)
        1 if a flare of at least ``rule.flare_threshold`` (by default M1.0) follows, else 0.
    channels : list of str
        The channel names.
    groups : ndarray of shape (n_windows,)
        The region. HARPs known to share a NOAA number form one group, identified by the lowest
        HARP number. For sunspots the NOAA number, and for the full disc the solar rotation.
    meta : DataFrame
        ``region`` (the HARP or NOAA number), ``partition``, ``start``, ``end`` and ``flare_class``;
        and ``flared_before``, the persistence forecast, where earlier flares are known.
    name : str, default="unnamed data"
        The name of the dataset in reports.
    rule : WindowRule, default=WindowRule()
        The windowing and labelling parameters.
    notes : list of str, default=[]
        The data that the loader dropped, with the reasons.
    origin : Origin, default=None
        The flare list of the regions, on which a ``Forecaster`` fits its full-disc probability.

    Attributes
    ----------
    partition_of : dict
        The partition of each group.
    subclasses : ndarray of shape (n_windows,) or None
        The letter of each window's strongest flare, or ``"FQ"`` for none.

    See Also
    --------
    load_sharp : Windows from keywords and a flare list.
    load_sunspots : Daily windows of sunspot regions.
    load_swansf : The SWAN-SF benchmark.
    load_disc : Daily windows of the full disc.

    References
    ----------
    Angryk et al. (2020), "Multivariate time series dataset for space weather data analytics",
    doi:10.1038/s41597-020-0548-x.
    """

    X: np.ndarray
    y: np.ndarray
    channels: list[str]
    groups: np.ndarray
    meta: pd.DataFrame
    name: str = "unnamed data"
    rule: WindowRule = WindowRule()  # noqa: RUF009 (frozen)
    notes: list[str] = field(default_factory=list)
    origin: Origin | None = None

    def __post_init__(self) -> None:
        row_counts = {name: len(getattr(self, name)) for name in ("X", "y", "groups", "meta")}
        if len(set(row_counts.values())) > 1:
            raise ValueError(
                f"`X`, `y`, `groups` and `meta` must have one row per window, got {row_counts}."
            )

    @property
    def partition_of(self) -> dict[Any, int]:
        """The earliest partition of each group's HARPs, for ``PartitionSplit``."""
        return self.meta["partition"].groupby(np.asarray(self.groups)).min().to_dict()

    @property
    def subclasses(self) -> np.ndarray | None:
        """Each window's class letter or ``"FQ"``; None if ``meta`` has no ``flare_class``."""
        if "flare_class" not in self.meta:
            return None
        flare_classes = self.meta["flare_class"].astype("str")
        return flare_classes.str[0].where(flare_classes != "FQ", "FQ").to_numpy("U2")

    def subset(self, rows: ArrayLike | slice) -> Self:
        """Return the windows that ``rows`` selects: a mask, a slice or indices."""
        selector = rows if isinstance(rows, slice) else np.asarray(rows)
        indices = np.arange(len(self))[selector]
        meta = self.meta.iloc[indices].reset_index(drop=True)
        return replace(
            self, X=self.X[indices], y=self.y[indices], groups=self.groups[indices], meta=meta
        )

    @property
    def unit(self) -> str:
        """The unit of grouping: ``"region"`` or ``"rotation"``."""
        return "rotation" if self.rule.disc else "region"

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        classes = np.unique(self.y).tolist()
        if set(classes) <= {0, 1}:
            label_summary = f"{int(np.sum(self.y)):,} positive"
        else:
            label_summary = f"{len(classes)} classes"
        return (
            f"FlareDataset({self.name}: {len(self):,} windows of {len(self.channels)} channels, "
            f"{label_summary}, {len(np.unique(self.groups)):,} {self.unit}s)"
        )


def assign_partitions(first_times: np.ndarray) -> np.ndarray:
    """Return the partition numbers of regions that were first observed at ``first_times``."""
    boundaries = np.append(PARTITION_STARTS[1:], _LATER_PARTITION_STARTS)
    return 1 + np.searchsorted(boundaries, first_times, "right")


def assign_balanced_partitions(groups: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return partition numbers that balance the positives, without splitting the sorted ``groups``.

    With equal durations, a partition at solar minimum could have no positive window to score.
    """
    n_partitions = len(PARTITION_STARTS)
    n_earlier_positives = (np.cumsum(y) - y)[groups.searchsorted(groups)]
    return np.minimum(1 + n_partitions * n_earlier_positives // max(1, y.sum()), n_partitions)


def format_years(times: np.ndarray) -> str:
    """Return the range of years, like "2010-2015", for the name of a dataset."""
    return "-".join(sorted({str(times.min())[:4], str(times.max())[:4]}))


def check_channels(channels: Sequence[str] | str) -> list[str]:
    """Validate ``channels``, and return its names in upper case."""
    names = [channels] if isinstance(channels, str) else list(channels)
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        raise ValueError(f"channels must be a list of keyword names, got {channels!r}.")
    names = [name.strip().upper() for name in names]
    if len(set(names)) < len(names):
        raise ValueError(f"channels must be unique keyword names, got {names}.")
    return names


def check_dtype(dtype: DTypeLike) -> np.dtype:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, got {dtype!r}.")
    return np.dtype(dtype)
