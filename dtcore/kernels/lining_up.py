"""Put the values of categorical columns in line, so that they can be cut as numbers are."""

from typing import NamedTuple

import numpy as np

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.layouts import COLUMN, LIST, NODE, START, STOP, BestSplits, SortedLists
from dtcore.kernels.packing import entry_of, pending, starts_value
from dtcore.kernels.weights import weight_of

STEPS_PER_UNIT = 2.0**33
"""Keys are rounded to about 1e-10, so that the order in which a sum was added up breaks no tie."""


class Lines(NamedTuple):
    """The values of some segments, by rising code. An ordered column's segment has none."""

    first: Ints
    """[segment + 1]"""
    codes: Ints
    """[value]"""
    places: Ints
    """[value]: where it stands in its segment's line."""


@step
def _sort(keys: Floats, order: Ints) -> None:
    """Sort the positions in `order` by their keys, and then by themselves (Shell's method)."""
    gap = 1
    while 9 * gap < len(order):
        gap = 3 * gap + 1
    while gap:
        for at in range(gap, len(order)):
            own, place = order[at], at
            while place >= gap:
                other = order[unsigned(place - gap)]
                if keys[other] < keys[own] or (keys[other] == keys[own] and other < own):
                    break
                order[unsigned(place)], place = other, place - gap
            order[unsigned(place)] = own
        gap //= 3


@kernel
def line_up(
    segments: Ints,
    lists: SortedLists,
    ordered: Bools,
    codes: Ints,
    direction: Floats,
    keys: Floats,
    scratch: Ints,
    lines: Lines,
    new_items: Ints,
) -> None:
    """Copy the segments to `new_items`, and point them there. A categorical one's values go in order of their keys.

    A key is the mean over a value's rows of their statistics times `direction[node, statistic]`.
    """
    n_labels, n_values, n_copied, starts, order = (
        direction.shape[1] - len(lists.terms),
        0,
        0,
        scratch[0],
        scratch[1],
    )
    for segment in range(len(lines.first) - 1):
        column, toward = segments[COLUMN, segment], direction[segments[NODE, segment]]
        items = lists.items[segments[LIST, segment], segments[START, segment] : segments[STOP, segment]]
        segments[LIST, segment], segments[START, segment], segments[STOP, segment] = (
            0,
            n_copied,
            n_copied + len(items),
        )
        lines.first[segment], copied, size, total, weight = n_values, new_items[n_copied:], 0, 0.0, 0.0
        n_copied += len(items)
        if ordered[column]:
            for at in range(len(items)):
                copied[at] = items[at]
            continue
        for at in range(len(items)):
            entry, is_new = entry_of(items[at]), starts_value(items[at])
            own, stays = weight_of(entry, lists.weights), np.float64(1 - signed(is_new))
            starts[unsigned(size)] = at
            size, weight, total = (
                size + signed(is_new),
                weight * stays + own,
                total * stays + own * toward[lists.labels[entry]],
            )
            for term in range(len(lists.terms)):
                total += lists.terms[term, entry] * toward[n_labels + term]
            keys[unsigned(size - 1)] = np.rint(total / weight * STEPS_PER_UNIT)
        starts[size] = len(items)
        for value in range(size):
            source, order[value] = signed(lists.sources[entry_of(items[starts[value]])]), value
            lines.codes[n_values + value] = source if lists.is_histogram else codes[column, source]
        _sort(keys, order[:size])
        at = 0
        for place in range(size):
            value = order[place]
            lines.places[n_values + value] = place
            for item in range(starts[value], starts[value + 1]):
                copied[unsigned(at)], at = items[item], at + 1
        n_values += size
    lines.first[-1] = n_values


@kernel
def list_groups(segments: Ints, lines: Lines, codes: Ints, rows: Ints, best: BestSplits) -> None:
    """Turn each line's cut in `best` into its values' branches."""
    for segment in range(len(lines.first) - 1):
        node, column = segments[NODE, segment], segments[COLUMN, segment]
        first, stop = lines.first[segment], lines.first[segment + 1]
        if first == stop or not best.n_values[node, column]:
            continue
        origin, last_place = best.first[node, column], 0
        last = (
            best.codes[origin]
            if best.codes[origin] >= 0
            else codes[column, rows[pending(best.codes[origin])]]
        )
        for value in range(first, stop):
            last_place = lines.places[value] if lines.codes[value] == last else last_place
        for value in range(first, stop):
            best.codes[origin + value - first] = lines.codes[value]
            best.branches[origin + value - first] = lines.places[value] > last_place
        best.n_values[node, column] = stop - first
