"""The children of a batch's splits, and how the open ones become new batches."""

from __future__ import annotations

import functools
import itertools

import numpy as np

from dtcore.arrays import Floats, Ints, Records, frozen
from dtcore.builder.batch import UNIT_WEIGHTS, Batch, Lineage
from dtcore.errors import DataError
from dtcore.hooks.candidates import WEIGHT_TOLERANCE
from dtcore.hooks.nodes import Nodes
from dtcore.hooks.splits import Routing, Splits
from dtcore.kernels.moving import BLOCK, move_lists, move_rows
from dtcore.kernels.partition import N_OWN, SIZE, SPLIT, assign_branches, count_children, measure_targets
from dtcore.kernels.records import LINK, NO_BOUNDS, NO_TERMS, Routes
from dtcore.kernels.route import LOOKUP_SIZE

ENTRY_BYTES = 32
"""What an entry takes besides its place in each sorted list."""


class Children:
    """Children are counted at once, but their rows are gathered only when their batch's turn comes.

    So the copies of a row that is shared among thousands of branches never all exist together.
    """

    def __init__(self, batch: Batch, splits: Splits, routing: Routing) -> None:
        self.batch, self.nodes, self.tests, self.groups = batch, splits.node, splits._tests, splits._groups
        self.links = np.zeros(len(splits), LINK)
        self.shares, first = routing.shares, splits.first
        if routing.own_branch is not None:
            own = routing.own_branch & (splits.missing_weight > 0)
            self.shares = np.insert(self.shares * ~own[splits.split], first[1:][own], 1.0)
            first = first + np.append(0, own.cumsum())
        self.links["first_child"], self.links["n_children"] = first[:-1], first[1:] - first[:-1]
        self.surrogates: Records = self.tests[:0]
        if routing.surrogates is not None:
            self._add_surrogates(routing, routing.surrogates.node)
        self.first_id, self._is_only_batch = 0, False
        self._count(splits)

    def _add_surrogates(self, routing: Routing, nodes: Ints) -> None:
        self.surrogates, groups = routing.surrogate_records()
        self.surrogates["first_value"][self.surrogates["below"] < 0] += len(self.groups)
        self.groups = np.concatenate([self.groups, groups])
        first = self.links["first_surrogate"] = nodes.searchsorted(self.nodes)
        self.links["n_surrogates"] = nodes.searchsorted(self.nodes, "right") - first

    def _count(self, splits: Splits) -> None:
        batch, context, n_children = self.batch, self.batch.context, len(self.shares)
        self.branches = np.empty(len(batch.rows), np.int32)
        assign_branches(
            self.nodes, Routes(self.tests, self.links, self.surrogates, self.groups, NO_BOUNDS, NO_TERMS),
 batch.starts, batch.rows,
            context.grid.as_codes, np.empty(LOOKUP_SIZE, np.int32), self.branches,
        )  # fmt: skip
        self.fields, measures = np.zeros((3, n_children), np.int64), np.zeros((2, n_children))
        self.counts = np.zeros((n_children, context.n_classes))
        stranded = count_children(
            self.nodes, self.links, splits.first, splits.branch_statistics, self.shares, batch.starts,
            batch.classes, batch.weights, self.branches, np.empty(context.n_classes), self.fields, self.counts,
            measures,
        )  # fmt: skip
        if stranded >= 0:
            name = context.columns[splits.column[stranded]].name
            raise DataError(f"The column {name!r} has missing values, and the recipe gives them no branch.")
        self.weight = measures[0]
        self.moments = np.empty((n_children, batch.moments.shape[1]))
        if context.is_regression:
            measure_targets(
                self.nodes, self.links, self.shares, batch.starts, batch.rows, batch.weights, self.branches,
                context.targets, self.weight, self.moments, np.empty(n_children),
            )  # fmt: skip
        self._mixed = self.moments[:, 1] > 0 if context.is_regression else measures[1] >= WEIGHT_TOLERANCE

    def still_open(self) -> Ints:
        """The children whose targets differ and that no rule stops."""
        context, chosen = self.batch.context, self._mixed.nonzero()[0]
        if len(chosen) and "dtcore_stop" in context.hooks.answered:
            stopped = context.hooks.stop(Nodes(*self._view(chosen)), context)
            return chosen if stopped is None else chosen[~stopped]
        return chosen

    def _view(self, chosen: Ints) -> tuple[Floats, Floats, Floats, int, Lineage]:
        paths = functools.partial(_paths, self.nodes, self.links, self.fields, chosen)
        counts, moments = frozen(self.counts.take(chosen, 0)), frozen(self.moments.take(chosen, 0))
        seeds = Lineage((self.batch.seeds, paths))
        return counts, frozen(self.weight.take(chosen)), moments, self.batch.level + 1, seeds

    def in_batches(self, chosen: Ints) -> list[Pending]:
        """Batches that fit in memory, largest first. A thread with nothing to do is given a half."""
        context, tuning = self.batch.context, self.batch.context.tuning
        sizes, n_columns = self.fields[SIZE].take(chosen), len(context.columns)
        entry_bytes, n_entries = ENTRY_BYTES + 4 * len(self.batch.lists), int(np.add.reduce(sizes))
        offer_bytes = ENTRY_BYTES + 8 * self.batch.missing.shape[1]
        most = tuning.batch_bytes and max(tuning.batch_bytes, len(context.dataset.y) * entry_bytes)
        ends = [0, len(chosen)]
        if n_entries * entry_bytes + len(chosen) * context.grid.n_branches * offer_bytes > most:
            needs = sizes * entry_bytes + np.minimum(sizes * n_columns, context.grid.n_branches) * offer_bytes
            ends[1:1] = (np.diff(needs.cumsum() // max(1, most // 2)).nonzero()[0] + 1).tolist()
        elif context.crew.idle and len(chosen) > 1 and n_entries * n_columns >= tuning.thread_cells:
            excess = np.abs(sizes[:-1].cumsum() / n_entries - 0.5)
            if excess.min() < 0.2:
                ends.insert(1, int(excess.argmin()) + 1)
        if len(ends) == 2:
            self._is_only_batch = True
            return [Pending(self, chosen)] if len(chosen) else []
        self.batch.spare = None
        pending = [
            Pending(self, chosen[start:stop]) for start, stop in itertools.pairwise(ends) if start < stop
        ]
        # The stack pops the smallest first, so that this batch's lists are freed before the largest grows deep.
        return sorted(pending, key=Pending.size, reverse=True)

    def gather(self, chosen: Ints) -> Batch:
        parent, context, sizes = self.batch, self.batch.context, self.fields[SIZE].take(chosen)
        n_entries, n_lists = int(np.add.reduce(sizes)), len(parent.lists)
        is_shared = len(parent.weights) or (context.has_missing and self._splits_rows(chosen, sizes))
        starts, moves = np.empty(len(chosen) + 1, np.int64), np.empty(len(parent.rows), np.uint32)
        rows, classes = np.empty(n_entries + 1, np.uint32), np.empty(n_entries + 1, np.uint16)
        weights = np.empty(n_entries + 1) if is_shared else UNIT_WEIGHTS
        move_rows(
            chosen, self.fields, self.nodes, self.links, self.shares, self.weight, parent.starts, parent.rows,
            parent.classes, parent.weights, self.branches, np.empty((3, len(self.shares)), np.int64),
            moves, starts, rows, classes, weights,
        )  # fmt: skip
        size, memory, parent.spare = n_lists * (n_entries + 1), parent.spare, None
        if memory is None or len(memory) < size:
            del memory
            memory = np.empty(size + size // 4 * context.has_missing, np.uint32)
        lists = memory[:size].reshape(n_lists, n_entries + 1)

        def deal(first: int) -> None:
            move_lists(
                first, min(first + step, n_lists), chosen, self.fields, self.nodes, self.links, parent.starts,
                parent.lists, self.branches, moves, starts, lists, np.empty((4, len(self.shares) + 8), np.int64),
                np.empty((2, BLOCK + 2), np.int64),
            )  # fmt: skip

        if n_lists:
            n_cells = len(parent.rows) * n_lists
            is_shared_work = context.crew.idle and n_cells >= context.tuning.thread_cells
            step = -(-n_lists // max(context.crew.idle + 1 if is_shared_work else 1, n_cells >> 24))
            context.crew.map(deal, range(0, n_lists, step))
        counts, weight, moments, level, seeds = self._view(chosen)
        return Batch(
            context, level, chosen + self.first_id, counts, weight, moments, seeds, sizes, starts, rows[:-1],
            classes[:-1], weights[:-1], lists, parent.lists.base if self._is_only_batch else None,
        )  # fmt: skip

    def _splits_rows(self, chosen: Ints, sizes: Ints) -> bool:
        return bool(np.count_nonzero((sizes > self.fields[N_OWN].take(chosen)) & (self.shares[chosen] < 1)))


def _paths(nodes: Ints, links: Records, fields: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    split = fields[SPLIT, chosen]
    return nodes[split], chosen - links["first_child"][split]


class Pending:
    """A batch that waits its turn. It lets go of its parent's rows once it has its own."""

    def __init__(self, children: Children, chosen: Ints) -> None:
        self._source = [(children, chosen)]

    def size(self) -> int:
        children, chosen = self._source[0]
        return int(children.fields[SIZE, chosen].sum())

    def __call__(self) -> Batch:
        children, chosen = self._source.pop()
        return children.gather(chosen)
