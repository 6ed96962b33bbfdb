"""Score every cut of one ordered column at one node, a range of its values at a time.

A range needs only its own cells, and the totals of those below and above it. Those totals stand as two more cells:

    [all that is lower] | 5.1 | 5.2 | 5.4 [all that is higher]

So the ordinary kernels tabulate its three cuts. The best cut is then handed from each range to the next.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Floats, Ints, frozen
from dtcore.builder.cuts import CutSearch
from dtcore.cluster.blocks import block_rows
from dtcore.cluster.brief import Brief
from dtcore.cluster.cells import Cells, Marks, merge, sort_block
from dtcore.cluster.merged import MergedRows, SentNode
from dtcore.cluster.workers import Held, Workers
from dtcore.kernels.choose import first_best
from dtcore.rows.tables import ListedCuts

MARKERS_PER_RANGE = 16
"""Each block lists so many of its values that a range holds about this many for each block."""


class Lead(NamedTuple):
    """The arguments of `Cuts.first_best`, for one column."""

    margin: float
    relative: float
    floor: float


class BestCut(NamedTuple):
    """The best of the cuts so far."""

    n_allowed: int = 0
    score: float = -np.inf
    margin: float = 0.0
    bounds: Floats = np.empty(0)
    """The values on each side of it."""
    sides: Floats = np.empty(0)
    """[side, statistic]"""


class _Scored(NamedTuple):
    cells: Cells
    scores: Floats
    """[cut]"""
    above: Ints
    """[cut]: the first cell above it."""
    n_allowed: int


def best_cut(
    workers: Workers, brief: Held, node: Held, column: int, n_labels: int, lead: Lead, rows: MergedRows
) -> Held:
    cells, size = rows.blocks.cells[column], len(rows.marks)
    if size == 1:  # one task, so that nothing large is kept or sent
        searching = functools.partial(_search_block, column, n_labels, lead)
        return workers.submit(searching, brief, node, rows.marks[0], cells[0])
    blocks = workers.map(functools.partial(sort_block, n_labels), rows.marks, cells)
    step = max(block_rows(workers) // (MARKERS_PER_RANGE * size), 1)
    markers = workers.map(functools.partial(_markers, step), blocks)
    pivots = workers.submit(functools.partial(_pivots, size), markers)
    edges = workers.submit(
        _edges, workers.map(functools.partial(_outline, n_labels), blocks, [pivots] * size)
    )
    best = None
    for at in range(size):
        pieces = workers.map(functools.partial(_piece, at), [pivots] * size, blocks)
        scored = workers.submit(functools.partial(_score, column, at), brief, node, edges, pieces)
        best = workers.submit(functools.partial(_better, n_labels, lead), best, scored)
    return best


def _search_block(
    column: int, n_labels: int, lead: Lead, brief: Brief, node: SentNode, marks: Marks, cells: Any
) -> BestCut:
    scored = _score(column, 0, brief, node, None, [sort_block(n_labels, marks, cells)])
    return _better(n_labels, lead, None, scored)


def _markers(step: int, cells: Cells) -> Floats:
    return cells.values[step // 2 :: step].copy()


def _pivots(n_ranges: int, markers: list[Floats]) -> Floats:
    """The lowest value of each range but the first."""
    values = np.sort(np.concatenate([*markers, [np.inf]]))
    return values[len(values) * np.arange(1, n_ranges) // n_ranges]


def _ranges(cells: Cells, pivots: Floats) -> list[slice]:
    starts = cells.values.searchsorted(pivots).tolist()
    return list(map(slice, [0, *starts], [*starts, len(cells.values)]))


def _piece(at: int, pivots: Floats, cells: Cells) -> Cells:
    return Cells._make(array.copy() for array in cells.take(_ranges(cells, pivots)[at]))


def _outline(n_labels: int, cells: Cells, pivots: Floats) -> Floats:
    """[range, (highest value, statistics...)]"""
    pieces = map(cells.take, _ranges(cells, pivots))
    return np.array([[own.values.max(initial=-np.inf), *own.totals(n_labels)] for own in pieces])


def _edges(outlines: list[Floats]) -> tuple[Floats, Floats]:
    """[range]: its highest value or that of an earlier one, and its statistics."""
    stacked = np.array(outlines)
    return np.maximum.accumulate(stacked[:, :, 0].max(axis=0)), stacked[:, :, 1:].sum(axis=0)


def _score(
    column: int, at: int, brief: Brief, node: SentNode, edges: Any, pieces: Sequence[Cells]
) -> _Scored:
    n_labels = node.tally.totals.shape[1]
    cells = merge(n_labels, pieces)
    if edges is not None:
        highest, totals = edges
        lower = Cells.at_value(highest[at - 1], totals[:at].sum(axis=0), n_labels)
        cells = Cells.joined([lower, cells, Cells.at_value(np.nan, totals[at + 1 :].sum(axis=0), n_labels)])
    nodes = node.received(brief, column, cells.values)
    context, index = nodes._context, nodes._rows.index
    segments, no_skips = cells.segments(column, index.gap), np.zeros(nodes.least_weight.shape, np.bool_)
    cuts = ListedCuts(segments, node.tally, nodes.least_weight, no_skips)
    if not cuts.n_cuts:
        return _Scored(cells, np.empty(0), np.empty(0, np.int64), 0)
    scores, allowed = CutSearch(context._hooks, context, brief.setting.tuning).score(nodes, cuts)
    if allowed is not None:
        scores = np.where(allowed, scores, -np.inf)
    n_allowed = cuts.n_cuts if allowed is None else int(np.count_nonzero(scores > -np.inf))
    return _Scored(cells, scores, cuts.ranks(index.codes, 0, cuts.n_cuts)[1].astype(np.int32), n_allowed)


def _better(n_labels: int, lead: Lead, before: BestCut | None, scored: _Scored) -> BestCut:
    """The best so far goes first, so that the choice is the one that a single pass over all the cuts would make."""
    before = before or BestCut(margin=lead.margin)
    scores, n_allowed = frozen(np.append(before.score, scored.scores)), before.n_allowed + scored.n_allowed
    cut, score, margin = np.empty(1, np.int64), np.empty(1), np.array([lead.margin])
    first_best(scores, frozen(np.array([0, len(scores)])), lead.relative, lead.floor, cut, score, margin)
    if cut[0] < 1:
        return before._replace(n_allowed=n_allowed)
    cells, above = scored.cells, int(scored.above[cut[0] - 1])
    sides = np.array([cells.take(side).totals(n_labels) for side in (slice(above), slice(above, None))])
    return BestCut(n_allowed, score[0], margin[0], cells.values[above - 1 : above + 1].copy(), sides)
