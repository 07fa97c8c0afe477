"""Full-disc windows from a flare list, and optionally from sunspot reports."""

from sktime_flare.datasets.disc._activity import (
    DISC_CHANNELS,
    build_disc_windows,
    compute_flare_sums,
    get_history_start,
    get_rotation_numbers,
)
from sktime_flare.datasets.disc._coverage import find_history_errors
from sktime_flare.datasets.disc._load import load_disc
from sktime_flare.datasets.disc._outcomes import compute_outcomes
from sktime_flare.datasets.disc._sunspot_channels import (
    MAX_REPORT_AGE,
    RETURN_DELAY,
    find_report_gaps,
)

__all__ = [
    "DISC_CHANNELS",
    "MAX_REPORT_AGE",
    "RETURN_DELAY",
    "build_disc_windows",
    "compute_flare_sums",
    "compute_outcomes",
    "find_history_errors",
    "find_report_gaps",
    "get_history_start",
    "get_rotation_numbers",
    "load_disc",
]
