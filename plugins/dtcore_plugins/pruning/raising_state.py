"""The arrays on which the kernel of subtree raising works."""

from typing import NamedTuple

import numpy as np

from dtcore.plugin import Floats, Ints
from dtcore.plugin.compiled import Codes, Records, Routes

VISIT, REVISIT, TRY_ALL, TRY_ADDED, WEIGH, DECIDE = range(6)
"""The kinds of task. The first four send rows down a node's test."""

TASK = np.dtype(
    [
        ("kind", np.int64),
        ("node", np.int64),
        ("start", np.int64),  # its own rows on the stack of rows
        ("stop", np.int64),
        ("lost_start", np.int64),  # the rows that had no value at its parent's test. For WEIGH, at its own
        ("lost_stop", np.int64),
        ("share", np.float64),  # its part of those
        ("top", np.int64),  # the stack of rows is free from here on
        ("largest", np.int64),  # for WEIGH and DECIDE: the heaviest child, or NONE, and that child's own rows
        ("largest_start", np.int64),
        ("largest_stop", np.int64),
    ]
)

PRUNE, PASS, SKIP = range(3)
"""A thread's role at a node: prune it, only pass its rows on, or leave its subtree to another thread."""

FACT = np.dtype(
    [
        ("origin", np.int64),  # the node whose test it now has
        ("n_visits", np.int64),  # new leaves count only if they come from the last one
        ("adds_leaves", np.bool_),  # a category that is new to its test gets a leaf
        ("is_fixed", np.bool_),  # no other test may take its test's place
        ("is_raised", np.bool_),
        ("moves_rows", np.bool_),  # more rows would also move the old ones, as some are shared out beneath it
    ],
    align=True,
)

PROGRESS = np.dtype(
    [
        ("n_tasks", np.int64),
        ("n_leaves", np.int64),  # new ones
        ("decide_at", np.int64),  # the task that waits for the trial under way
        ("trial", np.float64),  # the estimate so far of the subtree that is being tried
        ("limit", np.float64),  # what it must stay below to be raised
    ]
)

NEW_LEAF = np.dtype([("node", np.int64), ("category", np.int64), ("visit", np.int64), ("share", np.float64)])


class Pruned(NamedTuple):
    """The tree, which all threads change in place, each in its own subtrees."""

    routes: Routes
    shares: Floats
    counts: Floats
    estimates: Floats
    """[node]: the errors that its pruned subtree is expected to make."""
    facts: Records


class Training(NamedTuple):
    table: Codes
    labels: Ints
    proportional: bool
    """Whether a branch's share of the missing rows follows its known weight."""
    confidence: float
    z: float


class Stacks(NamedTuple):
    """One thread's work. All of it is here, so the kernel can pause after any task."""

    progress: Records
    """PROGRESS[1]"""
    tasks: Records
    rows: Ints
    weights: Floats
    """Empty if all are 1."""
    leaves: Records
    """NEW_LEAF[leaf]: those that raising calls for."""
    leaf_counts: Floats
    roles: Ints
    """[node]"""


class Scratch(NamedTuple):
    """Room for sorting one task's rows by their keys: 0 for no value, then the branches, then new categories."""

    keys: Ints
    """[row]"""
    rows: Ints
    weights: Floats
    lookup: Ints
    ends: Ints
    """[key]: where its rows end."""
    category_of: Ints
    """[key] of a new category."""
    key_of: Ints
    """[category], or 0 while it has none."""
    lost: Floats
    """[class] weights of the rows without a value."""
    counts: Floats
    """[class] weights of one branch."""
