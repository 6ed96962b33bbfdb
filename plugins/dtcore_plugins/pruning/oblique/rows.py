"""The rows to which linear tests are fitted."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dtcore.plugin import TIE_TOLERANCE, Bools, Context, Floats, Ints, OpenNodes


class NodeRows(NamedTuple):
    """Those of some nodes, one node after another."""

    first: Ints
    """`[node + 1]`"""
    weights: Floats
    labels: Ints
    numbers: Floats
    """`[quantity, row]`: with a mean of 0 and a mean variance of 1 at each node. There are none for classes."""
    cells: Floats
    """`[column, row]`"""

    @classmethod
    def of(cls, nodes: OpenNodes, node: Ints, columns: Ints, context: Context) -> Self:
        rows = nodes.rows
        taken = np.flatnonzero(rows.spread(np.isin(np.arange(len(nodes)), node)))
        index, sizes = rows.index[taken].astype(np.intp), np.diff(rows.first)[node]
        cells = np.empty((len(columns), len(taken)))
        for own, column in zip(cells, columns, strict=True):
            own[:] = context.dataset.table.cells[column].take(index)
        numbers = context.target.quantities.take(index, axis=1)
        if len(numbers):
            spreads = np.sqrt(nodes.variance[node] / len(numbers)).repeat(sizes)
            numbers = np.nan_to_num((numbers - nodes.means[node].T.repeat(sizes, axis=1)) / spreads)
        first, labels = np.append(0, sizes.cumsum()), rows.label[taken].astype(np.int64)
        return cls(first, rows.weight[taken], labels, np.ascontiguousarray(numbers), cells)

    def spread(self, by_node: NDArray[Any]) -> NDArray[Any]:
        return by_node.repeat(np.diff(self.first))

    def take(self, nodes: Bools) -> Self:
        first, taken = np.append(0, np.diff(self.first)[nodes].cumsum()), self.spread(nodes)
        return self if nodes.all() else type(self)(first, *(one.compress(taken, axis=-1) for one in self[1:]))

    def order(self, values: Floats) -> Ints:
        """Each node's rows by rising value, with NaN last."""
        order, size = values.argsort(), len(self.first) - 1
        return order[
            self.spread(np.arange(size, dtype=np.min_scalar_type(size)))[order].argsort(kind="stable")
        ]

    def near(self, distances: Floats, band: float) -> Self:
        """The rows as a refit sees them, given each one's signed distance from its node's test.

        Weights fade with the distance, since far rows say little of where a boundary runs. Each class takes the
        label of the side that it leans to, so that the refit need not part the classes on one side.
        """
        weights, distances = self.weights * (distances == distances), np.nan_to_num(distances)
        with np.errstate(over="ignore", invalid="ignore"):
            variances = self._means((distances - self._means(distances, weights)) ** 2, weights)
            nearness = np.nan_to_num(np.exp(-(distances**2) / (2 * band**2 * variances)), nan=1.0)
        node, n_labels = self.spread(np.arange(len(self.first) - 1)), self.labels.max() + 1
        pair, is_above = node * n_labels + self.labels, distances > 0
        lean = np.bincount(pair, weights * (is_above - self._means(is_above, weights)))
        sides = lean[pair] > TIE_TOLERANCE * np.bincount(pair, weights)[pair]
        return self._replace(weights=weights * nearness, labels=sides.astype(np.int64))

    def _means(self, values: NDArray[Any], weights: Floats) -> Floats:
        """`[row]`: the mean at its node."""
        total, whole = (np.add.reduceat(one, self.first[:-1]) for one in (weights * values, weights))
        return self.spread(total / whole)
