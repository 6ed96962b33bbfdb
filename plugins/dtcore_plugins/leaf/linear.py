"""A node's prediction p is smoothed on its way to the root. With n its weight and q its parent's own prediction:

    p' = (n * p + smoothing * q) / (n + smoothing)

Each step is linear, so the steps fold into one equation for each node.
"""

import attrs
import numpy as np

from dtcore.plugin import (
    Bools,
    Component,
    Context,
    Floats,
    Ints,
    LinearLeaves,
    Numbers,
    RecipeError,
    Recount,
    Structure,
    hookimpl,
    number,
)
from dtcore.plugin.compiled import kernel
from dtcore_plugins.leaf.stepwise import Models, Scratch, fit_nodes
from dtcore_plugins.leaf.terms import Terms, terms_of


@attrs.frozen
class Linear(Component):
    """A linear model of the node's rows, blended with its ancestors' (Quinlan 1992; Wang and Witten 1997).

    Each node chooses up to `terms` of the numeric columns and categories. A missing cell counts as the node's mean.
    A number is followed only `reach` times the width of the node's values beyond either end of them.
    """

    traits = ("regression", "linear_leaves")

    smoothing: float = number(15, least=0, most=1e100)
    terms: int = number(40, least=0, whole=True)
    reach: float = number(0.25, least=0, most=1e6)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        if context.target.outputs or type(context.target).loss is not Numbers.loss:
            raise RecipeError(
                "linear leaves are fitted by least squares, to one numeric target. Choose a constant leaf."
            )

    @hookimpl
    def dtcore_leaf(self, structure: Structure, rows: Recount, context: Context) -> LinearLeaves:
        terms, models = self._fit(structure, rows, context)
        slopes, (values, trust) = models.slopes.copy(), np.ones((2, structure.n_nodes))
        parents, settled = structure.parents, _settled(structure, terms, models)
        _smooth(parents, rows.weight.copy(), float(self.smoothing), models, settled, trust, slopes, values)
        centres, lows, highs = (
            own[:, :-1] * terms.units[:-1] for own in (models.centres, models.lows, models.highs)
        )
        with np.errstate(over="ignore", invalid="ignore"):
            slopes *= terms.units[-1] / terms.units[:-1]
            margin = np.where(terms.categories < 0, self.reach * (highs - lows), np.inf)
        slopes[~np.isfinite(slopes) | ((terms.categories < 0) & (lows >= highs))] = 0.0
        pairs = terms.columns, terms.categories
        return LinearLeaves(values * terms.units[-1], slopes, centres, *pairs, lows - margin, highs + margin)

    def unsmoothed(self, structure: Structure, rows: Recount, context: Context) -> tuple[Floats, Ints]:
        """Two of `[node]`: its own model's sum of absolute errors, and its number of parameters."""
        terms, models = self._fit(structure, rows, context)
        return models.errors * terms.units[-1], 1 + np.count_nonzero(models.slopes, axis=1)

    def _fit(self, structure: Structure, rows: Recount, context: Context) -> tuple[Terms, Models]:
        terms, parts, size = terms_of(rows, context), rows.parts, structure.n_nodes
        width, n_turns = len(terms.columns), min(self.terms, len(terms.columns))
        centres, lows, highs = np.empty((3, size, width + 1))
        models = Models(np.zeros((size, width)), centres, lows, highs, np.zeros(size))
        by_row = np.empty_like(terms.table), np.empty(len(parts.row))
        scratch = Scratch(
            *by_row, np.empty((3, width)), np.empty((n_turns, width + 1)), np.empty(n_turns, np.int64)
        )
        for level in np.split(np.arange(size), np.diff(structure.depths).nonzero()[0] + 1):
            fit_nodes(level, parts.first, parts.stop, terms.table, parts.weight, scratch, models)
            context.check()
        return terms, models


def _settled(structure: Structure, terms: Terms, models: Models) -> Bools:
    """`[node, term]`: its parent's test leaves the term one value, so the constant can stand for it."""
    lows, highs, parents = models.lows[:, :-1], models.highs[:, :-1], structure.parents
    is_tested = structure.tests["column"][parents, None] == terms.columns
    return is_tested & (lows == highs) & (lows < highs)[parents]  # type: ignore[no-any-return]


@kernel
def _smooth(
    parents: Ints,
    weight: Floats,
    smoothing: float,
    models: Models,
    settled: Bools,
    trust: Floats,
    slopes: Floats,
    values: Floats,
) -> None:
    """A node's equation is its parent's, with the part `trust[node]` of the parent's own model swapped for its own."""
    centres = models.centres
    for node in range(len(parents)):
        parent = parents[node]
        for term in range(centres.shape[1]):
            if centres[node, term] != centres[node, term]:
                centres[node, term] = centres[parent, term] if node else 0.0
                models.lows[node, term] = models.highs[node, term] = centres[node, term]
        values[node] = centres[node, -1]
        if node:
            part = trust[node] = (
                trust[parent] * weight[node] / (weight[node] + smoothing) if weight[node] else 0.0
            )
            values[node] = values[parent] - part * centres[parent, -1] + part * centres[node, -1]
            for term in range(slopes.shape[1]):
                kept = slopes[parent, term] - part * models.slopes[parent, term]
                values[node] += kept * (centres[node, term] - centres[parent, term])
                slopes[node, term] = 0.0 if settled[node, term] else kept + part * models.slopes[node, term]
