"""Draw and render figures. matplotlib is imported only on first use."""

import io
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure

# An alias is evaluated lazily, so `inspect.signature` works without importing matplotlib.
type Axes = matplotlib.axes.Axes
type Figure = matplotlib.figure.Figure
type Panels = Sequence[Callable[..., Any]]  # plot functions that accept and return `ax`

GREY = "0.45"
_METADATA_WITHOUT_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def resolve_axes(ax: Axes | None) -> Axes:
    """Return ``ax``, or pyplot's current axes if it is None."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.gca()


def escape_mathtext(text: str) -> str:
    """Escape dollar signs, which matplotlib parses as the delimiters of a formula."""
    return text.replace("$", r"\$")


def draw_panels(panels: Panels, height: float, width: float = 10.5) -> Figure:
    """Return a figure with one row of axes, one for each plot function in ``panels``."""
    import matplotlib.figure

    figure = matplotlib.figure.Figure(figsize=(width, height), layout="constrained")
    axes_row = figure.subplots(1, len(panels), squeeze=False)[0]
    for draw_panel, ax in zip(panels, axes_row, strict=True):
        draw_panel(ax=ax).spines[["top", "right"]].set_visible(False)
    return figure


def render_figure(figure: Figure, file_format: str = "png") -> bytes:
    """Render ``figure`` deterministically, so that rewriting a report triggers no backup."""
    import matplotlib

    metadata = _METADATA_WITHOUT_DATE.get(file_format)
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "sktime-flare", "pdf.fonttype": 42}):
        figure.savefig(buffer, format=file_format, dpi=130, metadata=metadata, bbox_inches="tight")
    return buffer.getvalue()
