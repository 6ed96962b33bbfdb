from collections.abc import Generator
from typing import Any

import attrs
import numpy as np

from dtcore.plugin import (
    WEIGHT_TOLERANCE,
    Bools,
    Candidates,
    Component,
    Context,
    Floats,
    Nodes,
    Routing,
    Splits,
    Tree,
    Values,
    hookimpl,
    number,
)

Wrapper = Generator[None, Any, Any]


@attrs.frozen
class MinLeaf(Component):
    """Every leaf has at least `n` rows, counted by their own weights and not by class weights or costs.

    Where a test has a branch for each category, the rare ones share a branch.
    """

    traits = ("pools_values", "sweeps")

    n: float = number(5, least=0)

    @hookimpl
    def dtcore_stop(self, nodes: Nodes, context: Context) -> Bools:
        return _rows(nodes.counts, context) < 2 * self.n - WEIGHT_TOLERANCE

    @hookimpl
    def dtcore_least_weight(self, context: Context) -> float:
        factors = context.target.label_weights
        return self.n * (1.0 if factors is None else float(factors[factors > 0].min()))

    @hookimpl
    def dtcore_allow(self, candidates: Candidates, context: Context) -> Bools | None:
        is_two_way = candidates.sweep is not None or candidates.counts.shape[1] == 2
        if is_two_way and context.target.label_weights is None:
            return None  # the least weight has settled it
        return ~self._is_light(_rows(candidates.counts, context)).any(axis=1)  # type: ignore[return-value]

    @hookimpl(wrapper=True)
    def dtcore_group(self, values: Values, context: Context) -> Wrapper:
        answer = yield
        sizes = _rows(values.counts, context)
        grouping, (n_tests, width) = np.where(sizes > 0, answer, 0), sizes.shape
        tests = np.arange(n_tests)
        branches = np.zeros((n_tests, width))
        np.add.at(branches, (tests[:, None], grouping), sizes)
        if not (is_light := self._is_light(branches)).any():
            return answer
        # The light branches are pooled. If they are still too light, they join the lightest of the others.
        lightest = np.where(is_light | (branches == 0), np.inf, branches.round(6)).argmin(axis=1)
        pool = np.where(self._is_light((branches * is_light).sum(axis=1)), lightest, is_light.argmax(axis=1))
        return np.where(is_light[tests[:, None], grouping], pool[:, None], grouping)

    @hookimpl(wrapper=True)
    def dtcore_route_missing(self, splits: Splits, context: Context) -> Wrapper:
        routing = yield
        if not isinstance(routing, Routing) or routing.own_branch is None:
            return routing
        too_few = self._is_light(_rows(splits.candidates().missing, context))
        return attrs.evolve(routing, own_branch=routing.own_branch & ~too_few)

    @hookimpl(wrapper=True)
    def dtcore_prune(self) -> Wrapper:
        tree = yield
        if not isinstance(tree, Tree):
            return tree
        # A pruner that moves rows changes the shares of the missing ones, which can leave a branch a little short.
        is_light = self._is_light(tree.structure.counts.sum(axis=1))[1:]
        return tree.cut(tree.structure.parents[1:][is_light]) if is_light.any() else tree

    def _is_light(self, rows: Floats) -> Bools:
        return (rows > 0) & (rows < self.n - WEIGHT_TOLERANCE)


def _rows(counts: Floats, context: Context) -> Floats:
    """The sum over the last axis of some counts, without the class weights and costs in them."""
    factors = context.target.label_weights
    return (counts if factors is None else counts / np.where(factors > 0, factors, 1.0)).sum(axis=-1)  # type: ignore[no-any-return]
