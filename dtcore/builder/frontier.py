"""The open nodes that wait to be split, and the order in which they are."""

import heapq
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from dtcore.arrays import Ints
from dtcore.builder.children import Batch, n_children_of
from dtcore.builder.splitter import Splitter
from dtcore.hooks import answers
from dtcore.hooks.context import Context
from dtcore.hooks.growth import BestFirst
from dtcore.hooks.manager import Hooks
from dtcore.hooks.splits import Routing, Splits

Waiting = Sequence[Callable[[], Batch]]


class Step(NamedTuple):
    """Some splits that are to be made now."""

    ids: Ints
    """[split]: its node's place in the draft."""
    splits: Splits
    routing: Routing


class Frontier(Protocol):
    uses_batch_once: bool
    """Whether all of a batch's splits are made in one step, after which its memory can be used again."""

    def __bool__(self) -> bool: ...
    def push(self, batches: Waiting) -> None: ...
    def pop(self) -> Step | None:
        """The next splits to make, or None if the nodes that it looked at have none."""


class ByLevel:
    """A whole batch at a time, on a stack of its own so that depth is no limit."""

    uses_batch_once = True

    def __init__(
        self,
        splitter: Splitter,
        hooks: Hooks,
        context: Context,
        settle: Callable[[Batch, Splits | None], None],
    ) -> None:
        self._splitter, self._hooks, self._context, self._settle = splitter, hooks, context, settle
        self._stack: list[Callable[[], Batch]] = []

    def __bool__(self) -> bool:
        return bool(self._stack)

    def push(self, batches: Waiting) -> None:
        self._stack += batches

    def pop(self) -> Step | None:
        batch = self._stack.pop()()
        splits = self._splitter.best_splits(self._splitter.open(batch.facts, batch.rows))
        self._settle(batch, splits)
        if splits is None:
            return None
        return Step(batch.ids[splits.node], splits, self._hooks.route_missing(splits, self._context))


class ByPriority:
    """One split at a time, until the tree has no room for more leaves."""

    uses_batch_once = False

    def __init__(self, splitter: Splitter, hooks: Hooks, context: Context, order: BestFirst) -> None:
        self._splitter, self._hooks, self._context, self._priority = splitter, hooks, context, order.priority
        self._room, self._arrivals = order.most_leaves - 1, itertools.count()
        self._heap: list[tuple[float, int, Ints, Splits, int]] = []

    def __bool__(self) -> bool:
        return bool(self._heap) and self._room > 0

    def push(self, batches: Waiting) -> None:
        # In order of their nodes, so that ties do not depend on how they were batched.
        for batch in sorted(
            (gather() for gather in batches if self._room > 0), key=lambda batch: batch.ids[0]
        ):
            nodes = self._splitter.open(batch.facts._replace(most_branches=self._room + 1), batch.rows)
            self._enter(batch.ids, self._splitter.best_splits(nodes))

    def pop(self) -> Step | None:
        _, _, ids, splits, which = heapq.heappop(self._heap)
        split = splits.take(np.array([which]))
        if split.n_branches[0] > self._room + 1:  # other splits have used up the room since it was found
            self._enter(ids, self._splitter.narrower_split(splits.nodes, split.node[0], self._room + 1))
            return None
        routing = self._hooks.route_missing(split, self._context)
        if (added := int(n_children_of(split, routing)[0]) - 1) > self._room:
            return None
        self._room -= added
        return Step(ids[split.node], split, routing)

    def _enter(self, ids: Ints, splits: Splits | None) -> None:
        if splits is None:
            return
        try:
            priorities = answers.scores(self._priority(splits), (len(splits),))
        except ValueError as fault:
            raise self._hooks.blame("dtcore_order", f"in its priorities, {fault}") from None
        for which, priority in enumerate(priorities.tolist()):
            heapq.heappush(self._heap, (-priority, next(self._arrivals), ids, splits, which))
