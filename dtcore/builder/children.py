"""The children of a batch's splits, and how the open ones become new batches."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Ints, Seeds
from dtcore.errors import DataError
from dtcore.hooks.context import Context
from dtcore.hooks.manager import Hooks
from dtcore.hooks.nodes import Children, NodeFacts, Nodes
from dtcore.hooks.splits import Routing, Splits
from dtcore.index.ranked import RankedTests, join_tests
from dtcore.kernels.layouts import Division
from dtcore.kernels.records import BRANCH, CATEGORIES, CUT, KNOWN, LINK, NONE
from dtcore.rows.node_rows import NodeRows
from dtcore.rows.partition import Partition
from dtcore.seeds import child_seeds
from dtcore.targets import Summary
from dtcore.threads import ThreadPool
from dtcore.tree.structure import offsets, spans
from dtcore.tuning import Tuning

ENTRY_BYTES = 32
"""What an entry takes besides its place in each sorted list."""


class Batch(NamedTuple):
    """Some open nodes at one depth, with their rows."""

    ids: Ints
    """[node]: its place in the draft."""
    facts: NodeFacts
    rows: NodeRows


class NodeSeeds:
    """Some nodes' seeds, which are worked out from their ancestors' only if a component asks."""

    def __init__(self, source: "Seeds | tuple[Any, Callable[[], tuple[Ints, Ints]]]") -> None:
        """The seeds, or those of the parents' batch and a function that gives each node's parent and branch."""
        self._source = source

    def __call__(self) -> Seeds:
        unknown, known = [], self
        while isinstance(source := known._source, tuple):  # a loop, since a tree may be thousands deep
            unknown.append((known, source[1]))
            known = source[0]
        seeds = source
        for level, paths in reversed(unknown):
            parents, branches = paths()
            seeds = level._source = child_seeds(seeds[parents], branches)
        return seeds


def still_open(context: Context, hooks: Hooks, mixed: Ints, facts_of: Callable[[Ints], NodeFacts]) -> Ints:
    """Those of some nodes with mixed targets that no rule stops."""
    if len(mixed) and "dtcore_stop" in hooks.answered:
        stopped = hooks.stop(Nodes(facts_of(mixed), context), context)
        return mixed if stopped is None else mixed[~stopped]
    return mixed


class Offspring:
    """The children of some splits, counted but not yet gathered."""

    def __init__(self, splits: Splits, routing: Routing, hooks: Hooks, context: Context) -> None:
        self._hooks, self._context, self._parents = hooks, context, splits.nodes._facts
        self.links, self.shares, self.tests = _links_and_shares(splits, routing)
        self.summary, self._split = self._count(splits)
        self._parent, self._n_statistics = splits.node[self._split], splits.branch_statistics.shape[1]
        self._inherited: dict[int, Any] = {}
        if "dtcore_inherit" in hooks.answered:
            every = np.arange(len(self.shares))
            branch = _paths(self._parent, self._split, self.links, every)[1]
            self._inherited = hooks.inherit(
                splits, Children(self._facts(every), context, self._split, branch), context
            )

    def _count(self, splits: Splits) -> tuple[Summary, Ints]:
        """The children, and `[child]`: the split that it comes from."""
        rows, routes = splits.nodes._rows, self.tests.routes(self.links)
        branches = rows.branches(splits.node, routes, self.tests.codes_of(rows.index))
        division = Division(splits.node, self.links, self.shares, branches)
        above = self._parents.summary.moments.take(splits.node, 0)
        self._partition = Partition(
            rows, division, splits.first, splits.branch_statistics, self._context.target, above
        )
        if self._partition.stranded != NONE:
            raise self._no_branch(splits.column[self._partition.stranded])
        return self._partition.children, self._partition.sizes.split

    def _no_branch(self, column: int) -> DataError:
        name = self._context.columns[column].name
        return DataError(f"The column {name!r} has missing values, and the recipe gives them no branch.")

    def still_open(self) -> Ints:
        """The children whose targets differ and that no rule stops."""
        mixed = self._context.target.is_mixed(self.summary).nonzero()[0]
        return still_open(self._context, self._hooks, mixed, self._facts)

    def in_batches(
        self, chosen: Ints, first_id: int, pool: ThreadPool, tuning: Tuning, *, is_last_use: bool
    ) -> Sequence[Callable[[], Batch]]:
        """Batches that fit in memory, largest first. A thread with nothing to do is given a half.

        With `is_last_use`, no other split will be made from the parents' batch.
        """
        parent, sizes = self._partition.parent, self._partition.sizes.n_entries.take(chosen)
        n_columns, n_rows = parent.index.codes.shape
        entry_bytes, n_entries = ENTRY_BYTES + 4 * len(parent.lists), int(np.add.reduce(sizes))
        branch_bytes = ENTRY_BYTES + 8 * self._n_statistics
        most, ends = tuning.batch_bytes and max(tuning.batch_bytes, n_rows * entry_bytes), [0, len(chosen)]
        if n_entries * entry_bytes + len(chosen) * parent.index.n_branches * branch_bytes > most:
            needs = (
                sizes * entry_bytes + np.minimum(sizes * n_columns, parent.index.n_branches) * branch_bytes
            )
            ends[1:1] = (np.diff(needs.cumsum() // max(1, most // 2)).nonzero()[0] + 1).tolist()
        elif is_last_use and pool.idle and len(chosen) > 1 and n_entries * n_columns >= tuning.thread_cells:
            excess = np.abs(sizes[:-1].cumsum() / n_entries - 0.5)
            if excess.min() < 0.2:
                ends.insert(1, int(excess.argmin()) + 1)
        gather = functools.partial(self._gather, first_id, pool, tuning, is_last_use and len(ends) == 2)
        if len(ends) == 2:
            return [Pending(gather, chosen, n_entries)] if len(chosen) else []
        parent.spare = None
        parts = (slice(start, stop) for start, stop in itertools.pairwise(ends) if start < stop)
        # The stack pops the smallest first, so that the parents' lists are freed before the largest grows deep.
        return sorted(
            (Pending(gather, chosen[part], int(sizes[part].sum())) for part in parts),
            key=lambda one: -one.size,
        )

    def _gather(
        self, first_id: int, pool: ThreadPool, tuning: Tuning, is_last_use: bool, chosen: Ints
    ) -> Batch:
        rows = self._partition.gather(chosen, pool, tuning, is_last_use=is_last_use)
        return Batch(chosen + first_id, self._facts(chosen), rows)

    def _facts(self, chosen: Ints) -> NodeFacts:
        parents, paths = (
            self._parents,
            functools.partial(_paths, self._parent, self._split, self.links, chosen),
        )
        inherited = {key: state[chosen] for key, state in self._inherited.items()}
        trees = parents.trees.take(self._parent.take(chosen))
        return NodeFacts(
            self.summary.take(chosen), parents.depth + 1, NodeSeeds((parents.seeds, paths)), trees, inherited
        )


class Pending:
    """A batch that waits its turn. It lets go of its parents' rows once it has its own."""

    def __init__(self, gather: Callable[[Ints], Batch], chosen: Ints, size: int) -> None:
        self._source, self.size = [(gather, chosen)], size

    def __call__(self) -> Batch:
        gather, chosen = self._source.pop()
        return gather(chosen)


def _paths(parent: Ints, split: Ints, links: Any, chosen: Ints) -> tuple[Ints, Ints]:
    return parent[chosen], chosen - links["first_child"][split[chosen]]


def n_children_of(splits: Splits, routing: Routing) -> Ints:
    """[split]: its branches, with any that its missing rows get to themselves."""
    if routing.own_branch is None:
        return splits.first[1:] - splits.first[:-1]
    return splits.n_branches + (routing.own_branch & (splits.missing_weight > 0))


def _links_and_shares(splits: Splits, routing: Routing) -> tuple[Any, Any, RankedTests]:
    """Each split's link, each child's share, and the splits' tests followed by their surrogates."""
    links, shares, tests = np.zeros(len(splits), LINK), routing.shares, splits._tests
    links["first_child"] = splits.first[:-1]
    n_children = links["n_children"] = n_children_of(splits, routing)
    is_known = None if splits._rivals._proposed is None else tests.records["kind"] == KNOWN
    if is_known is not None:  # such a test has settled where its missing rows go
        shares = np.where(is_known[splits.split], np.arange(len(shares)) - splits.first[splits.split], shares)
    if routing.otherwise is not None:
        records = tests.records.copy()
        np.copyto(records["otherwise"], routing.otherwise, "unsafe", records["kind"] == CATEGORIES)
        tests = tests._replace(records=records)
    if routing.own_branch is not None:
        own = n_children > splits.n_branches
        shares = np.insert(shares * ~own[splits.split], splits.first[1:][own], 1.0)
        links["first_child"] = offsets(n_children)
    if routing.surrogates is not None and routing.surrogate_branch is not None:
        nodes = routing.surrogates.node
        first = links["first_surrogate"] = nodes.searchsorted(splits.node)
        links["n_surrogates"] = (nodes.searchsorted(splits.node, "right") - first) * (
            1 if is_known is None else ~is_known
        )
        tests = join_tests([tests, _standing_for(routing.surrogates, routing.surrogate_branch)])
    return links, shares, tests


def _standing_for(surrogates: Splits, stands_for: Ints) -> RankedTests:
    """The surrogates' tests, leading to the branches that they stand for. Categories that lead to none are dropped."""
    tests, first = surrogates._tests, surrogates.first[:-1]
    records, is_cut = tests.records.copy(), tests.records["kind"] == CUT
    records["below"][is_cut], records["otherwise"][is_cut] = (
        stands_for[first[is_cut]],
        stands_for[first[is_cut] + 1],
    )
    owner = np.arange(len(records)).repeat(records["n_values"])
    groups = tests.groups.take(spans(records["first_value"], records["n_values"]), 0)
    groups[:, BRANCH] = stands_for[first[owner] + groups[:, BRANCH]]
    leads = groups[:, BRANCH] != NONE
    records["n_values"] = np.bincount(owner[leads], minlength=len(records))
    records["first_value"] = offsets(records["n_values"])
    return tests._replace(records=records, groups=groups[leads])
