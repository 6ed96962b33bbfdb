"""The steps of subtree raising that touch rows. `weights` is empty where all are 1."""

from typing import Any

from dtcore.plugin import (
    MISSING,
    NONE,
    WEIGHT_TOLERANCE,
    Floats,
    Ints,
    branch_of_each,
    loose_step,
    on_grid,
    signed,
    step,
    unsigned,
)

END, KEY_CODE, CODE_KEY = range(3)
"""The rows of `buckets`: where each key's rows end, and the keys of categories that have no child."""


@loose_step
def total_of(counts: Floats) -> float:
    total = 0.0
    for label in range(len(counts)):
        total += counts[label]
    return total


@step
def _copy_back(rows: Ints, weights: Floats, spare_rows: Ints, spare_weights: Floats) -> None:
    for at in range(len(rows)):
        rows[at] = spare_rows[at]
    for at in range(len(weights)):
        weights[at] = spare_weights[at]


@step
def sort_by_branch(
    routes: Any, node: int, per_value: bool, counts: Floats, table: Any,
    rows: Ints, weights: Floats, keys: Ints, lookup: Ints, spare_rows: Ints, spare_weights: Floats, buckets: Ints,
) -> tuple[int, int]:  # fmt: skip
    """Sort the rows by key, and set `buckets[END, key]`. Returns the number of keys, and a branch or NONE.

    Key 0 is for rows without a value, then come the children, then any categories that have no child yet.
    Where the test groups its values, those join the heavier child instead, which is the branch returned.
    """
    test, link, codes = routes.tests[node], routes.links[node], table.codes
    n_keys, joined, ends = link["n_children"] + 1, NONE, buckets[END]
    for key in range(n_keys):
        ends[key] = 0
    branch_of_each(routes, node, table, rows, lookup, keys)
    n_unusual = 0
    for at in range(len(rows)):
        n_unusual += keys[at] < 0
    if n_keys == 3 and not n_unusual:  # the common case, with its cursors in registers
        first = second = 0
        for at in range(len(rows)):
            rows[unsigned(first)] = spare_rows[unsigned(second)] = rows[at]
            if len(weights):
                weights[unsigned(first)] = spare_weights[unsigned(second)] = weights[at]
            first, second = first + 1 - signed(keys[at]), second + signed(keys[at])
        ends[1], ends[2] = first, len(rows)
        _copy_back(rows[first:], weights[first:], spare_rows, spare_weights)
        return n_keys, joined
    for at in range(len(rows)):
        branch = signed(keys[at])
        if branch == NONE and per_value:
            code = codes[test["column"], rows[at]]
            if not buckets[CODE_KEY, code]:
                buckets[CODE_KEY, code], buckets[KEY_CODE, n_keys], ends[n_keys] = n_keys, code, 0
                n_keys += 1
            branch = buckets[CODE_KEY, code] - 1
        elif branch == NONE:
            first = link["first_child"]
            branch = joined = (
                1 if total_of(counts[first + 1]) - total_of(counts[first]) > WEIGHT_TOLERANCE else 0
            )
        else:
            branch = max(branch, MISSING - 1 - branch)
        keys[at] = branch + 1
        ends[unsigned(branch + 1)] += 1
    start = 0
    for key in range(n_keys):
        start, ends[key] = start + ends[key], start
        if key > link["n_children"]:
            buckets[CODE_KEY, buckets[KEY_CODE, key]] = 0
    for at in range(len(rows)):
        place = unsigned(ends[unsigned(keys[at])])
        ends[unsigned(keys[at])] += 1
        spare_rows[place] = rows[at]
        if len(weights):
            spare_weights[place] = weights[at]
    _copy_back(rows, weights, spare_rows, spare_weights)
    return n_keys, joined


@step
def add_classes(rows: Ints, weights: Floats, classes: Ints, vector: Floats) -> None:
    for at in range(len(rows)):
        vector[classes[rows[at]]] += weights[at] if len(weights) else 1.0


@step
def copy_rows(
    rows: Ints, weights: Floats, start: int, stop: int, top: int, share: float, limit: float
) -> int:
    old_rows, new_rows, old_weights, new_weights = (
        rows[start:stop],
        rows[top:],
        weights[start:stop],
        weights[top:],
    )
    for at in range(len(old_rows)):
        new_rows[at] = old_rows[at]
    for at in range(len(old_weights)):
        new_weights[at] = old_weights[at] if share == 1 else on_grid(old_weights[at] * share, limit)
    return top + stop - start
