"""Cut the search of a batch into tasks of bounded size, each of which yields segments to tabulate."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from dtcore.arrays import Bools, Ints
from dtcore.index.columns import Lists
from dtcore.kernels.histograms import BinnedColumns, build_histograms
from dtcore.kernels.layouts import SPAN, SortedLists, Tally
from dtcore.kernels.segments import join_near_equal, list_segments
from dtcore.rows.node_rows import NodeRows

BINS_PER_VECTOR = 32


class Segments(NamedTuple):
    """Some nodes' known values of some columns, each in order: stretches of sorted lists, or histograms."""

    fields: Ints
    """[(NODE, COLUMN, LIST, START, STOP, SPAN), segment], with room to spare."""
    n_segments: int
    lists: SortedLists
    most_items: int
    """In all of them."""
    longest: int
    has_lines: bool = False
    """Whether some may be categorical columns whose values were put in line."""


class Task(NamedTuple):
    is_ordered: bool
    """Whether all its columns are. Otherwise they are categorical, or of both kinds if those are lined up."""
    find: Callable[[Bools], Segments]
    """Its segments, among the wanted `[node, column]`."""


def plan_tasks(rows: NodeRows, tally: Tally, most_cells: int) -> Iterator[Task]:
    """Tasks that together cover every column at every node, each with about `most_cells` entries or fewer."""
    index, starts, (n_nodes, n_labels) = rows.index, rows.entries.starts, tally.totals.shape
    for binned in index.binned:
        is_ordered, n_columns = bool(index.ordered[binned.columns[0]]), len(binned.columns)
        n_bins = int(binned.first_bin[-1]) * n_labels
        if (n_cells := min(len(rows) * n_columns, n_nodes * n_bins)) <= most_cells:
            yield Task(is_ordered, functools.partial(_histograms, rows, tally, binned, (0, n_nodes), n_cells))
            continue
        cells = np.minimum(rows.sizes * n_columns, n_bins)
        for nodes in even_ranges(cells, most_cells):
            n_cells = int(cells[slice(*nodes)].sum())
            yield Task(is_ordered, functools.partial(_histograms, rows, tally, binned, nodes, n_cells))
    if not len(rows.lists):
        return
    items = _without_near_equal_cuts(rows) if index.near_equal else rows.lists
    lists = SortedLists(
        items, rows.entries.labels, rows.entries.weights, tally.terms, rows.entries.rows, False
    )
    ranges = [(0, n_nodes)] if len(rows) <= most_cells else even_ranges(rows.sizes, most_cells)
    for is_ordered, first, stop in (
        (True, 0, index.n_ordered_lists),
        (False, index.n_ordered_lists, len(items)),
    ):
        for nodes in ranges if first < stop else ():
            size = int(starts[nodes[1]] - starts[nodes[0]])
            n_parts = min(stop - first, -(-size * (stop - first) // most_cells))
            for own in itertools.pairwise(
                first + (stop - first) * part // n_parts for part in range(n_parts + 1)
            ):
                yield Task(is_ordered, functools.partial(_stretches, rows, tally, lists, nodes, own, size))


def even_ranges(sizes: Ints, most: int) -> list[tuple[int, int]]:
    """Ranges of positions, whose sizes come to about `most` or less unless one alone is larger."""
    if (total := int(np.add.reduce(sizes))) <= most:
        return [(0, len(sizes))]
    n_ranges = -(-total // most)
    which = (sizes.cumsum() - sizes // 2) * n_ranges // (total + 1)
    return list(itertools.pairwise([0, *(np.diff(which).nonzero()[0] + 1).tolist(), len(sizes)]))


def _stretches(
    rows: NodeRows,
    tally: Tally,
    lists: SortedLists,
    nodes: tuple[int, int],
    which: tuple[int, int],
    n_entries: int,
    wanted: Bools,
) -> Segments:
    n_lists, starts = which[1] - which[0], rows.entries.starts
    fields = np.empty((SPAN + 1, (nodes[1] - nodes[0]) * n_lists), np.int64)
    size = list_segments(
        nodes, which, rows.index.listed, starts, lists.items, wanted, tally.missing_weight, fields
    )
    return Segments(fields, size, lists, n_entries * n_lists, n_entries)


def _histograms(
    rows: NodeRows,
    tally: Tally,
    binned: BinnedColumns,
    nodes: tuple[int, int],
    most_cells: int,
    wanted: Bools,
) -> Segments:
    n_labels, n_bins = (
        tally.totals.shape[1],
        -(-int(binned.first_bin[-1]) // BINS_PER_VECTOR) * BINS_PER_VECTOR,
    )
    room = most_cells + n_labels + 1
    cells, fields = no_cells_yet(tally, room, (nodes[1] - nodes[0]) * len(binned.columns))
    bins, scratch = (
        np.zeros((tally.missing.shape[1], n_bins)),
        np.empty((3, max(n_bins, n_labels + 1)), np.uint32),
    )
    size = build_histograms(nodes, binned, rows.entries, tally, wanted, bins, scratch, cells, fields)
    return Segments(fields, size, cells, room, min(room, 256 * n_labels))


def no_cells_yet(tally: Tally, room: int, n_segments: int) -> tuple[SortedLists, Ints]:
    """Room for the cells of some histograms, and for their segments' fields."""
    items, labels, codes = (
        np.empty((1, room), np.uint32),
        np.empty(room, np.uint16),
        np.empty(room, np.uint32),
    )
    cells = SortedLists(items, labels, np.empty(room), np.empty((len(tally.terms), room)), codes, True)
    return cells, np.empty((SPAN + 1, n_segments), np.int64)


def _without_near_equal_cuts(rows: NodeRows) -> Lists:
    """The lists, with neighbours that lie within the gap marked as one value. Neighbours differ by node."""
    index, lists = rows.index, rows.lists.copy()
    for column in index.near_equal:
        items = lists[index.list_of[column], : len(rows)]
        join_near_equal(items, rows.entries.rows, index.codes[column], index.levels(column), index.gap)
    return lists
