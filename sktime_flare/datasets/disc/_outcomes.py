"""The observed outcomes against which full-disc forecasts are scored."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.disc._coverage import find_label_errors
from sktime_flare.datasets.flares._catalog import FlareCatalog


def compute_outcomes(catalog: FlareCatalog, times: np.ndarray, rule: WindowRule) -> pd.DataFrame:
    """Return ``observed``, which is missing in coverage gaps, and ``flared_before``."""
    rule = replace(rule, disc=True)
    labels = catalog.compute_labels(times, rule, None)
    is_covered = find_label_errors(catalog, times, rule, with_history=False) == ""
    observed = pd.Series(labels["y"], dtype="Int64").where(is_covered)
    return pd.DataFrame({"observed": observed, "flared_before": labels["flared_before"]})
