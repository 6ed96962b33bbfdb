"""Text and shapes placed in points, which keep their proportions in Axes of any size."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PathCollection
from matplotlib.patches import BoxStyle
from matplotlib.path import Path
from matplotlib.text import Text

from dtcore.pictures.colours import PAPER
from dtcore.pictures.fonts import Fonts
from dtcore.pictures.layout import Box, Point

SMALLEST_FONT = 1.0
"""matplotlib draws nothing smaller, so smaller text would spill out of its box."""
TINY_PIXELS = 7
"""Text is fitted to whole pixels. Below this, rounding up would make it too large, so it is rounded down."""
OVERHANG = 7.0
"""How much of its box's padding a line may use."""

_EDGE_CODES = [Path.MOVETO, Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4, Path.LINETO]


class Sheet(Artist):
    """It draws nothing itself, but scales the Axes' type and lines just before they are drawn."""

    def __init__(self, ax: Axes, fonts: Fonts, frame: Box) -> None:
        super().__init__()
        self._ax, self._fonts = ax, fonts
        self._texts: list[tuple[Text, float, float]] = []
        self._shapes: list[tuple[PathCollection, list[float]]] = []
        self.set(zorder=-1, in_layout=False)
        ax.add_artist(self)
        ax.set(xlim=(frame.x, frame.x + frame.width), ylim=(frame.y + frame.height, frame.y), aspect="equal")
        ax.set_axis_off()
        self.boxes("paper", [frame], 0, [PAPER])

    def text(self, text: str, at: Point, size: float, colour: str, *, bold: bool, align: str) -> None:
        """One line, whose baseline is at `at`."""
        room = self._fonts.width(text, size, bold=bold) + OVERHANG
        text, style = self._fonts.style(text, size, bold=bold)
        artist = self._ax.text(*at, text, color=colour, ha=align, va="baseline", clip_on=True, **style)
        artist.set_in_layout(False)
        self._texts.append((artist, size, room))

    def boxes(
        self,
        name: str,
        boxes: Sequence[Box],
        radius: float,
        fills: Sequence[str],
        borders: Sequence[str] = ("none",),
        widths: Sequence[float] = (0.0,),
        **style: Any,
    ) -> None:
        """Rounded rectangles. `name` is the id of their group in an SVG."""
        shape = BoxStyle.Round(0, radius) if radius else BoxStyle.Square(0)
        paths = [shape(*box, 1.0) for box in boxes]
        self._add(name, paths, widths, facecolors=fills, edgecolors=borders, **style)

    def edges(
        self, name: str, edges: Sequence[Sequence[Point]], colour: str, widths: Sequence[float]
    ) -> None:
        paths = [Path(points, _EDGE_CODES) for points in edges]
        self._add(name, paths, widths, facecolors="none", edgecolors=colour, capstyle="butt")

    def _add(self, name: str, paths: list[Path], widths: Sequence[float], **style: Any) -> None:
        if paths:
            shapes = PathCollection(paths, gid=name, snap=False, in_layout=False, **style)
            self._ax.add_collection(shapes, autolim=False)
            self._shapes.append((shapes, list(widths)))

    def rescale(self, raster: RendererAgg | None = None) -> None:
        self._ax.apply_aspect()
        (left, _), (right, _) = self._ax.transData.transform([(0, 0), (1, 0)])
        pixel = 72 / self._ax.figure.dpi
        scale = abs(right - left) * pixel
        for text, size, room in self._texts:
            size *= scale
            if raster and size < TINY_PIXELS * pixel:
                size -= size % pixel
            # Each letter's width is rounded too, which in a long line can add up to more than its room.
            while (
                _resize(text, size) and raster and text.get_window_extent(raster).width * pixel > room * scale
            ):
                size *= 0.95
        for shapes, widths in self._shapes:
            shapes.set_linewidth([width * scale for width in widths])

    def draw(self, renderer: RendererBase) -> None:
        self.rescale(renderer if isinstance(renderer, RendererAgg) else None)


def _resize(text: Text, size: float) -> bool:
    """Returns whether it is large enough to be drawn."""
    text.get_fontproperties().set_size(max(size, SMALLEST_FONT))
    text.set_visible(size >= SMALLEST_FONT)
    return size >= SMALLEST_FONT
