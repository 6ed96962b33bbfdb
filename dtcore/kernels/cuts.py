"""Find and tabulate the cuts of ordered columns.

A segment is first squeezed into runs of one class, so that the work on each row does not grow with the number
of classes. A run's end is its last position plus 1, times 2, plus 1 if a cut to be scored follows it.
Weights are multiples of a common unit (see `weights.on_grid`), so their sums and differences are exact.
"""

import numpy as np

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.segments import COLUMN, LIST, NODE, START, STOP

FIRST_RUN, FIRST_CUT, N_ALLOWED = range(3)
"""The rows of `extents[field, segment + 1]`."""

PADDING = 16
"""Loops run on to a multiple of this, so that a short segment needs no slow remainder."""


@step
def weight_of(item: int, weights: Floats) -> float:
    return weights[item >> 1] if len(weights) else 1.0


@step
def _allowed_cuts(items: Ints, weights: Floats, least: float) -> tuple[int, int]:
    """The first and last positions that start a new value and leave `least` weight on each side."""
    first, weight = 1, weight_of(items[0], weights)
    while first < len(items) and weight < least:
        weight += weight_of(items[first], weights)
        first += 1
    while first < len(items) and not items[unsigned(first)] & 1:
        first += 1
    last, weight = len(items) - 1, weight_of(items[-1], weights)
    while last >= first and weight < least:
        last -= 1
        weight += weight_of(items[last], weights)
    while last >= first and not items[unsigned(last)] & 1:
        last -= 1
    return first, last


@step
def _mark_ends(keys: Ints, size: int, first: np.int32, last: np.int32, marks: Ints) -> int:
    """Set `marks[position]` to 2 where a run ends before it, and 3 if with a cut. Returns the allowed cuts.

    `keys[position + 3]` is an entry's class times 2, plus 1 if it starts a new value. A cut is a class boundary
    unless the values on both sides are of one class. Looking two entries each way, and listing the cut if that
    does not settle it, lets the compiler work on many positions at once.
    """
    n_allowed = unsigned(0)
    for at in range(size + PADDING - 1 & -PADDING):
        near, before, own, after, beyond = (
            keys[at + 1],
            keys[at + 2],
            keys[at + 3],
            keys[at + 4],
            keys[at + 5],
        )
        is_cut = (own & 1 != 0) & (first <= np.int32(at)) & (np.int32(at) <= last)
        changes = own ^ before > 1
        mixed_below = (before & 1 == 0) & ((before ^ near > 1) | (near & 1 == 0))
        mixed_above = (after & 1 == 0) & ((after ^ own > 1) | (beyond & 1 == 0))
        is_listed = is_cut & (changes | mixed_below | mixed_above)
        marks[at] = 3 if is_listed else 2 if changes else 0
        n_allowed = unsigned(n_allowed + is_cut)
    marks[first] = marks[last] = 3
    marks[size] = 2
    return n_allowed


@step
def _runs_to_boundaries(
    items: Ints, classes: Ints, first: int, last: int, keys: Ints, marks: Ints, ends: Ints, run_classes: Ints,
    upto: Floats,
) -> tuple[int, int, int]:  # fmt: skip
    """Returns the numbers of runs, listed cuts and allowed cuts. `upto` gets the number of entries so far."""
    for at in range(len(items)):
        keys[at + 3] = signed(classes[items[at] >> 1]) << 1 | signed(items[at]) & 1
    keys[len(items) + 3] = 1
    n_allowed, n_runs, n_listed = _mark_ends(keys, len(items), np.int32(first), np.int32(last), marks), 0, 0
    for at in range(1, len(items) + 1):
        mark = signed(marks[at])
        ends[unsigned(n_runs)] = at << 1 | mark & 1
        n_runs += mark >> 1
    for run in range(n_runs):
        end = signed(ends[run])
        run_classes[run], upto[run] = keys[(end >> 1) + 2] >> 1, end >> 1
        n_listed += end & 1
    return n_runs, n_listed, signed(n_allowed)


@step
def _runs_to_every_cut(
    items: Ints,
    classes: Ints,
    weights: Floats,
    first: int,
    last: int,
    ends: Ints,
    run_classes: Ints,
    upto: Floats,
) -> tuple[int, int]:
    """Returns the numbers of runs and of cuts."""
    n_runs = n_cuts = 0
    label, total = classes[items[0] >> 1], weight_of(items[0], weights)
    for at in range(1, len(items)):
        item, run = items[at], unsigned(n_runs)
        is_cut = signed(item) & (first <= at) & (at <= last)
        ends[run], run_classes[run], upto[run] = at << 1 | is_cut, label, total
        n_runs += is_cut | (classes[item >> 1] != label)
        n_cuts += is_cut
        label, total = classes[item >> 1], total + weight_of(item, weights)
    ends[n_runs], run_classes[n_runs], upto[n_runs] = len(items) << 1, label, total
    return n_runs + 1, n_cuts


@kernel
def find_runs(
    segments: Ints, lists: Ints, classes: Ints, weights: Floats, extras: Floats, least: Floats, may_skip: Bools,
    totals: Floats, missing: Floats, missing_slot: Ints,
    extents: Ints, ends: Ints, run_classes: Ints, upto: Floats, known: Floats, keys: Ints, marks: Ints, running: Floats,
) -> None:  # fmt: skip
    """Squeeze each segment into runs. `upto[0, run]` is the weight up to its end; later rows sum the extras.

    Where `may_skip[node, column]`, a cut with one and the same class on both sides is counted but not listed.
    `keys`, `marks` and `running` are scratch, with room for the longest segment and twice PADDING.
    """
    n_runs = n_cuts = 0
    for segment in range(extents.shape[1] - 1):
        node, column = segments[NODE, segment], segments[COLUMN, segment]
        items = lists[segments[LIST, segment], segments[START, segment] : segments[STOP, segment]]
        extents[FIRST_RUN, segment], extents[FIRST_CUT, segment], extents[N_ALLOWED, segment] = (
            n_runs,
            n_cuts,
            0,
        )
        for label in range(totals.shape[1]):
            known[segment, label] = totals[node, label] - missing[node, label, missing_slot[column]]
        first, last = _allowed_cuts(items, weights, least[node, column])
        if first > last:
            continue
        own_ends, own_classes, own_upto = ends[n_runs:], run_classes[n_runs:], upto[0, n_runs:]
        if may_skip[node, column]:
            n_own, n_listed, n_allowed = _runs_to_boundaries(
                items, classes, first, last, keys, marks, own_ends, own_classes, own_upto
            )
        else:
            n_own, n_listed = _runs_to_every_cut(
                items, classes, weights, first, last, own_ends, own_classes, own_upto
            )
            n_allowed = n_listed
        n_cuts, extents[N_ALLOWED, segment] = n_cuts + n_listed, n_allowed
        for statistic in range(0 if len(weights) and may_skip[node, column] else 1, len(upto)):
            amounts = extras[statistic - 1] if statistic else weights
            sums, total = upto[statistic, n_runs:], 0.0
            for at in range(len(items)):
                total += amounts[items[at] >> 1]
                running[at + 1] = total
            for run in range(n_own):
                sums[run] = running[own_ends[run] >> 1]
        n_runs += n_own
    extents[FIRST_RUN, -1], extents[FIRST_CUT, -1] = n_runs, n_cuts


@kernel
def tabulate_cuts(
    extents: Ints, ends: Ints, run_classes: Ints, upto: Floats, known: Floats,
    first_cut: int, place: Ints, carried: Floats, tables: Floats,
) -> None:  # fmt: skip
    """Fill `tables[side, statistic, cut]` with the cuts from `first_cut` on.

    `place` (segment, run) and `carried[class]` start as 0, and let the next call go on where this one stops.
    """
    n_classes, width = known.shape[1], tables.shape[2]
    left, right, weight_upto = tables[0], tables[1], upto[0]
    for label in range(n_classes):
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
            left[run_classes[at], unsigned(cut)] += weight_upto[at] - before
            before = weight_upto[at]
            cut += signed(ends[at]) & 1
            run += 1
        for label in range(n_classes):
            whole = known[segment, label]
            lefts, rights = left[label, start:stop], right[label, start:stop]
            total = carried[label] if resumed else 0.0
            for at in range(len(lefts)):
                total += lefts[at]
                lefts[at], rights[at] = total, whole - total
            carried[label] = total
        for extra in range(len(upto) - 1):
            sums, whole = upto[1 + extra, first_run:run], upto[1 + extra, extents[FIRST_RUN, segment + 1] - 1]
            lefts, rights, at = left[n_classes + extra, start:], right[n_classes + extra, start:], 0
            for passed in range(len(sums)):
                lefts[at], rights[at] = sums[passed], whole - sums[passed]
                at += signed(ends[first_run + passed]) & 1
    place[0], place[1] = segment, run
