"""Order a node's values of a column only when that column is tried there. It serves trees that try few.

The keys are first fetched, column by column. A small node's are then sorted, and any other's are counted in bins.
Both come out as the cells of a histogram.
"""

from typing import NamedTuple

import numpy as np

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.layouts import SPAN, Entries, Fetched, SortedLists, Tally
from dtcore.kernels.packing import NO_KEY, bin_of, pack_bin_slot, pack_item, pack_rank_key, position_of
from dtcore.kernels.segments import add_segment
from dtcore.kernels.weights import weight_of

FEW_ENTRIES = 16
"""A node with no more entries is sorted, by counting for each entry those that come before it."""

COPY_BITS = 2
"""A large node has 4 copies of each bin, used in turn, so that an addition need not wait for the one before."""


class Bins(NamedTuple):
    """Where one histogram is counted. See `packing` for its slots."""

    weights: Floats
    """[slot and copy]; starts and ends as 0."""
    sums: Floats
    """[sum, bin and copy]; starts and ends as 0."""
    present: Ints
    """[position]: the node's labels."""
    position: Ints
    """[label]"""
    entry_positions: Ints
    """[entry of the node]: its label's position."""
    scratch: Ints
    """uint32, with room for the slots, and for a node's entries."""


@kernel
def fetch_keys(order: Ints, entries: Entries, keys: Ints, fetched: Fetched) -> None:
    """Fill `fetched.keys`, taking the pairs in an order that keeps each column in cache while it is read."""
    for pair in order:
        node, values = fetched.nodes[pair], keys[fetched.columns[pair]]
        rows, own = (
            entries.rows[entries.starts[node] : entries.starts[node + 1]],
            fetched.keys[fetched.first[pair] :],
        )
        for at in range(len(rows)):
            own[at] = values[rows[at]]


@step
def _sort_few(
    keys: Ints, start: int, entries: Entries, terms: Floats, ranked: Ints, cells: SortedLists, n_cells: int
) -> int:
    """Append a cell for each entry with a value, in order, with its key as its source. Returns their number."""
    n_known = 0
    for at in range(FEW_ENTRIES):
        ranked[at] = 0xFFFFFFFF
    for at in range(len(keys)):
        ranked[at] = pack_rank_key(signed(keys[at]), at)
        n_known += keys[at] != NO_KEY
    for at in range(len(keys)):
        own, n_before = ranked[at], 0
        for other in range(FEW_ENTRIES // 2):  # loops of a fixed length are unrolled
            n_before += ranked[other] < own
        if len(keys) > FEW_ENTRIES // 2:
            for other in range(FEW_ENTRIES // 2, FEW_ENTRIES):
                n_before += ranked[other] < own
        cell, entry = unsigned(n_cells + n_before), unsigned(start + at)
        cells.labels[cell], cells.weights[cell] = entries.labels[entry], weight_of(entry, entries.weights)
        cells.sources[cell] = keys[at]
        for term in range(len(terms)):
            cells.terms[term, cell] = terms[term, entry]
    return n_known


@step
def _list_labels(totals: Floats, labels: Ints, bins: Bins) -> int:
    """Number the labels that have any weight. Returns the bits that such a number takes."""
    n_present = n_bits = 0
    for label in range(len(totals)):
        bins.present[n_present], bins.position[label] = label, n_present
        n_present += totals[label] > 0
    for at in range(len(labels)):
        bins.entry_positions[at] = bins.position[labels[at]]
    while n_present > 1 << n_bits:
        n_bits += 1
    return n_bits


@step
def _fold_copies(amounts: Floats, size: int) -> None:
    for at in range(unsigned(size)):
        first, total = unsigned(at << COPY_BITS), 0.0
        for copy in range(1 << COPY_BITS):
            total += amounts[unsigned(first + copy)]
            amounts[unsigned(first + copy)] = 0.0
        amounts[at] = total


@step
def _count(
    keys: Ints,
    start: int,
    entries: Entries,
    terms: Floats,
    low: int,
    shift: int,
    n_bins: int,
    label_bits: int,
    bins: Bins,
) -> None:
    """Add each entry to the bin `(key - low) >> shift` or, if it has no value, to the one after the last."""
    weights, counts, slots, positions = (
        entries.weights[start:],
        bins.weights,
        bins.scratch,
        bins.entry_positions,
    )
    copy_bits = unsigned(COPY_BITS if len(keys) >= 8 * n_bins << label_bits else 0)
    last_copy, bin_shift = unsigned((1 << copy_bits) - 1), unsigned(label_bits + copy_bits)
    for at in range(len(keys)):  # in 32 bits, so that many are worked out at once
        own = (
            unsigned(unsigned(keys[at] - low) >> unsigned(shift & 31))
            if keys[at] != NO_KEY
            else unsigned(n_bins)
        )
        slots[at] = pack_bin_slot(
            own, unsigned(positions[at]), unsigned(at) & last_copy, label_bits, copy_bits
        )
    for at in range(len(keys)):
        counts[slots[at]] += weight_of(at, weights)
    if copy_bits:
        _fold_copies(counts, n_bins + 1 << label_bits)
    for term in range(len(terms)):
        amounts, sums = terms[term, start:], bins.sums[term]
        for at in range(len(keys)):
            sums[unsigned(bin_of(slots[at], bin_shift) << copy_bits | slots[at] & last_copy)] += amounts[at]
        if copy_bits:
            _fold_copies(sums, n_bins + 1)


@step
def _empty_bins(
    low: int, shift: int, n_bins: int, label_bits: int, bins: Bins, cells: SortedLists, first: int
) -> int:
    """Append a cell for each filled slot, with its bin's first key as its source. Returns their number."""
    counts, filled, weights, n_filled = bins.weights, bins.scratch, cells.weights[first:], 0
    for slot in range(n_bins + 1 << label_bits):
        weight, counts[slot] = counts[slot], 0.0
        filled[unsigned(n_filled)], weights[unsigned(n_filled)] = slot, weight
        n_filled += (weight > 0) & (slot < n_bins << label_bits)
    labels, sources = cells.labels[first:], cells.sources[first:]
    for at in range(n_filled):
        slot = signed(filled[at])
        labels[at] = bins.present[unsigned(position_of(slot, label_bits))]
        sources[at] = low + (bin_of(slot, label_bits) << shift)
    for term in range(len(cells.terms)):
        sums, own = bins.sums[term], cells.terms[term, first:]
        for at in range(n_filled):  # a bin's sums go with its first cell
            which = bin_of(filled[at], label_bits)
            own[at], sums[which] = sums[which], 0.0
        sums[n_bins] = 0.0
    return n_filled


@kernel
def order_fetched(
    pairs: Ints,
    fetched: Fetched,
    most_bins: Ints,
    entries: Entries,
    tally: Tally,
    wanted: Bools,
    bins: Bins,
    cells: SortedLists,
    segments: Ints,
) -> int:
    """List these pairs as `cells`, a segment for each that is wanted and varies. Returns the segments' number.

    Where a pair's keys span more than `most_bins[column]`, each bin takes 2, 4, 8 or more neighbouring ones.
    """
    items, sources, terms = cells.items[0], cells.sources, tally.terms
    n_segments, n_cells, last_node, label_bits = 0, 0, -1, 0
    for pair in pairs:
        node, column, shift = fetched.nodes[pair], fetched.columns[pair], 0
        if not wanted[node, column]:
            continue
        keys, start = fetched.keys[fetched.first[pair] : fetched.first[pair + 1]], entries.starts[node]
        if len(keys) <= FEW_ENTRIES:
            n_own = _sort_few(keys, start, entries, terms, bins.scratch, cells, n_cells)
        else:
            lowest, above = np.uint16(NO_KEY), np.uint16(0)
            for at in range(len(keys)):
                lowest, above = min(lowest, keys[at]), max(above, np.uint16(keys[at] + np.uint16(1)))
            low, extent = signed(lowest), signed(above) - 1 - signed(lowest)
            if extent <= 0:
                continue
            while extent >> shift >= most_bins[column]:
                shift += 1
            if node != last_node:
                last_node, label_bits = (
                    node,
                    _list_labels(tally.totals[node], entries.labels[start : start + len(keys)], bins),
                )
            _count(keys, start, entries, terms, low, shift, (extent >> shift) + 1, label_bits, bins)
            n_own = _empty_bins(low, shift, (extent >> shift) + 1, label_bits, bins, cells, n_cells)
        if n_own < 2 or sources[n_cells] == sources[n_cells + n_own - 1]:
            continue
        before, coarse_bits = -1, fetched.coarse_bits[column]
        for cell in range(unsigned(n_cells), unsigned(n_cells + n_own)):
            key = signed(sources[cell])
            items[cell], sources[cell], before = (
                pack_item(signed(cell), signed(key != before)),
                key << coarse_bits,
                key,
            )
        n_segments = add_segment(segments, n_segments, node, column, 0, n_cells, n_cells + n_own)
        segments[SPAN, n_segments - 1], n_cells = 1 << shift + coarse_bits, n_cells + n_own
    return n_segments
