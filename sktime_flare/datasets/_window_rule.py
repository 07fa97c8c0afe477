"""The parameters that define windows and their labels."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class WindowRule:
    """The windowing and labelling parameters of a dataset. The defaults are SWAN-SF's.

    Parameters
    ----------
    cadence_seconds : int, default=720
        The time between steps.
    n_steps : int, default=60
        The number of steps in a window.
    horizon_seconds : int, default=86400
        A window is positive if a flare peaks within this time after its last step and the lead.
    flare_threshold : str, default="M1.0"
        The minimum flare class of a positive window.
    min_coverage : float, default=0.8
        The minimum fraction of a window's steps that have a row.
    history : bool, default=False
        Whether the last channels contain the region's earlier flare activity.
    goes_scale : {"legacy", "current"}, default=None
        The scale of ``flare_threshold`` and of the flare classes, if it is known.
    lead_seconds : int, default=0
        The time between a window's last step and the start of its horizon.
    disc : bool, default=False
        Whether a window covers the full disc instead of one region.
    complete_from : str, default=None
        The class, on the legacy scale, from which the flare list of the windows is complete, if it
        is known; at least ``"C1.0"``. A forecast from flare history requires a list that is
        complete from this class, or from C1.0 if it is None. Comparisons of rules ignore it.
    sunspots : bool, default=False
        Whether the windows are built from NOAA's Solar Region Summaries.

    Attributes
    ----------
    cadence, horizon, lead : timedelta64
        The corresponding ``*_seconds`` parameters as NumPy durations.
    event : str
        A description of the positive class.

    See Also
    --------
    FlareDataset : Stores an instance as ``rule``.

    References
    ----------
    Angryk et al. (2020), "Multivariate time series dataset for space weather data analytics",
    doi:10.1038/s41597-020-0548-x.
    """

    cadence_seconds: int = 720
    n_steps: int = 60
    horizon_seconds: int = 86400
    flare_threshold: str = "M1.0"
    min_coverage: float = 0.8
    history: bool = False
    goes_scale: Literal["legacy", "current"] | None = None
    lead_seconds: int = 0
    disc: bool = False
    complete_from: str | None = field(default=None, compare=False)
    sunspots: bool = False

    @property
    def cadence(self) -> np.timedelta64:
        return np.timedelta64(self.cadence_seconds, "s")

    @property
    def horizon(self) -> np.timedelta64:
        return np.timedelta64(self.horizon_seconds, "s")

    @property
    def lead(self) -> np.timedelta64:
        return np.timedelta64(self.lead_seconds, "s")

    @property
    def span(self) -> np.timedelta64:
        """The time from a window's first step to its last."""
        return self.cadence * (self.n_steps - 1)

    @property
    def min_rows(self) -> int:
        """The minimum number of rows in a window."""
        return int(np.ceil(self.min_coverage * self.n_steps - 1e-9))

    @property
    def region_kind(self) -> str:
        """What a region's number is: ``"HARP"`` or ``"NOAA"``."""
        return "NOAA" if self.sunspots else "HARP"

    @property
    def event(self) -> str:
        """A description of the positive class."""
        description = f"a flare of at least {self.flare_threshold}"
        if self.disc:
            description += " on the full disc"
        description += f" within {self.horizon_seconds / 3600:g} h"
        if self.lead_seconds:
            description += f", starting {self.lead_seconds / 3600:g} h ahead"
        return description
