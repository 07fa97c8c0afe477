"""Find the times at which a flare list does not cover the full disc."""

import numpy as np

from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.disc._activity import get_history_start
from sktime_flare.datasets.flares._catalog import FlareCatalog

_AMBIGUOUS_REASON = "a flare has no readable time or class"
_AMBIGUITY_LOOKBACK = DAY  # a single older flare has little effect on the channels


def find_label_errors(
    catalog: FlareCatalog, times: np.ndarray, rule: WindowRule, *, with_history: bool
) -> np.ndarray:
    """Return the reason that each time cannot be labelled; empty if it can."""
    history_start = get_history_start(times, rule) if with_history else None
    reasons = catalog.find_label_errors(times, rule, history_start)
    is_ambiguous = catalog.find_ambiguous_labels(times, rule, None)
    if with_history:
        is_ambiguous |= catalog.find_ambiguous_history(times - _AMBIGUITY_LOOKBACK, times, None)
    reasons[is_ambiguous & (reasons == "")] = _AMBIGUOUS_REASON
    return reasons


def find_history_errors(
    catalog: FlareCatalog, start: np.ndarray, times: np.ndarray, complete_from: str | None = None
) -> np.ndarray:
    """Return an error message for each history from ``start`` to ``times``; empty if covered."""
    errors = catalog.find_history_errors(start, times, complete_from)
    is_ambiguous = catalog.find_ambiguous_history(times - _AMBIGUITY_LOOKBACK, times, None)
    errors[is_ambiguous & (errors == "")] = f"In the preceding 24 hours, {_AMBIGUOUS_REASON}."
    return errors
