"""Lay out each node's rows in order of each column's values.

A segment is the stretch of a sorted list that holds one node's known values of one column. Its items point to
entries: rows or, for a column with few values, bundles of the rows that share a value and a class.
"""

import numpy as np

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned

NODE, COLUMN, LIST, START, STOP = range(5)
"""The rows of `segments[field, segment]`."""

BLOCK = 64
"""Rows that are first read in a tight loop. Scattered rows then arrive together, not one cache miss at a time."""


@step
def code_of(item: int, rows: Ints, codes: Ints, column: int) -> int:
    """The rank or category of an item's value. Without `codes`, the entries are bundles and `rows` holds it."""
    row = rows[item >> 1]
    return signed(codes[column, row]) if len(codes) else signed(row)


@step
def _add_segment(segments: Ints, at: int, node: int, column: int, which: int, start: int, stop: int) -> int:
    segments[NODE, at], segments[COLUMN, at], segments[LIST, at] = node, column, which
    segments[START, at], segments[STOP, at] = start, stop
    return at + 1


@kernel
def weigh_nodes(
    starts: Ints, rows: Ints, classes: Ints, weights: Floats, extras: Floats, absent: Ints,
    columns: Ints, totals: Floats, missing: Floats, missing_weight: Floats,
) -> None:  # fmt: skip
    """Add each node's entries to `totals[node, class]` and, for each column they lack, to `missing`.

    That is `[node, statistic, slot]`, for `columns[slot]`.
    `weights` is empty where all are 1; `extras[statistic, entry]` are weighted.
    """
    n_classes = totals.shape[1]
    for node in range(len(totals)):
        start, stop, own, lacking = (
            unsigned(starts[node]),
            unsigned(starts[node + 1]),
            totals[node],
            missing[node],
        )
        for entry in range(start, stop):
            own[classes[entry]] += weights[entry] if len(weights) else 1.0
        for word in range(len(absent)):
            words = absent[word]
            for entry in range(start, stop):
                bits = signed(words[rows[entry]])
                while bits:
                    lowest = bits & -bits
                    bits ^= lowest
                    slot = unsigned(
                        32 * word + (np.float64(lowest).view(np.int64) >> 52) - 1023
                    )  # its exponent
                    weight = weights[entry] if len(weights) else 1.0
                    lacking[classes[entry], slot] += weight
                    missing_weight[node, unsigned(columns[slot])] += weight
                    for extra in range(len(extras)):
                        lacking[n_classes + extra, slot] += extras[extra, entry]


@kernel
def list_segments(
    first_node: int, stop_node: int, first_list: int, stop_list: int, columns: Ints, starts: Ints, items: Ints,
    wanted: Bools, missing_weight: Floats, segments: Ints,
) -> int:  # fmt: skip
    """The wanted segments of these nodes in these sorted lists. Returns their number."""
    n_segments = 0
    for which in range(first_list, stop_list):
        column = columns[which]
        for node in range(first_node, stop_node):
            if wanted[node, column]:
                start, stop = starts[node], starts[node + 1]
                if missing_weight[node, column] > 0:
                    stop -= 1
                    while stop > start and not items[which, stop] & 1:
                        stop -= 1
                if stop - start > 1:
                    n_segments = _add_segment(segments, n_segments, node, column, which, start, stop)
    return n_segments


@step
def _add_to_bins(amount: float, cells: Ints, first_bin: Ints, bins: Floats) -> None:
    for slot in range(len(cells)):
        bins[first_bin[slot] + cells[slot]] += amount


@kernel
def bundle_rows(
    first_node: int, stop_node: int, columns: Ints, first_bin: Ints, packed: Ints,
    starts: Ints, rows: Ints, classes: Ints, weights: Floats, extras: Floats, totals: Floats, wanted: Bools,
    bins: Floats, scratch: Ints,
    items: Ints, bundle_codes: Ints, bundle_classes: Ints, bundle_weights: Floats, bundle_extras: Floats,
    segments: Ints,
) -> int:  # fmt: skip
    """Count these nodes' rows by value and class, and list the counts in order. Returns the number of segments.

    `packed[row, slot]` holds `columns`. `bins[statistic, bin]` starts and ends as 0, and
    `scratch[3, n]` has room for the bins or the statistics.
    """
    n_classes, n_bins, listed = totals.shape[1], bins.shape[1], items[0]
    occurring, seen, values = scratch[0], scratch[1], scratch[2]
    n_segments = n_bundles = 0
    for node in range(first_node, stop_node):
        start, stop = unsigned(starts[node]), unsigned(starts[node + 1])
        for block in range(start, stop, BLOCK):
            entries, touched = range(unsigned(block), unsigned(min(block + BLOCK, stop))), 0
            for entry in entries:
                touched += signed(packed[rows[entry], 0]) + signed(packed[rows[entry], -1])
            seen[0] = touched  # only so that the reads are not dropped
            for entry in entries:
                weight = weights[entry] if len(weights) else 1.0
                _add_to_bins(weight, packed[rows[entry]], first_bin, bins[classes[entry]])
            for extra in range(len(extras)):
                for entry in entries:
                    _add_to_bins(
                        extras[extra, entry], packed[rows[entry]], first_bin, bins[n_classes + extra]
                    )
        n_occurring = 0
        for label in range(n_classes):
            occurring[n_occurring] = label
            n_occurring += totals[node, label] > 0
        for at in range(n_bins):
            seen[at] = 0
        for position in range(n_occurring):
            counts = bins[occurring[position]]
            for at in range(n_bins):
                seen[at] |= counts[at] > 0
        for slot in range(len(columns)):
            origin, n_values, first_bundle = signed(first_bin[slot]) + 1, 0, n_bundles
            for at in range(origin, signed(first_bin[slot + 1])):
                values[n_values] = at
                n_values += signed(seen[at])
            if n_values < 2 or not wanted[node, columns[slot]]:
                continue
            for value in range(n_values):
                at, before = values[value], n_bundles
                for position in range(n_occurring):
                    bundle, weight = unsigned(n_bundles), bins[occurring[position], at]
                    listed[bundle] = n_bundles << 1 | (n_bundles == before)
                    bundle_classes[bundle], bundle_weights[bundle] = occurring[position], weight
                    bundle_codes[bundle] = signed(at) - origin
                    n_bundles += weight > 0
                for extra in range(len(extras)):
                    for other in range(before, n_bundles):
                        bundle_extras[extra, other] = bins[n_classes + extra, at] if other == before else 0.0
            n_segments = _add_segment(segments, n_segments, node, columns[slot], 0, first_bundle, n_bundles)
        for position in range(n_occurring + len(extras)):
            counts = bins[
                signed(occurring[position]) if position < n_occurring else n_classes + position - n_occurring
            ]
            for at in range(n_bins):
                counts[at] = 0.0
    return n_segments
