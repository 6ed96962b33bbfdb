"""The builder's loop."""

import functools

import numpy as np

from dtcore.arrays import Ints
from dtcore.builder.children import Batch, NodeSeeds, Offspring, still_open
from dtcore.builder.draft import Draft
from dtcore.builder.frontier import ByLevel, ByPriority, Frontier, Step, Waiting
from dtcore.builder.splitter import Splitter
from dtcore.data import Sample
from dtcore.hooks.context import Context
from dtcore.hooks.nodes import NodeFacts
from dtcore.hooks.splits import Splits
from dtcore.rows.node_rows import NodeRows


class Grower:
    """Grows a tree on each of some samples of one index. Their nodes share batches, and so each level's Python."""

    _offspring = Offspring

    def __init__(self, splitter: Splitter, context: Context, samples: list[Sample], roots: NodeFacts) -> None:
        """`roots` has a node for each sample."""
        self._splitter, self._context, self._samples, self._first_facts = splitter, context, samples, roots
        self._hooks, self._tuning, self._pool = context._hooks, context._fit.tuning, context._fit.pool
        self._roots = roots.summary
        self._draft = Draft(self._roots)
        self._reports = "dtcore_settled" in self._hooks.answered
        self._reported: list[float] = []

    def grow(self) -> Draft:
        self._grow()
        if self._reports:
            self._report(float(self._roots.weight.sum()) - sum(self._reported))
        return self._draft

    def _grow(self) -> None:
        mixed = self._context.target.is_mixed(self._roots).nonzero()[0][
            : None if self._context.columns else 0
        ]
        roots = still_open(self._context, self._hooks, mixed, self._root_facts)
        if (order := self._hooks.order(self._context)) is not None:
            for root in roots[:, None]:
                frontier = ByPriority(self._splitter, self._hooks, self._context, order)
                self._descend(frontier, [functools.partial(self._root_batch, root)])
        elif len(roots):
            self._descend(self._by_level(), [functools.partial(self._root_batch, roots)])

    def _descend(self, frontier: Frontier, batches: Waiting) -> None:
        frontier.push(batches)
        while frontier:
            self._pool.check()
            batches = self._split(frontier.pop(), frontier.uses_batch_once)
            if len(batches) > 1 and self._pool.idle and frontier.uses_batch_once:
                self._pool.map(lambda batch: self._descend(self._by_level(), [batch]), batches[::-1])
            else:
                frontier.push(batches)

    def _split(self, step: Step | None, is_last_use: bool) -> Waiting:
        """Make some splits. Returns the batches of their children that are still open."""
        if step is None:
            return []
        children = self._offspring(step.splits, step.routing, self._hooks, self._context)
        first_id = self._draft.attach(step.ids, children)
        chosen = children.still_open()
        if self._reports:
            self._report(float(children.summary.weight.sum() - children.summary.weight[chosen].sum()))
        return children.in_batches(chosen, first_id, self._pool, self._tuning, is_last_use=is_last_use)

    def _by_level(self) -> ByLevel:
        return ByLevel(self._splitter, self._hooks, self._context, self._settle)

    def _root_facts(self, roots: Ints) -> NodeFacts:
        first = self._first_facts
        inherited = {key: state[roots] for key, state in first.inherited.items()}
        seeds = NodeSeeds(first.seeds()[roots])
        return NodeFacts(first.summary.take(roots), first.depth, seeds, np.arange(len(roots)), inherited)

    def _root_batch(self, roots: Ints) -> Batch:
        return Batch(
            roots, self._root_facts(roots), self._root_rows([self._samples[at] for at in roots.tolist()])
        )

    def _root_rows(self, samples: list[Sample]) -> NodeRows:
        index = self._context._index
        lists = index.lists_of(samples, once=not self._context.nested)
        return NodeRows.at_roots(index, self._context.target, samples, lists)

    def _settle(self, batch: Batch, splits: Splits | None) -> None:
        if self._reports:
            weight = batch.facts.summary.weight
            self._report(float(weight.sum() - (0 if splits is None else weight[splits.node].sum())))

    def _report(self, weight: float) -> None:
        """Some of the roots' weight has reached its leaves. The reports add up to `context.weight`."""
        if weight > 0:
            self._reported.append(weight)
            part = weight / float(self._roots.weight.sum())
            self._hooks.notify("dtcore_settled", weight=part * self._context.weight, context=self._context)
