"""Runs the kernel of subtree raising: gives it room, shares the subtrees among threads, and rebuilds the tree."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.plugin import Context, Floats, Ints, Structure, Trait, Tree
from dtcore.plugin.compiled import LOOKUP_SIZE, Records
from dtcore_plugins.pruning.raising_kernel import LACKS_LEAVES, LACKS_ROWS, advance
from dtcore_plugins.pruning.raising_state import (
    FACT,
    NEW_LEAF,
    PASS,
    PROGRESS,
    PRUNE,
    SKIP,
    TASK,
    Pruned,
    Scratch,
    Stacks,
    Training,
)

THREAD_WORK = 20_000
"""Rows below which a second thread is not worth its start."""


def prune_with_raising(tree: Tree, context: Context, confidence: float, z: float) -> Tree:
    job = _Job(tree.structure, context, confidence, z)
    n_workers = context.n_threads if len(context.sample) >= THREAD_WORK else 1
    roles = np.full(tree.n_nodes, PRUNE, np.int8)
    if n_workers > 1:
        roles[:], own_roles = _assign_subtrees(tree.structure, n_workers)
        context.map(job.run, own_roles)
    job.run(roles)
    if not job.tree.facts["is_raised"].any():
        return tree.cut(job.tree.routes.links["n_children"] == 0)
    structure = job.structure()
    del job  # its copy of the counts
    return context.finish(structure, steered=True, check=False)


def _assign_subtrees(structure: Structure, n_workers: int) -> tuple[Ints, list[Ints]]:
    """Each node's role in the last run, which prunes the top, and in each worker's run before it."""
    weight = structure.counts.sum(axis=1)
    top = weight > weight[0] / (3 * n_workers)
    roots = (~top & top[structure.parents] & ~structure.is_leaf).nonzero()[0]
    last = np.full(structure.n_nodes, PRUNE, np.int8)
    last[roots] = SKIP
    own_roles: list[Ints] = [np.where(top, PASS, last).astype(np.int8) for _ in range(n_workers)]
    loads = [0.0] * n_workers
    work = weight * np.log2(structure.subtree_sums(np.ones(structure.n_nodes)) + 1) ** 2
    for root in roots[np.argsort(-work[roots])].tolist():
        worker = loads.index(min(loads))
        own_roles[worker][root] = PRUNE
        loads[worker] += work[root]
    return last, own_roles


class _Job:
    def __init__(self, structure: Structure, context: Context, confidence: float, z: float) -> None:
        self.source, self.context, coded = structure, context, context.coded(structure)
        facts, self.sample = np.zeros(structure.n_nodes, FACT), coded.sample
        facts["origin"], facts["adds_leaves"] = np.arange(structure.n_nodes), coded.adds_leaves
        facts["is_fixed"] = context.restricted(structure)
        counts = context.steered(structure).copy()
        self.tree = Pruned(coded.routes, structure.shares.copy(), counts, np.empty(structure.n_nodes), facts)
        self.training = Training(
            coded.table, coded.labels, context.recipe.has(Trait.PROPORTIONAL), confidence, z
        )
        most_categories = max(len(column.categories) for column in context.columns)
        self.most_keys = max(most_categories, int(structure.links["n_children"].max())) + 2
        self.new_leaves: list[tuple[Records, Floats]] = []

    def run(self, roles: Ints) -> None:
        stacks, n_rows = self._stacks(roles), len(self.sample)
        by_key, by_class = np.zeros((3, self.most_keys), np.int64), np.empty((2, self.context.n_classes))
        by_row = np.empty(n_rows, np.int32), np.empty(n_rows, np.uint32), np.empty(n_rows)
        scratch = Scratch(
            *by_row,
            np.empty(LOOKUP_SIZE, np.int32),
            by_key[0],
            by_key[1],
            by_key[2],
            by_class[0],
            by_class[1],
        )
        while stacks.progress["n_tasks"][0]:
            lack = advance(self.tree, self.training, stacks, scratch)
            self.context.check()
            if lack == LACKS_ROWS:
                stacks = stacks._replace(rows=_doubled(stacks.rows), weights=_doubled(stacks.weights))
            elif lack == LACKS_LEAVES:
                stacks = stacks._replace(
                    leaves=_doubled(stacks.leaves), leaf_counts=_doubled(stacks.leaf_counts)
                )
        n_leaves = stacks.progress["n_leaves"][0]
        if n_leaves:
            self.new_leaves.append((stacks.leaves[:n_leaves], stacks.leaf_counts[:n_leaves]))

    def _stacks(self, roles: Ints) -> Stacks:
        """With the root's first visit as the one task."""
        sample, n_rows = self.sample, len(self.sample)
        shares_rows = self.context.has_missing and np.count_nonzero(self.tree.shares % 1)
        rows = np.empty(2 * n_rows, np.uint32)
        weights = np.empty(2 * n_rows if sample.weights is not None or shares_rows else 0)
        rows[:n_rows], weights[:n_rows] = sample.rows, 1.0 if sample.weights is None else sample.weights
        tasks, progress = np.zeros(2 * self.source.n_nodes + 4, TASK), np.zeros(1, PROGRESS)
        tasks["stop"][0] = tasks["top"][0] = n_rows
        progress["n_tasks"] = 1
        return Stacks(
            progress,
            tasks,
            rows,
            weights,
            np.empty(64, NEW_LEAF),
            np.empty((64, self.context.n_classes)),
            roles,
        )

    def structure(self) -> Structure:
        """The pruned tree, with its real thresholds and its new leaves."""
        tree, links = self.tree, self.tree.routes.links
        tests = self.source.tests.take(tree.facts["origin"])
        tests["otherwise"] = tree.routes.tests["otherwise"]
        draft = attrs.evolve(self.source, tests=tests, links=links, shares=tree.shares, counts=tree.counts)
        structure, kept = draft.compact(links["n_children"] == 0)
        if not self.new_leaves:
            return structure
        leaves, counts = map(np.concatenate, zip(*self.new_leaves, strict=True))
        place = np.full(self.source.n_nodes, -1)
        place[kept] = np.where(structure.is_leaf, -1, np.arange(len(kept)))
        live = (place[leaves["node"]] >= 0) & (tree.facts["n_visits"][leaves["node"]] == leaves["visit"])
        leaves = leaves[live]
        return structure.with_leaves(place[leaves["node"]], leaves["category"], counts[live], leaves["share"])


def _doubled(array: NDArray[Any]) -> NDArray[Any]:
    larger = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
