"""The batch of nodes that a hook is asked about, and their rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtcore.arrays import Bools, Floats, Ints, Seeds, frozen, lazy
from dtcore.hooks.traits import Trait
from dtcore.kernels.layouts import Tally
from dtcore.rows.node_rows import NodeRows
from dtcore.rows.ordering import InOrder
from dtcore.seeds import uniform
from dtcore.targets import Summary

if TYPE_CHECKING:
    from dtcore.hooks.context import Context

NO_LIMIT = 2**31


class NodeFacts(NamedTuple):
    """All that the builder knows of some nodes at one depth, apart from their rows."""

    summary: Summary
    depth: int
    seeds: Callable[[], Seeds]
    trees: Ints
    """[node]: which of the trees that grow together it is in."""
    inherited: Mapping[int, NDArray[Any]] = {}
    """By the `id` of the component that handed it down."""
    most_branches: int = NO_LIMIT


class Nodes:
    """Nodes that may yet be split. `dtcore_stop` sees these; later hooks see `OpenNodes`."""

    def __init__(self, facts: NodeFacts, context: Context) -> None:
        self._facts, self._context = facts, context
        self.counts = facts.summary.counts
        """`[node, class]` weights. Regression has one class."""
        self.weight = facts.summary.weight
        """`[node]`"""

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def depth(self) -> Ints:
        """`[node]`: 0 at the root."""
        return np.full(len(self), self._facts.depth)

    @lazy
    def seed(self) -> Seeds:
        """`[node]`: a number that depends only on the fit's seed and the node's path, so it also names it."""
        return frozen(self._facts.seeds())

    def random(self, n: int, stream: int = 0) -> Floats:
        """`[node, n]`: numbers from 0 to just below 1, which depend only on each node's seed and on `stream`."""
        return uniform(self.seed, n, stream)

    @property
    def mean(self) -> Floats:
        """`[node]`: the mean of a regression target."""
        return self._facts.summary.moments[:, 0]

    @property
    def means(self) -> Floats:
        """`[node, quantity]`: the mean of each of the target's quantities."""
        return self._facts.summary.moments[:, ::2]

    @lazy
    def variance(self) -> Floats:
        """`[node]`: the variance of a regression target, summed if there are several, or Gini impurity."""
        return frozen(self._context.target.variance(self._facts.summary))

    @lazy
    def scale(self) -> Floats:
        """`[node]`: the size of a large score, from `dtcore_scale`."""
        return frozen(self._context._hooks.scale(self, self._context))

    def inherited(self, component: object) -> NDArray[Any] | None:
        """`[node, ...]`: what that component's `dtcore_inherit` handed to each node. None at the root."""
        return frozen(self._facts.inherited.get(id(component)))


class Children(Nodes):
    """The children of some `Splits`, split by split, with their shares of the missing rows."""

    def __init__(self, facts: NodeFacts, context: Context, split: Ints, branch: Ints) -> None:
        super().__init__(facts, context)
        self.split = frozen(split)
        """`[child]`: the split that it comes from."""
        self.branch = frozen(branch)
        """`[child]`: which of that split's branches it is."""


class OpenNodes(Nodes):
    """Nodes whose rows are at hand, while their tests are sought."""

    def __init__(
        self, facts: NodeFacts, context: Context, rows: NodeRows, tally: Tally, sums: list[slice]
    ) -> None:
        super().__init__(facts, context)
        self._rows, self._tally, self._all_sums = rows, tally, sums
        self._has_missing = bool(len(rows.index.incomplete) and np.count_nonzero(tally.missing_weight))
        self.own_sums: slice = sums[0]
        """Which statistics are the sums of the component that is being asked or, if it has none, the criterion's."""
        self.most_branches = facts.most_branches
        """The most branches that a test may have. It is small only if the tree has little room left."""

    @property
    def rows(self) -> Rows:
        """The rows of all the nodes, node by node."""
        return Rows(self._rows, self, self._tally)

    @lazy
    def missing_weight(self) -> Floats:
        """`[node, column]`: the weight of the rows without a value."""
        return frozen(self._tally.missing_weight)

    @lazy
    def known_weight(self) -> Floats:
        """`[node, column]`: the weight of the rows with a value."""
        return frozen(self.weight[:, None] - self._tally.missing_weight)

    @lazy
    def least_weight(self) -> Floats:
        """`[node, column]`: the largest answer to `dtcore_least_weight`, less a tolerance."""
        return frozen(self._context._hooks.least_weight(self, self._context))

    @lazy
    def statistics(self) -> Floats:
        """`[node, statistic]` of all its rows: `counts`, then every component's sums."""
        terms, starts = self._tally.terms, self._rows.entries.starts[:-1]
        sums = [np.add.reduceat(terms, starts, axis=1).T] if len(terms) else []
        return frozen(np.hstack([self._tally.totals, *sums]))

    @lazy
    def largest_part(self) -> Floats:
        """`[node]`: the largest fraction of any one row that reaches it. It is 1 unless all were shared out."""
        return frozen(self._rows.largest_parts(self._facts.trees))

    @lazy
    def varies(self) -> Bools:
        """`[node, column]`: whether a test could part its rows. Under `missing_branch`, a gap counts as a value."""
        return frozen(self._rows.varying(self._context.recipe.has(Trait.MISSING_BRANCH)))

    def extremes(self, node: ArrayLike, column: ArrayLike) -> Floats:
        """`[(lowest, highest), pair]`: the known values of each pair of node and column; NaN if it has none."""
        return self._rows.extremes(*self._pairs(node, column))

    def in_order(self, node: ArrayLike, column: ArrayLike) -> tuple[InOrder, Floats]:
        """A sequence for each pair of node and column, by rising value, and `[place]`: those values.

        The rows without a value come last. Each sequence has one candidate, with one branch for the others.
        """
        node, column = self._pairs(node, column)
        first, entries, codes = self._rows.in_order(node, column)
        values = self._rows.index.values_at(column.repeat(np.diff(first)), codes)
        n_known = np.diff(np.append(0, (codes >= 0).cumsum())[first])
        return InOrder(entries, first, np.arange(len(node)), n_known[:, None]), values

    def _pairs(self, nodes: ArrayLike, columns: ArrayLike) -> tuple[Ints, Ints]:
        node, column = np.array(nodes, np.int64), np.array(columns, np.int64)
        if node.ndim != 1 or node.shape != column.shape:
            raise ValueError("give a list of nodes, and a column for each")
        self.missing_weight[node, column]  # refuses positions that do not exist
        return node % len(self), column % self.missing_weight.shape[1]

    def _missing_of(self, node: Ints, column: Ints) -> Floats:
        return self._tally.missing[node, :, self._tally.slots[column]]


class Rows:
    """The rows at some nodes. A row that was shared out stands once for each node that it reached."""

    def __init__(self, rows: NodeRows, nodes: Nodes, tally: Tally | None = None) -> None:
        self._rows, self._tally, self._context = rows, tally, nodes._context
        self.nodes = nodes
        """The nodes that they are at."""
        self.cache: dict[Any, Any] = rows.cache
        """A place for what a component works out once for these rows."""

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def index(self) -> NDArray[np.uint32]:
        """`[row]`: its position in `context.dataset`."""
        return frozen(self._rows.entries.rows)

    @property
    def first(self) -> Ints:
        """`[node + 1]`: where each node's rows start."""
        return frozen(self._rows.entries.starts)

    def spread(self, by_node: NDArray[Any]) -> NDArray[Any]:
        """`[row, ...]` from `[node, ...]`."""
        return by_node.repeat(self._rows.sizes, axis=0)

    @property
    def node(self) -> Ints:
        """`[row]`: its node."""
        return self.spread(np.arange(len(self.nodes)))

    @property
    def weight(self) -> Floats:
        """`[row]`: its weight at that node."""
        weights = self._rows.entries.weights
        return frozen(weights) if len(weights) else np.ones(len(self))

    @property
    def label(self) -> NDArray[np.uint16]:
        """`[row]`: the label that the target gives it, such as its class's position."""
        return frozen(self._rows.entries.labels)

    @property
    def quantities(self) -> Floats:
        """`[row, quantity]`: the numbers that the target gives it."""
        return self._context.target.quantities.take(self.index, axis=1).T

    @property
    def y(self) -> NDArray[Any]:
        """`[row]`: its class's position, or its regression target. With several targets, `[row, target]`."""
        if not len(self._context.target.quantities):
            return self.label.astype(np.int32)
        return self._context.dataset.y.take(self.index, axis=0)

    def extra(self, name: str) -> NDArray[Any]:
        """`[row]`: its value in a column of `extra=`."""
        return self._context.extra(name).take(self.index, axis=0)

    def cells(self) -> Floats:
        """`[row, column]`: numbers and positions of categories, with NaN for missing."""
        return self._context.dataset.cells(self.index)

    def tabulate(self, group: Ints, n_groups: int, rows: Ints | slice = slice(None)) -> Floats:
        """`[group, statistic]` of all the rows, or of those at some positions, given the group of each."""
        if self._tally is None:
            raise ValueError("rows cannot be tabulated while their statistics are being asked for")
        width, group = self.nodes.counts.shape[1], np.asarray(group, np.int64)
        counts = np.bincount(group * width + self.label[rows], self.weight[rows], n_groups * width)
        sums = [np.bincount(group, terms[rows], n_groups) for terms in self._tally.terms]
        return np.column_stack([counts.reshape(n_groups, width), *sums])
