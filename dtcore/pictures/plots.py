"""The plots that users call. Each imports matplotlib only when it runs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from dtcore import limits
from dtcore.arrays import Floats
from dtcore.errors import DataTypeError, ExportError, import_extra
from dtcore.export.wording import visible
from dtcore.pictures.layout import Orientation, check_orientation
from dtcore.pictures.outline import outline
from dtcore.tree import Model, Node, Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from dtcore.pictures.figures import Destination


def plot(
    tree: Tree,
    path: "Destination | None" = None,
    *,
    ax: "Axes | None" = None,
    max_leaves: int | None = 16,
    max_depth: int | None = None,
    root: Node | int = 0,
    row: Any = None,
    full: bool = False,
    numbers: bool = False,
    orientation: Orientation | None = None,
    title: str | None = None,
    format: str | None = None,
    dpi: float | None = None,
) -> "Figure":
    """Draw the tree in `ax` or a new figure, save it if there is a `path`, and return the figure.

    `path` is a file name, whose suffix gives the format, or a binary file, with `format` ("png" by default).
    The lightest subtrees are folded until `max_leaves` cards end the tree; None shows all.
    `max_depth` folds what lies deeper, and `root` is the node, or its index, to start from.
    `row` is a row whose path to mark. `orientation` is "down" or "right"; by default, whichever fits best.
    `full` keeps long lists of categories whole, and gives each branch's share of the missing values.
    `numbers` puts each node's index on its card.
    """
    import_extra("matplotlib", "plot")
    from dtcore.pictures import drawing, figures

    format = figures.check_output(path, ax, format, dpi)
    if orientation is not None:
        check_orientation(orientation)
    if max_leaves is None and max_depth is None and root == 0:
        _check_size(tree.n_nodes)
    shown = outline(
        tree, max_leaves=max_leaves, max_depth=max_depth, root=root, row=row, full=full, numbers=numbers
    )
    _check_size(len(shown.cards))
    ax = drawing.draw(shown, ax, orientation, None if title is None else visible(str(title)))
    return figures.finish(ax, path, format, dpi)


def _check_size(n_cards: int) -> None:
    limits.check_limit(n_cards, limits.MAX_CARDS, "nodes to plot", "Lower max_leaves, or use to_html.")


class Comparison(Protocol):
    """What a chart reads of the result of `dtcore.compare`."""

    @property
    def datasets(self) -> Sequence[str]: ...
    @property
    def contestants(self) -> Sequence[str]: ...
    @property
    def higher_is_better(self) -> Mapping[str, bool]: ...
    def measure(self, name: str | None, /) -> str: ...
    def means(self, name: str, /) -> Floats: ...
    def deviations(self, name: str, /) -> Floats: ...


def plot_comparison(
    comparison: "Comparison",
    path: "Destination | None" = None,
    *,
    ax: "Axes | None" = None,
    metric: str | None = None,
    data: str | None = None,
    format: str | None = None,
    dpi: float | None = None,
) -> "Figure":
    """Draw each contestant's score against its number of leaves. The output options are `plot`'s.

    `metric` is the comparison's first by default, and `data` chooses one data set. A few sets get a panel
    each. Many, or several in a given `ax`, are averaged over those on which every contestant has a score.
    """
    import_extra("matplotlib", "plot")
    from dtcore.pictures import charts, figures

    format = figures.check_output(path, ax, format, dpi)
    return figures.finish(charts.draw_comparison(comparison, ax, metric, data), path, format, dpi)


class Report(Protocol):
    """What a chart reads of the result of `model.report`."""

    @property
    def model(self) -> Model: ...
    @property
    def subjects(self) -> list[Any]: ...
    def gains(self, of: Any, /) -> Any: ...
    def calibration(self, of: Any, /) -> Any: ...


def plot_report(
    report: "Report",
    path: "Destination | None" = None,
    *,
    axes: "Sequence[Axes] | None" = None,
    of: Any = None,
    format: str | None = None,
    dpi: float | None = None,
) -> "Figure":
    """Draw the gains and the calibration, in a pair of `axes` or a new figure. The output options are `plot`'s.

    `of` chooses one class, or one of several targets. Otherwise up to eight are drawn.
    """
    import_extra("matplotlib", "plot")
    from dtcore.pictures import figures, gains

    pair = tuple(axes) if isinstance(axes, Iterable) else (axes,)
    if axes is not None and len(pair) != 2:
        raise DataTypeError(
            "axes is a pair of matplotlib Axes: one for the gains, and one for the calibration."
        )
    for ax in pair:
        format = figures.check_output(path, ax, format, dpi)
    if not report.subjects:
        raise ExportError("The tree has a plugin's own target, for which there are no gains or calibration.")
    ax = gains.draw_report(
        report, None if axes is None else tuple(axes), report.subjects if of is None else [of]
    )
    return figures.finish(ax, path, str(format), dpi)


def plot_pruning_path(
    pruning_path: Any,
    path: "Destination | None" = None,
    *,
    ax: "Axes | None" = None,
    format: str | None = None,
    dpi: float | None = None,
) -> "Figure":
    """Draw the costs of the nested subtrees in `tree.notes["pruning_path"]`, and mark the one that was kept.

    It takes the path or its tree. The output options are `plot`'s.
    """
    import_extra("matplotlib", "plot")
    from dtcore.pictures import charts, figures

    format = figures.check_output(path, ax, format, dpi)
    if isinstance(pruning_path, Tree):
        pruning_path = pruning_path.notes.get("pruning_path")
    if pruning_path is None:
        raise ExportError(
            "There is no pruning path. A fit with cost_complexity leaves one, which is not saved."
        )
    return figures.finish(charts.draw_pruning_path(pruning_path, ax), path, format, dpi)
