import copy
from collections import defaultdict
from collections.abc import Generator, Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.plugin import (
    Bools,
    Component,
    Context,
    Floats,
    Node,
    Nodes,
    Rivals,
    Splits,
    Tree,
    hookimpl,
    hooks_of,
    number,
    text_of,
)
from dtcore_plugins.extras.worked import Removal, Rival, Step, Worked

Wrapper = Generator[None, Any, Any]


@attrs.frozen
class Trace(Component):
    """Records each node's rivals, why it is a leaf, and what pruning removed, in `tree.notes["trace"]`.

    It prints like the worked exercises of the textbooks. With `depth`, deeper nodes are left out.
    """

    depth: int | None = number(None, least=0, whole=True)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        context.cache[self] = defaultdict(dict)  # each node's fields of a Step, by its seed

    @hookimpl(wrapper=True)
    def dtcore_stop(self, nodes: Nodes, context: Context) -> Wrapper:
        if self._wants(nodes, context):
            for rule, stops in _each_answer(context, "dtcore_stop", len(nodes), nodes=nodes):
                for seed in nodes.seed[stops].tolist():
                    context.cache[self][seed].setdefault("stopped_by", rule)
        return (yield)

    @hookimpl(wrapper=True)
    def dtcore_choose_column(self, rivals: Rivals, context: Context) -> Wrapper:
        if self._wants(rivals.nodes, context):
            for seed, own in zip(rivals.nodes.seed.tolist(), _rivals_by_node(rivals, context), strict=True):
                if (
                    own or "rivals" not in context.cache[self][seed]
                ):  # its sibling alone may be searched again
                    context.cache[self][seed]["rivals"] = tuple(own)
        return (yield)

    @hookimpl(wrapper=True)
    def dtcore_accept(self, splits: Splits, context: Context) -> Wrapper:
        if self._wants(splits.nodes, context):
            seeds = splits.nodes.seed[splits.node]
            for seed, column in zip(seeds.tolist(), splits.column.tolist(), strict=True):
                context.cache[self][seed]["chosen"] = column
            for rule, accepts in _each_answer(context, "dtcore_accept", len(splits), splits=splits):
                for seed in seeds[~accepts].tolist():
                    context.cache[self][seed].setdefault("stopped_by", rule)
        return (yield)

    @hookimpl
    def dtcore_grown(self, tree: Tree, context: Context) -> None:
        if not context.nested:
            seeds, seen = context.seeds(tree.structure).tolist(), context.cache[self]
            nodes = (node for node in _bare(tree).nodes() if self.depth is None or node.depth <= self.depth)
            steps = tuple(Step(node, **seen[seeds[node.index]]) for node in nodes)
            context.notes["trace"] = Worked(steps, text_of(context.recipe.criterion))

    @hookimpl
    def dtcore_pruned(self, pruner: object, before: Tree, after: Tree, context: Context) -> None:
        if not context.nested:
            context.notes["trace"].pruning.append((text_of(pruner), tuple(_removals(before, after))))

    def _wants(self, nodes: Nodes, context: Context) -> bool:
        return not context.nested and (self.depth is None or bool((nodes.depth <= self.depth).any()))


def _each_answer(context: Context, hook: str, size: int, **arguments: Any) -> Iterator[tuple[str, Bools]]:
    for rule in context.recipe.components:
        if hooks_of(rule).get(hook) is False and (answer := context.ask(rule, hook, **arguments)) is not None:
            try:
                flags = np.broadcast_to(np.asarray(answer, np.bool_), size)
            except (ValueError, TypeError):  # left for the builder, which names the rule and not the trace
                continue
            yield text_of(rule), flags


def _rivals_by_node(rivals: Rivals, context: Context) -> list[list[Rival]]:
    found: list[list[Rival]] = [[] for _ in range(len(rivals.nodes))]
    node, column = (rivals.score > -np.inf).nonzero()
    if not len(node):
        return found
    splits, final = rivals.take(node, column), _final_scores(rivals, context)[node, column].tolist()
    counts = np.split(splits.branch_counts.copy(), splits.first[1:-1])
    facts = zip(
        node.tolist(), splits.tests(), splits.missing_weight.tolist(), splits.score.tolist(), strict=True
    )
    for at, (owner, test, missing, score) in enumerate(facts):
        found[owner].append(Rival(test, counts[at], missing, score, final[at]))
    return found


def _final_scores(rivals: Rivals, context: Context) -> Floats:
    """[node, column]: what the criterion makes of each test if it has no rival, such as C4.5's ratio."""
    final, criterion = rivals.score.copy(), context.recipe.criterion
    if hooks_of(criterion).get("dtcore_choose_column") is False:
        alone = copy.copy(rivals)
        for column in np.flatnonzero((rivals.score > -np.inf).any(axis=0)):
            is_own = np.arange(final.shape[1]) == column
            alone.score = _read_only(np.where(is_own, rivals.score, -np.inf))
            alone.n_branches = _read_only(rivals.n_branches * is_own)
            answer = context.ask(criterion, "dtcore_choose_column", rivals=alone)
            final[:, column] = final[:, column] if answer is None else answer[1]
    return final


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.setflags(write=False)
    return array


def _removals(before: Tree, after: Tree) -> Iterator[Removal]:
    old_sizes, new_sizes = (
        tree.structure.subtree_sums(np.ones(tree.n_nodes, int)) for tree in (before, after)
    )
    stack = [(_bare(before).root, _bare(after).root)]
    while stack:
        old, new = stack.pop()
        if _question(old) != _question(new):
            yield Removal(old, new, int(old_sizes[old.index]), int(new_sizes[new.index]))
        else:
            stack += list(zip(old.children, new.children, strict=True))[::-1]


def _bare(tree: Tree) -> Tree:
    """Without the notes, which will hold the trace: pickle could not follow that circle."""
    return attrs.evolve(tree, notes={})


def _question(node: Node) -> object:
    return node.test and (node.test.position, node.test.cut, node.test.n_branches)
