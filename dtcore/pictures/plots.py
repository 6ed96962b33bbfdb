"""The plots that users call. Each imports matplotlib only when it runs."""

from typing import TYPE_CHECKING, Any

from dtcore.errors import import_extra
from dtcore.export.wording import visible
from dtcore.limits import check_limit
from dtcore.pictures.layout import Orientation, check_orientation
from dtcore.pictures.outline import outline
from dtcore.tree import Node, Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from dtcore.pictures.figures import Destination

MAX_CARDS = 10_000
"""A plot of this many is tens of metres long, and takes a minute or more to draw."""


def plot(
    tree: Tree,
    path: "Destination | None" = None,
    *,
    ax: "Axes | None" = None,
    max_leaves: int | None = 16,
    max_depth: int | None = None,
    root: Node | int = 0,
    row: Any = None,
    orientation: Orientation | None = None,
    title: str | None = None,
    format: str | None = None,
    dpi: float | None = None,
) -> "Figure":
    """Draw the tree in `ax` or a new figure, save it if there is a `path`, and return the figure.

    `path` is a file name, whose suffix gives the format, or a binary file, with `format` ("png" by default).
    The lightest subtrees are folded until `max_leaves` cards end the tree; None shows all.
    `max_depth` folds what lies deeper, and `root` is the node, or its index, to start from.
    `row` is one row whose path to mark. `orientation` is "down" or "right"; by default, the one that fits best.
    """
    import_extra("matplotlib", "plot")
    from dtcore.pictures import drawing, figures

    format = figures.check_output(path, ax, format, dpi)
    if orientation is not None:
        check_orientation(orientation)
    shown = outline(tree, max_leaves=max_leaves, max_depth=max_depth, root=root, row=row)
    check_limit(len(shown.cards), MAX_CARDS, "nodes to plot", "Lower max_leaves, or use to_html.")
    ax = drawing.draw(shown, ax, orientation, None if title is None else visible(str(title)))
    return figures.finish(ax, path, format, dpi)
