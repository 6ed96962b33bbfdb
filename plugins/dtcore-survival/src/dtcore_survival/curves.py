"""Kaplan-Meier curves: made for every node at once, kept as named outputs, and read back from a fitted model."""

import re
from typing import Any, NamedTuple

import numpy as np

from dtcore.plugin import Bools, DataError, Floats, Ints, Recount
from dtcore.plugin.compiled import kernel

_NAME = re.compile(r"S\((.+)\)")


def curve_name(time: float) -> str:
    """`S(365)`: the output that holds the chance of no event up to and including this time."""
    return f"S({repr(time).removesuffix('.0')})"


class Curves(NamedTuple):
    times: Floats
    """`[time]`, rising."""
    survival: Floats
    """`[row, time]`: the chance of no event up to and including it."""


def curves(model: Any, X: Any) -> Curves:
    """Each row's survival curve, from a tree or a forest."""
    named = {
        at: match for at, name in enumerate(map(str, model.output_names)) if (match := _NAME.fullmatch(name))
    }
    if not named:
        raise DataError("This model has no survival curves. Fit it with the recipe survival.")
    times = np.array([float(match[1]) for match in named.values()])
    return Curves(times, model.predict_outputs(X)[:, list(named)])


def kaplan_meier(
    rows: Recount, order: Ints, time: Floats, seen: Bools, grid: Floats, survival: Floats
) -> Floats:
    """Fill `survival[node, point of the grid]`. Gives `[node]`: the area under the whole curve
    up to the last point.

    `order` lists the parts by time, and at one time the events first. `time` and `seen` are by row.
    """
    parts, size = rows.parts, len(survival)
    row = parts.row[order]
    lost = np.maximum(grid[-1] - time[row], 0)
    walk = _Walk(parts.node[order], parts.weight[order], seen[row], grid.searchsorted(time[row]), lost)
    areas: Floats = np.full(size, grid[-1])
    survival[:] = 1
    _follow(walk, rows.parents, rows.sums(np.ones(len(row))), np.ones(size), survival, areas)
    np.minimum.accumulate(survival, axis=1, out=survival)
    return areas.clip(min=0)


class _Walk(NamedTuple):
    """Each array has an entry for each part, in order of time."""

    node: Ints
    weight: Floats
    seen: Bools
    point: Ints
    """The first point of the grid that is not before its time."""
    lost: Floats
    """How long before the last point its time is."""


@kernel
def _follow(
    walk: _Walk, parents: Ints, at_risk: Floats, left: Floats, survival: Floats, areas: Floats
) -> None:
    """Each part leaves its node and all above it. Taking tied events one by one gives the same product."""
    for part in range(len(walk.node)):
        node, weight, point = walk.node[part], walk.weight[part], walk.point[part]
        if point == survival.shape[1]:
            break
        while node >= 0:
            if walk.seen[part]:
                drop = left[node] * (weight / max(at_risk[node], weight))
                left[node] -= drop
                survival[node, point] = left[node]
                areas[node] -= drop * walk.lost[part]
            at_risk[node] -= weight
            node = parents[node]
