"""Error-based pruning with subtree raising, compiled. The recursion it unrolls is:

    prune(node, rows):
        divide the rows among the children, and prune each                       (VISIT)
        try sending all the rows down the largest child's subtree                (WEIGH, TRY)
        become a leaf, or take that child's place and prune again, or stay       (DECIDE)

Tasks wait on a stack, and their rows on another, so the work can pause at any point.
"""

from typing import Any

import numpy as np

from dtcore.plugin import (
    CODE,
    MISSING,
    NONE,
    WEIGHT_TOLERANCE,
    Floats,
    Ints,
    Records,
    branch_of_each,
    brief_kernel,
    grid_limit,
    kernel,
    loose_step,
    on_grid,
    signed,
    step,
    unsigned,
)

SLACK = 0.1 + WEIGHT_TOLERANCE
"""The simpler tree wins unless its estimate is more than this above."""

ROWS_PER_CALL = 1 << 24
"""The kernel returns after about this many, so that Ctrl-C is seen."""

VISIT, REVISIT, TRY_ALL, TRY_ADDED, WEIGH, DECIDE = range(6)
# A task's rows are START to STOP, and a share of LOST_START to LOST_STOP. Rows from TOP on are free.
KIND, NODE, START, STOP, LOST_START, LOST_STOP, TOP, SHARE, LARGEST, OWN_START, OWN_STOP, TASK_FIELDS = range(
    12
)
N_TASKS, N_LEAVES, STAMP, DECIDE_AT, STATE_FIELDS = range(5)
# For each node. TANGLED: more rows would also move the old ones, because some are shared out beneath it.
ORIGIN, PER_VALUE, TANGLED, RAISED, VISIT_STAMP, N_FACTS = range(6)
PRUNE, PASS, SKIP = range(3)
LACKS_ROWS, LACKS_LEAVES = 1, 2
END, KEY_CODE, CODE_KEY = range(3)


@step
def estimate(counts: Floats, n_classes: int, confidence: float, z: float) -> float:
    """The errors that a leaf is expected to make: those it makes now, plus an upper confidence limit's more."""
    total = most = 0.0
    for label in range(n_classes):
        total += counts[label]
        most = max(most, counts[label])
    errors = total - most
    if total < WEIGHT_TOLERANCE or confidence > 0.5:
        return 0.0 if total < WEIGHT_TOLERANCE else errors
    whole = max(errors, 1.0)
    extra = max(total - whole, 0.0)
    if whole + 0.5 < total:
        p, zz = (whole + 0.5) / total, z * z / total
        extra = total * (p + zz / 2 + z * np.sqrt((p * (1 - p) + zz / 4) / total)) / (1 + zz) - whole
    if errors < 1:
        flawless = total * (1 - confidence ** (1 / total))
        extra = flawless + errors * (extra - flawless)
    return errors + extra


@brief_kernel
def estimate_each(counts: Floats, confidence: float, z: float, estimates: Floats) -> None:
    for node in range(len(counts)):
        estimates[node] = estimate(counts[node], counts.shape[1], confidence, z)


@loose_step
def _total(counts: Floats) -> float:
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
def _sort_by_branch(
    test: Any, link: Any, per_value: bool, surrogates: Records, groups: Ints, counts: Floats, codes: Ints,
    rows: Ints, weights: Floats, keys: Ints, lookup: Ints, spare_rows: Ints, spare_weights: Floats, buckets: Ints,
) -> tuple[int, int]:  # fmt: skip
    """Sort the rows by key, and set `buckets[END, key]`. Returns the number of keys, and a branch or NONE.

    Key 0 is for rows without a value, then come the children, then any categories that have no child yet.
    Where the test groups its values, those join the heavier child instead, which is the branch returned.
    """
    n_keys, joined, ends = link["n_children"] + 1, NONE, buckets[END]
    for key in range(n_keys):
        ends[key] = 0
    branch_of_each(test, link, surrogates, groups, codes, rows, lookup, keys)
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
            branch = joined = 1 if _total(counts[first + 1]) - _total(counts[first]) > WEIGHT_TOLERANCE else 0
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
def _add_classes(rows: Ints, weights: Floats, classes: Ints, vector: Floats) -> None:
    for at in range(len(rows)):
        vector[classes[rows[at]]] += weights[at] if len(weights) else 1.0


@step
def _copy_rows(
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


@step
def _push(tasks: Ints, at: int, kind: int, node: int, start: int, stop: int, top: int) -> int:
    task = tasks[at]
    task[KIND], task[NODE], task[START], task[STOP], task[TOP] = kind, node, start, stop, top
    task[LOST_START] = task[LOST_STOP] = 0
    return at + 1


@kernel
def advance(
    tests: Records, links: Records, surrogates: Records, groups: Ints, shares: Floats, counts: Floats,
    estimates: Floats, facts: Ints, roles: Ints, codes: Ints, classes: Ints, proportional: bool,
    confidence: float, z: float, state: Ints, trial: Floats, tasks: Ints, rows: Ints, weights: Floats,
    leaves: Ints, leaf_weights: Floats,
    keys: Ints, lookup: Ints, spare_rows: Ints, spare_weights: Floats, buckets: Ints, vectors: Floats,
) -> int:  # fmt: skip
    """Work through the tasks for a while. Returns 0, or what it lacks room for.

    `trial` holds the estimate so far of the subtree being tried, and the most that would still raise it.
    `leaves` (node, category, stamp) and `leaf_weights` (counts, share) log the leaves that raising calls for.
    """
    n_classes, patience = counts.shape[1], ROWS_PER_CALL
    while state[N_TASKS] and patience > 0:
        n_tasks = state[N_TASKS] - 1
        task = tasks[n_tasks]
        kind, node, start, stop, top = task[KIND], task[NODE], task[START], task[STOP], task[TOP]
        lost_start, lost_stop, link = task[LOST_START], task[LOST_STOP], links[node]
        size = stop - start + (lost_stop - lost_start if kind < WEIGH else 0)
        if top + size > len(rows):
            return LACKS_ROWS
        if (
            kind <= REVISIT
            and facts[PER_VALUE, node]
            and state[N_LEAVES] + min(size, buckets.shape[1]) > len(leaves)
        ):
            return LACKS_LEAVES
        patience -= size + 100

        if kind == WEIGH:
            for child in range(link["first_child"], link["first_child"] + link["n_children"]):
                estimates[node] += estimates[child]
                facts[TANGLED, node] |= facts[TANGLED, child]
            largest, task[KIND] = task[LARGEST], DECIDE
            trial[0], trial[1], state[DECIDE_AT] = np.inf, estimates[node] + SLACK, n_tasks
            if largest != NONE and links[largest]["n_children"]:
                if facts[TANGLED, largest]:
                    trial[0], state[N_TASKS] = (
                        0.0,
                        _push(tasks, n_tasks + 1, TRY_ALL, largest, start, stop, top),
                    )
                    continue
                # The child's own rows would stay where they are, so only the others need to be sent.
                end = _copy_rows(rows, weights, lost_stop, task[OWN_START], top, 1.0, 1.0)
                end = _copy_rows(rows, weights, task[OWN_STOP], stop, end, 1.0, 1.0)
                if shares[largest] < 1:
                    end = _copy_rows(rows, weights, start, lost_stop, end, 1 - shares[largest], 1.0)
                trial[0] = estimates[largest]
                state[N_TASKS] = _push(tasks, n_tasks + 1, TRY_ADDED, largest, top, end, end)
            continue

        if kind == DECIDE:
            as_leaf, largest = estimate(counts[node], n_classes, confidence, z), task[LARGEST]
            if as_leaf < min(estimates[node], trial[0]) + SLACK:
                link["n_children"], estimates[node], facts[TANGLED, node] = 0, as_leaf, 0
            elif trial[0] < trial[1]:
                tests[node], links[node], facts[RAISED, node] = tests[largest], links[largest], 1
                facts[ORIGIN, node], facts[PER_VALUE, node] = (
                    facts[ORIGIN, largest],
                    facts[PER_VALUE, largest],
                )
                n_tasks = _push(tasks, n_tasks, REVISIT, node, start, stop, top)
            state[N_TASKS] = n_tasks
            continue

        if lost_stop > lost_start:
            share: float = np.int64(task[SHARE]).view(np.float64)
            limit = grid_limit(_total(counts[node]))
            end = _copy_rows(rows, weights, start, stop, top, 1.0, 1.0)
            start, stop = top, _copy_rows(rows, weights, lost_start, lost_stop, end, share, limit)
            top = stop
        n_children, is_visit = link["n_children"], kind <= REVISIT
        n_keys, joined = _sort_by_branch(
            tests[node], link, facts[PER_VALUE, node], surrogates, groups, counts, codes, rows[start:stop],
            weights[start:stop], keys, lookup, spare_rows, spare_weights, buckets,
        )  # fmt: skip
        n_lost, lost, vector, known = buckets[END, 0], vectors[0, :n_classes], vectors[1], 0.0
        if n_lost and kind != VISIT:
            for label in range(n_classes):
                lost[label] = 0.0
            _add_classes(rows[start : start + n_lost], weights[start : start + n_lost], classes, lost)
            known = _total(weights[start + n_lost : stop]) + (
                _total(counts[node]) if kind == TRY_ADDED else 0.0
            )

        weigh, record = task, 0.0
        has_weigh = is_visit and (kind == REVISIT or roles[node] == PRUNE)
        if is_visit:
            state[STAMP] += 1
            facts[VISIT_STAMP, node], estimates[node] = state[STAMP], 0.0
            facts[TANGLED, node] = (proportional and n_lost > 0) or n_keys > n_children + 1
            if joined != NONE:
                tests[node]["otherwise"] = joined
            if has_weigh:
                n_tasks = _push(tasks, n_tasks, WEIGH, node, start, stop, top)
                weigh[LOST_STOP], weigh[LARGEST] = start + n_lost, NONE
        if kind == REVISIT and not n_lost:
            known = _total(counts[node])
        for key in range(1, n_keys):
            child = link["first_child"] + key - 1 if key <= n_children else NONE
            own_start, own_stop = start + buckets[END, key - 1], start + buckets[END, key]
            if own_start == own_stop and not n_lost and not is_visit:
                continue
            is_leaf, share = (
                child == NONE or not links[child]["n_children"],
                0.0 if child == NONE else shares[child],
            )
            keeps_counts = child != NONE and kind in (VISIT, TRY_ADDED)
            if is_leaf or is_visit:
                for label in range(n_classes):
                    vector[label] = counts[child, label] if keeps_counts else 0.0
                if kind != VISIT:
                    _add_classes(rows[own_start:own_stop], weights[own_start:own_stop], classes, vector)
                    share = _total(vector[:n_classes]) / known if proportional and known else share
                    for label in range(n_classes if n_lost else 0):
                        vector[label] += share * lost[label]
            elif n_lost and proportional:
                share = (
                    _total(weights[own_start:own_stop]) + (_total(counts[child]) if keeps_counts else 0.0)
                ) / known
            if is_leaf:
                expected = estimate(vector, n_classes, confidence, z)
                if not is_visit:
                    trial[0] += expected - (estimates[child] if keeps_counts else 0.0)
                elif child == NONE:
                    estimates[node] += expected
                else:
                    estimates[child] = expected
            elif (kind != VISIT or roles[child] != SKIP) and (own_start < own_stop or share > 0):
                n_tasks = _push(tasks, n_tasks, kind, child, own_start, own_stop, top)
                if n_lost and share > 0:
                    pushed = tasks[n_tasks - 1]
                    pushed[LOST_START], pushed[LOST_STOP] = start, start + n_lost
                    pushed[SHARE] = np.float64(share).view(np.int64)
            if not is_visit:
                continue
            weight = _total(vector[:n_classes])
            if child == NONE:
                at, code = state[N_LEAVES], buckets[KEY_CODE, key]
                leaves[at, 0], leaves[at, 1], leaves[at, 2], vector[n_classes] = (
                    node,
                    code,
                    state[STAMP],
                    share,
                )
                for label in range(n_classes + 1):
                    leaf_weights[at, label] = vector[label]
                state[N_LEAVES] += 1
                # The last branch wins a tie, and this leaf's place among them is its category's.
                rival = weigh[LARGEST] - link["first_child"]
                is_later = (
                    0 <= rival < tests[node]["n_values"]
                    and code > groups[tests[node]["first_value"] + rival, CODE]
                )
                if weight - record > (-WEIGHT_TOLERANCE if is_later else WEIGHT_TOLERANCE):
                    weigh[LARGEST] = NONE
                continue
            shares[child] = share
            for label in range(n_classes):
                counts[child, label] = vector[label]
            if has_weigh and record - weight < WEIGHT_TOLERANCE:
                record, weigh[LARGEST], weigh[OWN_START], weigh[OWN_STOP] = weight, child, own_start, own_stop
        # More rows never lower an estimate, so a trial that is already too costly can end.
        if not is_visit and trial[0] > trial[1] + SLACK:
            n_tasks = state[DECIDE_AT] + 1
        state[N_TASKS] = n_tasks
    return 0
