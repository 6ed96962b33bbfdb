"""Add up a batch's entries, and find each node's stretch of each sorted list."""

import numpy as np

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.layouts import COLUMN, LIST, NODE, SPAN, START, STOP, Entries, Tally
from dtcore.kernels.packing import FLAGS_PER_WORD, entry_of, lowest_flag, pack_item, starts_value
from dtcore.kernels.weights import weight_of

TALLY_BLOCK = 1024
"""Entries among which those that lack a value are first picked out, in a loop with no jump to guess."""


@step
def add_segment(segments: Ints, at: int, node: int, column: int, which: int, start: int, stop: int) -> int:
    segments[NODE, at], segments[COLUMN, at], segments[LIST, at] = node, column, which
    segments[START, at], segments[STOP, at], segments[SPAN, at] = start, stop, 1
    return at + 1


@kernel
def tally_nodes(
    entries: Entries, adds_totals: bool, absent: Ints, incomplete: Ints, scratch: Ints, tally: Tally
) -> None:
    """Fill the tally, which starts as 0, from its `terms`. `incomplete[slot]` is the column of each slot."""
    starts, rows, labels, weights = entries
    terms, n_labels = tally.terms, tally.totals.shape[1]
    for node in range(len(tally.totals) if adds_totals else 0):
        own = tally.totals[node]
        for entry in range(unsigned(starts[node]), unsigned(starts[node + 1])):
            own[labels[entry]] += weight_of(entry, weights)
    lacking, their_flags = scratch[0], scratch[1]
    for word in range(len(absent)):
        words, node = absent[word], 0
        for block in range(0, len(rows), TALLY_BLOCK):
            n_lacking = 0
            for entry in range(unsigned(block), unsigned(min(block + TALLY_BLOCK, len(rows)))):
                lacking[unsigned(n_lacking)], their_flags[unsigned(n_lacking)] = entry, words[rows[entry]]
                n_lacking += words[rows[entry]] != 0
            for at in range(n_lacking):
                entry, flags = lacking[at], signed(their_flags[at])
                while starts[node + 1] <= entry:
                    node += 1
                sums, weight = tally.missing[node], weight_of(entry, weights)
                while flags:
                    flag, flags = lowest_flag(flags)
                    slot = unsigned(FLAGS_PER_WORD * word + flag)
                    sums[labels[entry], slot] += weight
                    tally.missing_weight[node, unsigned(incomplete[slot])] += weight
                    for term in range(len(terms)):
                        sums[n_labels + term, slot] += terms[term, entry]


@kernel
def list_segments(
    nodes: tuple[int, int],
    lists: tuple[int, int],
    columns: Ints,
    starts: Ints,
    items: Ints,
    wanted: Bools,
    missing_weight: Floats,
    segments: Ints,
) -> int:
    """The wanted segments in a range of nodes and a range of lists, which hold `columns`. Returns their number."""
    n_segments = 0
    for which in range(lists[0], lists[1]):
        column = columns[which]
        for node in range(nodes[0], nodes[1]):
            if wanted[node, column]:
                start, stop = starts[node], starts[node + 1]
                if missing_weight[node, column] > 0:  # those rows come last, as one value
                    stop -= 1
                    while stop > start and not starts_value(items[which, stop]):
                        stop -= 1
                if stop - start > 1:
                    n_segments = add_segment(segments, n_segments, node, column, which, start, stop)
    return n_segments


@kernel
def join_near_equal(items: Ints, rows: Ints, codes: Ints, levels: Floats, gap: float) -> None:
    """Mark each item of a sorted list whose value is within the gap of the one before as no new value."""
    before = np.nan
    for at in range(len(items)):
        code = codes[rows[entry_of(items[at])]]
        value = levels[code] if code >= 0 else np.nan
        if before + gap >= value:
            items[at] = pack_item(entry_of(items[at]), 0)
        before = value


@kernel
def order_entries(
    nodes: Ints,
    columns: Ints,
    list_of: Ints,
    entries: Entries,
    items: Ints,
    codes: Ints,
    ordered: Ints,
    ordered_codes: Ints,
    places: Ints,
) -> None:
    """List the entries of each pair of node and column in order of their codes, with the missing ones last.

    A column that has no sorted list has few values, and is sorted by counting in the scratch `places[257]`.
    `ordered_codes` is empty if they are not wanted.
    """
    at = 0
    for pair in range(len(nodes)):
        start, stop = entries.starts[nodes[pair]], entries.starts[nodes[pair] + 1]
        values, which = codes[columns[pair]], list_of[columns[pair]]
        if which >= 0:
            for place in range(start, stop):
                ordered[at + place - start] = entry_of(items[which, place])
        else:
            for code in range(len(places)):
                places[code] = 0
            for entry in range(start, stop):
                places[values[entries.rows[entry]]] += 1  # -1, for missing, is the last place
            first = at
            for code in range(len(places)):
                first, places[code] = first + places[code], first
            for entry in range(start, stop):
                code = values[entries.rows[entry]]
                ordered[places[code]] = entry
                places[code] += 1
        for place in range(at, min(at + stop - start, len(ordered_codes))):
            ordered_codes[place] = values[entries.rows[ordered[place]]]
        at += stop - start


@kernel
def find_largest_parts(entries: Entries, trees: Ints, whole: Floats, largest: Floats) -> None:
    """[node]: the largest fraction of any one row that reaches it. `whole[tree, row]` is empty if all weigh 1."""
    for node in range(len(largest)):
        part = 0.0
        for entry in range(entries.starts[node], entries.starts[node + 1]):
            weight = whole[trees[node], entries.rows[entry]] if len(whole) else 1.0
            part = max(part, weight_of(entry, entries.weights) / weight)
            if part >= 1:
                break
        largest[node] = part
