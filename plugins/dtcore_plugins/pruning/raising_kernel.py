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
    NONE,
    WEIGHT_TOLERANCE,
    Floats,
    Ints,
    Records,
    grid_limit,
    kernel,
    step,
)
from dtcore_plugins.pruning.estimate import SLACK, estimate
from dtcore_plugins.pruning.raising_rows import (
    END,
    KEY_CODE,
    add_classes,
    copy_rows,
    sort_by_branch,
    total_of,
)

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


@step
def _push(tasks: Ints, at: int, kind: int, node: int, start: int, stop: int, top: int) -> int:
    task = tasks[at]
    task[KIND], task[NODE], task[START], task[STOP], task[TOP] = kind, node, start, stop, top
    task[LOST_START] = task[LOST_STOP] = 0
    return at + 1


@step
def _weigh(
    tasks: Ints, at: int, links: Records, shares: Floats, estimates: Floats, facts: Ints, rows: Ints,
    weights: Floats, trial: Floats,
) -> int:  # fmt: skip
    """Add up a node's pruned children, and start the trial of the largest. Returns the number of tasks."""
    task = tasks[at]
    node, largest, start, stop, top = task[NODE], task[LARGEST], task[START], task[STOP], task[TOP]
    for child in range(links[node]["first_child"], links[node]["first_child"] + links[node]["n_children"]):
        estimates[node] += estimates[child]
        facts[TANGLED, node] |= facts[TANGLED, child]
    task[KIND], trial[0], trial[1] = DECIDE, np.inf, estimates[node] + SLACK
    if largest == NONE or not links[largest]["n_children"]:
        return at + 1
    kind, trial[0] = TRY_ALL, 0.0
    if not facts[
        TANGLED, largest
    ]:  # its own rows would stay where they are, so only the others need to be sent
        end = copy_rows(rows, weights, task[LOST_STOP], task[OWN_START], top, 1.0, 1.0)
        end = copy_rows(rows, weights, task[OWN_STOP], stop, end, 1.0, 1.0)
        if shares[largest] < 1:
            end = copy_rows(rows, weights, start, task[LOST_STOP], end, 1 - shares[largest], 1.0)
        kind, trial[0], start, stop, top = TRY_ADDED, estimates[largest], top, end, end
    return _push(tasks, at + 1, kind, largest, start, stop, top)


@step
def _decide(
    tasks: Ints, at: int, tests: Records, links: Records, estimates: Floats, facts: Ints, as_leaf: float,
    trial: Floats,
) -> int:  # fmt: skip
    """Make a node a leaf, raise its largest child, or let it stay. Returns the number of tasks."""
    node, largest = tasks[at, NODE], tasks[at, LARGEST]
    if as_leaf < min(estimates[node], trial[0]) + SLACK:
        links[node]["n_children"], estimates[node], facts[TANGLED, node] = 0, as_leaf, 0
    elif trial[0] < trial[1]:
        tests[node], links[node], facts[RAISED, node] = tests[largest], links[largest], 1
        facts[ORIGIN, node] = facts[ORIGIN, largest]
        facts[PER_VALUE, node] = facts[PER_VALUE, largest]
        tasks[at, KIND], tasks[at, LOST_STOP] = REVISIT, 0
        return at + 1
    return at


@kernel
def advance(
    routes: Any, shares: Floats, counts: Floats,
    estimates: Floats, facts: Ints, roles: Ints, table: Any, classes: Ints, proportional: bool,
    confidence: float, z: float, state: Ints, trial: Floats, tasks: Ints, rows: Ints, weights: Floats,
    leaves: Ints, leaf_weights: Floats,
    keys: Ints, lookup: Ints, spare_rows: Ints, spare_weights: Floats, buckets: Ints, vectors: Floats,
) -> int:  # fmt: skip
    """Work through the tasks for a while. Returns 0, or what it lacks room for.

    `trial` holds the estimate so far of the subtree being tried, and the most that would still raise it.
    `leaves` (node, category, stamp) and `leaf_weights` (counts, share) log the leaves that raising calls for.
    """
    tests, links, groups = routes.tests, routes.links, routes.groups
    n_classes, patience = counts.shape[1], ROWS_PER_CALL
    while state[N_TASKS] and patience > 0:
        n_tasks = state[N_TASKS] - 1
        task = tasks[n_tasks]
        kind, node, start, stop, top = task[KIND], task[NODE], task[START], task[STOP], task[TOP]
        lost_start, lost_stop, link = task[LOST_START], task[LOST_STOP], links[node]
        size = stop - start + (lost_stop - lost_start if kind < WEIGH else 0)
        if top + size > len(rows):
            return LACKS_ROWS
        may_add_leaves = kind <= REVISIT and facts[PER_VALUE, node]
        if may_add_leaves and state[N_LEAVES] + min(size, buckets.shape[1]) > len(leaves):
            return LACKS_LEAVES
        patience -= size + 100
        if kind == WEIGH:
            state[DECIDE_AT] = n_tasks
            state[N_TASKS] = _weigh(tasks, n_tasks, links, shares, estimates, facts, rows, weights, trial)
            continue
        if kind == DECIDE:
            as_leaf = estimate(counts[node], n_classes, confidence, z)
            state[N_TASKS] = _decide(tasks, n_tasks, tests, links, estimates, facts, as_leaf, trial)
            continue

        if lost_stop > lost_start:
            share: float = np.int64(task[SHARE]).view(np.float64)
            limit = grid_limit(total_of(counts[node]))
            end = copy_rows(rows, weights, start, stop, top, 1.0, 1.0)
            start, stop = top, copy_rows(rows, weights, lost_start, lost_stop, end, share, limit)
            top = stop
        n_children, is_visit = link["n_children"], kind <= REVISIT
        n_keys, joined = sort_by_branch(
            routes, node, facts[PER_VALUE, node], counts, table, rows[start:stop],
            weights[start:stop], keys, lookup, spare_rows, spare_weights, buckets,
        )  # fmt: skip
        n_lost, lost, vector, known = buckets[END, 0], vectors[0, :n_classes], vectors[1], 0.0
        if n_lost and kind != VISIT:
            for label in range(n_classes):
                lost[label] = 0.0
            add_classes(rows[start : start + n_lost], weights[start : start + n_lost], classes, lost)
            known = total_of(weights[start + n_lost : stop])
            known += total_of(counts[node]) if kind == TRY_ADDED else 0.0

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
            known = total_of(counts[node])
        for key in range(1, n_keys):
            child = link["first_child"] + key - 1 if key <= n_children else NONE
            own_start, own_stop = start + buckets[END, key - 1], start + buckets[END, key]
            if own_start == own_stop and not n_lost and not is_visit:
                continue
            is_leaf = child == NONE or not links[child]["n_children"]
            share = 0.0 if child == NONE else shares[child]
            keeps_counts = child != NONE and kind in (VISIT, TRY_ADDED)
            if is_leaf or is_visit:
                for label in range(n_classes):
                    vector[label] = counts[child, label] if keeps_counts else 0.0
                if kind != VISIT:
                    add_classes(rows[own_start:own_stop], weights[own_start:own_stop], classes, vector)
                    share = total_of(vector[:n_classes]) / known if proportional and known else share
                    for label in range(n_classes if n_lost else 0):
                        vector[label] += share * lost[label]
            elif n_lost and proportional:
                already = total_of(counts[child]) if keeps_counts else 0.0
                share = (already + total_of(weights[own_start:own_stop])) / known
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
            weight = total_of(vector[:n_classes])
            if child == NONE:
                at, code = state[N_LEAVES], buckets[KEY_CODE, key]
                leaves[at, 0], leaves[at, 1], leaves[at, 2] = node, code, state[STAMP]
                vector[n_classes] = share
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
