"""Each node has a range for its value. A test on a constrained column divides that range among its branches.

While the tree grows, the ranges only guide the choice of tests. The guarantee comes from clipping the nodes' values
whenever they are made, so it rests on nothing that a pruner or a leaf may change.
"""

from collections.abc import Generator
from typing import Any

import attrs
import numpy as np

from dtcore.plugin import (
    Bools,
    Candidates,
    Children,
    Component,
    Context,
    DataError,
    Floats,
    Ints,
    LinearLeaves,
    Nodes,
    Numbers,
    RecipeError,
    Routing,
    Rows,
    Splits,
    Structure,
    Trait,
    Tree,
    hookimpl,
)
from dtcore_plugins.criterion.squared_error import residuals
from dtcore_plugins.stopping.value_ranges import UNLIMITED, clipped, keep_order, narrowed

Wrapper = Generator[None, Any, Any]

_NO_SLOPES = "monotonic cannot hold linear leaves to their order. Choose a constant leaf, such as mean."


def _as_directions(given: Any) -> dict[str, int]:
    if not isinstance(given, dict) or any(
        isinstance(way, bool) or way not in (1, -1, 0) for way in given.values()
    ):
        raise ValueError(
            f"give 1 (rising), -1 (falling) or 0 by column, as in {{'income': 1}}; got {given!r}."
        )
    if not all(isinstance(name, str) for name in given):
        raise ValueError("give columns by name. Those of an array are 'x0', 'x1' and so on.")
    return {name: int(way) for name, way in given.items()}


@attrs.frozen
class Monotonic(Component):
    """The number, or the later class's probability, never falls as a column marked 1 rises, or one marked -1 falls.

    As in scikit-learn, a cut of such a column must have its sides in order, and the midpoint of their values then
    bounds all that is beneath them. No surrogate or linear test reads such a column.
    """

    traits = ("two_classes", "sweeps", "constrains_predictions")

    columns: dict[str, int] = attrs.field(factory=dict, converter=_as_directions, hash=False)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        if context.recipe.has(Trait.LINEAR_LEAVES):
            raise RecipeError(_NO_SLOPES)
        if context.is_regression and (context.target.outputs or not isinstance(context.target, Numbers)):
            raise RecipeError(
                "monotonic takes two classes or one numeric target, and no other kind of target."
            )
        self._directions(context)

    def _directions(self, context: Context) -> Ints:
        """`[column]`: 1, -1 or 0."""
        if self not in context.cache:
            directions = np.zeros(len(context.columns), np.int64)
            for name in (name for name in self.columns if name not in context.dataset.left_out):
                position = context.dataset.table.position(name)
                if self.columns[name] and context.columns[position].kind == "categorical":
                    raise DataError(
                        f"monotonic needs an order, and {name!r} is categorical. Give one with ordinal=."
                    )
                directions[position] = self.columns[name]
            context.cache[self] = directions
        return context.cache[self]  # type: ignore[no-any-return]

    def _ranges(self, nodes: Nodes) -> Floats:
        inherited = nodes.inherited(self)
        return np.tile(UNLIMITED, (len(nodes), 1)) if inherited is None else inherited.copy()

    @hookimpl
    def dtcore_statistics(self, rows: Rows, context: Context) -> Floats | None:
        return residuals(rows) if context.is_regression else None

    @hookimpl
    def dtcore_allow(self, candidates: Candidates, context: Context) -> Bools | None:
        return keep_order(candidates, self._directions(context), self._ranges(candidates.nodes), context)

    @hookimpl
    def dtcore_inherit(self, splits: Splits, children: Children, context: Context) -> Floats:
        is_cut = (splits.missing_weight > 0) | (splits.nodes.missing_weight[splits.node, splits.column] == 0)
        direction = (self._directions(context)[splits.column] * is_cut)[children.split]
        direction *= (children.branch > 0) & (children.branch < splits.n_branches[children.split])
        values = children.mean if context.is_regression else children.counts[:, -1] / children.weight
        above = self._ranges(splits.nodes)[splits.node]
        return narrowed(above, children.split, direction, values, children.weight)

    @hookimpl(wrapper=True, tryfirst=True)
    def dtcore_propose(self, context: Context) -> Wrapper:
        answers, constrained = (yield), self._directions(context) != 0
        found = (
            one for answer in answers for one in (answer if isinstance(answer, list | tuple) else [answer])
        )
        return [one.without_terms_on(constrained) for one in found]

    @hookimpl(wrapper=True, tryfirst=True)
    def dtcore_route_missing(self, context: Context) -> Wrapper:
        routing = yield
        if not isinstance(routing, Routing) or routing.surrogates is None or routing.surrogate_branch is None:
            return routing
        is_free = self._directions(context)[routing.surrogates.column] == 0
        kept = routing.surrogates.take(is_free) if is_free.any() else None
        branches = routing.surrogate_branch[is_free[routing.surrogates.split]]
        return attrs.evolve(routing, surrogates=kept, surrogate_branch=branches)

    @hookimpl(wrapper=True, tryfirst=True)
    def dtcore_leaf(self, structure: Structure, context: Context) -> Wrapper:
        if isinstance(values := (yield), LinearLeaves):
            raise RecipeError(_NO_SLOPES)
        return clipped(structure, values, self._directions(context))

    @hookimpl(wrapper=True, tryfirst=True)
    def dtcore_prune(self, context: Context) -> Wrapper:
        """A pruner may set the nodes' values itself."""
        if not isinstance(tree := (yield), Tree):
            return tree
        values = clipped(tree.structure, tree.values, self._directions(context))
        if np.array_equal(values, tree.values):
            return tree
        return attrs.evolve(tree, values=values, labels=context.target.decide(values))
