"""The candidate tests that a hook scores or chooses among."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, frozen, lazy
from dtcore.hooks.nodes import OpenNodes
from dtcore.kernels.choose import first_best
from dtcore.kernels.values import join_missing
from dtcore.rows.ordering import InOrder

TIE_TOLERANCE = 1e-10
"""Scores tie within this part of the node's scale, or of their own size: far above rounding, far below use."""


class Sweep(NamedTuple):
    """Cuts in a form whose size does not grow with the number of classes, for a criterion that compiles.

    A group is one column at one node. Its known rows, from low to high, are squeezed into runs of one class.
    Moving the runs one by one from the right branch to the left passes through every candidate's table.
    """

    first: Ints
    """`[group + 1]`: its first run. A group may have none."""
    known: Floats
    """`[group, class]`: the weights of all its runs."""
    classes: NDArray[np.uint16]
    """`[run]`"""
    upto: Floats
    """`[1 + sum, run]`: the weight, then any sums, of its group up to and including this run."""
    ends: NDArray[np.uint32]
    """`[run]`: odd where the next candidate cuts just after this run."""
    whole: bool
    """Whether every row weighs 1, so that all these weights are whole numbers."""


class Candidates:
    """Tests to score, each as a table of the statistics of the rows with a known value.

    A component makes its own with `Candidates(nodes, tables, node, column, repeats=None, missing=None)`.
    A branch may be empty, a whole candidate never. Weights are never negative, and an absent class is exactly 0.
    """

    nodes: OpenNodes
    """The batch."""
    sweep: Sweep | None = None
    """The same candidates as a `Sweep`, if they are cuts and every scorer declares the trait `sweeps`."""
    n_values: Ints | None = None
    """`[candidate]`: how many categories are present, or what a proposal was `merged_from`. Otherwise None or 0."""

    # What the builder can add to the candidates that it makes, each worked out only if it is asked for.
    _find_bounds: Callable[[], Floats] | None = None
    _find_order: Callable[[], InOrder] | None = None
    _ruled_out: Bools | None = None

    def __init__(
        self,
        nodes: OpenNodes,
        statistics: Floats | Callable[[], Floats],
        node: NDArray[Any],
        column: NDArray[Any],
        repeats: Ints | None = None,
        missing: Floats | None = None,
    ) -> None:
        """Tables at these pairs of node and column: one for each pair, or `repeats[pair]` in a row.

        `missing[pair, statistic]` stands in for the rows that lack the column.
        """
        self.nodes, self._statistics = nodes, statistics
        self._size = len(statistics) if not callable(statistics) else int(np.add.reduce(repeats))  # type: ignore[arg-type]
        self._node, self._column, self._repeats, self._missing = node, column, repeats, missing

    def __len__(self) -> int:
        return self._size

    @lazy
    def statistics(self) -> Floats:
        """`[candidate, branch, statistic]`: `counts`, then every component's sums. Tables can be added up."""
        return frozen(self._statistics() if callable(self._statistics) else self._statistics)

    @property
    def counts(self) -> Floats:
        """`[candidate, branch, class]` weights. Regression has one class."""
        return self.statistics[:, :, : self.nodes.counts.shape[1]]

    @property
    def sums(self) -> Floats:
        """`[candidate, branch, statistic]`: the totals of what this component's `dtcore_statistics` gave."""
        return self.statistics[:, :, self.nodes.own_sums]

    @property
    def node(self) -> NDArray[Any]:
        """`[candidate]`: its position in `nodes`."""
        return self._repeated(self._node)

    @property
    def column(self) -> NDArray[Any]:
        """`[candidate]`: its position in `context.columns`."""
        return self._repeated(self._column)

    @property
    def missing_statistics(self) -> Floats:
        """`[candidate, statistic]` of the rows without a value."""
        missing = self.nodes._missing_of(self._node, self._column) if self._missing is None else self._missing
        return self._repeated(missing.T).T

    @property
    def missing(self) -> Floats:
        """`[candidate, class]` weights of the rows without a value."""
        return self.missing_statistics[:, : self.nodes.counts.shape[1]]

    @property
    def known_share(self) -> Floats:
        """`[candidate]`: the part of its node's weight that has a value."""
        if self._missing is None:
            missing = self.nodes.missing_weight[self._node, self._column]
        else:
            missing = self._missing[:, : self.nodes.counts.shape[1]].sum(axis=1)
        return self._repeated(1 - missing / self.nodes.weight[self._node])

    @lazy
    def bounds(self) -> tuple[Floats, Floats]:
        """Two of `[candidate]`: the values just below and above a cut. NaN for other tests."""
        low, high = self._find_bounds() if self._find_bounds else np.full((2, len(self)), np.nan)
        return frozen(low), frozen(high)

    @lazy
    def in_order(self) -> InOrder | None:
        """The rows behind the tables. None for tables that a component made up."""
        return InOrder._make(map(frozen, self._find_order())) if self._find_order else None

    def spread(self, by_node_and_column: NDArray[Any]) -> NDArray[Any]:
        """`[candidate]` from `[node, column]`."""
        return self._repeated(by_node_and_column[self._node, self._column])

    def replace(self, statistics: Floats, origin: Ints | None = None) -> Candidates:
        """Other tables for the same nodes and columns: one for each candidate, or for each of `origin`."""
        if origin is None:
            other = Candidates(self.nodes, statistics, self._node, self._column, self._repeats, self._missing)
            other.n_values, other._find_bounds = self.n_values, self._find_bounds
            if statistics is vars(self).get("statistics"):  # the same tables have the same rows
                other._find_order = self._find_order
            return other
        missing = None if self._missing is None else self.missing_statistics[origin]
        other = Candidates(self.nodes, statistics, self.node[origin], self.column[origin], None, missing)
        other.n_values = None if self.n_values is None else self.n_values[origin]
        other._find_bounds = lambda: np.array(self.bounds)[:, origin]
        return other

    def with_missing(self, branch: Ints | int) -> Candidates:
        """The same tests with the rows that lack a value added to a branch: one for all, or one for each.

        A branch past the last one is added for them.
        """
        tables, hosts = by_branch(self.statistics), np.empty(len(self), np.int64)
        hosts[:] = branch
        width = max(len(tables), int(np.maximum.reduce(hosts)) + 1)
        joined = np.empty((width, *tables.shape[1:]))
        join_missing(tables, np.ascontiguousarray(self.missing_statistics.T), hosts, joined)
        other = self.replace(joined.transpose(2, 0, 1))
        if self._find_order:
            other._find_order = lambda: self.in_order.with_missing(hosts, width)  # type: ignore[union-attr]
        return other

    def _repeated(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.copy() if self._repeats is None else values.repeat(self._repeats, axis=-1)


def by_branch(statistics: Floats) -> Floats:
    """`[branch, statistic, candidate]` in the one layout that kernels are compiled for. Seldom a copy."""
    return frozen(np.ascontiguousarray(statistics.transpose(1, 2, 0), np.float64))


class Values(Candidates):
    """Categorical columns at some nodes, with a branch for each value present, in the categories' order.

    Tables are padded with empty branches to the same width.
    """

    n_values: Ints
    """`[candidate]`: how many values are present; at least 2."""

    @lazy
    def one_each(self) -> Ints:
        """`[value]`: the grouping that gives every value its own branch."""
        return frozen(np.arange(self.statistics.shape[1]))

    def cut_along(self, origin: Ints, order: Ints, line: Ints, n_first: Ints) -> Candidates:
        """Tests with two branches, which have their rows `in_order`. That takes a pass over them for each line.

        A line puts the values of the candidate `origin[line]` in `order[line, value]`. Each test gives its first
        branch the first `n_first[test]` values of `line[test]`.
        """
        upto = self.statistics[origin[:, None], order].cumsum(axis=1)
        first = upto[line, n_first - 1].T
        tests = self.replace(np.array([first, upto[line, -1].T - first]).transpose(2, 0, 1), origin[line])

        def find_order() -> InOrder:
            lines = self.in_order.rearranged(origin, order)  # type: ignore[union-attr]
            ends = np.column_stack([lines.ends[line, n_first - 1], lines.ends[line, -1]])
            return lines._replace(sequence=np.array(line, np.int64), ends=ends)

        tests.n_values, tests._find_order = None, self._find_order and find_order
        return tests


class CutChoice(NamedTuple):
    """The cut that each column puts forward at each node."""

    cut: Ints
    """`[group]`: a position in `cuts.scores`, or -1 for none."""
    score: Floats
    """`[group]`: the score with which the column competes; -inf for none."""
    margin: Floats
    """`[group]`: the choice is sure only if it beats every lower cut by more than this; 0 if it always is.

    Where the `concave` shortcut left cuts out and this is in doubt, the builder asks again with all of them.
    """


class Cuts:
    """The scores of allowed cuts, from low to high, in a group for each node and column."""

    def __init__(
        self, nodes: OpenNodes, scores: Floats, first: Ints, node: Ints, column: Ints, n_allowed: Ints
    ) -> None:
        self.nodes = nodes
        """The batch."""
        self.scores = frozen(scores)
        """`[cut]`; -inf where a rule refused it."""
        self.first = frozen(first)
        """`[group + 1]`: where each group starts in `scores`. A group may be empty."""
        self.node = frozen(node)
        """`[group]`"""
        self.column = frozen(column)
        """`[group]`"""
        self.n_allowed = frozen(n_allowed)
        """`[group]`: the number of allowed cuts, whether a shortcut skipped them or not."""

    def __len__(self) -> int:
        return len(self.node)

    def first_best(self, margin: Floats | float, relative: float = 0.0, floor: float = -np.inf) -> CutChoice:
        """Choose each group's best cut. Of several that tie within a margin, that is the first, at the lowest value.

        The cuts are read from low values to high, and one replaces the best so far only if it scores over a margin
        more. The margin is `margin[group]`, or `relative` times the best score so far if that is more. No cut is
        chosen unless its score exceeds `floor` by the margin too.
        """
        size = len(self.node)
        choice = CutChoice(np.empty(size, np.int64), np.empty(size), np.empty(size))
        choice.margin[:] = margin
        first_best(self.scores, self.first, float(relative), float(floor), *choice)
        return choice
