"""Find and tabulate the cuts of ordered columns.

A segment is first squeezed into runs of one class, so that the work on each row does not grow with the number
of classes. A run's end is its last position plus 1, times 2, plus 1 if a cut to be scored follows it.
Weights are multiples of a common unit (see `partition.on_grid`), so their sums and differences are exact.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints
from dtcore.kernels.jit import kernel, step
from dtcore.kernels.segments import COLUMN, LIST, NODE, START, STOP, code_of

Array = NDArray[Any]

FIRST_RUN, FIRST_CUT, N_ALLOWED = range(3)
"""The rows of `extents[field, segment + 1]`."""


@step
def _weight(item: int, weights: Floats) -> float:
    return weights[item >> 1] if len(weights) else 1.0  # type: ignore[no-any-return]


@step
def _allowed_cuts(items: Array, weights: Floats, least: float) -> tuple[int, int]:
    """The first and last positions that start a new value and leave `least` weight on each side."""
    first, weight = 1, _weight(items[0], weights)
    while first < len(items) and weight < least:
        weight += _weight(items[first], weights)
        first += 1
    while first < len(items) and not items[first] & 1:
        first += 1
    last, weight = len(items) - 1, _weight(items[-1], weights)
    while last >= first and weight < least:
        last -= 1
        weight += _weight(items[last], weights)
    while last >= first and not items[last] & 1:
        last -= 1
    return first, last


@kernel
def find_runs(
    segments: Ints, lists: Array, classes: Array, weights: Floats, extras: Floats, least: Floats, may_skip: Bools,
    extents: Ints, ends: Array, run_classes: Array, upto: Floats, running: Floats,
) -> None:  # fmt: skip
    """Squeeze each segment into runs. `upto[0, run]` is the weight up to its end; later rows sum the extras.

    Where `may_skip[node, column]`, a cut with one and the same class on both sides is counted but not listed.
    """
    n_runs = n_cuts = 0
    weight_upto = upto[0]
    for segment in range(extents.shape[1] - 1):
        node, column = segments[NODE, segment], segments[COLUMN, segment]
        items = lists[segments[LIST, segment], segments[START, segment] : segments[STOP, segment]]
        first_run = extents[FIRST_RUN, segment] = n_runs
        extents[FIRST_CUT, segment], extents[N_ALLOWED, segment] = n_cuts, 0
        first, last = _allowed_cuts(items, weights, least[node, column])
        if first > last:
            continue
        n_allowed, total = 0, 0.0
        for part in range(3):  # before the first allowed cut, up to the last, and after it
            start = 0 if part == 0 else first if part == 1 else last
            stop = first if part == 0 else last if part == 1 else len(items)
            if start == stop:
                continue
            inside = np.int64(part == 1)
            every = inside & (not may_skip[node, column])
            listed, value_start, value_total, value_run = every, start, total, -1
            previous = classes[items[start] >> 1]
            total += _weight(items[start], weights)
            for at in range(start + 1, stop):
                item = items[np.uint32(at)]
                label, is_cut = classes[item >> 1], np.int64(item) & inside
                changes = np.int64(label != previous)
                if changes & inside & ~(is_cut | listed):
                    # One value has several classes, so the cuts on both of its sides are boundaries.
                    listed = 1
                    if value_run == n_runs:
                        ends[n_runs], run_classes[n_runs] = value_start << 1 | 1, previous
                        weight_upto[n_runs] = value_total
                        n_runs += 1
                run = np.uint32(n_runs)
                ends[run], run_classes[run], weight_upto[run] = at << 1 | is_cut, previous, total
                value_start = at if is_cut else value_start
                value_total = total if is_cut else value_total
                value_run = n_runs if is_cut else value_run
                n_runs += changes | (is_cut & listed)
                listed = every | (listed & ~is_cut)
                n_allowed += is_cut
                previous = label
                total += _weight(item, weights)
            ends[n_runs], run_classes[n_runs], weight_upto[n_runs] = stop << 1 | (part < 2), previous, total
            n_runs += 1
            n_allowed += part < 2
        extents[N_ALLOWED, segment] = n_allowed
        own_ends = ends[first_run:n_runs]
        for run in range(len(own_ends)):
            n_cuts += np.int64(own_ends[run]) & 1
        for extra in range(len(extras)):
            amounts, sums, total = extras[extra], upto[1 + extra, first_run:], 0.0
            for at in range(len(items)):
                total += amounts[items[at] >> 1]
                running[at + 1] = total
            for run in range(len(own_ends)):
                sums[run] = running[own_ends[run] >> 1]
    extents[FIRST_RUN, -1], extents[FIRST_CUT, -1] = n_runs, n_cuts


@kernel
def tabulate_cuts(
    segments: Ints, extents: Ints, ends: Array, run_classes: Array, upto: Floats, totals: Floats, missing: Floats,
    missing_slot: Ints, first_cut: int, place: Ints, carried: Floats, tables: Floats,
) -> None:  # fmt: skip
    """Fill `tables[side, statistic, cut]` with the cuts from `first_cut` on.

    `place` (segment, run) and `carried[class]` start as 0, and let the next call go on where this one stops.
    """
    n_classes, width = totals.shape[1], tables.shape[2]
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
            at = np.uint32(run)
            left[run_classes[at], np.uint32(cut)] += weight_upto[at] - before
            before = weight_upto[at]
            cut += np.int64(ends[at]) & 1
            run += 1
        node, slot = segments[NODE, segment], missing_slot[segments[COLUMN, segment]]
        for label in range(n_classes):
            known = totals[node, label] - missing[node, label, slot]
            lefts, rights = left[label, start:stop], right[label, start:stop]
            total = carried[label] if resumed else 0.0
            for at in range(len(lefts)):
                total += lefts[at]
                lefts[at], rights[at] = total, known - total
            carried[label] = total
        for extra in range(len(upto) - 1):
            sums, known = upto[1 + extra, first_run:run], upto[1 + extra, extents[FIRST_RUN, segment + 1] - 1]
            lefts, rights, at = left[n_classes + extra, start:], right[n_classes + extra, start:], 0
            for step_ in range(len(sums)):
                lefts[at], rights[at] = sums[step_], known - sums[step_]
                at += np.int64(ends[first_run + step_]) & 1
    place[0], place[1] = segment, run


@kernel
def record_cuts(
    segments: Ints, extents: Ints, ends: Array, run_classes: Array, upto: Floats, totals: Floats, missing: Floats,
    missing_slot: Ints, lists: Array, weights: Floats, rows: Array, codes: Ints, scores: Floats,
    chosen: Ints, chosen_score: Floats, margin: Floats, in_doubt: Bools,
    score: Floats, first: Ints, n_values: Ints, n_branches: Ints, value_codes: Ints, statistics: Floats,
) -> int:  # fmt: skip
    """Write each segment's chosen cut into the offers, unless a skipped cut could have changed the choice.

    Returns the number of segments marked `in_doubt[node, column]`, or -1 if a cut is not its segment's.
    """
    n_classes, n_in_doubt = totals.shape[1], 0
    for segment in range(len(chosen)):
        cut, first_cut = chosen[segment], extents[FIRST_CUT, segment]
        if cut < 0:
            continue
        if not first_cut <= cut < extents[FIRST_CUT, segment + 1]:
            return -1
        n_listed = extents[FIRST_CUT, segment + 1] - first_cut
        needs_proof = margin[segment] > 0 and cut > first_cut and extents[N_ALLOWED, segment] > n_listed
        if not (needs_proof or chosen_score[segment] > -np.inf):
            continue
        node, column = segments[NODE, segment], segments[COLUMN, segment]
        items = lists[segments[LIST, segment], segments[START, segment] : segments[STOP, segment]]
        at = first[node, column]
        left, right = statistics[at], statistics[at + 1]
        for label in range(n_classes):
            left[label] = 0.0
        run, passed, before, at_lower_cut = extents[FIRST_RUN, segment], first_cut, 0.0, 0.0
        while True:
            left[run_classes[run]] += upto[0, run] - before
            before = upto[0, run]
            passed += np.int64(ends[run]) & 1
            if passed > cut:
                break
            at_lower_cut = before if ends[run] & 1 else at_lower_cut
            run += 1
        position = np.int64(ends[run]) >> 1
        if needs_proof:
            # The score is convex between listed cuts, so the nearest skipped one lies under their chord.
            lower, last_step = position - 1, _weight(items[position - 1], weights)
            while not items[lower] & 1:
                lower -= 1
                last_step += _weight(items[lower], weights)
            lead = (scores[cut] - scores[cut - 1]) * last_step / (before - at_lower_cut)
            for other in range(first_cut, cut):
                lead = min(lead, scores[cut] - scores[other])
            if not margin[segment] < lead or scores[cut - 1] == -np.inf:
                in_doubt[node, column] = True
                n_in_doubt += 1
                continue
        if chosen_score[segment] > -np.inf and scores[cut] > -np.inf:
            for label in range(n_classes):
                right[label] = totals[node, label] - missing[node, label, missing_slot[column]] - left[label]
            for extra in range(len(upto) - 1):
                left[n_classes + extra] = upto[1 + extra, run]
                right[n_classes + extra] = (
                    upto[1 + extra, extents[FIRST_RUN, segment + 1] - 1] - upto[1 + extra, run]
                )
            value_codes[at] = code_of(items[position - 1], rows, codes, column)
            value_codes[at + 1] = code_of(items[position], rows, codes, column)
            score[node, column], n_values[node, column], n_branches[node, column] = (
                chosen_score[segment],
                2,
                2,
            )
    return n_in_doubt
