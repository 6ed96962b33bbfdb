"""Send the rows of split nodes to their children, keeping every sorted list in order."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Records
from dtcore.kernels.jit import kernel, step
from dtcore.kernels.records import MISSING
from dtcore.kernels.route import branch_by_surrogates, branch_of_value

Array = NDArray[Any]

SPLIT, SIZE, N_OWN = range(3)
"""The rows of `children[field, child]`: its parent's split, its entries, and those that are not shared out."""


@step
def on_grid(weight: float, limit: float) -> float:
    """Round to the finest unit in which any sum below twice `limit`, a power of two, is exact.

    Exact sums do not depend on the order of the rows, and a total less a part is never a stray 1e-17.
    """
    return max((weight + limit) - limit, limit * 2.0**-52)


@step
def grid_limit(total: float) -> float:
    return math.ldexp(1.0, math.frexp(total)[1])


@kernel
def round_weights(weights: Floats, total: float) -> None:
    limit = grid_limit(total)
    for row in range(len(weights)):
        weights[row] = on_grid(weights[row], limit)


@kernel
def assign_branches(
    nodes: Ints, tests: Records, links: Records, surrogates: Records, groups: Ints,
    starts: Ints, rows: Array, codes: Ints, branches: Ints,
) -> None:  # fmt: skip
    """For each entry of these nodes: its branch, MISSING, or MISSING - 1 - branch if a surrogate decided."""
    for split in range(len(nodes)):
        start, stop = starts[nodes[split]], starts[nodes[split] + 1]
        test, own_rows, own_branches = tests[split], rows[start:stop], branches[start:stop]
        values = codes[test["column"]]
        for at in range(len(own_rows)):
            value = values[own_rows[at]]
            if value >= 0:
                own_branches[at] = branch_of_value(test, groups, value)
            else:
                branch = branch_by_surrogates(links[split], surrogates, groups, codes.T, own_rows[at], -1)
                own_branches[at] = MISSING if branch < 0 else MISSING - 1 - branch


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
        for entry in range(start, stop):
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


@kernel
def move_rows(
    chosen: Ints, children: Ints, nodes: Ints, links: Records, shares: Floats, child_weight: Floats,
    starts: Ints, rows: Array, classes: Array, weights: Floats, branches: Ints, place: Ints, cursor: Ints,
    moves: Array, new_starts: Ints, new_rows: Array, new_classes: Array, new_weights: Floats,
) -> None:  # fmt: skip
    """Gather the entries of the chosen children: each one's own, then those shared out to it.

    `moves[entry]` gets (new node, new entry). For an entry that is left behind the node is `len(chosen)`, and the
    new arrays have a spare place for it. For a shared one it is one more, with its number among those shared.
    """
    left_behind = len(chosen)
    new_starts[0] = 0
    for new in range(len(chosen)):
        cursor[new] = new_starts[new]
        new_starts[new + 1] = new_starts[new] + children[SIZE, chosen[new]]
    cursor[left_behind] = new_starts[left_behind]
    stop_new = 0
    while stop_new < len(chosen):
        first_new, split = stop_new, children[SPLIT, chosen[stop_new]]
        for branch in range(links[split]["n_children"]):
            place[branch] = left_behind
        while stop_new < len(chosen) and children[SPLIT, chosen[stop_new]] == split:
            place[chosen[stop_new] - links[split]["first_child"]] = stop_new
            stop_new += 1
        n_shared = 0
        for signed_entry in range(starts[nodes[split]], starts[nodes[split] + 1]):
            entry = np.uint32(signed_entry)
            weight = weights[entry] if len(weights) else 1.0
            if branches[entry] >= 0:
                new = np.uint32(place[np.uint32(branches[entry])])
                at = np.uint32(cursor[new])
                cursor[new] += new != left_behind
                moves[entry, 0], moves[entry, 1] = new, at
                new_rows[at], new_classes[at] = rows[entry], classes[entry]
                if len(new_weights):
                    new_weights[at] = weight
                continue
            moves[entry, 0], moves[entry, 1] = left_behind + 1, n_shared
            for taker in range(first_new, stop_new):
                child = chosen[taker]
                if shares[child] > 0:
                    copy = new_starts[taker] + children[N_OWN, child] + n_shared
                    new_rows[copy], new_classes[copy] = rows[entry], classes[entry]
                    if len(new_weights):
                        new_weights[copy] = on_grid(weight * shares[child], grid_limit(child_weight[child]))
            n_shared += 1


@kernel
def move_lists(
    first_list: int, stop_list: int, chosen: Ints, children: Ints, nodes: Ints, starts: Ints, lists: Array,
    moves: Array, new_starts: Ints, new_lists: Array, scratch: Array,
) -> None:  # fmt: skip
    """Deal these sorted lists out to the chosen children, by the `moves` that `move_rows` made."""
    left_behind = len(chosen)
    cursor, last_value = scratch[0], scratch[1]
    stop_new = 0
    while stop_new < len(chosen):
        first_new, split = stop_new, children[SPLIT, chosen[stop_new]]
        while stop_new < len(chosen) and children[SPLIT, chosen[stop_new]] == split:
            stop_new += 1
        for which in range(first_list, stop_list):
            items, dealt = lists[which, starts[nodes[split]] : starts[nodes[split] + 1]], new_lists[which]
            for taker in range(first_new, stop_new):
                cursor[taker], last_value[taker] = new_starts[taker], 0
            cursor[left_behind], value = new_starts[left_behind], 1
            for position in range(len(items)):
                item = items[position]
                value += np.int64(item) & 1
                new, entry = moves[item >> 1, 0], np.int64(moves[item >> 1, 1])
                if new <= left_behind:
                    dealt[cursor[new]] = entry << 1 | (last_value[new] != value)
                    cursor[new] += new != left_behind
                    last_value[new] = value
                    continue
                for taker in range(first_new, stop_new):
                    n_own = children[N_OWN, chosen[taker]]
                    if children[SIZE, chosen[taker]] > n_own:
                        dealt[cursor[taker]] = (new_starts[taker] + n_own + entry) << 1 | (
                            last_value[taker] != value
                        )
                        cursor[taker] += 1
                        last_value[taker] = value
