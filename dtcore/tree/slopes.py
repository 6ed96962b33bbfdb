"""The terms of linear leaves."""

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints, Records, as_frozen, frozen
from dtcore.kernels.predict import sum_terms
from dtcore.tree.structure import spans


@attrs.frozen(eq=False)
class Slopes:
    """A linear model at each node: its value, plus weight * (cell - centre) for each of its terms.

    A term whose cell is missing adds nothing, so the node's value is its prediction for a row at the centre.
    """

    first: Ints = attrs.field(converter=as_frozen)
    """int64[node + 1]: where its terms start."""
    terms: Records = attrs.field(converter=as_frozen)
    """TERM[term]"""
    ranges: Floats = attrs.field(converter=as_frozen)
    """[term, (low, high)]: a number outside counts as the nearer end. They are infinite for no limit."""

    @ranges.default
    def _unlimited(self) -> Floats:
        return np.tile([-np.inf, np.inf], (len(self.terms), 1))

    def of(self, node: int) -> tuple[Records, Floats]:
        """The terms of one node, and their ranges."""
        own = slice(self.first.item(node), self.first.item(node + 1))
        return self.terms[own], self.ranges[own]

    def take(self, nodes: Ints) -> "Slopes":
        """A copy with the models of these nodes."""
        sizes = np.diff(self.first)[nodes]
        kept = spans(self.first[nodes], sizes)
        return Slopes(np.append(0, sizes.cumsum()), self.terms.take(kept), self.ranges.take(kept, 0))

    def sums(self, cells: Floats, rows: Ints, nodes: Ints) -> Floats:
        """[part]: what the terms at nodes[part] add for cells[rows[part]]. The tree must be valid."""
        sums = np.zeros(len(rows))
        sum_terms(self.first, self.terms, self.ranges, frozen(cells), rows, nodes, sums)
        return sums
