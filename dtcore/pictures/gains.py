"""A report's gains and calibration, side by side."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from dtcore.export.wording import value_text
from dtcore.pictures.charts import rule_lightly, set_text
from dtcore.pictures.colours import DISTINCT, MUTED
from dtcore.pictures.figures import new_figure
from dtcore.pictures.fonts import Fonts

if TYPE_CHECKING:
    from dtcore.pictures.plots import Report

MOST_POINTS = 2000
"""A line through more looks the same, and only makes the file large."""
MAX_MARKED_POINTS = 40

_REFERENCE: dict[str, Any] = {"color": MUTED, "linestyle": "--", "linewidth": 1}


def draw_report(report: "Report", axes: tuple[Axes, ...] | None, subjects: list[Any]) -> Axes:
    """Classes share a pair of panels. Each numeric target has its own pair, since their units differ."""
    of_classes, shown = bool(report.model.classes), subjects[: len(DISTINCT)]
    groups = [shown] if of_classes or axes else [[subject] for subject in shown]
    note = f"{len(shown)} of {len(subjects):,} {'classes' if of_classes else 'targets'}" * (shown != subjects)
    fonts = Fonts([*map(value_text, shown), note])
    if axes is None:
        figure = new_figure(9.6 + 1.6 * (len(groups[0]) > 1), 4.4 * len(groups), "constrained")
        panels = figure.subplots(len(groups), 2, squeeze=False).tolist()
    for (left, right), group in zip([axes] if axes else panels, groups, strict=True):
        name = value_text(group[0]) if len(group) == 1 else "the class" if of_classes else "the target"
        _draw_gains(left, [report.gains(subject) for subject in group], name, of_classes, fonts)
        _draw_calibration(right, [report.calibration(subject) for subject in group], name, of_classes, fonts)
        if len(group) > 1:
            keys = left.lines[: len(group)], ["name"] * len(group)
            legend = right.legend(*keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, title=note)
            for text, subject in zip(legend.get_texts(), group, strict=True):
                set_text(text, value_text(subject), fonts, 10.0, 20)
    if note and len(groups) > 1:
        figure.suptitle(note)
    return left


def _draw_gains(ax: Axes, curves: list[Any], name: str, of_classes: bool, fonts: Fonts) -> None:
    """A target with negative values has no shares of a total, so it gets the mean of the rows taken."""
    has_shares = of_classes or not any(np.isnan(curve.found[-1]) for curve in curves)
    for curve, colour in zip(curves, DISTINCT, strict=False):
        points = np.unique(np.linspace(0, len(curve.taken) - 1, MOST_POINTS).round().astype(np.intp))
        heights = np.append(0, curve.found[points]) if has_shares else curve.rate[np.append(0, points)]
        size = 3.5 * (len(points) <= MAX_MARKED_POINTS)
        ax.plot(
            np.append(0, curve.taken[points]), heights, "o-", color=colour, markersize=size, linewidth=1.8
        )
    if has_shares:
        ax.plot([0, 1], [0, 1], **_REFERENCE)
        ax.yaxis.set_major_formatter(PercentFormatter(1.0))
    else:
        ax.axhline(curves[0].rate[-1], **_REFERENCE)
    ax.xaxis.set_major_formatter(PercentFormatter(1.0))
    label = f"Share of {name} found" if has_shares else f"Mean of {name} in the rows taken"
    _label(ax, "Gains", "Rows taken, from the highest prediction down", label, fonts)


def _draw_calibration(ax: Axes, curves: list[Any], name: str, of_classes: bool, fonts: Fonts) -> None:
    for bins, colour in zip(curves, DISTINCT, strict=False):
        ax.vlines(bins.predicted, bins.low, bins.high, color=colour, linewidth=1.2, alpha=0.6)
        ax.plot(bins.predicted, bins.observed, color=colour, linewidth=1, alpha=0.5)
        areas = 12 + 110 * bins.weight / bins.weight.max() / math.sqrt(len(curves))
        ax.scatter(bins.predicted, bins.observed, areas, color=colour, zorder=3)
    low, high = min(*ax.get_xlim(), *ax.get_ylim()), max(*ax.get_xlim(), *ax.get_ylim())
    if of_classes:
        low, high = -0.03 * min(high, 1), min(high, 1.03)
        ax.xaxis.set_major_formatter(PercentFormatter(1.0))
        ax.yaxis.set_major_formatter(PercentFormatter(1.0))
    ax.plot([low, high], [low, high], **_REFERENCE)
    ax.set(xlim=(low, high), ylim=(low, high))
    observed = f"Observed rate of {name}, with its 95% interval" if of_classes else f"Observed mean of {name}"
    _label(ax, "Calibration", "Predicted", observed, fonts)


def _label(ax: Axes, title: str, across: str, up: str, fonts: Fonts) -> None:
    ax.set_title(title, fontsize=11)
    ax.set_xlabel(across)
    set_text(ax.yaxis.label, up, fonts, 10.0, 52)
    rule_lightly(ax)
