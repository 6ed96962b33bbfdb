"""Pictures of trees, reports, comparisons and pruning paths. matplotlib is imported only by a plot."""

from dtcore.pictures.dot import to_dot
from dtcore.pictures.page import notebook_html, to_html
from dtcore.pictures.plots import plot, plot_comparison, plot_pruning_path, plot_report

__all__ = [
    "notebook_html",
    "plot",
    "plot_comparison",
    "plot_pruning_path",
    "plot_report",
    "to_dot",
    "to_html",
]
