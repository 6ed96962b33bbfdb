"""Send the rows of split nodes to their children, keeping every sorted list in order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Records
from dtcore.kernels.jit import kernel, step
from dtcore.kernels.records import MISSING
from dtcore.kernels.route import branch_of_each

Array = NDArray[Any]

SPLIT, SIZE, N_OWN = range(3)
"""The rows of `children[field, child]`: its parent's split, its entries, and those that are not shared out."""

TO_FIRST, TO_SECOND, SHARED, MOVE_BITS = 1, 2, 4, 3
"""A move is an entry's new place, or its number among its node's SHARED entries, and then these three bits.

Where at most two of a node's children are being gathered, the bits say which of them take the entry. Where
more are, TO_FIRST says that one does.
"""

BLOCK = 1024
"""Items that are dealt at a time, so that they stay in the fastest cache."""


@step
def on_grid(weight: float, limit: float) -> float:
    """Round to the finest unit in which any sum below twice `limit`, a power of two, is exact.

    Exact sums do not depend on the order of the rows, and a total less a part is never a stray 1e-17.
    """
    return max((weight + limit) - limit, limit * 2.0**-52)


@step
def grid_limit(total: float) -> float:
    """The power of two just above `total`."""
    return np.int64((np.float64(total).view(np.int64) >> 52) + 1 << 52).view(np.float64)


@kernel
def round_weights(weights: Floats, total: float) -> None:
    limit = grid_limit(total)
    for row in range(len(weights)):
        weights[row] = on_grid(weights[row], limit)


@kernel
def assign_branches(
    nodes: Ints, tests: Records, links: Records, surrogates: Records, groups: Ints,
    starts: Ints, rows: Array, codes: Ints, lookup: Ints, branches: Ints,
) -> None:  # fmt: skip
    """`branch_of_each` entry of these nodes."""
    for split in range(len(nodes)):
        start, stop = starts[nodes[split]], starts[nodes[split] + 1]
        branch_of_each(
            tests[split],
            links[split],
            surrogates,
            groups,
            codes,
            rows[start:stop],
            lookup,
            branches[start:stop],
        )


@kernel
def count_children(
    nodes: Ints, links: Records, first_branch: Ints, known: Floats, shares: Floats,
    starts: Ints, classes: Array, weights: Floats, branches: Ints, lost: Floats,
    children: Ints, counts: Floats, measures: Floats,
) -> int:  # fmt: skip
    """Fill `children`, `counts[child, class]` and `measures[(weight, errors), child]`, which start as 0.

    Returns a split that has rows with nowhere to go, or -1. Surrogates' decisions become plain branches.
    """
    n_classes = counts.shape[1]
    for split in range(len(nodes)):
        first_child, n_children = links[split]["first_child"], links[split]["n_children"]
        start, stop = starts[nodes[split]], starts[nodes[split] + 1]
        n_own, n_lost, total_share = children[N_OWN, first_child:], 0, 0.0
        for label in range(n_classes):
            lost[label] = 0.0
        for entry in range(np.uint32(start), np.uint32(stop)):
            branch = branches[entry]
            if branch < 0:
                weight = weights[entry] if len(weights) else 1.0
                if branch == MISSING:
                    lost[classes[entry]] += weight
                    n_lost += 1
                    continue
                branch = branches[entry] = MISSING - 1 - branch
                counts[first_child + branch, classes[entry]] += weight
            n_own[np.uint32(branch)] += 1
        for branch in range(n_children):
            child, at, weight, most = first_child + branch, first_branch[split] + branch, 0.0, 0.0
            for label in range(n_classes):
                counts[child, label] += known[at, label] if at < first_branch[split + 1] else 0.0
                counts[child, label] += shares[child] * lost[label]
                weight += counts[child, label]
                most = max(most, counts[child, label])
            measures[0, child], measures[1, child] = weight, weight - most
            children[SPLIT, child] = split
            children[SIZE, child] = n_own[branch] + (n_lost if shares[child] > 0 else 0)
            total_share += shares[child]
        if n_lost and total_share == 0:
            return split
    return -1


@kernel
def measure_targets(
    nodes: Ints, links: Records, shares: Floats, starts: Ints, rows: Array, weights: Floats, branches: Ints,
    y: Floats, child_weight: Floats, moments: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Fill `moments[child, (mean, variance)]`. Sums run from one of the child's own targets, then from its mean.

    So a huge offset costs no precision, and equal targets give a variance of exactly 0.
    """
    for split in range(len(nodes)):
        first_child, n_children = links[split]["first_child"], links[split]["n_children"]
        for power in range(2):
            for child in range(first_child, first_child + n_children):
                sums[child] = 0.0
                moments[child, 0] = moments[child, 0] if power else np.nan
            for entry in range(starts[nodes[split]], starts[nodes[split] + 1]):
                branch, target = branches[entry], y[rows[entry]]
                weight = weights[entry] if len(weights) else 1.0
                for child in range(
                    first_child + max(branch, 0), first_child + (branch + 1 if branch >= 0 else n_children)
                ):
                    part = weight if branch >= 0 else weight * shares[child]
                    if part > 0:
                        if moments[child, 0] != moments[child, 0]:
                            moments[child, 0] = target
                        distance = target - moments[child, 0]
                        sums[child] += part * distance * (distance if power else 1.0)
            for child in range(first_child, first_child + n_children):
                moments[child, power] = sums[child] / child_weight[child] + (
                    0.0 if power else moments[child, 0]
                )


@step
def _end_of_siblings(chosen: Ints, children: Ints, first: int) -> int:
    stop = first + 1
    while stop < len(chosen) and children[SPLIT, chosen[stop]] == children[SPLIT, chosen[first]]:
        stop += 1
    return stop


@kernel
def move_rows(
    chosen: Ints, children: Ints, nodes: Ints, links: Records, shares: Floats, child_weight: Floats,
    starts: Ints, rows: Array, classes: Array, weights: Floats, branches: Ints, cursors: Ints,
    moves: Ints, new_starts: Ints, new_rows: Array, new_classes: Array, new_weights: Floats,
) -> None:  # fmt: skip
    """Gather the entries of the chosen children: each one's own, then those shared out to it.

    The new arrays have a spare last place for the entries that are left behind. `cursors[2, branch]` is scratch.
    """
    new_starts[0] = stop_new = 0
    for new in range(len(chosen)):
        new_starts[new + 1] = new_starts[new] + children[SIZE, chosen[new]]
    cursor, bits = cursors[0], cursors[1]
    while stop_new < len(chosen):
        first_new, stop_new = stop_new, _end_of_siblings(chosen, children, stop_new)
        split, shared_move = children[SPLIT, chosen[first_new]], SHARED
        for branch in range(links[split]["n_children"]):
            cursor[branch], bits[branch] = len(new_rows) - 1, 0
        for new in range(first_new, stop_new):
            branch = chosen[new] - links[split]["first_child"]
            cursor[branch] = new_starts[new]
            bits[branch] = TO_SECOND if new == first_new + 1 and stop_new == first_new + 2 else TO_FIRST
            shared_move |= bits[branch] if shares[chosen[new]] > 0 else 0
        for entry in range(np.uint32(starts[nodes[split]]), np.uint32(starts[nodes[split] + 1])):
            weight = weights[entry] if len(weights) else 1.0
            if branches[entry] >= 0:
                own = np.uint32(branches[entry])
                at = np.uint32(cursor[own])
                moves[entry] = cursor[own] << MOVE_BITS | bits[own]
                cursor[own] += bits[own] != 0
                new_rows[at], new_classes[at] = rows[entry], classes[entry]
                if len(new_weights):
                    new_weights[at] = weight
                continue
            moves[entry] = shared_move
            for new in range(first_new, stop_new):
                child = chosen[new]
                if shares[child] > 0:
                    copy = new_starts[new] + children[N_OWN, child] + (shared_move >> MOVE_BITS)
                    new_rows[copy], new_classes[copy] = rows[entry], classes[entry]
                    if len(new_weights):
                        new_weights[copy] = on_grid(weight * shares[child], grid_limit(child_weight[child]))
            shared_move += 1 << MOVE_BITS


@step
def _deal_two_ways(
    items: Array, moves: Array, starts: Ints, first_copies: Ints, hands: Ints, dealt: Array
) -> None:
    """The common case, without a branch to mispredict. Each move is held with the number of its value above it."""
    first, second, value = hands[0, 1:], hands[1, 1:], 0
    hands[0, 0] = hands[1, 0] = -1
    first_at, second_at = starts[0], starts[1]
    for start in range(0, len(items), BLOCK):
        block, n_first, n_second = items[start : start + BLOCK], 0, 0
        for position in range(len(block)):
            item = np.int64(block[position])
            move = np.int64(moves[item >> 1])
            value += (item & 1) << 32
            first[n_first] = second[n_second] = value + move
            n_first += move & 1
            n_second += move >> 1 & 1
        for side in range(2):
            hand, size, at = hands[side], n_second if side else n_first, second_at if side else first_at
            own, first_copy = dealt[at:], first_copies[side]
            for position in range(size):
                move = hand[position + 1]
                entry = ((move & 0xFFFFFFFF) >> MOVE_BITS) + (first_copy if move & SHARED else 0)
                own[position] = entry << 1 | ((move ^ hand[position]) >> 32 != 0)
            hand[0] = hand[size]
        first_at, second_at = first_at + n_first, second_at + n_second


@step
def _deal_many_ways(
    items: Array, moves: Array, branches: Ints, takers: Ints, books: Ints, dealt: Array
) -> None:
    cursor, last_value, first_copies, value = books[0], books[1], books[2], 1
    for position in range(len(items)):
        item = np.int64(items[position])
        move = np.int64(moves[item >> 1])
        value += item & 1
        if not move & SHARED:
            branch = np.uint32(branches[item >> 1])
            at = cursor[branch]
            dealt[np.uint32(at)] = move >> MOVE_BITS << 1 | (last_value[branch] != value)
            cursor[branch], last_value[branch] = at + (move & TO_FIRST), value
            continue
        for taker in range(len(takers)):
            branch, at = np.uint32(takers[taker]), cursor[np.uint32(takers[taker])]
            if first_copies[taker] >= 0:
                dealt[np.uint32(at)] = first_copies[taker] + (move >> MOVE_BITS) << 1 | (
                    last_value[branch] != value
                )
                cursor[branch], last_value[branch] = at + 1, value


@kernel
def move_lists(
    first_list: int, stop_list: int, chosen: Ints, children: Ints, nodes: Ints, links: Records, starts: Ints,
    lists: Array, branches: Ints, moves: Ints, new_starts: Ints, new_lists: Array, books: Ints, hands: Ints,
) -> None:  # fmt: skip
    """Deal these sorted lists out to the chosen children, by the `moves` that `move_rows` made.

    `books[4, branch]` and `hands[2, BLOCK + 2]` are scratch.
    """
    stop_new = 0
    while stop_new < len(chosen):
        first_new, stop_new = stop_new, _end_of_siblings(chosen, children, stop_new)
        split, takers, first_copies = (
            children[SPLIT, chosen[first_new]],
            books[3, : stop_new - first_new],
            books[2],
        )
        for taker in range(len(takers)):
            child = chosen[first_new + taker]
            takers[taker], n_own = child - links[split]["first_child"], children[N_OWN, child]
            first_copies[taker] = (
                new_starts[first_new + taker] + n_own if children[SIZE, child] > n_own else -1
            )
        for which in range(first_list, stop_list):
            items, dealt = lists[which, starts[nodes[split]] : starts[nodes[split] + 1]], new_lists[which]
            if len(takers) <= 2:
                _deal_two_ways(items, moves, new_starts[first_new:], first_copies, hands, dealt)
                continue
            for branch in range(links[split]["n_children"]):
                books[0, branch], books[1, branch] = len(dealt) - 1, 0
            for taker in range(len(takers)):
                books[0, takers[taker]] = new_starts[first_new + taker]
            _deal_many_ways(items, moves, branches, takers, books, dealt)
