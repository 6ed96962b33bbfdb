"""Send encoded rows down a structure, through the kernels. It works on a copy that nobody else can change."""

from collections.abc import Sequence

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints, Records
from dtcore.data.precision import for_stored_values
from dtcore.data.table import Column
from dtcore.errors import DataError
from dtcore.kernels.predict import CELLS_PER_LINE, HOP, Parts, Ways, descend, share_out
from dtcore.kernels.records import CUT, INTERVALS, LINEAR, MISSING, NONE
from dtcore.tree.structure import Structure, offsets, spans

ROWS_IN_FLIGHT = 512
"""Enough to overlap many reads of memory; few enough that the rows stay in a near cache."""

BUSY_SHARE = 0.25
"""A cache line is worth fetching ahead if tests are expected to read it more often than this."""

NARROW_ROW = 32
"""Rows of up to this many cells are fetched whole: an unbroken stream is quicker than one with gaps."""

NO_VALUES = np.empty((0, 0))


def _hops(structure: Structure) -> Records:
    tests, hops = structure.tests, np.empty(structure.n_nodes, HOP)
    is_plain = (tests["kind"] == CUT) & (tests["below"] == 0) & (tests["otherwise"] == 1)
    is_plain &= tests["threshold"] < np.inf
    hops["threshold"] = np.where(is_plain, tests["threshold"], np.where(structure.is_leaf, np.inf, np.nan))
    hops["column"] = np.maximum(tests["column"], 0)
    hops["child"] = np.where(is_plain, structure.links["first_child"], np.arange(structure.n_nodes))
    return hops


def _default_branches(structure: Structure) -> Ints:
    """[node]: the one branch that takes every missing row, or MISSING."""
    children = 1 + np.flatnonzero(structure.shares[1:] > 0)
    parents, default = structure.parents[children], np.full(structure.n_nodes, MISSING, np.int64)
    branches = children - structure.links["first_child"][parents]
    default[parents] = np.where(np.bincount(parents)[parents] == 1, branches, MISSING)
    return default


def _busy_columns(structure: Structure, n_columns: int) -> tuple[Ints, Ints]:
    """For rows stored by column, and by row: a column in each cache line that is likely to be read."""
    inner = ~structure.is_leaf
    reads = np.bincount(structure.tests["column"][inner], structure.counts.sum(axis=1)[inner], n_columns)
    by_line = np.bincount(np.arange(len(reads)) // CELLS_PER_LINE, reads)
    least = BUSY_SHARE * structure.counts[0].sum()
    is_busy = (by_line > least) | (n_columns <= NARROW_ROW)
    return np.flatnonzero(reads * CELLS_PER_LINE > least), np.flatnonzero(is_busy) * CELLS_PER_LINE


class Router:
    """Routes encoded rows: cells[row, column] holds numbers and category codes, with NaN for missing."""

    def __init__(self, valid: Structure, columns: Sequence[Column]) -> None:
        """The structure must have passed `check_structure`, since the kernels check no bounds."""
        structure, self._columns = valid.packed(), columns
        self._structure, self._routes = structure, structure.routes
        self._ways = Ways(_hops(structure), _default_branches(structure), structure.shares)
        self._busy = _busy_columns(structure, len(columns))
        self.needed = np.zeros(len(columns), np.bool_)
        """[column]: some test or surrogate reads it."""
        self.needed[structure.tests["column"][~structure.is_leaf]] = True
        self.needed[structure.surrogates["column"]] = self.needed[structure.terms["column"]] = True

    def for_narrow(self, narrow: dict[int, int]) -> "Router":
        """The router for cells that were widened from floats of `narrow[column]` bits.

        It moves the thresholds and not the cells, so that it costs nothing for each row.
        """
        bits = np.array([narrow.get(position, 0) for position in range(len(self._columns))])
        tests, surrogates, bounds = (
            getattr(self._structure, n).copy() for n in ("tests", "surrogates", "bounds")
        )
        of_bound = tests["column"].repeat(tests["n_values"] * (tests["kind"] == INTERVALS))
        for width in set(narrow.values()):
            for records in (tests, surrogates):
                cuts = (records["kind"] == CUT) & (bits[records["column"]] == width)
                records["threshold"][cuts] = for_stored_values(records["threshold"][cuts], width)
            bounds[bits[of_bound] == width] = for_stored_values(bounds[bits[of_bound] == width], width)
        return Router(
            attrs.evolve(self._structure, tests=tests, surrogates=surrogates, bounds=bounds), self._columns
        )

    def checked(self, cells: Floats) -> Floats:
        """The rows in a form that `descend` and `share` take."""
        if cells.ndim != 2 or cells.shape[1] != len(self._columns):
            raise DataError(f"Encoded rows need {len(self._columns)} columns, but have shape {cells.shape}.")
        if not cells.shape[1]:
            cells = np.zeros((len(cells), 1))  # a lone leaf still reads column 0
        elif cells.dtype not in (np.float64, np.float32) or not cells.flags.forc:
            cells = np.ascontiguousarray(cells, np.float64)
        cells = cells.view()
        cells.setflags(write=False)  # or writable and read-only rows would each compile the kernels
        return cells

    def route(self, cells: Floats, start: int = 0, stop: int | None = None) -> tuple[Ints, Ints, Floats]:
        """The row, the node and the weight of each part of each row from `start` to `stop`, in order."""
        cells = self.checked(cells)
        stop = len(cells) if stop is None else stop
        rows, ends = np.arange(start, stop), np.empty(stop, np.int64)
        any_held = self.descend(cells, start, stop, ends, NO_VALUES, NO_VALUES)
        ends = ends[start:]
        if not any_held:
            return rows, ends, np.ones(len(rows))
        held, n_parts = np.flatnonzero(ends < 0), np.ones(len(rows), np.int64)
        n_parts[held] = self.share(cells, rows[held], ~ends[held], NO_VALUES, NO_VALUES).n_parts
        listed = spans(offsets(n_parts)[held], n_parts[held])
        parts = self.share(cells, rows[held], ~ends[held], NO_VALUES, NO_VALUES, len(listed))
        nodes, weights = ends.repeat(n_parts), np.ones(n_parts.sum())
        nodes[listed], weights[listed] = parts.nodes, parts.weights
        return rows.repeat(n_parts), nodes, weights

    def descend(self, cells: Floats, start: int, stop: int, ends: Ints, values: Floats, out: Floats) -> bool:
        """See `kernels.predict.descend`."""
        moving, busy = np.empty((2, ROWS_IN_FLIGHT), np.uint32), self._busy[cells.flags.c_contiguous]
        return descend(self._routes, self._ways, cells, start, stop, busy, moving, ends, values, out)

    def share(
        self, cells: Floats, rows: Ints, nodes: Ints, values: Floats, mixed: Floats, n_listed: int = 0
    ) -> Parts:
        """See `kernels.predict.share_out`. A row that is refused is an error."""
        size = len(self._ways.shares)
        parts = Parts(np.zeros(len(rows), np.int64), np.empty(n_listed, np.int64), np.empty(n_listed))
        stack, weights = np.empty(size, np.int64), np.empty(size)
        refused = share_out(
            self._routes, self._ways, cells, rows, nodes, stack, weights, values, mixed, parts
        )
        if refused != NONE:
            raise self._refusal(cells, rows.item(refused), nodes.item(refused))
        return parts

    def _refusal(self, cells: Floats, row: int, node: int) -> DataError:
        test = self._routes.tests[node]
        positions = [test["column"]]
        if test["kind"] == LINEAR:
            positions = self._routes.terms["column"][test["first_value"] :][: test["n_values"]].tolist()
        column = next((self._columns[at] for at in positions if np.isnan(cells[row, at])), None)
        if column is None:
            lack = f"infinite values that cancel in the sum that node {node} tests"
        else:
            lack = f"a missing {'or unknown ' * bool(column.categories)}value in column {column.name!r}"
        return DataError(f"Row {row} (counting from 0) has {lack}, and this tree refuses missing values.")
