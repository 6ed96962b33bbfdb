"""Each column's best test at a node, the winners among them, and where their missing rows go."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, frozen, lazy
from dtcore.hooks.candidates import Candidates
from dtcore.hooks.nodes import OpenNodes
from dtcore.index.ranked import RankedTests, join_tests
from dtcore.kernels.choose import Chosen, gather_tests
from dtcore.kernels.layouts import BestSplits
from dtcore.kernels.records import CATEGORIES, TEST
from dtcore.rows.ordering import order_tests
from dtcore.rows.tables import padded_tables
from dtcore.tree.conditions import Test, read_test


class Proposed(NamedTuple):
    """The tests that components proposed and that took their columns' places."""

    which: Ints
    """[node, column]: its place in the next two, or -1 for a test that the search found."""
    tests: RankedTests
    missing: Floats
    """[test, statistic] of the rows without a value for it."""


class Rivals:
    """The best test of every column at every node."""

    _in_full: Callable[[], Rivals] | None = None
    """Searches again, if tests that could not win were left out."""

    def __init__(
        self, nodes: OpenNodes, best: BestSplits, tried: Bools, proposed: Proposed | None = None
    ) -> None:
        self._best, self._proposed = best, proposed
        self.nodes = nodes
        """The batch."""
        self.tried = frozen(tried)
        """`[node, column]`: whether the rules let the column be tried."""
        self.score = frozen(best.score)
        """`[node, column]`; -inf where the column offers no test."""
        self.first = frozen(best.first)
        """`[node, column]`: where its branches start in `statistics`."""
        self.n_branches = frozen(best.n_branches)
        """`[node, column]`; 0 where the column offers no test."""
        self.statistics = frozen(best.statistics)
        """`[branch, statistic]` of the rows with a value: `counts`, then every component's sums."""

    @property
    def n_values(self) -> Ints:
        """`[node, column]`: how many categories are present, or 0 if its test does not group categories."""
        return self._best.n_values * ~self.nodes._context.ordered

    @lazy
    def missing_weight(self) -> Floats:
        """`[node, column]`: the weight of the rows that have no value for its test."""
        if self._proposed is None:
            return self.nodes.missing_weight
        which, weight = (
            self._proposed.which,
            self._proposed.missing[:, : self.nodes.counts.shape[1]].sum(axis=1),
        )
        return frozen(np.where(which < 0, self.nodes.missing_weight, weight[which]))

    def take(self, node: Ints, column: Ints, score: Floats | None = None) -> Splits:
        """The tests at these pairs of node and column, each of which must offer one."""
        node, column = np.array(node, np.int64), np.array(column, np.int64)
        n_branches = self.n_branches[node, column]
        if node.ndim != 1 or node.shape != column.shape or np.count_nonzero(n_branches) < len(node):
            raise ValueError("a column that offers no test was chosen")
        return Splits(self, node, column, self.score[node, column] if score is None else score)

    def _charged(self, charges: Floats) -> Rivals:
        score = self.score - charges
        best = self._best._replace(score=score, n_branches=self.n_branches * (score > -np.inf))
        return Rivals(self.nodes, best, self.tried, self._proposed)


class Splits:
    """Some chosen tests. Their branches lie end to end, since one may have thousands and the next two."""

    def __init__(self, rivals: Rivals, node: Ints, column: Ints, score: Floats) -> None:
        best, rows, size = rivals._best, rivals.nodes._rows, len(node)
        room = np.add.reduce(best.n_values[node, column])
        if rivals._proposed:
            room += np.add.reduce(best.n_branches[node, column])
        tests = np.empty(size, TEST), np.empty(size, np.int32), np.empty((room, 2), np.int32)
        branches = np.empty(room, np.int64), np.empty((room, best.statistics.shape[1])), np.empty((2, room))
        chosen, n_labels = (
            Chosen(*tests, np.empty(size + 1, np.int64), *branches),
            rivals.nodes.counts.shape[1],
        )
        n_listed, n_branches = gather_tests(
            node, column, rows.index.ordered, rows.index.codes, rows.entries.rows, n_labels, best, chosen
        )
        chosen.weights.setflags(write=False)
        self._rivals, self._tests = rivals, RankedTests(chosen.tests, chosen.above, chosen.groups[:n_listed])
        if rivals._proposed and ((which := rivals._proposed.which[node, column]) >= 0).any():
            places = np.where(which < 0, np.arange(size), size + which)
            self._tests = join_tests([self._tests, rivals._proposed.tests]).take(places)
        self.nodes = rivals.nodes
        """The batch."""
        self.node = frozen(node)
        """`[split]`: its position in `nodes`."""
        self.column = frozen(column)
        """`[split]`"""
        self.score = frozen(score)
        """`[split]`"""
        self.first = frozen(chosen.first)
        """`[split + 1]`: where its branches start."""
        self.split = frozen(chosen.split[:n_branches])
        """`[branch]`: the split that it belongs to."""
        self.branch_statistics = frozen(chosen.statistics[:n_branches])
        """`[branch, statistic]` of the rows with a value: `counts`, then every component's sums."""
        self.branch_weight = chosen.weights[0, :n_branches]
        """`[branch]`"""
        self.known_share = chosen.weights[1, :n_branches]
        """`[branch]`: its part of its split's known weight."""

    def __len__(self) -> int:
        return len(self.node)

    @property
    def rivals(self) -> Rivals:
        """All the tests that these were chosen from, before any charge."""
        return self._rivals._in_full() if self._rivals._in_full else self._rivals

    @property
    def n_branches(self) -> Ints:
        """`[split]`"""
        return np.diff(self.first)

    @property
    def branch_counts(self) -> Floats:
        """`[branch, class]` weights of the rows with a value."""
        return self.branch_statistics[:, : self.nodes.counts.shape[1]]

    @property
    def missing_weight(self) -> Floats:
        """`[split]`: the weight of its node's rows without a value."""
        return self._rivals.missing_weight[self.node, self.column]

    def take(self, which: Ints | Bools) -> Splits:
        """Some of the splits."""
        return Splits(self._rivals, self.node[which], self.column[which], self.score[which])

    def candidates(self, which: Ints | slice = slice(None)) -> Candidates:
        """Some or all of the splits as tables, padded with empty branches to the widest."""
        which = np.arange(len(self))[which]
        node, column, n_branches, missing = self.node[which], self.column[which], self.n_branches[which], None
        if proposed := self._rivals._proposed:
            own = proposed.which[node, column]
            missing = np.where(own[:, None] < 0, self.nodes._missing_of(node, column), proposed.missing[own])
        width = int(n_branches.max(initial=2))
        tables = padded_tables(self.branch_statistics.copy(), self.first[which], n_branches, width)
        candidates = Candidates(self.nodes, tables, node, column, None, missing)
        candidates._find_order = lambda: order_tests(self.nodes._rows, node, self._tests.take(which), width)
        return candidates

    def first_highest(self, by_branch: Floats, margin: Floats | float = 0.0) -> Floats:
        """`[branch]`: shares that give all to each split's first branch within `margin[split]` of its highest."""
        starts = self.first[:-1]
        high = by_branch >= (np.maximum.reduceat(by_branch, starts) - margin)[self.split]
        shares = np.zeros(len(by_branch))
        shares[np.minimum.reduceat(np.where(high, np.arange(len(high)), len(high)), starts)] = 1
        return shares

    @lazy
    def row_branch(self) -> Ints:
        """For each of `nodes.rows`: its branch of its node's split, or a negative number if it has none.

        Each node must have at most one of these splits.
        """
        return frozen(self.nodes._rows.branches_by(self.node, self._tests))

    @lazy
    def threshold(self) -> Floats:
        """`[split]`: as the tree would store it; NaN for a test that has none."""
        return frozen(self.nodes._context._placed(self._tests)["threshold"])

    def value_branches(self, split: int) -> NDArray[Any]:
        """`[value, (category's position, branch)]` for one split of a categorical column."""
        test = self._tests.records[split]
        size = test["n_values"] * (test["kind"] == CATEGORIES)
        return frozen(self._tests.groups[test["first_value"] : test["first_value"] + size])

    def tests(self) -> list[Test]:
        """Each split as a node of the tree would show it."""
        tests, context = self._tests, self.nodes._context
        lists = tests.groups, tests.given_bounds, tests.terms
        pairs = zip(context._placed(tests), self.n_branches.tolist(), strict=True)
        return [read_test(record, *lists, context.columns, n_branches) for record, n_branches in pairs]


@attrs.frozen(eq=False)
class Routing:
    """Where the rows without a value go, for some `Splits`."""

    shares: Floats
    """`[branch]`: the part that each takes. A split's shares sum to 1, or to 0 to refuse such rows."""
    own_branch: Bools | None = None
    """`[split]`: True adds a last branch that takes them all, whatever the shares."""
    surrogates: Splits | None = None
    """Tests that are tried before the shares, ordered by node and then from the first to try to the last."""
    surrogate_branch: Ints | None = None
    """For each branch of `surrogates`: the branch of the node's own split that it stands for.

    -1, for a branch of a categorical test, passes its values on to the next surrogate.
    """
    otherwise: Ints | None = None
    """`[split]`: the branch for a category that has no rows at the node. Without one, such a row ends there."""
