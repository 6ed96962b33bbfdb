"""The candidate tests that a hook scores or chooses among."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, frozen
from dtcore.hooks.nodes import OpenNodes, lazy
from dtcore.kernels.choose import first_best

TIE_TOLERANCE = 1e-10
"""Scores tie within this part of the node's scale, or of their own size: far above rounding, far below use."""

WEIGHT_TOLERANCE = 1e-6
"""A weight this close to a minimum reaches it, so that shares which add up to 2 count as 2."""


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
    """`[1 + statistic, run]`: the weight, then any sums, of its group up to and including this run."""
    ends: NDArray[np.uint32]
    """`[run]`: odd where the next candidate cuts just after this run."""
    whole: bool
    """Whether every row weighs 1, so that all these weights are whole numbers."""


class Candidates:
    """Tests to score, each as a table of the statistics of the rows with a known value.

    A branch may be empty, a whole candidate never. Weights are never negative, and an absent class is exactly 0.
    """

    nodes: OpenNodes
    sweep: Sweep | None = None
    """The same candidates as a `Sweep`, if they are cuts and every scorer declares the trait `sweeps`."""

    def __init__(
        self,
        nodes: OpenNodes,
        statistics: Floats | Callable[[], Floats],
        node: NDArray[Any],
        column: NDArray[Any],
        repeats: Ints | None = None,
        bounds: Callable[[], tuple[Floats, Floats]] | None = None,
    ) -> None:
        self.nodes, self._statistics = nodes, statistics
        self._size = len(statistics) if not callable(statistics) else int(np.add.reduce(repeats))  # type: ignore[arg-type]
        # The cuts of one column at one node are neighbours, so their node and column are kept once.
        self._node, self._column, self._repeats, self._bounds = node, column, repeats, bounds

    def __len__(self) -> int:
        return self._size

    @lazy
    def statistics(self) -> Floats:
        """`[candidate, branch, statistic]`: `counts`, then `sums`. Tables can be added and subtracted."""
        return frozen(self._statistics() if callable(self._statistics) else self._statistics)

    @property
    def counts(self) -> Floats:
        """`[candidate, branch, class]` weights. Regression has one class."""
        return self.statistics[:, :, : self.nodes.counts.shape[1]]

    @property
    def sums(self) -> Floats:
        """`[candidate, branch, statistic]`: the totals of what `dtcore_statistics` gave."""
        return self.statistics[:, :, self.nodes.counts.shape[1] :]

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
        return self._repeated(self.nodes._batch.missing_of(self._node, self._column).T).T

    @property
    def missing(self) -> Floats:
        """`[candidate, class]` weights of the rows without a value."""
        return self.missing_statistics[:, : self.nodes.counts.shape[1]]

    @property
    def known_share(self) -> Floats:
        """`[candidate]`: the part of its node's weight that has a value."""
        missing = self.nodes.missing_weight[self._node, self._column]
        return self._repeated(1 - missing / self.nodes.weight[self._node])

    @lazy
    def bounds(self) -> tuple[Floats, Floats]:
        """Two of `[candidate]`: the values just below and above a cut. NaN for other tests."""
        low, high = self._bounds() if self._bounds else np.full((2, len(self)), np.nan)
        return frozen(low), frozen(high)

    def spread(self, by_node_and_column: NDArray[Any]) -> NDArray[Any]:
        """`[candidate]` from `[node, column]`."""
        return self._repeated(by_node_and_column[self._node, self._column])

    def replace(self, statistics: Floats, origin: Ints | None = None) -> Candidates:
        """Other tables for the same nodes and columns: one for each candidate, or for each of `origin`."""
        if origin is None:
            return Candidates(self.nodes, statistics, self._node, self._column, self._repeats, self._bounds)

        def bounds() -> tuple[Floats, Floats]:
            return self.bounds[0][origin], self.bounds[1][origin]

        return Candidates(self.nodes, statistics, self.node[origin], self.column[origin], None, bounds)

    def _repeated(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.copy() if self._repeats is None else values.repeat(self._repeats, axis=-1)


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
        """Go up each group with a record that starts at `floor`. A cut must beat it by more than the margin.

        That is `margin[group]`, or `relative` times the size of the record if that is more.
        """
        size = len(self.node)
        choice = CutChoice(np.empty(size, np.int64), np.empty(size), np.empty(size))
        choice.margin[:] = margin
        first_best(self.scores, self.first, float(relative), float(floor), *choice)
        return choice
