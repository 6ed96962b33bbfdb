"""Have the cuts of ordered columns scored, and record the one that each column puts forward."""

import functools

import numpy as np

from dtcore.arrays import Bools, Floats, Ints, frozen
from dtcore.hooks.candidates import Candidates, Cuts, Sweep
from dtcore.hooks.context import Context
from dtcore.hooks.manager import Hooks
from dtcore.hooks.nodes import OpenNodes
from dtcore.hooks.traits import Trait
from dtcore.kernels.layouts import FIRST_RUN, BestSplits
from dtcore.rows.ordering import InOrder, order_cuts, order_listed_cuts
from dtcore.rows.segments import Segments
from dtcore.rows.tables import ListedCuts
from dtcore.tuning import Tuning


class CutSearch:
    """Under the trait `concave`, only class boundaries are scored, since no cut between two can beat both.

    Where a skipped cut could yet be the choice, the column is *in doubt*, and is searched again in full.
    """

    def __init__(self, hooks: Hooks, context: Context, tuning: Tuning) -> None:
        self._hooks, self._context, self._tuning = hooks, context, tuning
        self._skips = tuning.shortcuts and hooks.skips_cuts
        self._sweeps = tuning.shortcuts and hooks.sweeps
        self._in_one_piece = context.recipe.has(Trait.READS_ROWS)

    def search(
        self, nodes: OpenNodes, segments: Segments, best: BestSplits, lead: Floats, *, may_skip: bool
    ) -> Bools | None:
        """Record the best cut of each segment. Returns the `[node, column]` that are in doubt, if any.

        `lead` is that of `kernels.best_cuts.record_cuts`.
        """
        if not segments.n_segments:
            return None
        may_skip = may_skip and self._skips and not (segments.lists.is_histogram or len(segments.lists.terms))
        cuts = ListedCuts(segments, nodes._tally, nodes.least_weight, self._skippable(nodes, may_skip))
        if not cuts.n_cuts:
            return None
        scores, allowed = self.score(nodes, cuts)
        in_doubt, n_allowed, unruled = np.zeros(best.score.shape, np.bool_), cuts.n_allowed, scores
        if allowed is not None:
            if may_skip and self._hooks.chooses_cuts:
                # A choice may depend on how many cuts are allowed, and no rule has seen the skipped ones.
                self._skips = False
                return self.search(nodes, segments, best, lead, may_skip=False)
            scores = np.where(allowed, scores, -np.inf)
            n_allowed = np.diff(np.append(0, np.isfinite(scores).cumsum())[cuts.first])
        choice = self._hooks.choose_cut(
            Cuts(nodes, scores, cuts.first, cuts.node, cuts.column, n_allowed), self._context
        )
        n_refused = 0
        if allowed is not None and may_skip:
            # Where the rules refuse the best boundary, a cut next to it may be the best that they allow.
            free = self._hooks.choose_cut(
                Cuts(nodes, unruled, cuts.first, cuts.node, cuts.column, n_allowed), self._context
            )
            is_refused = (free.cut != choice.cut) & (cuts.n_allowed > np.diff(cuts.first))
            in_doubt[cuts.node[is_refused], cuts.column[is_refused]] = True
            choice.cut[is_refused], n_refused = -1, int(np.count_nonzero(is_refused))
        n_close = cuts.record(scores, choice, lead, nodes.scale.copy() if len(lead) else lead, best, in_doubt)
        if n_close < 0:
            raise self._hooks.blame("dtcore_choose_cut", "a chosen cut is not one of its group's")
        return in_doubt if n_close or n_refused else None

    def _skippable(self, nodes: OpenNodes, may_skip: bool) -> Bools:
        if not may_skip:
            return np.zeros(nodes.missing_weight.shape, np.bool_)
        return nodes.missing_weight <= (np.inf if self._hooks.all_declare(Trait.CONCAVE, True) else 0)

    def score(self, nodes: OpenNodes, cuts: ListedCuts) -> tuple[Floats, Bools | None]:
        """`[cut]`: its score, and whether the rules allow it. That is None if no rule answered."""
        hooks, context, first = self._hooks, self._context, cuts.first
        if self._sweeps and (not nodes._has_missing or hooks.all_declare(Trait.SWEEPS, True)):
            tables = functools.partial(cuts.tabulate, 0, cuts.n_cuts)
            candidates = _candidates(nodes, cuts, tables, slice(None), first)
            arrays = (
                cuts.runs.extents[FIRST_RUN],
                cuts.runs.known,
                cuts.runs.labels,
                cuts.runs.upto,
                cuts.runs.ends,
            )
            candidates.sweep = Sweep._make([*map(frozen, arrays), not len(nodes._rows.entries.weights)])
            return hooks.score(candidates, context, nodes._has_missing), hooks.allow(candidates, context)
        n_numbers = 2 * nodes._tally.missing.shape[1] * cuts.n_cuts
        n_chunks = 1 if self._in_one_piece else -(-n_numbers // self._tuning.table_cells)
        width, scores, allowed = -(-cuts.n_cuts // n_chunks), np.empty(cuts.n_cuts), None
        for start in range(0, cuts.n_cuts, width):
            stop, low = min(start + width, cuts.n_cuts), cuts.segment_reached
            chunk, high = cuts.tabulate(start, stop), cuts.segment_reached + 1
            edges = np.minimum(np.maximum(first[low : high + 1], start), stop)
            candidates = _candidates(nodes, cuts, chunk, slice(low, high), edges)
            scores[start:stop] = hooks.score(candidates, context, nodes._has_missing)
            if (own := hooks.allow(candidates, context)) is not None:
                allowed = np.ones(cuts.n_cuts, np.bool_) if allowed is None else allowed
                allowed[start:stop] = own
            context.check()
        return scores, allowed


def _candidates(
    nodes: OpenNodes,
    cuts: ListedCuts,
    tables: Floats | functools.partial[Floats],
    segments: slice,
    edges: Ints,
) -> Candidates:
    """The cuts of these segments that lie between `edges[segment + 1]`."""
    node, column, repeats, index = (
        cuts.node[segments],
        cuts.column[segments],
        edges[1:] - edges[:-1],
        nodes._rows.index,
    )

    def ranks() -> Ints:
        return cuts.ranks(index.codes, edges[0], edges[-1])

    def find_bounds() -> Floats:
        columns = column.repeat(repeats)
        return np.where(index.ordered[columns], index.values_at(columns, ranks()), np.nan)

    def find_order() -> InOrder:
        pairs = nodes._rows, node.copy(), column.copy(), repeats
        if cuts.ends is None:
            return order_cuts(*pairs, ranks()[0])
        return order_listed_cuts(*pairs, cuts.ends[edges[0] : edges[-1]])

    candidates = Candidates(nodes, tables, node, column, repeats)
    candidates._find_bounds, candidates._find_order = find_bounds, None if cuts.has_lines else find_order
    return candidates
