import attrs
import numpy as np

from dtcore.plugin import (
    TIE_TOLERANCE,
    Component,
    Context,
    Floats,
    Ints,
    Numbers,
    RecipeError,
    Recount,
    hookimpl,
)
from dtcore.plugin.compiled import kernel

WILD = 3.0
"""A target is an outlier if its distance from the median is this many times the width of the middle four fifths."""


@attrs.frozen
class Median(Component):
    """The weighted median of the node's targets, or the midpoint of two that halve its weight (Breiman et al. 1984)."""

    traits = ("regression",)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        if not isinstance(context.target, Numbers):
            raise RecipeError(
                "median is a leaf for numeric targets, and this recipe has a target of its own."
            )

    @hookimpl
    def dtcore_leaf(self, rows: Recount) -> Floats:
        return medians(rows)


class Medians(Numbers):
    """The loss is the absolute error, added up over the targets."""

    def estimate(self, rows: Recount) -> Floats:
        return medians(rows)

    def loss(self, values: Floats, rows: Recount) -> Floats:
        return absolute_errors(values, rows)

    def wild_loss(self, rows: Recount) -> float:
        total = 0.0
        for y in self.quantities[:, rows.parts.row]:
            y, weights = y[y == y], rows.parts.weight[y == y]
            if len(y):
                low, middle, high = np.quantile(y, [0.1, 0.5, 0.9], weights=weights, method="inverted_cdf")
                total += (
                    weights @ np.maximum(np.abs(y - middle) - WILD * (high - low), 0) if low < high else 0.0
                )
        return float(total)


def absolute_errors(values: Floats, rows: Recount) -> Floats:
    """`[node]`: the weighted sum of its rows' distances from `values[node, target]`."""
    parts, errors = rows.parts, np.zeros(len(values))
    for y, own in zip(rows.target.quantities, values.T, strict=True):
        _add_errors(parts.first, parts.stop, y[parts.row], parts.weight, own.copy(), errors)
    return errors


def medians(rows: Recount) -> Floats:
    """`[node, target]`. A node with no value of a target has its parent's."""
    parts, found = rows.parts, []
    for y in rows.target.quantities[:, rows.parts.row]:
        order, half = y.argsort()[: np.count_nonzero(y == y)], rows.sums(y == y) / 2
        found.append(np.full(len(half), np.nan))
        _find_medians(
            rows.parents,
            parts.node[order],
            y[order],
            parts.weight[order],
            half,
            np.zeros(len(half)),
            found[-1],
        )
    return np.column_stack(found)


@kernel
def _find_medians(
    parents: Ints, nodes: Ints, y: Floats, weights: Floats, half: Floats, passed: Floats, medians: Floats
) -> None:
    """Each part, from the lowest `y` up, is added to its node and to all above. `medians` start as NaN."""
    for part in range(len(nodes)):
        node = nodes[part]
        while node >= 0:
            if passed[node] <= half[node] * (1 + TIE_TOLERANCE):
                passed[node] += weights[part]
                if medians[node] != medians[node]:
                    if passed[node] >= half[node] * (1 - TIE_TOLERANCE):
                        medians[node] = y[part]
                elif passed[node] > half[node] * (1 + TIE_TOLERANCE):  # the earlier parts came to just half
                    medians[node] = (medians[node] + y[part]) / 2
            node = parents[node]
    for node in range(len(parents)):
        if medians[node] != medians[node]:
            medians[node] = medians[parents[node]] if node else 0.0


@kernel
def _add_errors(first: Ints, stop: Ints, y: Floats, weights: Floats, values: Floats, errors: Floats) -> None:
    for node in range(len(errors)):
        total = 0.0
        for part in range(first[node], stop[node]):
            total += weights[part] * abs(y[part] - values[node]) if y[part] == y[part] else 0.0
        errors[node] += total
