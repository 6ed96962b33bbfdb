"""The checked and encoded data of a fit."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, Seeds, as_frozen, frozen
from dtcore.data.hashing import add_columns, first_keys
from dtcore.data.sample import Sample
from dtcore.data.table import Column, Table, row_positions
from dtcore.errors import DataError, suggest
from dtcore.seeds import mixed

Task = Literal["classification", "regression"]
WeightKind = Literal["counts", "relative"]
Result = TypeVar("Result")


@attrs.frozen(eq=False)
class Dataset:
    """The rows that a fit was given, less those without a target or with a weight of 0."""

    table: Table
    """The columns that may be tested."""
    target: Column
    """Its categories are the classes. It has none if the target is numbers."""
    y: NDArray[Any] = attrs.field(converter=as_frozen)
    """`[row]` positions of classes, `[row]` numbers, or `[row, target]` for several, with NaN for a gap."""
    weights: Floats | None = attrs.field(converter=as_frozen)
    """`[row]`, or None if every row weighs 1. Relative weights have a mean of 1."""
    extra: dict[str, NDArray[np.generic]]
    """Columns that components may read and that are never tested."""
    weights_are: WeightKind | None = "counts"
    """None if they could be either, in which case they are as given."""
    groups: Ints | None = attrs.field(default=None, converter=as_frozen)
    """`[row]`: a number for its group, whose rows stay in one fold; -1 for none."""
    target_names: tuple[str, ...] = ()
    """The names of several targets."""
    named: frozenset[str] = frozenset()
    """The columns that `categorical=` or `ordinal=` named."""
    left_out: Mapping[str, str] = attrs.field(factory=dict)
    """The columns that components took out of `table`, each with the reason."""
    held_back: Sample | None = None
    """Rows on which no tree is grown, kept for a component that needs fresh ones."""
    validation: "Dataset | None" = None
    """The rows of `validation=`, with the same columns and classes."""

    def __len__(self) -> int:
        return self.table.n_rows

    @property
    def copies(self) -> Floats:
        """`[row]`: how many rows it stands for. That is its weight if weights are counts, and otherwise 1."""
        if self.weights is None or self.weights_are != "counts":
            return np.ones(len(self))
        return np.maximum(np.rint(self.weights), 1)

    def extra_column(self, name: str) -> NDArray[Any]:
        """`[row]`: a column of `extra=`, or an error that says how to give it."""
        if name not in self.extra:
            hint = suggest(name, self.extra) if self.extra else f"Pass extra={{{name!r}: ...}}."
            raise DataError(f"The recipe needs the extra column {name!r}. {hint}")
        return frozen(self.extra[name])

    def by_block(self, measure: Callable[["Dataset"], Result], columns: Sequence[str] = ()) -> list[Result]:
        """What `measure` makes of each block of rows. In memory there is one, and on a cluster there are many.

        A block has the targets, the weights and the extras, and at least the named columns.
        """
        return [measure(self)]

    def row_keys(self, seed: int = 0, *, by_rank: bool = True) -> Seeds:
        """`[row]`: a random number that is the same for rows with the same cells and target.

        A numeric target counts `by_rank`, so that its unit changes nothing. Without that, blocks have the same keys.
        """
        targets = list(self.y.reshape(len(self), -1).T)
        if by_rank and not self.target.categories:
            targets = [np.unique(y, return_inverse=True)[1] for y in targets]
        return mixed(add_columns(self._cell_keys(seed), targets))

    def _cell_keys(self, seed: int) -> Seeds:
        return add_columns(first_keys(len(self), seed), self.table.cells)

    def sample(self, rows: Any = slice(None)) -> Sample:
        """The rows at some positions, in a slice or under a mask. One that is listed twice weighs twice."""
        if isinstance(rows, slice) and rows == slice(None):
            return Sample(np.arange(len(self), dtype=np.uint32), self.weights)
        times = np.bincount(row_positions(rows, len(self)) % len(self), minlength=len(self))
        return Sample.weighted(times if self.weights is None else times * self.weights)

    def take(self, rows: Any) -> "Dataset":
        """A copy of a sample, or of some rows, with the same columns, codes and classes."""
        if isinstance(rows, Sample):
            rows, weights = rows.rows, rows.weights
        else:
            rows = row_positions(rows, len(self))
            weights = None if self.weights is None else self.weights[rows]
        return attrs.evolve(
            self,
            table=Table(
                self.table.columns, tuple(frozen(cells[rows]) for cells in self.table.cells), len(rows)
            ),
            y=self.y[rows],
            weights=weights,
            extra={name: frozen(values[rows]) for name, values in self.extra.items()},
            groups=None if self.groups is None else self.groups[rows],
            held_back=None,
        )

    def without(self, reasons: Mapping[str, str]) -> "Dataset":
        """The data set without the named columns. The tree will say why each was left out."""
        table, width = self.table, len(self.table.columns)
        kept = [position for position, name in enumerate(table.names) if name not in reasons]
        # Rows to predict may then come with those columns or without them, even if they have no names.
        columns = (
            attrs.evolve(table.columns[at], origin=table.columns[at].origin or (at, width)) for at in kept
        )
        table = attrs.evolve(table, columns=tuple(columns), cells=tuple(table.cells[at] for at in kept))
        return attrs.evolve(self, table=table, left_out={**self.left_out, **reasons})

    def cells(self, rows: Any = slice(None), needed: Bools | None = None) -> Floats:
        """`[row, column]`: rows as `tree.route` takes them. Columns outside the mask `needed` are left as 0."""
        cells = np.zeros((len(self.table.columns), len(self.y[rows])))
        for position in range(len(cells)) if needed is None else needed.nonzero()[0]:
            own = cells[position]
            own[:] = self.table.cells[position][rows]
            if self.table.columns[position].kind != "numeric":
                own[own < 0] = np.nan
        return cells.T
