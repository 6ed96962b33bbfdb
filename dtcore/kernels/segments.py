"""Lay out each node's rows in order of each column's values.

A segment is the stretch of a sorted list that holds one node's known values of one column. Its items point to
entries: rows or, for a column with few values, bundles of the rows that share a value and a class.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Bytes, Floats, Ints
from dtcore.kernels.jit import kernel, step

NODE, COLUMN, LIST, START, STOP = range(5)
"""The rows of `segments[field, segment]`."""

SMALL_NODE = 256
"""Below this many rows, marking the values that occur is quicker than looking at every value."""

Array = NDArray[Any]


@step
def code_of(item: int, rows: Array, codes: Ints, column: int) -> int:
    """The rank or category of an item's value. Without `codes`, the entries are bundles and `rows` holds it."""
    row = rows[item >> 1]
    return np.int64(codes[column, row]) if len(codes) else np.int64(row)  # type: ignore[return-value]


@step
def _add_segment(segments: Ints, at: int, node: int, column: int, which: int, start: int, stop: int) -> int:
    segments[NODE, at], segments[COLUMN, at], segments[LIST, at] = node, column, which
    segments[START, at], segments[STOP, at] = start, stop
    return at + 1


@kernel
def weigh_nodes(
    starts: Ints, rows: Array, classes: Array, weights: Floats, extras: Floats, present: Bytes,
    totals: Floats, missing: Floats,
) -> None:  # fmt: skip
    """Add each node's rows to `totals[node, class]`, and those that lack a column to `missing[node, statistic, slot]`.

    `present[row, slot]` is 1 or 0. `weights` is empty where all are 1, and `extras[statistic, entry]` are weighted.
    """
    n_classes = totals.shape[1]
    for node in range(len(totals)):
        for entry in range(starts[node], starts[node + 1]):
            weight = weights[entry] if len(weights) else 1.0
            totals[node, classes[entry]] += weight
            has, lacking = present[rows[entry]], missing[node, classes[entry]]
            for slot in range(len(has)):
                lacking[slot] += 0.0 if has[slot] else weight
            for extra in range(len(extras)):
                amount, lacking = extras[extra, entry], missing[node, n_classes + extra]
                for slot in range(len(has)):
                    lacking[slot] += 0.0 if has[slot] else amount


@kernel
def list_segments(
    first_node: int, stop_node: int, first_list: int, stop_list: int, columns: Ints, starts: Ints, items: Array,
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


@kernel
def bundle_rows(
    first_node: int, stop_node: int, first_slot: int, columns: Ints, first_bin: Array, packed: Bytes,
    starts: Ints, rows: Array, classes: Array, weights: Floats, extras: Floats, totals: Floats, wanted: Bools,
    bins: Floats, seen: Bytes, scratch: Array,
    items: Array, bundle_codes: Array, bundle_classes: Array, bundle_weights: Floats, bundle_extras: Floats,
    segments: Ints,
) -> int:  # fmt: skip
    """Count these nodes' rows by value and class, and list the counts in order. Returns the number of segments.

    Slots of `packed` from `first_slot` hold `columns`. `bins[statistic, bin]` and `seen[bin]` start and end as 0.
    """
    n_classes, n_slots = totals.shape[1], len(columns)
    occurring, values = scratch[:n_classes], scratch[n_classes:]
    n_segments = n_bundles = 0
    for node in range(first_node, stop_node):
        start, stop = starts[node], starts[node + 1]
        for entry in range(start, stop):
            cells, counts = packed[rows[entry], first_slot:], bins[classes[entry]]
            weight = weights[entry] if len(weights) else 1.0
            for slot in range(n_slots):
                counts[first_bin[slot] + cells[slot]] += weight
            for extra in range(len(extras)):
                amount, counts = extras[extra, entry], bins[n_classes + extra]
                for slot in range(n_slots):
                    counts[first_bin[slot] + cells[slot]] += amount
            if stop - start < SMALL_NODE:
                for slot in range(n_slots):
                    seen[first_bin[slot] + cells[slot]] = 1
        n_occurring = 0
        for label in range(n_classes):
            occurring[n_occurring] = label
            n_occurring += totals[node, label] > 0
        for slot in range(n_slots):
            origin, marks = np.int64(first_bin[slot]), seen[first_bin[slot] : first_bin[slot + 1]]
            n_seen = 0
            for value in range(len(marks)):
                values[n_seen] = value
                n_seen += np.int64(marks[value]) | (stop - start >= SMALL_NODE)
                marks[value] = 0
            first_bundle, n_values = n_bundles, 0
            for at in range(n_seen):
                value, before = np.int64(values[at]), n_bundles
                for extra in range(len(extras)):
                    bundle_extras[extra, n_bundles] = bins[n_classes + extra, origin + value]
                    bundle_extras[extra, n_bundles + 1 : n_bundles + n_occurring] = 0.0
                    bins[n_classes + extra, origin + value] = 0.0
                for position in range(n_occurring):
                    label = occurring[position]
                    weight = bins[label, origin + value]
                    bins[label, origin + value] = 0.0
                    items[0, n_bundles] = n_bundles << 1 | (n_bundles == before)
                    bundle_codes[n_bundles], bundle_classes[n_bundles] = max(value - 1, 0), label
                    bundle_weights[n_bundles] = weight
                    n_bundles += (weight > 0) & (value > 0)
                n_values += n_bundles > before
            if n_values > 1 and wanted[node, columns[slot]]:
                n_segments = _add_segment(
                    segments, n_segments, node, columns[slot], 0, first_bundle, n_bundles
                )
            else:
                n_bundles = first_bundle
    return n_segments
