"""The splitter of a node whose rows are spread: workers tabulate, and their sums are merged."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, frozen
from dtcore.builder.splitter import NO_LEAD, Splitter
from dtcore.cluster.apart import Apart, refuse
from dtcore.cluster.blocks import Spine, is_known
from dtcore.cluster.brief import Brief, SentFacts
from dtcore.cluster.cells import Marks, merge, sort_block
from dtcore.cluster.merged import SentNode
from dtcore.cluster.ranges import BestCut, Lead, best_cut
from dtcore.hooks.candidates import CutChoice, Cuts
from dtcore.hooks.nodes import NodeFacts, Nodes, OpenNodes, Rows
from dtcore.kernels.layouts import UNIT_WEIGHTS, BestSplits, Entries, Tally
from dtcore.rows.node_rows import NodeRows
from dtcore.rows.segments import Task


class MergingSplitter(Splitter):
    def __init__(self, context: Any) -> None:
        """`context` is a `ClusterContext`."""
        super().__init__(context._hooks, context, context._fit.tuning, context._fit.pool)
        self._brief, self._one_row, self._winners_only = context._brief, context._fit.one_row, False

    def open(self, facts: NodeFacts, rows: Any) -> OpenNodes:
        blocks, incomplete, n_labels = rows.blocks, rows.index.incomplete, self._context.n_classes
        workers, marking = blocks.workers, functools.partial(_mark, SentFacts.of(facts, self._context.recipe))
        rows.marks = blocks.map_spines(marking, self._brief)
        added = workers.map(functools.partial(_add_up, n_labels), rows.marks)
        cells = [held for column in incomplete for held in blocks.cells[column]]
        lacking = workers.map(
            functools.partial(_add_up_missing, n_labels), rows.marks * len(incomplete), cells
        )
        totals, sums = zip(*workers.gather(added), strict=True)
        total = np.sum(totals, axis=0)
        missing = np.zeros((1, len(total), len(incomplete) + 1))
        missing[0, :, :-1] = np.reshape(workers.gather(lacking), (-1, len(added), len(total))).sum(axis=1).T
        missing_weight = np.ascontiguousarray(missing[:, :n_labels].sum(axis=1)[:, rows.index.slots])
        terms, counts = total[n_labels:, None].copy(), total[None, :n_labels].copy()
        tally = Tally(terms, counts, missing, missing_weight, rows.index.slots)
        return OpenNodes(facts, self._context, rows, tally, sums[0])

    def _search(
        self, nodes: OpenNodes, tried: Bools, direction: Floats | None, best: BestSplits, lead: Floats
    ) -> None:
        rows: Any = nodes._rows
        workers, n_labels, ordered = rows.blocks.workers, self._context.n_classes, rows.index.ordered
        sorting, adding = functools.partial(sort_block, n_labels), functools.partial(merge, n_labels)
        categorical = np.flatnonzero(tried[0] & ~ordered).tolist()
        tables = [
            workers.merged(adding, workers.map(sorting, rows.marks, rows.blocks.cells[column]))
            for column in categorical
        ]
        if len(columns := np.flatnonzero(tried[0] & ordered & self._seeks_cuts)):
            self._choose_cuts(nodes, columns, best)
        for column, cells in zip(categorical, workers.gather(tables), strict=True):
            task = Task(False, functools.partial(_only, cells.segments(column, 0.0, are_codes=True)))
            self._run(tried, direction, best, NO_LEAD, (nodes, task))

    def _choose_cuts(self, nodes: OpenNodes, columns: Ints, best: BestSplits) -> None:
        rows: Any = nodes._rows
        workers, facts = rows.blocks.workers, SentFacts.of(nodes._facts, self._context.recipe)
        settled = {"least_weight": nodes.least_weight, "scale": nodes.scale}
        sent = workers.share(
            SentNode(facts, len(rows), nodes._tally, nodes._all_sums, settled, self._one_row)
        )

        def find(leads: list[Lead]) -> list[BestCut]:
            n_labels = self._context.n_classes
            found = [
                best_cut(workers, self._brief, sent, column, n_labels, lead, rows)
                for column, lead in zip(columns.tolist(), leads, strict=True)
            ]
            return workers.gather(found)  # type: ignore[no-any-return]

        cuts = MergedCuts(nodes, columns, find)
        choice = self._hooks.choose_cut(cuts, self._context)
        for group in np.flatnonzero((choice.cut >= 0) & (choice.score > -np.inf)).tolist():
            if choice.cut[group] % len(columns) != group or choice.cut[group] >= len(cuts.found):
                raise self._hooks.blame("dtcore_choose_cut", "a chosen cut is not one of its group's")
            cut, pair = cuts.found[choice.cut[group]], (0, columns[group])
            place, rank = slice(best.first[pair], best.first[pair] + 2), rows.index.rank(pair[1], cut.bounds)
            best.statistics[place], best.codes[place] = cut.sides, (rank, rank + 1)
            best.score[pair], best.n_values[pair], best.n_branches[pair] = choice.score[group], 2, 2


class MergedCuts(Cuts):
    """The scores stay with the workers, who find them only once they know how the best is to be chosen."""

    scores = first = property(refuse)

    def __init__(self, nodes: OpenNodes, columns: Ints, find: Callable[[list[Lead]], list[BestCut]]) -> None:
        self.nodes, self.node, self.column = nodes, frozen(np.zeros(len(columns), np.int64)), frozen(columns)
        self._find, self.found = find, list[BestCut]()

    @property
    def n_allowed(self) -> Ints:  # type: ignore[override]
        if not self.found:
            self.first_best(0.0)
        return frozen(np.array([cut.n_allowed for cut in self.found[: len(self)]], np.int64))

    def first_best(self, margin: Floats | float, relative: float = 0.0, floor: float = -np.inf) -> CutChoice:
        margins = np.broadcast_to(margin, len(self)).tolist()
        found = self._find([Lead(float(own), float(relative), float(floor)) for own in margins])
        scores, places = np.array([cut.score for cut in found]), len(self.found) + np.arange(len(self))
        self.found += found
        return CutChoice(
            np.where(scores > -np.inf, places, -1), scores, np.array([cut.margin for cut in found])
        )


def _only(segments: Any, wanted: Bools) -> Any:
    return segments


def _mark(facts: SentFacts, brief: Brief, spine: Spine) -> Marks:
    context = brief.context(spine, {})
    weights, labels = UNIT_WEIGHTS if spine.weights is None else spine.weights, context.target.labels
    entries = Entries(np.array([0, len(spine)]), context.sample.rows, labels, weights)
    unread: Any = Apart()
    rows = Rows(NodeRows(unread, entries, unread, unread), Nodes(facts.received(brief.recipe), context))
    statistics, sums = context._hooks.statistics(rows, context, are_all=False)
    terms = np.empty((0, len(spine))) if statistics is None else statistics
    return Marks(labels, weights, terms * weights if len(weights) else terms, sums)


def _add_up(n_labels: int, marks: Marks) -> tuple[Floats, list[slice]]:
    return marks.totals(n_labels), marks.sums


def _add_up_missing(n_labels: int, marks: Marks, cells: NDArray[Any]) -> Floats:
    return marks.totals(n_labels, ~is_known(cells))
