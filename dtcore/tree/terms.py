"""One term of a linear test or a linear leaf, as the node view shows it."""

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

    def at(self, cell: float) -> float:
        """Its amount for an encoded cell that is not missing."""
        value = cell if self.code is None else float(cell == self.code)
        return self.weight * (value - self.centre)


def read_terms(records: Records, columns: Sequence[Column]) -> tuple[Term, ...]:
    """Views of TERM records."""
    return tuple(
        Term(columns[position], position, weight, centre, None if code == NONE else code)
        for weight, centre, position, code in records.tolist()
    )


def weighted_sum(terms: Sequence[Term], cells: Floats) -> float:
    """A linear test's value for one encoded row; NaN if the row lacks one of its columns."""
    total = 0.0
    for term in terms:  # not `sum`, which rounds otherwise than the kernels do
        total += term.weight * cells.item(term.position)
    return total
