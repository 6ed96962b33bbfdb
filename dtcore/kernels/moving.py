"""Move the entries of split nodes to their children, keeping every sorted list in order.

`move_entries` gives each entry a move (see `packing`), and `move_lists` then follows those moves in each list.
"""

from typing import NamedTuple

from dtcore.arrays import Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.layouts import ChildSizes, Division, Entries
from dtcore.kernels.packing import (
    NEXT_VALUE,
    SHARED,
    TO_FIRST,
    TO_SECOND,
    entry_of,
    pack_item,
    pack_move,
    place_of,
    starts_value,
    values_differ,
)
from dtcore.kernels.weights import shared_weight, weight_of

BLOCK = 1024
"""Items that are moved at a time, so that they stay in the fastest cache."""

NEXT_PLACE, LAST_VALUE, FIRST_COPY, SHARERS = range(4)
"""The rows of `cursors[field, branch]`, with which a list is moved to many children. The last lists branches."""


class Moves(NamedTuple):
    """Where the entries of a batch go."""

    chosen: Ints
    """[new node]: the children that are gathered, in rising order."""
    moves: Ints
    """uint32[entry]"""
    new_starts: Ints
    """[new node + 1]"""


@step
def _end_of_siblings(chosen: Ints, split_of: Ints, first: int) -> int:
    stop = first + 1
    while stop < len(chosen) and split_of[chosen[stop]] == split_of[chosen[first]]:
        stop += 1
    return stop


@step
def _move_to_two(
    branches: Ints, start: int, stop: int, cursor: Ints, flags: Ints, old: Entries, moves: Ints, new: Entries
) -> None:
    """The common case, in which no entry is shared. Both cursors stay in registers."""
    first, second, first_flags, second_flags = cursor[0], cursor[1], flags[0], flags[1]
    first_step, second_step = signed(first_flags != 0), signed(second_flags != 0)
    for entry in range(start, stop):
        is_second = -signed(branches[entry])  # a mask, so that no jump can be mispredicted
        place = first + ((second - first) & is_second)
        first, second = first + (first_step & ~is_second), second + (second_step & is_second)
        moves[entry] = pack_move(place, first_flags + ((second_flags - first_flags) & is_second))
        new.rows[unsigned(place)], new.labels[unsigned(place)] = old.rows[entry], old.labels[entry]
        if len(new.weights):
            new.weights[unsigned(place)] = weight_of(entry, old.weights)


@kernel
def move_entries(
    division: Division, children: ChildSizes, old: Entries, plan: Moves, new: Entries, scratch: Ints
) -> None:
    """Fill `new` and `plan.moves`. A child gets its own entries, and then those that are shared out to it.

    The new arrays have a spare last place for the entries that are left behind. `scratch` is `[3, branch]`.
    """
    chosen, moves, new_starts = plan
    cursor, flags, sharers = scratch[0], scratch[1], scratch[2]
    new_starts[0] = stop_new = 0
    for at in range(len(chosen)):
        new_starts[at + 1] = new_starts[at] + children.n_entries[chosen[at]]
    while stop_new < len(chosen):
        first_new, stop_new = stop_new, _end_of_siblings(chosen, children.split, stop_new)
        split, shared_flags, n_sharers, n_shared = children.split[chosen[first_new]], SHARED, 0, 0
        node, link = division.nodes[split], division.links[split]
        for branch in range(link["n_children"]):
            cursor[branch], flags[branch] = len(new.rows) - 1, 0
        for at in range(first_new, stop_new):
            branch = chosen[at] - link["first_child"]
            cursor[branch] = new_starts[at]
            flags[branch] = TO_SECOND if at == first_new + 1 and stop_new == first_new + 2 else TO_FIRST
            if division.shares[chosen[at]] > 0:
                shared_flags |= flags[branch]
                sharers[n_sharers] = at
                n_sharers += 1
        start, stop, first_child = old.starts[node], old.starts[node + 1], link["first_child"]
        if (
            link["n_children"] == 2
            and children.n_own[first_child] + children.n_own[first_child + 1] == stop - start
        ):
            _move_to_two(division.branches, unsigned(start), unsigned(stop), cursor, flags, old, moves, new)
            continue
        for entry in range(unsigned(start), unsigned(stop)):
            weight = weight_of(entry, old.weights)
            if division.branches[entry] >= 0:
                own = unsigned(division.branches[entry])
                place = unsigned(cursor[own])
                moves[entry] = pack_move(cursor[own], flags[own])
                cursor[own] += flags[own] != 0
                new.rows[place], new.labels[place] = old.rows[entry], old.labels[entry]
                if len(new.weights):
                    new.weights[place] = weight
                continue
            moves[entry] = pack_move(n_shared, shared_flags)
            for sharer in range(n_sharers):
                child = chosen[sharers[sharer]]
                copy = new_starts[sharers[sharer]] + children.n_own[child] + n_shared
                new.rows[copy], new.labels[copy] = old.rows[entry], old.labels[entry]
                if len(new.weights):
                    new.weights[copy] = shared_weight(weight, division.shares[child], children.weight[child])
            n_shared += 1


@step
def _move_two_ways(
    items: Ints, moves: Ints, starts: Ints, first_copies: Ints, buffers: Ints, moved: Ints
) -> None:
    """The common case. Each numbered move is written to both children's buffers, so no jump can be mispredicted."""
    first, second, value = buffers[0, 1:], buffers[1, 1:], 0
    buffers[0, 0] = buffers[1, 0] = -1
    first_at, second_at = starts[0], starts[1]
    for start in range(0, len(items), BLOCK):
        block, n_first, n_second = items[start : start + BLOCK], 0, 0
        for position in range(len(block)):
            item = signed(block[position])
            move = signed(moves[entry_of(item)])
            value += starts_value(item) * NEXT_VALUE
            first[n_first] = second[n_second] = value + move
            n_first += (move & TO_FIRST) != 0
            n_second += (move & TO_SECOND) != 0
        for side in range(2):
            buffer, size, at = buffers[side], n_second if side else n_first, second_at if side else first_at
            own, first_copy = moved[at:], first_copies[side]
            for position in range(size):
                move = buffer[position + 1]
                entry = place_of(move) + (first_copy if move & SHARED else 0)
                own[position] = pack_item(entry, signed(values_differ(move, buffer[position])))
            buffer[0] = buffer[size]
        first_at, second_at = first_at + n_first, second_at + n_second


@step
def _move_many_ways(
    items: Ints, moves: Ints, branches: Ints, n_sharers: int, cursors: Ints, moved: Ints
) -> None:
    cursor, last_value, value = cursors[NEXT_PLACE], cursors[LAST_VALUE], 1
    for position in range(len(items)):
        item = signed(items[position])
        move = signed(moves[entry_of(item)])
        value += starts_value(item)
        if not move & SHARED:
            branch = unsigned(branches[entry_of(item)])
            at = cursor[branch]
            moved[unsigned(at)] = pack_item(place_of(move), signed(last_value[branch] != value))
            cursor[branch], last_value[branch] = at + (move & TO_FIRST), value
            continue
        for sharer in range(n_sharers):
            branch = unsigned(cursors[SHARERS, sharer])
            entry = cursors[FIRST_COPY, branch] + place_of(move)
            moved[unsigned(cursor[branch])] = pack_item(entry, signed(last_value[branch] != value))
            cursor[branch], last_value[branch] = cursor[branch] + 1, value


@kernel
def move_lists(
    division: Division,
    children: ChildSizes,
    starts: Ints,
    plan: Moves,
    lists: Ints,
    new_lists: Ints,
    cursors: Ints,
    buffers: Ints,
) -> None:
    """Divide each of `lists[list, place]` among the chosen children. `buffers[2, BLOCK + 2]` is scratch."""
    chosen, moves, new_starts = plan
    stop_new = 0
    while stop_new < len(chosen):
        first_new, stop_new = stop_new, _end_of_siblings(chosen, children.split, stop_new)
        split, are_two, n_sharers = children.split[chosen[first_new]], stop_new - first_new <= 2, 0
        node, first_child = division.nodes[split], division.links[split]["first_child"]
        for at in range(first_new, stop_new):
            n_own, branch = children.n_own[chosen[at]], chosen[at] - first_child
            cursors[FIRST_COPY, at - first_new if are_two else branch] = new_starts[at] + n_own
            cursors[SHARERS, n_sharers] = branch
            n_sharers += children.n_entries[chosen[at]] > n_own
        for which in range(len(lists)):
            items, moved = lists[which, starts[node] : starts[node + 1]], new_lists[which]
            if are_two:
                _move_two_ways(items, moves, new_starts[first_new:], cursors[FIRST_COPY], buffers, moved)
                continue
            for branch in range(division.links[split]["n_children"]):
                cursors[NEXT_PLACE, branch], cursors[LAST_VALUE, branch] = len(moved) - 1, 0
            for at in range(first_new, stop_new):
                cursors[NEXT_PLACE, chosen[at] - first_child] = new_starts[at]
            _move_many_ways(items, moves, division.branches, n_sharers, cursors, moved)
