"""Find the best split of each open node. It changes nothing."""

import copy
import functools

import numpy as np

from dtcore.arrays import Bools
from dtcore.builder.cuts import CutSearch
from dtcore.builder.groupings import search_groupings
from dtcore.builder.proposed import enter_proposals
from dtcore.hooks.context import Context
from dtcore.hooks.manager import Hooks
from dtcore.hooks.nodes import NO_LIMIT, NodeFacts, Nodes, OpenNodes, Rows
from dtcore.hooks.splits import Rivals, Splits
from dtcore.hooks.traits import Trait
from dtcore.kernels.layouts import BestSplits
from dtcore.rows.node_rows import NodeRows
from dtcore.rows.segments import Task, plan_tasks
from dtcore.rows.tables import no_splits_yet
from dtcore.threads import ThreadPool
from dtcore.tuning import Tuning


class Splitter:
    def __init__(self, hooks: Hooks, context: Context, tuning: Tuning, pool: ThreadPool) -> None:
        self._hooks, self._context, self._tuning, self._pool = hooks, context, tuning, pool
        self._cuts = None if context.recipe.has(Trait.PROPOSES_CUTS) else CutSearch(hooks, context, tuning)

    def open(self, facts: NodeFacts, rows: NodeRows) -> OpenNodes:
        """The nodes with their rows, and with the sums that the components ask for."""
        context = self._context
        statistics, sums = self._hooks.statistics(Rows(rows, Nodes(facts, context)), context)
        return OpenNodes(
            facts, context, rows, rows.tally(context.n_classes, statistics, facts.summary.counts), sums
        )

    def best_splits(self, nodes: OpenNodes, wanted: Bools | None = None) -> Splits | None:
        """The winning test of each node that has one which the rules accept."""
        splits = self._hooks.choose_column(self.rivals(nodes, wanted), self._context)
        accepted = None if splits is None else self._hooks.accept(splits, self._context)
        if splits is None or accepted is None or (n_accepted := np.count_nonzero(accepted)) == len(splits):
            return splits
        return splits.take(accepted) if n_accepted else None

    def narrower_split(self, nodes: OpenNodes, node: int, most_branches: int) -> Splits | None:
        """One node's best split among those with no more than this many branches."""
        narrowed, wanted = copy.copy(nodes), np.zeros(nodes.missing_weight.shape, np.bool_)
        narrowed.most_branches, wanted[node] = most_branches, True
        return self.best_splits(narrowed, wanted)

    def rivals(self, nodes: OpenNodes, wanted: Bools | None = None) -> Rivals:
        """The best test of each column at each node, or of the wanted `[node, column]`."""
        tried, rows = self._tried(nodes, wanted), nodes._rows
        best = no_splits_yet(rows, nodes._tally)
        run = functools.partial(self._run, nodes, tried, best)
        tasks = list(plan_tasks(rows, nodes._tally, self._tuning.task_cells))
        if len(rows) * tried.shape[1] >= self._tuning.thread_cells:
            _ = nodes.least_weight, nodes.scale  # asked once, before the threads each would
            self._pool.map(run, tasks)
        else:
            for task in tasks:
                run(task)
        if nodes.most_branches < NO_LIMIT:
            too_wide = best.n_branches > nodes.most_branches
            best.score[too_wide], best.n_branches[too_wide] = -np.inf, 0
        rivals = Rivals(nodes, best, tried)
        if proposals := self._hooks.propose(rivals, self._context):
            return enter_proposals(proposals, rivals, self._hooks, self._context)
        return rivals

    def _tried(self, nodes: OpenNodes, wanted: Bools | None) -> Bools:
        allowed = self._hooks.columns(nodes, self._context)
        if allowed is None:
            return ~np.zeros(nodes.missing_weight.shape, np.bool_) if wanted is None else wanted
        self._context._restricted.append(nodes.seed[~allowed.all(axis=1)])
        return allowed if wanted is None else allowed & wanted

    def _run(self, nodes: OpenNodes, tried: Bools, best: BestSplits, task: Task) -> None:
        if not task.is_ordered:
            search_groupings(nodes, task.find(tried), best, self._hooks, self._context, self._tuning)
        elif self._cuts is not None:
            in_doubt = self._cuts.search(nodes, task.find(tried), best, may_skip=True)
            if in_doubt is not None:
                self._cuts.search(nodes, task.find(in_doubt), best, may_skip=False)
