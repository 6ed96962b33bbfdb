"""One term of a linear test or a linear leaf, as the node view shows it."""

import math
from collections.abc import Sequence

import attrs

from dtcore.arrays import Floats, Records
from dtcore.data.table import Column
from dtcore.kernels.records import NONE


@attrs.frozen
class Term:
    """weight * (value - centre), in the column's own units."""

    column: Column = attrs.field(hash=False)
    position: int
    """Of the column in `tree.columns`."""
    weight: float
    centre: float = 0.0
    code: int | None = None
    """On a column of categories, the value is 1 for the category at this position and 0 for the others."""
    low: float = -math.inf
    """In a leaf, a lower number counts as this one, and one above `high` as that."""
    high: float = math.inf

    def at(self, cell: float) -> float:
        """Its amount for an encoded cell that is not missing."""
        value = min(max(cell, self.low), self.high) if self.code is None else float(cell == self.code)
        return self.weight * (value - self.centre)


def read_terms(records: Records, columns: Sequence[Column], ranges: Floats | None = None) -> tuple[Term, ...]:
    """Views of TERM records, with any `ranges[term, (low, high)]`."""
    ends = [()] * len(records) if ranges is None else ranges.tolist()
    return tuple(
        Term(columns[position], position, weight, centre, None if code == NONE else code, *own)
        for (weight, centre, position, code), own in zip(records.tolist(), ends, strict=True)
    )


def weighted_sum(terms: Sequence[Term], cells: Floats) -> float:
    """A linear test's value for one encoded row; NaN if the row lacks one of its columns."""
    total = 0.0
    for term in terms:  # not `sum`, which rounds otherwise than the kernels do
        total += term.weight * cells.item(term.position)
    return total
