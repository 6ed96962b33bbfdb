"""Divide the rows of split nodes among their children."""

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.kernels.layouts import UNIT_WEIGHTS, ChildSizes, Division, Entries
from dtcore.kernels.moving import BLOCK, Moves, move_entries, move_lists
from dtcore.kernels.partition import count_children, measure_quantity
from dtcore.rows.node_rows import NodeRows
from dtcore.targets import Summary, Target
from dtcore.threads import ThreadPool
from dtcore.tuning import Tuning

CELLS_PER_CALL = 1 << 24
"""Items that a kernel moves before it returns, so that Ctrl-C is seen."""


class Partition:
    """Children are counted at once, but their rows are gathered only when their batch's turn comes.

    So the copies of a row that is shared among thousands of branches never all exist together.
    """

    def __init__(
        self, parent: NodeRows, division: Division, first: Ints, known: Floats, target: Target, above: Floats
    ) -> None:
        """`known[first[split] + branch, label]` weighs the rows that have a value for each test.

        `above[split]` has the parents' moments. A child in which a quantity is never known takes the mean from there.
        """
        n_children, entries = len(division.shares), parent.entries
        whole, floats = np.zeros((3, n_children), np.int64), np.zeros((2, n_children))
        counts = np.zeros((n_children, target.n_labels))
        self.parent, self.division = parent, division
        self.sizes = sizes = ChildSizes(whole[0], whole[1], whole[2], counts, floats[0], floats[1])
        self.stranded = count_children(division, entries, first, known, np.empty(target.n_labels), sizes)
        """A split whose missing rows have no share in any branch, or NONE. Nothing else is valid if there is one."""
        moments = np.empty((n_children, 2 * len(target.quantities)))
        for at in range(len(target.quantities) if self.stranded < 0 else 0):
            own = np.full((n_children, 2), np.nan)
            measure_quantity(division, entries, target.quantities[at], np.empty(n_children), own)
            if target.has_gaps:
                is_blank = np.isnan(own[:, 0])
                own[is_blank, 0], own[is_blank, 1] = above[sizes.split[is_blank], 2 * at], 0.0
            moments[:, 2 * at : 2 * at + 2] = own
        self.children = Summary(counts, sizes.weight, sizes.minority, moments)

    def gather(self, chosen: Ints, pool: ThreadPool, tuning: Tuning, *, is_last_use: bool) -> NodeRows:
        """The rows of these children. With `is_last_use`, the parent's lists may later be overwritten."""
        parent, division, sizes = self.parent, self.division, self.sizes.n_entries.take(chosen)
        n_entries, n_lists, has_missing = (
            int(np.add.reduce(sizes)),
            len(parent.lists),
            len(parent.index.incomplete) > 0,
        )
        shares_rows = has_missing and bool(np.count_nonzero(sizes > self.sizes.n_own.take(chosen)))
        is_weighted = len(parent.entries.weights) or shares_rows
        plan = Moves(chosen, np.empty(len(parent), np.uint32), np.empty(len(chosen) + 1, np.int64))
        rows, labels = np.empty(n_entries + 1, np.uint32), np.empty(n_entries + 1, np.uint16)
        new = Entries(plan.new_starts, rows, labels, np.empty(n_entries + 1) if is_weighted else UNIT_WEIGHTS)
        move_entries(
            division, self.sizes, parent.entries, plan, new, np.empty((3, len(division.shares)), np.int64)
        )

        size, memory, parent.spare = n_lists * (n_entries + 1), parent.spare, None
        if memory is None or len(memory) < size:
            del memory
            memory = np.empty(size + size // 4 * has_missing, np.uint32)
        lists = memory[:size].reshape(n_lists, n_entries + 1)

        def move(first: int) -> None:
            cursors, buffers = (
                np.empty((4, len(division.shares) + 8), np.int64),
                np.empty((2, BLOCK + 2), np.int64),
            )
            old, moved = parent.lists[first : first + step], lists[first : first + step]
            move_lists(division, self.sizes, parent.entries.starts, plan, old, moved, cursors, buffers)

        if n_lists:
            n_cells = len(parent) * n_lists
            n_threads = pool.idle + 1 if n_cells >= tuning.thread_cells else 1
            step = -(-n_lists // max(n_threads, n_cells // CELLS_PER_CALL))
            pool.map(move, range(0, n_lists, step))
        entries = Entries(new.starts, rows[:-1], labels[:-1], new.weights[:-1])
        return NodeRows(
            parent.index,
            entries,
            lists,
            parent.whole,
            parent.lists.base if is_last_use else None,
            shares_rows,
        )
