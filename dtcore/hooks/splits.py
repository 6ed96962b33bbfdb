"""Each column's best test at a node, the winners among them, and where their missing rows go."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, Records, frozen
from dtcore.hooks.candidates import Candidates
from dtcore.hooks.nodes import OpenNodes, lazy
from dtcore.kernels.choose import gather_tests, pad_tables
from dtcore.kernels.records import BRANCH, NONE, TEST

if TYPE_CHECKING:
    from dtcore.builder.batch import Offers


class Rivals:
    """The best test of every column at every node."""

    def __init__(self, nodes: OpenNodes, offers: Offers) -> None:
        self.nodes, self._offers = nodes, offers
        self.score = frozen(offers.score)
        """`[node, column]`; -inf where the column offers no test."""
        self.first = frozen(offers.first)
        """`[node, column]`: where its branches start in `statistics`."""
        self.n_branches = frozen(offers.n_branches)
        """`[node, column]`; 0 where the column offers no test."""
        self.statistics = frozen(offers.statistics)
        """`[branch, statistic]` of the rows with a value: class weights, then sums."""

    def take(self, node: Ints, column: Ints, score: Floats | None = None) -> Splits:
        """The tests at these pairs of node and column, each of which must offer one."""
        node, column = np.array(node, np.int64), np.array(column, np.int64)
        n_branches = self.n_branches[node, column]
        if node.ndim != 1 or node.shape != column.shape or np.count_nonzero(n_branches) < len(node):
            raise ValueError("a column that offers no test was chosen")
        return Splits(self, node, column, self.score[node, column] if score is None else score)


class Splits:
    """Some chosen tests. Their branches lie end to end, since one may have thousands and the next two."""

    nodes: OpenNodes
    node: Ints
    """`[split]`: its position in `nodes`."""
    column: Ints
    """`[split]`"""
    score: Floats
    """`[split]`"""
    first: Ints
    """`[split + 1]`: where its branches start."""
    split: Ints
    """`[branch]`: the split that it belongs to."""
    branch_statistics: Floats
    """`[branch, statistic]` of the rows with a value: class weights, then sums."""
    branch_weight: Floats
    """`[branch]`"""
    known_share: Floats
    """`[branch]`: its part of its split's known weight."""

    def __init__(self, rivals: Rivals, node: Ints, column: Ints, score: Floats) -> None:
        offers = rivals._offers
        room = np.add.reduce(offers.n_values[node, column])
        tests, first = np.empty(len(node), TEST), np.empty(len(node) + 1, np.int64)
        groups, split = np.empty((room, 2), np.int32), np.empty(room, np.int64)
        statistics, weights = np.empty((room, offers.statistics.shape[1])), np.empty((2, room))
        self.nodes, self._rivals = rivals.nodes, rivals
        grid = self.nodes._batch.context.grid
        n_listed, n_branches = gather_tests(
            node, column, grid.ordered, grid.codes, self.nodes._batch.rows, self.nodes.counts.shape[1],
            *offers[1:], tests, groups, first, split, statistics, weights,
        )  # fmt: skip
        self._tests: Records = tests
        self._groups = groups[:n_listed]
        self.node, self.column, self.score, self.first = map(frozen, (node, column, score, first))  # type: ignore[assignment]
        self.split, self.branch_statistics = frozen(split[:n_branches]), frozen(statistics[:n_branches])
        weights.setflags(write=False)
        self.branch_weight, self.known_share = weights[0, :n_branches], weights[1, :n_branches]

    def __len__(self) -> int:
        return len(self.node)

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
        return self.nodes.missing_weight[self.node, self.column]

    def candidates(self, which: Ints | slice = slice(None)) -> Candidates:
        """Some or all of the splits as tables, padded with empty branches to the widest."""
        first, n_branches = self.first[:-1][which].copy(), self.n_branches[which].copy()
        tables = np.empty((n_branches.max(initial=2), self.branch_statistics.shape[1], len(first)))
        pad_tables(self.branch_statistics.copy(), first, n_branches, tables)
        return Candidates(self.nodes, tables.transpose(2, 0, 1), self.node[which], self.column[which])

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
        return frozen(self.nodes._batch.branches(self))

    @lazy
    def threshold(self) -> Floats:
        """`[split]`: as the tree would store it; NaN for a categorical column."""
        return frozen(self.nodes._batch.thresholds(self))

    def value_branches(self, split: int) -> NDArray[Any]:
        """`[value, (category's position, branch)]` for one split of a categorical column."""
        test = self._tests[split]
        return frozen(self._groups[test["first_value"] : test["first_value"] + test["n_values"]])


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

    def surrogate_records(self) -> tuple[Records, Ints]:
        """The surrogates' tests and listed categories, leading to the branches that they stand for."""
        assert self.surrogates is not None and self.surrogate_branch is not None
        tests, groups = self.surrogates._tests.copy(), self.surrogates._groups.copy()
        first, stands_for = self.surrogates.first[:-1], np.asarray(self.surrogate_branch)
        cut = tests["below"] != NONE
        groups[:, BRANCH] = stands_for[first[~cut].repeat(tests["n_values"][~cut]) + groups[:, BRANCH]]
        tests["below"][cut], tests["otherwise"][cut] = stands_for[first[cut]], stands_for[first[cut] + 1]
        listed = np.append(0, (groups[:, BRANCH] != NONE).cumsum())
        starts = listed[tests["first_value"][~cut]]
        tests["n_values"][~cut] = listed[(tests["first_value"] + tests["n_values"])[~cut]] - starts
        tests["first_value"][~cut] = starts
        return tests, groups[groups[:, BRANCH] != NONE]
