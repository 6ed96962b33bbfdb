"""Move the rows of split nodes to their children, keeping every sorted list in order."""

from dtcore.arrays import Floats, Ints, Records
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.partition import N_OWN, SIZE, SPLIT
from dtcore.kernels.weights import grid_limit, on_grid

TO_FIRST, TO_SECOND, SHARED, MOVE_BITS = 1, 2, 4, 3
"""A move is an entry's new place, or its number among its node's SHARED entries, and then these three bits.

Where at most two of a node's children are being gathered, the bits say which of them take the entry. Where
more are, TO_FIRST says that one does.
"""

BLOCK = 1024
"""Items that are dealt at a time, so that they stay in the fastest cache."""


@step
def _end_of_siblings(chosen: Ints, children: Ints, first: int) -> int:
    stop = first + 1
    while stop < len(chosen) and children[SPLIT, chosen[stop]] == children[SPLIT, chosen[first]]:
        stop += 1
    return stop


@kernel
def move_rows(
    chosen: Ints, children: Ints, nodes: Ints, links: Records, shares: Floats, child_weight: Floats,
    starts: Ints, rows: Ints, classes: Ints, weights: Floats, branches: Ints, cursors: Ints,
    moves: Ints, new_starts: Ints, new_rows: Ints, new_classes: Ints, new_weights: Floats,
) -> None:  # fmt: skip
    """Gather the entries of the chosen children: each one's own, then those shared out to it.

    The new arrays have a spare last place for the entries that are left behind. `cursors[3, branch]` is scratch.
    """
    new_starts[0] = stop_new = 0
    for new in range(len(chosen)):
        new_starts[new + 1] = new_starts[new] + children[SIZE, chosen[new]]
    cursor, bits, sharers = cursors[0], cursors[1], cursors[2]
    while stop_new < len(chosen):
        first_new, stop_new = stop_new, _end_of_siblings(chosen, children, stop_new)
        split, shared_move, n_sharers = children[SPLIT, chosen[first_new]], SHARED, 0
        for branch in range(links[split]["n_children"]):
            cursor[branch], bits[branch] = len(new_rows) - 1, 0
        for new in range(first_new, stop_new):
            branch = chosen[new] - links[split]["first_child"]
            cursor[branch] = new_starts[new]
            bits[branch] = TO_SECOND if new == first_new + 1 and stop_new == first_new + 2 else TO_FIRST
            if shares[chosen[new]] > 0:
                shared_move |= bits[branch]
                sharers[n_sharers] = new
                n_sharers += 1
        for entry in range(unsigned(starts[nodes[split]]), unsigned(starts[nodes[split] + 1])):
            weight = weights[entry] if len(weights) else 1.0
            if branches[entry] >= 0:
                own = unsigned(branches[entry])
                at = unsigned(cursor[own])
                moves[entry] = cursor[own] << MOVE_BITS | bits[own]
                cursor[own] += bits[own] != 0
                new_rows[at], new_classes[at] = rows[entry], classes[entry]
                if len(new_weights):
                    new_weights[at] = weight
                continue
            moves[entry] = shared_move
            for sharer in range(n_sharers):
                child = chosen[sharers[sharer]]
                copy = new_starts[sharers[sharer]] + children[N_OWN, child] + (shared_move >> MOVE_BITS)
                new_rows[copy], new_classes[copy] = rows[entry], classes[entry]
                if len(new_weights):
                    new_weights[copy] = on_grid(weight * shares[child], grid_limit(child_weight[child]))
            shared_move += 1 << MOVE_BITS


@step
def _deal_two_ways(
    items: Ints, moves: Ints, starts: Ints, first_copies: Ints, hands: Ints, dealt: Ints
) -> None:
    """The common case, without a branch to mispredict. Each move is held with the number of its value above it."""
    first, second, value = hands[0, 1:], hands[1, 1:], 0
    hands[0, 0] = hands[1, 0] = -1
    first_at, second_at = starts[0], starts[1]
    for start in range(0, len(items), BLOCK):
        block, n_first, n_second = items[start : start + BLOCK], 0, 0
        for position in range(len(block)):
            item = signed(block[position])
            move = signed(moves[item >> 1])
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
    items: Ints, moves: Ints, branches: Ints, sharers: Ints, books: Ints, dealt: Ints
) -> None:
    cursor, last_value, first_copies, value = books[0], books[1], books[2], 1
    for position in range(len(items)):
        item = signed(items[position])
        move = signed(moves[item >> 1])
        value += item & 1
        if not move & SHARED:
            branch = unsigned(branches[item >> 1])
            at = cursor[branch]
            dealt[unsigned(at)] = move >> MOVE_BITS << 1 | (last_value[branch] != value)
            cursor[branch], last_value[branch] = at + (move & TO_FIRST), value
            continue
        for sharer in range(len(sharers)):
            branch = unsigned(sharers[sharer])
            entry = first_copies[branch] + (move >> MOVE_BITS)
            dealt[unsigned(cursor[branch])] = entry << 1 | (last_value[branch] != value)
            cursor[branch], last_value[branch] = cursor[branch] + 1, value


@kernel
def move_lists(
    first_list: int, stop_list: int, chosen: Ints, children: Ints, nodes: Ints, links: Records, starts: Ints,
    lists: Ints, branches: Ints, moves: Ints, new_starts: Ints, new_lists: Ints, books: Ints, hands: Ints,
) -> None:  # fmt: skip
    """Deal these sorted lists out to the chosen children, by the `moves` that `move_rows` made.

    `books[4, branch]` and `hands[2, BLOCK + 2]` are scratch.
    """
    stop_new = 0
    while stop_new < len(chosen):
        first_new, stop_new = stop_new, _end_of_siblings(chosen, children, stop_new)
        split, are_two = children[SPLIT, chosen[first_new]], stop_new - first_new <= 2
        first_child, first_copies, sharers, n_sharers = links[split]["first_child"], books[2], books[3], 0
        for new in range(first_new, stop_new):
            n_own, branch = children[N_OWN, chosen[new]], chosen[new] - first_child
            first_copies[new - first_new if are_two else branch] = new_starts[new] + n_own
            sharers[n_sharers] = branch
            n_sharers += children[SIZE, chosen[new]] > n_own
        for which in range(first_list, stop_list):
            items, dealt = lists[which, starts[nodes[split]] : starts[nodes[split] + 1]], new_lists[which]
            if are_two:
                _deal_two_ways(items, moves, new_starts[first_new:], first_copies, hands, dealt)
                continue
            for branch in range(links[split]["n_children"]):
                books[0, branch], books[1, branch] = len(dealt) - 1, 0
            for new in range(first_new, stop_new):
                books[0, chosen[new] - first_child] = new_starts[new]
            _deal_many_ways(items, moves, branches, sharers[:n_sharers], books, dealt)
