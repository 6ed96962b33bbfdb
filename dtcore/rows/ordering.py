"""The rows behind some candidate tests, for a criterion that no sum can serve."""

from typing import NamedTuple

import numpy as np

from dtcore.arrays import Ints
from dtcore.index.ranked import RankedTests
from dtcore.kernels.records import LINK
from dtcore.rows.node_rows import NodeRows
from dtcore.tree.structure import spans


class InOrder(NamedTuple):
    """Sequences of rows, of which each candidate's branches are consecutive stretches.

    The cuts of one column at one node share a sequence. If it holds the rows 4, 9, 7 and 2, a cut with the ends
    (1, 3) sends row 4 to its first branch, and 9 and 7 to its second. Row 2 has no value.
    """

    rows: Ints
    """`[place]`: positions in `nodes.rows`."""
    first: Ints
    """`[sequence + 1]`: its first place."""
    sequence: Ints
    """`[candidate]`"""
    ends: Ints
    """`[candidate, branch]`: how many of the sequence's rows lie in this branch or an earlier one."""

    def with_missing(self, hosts: Ints, width: int) -> "InOrder":
        """The same, with each candidate's rows without a value moved into the branch `hosts[candidate]`."""
        ends = np.pad(self.ends, ((0, 0), (0, width - self.ends.shape[1])), "edge")
        n_known, size = ends[:, -1], np.diff(self.first)[self.sequence]
        place = np.where(hosts == 0, 0, ends[np.arange(len(ends)), hosts]) * (n_known < size)
        keys = self.sequence << 32 | place
        changes = np.flatnonzero(np.diff(keys, prepend=-1))  # neighbours are mostly alike, so few are sorted
        _, one, sequence = np.unique(keys[changes], return_index=True, return_inverse=True)
        one, sequence = changes[one], sequence.repeat(np.diff(changes, append=len(keys)))
        start, place, known, size = self.first[self.sequence[one]], place[one], n_known[one], size[one]
        pieces = np.array([[start, start + known, start + place], [place, size - known, known - place]])
        rows = self.rows[spans(pieces[0].T.ravel(), pieces[1].T.ravel())]
        moved = (size - known)[sequence, None] * (np.arange(width) >= hosts[:, None])
        return InOrder(rows, np.append(0, size.cumsum()), sequence, ends + moved)

    def rearranged(self, candidates: Ints, order: Ints) -> "InOrder":
        """A sequence for each of some candidates, with its branches in `order[sequence, branch]`."""
        sequence, ends = self.sequence[candidates], self.ends[candidates]
        edges = self.first[sequence, None] + np.pad(ends, ((0, 0), (1, 0)))
        edges = np.column_stack([edges, self.first[sequence + 1]])
        order = np.pad(order, ((0, 0), (0, 1)), constant_values=ends.shape[1])  # the missing rows stay last
        starts, sizes = (np.take_along_axis(own, order, 1) for own in (edges, np.diff(edges)))
        rows, first = (
            self.rows[spans(starts.ravel(), sizes.ravel())],
            np.append(0, sizes.sum(axis=1).cumsum()),
        )
        return InOrder(rows, first, np.arange(len(sequence)), sizes[:, :-1].cumsum(axis=1))


def order_cuts(rows: NodeRows, nodes: Ints, columns: Ints, n_cuts: Ints, ranks: Ints) -> InOrder:
    """For `n_cuts` cuts of each pair of node and column, which lie just above these ranks."""
    first, entries, codes = rows.in_order(nodes, columns)
    keys = np.arange(len(nodes)).repeat(np.diff(first)) << 32 | codes.view(np.uint32)  # missing sorts last
    sequence = np.arange(len(nodes)).repeat(n_cuts)
    uppers = sequence[:, None] << 32 | np.stack([ranks, np.full(len(ranks), 2**31)], axis=1)
    return InOrder(entries, first, sequence, keys.searchsorted(uppers, "right") - first[sequence, None])


def order_listed_cuts(rows: NodeRows, nodes: Ints, columns: Ints, n_cuts: Ints, ends: Ints) -> InOrder:
    """The same for cuts of sorted lists, whose `ends` are known already."""
    first, entries, _ = rows.in_order(nodes, columns, with_codes=False)
    return InOrder(entries, first, np.arange(len(nodes)).repeat(n_cuts), ends)


def order_tests(rows: NodeRows, nodes: Ints, tests: RankedTests, width: int) -> InOrder:
    """For any tests, with up to `width` branches."""
    sizes = rows.sizes[nodes]
    entries, first = spans(rows.entries.starts[nodes], sizes), np.append(0, sizes.cumsum())
    copies = rows.entries._replace(starts=first, rows=rows.entries.rows[entries])  # a node for each test
    routes, codes = tests.routes(np.zeros(len(nodes), LINK)), tests.codes_of(rows.index)
    branches = NodeRows(rows.index, copies, rows.lists, rows.whole).branches(
        np.arange(len(nodes)), routes, codes
    )
    keys = np.arange(len(nodes)).repeat(sizes) * (width + 1) + np.where(branches < 0, width, branches)
    ends = np.bincount(keys, minlength=len(nodes) * (width + 1)).reshape(-1, width + 1).cumsum(axis=1)
    return InOrder(entries[keys.argsort(kind="stable")], first, np.arange(len(nodes)), ends[:, :-1])
