"""A data set whose columns, classes and size are known here, and whose rows are with the workers."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from dtcore.cluster.apart import ApartArray, refuse
from dtcore.cluster.blocks import Blocks, Spine
from dtcore.cluster.workers import Held
from dtcore.data import Dataset, Table
from dtcore.data.dataset import Result


class SpreadColumn(ApartArray):
    def __init__(self, n_rows: int, held: list[Held]) -> None:
        super().__init__(n_rows)
        self.held = held


@attrs.frozen(eq=False)
class SpreadDataset(Dataset):
    """Its cells are `SpreadColumn`s, so `without` lets go of theirs."""

    spines: Any = None
    """`Blocks` with no columns. None in the copy that workers get."""

    sample = take = cells = row_keys = refuse

    @property
    def copies(self) -> Any:
        refuse()

    @property
    def blocks(self) -> Blocks:
        spines: Blocks = self.spines
        return Blocks(spines.workers, spines.sizes, spines.spines, [own.held for own in self.table.cells])  # type: ignore[attr-defined]

    def by_block(self, measure: Callable[[Dataset], Result], columns: Sequence[str] = ()) -> list[Result]:
        if self.spines is None:
            refuse()
        workers, positions = self.spines.workers, map(self.table.position, columns)
        measuring = workers.share(functools.partial(_measure, measure, self.without_rows()))
        return workers.gather(self.blocks.map_wide(_call, positions, measuring))  # type: ignore[no-any-return]

    def without_rows(self) -> "SpreadDataset":
        cells: Any = tuple(ApartArray(len(self)) for _ in self.table.cells)
        return attrs.evolve(self, table=attrs.evolve(self.table, cells=cells), spines=None)

    def of_block(self, spine: Spine, cells: dict[int, Any]) -> Dataset:
        """A block as a data set in memory. It refuses any use of a column that is not among the `cells`."""
        columns, lacking = self.table.columns, ApartArray(len(spine))
        table = Table(columns, tuple(cells.get(at, lacking) for at in range(len(columns))), len(spine))
        same = {name: getattr(self, name) for name in ("weights_are", "target_names", "named", "left_out")}
        return Dataset(table, self.target, spine.y, spine.given, spine.extra, **same)


def _measure(measure: Callable[[Dataset], Any], whole: SpreadDataset, spine: Spine, cells: Any) -> Any:
    return measure(whole.of_block(spine, cells))


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)
