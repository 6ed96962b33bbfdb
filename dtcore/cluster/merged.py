"""What the hooks are shown of a node that is too large for one worker: its sums, and none of its rows."""

import functools
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, frozen
from dtcore.cluster.apart import Apart, refuse
from dtcore.cluster.blocks import Blocks, Spine, is_known
from dtcore.cluster.brief import Brief, SentFacts
from dtcore.data import Column, Table
from dtcore.hooks.nodes import OpenNodes
from dtcore.index.columns import ColumnIndex
from dtcore.kernels.layouts import Entries, Tally


class MergedIndex(Apart, ColumnIndex):
    """It ranks no row. A column's levels are only the values that it has been told of, in the order told."""

    bins = keys = None

    def __init__(self, columns: Sequence[Column], incomplete: Bools, gap: float) -> None:
        self._table, self._lock, self.gap = Table(tuple(columns), (), 0), threading.Lock(), gap
        self._levels = {at: np.empty(0) for at in range(len(columns))}
        self.codes = frozen(np.empty((len(columns), 0), np.int32))
        self._n_values = [len(column.categories) for column in columns]
        self._describe_kinds()
        self._lay_out(np.flatnonzero(incomplete))

    def rank(self, column: int, values: Floats) -> int:
        """Add these values to the column's levels. Returns the rank of the first."""
        with self._lock:
            self._levels[column] = np.append(self._levels[column], values)
            return len(self._levels[column]) - len(values)

    def values_at(self, columns: Ints, codes: Ints) -> Floats:
        values = np.full(codes.shape, np.nan)
        for column in np.unique(columns[self.ordered[columns]]).tolist():
            values[..., columns == column] = self._levels[column][codes[..., columns == column]]
        return values


class MergedRows(Apart):
    """Stands for the `NodeRows` of one node or, on their way to a worker, of several small ones."""

    def __init__(self, index: MergedIndex, n_rows: int, blocks: Blocks | None) -> None:
        """A worker that scores cuts has no `blocks`."""
        self.index, self._blocks = index, blocks
        # It has a weight, so that no criterion takes the cells' weights for numbers of rows.
        self.entries = Entries(
            np.array([0, n_rows]), np.empty(0, np.uint32), np.empty(0, np.uint16), np.ones(1)
        )
        self.marks: list[Any] = []
        """[block], once the node is open."""

    def __len__(self) -> int:
        return int(self.entries.starts[-1])

    @property
    def blocks(self) -> Blocks:
        return refuse() if self._blocks is None else self._blocks

    def largest_parts(self, trees: Ints) -> Floats:
        blocks = self.blocks
        return np.array([blocks.workers.reduce(max, blocks.map_spines(_largest_part))])

    def extremes(self, nodes: Ints, columns: Ints) -> Floats:
        return self._ranges[:2, columns]

    def varying(self, gaps_differ: bool) -> Bools:
        low, high, n_missing = self._ranges
        return ((low < high) | (gaps_differ & (low == low) & (n_missing > 0)))[None]  # type: ignore[no-any-return]

    @functools.cached_property
    def _ranges(self) -> Floats:
        """[(lowest, highest, missing rows), column]"""
        workers, cells = self.blocks.workers, self.blocks.cells
        found = np.array(workers.gather(workers.map(_range_of, [held for own in cells for held in own])))
        low, high, n_missing = found.reshape(len(cells), -1, 3).transpose(2, 1, 0)
        return np.array([np.fmin.reduce(low), np.fmax.reduce(high), n_missing.sum(axis=0)])


def _largest_part(spine: Spine) -> float:
    if spine.weights is None:
        return 1.0
    return min(float((spine.weights / (1.0 if spine.whole is None else spine.whole)).max()), 1.0)


def _range_of(cells: NDArray[Any]) -> tuple[float, float, int]:
    known = cells[is_known(cells)]
    low, high = (known.min(), known.max()) if len(known) else (np.nan, np.nan)
    return low, high, len(cells) - len(known)


class SentNode(NamedTuple):
    """An open node in a form that can go to another process."""

    facts: SentFacts
    n_rows: int
    tally: Tally
    sums: list[slice]
    settled: dict[str, Any]
    """What the hooks have already said of it."""
    one_row: Spine

    def received(self, brief: Brief, column: int, levels: Floats) -> OpenNodes:
        context = brief.context_without_rows(self.one_row)
        index = MergedIndex(context.columns, brief.setting.incomplete, context._hooks.gap())
        index._levels[column], vars(context)["_index"] = levels, index
        rows: Any = MergedRows(index, self.n_rows, None)
        nodes = OpenNodes(self.facts.received(brief.recipe), context, rows, self.tally, self.sums)
        vars(nodes).update(self.settled)
        return nodes
