"""This package's exception, and its warning categories for ``warnings.filterwarnings``.

All warnings derive from ``SktimeFlareWarning``, which is a ``UserWarning``.
"""

__all__ = [
    "DataQualityWarning",
    "DownloadWarning",
    "FitFailedWarning",
    "IncompleteResultsWarning",
    "SktimeFlareWarning",
    "StaleDataError",
    "StorageWarning",
]


class StaleDataError(ValueError, OSError):
    """A forecast's input, from a file or from a live feed, ends too long before the issue time."""


class SktimeFlareWarning(UserWarning):
    """The base class of every warning that this package issues."""


class DataQualityWarning(SktimeFlareWarning):
    """A loader dropped rows, windows or instances, or a flare list is incomplete."""


class DownloadWarning(SktimeFlareWarning):
    """A download succeeded without a part that the server did not provide."""


class FitFailedWarning(SktimeFlareWarning):
    """A fit in ``compare``, or a validation or calibration fit, failed."""


class IncompleteResultsWarning(SktimeFlareWarning):
    """A study, a table or a set of forecasts omits a model, or a fold that has no score."""


class StorageWarning(SktimeFlareWarning):
    """A stored file is corrupt, a cache is not writable, or earlier output was moved."""
