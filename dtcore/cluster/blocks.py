"""Some rows, held by the workers in blocks. A block's columns are held apart, so a task loads only its own."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints
from dtcore.cluster.apart import Apart
from dtcore.cluster.workers import Held, Workers

SORTING_BYTES = 160
"""What one row of one column takes while its cuts are scored."""


@attrs.frozen(eq=False)
class Spine:
    """All of a block but its columns. An array of weights is None if all are 1."""

    y: NDArray[Any]
    extra: dict[str, NDArray[Any]]
    given: Floats | None
    """The weights that the user gave, or a fold's part of them."""
    weights: Floats | None = None
    """At the rows' node, as the builder weighs them."""
    whole: Floats | None = None
    """The same at the root."""
    nodes: Ints | None = None
    """Each row's node, where a block has rows of several."""

    def __len__(self) -> int:
        return len(self.y)

    def __sizeof__(self) -> int:
        """Dask spills by this."""
        return sum(
            array.nbytes for array in (*self._arrays().values(), *self.extra.values()) if array is not None
        )

    def take(self, rows: Any) -> "Spine":
        arrays: Any = {name: None if own is None else own[rows] for name, own in self._arrays().items()}
        return Spine(**arrays, extra={name: own[rows] for name, own in self.extra.items()})

    @classmethod
    def joined(cls, spines: Sequence["Spine"]) -> "Spine":
        arrays: Any = dict.fromkeys(spines[0]._arrays())
        for name in arrays:
            pieces = [getattr(spine, name) for spine in spines]
            if any(piece is not None for piece in pieces):
                pairs = zip(pieces, spines, strict=True)
                arrays[name] = join(
                    [np.ones(len(spine)) if piece is None else piece for piece, spine in pairs]
                )
        return cls(
            **arrays, extra={name: join([one.extra[name] for one in spines]) for name in spines[0].extra}
        )

    def _arrays(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("y", "given", "weights", "whole", "nodes")}


class Selection(NamedTuple):
    """Some rows of a block."""

    rows: Ints
    changes: dict[str, Any]
    """The fields of their spine that are new."""


def join(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def is_known(cells: NDArray[Any]) -> Bools:
    """[row]: whether it has a number, or a category."""
    known: Bools = cells == cells if cells.dtype.kind == "f" else cells >= 0
    return known


def block_rows(workers: Workers) -> int:
    return max(workers.task_bytes // SORTING_BYTES, 1)


class Blocks(Apart):
    """It stands for a `Sample` too."""

    def __init__(
        self, workers: Workers, sizes: list[int], spines: list[Held], cells: list[list[Held]]
    ) -> None:
        """`cells` is `[column][block]`. No block is empty."""
        self.workers, self.sizes, self.spines, self.cells = workers, sizes, spines, cells

    def __len__(self) -> int:
        return sum(self.sizes)

    def with_spines(self, change: Callable[..., Spine], *shared: Held) -> "Blocks":
        return Blocks(self.workers, self.sizes, self.map_spines(change, *shared), self.cells)

    def map_spines(self, function: Callable[..., Any], *shared: Held) -> list[Held]:
        """`function(*shared, spine)` of each block."""
        return self.workers.map(function, *([one] * len(self.sizes) for one in shared), self.spines)

    def map(self, function: Callable[..., Any], columns: Iterable[int], *shared: Held) -> list[Held]:
        """`function(*shared, spine, {column: cells})` of each block."""
        same = [[one] * len(self.sizes) for one in shared]
        columns = list(columns)
        cells = [[self.cells[column][block] for column in columns] for block in range(len(self.sizes))]
        return self.workers.map(functools.partial(_by_column, function, columns), cells, *same, self.spines)

    def map_wide(self, function: Callable[..., Any], columns: Iterable[int], *shared: Held) -> list[Held]:
        """Like `map`, on slices of the blocks that are short enough to have all these columns at once."""
        columns, workers, results = list(columns), self.workers, []
        most = max(workers.task_bytes // (SORTING_BYTES // 2 + 20 * len(columns)), 1)
        for block, size in enumerate(self.sizes):
            held = [self.spines[block], *(self.cells[column][block] for column in columns)]
            slices = slices_of(size, most)
            pieces = [[one] for one in held]
            if len(slices) > 1:
                cut = workers.map(_slice, *zip(*itertools.product(held, slices), strict=True))
                pieces = [cut[at : at + len(slices)] for at in range(0, len(cut), len(slices))]
            cells = dict(zip(columns, pieces[1:], strict=True))
            sliced = Blocks(workers, [one.stop - one.start for one in slices], pieces[0], cells)  # type: ignore[arg-type]
            results += sliced.map(function, columns, *shared)
        return results

    def select(self, selections: Sequence[Held], sizes: Sequence[int]) -> "Blocks":
        """From a `Selection` of each block, and its size. Small ones are joined."""
        runs, workers = self._runs(sizes), self.workers
        if not runs:
            return Blocks(workers, [], [], [[] for _ in self.cells])
        chosen = [[selections[block] for block in run] for run in runs]
        spines = workers.map(_take_spines, chosen, [[self.spines[block] for block in run] for run in runs])
        sources = [[own[block] for block in run] for own in self.cells for run in runs]
        taken = workers.map(_take_cells, chosen * len(self.cells), sources) if sources else []
        cells = [taken[at : at + len(runs)] for at in range(0, len(taken), len(runs))]
        return Blocks(workers, [sum(sizes[block] for block in run) for run in runs], spines, cells)

    def _runs(self, sizes: Sequence[int]) -> list[list[int]]:
        """The blocks that make each new one. A task reads them whole, so it may not have too many."""
        runs: list[list[int]] = []
        most, n_read, n_taken = block_rows(self.workers), 0, 0
        for block in np.flatnonzero(sizes).tolist():
            n_read, n_taken = n_read + self.sizes[block], n_taken + sizes[block]
            if not runs or n_taken > most or n_read > 6 * most:
                runs.append([])
                n_read, n_taken = self.sizes[block], sizes[block]
            runs[-1].append(block)
        return runs


def slices_of(size: int, most: int) -> list[slice]:
    """Even ones, of at most this length."""
    n_slices = -(-size // most)
    edges = (size * at // n_slices for at in range(n_slices + 1))
    return list(itertools.starmap(slice, itertools.pairwise(edges)))


def _by_column(function: Callable[..., Any], columns: list[int], cells: list[Any], *arguments: Any) -> Any:
    return function(*arguments, dict(zip(columns, cells, strict=True)))


def _slice(held: Any, rows: slice) -> Any:
    """A copy, so that the whole can be spilled."""
    return held.take(np.arange(rows.start, rows.stop)) if isinstance(held, Spine) else held[rows].copy()


def _take_spines(selections: list[Selection], spines: list[Spine]) -> Spine:
    pairs = zip(selections, spines, strict=True)
    return Spine.joined([attrs.evolve(spine.take(rows), **changes) for (rows, changes), spine in pairs])


def _take_cells(selections: list[Selection], cells: list[NDArray[Any]]) -> NDArray[Any]:
    return join([own.take(rows) for (rows, _), own in zip(selections, cells, strict=True)])
