"""The steps of subtree raising that touch rows."""

from dtcore.plugin import WEIGHT_TOLERANCE, Floats, Ints
from dtcore.plugin.compiled import (
    NONE,
    branch_of_each,
    loose_step,
    plain_branch,
    shared_weight,
    signed,
    step,
    unsigned,
    weight_of,
)
from dtcore_plugins.pruning.raising_state import Pruned, Scratch, Stacks, Training


@loose_step
def total_of(counts: Floats) -> float:
    total = 0.0
    for label in range(len(counts)):
        total += counts[label]
    return total


@step
def add_classes(stacks: Stacks, start: int, stop: int, labels: Ints, counts: Floats) -> None:
    rows, weights = stacks.rows[start:stop], stacks.weights[start:stop]
    for at in range(len(rows)):
        counts[labels[rows[at]]] += weight_of(at, weights)


@step
def copy_rows(stacks: Stacks, start: int, stop: int, top: int, share: float, total: float) -> int:
    """Copy some rows to the top of the stack, with a share of their weights, of which `total` will be there."""
    old_rows, new_rows = stacks.rows[start:stop], stacks.rows[top:]
    old_weights, new_weights = stacks.weights[start:stop], stacks.weights[top:]
    for at in range(len(old_rows)):
        new_rows[at] = old_rows[at]
    for at in range(len(old_weights)):
        new_weights[at] = old_weights[at] if share == 1 else shared_weight(old_weights[at], share, total)
    return top + stop - start


@step
def _copy_back(rows: Ints, weights: Floats, scratch: Scratch) -> None:
    for at in range(len(rows)):
        rows[at] = scratch.rows[at]
    for at in range(len(weights)):
        weights[at] = scratch.weights[at]


@step
def _heaviest_branch(tree: Pruned, node: int) -> int:
    link, heaviest, most = tree.routes.links[node], 0, 0.0
    for branch in range(link["n_children"]):
        weight = total_of(tree.counts[link["first_child"] + branch])
        if weight - most > WEIGHT_TOLERANCE:
            heaviest, most = branch, weight
    return heaviest


@step
def _give_keys(tree: Pruned, training: Training, node: int, rows: Ints, scratch: Scratch) -> tuple[int, int]:
    """Turn the rows' branches into keys, and count the rows of each. Returns what `sort_by_branch` does."""
    keys, ends, n_keys, joined = scratch.keys, scratch.ends, tree.routes.links[node]["n_children"] + 1, NONE
    for at in range(len(rows)):
        branch = signed(keys[at])
        if branch != NONE:
            branch = plain_branch(branch)
        elif tree.facts[node]["adds_leaves"]:
            category = training.table.codes[tree.routes.tests[node]["column"], rows[at]]
            if not scratch.key_of[category]:
                scratch.key_of[category], scratch.category_of[n_keys], ends[n_keys] = n_keys, category, 0
                n_keys += 1
            branch = scratch.key_of[category] - 1
        else:
            branch = joined = _heaviest_branch(tree, node) if joined == NONE else joined
        keys[at] = branch + 1
        ends[unsigned(branch + 1)] += 1
    for key in range(tree.routes.links[node]["n_children"] + 1, n_keys):
        scratch.key_of[scratch.category_of[key]] = 0
    return n_keys, joined


@step
def sort_by_branch(
    tree: Pruned, training: Training, node: int, rows: Ints, weights: Floats, scratch: Scratch
) -> tuple[int, int]:
    """Sort the rows by key, and set `scratch.ends`.

    Returns the number of keys, and the branch that new categories joined if they get no leaves, or NONE.
    """
    keys, ends, n_keys = scratch.keys, scratch.ends, tree.routes.links[node]["n_children"] + 1
    for key in range(n_keys):
        ends[key] = 0
    branch_of_each(tree.routes, node, training.table, rows, scratch.lookup, keys)
    n_unusual = 0
    for at in range(len(rows)):
        n_unusual += keys[at] < 0
    if n_keys == 3 and not n_unusual:  # the common case, with its cursors in registers
        first = second = 0
        for at in range(len(rows)):
            rows[unsigned(first)] = scratch.rows[unsigned(second)] = rows[at]
            if len(weights):
                weights[unsigned(first)] = scratch.weights[unsigned(second)] = weights[at]
            first, second = first + 1 - signed(keys[at]), second + signed(keys[at])
        ends[1], ends[2] = first, len(rows)
        _copy_back(rows[first:], weights[first:], scratch)
        return n_keys, NONE
    n_keys, joined = _give_keys(tree, training, node, rows, scratch)
    start = 0
    for key in range(n_keys):
        start, ends[key] = start + ends[key], start
    for at in range(len(rows)):
        place = unsigned(ends[unsigned(keys[at])])
        ends[unsigned(keys[at])] += 1
        scratch.rows[place] = rows[at]
        if len(weights):
            scratch.weights[place] = weights[at]
    _copy_back(rows, weights, scratch)
    return n_keys, joined
