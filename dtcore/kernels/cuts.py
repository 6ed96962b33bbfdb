"""Find and tabulate the cuts of ordered columns.

A segment is first squeezed into runs of one label, so that the work on each row does not grow with the number
of labels. Sums and differences of weights are exact (see `weights`).
"""

from typing import NamedTuple

import numpy as np

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.layouts import (
    COLUMN,
    FIRST_CUT,
    FIRST_RUN,
    LIST,
    N_ALLOWED,
    NODE,
    SPAN,
    START,
    STOP,
    Runs,
    SortedLists,
    Tally,
)
from dtcore.kernels.packing import ends_in_cut, entry_of, items_upto, pack_end, pack_item, starts_value
from dtcore.kernels.weights import weight_of

PADDING = 16
"""Loops run on to a multiple of this, so that a short segment needs no slow remainder."""

LOOK_BEHIND = 3
"""Unused places before the first key, so that each key can look back without a test."""


class RunScratch(NamedTuple):
    """Each array has room for the longest segment, and twice PADDING."""

    keys: Ints
    """uint32: items that hold their entry's label in place of the entry."""
    marks: Ints
    """uint8: run ends that hold 1 in place of their number of items, or 0 where no run ends."""
    running: Floats
    """Empty if there are no weights and no sums."""


@step
def _allowed_cuts(items: Ints, weights: Floats, least: float) -> tuple[int, int]:
    """The first and last positions that start a new value and leave `least` weight on each side."""
    first, weight = 1, weight_of(entry_of(items[0]), weights)
    while first < len(items) and weight < least:
        weight += weight_of(entry_of(items[first]), weights)
        first += 1
    while first < len(items) and not starts_value(items[unsigned(first)]):
        first += 1
    last, weight = len(items) - 1, weight_of(entry_of(items[-1]), weights)
    while last >= first and weight < least:
        last -= 1
        weight += weight_of(entry_of(items[last]), weights)
    while last >= first and not starts_value(items[unsigned(last)]):
        last -= 1
    return first, last


@step
def _mark_ends(keys: Ints, size: int, first: np.int32, last: np.int32, marks: Ints) -> int:
    """Mark each position before which a run ends. Returns the number of allowed cuts.

    A cut is a class boundary unless the values on both sides are of one label. Looking two entries each way,
    and listing the cut if that does not settle it, lets the compiler work on many positions at once.
    """
    n_allowed, plain_end, cut_end = unsigned(0), pack_end(1, 0), pack_end(1, 1)
    for at in range((size + PADDING - 1) // PADDING * PADDING):
        near, before, own = keys[at + LOOK_BEHIND - 2], keys[at + LOOK_BEHIND - 1], keys[at + LOOK_BEHIND]
        after, beyond = keys[at + LOOK_BEHIND + 1], keys[at + LOOK_BEHIND + 2]
        is_cut = (starts_value(own) != 0) & (first <= np.int32(at)) & (np.int32(at) <= last)
        changes = entry_of(own) != entry_of(before)
        differs_below = (entry_of(before) != entry_of(near)) | (starts_value(near) == 0)
        differs_above = (entry_of(after) != entry_of(own)) | (starts_value(beyond) == 0)
        is_mixed = ((starts_value(before) == 0) & differs_below) | (
            (starts_value(after) == 0) & differs_above
        )
        marks[at] = cut_end if is_cut & (changes | is_mixed) else plain_end if changes else 0
        n_allowed = unsigned(n_allowed + is_cut)
    marks[first] = marks[last] = cut_end
    marks[size] = plain_end
    return n_allowed


@step
def _runs_to_boundaries(
    items: Ints,
    labels: Ints,
    first: int,
    last: int,
    scratch: RunScratch,
    ends: Ints,
    run_labels: Ints,
    upto: Floats,
) -> tuple[int, int, int]:
    """Returns the numbers of runs, listed cuts and allowed cuts. `upto` gets the number of entries so far."""
    keys, marks = scratch.keys, scratch.marks
    for at in range(len(items)):
        keys[at + LOOK_BEHIND] = pack_item(
            signed(labels[entry_of(items[at])]), signed(starts_value(items[at]))
        )
    keys[len(items) + LOOK_BEHIND] = pack_item(0, 1)
    n_allowed, n_runs, n_listed = _mark_ends(keys, len(items), np.int32(first), np.int32(last), marks), 0, 0
    for at in range(1, len(items) + 1):
        mark = signed(marks[at])
        ends[unsigned(n_runs)] = pack_end(at, ends_in_cut(mark))
        n_runs += items_upto(mark)
    for run in range(n_runs):
        end = signed(ends[run])
        run_labels[run], upto[run] = entry_of(keys[items_upto(end) + LOOK_BEHIND - 1]), items_upto(end)
        n_listed += ends_in_cut(end)
    return n_runs, n_listed, signed(n_allowed)


@step
def _runs_to_every_cut(
    items: Ints,
    labels: Ints,
    weights: Floats,
    first: int,
    last: int,
    ends: Ints,
    run_labels: Ints,
    upto: Floats,
) -> tuple[int, int]:
    """Returns the numbers of runs and of cuts."""
    n_runs = n_cuts = 0
    label, total = labels[entry_of(items[0])], weight_of(entry_of(items[0]), weights)
    for at in range(1, len(items)):
        entry, run = entry_of(items[at]), unsigned(n_runs)
        is_cut = signed(starts_value(items[at])) & (first <= at) & (at <= last)
        ends[run], run_labels[run], upto[run] = pack_end(at, is_cut), label, total
        n_runs += is_cut | (labels[entry] != label)
        n_cuts += is_cut
        label, total = labels[entry], total + weight_of(entry, weights)
    ends[n_runs], run_labels[n_runs], upto[n_runs] = pack_end(len(items), 0), label, total
    return n_runs + 1, n_cuts


@kernel
def find_runs(
    segments: Ints,
    lists: SortedLists,
    tally: Tally,
    least: Floats,
    may_skip: Bools,
    runs: Runs,
    scratch: RunScratch,
) -> None:
    """Squeeze each segment into runs. Each side of a cut must weigh `least[node, column]`.

    Where `may_skip[node, column]`, a cut with one and the same label on both sides is counted but not listed.
    """
    labels, weights, extents, upto, running = (
        lists.labels,
        lists.weights,
        runs.extents,
        runs.upto,
        scratch.running,
    )
    n_runs = n_cuts = 0
    for segment in range(extents.shape[1] - 1):
        node, column = segments[NODE, segment], segments[COLUMN, segment]
        items = lists.items[segments[LIST, segment], segments[START, segment] : segments[STOP, segment]]
        extents[FIRST_RUN, segment], extents[FIRST_CUT, segment] = n_runs, n_cuts
        extents[N_ALLOWED, segment] = 0
        for label in range(tally.totals.shape[1]):
            lacking = tally.missing[node, label, tally.slots[column]]
            runs.known[segment, label] = tally.totals[node, label] - lacking
        first, last = 1, len(items) - 1
        if least[node, column] > 0 or not lists.is_histogram:  # a histogram has a cut, and lists them all
            first, last = _allowed_cuts(items, weights, least[node, column])
        if first > last:
            continue
        own_ends, own_labels, own_upto = runs.ends[n_runs:], runs.labels[n_runs:], upto[0, n_runs:]
        if may_skip[node, column]:
            n_own, n_listed, n_allowed = _runs_to_boundaries(
                items, labels, first, last, scratch, own_ends, own_labels, own_upto
            )
        else:
            n_own, n_listed = _runs_to_every_cut(
                items, labels, weights, first, last, own_ends, own_labels, own_upto
            )
            n_allowed = n_listed
        n_cuts, extents[N_ALLOWED, segment] = n_cuts + n_listed, n_allowed
        for statistic in range(0 if len(weights) and may_skip[node, column] else 1, len(upto)):
            amounts = lists.terms[statistic - 1] if statistic else weights
            sums, total = upto[statistic, n_runs:], 0.0
            for at in range(len(items)):
                total += amounts[entry_of(items[at])]
                running[at + 1] = total
            for run in range(n_own):
                sums[run] = running[items_upto(own_ends[run])]
        n_runs += n_own
    extents[FIRST_RUN, -1], extents[FIRST_CUT, -1] = n_runs, n_cuts


@kernel
def tabulate_cuts(runs: Runs, first_cut: int, place: Ints, carried: Floats, tables: Floats) -> None:
    """Fill `tables[side, statistic, cut]` with the cuts from `first_cut` on.

    `place` (segment, run) and `carried[label]` start as 0, and let the next call go on where this one stops.
    """
    extents, ends, run_labels, upto, known = runs
    n_labels, width = known.shape[1], tables.shape[2]
    left, right, weight_upto = tables[0], tables[1], upto[0]
    for label in range(n_labels):
        for cut in range(width):
            left[label, cut] = 0.0
    segment, run, cut = place[0], place[1], 0
    while cut < width:
        while extents[FIRST_CUT, segment + 1] <= first_cut + cut:
            segment += 1
        start, stop = cut, min(width, extents[FIRST_CUT, segment + 1] - first_cut)
        resumed = extents[FIRST_CUT, segment] < first_cut
        run = first_run = run if resumed else extents[FIRST_RUN, segment]
        before = weight_upto[run - 1] if resumed else 0.0
        while cut < stop:
            at = unsigned(run)
            left[run_labels[at], unsigned(cut)] += weight_upto[at] - before
            before = weight_upto[at]
            cut += ends_in_cut(ends[at])
            run += 1
        for label in range(n_labels):
            whole = known[segment, label]
            lefts, rights = left[label, start:stop], right[label, start:stop]
            total = carried[label] if resumed else 0.0
            for at in range(len(lefts)):
                total += lefts[at]
                lefts[at], rights[at] = total, whole - total
            carried[label] = total
        for term in range(len(upto) - 1):
            sums, whole = upto[1 + term, first_run:run], upto[1 + term, extents[FIRST_RUN, segment + 1] - 1]
            lefts, rights, at = left[n_labels + term, start:], right[n_labels + term, start:], 0
            for passed in range(len(sums)):
                lefts[at], rights[at] = sums[passed], whole - sums[passed]
                at += ends_in_cut(ends[first_run + passed])
    place[0], place[1] = segment, run


@kernel
def end_cuts(segments: Ints, runs: Runs, ends: Ints) -> None:
    """Fill `ends[cut, side]` with how many items of its segment lie on that side or an earlier one."""
    for segment in range(runs.extents.shape[1] - 1):
        cut, n_items = runs.extents[FIRST_CUT, segment], segments[STOP, segment] - segments[START, segment]
        for end in runs.ends[runs.extents[FIRST_RUN, segment] : runs.extents[FIRST_RUN, segment + 1]]:
            if ends_in_cut(end):
                ends[cut, 0], ends[cut, 1] = items_upto(end), n_items
                cut += 1


@kernel
def rank_cuts(segments: Ints, lists: SortedLists, runs: Runs, codes: Ints, ranks: Ints) -> None:
    """Fill `ranks[side, cut]` with the ranks of the values just below and above every listed cut."""
    for segment in range(runs.extents.shape[1] - 1):
        items, cut = (
            lists.items[segments[LIST, segment], segments[START, segment] :],
            runs.extents[FIRST_CUT, segment],
        )
        for run in range(runs.extents[FIRST_RUN, segment], runs.extents[FIRST_RUN, segment + 1]):
            if ends_in_cut(runs.ends[run]):
                for side in range(2):
                    source = signed(
                        lists.sources[entry_of(items[signed(items_upto(runs.ends[run])) - 1 + side])]
                    )
                    ranks[side, cut] = (
                        source if lists.is_histogram else codes[segments[COLUMN, segment], source]
                    )
                ranks[0, cut] += segments[SPAN, segment] - 1
                cut += 1
