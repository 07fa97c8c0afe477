"""Format numbers, and render the Jinja templates of self-contained HTML pages."""

import base64
from typing import Any

import pandas as pd

from sktime_flare._utils.datetime_utils import format_time

SCORE_LABELS = {
    "tss": "TSS",
    "hss": "HSS",
    "pod": "POD",
    "far": "False alarm ratio",
    "bias": "Bias",
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "brier_skill": "Brier skill",
}


def format_number(value: Any, spec: str = "z.3f") -> str:
    """Format ``value``, and a missing value as an empty string."""
    return "" if pd.isna(value) else format(value, spec)


def format_interval(low: float, high: float, spec: str = "z.2f") -> str:
    return "unknown" if pd.isna(low) else f"{low:{spec}} to {high:{spec}}"


def render_template(template_path: str, **context: Any) -> str:
    """Render the template at ``template_path``, relative to the package, with autoescaping."""
    import jinja2

    loader = jinja2.PackageLoader("sktime_flare", ".")
    template = jinja2.Environment(loader=loader, autoescape=True).get_template(template_path)
    template_globals = {
        "score_labels": SCORE_LABELS,
        "format_number": format_number,
        "format_interval": format_interval,
        "format_time": format_time,
        "to_data_url": _to_data_url,
    }
    return template.render(**template_globals, **context)


def _to_data_url(png_image: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png_image).decode()}"
