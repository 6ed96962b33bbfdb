"""Scores against the size of a tree: of a comparison's contestants, and along a pruning path."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter

from dtcore.arrays import Floats
from dtcore.data.phrases import count_text
from dtcore.errors import ExportError, suggest
from dtcore.export.wording import value_text
from dtcore.pictures.colours import DISTINCT, INK, MUTED, TRACK
from dtcore.pictures.figures import new_figure
from dtcore.pictures.fonts import Fonts
from dtcore.pictures.wrapping import wrap

if TYPE_CHECKING:
    from dtcore.pictures.plots import Comparison

MAX_PANELS = 6
"""More data sets than this are averaged in one panel."""
LOG_RANGE = 20
"""Sizes that span this ratio get a logarithmic axis."""
MAX_MARKED_STEPS = 40

_MARKERS = "osD^vP<X>"  # one more than there are colours, so that pairs go long without repeating
_SHARES = ("accuracy", "balanced_accuracy")


def draw_comparison(comparison: "Comparison", ax: Axes | None, metric: str | None, data: str | None) -> Axes:
    """See `plot_comparison`."""
    metric, sets = comparison.measure(metric), list(comparison.datasets)
    if data is not None and data not in sets:
        raise ExportError(f"This comparison has no data set {data!r}. {suggest(str(data), sets)}")
    chosen = list(range(len(sets))) if data is None else [sets.index(data)]
    scores, sizes = comparison.means(metric)[chosen], comparison.means("leaves")[chosen]
    spreads = comparison.deviations(metric)[chosen]
    titles, note = [value_text(sets[at]) for at in chosen], "Bars: standard deviation over the folds"
    has_score = np.array([not np.isnan(each).all() for each in scores.T])
    if not has_score.any():
        raise ExportError(f"No contestant has a score for {metric} to plot.")
    if len(chosen) > (MAX_PANELS if ax is None else 1):
        common = ~np.isnan(scores[:, has_score]).any(axis=1)
        if not common.any():
            raise ExportError("No data set has a score for every contestant. Choose one with data=.")
        scores, sizes = scores[common].mean(axis=0)[None], np.exp(np.log(sizes[common]).mean(axis=0))[None]
        spreads, note = np.full_like(scores, np.nan), "Leaves: geometric mean"
        titles = [f"Mean over {count_text(int(common.sum()), 'data set')}"]
    names = [
        value_text(name) + ("" if scored else " (no score)")
        for name, scored in zip(comparison.contestants, has_score, strict=True)
    ]
    measure = value_text(metric) + ("" if comparison.higher_is_better[metric] else " (lower is better)")
    fonts = Fonts([*names, *titles, measure, note])
    panels = [ax] if ax else _panels(len(titles), sum(len(wrap(name, 30)) for name in names))
    keys: dict[int, Artist] = {}
    for panel, title, *columns in zip(panels, titles, sizes, scores, spreads, strict=True):
        keys |= _draw_contestants(panel, *columns)
        _dress(panel, columns[0])
        set_text(panel.title, title, fonts, 11.0, 36)
        set_text(panel.yaxis.label, measure, fonts, 10.0, 36)
        if metric in _SHARES:
            panel.yaxis.set_major_formatter(PercentFormatter(1.0))
    handles = [keys.get(at, Line2D([], [], linestyle="none")) for at in range(len(names))]
    legend = (
        ax.legend(handles, ["name"] * len(names), frameon=False)
        if ax
        else panels[0].figure.legend(handles, ["name"] * len(names), loc="outside right upper", frameon=False)
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        set_text(text, name, fonts, 10.0, 30)
    legend.set_title(" ")
    set_text(legend.get_title(), note, fonts, 8.0, 24)
    return panels[0]


def draw_pruning_path(path: Any, ax: Axes | None) -> Axes:
    """See `plot_pruning_path`."""
    ax = ax or new_figure(6.8, 4.4, "constrained").add_subplot()
    sizes, costs = np.asarray(path.n_leaves), np.asarray(path.costs)
    style: dict[str, Any] = {"markersize": 3.5 * (len(sizes) <= MAX_MARKED_STEPS), "linewidth": 1.6}
    ax.plot(sizes, costs, "s--", color=DISTINCT[1], label="Training", **style)
    if path.cv_costs is not None:
        costs, errors = np.asarray(path.cv_costs), np.asarray(path.cv_errors)
        ax.plot(sizes, costs, "o-", color=DISTINCT[0], label="Cross-validated, ± 1 standard error", **style)
        ax.fill_between(sizes, costs - errors, costs + errors, color=DISTINCT[0], alpha=0.18, linewidth=0)
    size, alpha = int(sizes[path.chosen]), path.alphas[path.chosen]
    label = f"Kept: {count_text(size, 'leaf', 'leaves')}, alpha = {alpha:.3g}"
    ax.axvline(size, color=MUTED, linestyle=":", linewidth=1)
    ax.plot(size, costs[path.chosen], "o", markersize=10, fillstyle="none", color=INK, mew=1.5, label=label)
    _dress(ax, sizes)
    ax.set_ylabel("Cost per unit of weight")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize=9)
    return ax


def _panels(count: int, legend_lines: int) -> list[Axes]:
    n_rows = 1 + (count > 3)
    n_columns = math.ceil(count / n_rows)
    width, height = (5.4, 4.2) if count == 1 else (3.4 * n_columns, 3.1 * n_rows)
    figure = new_figure(width + 2.2, max(height, 0.8 + 0.24 * legend_lines), "constrained")
    return [figure.add_subplot(n_rows, n_columns, at + 1) for at in range(count)]


def _draw_contestants(ax: Axes, sizes: Floats, scores: Floats, spreads: Floats) -> dict[int, Artist]:
    """A point for each, or a level line for a model that has no leaves. Returns each one's key."""
    keys: dict[int, Artist] = {}
    looks = zip(itertools.cycle(DISTINCT), itertools.cycle(_MARKERS))
    for at, (size, score, (colour, marker)) in enumerate(zip(sizes, scores, looks, strict=False)):
        if np.isnan(score):
            continue
        if np.isnan(size):
            keys[at] = ax.axhline(score, color=colour, linestyle="--", linewidth=1.4)
            continue
        ax.vlines(size, score - spreads[at], score + spreads[at], color=colour, linewidth=1.2, alpha=0.7)
        (keys[at],) = ax.plot(size, score, marker, color=colour, markersize=8, mec=INK, mew=0.5, zorder=3)
    return keys


def _dress(ax: Axes, sizes: Sequence[float] | Floats) -> None:
    known = [size for size in sizes if size > 0]
    ratio = max(known) / min(known) if known else 1.0
    if ratio >= LOG_RANGE:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if ratio < 200 else (1,)))
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        ax.set_xlim(0, 1.1 * max(known, default=1))
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.set_xlabel("Leaves")
    rule_lightly(ax)


def rule_lightly(ax: Axes) -> None:
    ax.set_axisbelow(True)
    ax.grid(color=TRACK, linewidth=0.8)
    ax.spines[["top", "right"]].set_visible(False)


def set_text(artist: Text, text: str, fonts: Fonts, size: float, columns: int) -> None:
    drawn, style = fonts.style("\n".join(wrap(text, columns)), size)
    artist.set(text=drawn, **style)
