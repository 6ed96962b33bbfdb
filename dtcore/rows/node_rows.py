"""The rows at the open nodes of a batch."""

import functools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, frozen
from dtcore.data import Sample
from dtcore.index.columns import ColumnIndex, Lists
from dtcore.index.ranked import RankedTests
from dtcore.kernels.extremes import find_extremes, find_varying
from dtcore.kernels.layouts import UNIT_WEIGHTS, Entries, Fetched, Tally
from dtcore.kernels.partition import assign_branches, tabulate_tests
from dtcore.kernels.records import CUT, LINK, MISSING, NONE, Routes
from dtcore.kernels.route import LOOKUP_SIZE, Codes
from dtcore.kernels.segments import TALLY_BLOCK, find_largest_parts, order_entries, tally_nodes
from dtcore.targets import Summary, Target
from dtcore.tree.structure import spans

NO_TERMS = np.empty((0, 0))
_NO_PAIRS = np.empty(0, np.int64)
_NONE_FETCHED = Fetched(_NO_PAIRS, _NO_PAIRS, _NO_PAIRS, np.empty(0, np.uint16), _NO_PAIRS)


@attrs.define(eq=False)
class NodeRows:
    """The entries of some nodes, and their sorted lists. A partition reads it, and makes another."""

    index: ColumnIndex
    entries: Entries
    lists: Lists
    """[list, entry]: each node's stretch is in order of that list's column. There are none if no test is sought."""
    whole: Callable[[], Floats]
    """Gives [tree, row]: each row's weight at the root of each tree of the batch; empty if all are 1."""
    spare: Lists | None = None
    """Memory that nobody needs any more, for the children's lists: fresh pages cost as much as filling them."""
    has_new_parts: bool = False
    """Whether the last division shared rows out. Their parts were rounded, so the nodes' counts are not their sums."""
    fetched: Fetched | None = attrs.field(default=None, init=False)
    """The keys of the last search, if the index has any."""
    cache: dict[Any, Any] = attrs.field(factory=dict, init=False)

    @classmethod
    def at_roots(cls, index: ColumnIndex, target: Target, samples: list[Sample], lists: Lists) -> "NodeRows":
        """A node for each sample."""
        rows, weights = np.concatenate([one.rows for one in samples]), UNIT_WEIGHTS
        whole: Callable[[], Floats] = functools.partial(np.empty, (0, 0))
        if any(one.weights is not None for one in samples):
            weights = np.concatenate(
                [np.ones(len(one)) if one.weights is None else one.weights for one in samples]
            )
            whole = functools.cache(lambda: np.array([one.by_row(len(target.labels)) for one in samples]))
        starts = np.cumsum([0, *map(len, samples)])
        return cls(index, Entries(starts, rows, target.labels.take(rows), weights), lists, whole)

    def __len__(self) -> int:
        return len(self.entries.rows)

    @property
    def sizes(self) -> Ints:
        """[node]: its number of entries."""
        return self.entries.starts[1:] - self.entries.starts[:-1]

    def relabelled(self, labels: NDArray[np.uint16]) -> "NodeRows":
        return NodeRows(self.index, self.entries._replace(labels=labels), self.lists, self.whole)

    def tally(self, n_labels: int, statistics: Floats | None, counts: Floats | None) -> Tally:
        """Add up each node's weights, and the `statistics[sum, entry]` of its rows that lack each column.

        The nodes' `counts` save a pass.
        """
        index, weights, n_nodes = self.index, self.entries.weights, len(self.entries.starts) - 1
        terms = NO_TERMS if statistics is None else statistics * weights if len(weights) else statistics
        missing = np.zeros((n_nodes, n_labels + len(terms), len(index.incomplete) + 1))
        missing_weight = np.zeros((n_nodes, len(index.ordered)))
        known = None if counts is None or self.has_new_parts else counts.copy()
        tally = Tally(
            terms,
            np.zeros((n_nodes, n_labels)) if known is None else known,
            missing,
            missing_weight,
            index.slots,
        )
        if known is None or len(index.incomplete):
            scratch = np.empty((2, TALLY_BLOCK + 1), np.uint32)
            tally_nodes(self.entries, known is None, index.absent, index.incomplete, scratch, tally)
        return tally

    def branches(self, nodes: Ints, routes: Routes, codes: Codes, others: int | None = None) -> Ints:
        """[entry]: its branch at these nodes, each with its own test. The other nodes' entries get `others`."""
        branches = np.empty(len(self), np.int32) if others is None else np.full(len(self), others, np.int32)
        fetched, pairs = (
            (_NONE_FETCHED, _NO_PAIRS) if self.fetched is None else self._fetched_for(nodes, routes)
        )
        assign_branches(
            nodes, routes, codes, self.entries, fetched, pairs, np.empty(LOOKUP_SIZE, np.int32), branches
        )
        return branches

    def _fetched_for(self, nodes: Ints, routes: Routes) -> tuple[Fetched, Ints]:
        """[test]: the fetched pair whose keys can stand for its codes, or -1."""
        fetched, columns, width = self.fetched, routes.tests["column"], len(self.index.codes)
        assert fetched is not None
        have, need = np.append(fetched.nodes * width + fetched.columns, 2**62), nodes * width + columns
        pairs = have.searchsorted(need)
        fits = have[pairs] == need
        if fetched.coarse_bits.any():  # such keys serve only a cut that lies between two of them
            span = 1 << fetched.coarse_bits[columns]
            fits &= (span == 1) | ((routes.tests["threshold"] + 1) % span == 0) & (
                routes.tests["kind"] == CUT
            )
        return fetched, np.where(fits, pairs, -1)

    def branches_by(self, nodes: Ints, tests: RankedTests) -> Ints:
        """[entry]: its branch by these tests alone, without surrogates, or MISSING."""
        return self.branches(
            nodes, tests.routes(np.zeros(len(nodes), LINK)), tests.codes_of(self.index), MISSING
        )

    def tabulate(self, nodes: Ints, tests: RankedTests, first: Ints, tally: Tally) -> tuple[Floats, Floats]:
        """`[first[test] + branch, statistic]` of the rows with a value, and `[test, statistic]` of the rest."""
        width = tally.missing.shape[1]
        known, missing = np.zeros((first[-1], width)), np.zeros((len(nodes), width))
        routes, codes = tests.routes(np.zeros(len(nodes), LINK)), tests.codes_of(self.index)
        scratch = np.empty(len(self) + LOOKUP_SIZE, np.int32)
        if (
            tabulate_tests(nodes, routes, codes, self.entries, tally.terms, first, known, missing, scratch)
            != NONE
        ):
            raise ValueError("a test has no branch for one of its node's values")
        return known, missing

    def in_order(self, nodes: Ints, columns: Ints, *, with_codes: bool = True) -> tuple[Ints, Ints, Ints]:
        """For each pair of node and column, the entries by rising code, with the missing ones last.

        Gives where each pair starts, the entries, and their codes.
        """
        first = np.append(0, self.sizes[nodes].cumsum())
        if (index := self.index).bins:  # a column may then have many values, and no list
            pair, entries = (
                np.arange(len(nodes)).repeat(np.diff(first)),
                spans(self.entries.starts[nodes], np.diff(first)),
            )
            found = index.codes[columns[pair], self.entries.rows[entries]]
            order = (pair << 32 | found.view(np.uint32)).argsort(kind="stable")
            return first, entries[order], found[order]
        entries, codes = np.empty(first[-1], np.int64), np.empty(first[-1] * with_codes, np.int32)
        places = np.empty(257, np.int64)
        order_entries(
            nodes, columns, index.list_of, self.entries, self.lists, index.codes, entries, codes, places
        )
        return first, entries, codes

    def varying(self, gaps_differ: bool) -> Bools:
        """[node, column]: whether it has two different values. With `gaps_differ`, missing is one."""
        varies = np.empty((len(self.entries.starts) - 1, len(self.index.codes)), np.bool_)
        find_varying(self.entries, self.index.packed(gaps_differ), np.empty(1, np.int64), varies)
        return varies

    def extremes(self, nodes: Ints, columns: Ints) -> Floats:
        """[(lowest, highest), pair]: the known values of each pair of node and column; NaN if it has none."""
        codes = np.empty((2, len(nodes)), np.int64)
        find_extremes(nodes, columns, self.entries, self.index.codes, codes)
        return self.index.values_at(columns, codes)

    def largest_parts(self, trees: Ints) -> Floats:
        """[node]: the largest fraction of any one row that reaches it."""
        largest = np.ones(len(trees))
        if len(self.entries.weights):
            find_largest_parts(self.entries, trees, self.whole(), largest)
        return largest


def summarise(target: Target, samples: list[Sample]) -> Summary:
    """What the builder knows of a root that has each of these samples."""
    counts = np.array(
        [np.bincount(target.labels.take(one.rows), one.weights, target.n_labels) for one in samples], float
    )
    moments: list[list[Any]] = [[] for _ in samples]
    for own, sample in zip(moments, samples, strict=True):
        for values in target.quantities:
            own += _moments(values.take(sample.rows), sample.weights, target.has_gaps)
    weight = np.add.reduce(counts, axis=1)
    minority = weight - np.maximum.reduce(counts, axis=1)
    return Summary._make(map(frozen, (counts, weight, minority, np.array(moments, np.float64))))


def _moments(y: Floats, weights: Floats | None, has_gaps: bool) -> tuple[Any, Any]:
    """The mean and the variance of the known values."""
    if has_gaps:
        if not (is_known := y == y).any():
            return 0.0, 0.0
        y, weights = y[is_known], None if weights is None else weights[is_known]
    mean = y[0] + np.average(y - y[0], weights=weights)  # so that equal values give exactly 0
    return mean, np.average((y - mean) ** 2, weights=weights)
