"""Figures that need no screen and no pyplot, and saving them."""

import io
import math
import numbers
import os
from pathlib import Path
from typing import Any, BinaryIO

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from dtcore.atomic import atomic_write
from dtcore.errors import DataTypeError, ExportError, suggest

Destination = str | os.PathLike[str] | BinaryIO

DPI, MIN_DPI = 150, 60
"""A large picture gets fewer dots to the inch, down to the least at which its text can be read."""
MAX_PIXELS, MAX_SIDE = 80_000_000, 32_000
"""What image viewers open without complaint."""

_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_VECTOR_FORMATS = ("svg", "svgz", "pdf", "eps", "ps")


class Picture(Figure):
    """A figure that shows itself in Jupyter, whether or not pyplot has been set up."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        save(self, file, "png", 100)
        return file.getvalue()


def new_figure(width: float, height: float, layout: Any = "none") -> Figure:
    """The size is in inches."""
    figure = Picture(figsize=(width, height), layout=layout)
    FigureCanvasAgg(figure)
    return figure


def check_output(path: Destination | None, ax: Axes | None, format: str | None, dpi: float | None) -> str:
    """Refuse bad options before anything is drawn. Returns the format to save in."""
    if ax is not None and not isinstance(ax, Axes):
        raise DataTypeError(f"ax is one matplotlib Axes, not {type(ax).__name__}.")
    if dpi is not None and not (isinstance(dpi, numbers.Real) and 10 <= float(dpi) < math.inf):
        raise ExportError(f"dpi is a number of at least 10, not {dpi!r}.")
    if isinstance(path, str | os.PathLike):
        format = format or Path(path).suffix[1:]
        if not format:
            raise ExportError(f"End {os.fspath(path)!r} with .png, .svg or .pdf, to say what to write.")
    elif path is not None and (not hasattr(path, "write") or isinstance(path, io.TextIOBase)):
        raise DataTypeError(f"Give a path or a binary file, not {type(path).__name__}. An Axes goes in ax=.")
    format = (format or "png").lower()
    if format in ("html", "dot"):
        raise ExportError(f"A plot is an image, such as .png, .svg or .pdf. For .{format}, use to_{format}.")
    if format not in (known := FigureCanvasAgg.get_supported_filetypes()):
        raise ExportError(f"A plot cannot be saved as {format!r}. {suggest(format, known)}")
    return format


def finish(ax: Axes, path: Destination | None, format: str, dpi: float | None) -> Figure:
    """The figure that holds `ax`, saved if there is a path."""
    figure = ax.figure.figure  # the whole, where the Axes are in a subfigure
    if isinstance(path, str | os.PathLike):
        with atomic_write(path) as file:
            save(figure, file, format, dpi)
    elif path is not None:
        save(figure, path, format, dpi)
    return figure


def save(figure: Figure, file: BinaryIO, format: str, dpi: float | None) -> None:
    width, height = figure.get_size_inches()
    most = min(math.sqrt(MAX_PIXELS / (width * height)), MAX_SIDE / max(width, height))
    if format not in _VECTOR_FORMATS and most < (dpi or MIN_DPI):
        raise ExportError(
            f"At {width:.0f} by {height:.0f} inches, the picture is too large for {format.upper()} at "
            f"{dpi or MIN_DPI:g} dpi. Save it as .svg or .pdf, lower max_leaves, or use to_html."
        )
    options: dict[str, Any] = {"metadata": _UNDATED[format]} if format in _UNDATED else {}
    figure.savefig(file, format=format, dpi=dpi or min(DPI, most), **options)
