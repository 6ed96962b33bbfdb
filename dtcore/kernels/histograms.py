"""Count each node's rows by value and label, for the columns that have few values."""

from typing import NamedTuple

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.layouts import Entries, SortedLists, Tally
from dtcore.kernels.packing import pack_item
from dtcore.kernels.segments import add_segment
from dtcore.kernels.weights import weight_of

BLOCK = 64
"""Rows that are first read in a tight loop. Scattered rows then arrive together, not one cache miss at a time."""


class BinnedColumns(NamedTuple):
    """Columns with so few values that each value has a bin."""

    columns: Ints
    """[slot]"""
    bytes: Ints
    """uint8[row, slot]: the code plus 1, or 0 for missing."""
    first_bin: Ints
    """[slot + 1]"""


@step
def _add_to_bins(amount: float, cells: Ints, first_bin: Ints, bins: Floats) -> None:
    for slot in range(len(cells)):
        bins[first_bin[slot] + cells[slot]] += amount


@step
def _count(
    node: int, binned: BinnedColumns, entries: Entries, terms: Floats, bins: Floats, sink: Ints
) -> None:
    """Add a node's entries to `bins[statistic, bin]`."""
    rows, cells, first_bin, first_sum = entries.rows, binned.bytes, binned.first_bin, len(bins) - len(terms)
    start, stop = unsigned(entries.starts[node]), unsigned(entries.starts[node + 1])
    for block in range(start, stop, BLOCK):
        own, touched = range(unsigned(block), unsigned(min(block + BLOCK, stop))), 0
        for entry in own:
            touched += signed(cells[rows[entry], 0]) + signed(cells[rows[entry], -1])
        sink[0] = touched  # only so that the reads are not dropped
        for entry in own:
            weight = weight_of(entry, entries.weights)
            _add_to_bins(weight, cells[rows[entry]], first_bin, bins[entries.labels[entry]])
        for term in range(len(terms)):
            for entry in own:
                _add_to_bins(terms[term, entry], cells[rows[entry]], first_bin, bins[first_sum + term])


@step
def _list_cells(
    filled: Ints, origin: int, labels: Ints, bins: Floats, cells: SortedLists, n_cells: int
) -> int:
    """Append the cells of one column's filled bins. A value's sums go with its first cell."""
    items, first_sum = cells.items[0], len(bins) - len(cells.terms)
    for value in range(len(filled)):
        at, before = filled[value], n_cells
        for position in range(len(labels)):
            cell, weight = unsigned(n_cells), bins[labels[position], at]
            items[cell] = pack_item(n_cells, signed(n_cells == before))
            cells.labels[cell], cells.weights[cell] = labels[position], weight
            cells.sources[cell] = signed(at) - origin
            n_cells += weight > 0
        for term in range(len(cells.terms)):
            for other in range(before, n_cells):
                cells.terms[term, other] = bins[first_sum + term, at] if other == before else 0.0
    return n_cells


@kernel
def build_histograms(
    nodes: tuple[int, int],
    binned: BinnedColumns,
    entries: Entries,
    tally: Tally,
    wanted: Bools,
    bins: Floats,
    scratch: Ints,
    cells: SortedLists,
    segments: Ints,
) -> int:
    """List the histograms of a range of nodes as `cells`, a segment for each column. Returns the segments' number.

    `bins[statistic, bin]` starts and ends as 0. `scratch[3, n]` has room for the bins, and for the labels.
    """
    n_labels, n_bins = tally.totals.shape[1], bins.shape[1]
    present, is_filled, filled = scratch[0], scratch[1], scratch[2]
    n_segments = n_cells = 0
    for node in range(nodes[0], nodes[1]):
        _count(node, binned, entries, tally.terms, bins, is_filled)
        n_present = 0
        for label in range(n_labels):
            present[n_present] = label
            n_present += tally.totals[node, label] > 0
        for at in range(n_bins):
            is_filled[at] = 0
        for position in range(n_present):
            counts = bins[present[position]]
            for at in range(n_bins):
                is_filled[at] |= counts[at] > 0
        for slot in range(len(binned.columns)):
            column, origin, n_values = binned.columns[slot], signed(binned.first_bin[slot]) + 1, 0
            for at in range(origin, signed(binned.first_bin[slot + 1])):
                filled[n_values] = at
                n_values += signed(is_filled[at])
            if n_values > 1 and wanted[node, column]:
                first = n_cells
                n_cells = _list_cells(filled[:n_values], origin, present[:n_present], bins, cells, n_cells)
                n_segments = add_segment(segments, n_segments, node, column, 0, first, n_cells)
        for position in range(n_present + len(tally.terms)):
            counts = bins[
                signed(present[position]) if position < n_present else n_labels + position - n_present
            ]
            for at in range(n_bins):
                counts[at] = 0.0
    return n_segments
