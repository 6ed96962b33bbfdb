"""Error-based pruning with subtree raising, compiled. The recursion that it unrolls is:

    prune(node, rows):
        divide the rows among the children, and prune each                       (VISIT, REVISIT)
        try sending all the rows down the largest child's subtree                (WEIGH, then TRY_ALL or TRY_ADDED)
        become a leaf, or take that child's place and prune again, or stay       (DECIDE)

A first visit trusts the counts that the builder left. After a subtree is raised, its nodes are counted afresh.
"""

from typing import Any

import numpy as np

from dtcore.plugin import WEIGHT_TOLERANCE
from dtcore.plugin.compiled import CODE, KNOWN, NONE, kernel, step
from dtcore_plugins.pruning.estimate import SLACK, estimate
from dtcore_plugins.pruning.raising_rows import add_classes, copy_rows, sort_by_branch, total_of
from dtcore_plugins.pruning.raising_state import (
    DECIDE,
    PRUNE,
    REVISIT,
    SKIP,
    TRY_ADDED,
    TRY_ALL,
    VISIT,
    WEIGH,
    Pruned,
    Scratch,
    Stacks,
    Training,
)

ROWS_PER_CALL = 1 << 24
"""The kernel returns after about this many, so that Ctrl-C is seen."""

LACKS_ROWS, LACKS_LEAVES = 1, 2


@kernel
def advance(tree: Pruned, training: Training, stacks: Stacks, scratch: Scratch) -> int:
    """Work through the tasks for a while. Returns 0, or what it lacks room for."""
    progress, patience = stacks.progress[0], ROWS_PER_CALL
    while progress["n_tasks"] and patience > 0:
        task = stacks.tasks[progress["n_tasks"] - 1]
        kind, node = task["kind"], task["node"]
        size = task["stop"] - task["start"] + (task["lost_stop"] - task["lost_start"] if kind < WEIGH else 0)
        if task["top"] + size > len(stacks.rows):
            return LACKS_ROWS
        may_add_leaves = kind <= REVISIT and tree.facts[node]["adds_leaves"]
        if may_add_leaves and progress["n_leaves"] + min(size, len(scratch.ends)) > len(stacks.leaves):
            return LACKS_LEAVES
        patience -= size + 100
        if kind == WEIGH:
            _weigh(tree, stacks, task)
        elif kind == DECIDE:
            _decide(tree, training, progress, task)
        else:
            _send_down(tree, training, stacks, scratch, task)
    return 0


@step
def _push(stacks: Stacks, kind: int, node: int, start: int, stop: int, top: int) -> Any:
    progress = stacks.progress[0]
    task = stacks.tasks[progress["n_tasks"]]
    task["kind"], task["node"], task["start"], task["stop"], task["top"] = kind, node, start, stop, top
    task["lost_start"] = task["lost_stop"] = 0
    progress["n_tasks"] += 1
    return task


@step
def _send_down(tree: Pruned, training: Training, stacks: Stacks, scratch: Scratch, task: Any) -> None:
    """Divide a task's rows by its node's test. Leaves get their estimates, and other children tasks of their own."""
    kind, node, start, stop, top = task["kind"], task["node"], task["start"], task["stop"], task["top"]
    progress, link = stacks.progress[0], tree.routes.links[node]
    if task["lost_stop"] > task["lost_start"]:
        start, end = top, copy_rows(stacks, start, stop, top, 1.0, 1.0)
        stop = top = copy_rows(
            stacks, task["lost_start"], task["lost_stop"], end, task["share"], total_of(tree.counts[node])
        )
    n_keys, joined = sort_by_branch(
        tree, training, node, stacks.rows[start:stop], stacks.weights[start:stop], scratch
    )
    lost_stop, is_visit = start + scratch.ends[0], kind <= REVISIT
    known = _weigh_lost(tree, training, stacks, scratch, kind, node, start, stop)

    progress["n_tasks"] -= 1
    prunes, heaviest = kind == REVISIT or (kind == VISIT and stacks.roles[node] == PRUNE), 0.0
    if is_visit and joined != NONE:
        tree.routes.tests[node]["otherwise"] = joined
    if prunes:  # the task stays beneath its children's, to weigh them
        fact, tree.estimates[node] = tree.facts[node], 0.0
        fact["moves_rows"] = (training.proportional and lost_stop > start) or n_keys > link["n_children"] + 1
        fact["n_visits"] += 1
        _push(stacks, WEIGH, node, start, stop, top)
        task["lost_stop"], task["largest"] = lost_stop, NONE

    for key in range(1, n_keys):
        child = link["first_child"] + key - 1 if key <= link["n_children"] else NONE
        own_start, own_stop = start + scratch.ends[key - 1], start + scratch.ends[key]
        if own_start == own_stop and lost_stop == start and not is_visit:
            continue
        share = _count_branch(tree, training, stacks, scratch, kind, child, own_start, own_stop, known)
        if child == NONE or not tree.routes.links[child]["n_children"]:
            expected = estimate(scratch.counts, training.confidence, training.z)
            if not is_visit:
                progress["trial"] += expected - (
                    tree.estimates[child] if kind == TRY_ADDED and child != NONE else 0.0
                )
            elif prunes:
                tree.estimates[node if child == NONE else child] = expected + (
                    tree.estimates[node] if child == NONE else 0.0
                )
        elif (kind != VISIT or stacks.roles[child] != SKIP) and (own_start < own_stop or share > 0):
            pushed = _push(stacks, kind, child, own_start, own_stop, top)
            if share > 0:
                pushed["lost_start"], pushed["lost_stop"], pushed["share"] = start, lost_stop, share
        if prunes:
            heaviest = _keep_branch(tree, stacks, scratch, task, key, child, share, heaviest)
    # More rows never lower an estimate, so a trial that is already too costly can end.
    if not is_visit and progress["trial"] > progress["limit"] + SLACK:
        progress["n_tasks"] = progress["decide_at"] + 1


@step
def _weigh_lost(
    tree: Pruned,
    training: Training,
    stacks: Stacks,
    scratch: Scratch,
    kind: int,
    node: int,
    start: int,
    stop: int,
) -> float:
    """Count the sorted rows that lack a value. Returns the weight of the others, or 0 if no share may change."""
    lost_stop, known = start + scratch.ends[0], 0.0
    if lost_stop > start and kind != VISIT:
        for label in range(len(scratch.lost)):
            scratch.lost[label] = 0.0
        add_classes(stacks, start, lost_stop, training.labels, scratch.lost)
        known = total_of(stacks.weights[lost_stop:stop]) + (
            total_of(tree.counts[node]) if kind == TRY_ADDED else 0.0
        )
    elif kind == REVISIT:
        known = total_of(tree.counts[node])
    return known if training.proportional and tree.routes.tests[node]["kind"] != KNOWN else 0.0


@step
def _count_branch(
    tree: Pruned,
    training: Training,
    stacks: Stacks,
    scratch: Scratch,
    kind: int,
    child: int,
    start: int,
    stop: int,
    known: float,
) -> float:
    """Returns a branch's share of the rows without a value, and fills `scratch.counts` where they will be read."""
    counts, share = scratch.counts, 0.0 if child == NONE else tree.shares[child]
    keeps_counts = child != NONE and kind in (VISIT, TRY_ADDED)
    if (
        kind > REVISIT and child != NONE and tree.routes.links[child]["n_children"]
    ):  # a trial reads only leaves
        if known > 0:
            share = (
                (total_of(tree.counts[child]) if keeps_counts else 0.0) + total_of(stacks.weights[start:stop])
            ) / known
        return share
    for label in range(len(counts)):
        counts[label] = tree.counts[child, label] if keeps_counts else 0.0
    if kind != VISIT:
        add_classes(stacks, start, stop, training.labels, counts)
        share = total_of(counts) / known if known > 0 else share
        for label in range(len(counts) if scratch.ends[0] else 0):
            counts[label] += share * scratch.lost[label]
    return share


@step
def _keep_branch(
    tree: Pruned,
    stacks: Stacks,
    scratch: Scratch,
    task: Any,
    key: int,
    child: int,
    share: float,
    heaviest: float,
) -> float:
    """Store a visited branch, and note it in the task if it is the largest so far. Returns the largest's weight."""
    node, counts, weight = task["node"], scratch.counts, total_of(scratch.counts)
    if child != NONE:
        tree.shares[child] = share
        for label in range(len(counts)):
            tree.counts[child, label] = counts[label]
        if heaviest - weight >= WEIGHT_TOLERANCE:
            return heaviest
        task["largest"] = child
        task["largest_start"], task["largest_stop"] = (
            task["start"] + scratch.ends[key - 1],
            task["start"] + scratch.ends[key],
        )
        return weight
    at, category, test = stacks.progress[0]["n_leaves"], scratch.category_of[key], tree.routes.tests[node]
    leaf = stacks.leaves[at]
    leaf["node"], leaf["category"], leaf["visit"], leaf["share"] = (
        node,
        category,
        tree.facts[node]["n_visits"],
        share,
    )
    for label in range(len(counts)):
        stacks.leaf_counts[at, label] = counts[label]
    stacks.progress[0]["n_leaves"] += 1
    # The last branch wins a tie, and this leaf's place among them is its category's.
    rival = task["largest"] - tree.routes.links[node]["first_child"]
    is_later = (
        0 <= rival < test["n_values"] and category > tree.routes.groups[test["first_value"] + rival, CODE]
    )
    if weight - heaviest > (-WEIGHT_TOLERANCE if is_later else WEIGHT_TOLERANCE):
        task["largest"] = NONE
    return heaviest


@step
def _weigh(tree: Pruned, stacks: Stacks, task: Any) -> None:
    """Add up a node's pruned children, and start the trial of the largest."""
    node, largest, start, stop, top = task["node"], task["largest"], task["start"], task["stop"], task["top"]
    progress, link, facts = stacks.progress[0], tree.routes.links[node], tree.facts
    for child in range(link["first_child"], link["first_child"] + link["n_children"]):
        tree.estimates[node] += tree.estimates[child]
        facts[node]["moves_rows"] |= facts[child]["moves_rows"]
    task["kind"], progress["decide_at"] = DECIDE, progress["n_tasks"] - 1
    progress["trial"], progress["limit"] = np.inf, tree.estimates[node] + SLACK
    if largest == NONE or not tree.routes.links[largest]["n_children"] or facts[node]["is_fixed"]:
        return
    kind, progress["trial"] = TRY_ALL, 0.0
    if not facts[largest][
        "moves_rows"
    ]:  # its own rows would stay where they are, so only the others are sent
        end = copy_rows(stacks, task["lost_stop"], task["largest_start"], top, 1.0, 1.0)
        end = copy_rows(stacks, task["largest_stop"], stop, end, 1.0, 1.0)
        if tree.shares[largest] < 1:
            end = copy_rows(
                stacks, start, task["lost_stop"], end, 1 - tree.shares[largest], total_of(tree.counts[node])
            )
        kind, progress["trial"], start, stop, top = TRY_ADDED, tree.estimates[largest], top, end, end
    _push(stacks, kind, largest, start, stop, top)


@step
def _decide(tree: Pruned, training: Training, progress: Any, task: Any) -> None:
    """Make a node a leaf, raise its largest child, or let it stay."""
    node, largest, routes, fact = task["node"], task["largest"], tree.routes, tree.facts[task["node"]]
    as_leaf = estimate(tree.counts[node], training.confidence, training.z)
    if as_leaf < min(tree.estimates[node], progress["trial"]) + SLACK:
        routes.links[node]["n_children"], tree.estimates[node], fact["moves_rows"] = 0, as_leaf, False
    elif progress["trial"] < progress["limit"]:
        routes.tests[node], routes.links[node], fact["is_raised"] = (
            routes.tests[largest],
            routes.links[largest],
            True,
        )
        fact["origin"], fact["adds_leaves"] = (
            tree.facts[largest]["origin"],
            tree.facts[largest]["adds_leaves"],
        )
        task["kind"], task["lost_stop"] = REVISIT, 0
        return
    progress["n_tasks"] -= 1
