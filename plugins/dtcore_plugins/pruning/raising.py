"""Runs the kernel of subtree raising: gives it room, shares the subtrees among threads, and rebuilds the tree."""

import itertools
from typing import Any

import attrs
import numpy as np

from dtcore.plugin import (
    LOOKUP_SIZE,
    Context,
    Floats,
    Ints,
    Structure,
    Trait,
    Tree,
    has_branch_per_value,
    traits_of,
)
from dtcore_plugins.pruning import raising_kernel as machine

THREAD_WORK = 20_000
"""Rows below which a second thread is not worth its start."""


def prune_with_raising(tree: Tree, context: Context, confidence: float, z: float) -> Tree:
    job = _Job(tree.structure, context, confidence, z)
    n_workers = context.crew.n_threads if len(context.classes) >= THREAD_WORK else 1
    roles = np.full(tree.n_nodes, machine.PRUNE, np.int8)
    if n_workers > 1:
        roles[:], own_roles = _deal_subtrees(tree.structure, n_workers)
        context.map(job.run, own_roles)
    job.run(roles)
    if not job.facts[machine.RAISED].any():
        return tree.cut(job.links["n_children"] == 0)
    structure = job.structure()
    del job  # its copy of the counts
    return context.finish(structure, sound=True)


def _deal_subtrees(structure: Structure, n_workers: int) -> tuple[Ints, list[Ints]]:
    """Each node's role in the last run, which prunes the top, and in each worker's run before it."""
    weight = structure.counts.sum(axis=1)
    top = weight > weight[0] / (3 * n_workers)
    roots = (~top & top[structure.parents] & ~structure.is_leaf).nonzero()[0]
    last = np.full(structure.n_nodes, machine.PRUNE, np.int8)
    last[roots] = machine.SKIP
    own_roles: list[Ints] = [np.where(top, machine.PASS, last).astype(np.int8) for _ in range(n_workers)]
    loads = [0.0] * n_workers
    work = weight * np.log2(structure.subtree_sums(np.ones(structure.n_nodes)) + 1) ** 2
    for root in roots[np.argsort(-work[roots])].tolist():
        worker = loads.index(min(loads))
        own_roles[worker][root] = machine.PRUNE
        loads[worker] += work[root]
    return last, own_roles


class _Job:
    def __init__(self, structure: Structure, context: Context, confidence: float, z: float) -> None:
        self.source, self.context, self.bound = structure, context, (confidence, z)
        self.tests, self.surrogates = context.ranked(structure.tests), context.ranked(structure.surrogates)
        self.links, self.shares = structure.links.copy(), structure.shares.copy()
        self.counts, self.estimates = context.steered(structure).copy(), np.empty(structure.n_nodes)
        self.facts = np.zeros((machine.N_FACTS, structure.n_nodes), np.int64)
        self.facts[machine.ORIGIN] = np.arange(structure.n_nodes)
        if len(structure.groups) and Trait.MANY_BRANCHES in traits_of(context.recipe.categorical_split):
            self.facts[machine.PER_VALUE] = has_branch_per_value(structure)
        self.widest = max(2, *(len(column.categories) for column in context.columns)) + 1
        self._runs = itertools.count()  # each run stamps its visits with numbers of its own
        self.new_leaves: list[tuple[Ints, Floats]] = []

    def run(self, roles: Ints) -> None:
        context, n_rows, n_classes = self.context, len(self.context.classes), self.context.n_classes
        shared_out = context.has_missing and np.count_nonzero(self.shares % 1)
        is_weighted = context.row_weights is not None or shared_out
        rows, weights = np.empty(2 * n_rows, np.uint32), np.empty(2 * n_rows if is_weighted else 0)
        rows[:n_rows] = np.arange(n_rows)
        weights[:n_rows] = 1.0 if context.row_weights is None else context.row_weights
        tasks = np.zeros((2 * self.source.n_nodes + 4, machine.TASK_FIELDS), np.int64)
        tasks[0, machine.STOP] = tasks[0, machine.TOP] = n_rows
        state, trial = np.zeros(machine.STATE_FIELDS, np.int64), np.zeros(2)
        state[machine.N_TASKS], state[machine.STAMP] = 1, next(self._runs) << 40
        leaves, leaf_weights = np.empty((64, 3), np.int64), np.empty((64, n_classes + 1))
        scratch: tuple[Any, ...] = (
            np.empty(n_rows, np.int32), np.empty(LOOKUP_SIZE, np.int32), np.empty(n_rows, np.uint32),
            np.empty(n_rows), np.zeros((3, self.widest + 1), np.int64), np.empty((2, n_classes + 1)),
        )  # fmt: skip
        while state[machine.N_TASKS]:
            lack = machine.advance(
                self.source.routes._replace(tests=self.tests, links=self.links, surrogates=self.surrogates),
                self.shares, self.counts,
                self.estimates, self.facts, roles, context.grid.as_codes, context.classes,
                context.recipe.has(Trait.PROPORTIONAL), *self.bound, state, trial, tasks, rows, weights, leaves,
                leaf_weights, *scratch,
            )  # fmt: skip
            context.crew.check()
            if lack == machine.LACKS_ROWS:
                rows, weights = _doubled(rows), _doubled(weights)
            elif lack == machine.LACKS_LEAVES:
                leaves, leaf_weights = _doubled(leaves), _doubled(leaf_weights)
        self.new_leaves.append((leaves[: state[machine.N_LEAVES]], leaf_weights[: state[machine.N_LEAVES]]))

    def structure(self) -> Structure:
        tests = self.source.tests.take(self.facts[machine.ORIGIN])
        tests["otherwise"] = self.tests["otherwise"]
        draft = attrs.evolve(
            self.source, tests=tests, links=self.links, shares=self.shares, counts=self.counts
        )
        structure, kept = draft.compact(self.links["n_children"] == 0)
        leaves, weights = map(np.concatenate, zip(*self.new_leaves, strict=True))
        if not len(leaves):
            return structure
        place = np.full(self.source.n_nodes, -1)
        place[kept] = np.where(structure.is_leaf, -1, np.arange(len(kept)))
        node, code, stamp = leaves.T
        live = (place[node] >= 0) & (self.facts[machine.VISIT_STAMP, node] == stamp)
        return structure.with_leaves(place[node[live]], code[live], weights[live, :-1], weights[live, -1])


def _doubled(array: np.ndarray) -> np.ndarray:
    larger = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
