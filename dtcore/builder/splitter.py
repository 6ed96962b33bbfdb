"""Find the best split of each open node. It changes nothing."""

import copy
import functools

import numpy as np

from dtcore.arrays import Bools, Floats
from dtcore.builder.cuts import CutSearch
from dtcore.builder.groupings import search_groupings
from dtcore.builder.proposed import enter_proposals
from dtcore.hooks.context import Context
from dtcore.hooks.manager import Hooks
from dtcore.hooks.nodes import NO_LIMIT, NodeFacts, Nodes, OpenNodes, Rows
from dtcore.hooks.splits import Rivals, Splits
from dtcore.hooks.traits import Trait
from dtcore.kernels.layouts import BestSplits
from dtcore.rows.fetching import fetch, plan_fetched
from dtcore.rows.lines import LinedUp
from dtcore.rows.node_rows import NodeRows
from dtcore.rows.segments import Task, plan_tasks
from dtcore.rows.tables import no_splits_yet
from dtcore.threads import ThreadPool
from dtcore.tuning import Tuning

NO_LEAD = np.empty(0)


class Splitter:
    def __init__(self, hooks: Hooks, context: Context, tuning: Tuning, pool: ThreadPool) -> None:
        self._hooks, self._context, self._tuning, self._pool = hooks, context, tuning, pool
        self._cuts, self._seeks_cuts = (
            CutSearch(hooks, context, tuning),
            not context.recipe.has(Trait.PROPOSES_CUTS),
        )
        self._winners_only = tuning.shortcuts and not hooks.reads_rivals

    def open(self, facts: NodeFacts, rows: NodeRows) -> OpenNodes:
        """The nodes with their rows, and with the sums that the components ask for."""
        context = self._context
        statistics, sums = self._hooks.statistics(Rows(rows, Nodes(facts, context)), context)
        return OpenNodes(
            facts, context, rows, rows.tally(context.n_classes, statistics, facts.summary.counts), sums
        )

    def best_splits(self, nodes: OpenNodes, wanted: Bools | None = None) -> Splits | None:
        """The winning test of each node that has one which the rules accept."""
        rivals = self.rivals(nodes, wanted, winners_only=self._winners_only)
        if self._winners_only:
            rivals._in_full = functools.cache(functools.partial(self.rivals, nodes, wanted))
        splits = self._hooks.choose_column(rivals, self._context)
        accepted = None if splits is None else self._hooks.accept(splits, self._context)
        if splits is None or accepted is None or (n_accepted := np.count_nonzero(accepted)) == len(splits):
            return splits
        return splits.take(accepted) if n_accepted else None

    def narrower_split(self, nodes: OpenNodes, node: int, most_branches: int) -> Splits | None:
        """One node's best split among those with no more than this many branches."""
        narrowed, wanted = copy.copy(nodes), np.zeros(nodes.missing_weight.shape, np.bool_)
        narrowed.most_branches, wanted[node] = most_branches, True
        return self.best_splits(narrowed, wanted)

    def rivals(self, nodes: OpenNodes, wanted: Bools | None = None, *, winners_only: bool = False) -> Rivals:
        """The best test of each column at each node, or of the wanted `[node, column]`.

        With `winners_only`, a cut that cannot have its node's highest score may be left out.
        """
        tried, rows = self._tried(nodes, wanted), nodes._rows
        best = no_splits_yet(rows, nodes._tally, tried)
        lead = np.full(len(nodes), -np.inf) if winners_only else NO_LEAD
        direction = self._hooks.line_up(nodes, self._context) if rows.index.has_categories else None
        self._search(nodes, tried, direction, best, lead)
        if nodes.most_branches < NO_LIMIT:
            too_wide = best.n_branches > nodes.most_branches
            best.score[too_wide], best.n_branches[too_wide] = -np.inf, 0
        rivals = Rivals(nodes, best, tried)
        if proposals := self._hooks.propose(rivals, self._context):
            return enter_proposals(proposals, rivals, self._hooks, self._context)
        return rivals

    def _search(
        self, nodes: OpenNodes, tried: Bools, direction: Floats | None, best: BestSplits, lead: Floats
    ) -> None:
        """Fill `best`."""
        run = functools.partial(self._run, tried, direction, best, lead)
        tasks = self._tasks(nodes, tried, direction is not None)
        if len(nodes._rows) * tried.shape[1] >= self._tuning.thread_cells:
            _ = nodes.least_weight, nodes.scale  # asked once, before the threads each would
            self._pool.map(run, tasks)
        else:
            for task in tasks:
                run(task)

    def _tasks(self, nodes: OpenNodes, tried: Bools, is_lined_up: bool) -> list[tuple[OpenNodes, Task]]:
        """Each task, with the nodes that its hooks are shown."""
        rows, tally, most_cells = nodes._rows, nodes._tally, self._tuning.task_cells
        tasks = [
            (nodes, task)
            for task in plan_tasks(rows, tally, most_cells)
            if self._seeks_cuts or not task.is_ordered
        ]
        if rows.index.keys is None:
            return tasks
        fetched = fetch(rows, tried if self._seeks_cuts else tried & ~rows.index.ordered)
        parts = [(nodes, np.ones(len(fetched.nodes), np.bool_))]
        if nodes._has_missing:
            # The pairs that lack no value go apart, since the criterion alone can score them.
            _ = nodes.least_weight, nodes.scale
            complete, lacks = copy.copy(nodes), nodes.missing_weight[fetched.nodes, fetched.columns] > 0
            complete._has_missing, parts = False, [(complete, ~lacks), (nodes, lacks)]
        for own, which in parts:
            tasks += (
                (own, task) for task in plan_fetched(rows, tally, fetched, which, most_cells, is_lined_up)
            )
        return tasks

    def _tried(self, nodes: OpenNodes, wanted: Bools | None) -> Bools:
        allowed = self._hooks.columns(nodes, self._context)
        if allowed is None:
            return ~np.zeros(nodes.missing_weight.shape, np.bool_) if wanted is None else wanted
        # Of a forest's trees, only their pruners can ask.
        if self._context.recipe.pruning or nodes._rows.index.bins is None:
            self._context._restricted.append(nodes.seed[~allowed.all(axis=1)])
        return allowed if wanted is None else allowed & wanted

    def _run(
        self,
        tried: Bools,
        direction: Floats | None,
        best: BestSplits,
        lead: Floats,
        work: tuple[OpenNodes, Task],
    ) -> None:
        nodes, task = work
        if not task.is_ordered and direction is None:
            search_groupings(nodes, task.find(tried), best, self._hooks, self._context, self._tuning)
            return
        wanted: Bools | None = tried
        while wanted is not None:  # at most twice, since no cut is skipped in the columns that are in doubt
            segments, may_skip = task.find(wanted), wanted is tried
            lines = (
                None if task.is_ordered or direction is None else LinedUp(segments, nodes._rows, direction)
            )
            wanted = self._cuts.search(
                nodes, lines.segments if lines else segments, best, lead, may_skip=may_skip
            )
            if lines:
                lines.record_groups(best)
