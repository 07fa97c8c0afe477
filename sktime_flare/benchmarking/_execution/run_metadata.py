"""Build ``Results.about``, which records the data, split and models of a run."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from sktime_flare._utils.datetime_utils import DAY
from sktime_flare.benchmarking._execution.cache_key import describe_object
from sktime_flare.benchmarking._execution.inputs import SharedInputs, get_library_versions
from sktime_flare.benchmarking._execution.selection import iter_selected_estimators
from sktime_flare.benchmarking._results.records import Entry, Fit, Trial
from sktime_flare.datasets import FlareDataset
from sktime_flare.metrics._ordinal import get_event_names
from sktime_flare.model_selection import PartitionSplit

_MAX_GAP_WITHIN_PERIOD = 60 * DAY


def build_run_metadata(
    data: FlareDataset,
    inputs: SharedInputs,
    cv: Any,
    models: Mapping[Entry, Any],
    fits: Mapping[Trial, Fit],
) -> dict[str, Any]:
    """Return JSON data, whose keys are part of the stored format."""
    fold_names = cv.fold_names(inputs.groups, inputs.y) if isinstance(cv, PartitionSplit) else []
    return {
        "data": data.name,
        "shape": list(data.X.shape),
        "channels": list(data.channels),
        "notes": list(data.notes),
        "fingerprint": inputs.data_hash,
        "split": repr(cv)[:200] if hasattr(cv, "split") else "explicit folds",
        "periods": [[_format_periods(data.meta, rows) for rows in fold] for fold in inputs.folds],
        "unit": data.unit,
        "labels": data.rule.event if data.rule.goes_scale and inputs.is_binary else "",
        "events": [] if inputs.is_binary else get_event_names(inputs.classes),
        "threshold": describe_object(inputs.threshold),
        "fold_names": fold_names,
        "goes_scale": data.rule.goes_scale,
        "models": [[*entry, " ".join(repr(model).split())] for entry, model in models.items()],
        "training": _list_training_descriptions(fits),
        "versions": get_library_versions(),
        "finished": datetime.now(UTC).isoformat(),
    }


def _format_periods(meta: pd.DataFrame, rows: np.ndarray) -> str:
    """Format the date intervals that the windows at ``rows`` cover."""
    columns = [name for name in ("start", "end") if name in meta and meta[name].dtype.kind == "M"]
    days = np.unique([meta[name].iloc[rows].dropna().to_numpy("datetime64[D]") for name in columns])
    if not len(days):
        return "unknown dates"
    period_starts = np.flatnonzero(np.diff(days) > _MAX_GAP_WITHIN_PERIOD) + 1
    return ", ".join(f"{period[0]} to {period[-1]}" for period in np.split(days, period_starts))


def _list_training_descriptions(fits: Mapping[Trial, Fit]) -> list[list[str]]:
    """Return each model, condition and description, with a line for each fit if they differ."""
    descriptions_by_entry: dict[Entry, dict[Trial, str]] = {}
    for trial, fit in fits.items():
        if fit.training:
            descriptions_by_entry.setdefault(trial.entry, {})[trial] = fit.training
    n_fits_by_entry = Counter(trial.entry for trial in fits)
    rows = []
    for entry, descriptions in descriptions_by_entry.items():
        lines = list(dict.fromkeys(descriptions.values()))
        if len(lines) > 1 or len(descriptions) < n_fits_by_entry[entry]:
            lines = [
                f"Fold {trial.fold}, seed {trial.seed}: {description}"
                for trial, description in descriptions.items()
            ]
        rows.append([*entry, "\n".join(lines)])
    return rows


def describe_training(fitted_model: Any) -> str:
    """Describe how the networks in ``fitted_model`` were trained, with a line for each way."""
    descriptions = [
        estimator._describe_training()
        for _, estimator in iter_selected_estimators(fitted_model)
        if hasattr(estimator, "_describe_training")
    ]
    return "\n".join(dict.fromkeys(descriptions))
