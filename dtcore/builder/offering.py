"""Tabulate the candidates in some segments, have them scored, and record each column's best."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints
from dtcore.builder.batch import Offers
from dtcore.hooks.candidates import Candidates, Cuts, Values
from dtcore.hooks.nodes import OpenNodes, frozen
from dtcore.kernels.choose import pad_tables
from dtcore.kernels.cuts import FIRST_CUT, FIRST_RUN, N_ALLOWED, find_runs, record_cuts, tabulate_cuts
from dtcore.kernels.segments import COLUMN, LIST, NODE, START
from dtcore.kernels.values import FIRST, WIDTH, merge_values, tabulate_values


class Segments(NamedTuple):
    """Stretches of sorted lists, and the entries that their items point to (see `kernels.segments`)."""

    bounds: Ints
    n_segments: int
    most_items: int
    lists: NDArray[np.uint32]
    classes: NDArray[np.uint16]
    weights: Floats
    extras: Floats
    rows: NDArray[np.uint32]
    codes: Ints


def offer_cuts(nodes: OpenNodes, segments: Segments, offers: Offers, skip: bool) -> Bools | None:
    """Record the best cut of each segment. Returns the [node, column] that must be searched again in full."""
    batch, context = nodes._batch, nodes._batch.context
    bounds, n_segments, room, lists, classes, weights, extras, rows, codes = segments
    if not n_segments:
        return None
    extents = np.empty((3, n_segments + 1), np.int64)
    ends, run_classes = np.empty(room + 1, np.uint32), np.empty(room + 1, np.uint16)
    upto = np.empty((1 + len(extras), room + 1))
    find_runs(
        bounds, lists, classes, weights, extras, batch.least, _may_skip(nodes, skip), extents, ends, run_classes,
        upto, np.empty(room + 1 if len(extras) else 0),
    )  # fmt: skip
    first, n_cuts = extents[FIRST_CUT], int(extents[FIRST_CUT, -1])
    if not n_cuts:
        return None
    node, column = bounds[NODE, :n_segments], bounds[COLUMN, :n_segments]
    runs = bounds, extents, ends, run_classes, upto, batch.totals, batch.missing, context.grid.missing_slot
    n_statistics, n_allowed = batch.missing.shape[1], extents[N_ALLOWED, :-1]
    n_chunks = -(-2 * n_statistics * n_cuts // context.tuning.table_cells)
    width, scores = -(-n_cuts // n_chunks), np.empty(n_cuts)
    place, carried = np.zeros(2, np.int64), np.empty(n_statistics)
    for start in range(0, n_cuts, width):
        stop = min(start + width, n_cuts)
        tables = np.empty((2, n_statistics, stop - start))
        low = int(place[0])
        tabulate_cuts(*runs, start, place, carried, tables)
        high = int(place[0]) + 1
        edges = first[low : high + 1] if n_chunks == 1 else first[low : high + 1].clip(start, stop)
        candidates = Candidates(
            nodes, tables.transpose(2, 0, 1), node[low:high], column[low:high], edges[1:] - edges[:-1],
            functools.partial(_bounds_of_cuts, nodes, segments, extents, ends, start, stop),
        )  # fmt: skip
        scores[start:stop] = context.score_allowed(candidates)
        context.crew.check()
    if "dtcore_allow" in context.hooks.answered:
        n_allowed[:] = np.diff(np.append(0, np.isfinite(scores).cumsum())[first])
    choice = context.hooks.choose_cut(Cuts(nodes, scores, first, node, column, n_allowed), context)
    if "dtcore_allow" in context.hooks.answered:
        n_allowed[:] = 0  # nothing was skipped
    in_doubt = np.zeros(batch.least.shape, np.bool_)
    n_in_doubt = record_cuts(
        *runs, lists, weights, rows, codes, scores, *choice, in_doubt, *offers[:5], offers.statistics
    )
    if n_in_doubt < 0:
        raise context.hooks.blame("dtcore_choose_cut", "a chosen cut is not one of its group's")
    return in_doubt if n_in_doubt else None


def _may_skip(nodes: OpenNodes, skip: bool) -> Bools:
    """[node, column]: whether only class boundaries need scoring."""
    batch, context, hooks = nodes._batch, nodes._batch.context, nodes._batch.context.hooks
    skip = skip and context.tuning.shortcuts and hooks.concave and "dtcore_allow" not in hooks.answered
    if not skip or len(batch.extras):
        return np.zeros(batch.least.shape, np.bool_)
    return batch.missing_weight <= (np.inf if hooks.concave_with_missing else 0)


def _bounds_of_cuts(
    nodes: OpenNodes, segments: Segments, extents: Ints, ends: NDArray[Any], start: int, stop: int
) -> tuple[Floats, Floats]:
    ends = ends[: extents[FIRST_RUN, -1]]
    own = segments.bounds[:, extents[FIRST_CUT].searchsorted(np.arange(start, stop), "right") - 1]
    above = own[START] + (ends[ends & 1 == 1][start:stop] >> 1)
    ranks = segments.rows[segments.lists[own[LIST], [above - 1, above]] >> 1]
    ranks = segments.codes[own[COLUMN], ranks] if len(segments.codes) else ranks
    values = np.empty(ranks.shape)
    for column in np.unique(own[COLUMN]).tolist():
        mine = own[COLUMN] == column
        values[:, mine] = nodes._batch.context.grid.levels(column)[ranks[:, mine]]
    return values[0], values[1]


def offer_values(nodes: OpenNodes, segments: Segments, offers: Offers) -> None:
    """Record the test that each segment of a categorical column offers."""
    bounds, n_segments, _, lists, classes, weights, extras, rows, codes = segments
    n_segments = n_segments and tabulate_values(
        bounds,
        n_segments,
        lists,
        classes,
        weights,
        extras,
        rows,
        codes,
        offers.first,
        offers.n_values,
        *offers[4:],
    )
    if not n_segments:
        return
    bounds = bounds[:, :n_segments]
    room = nodes._batch.context.tuning.table_cells // offers.statistics.shape[1]
    widest = int(np.maximum.reduce(bounds[WIDTH]))
    if widest * n_segments <= room // 8:
        _offer_groupings(nodes, bounds, widest, offers)
        return
    # Tables of like width go together, so that little of each is padding.
    bounds = bounds.take((-bounds[WIDTH]).astype(np.int32).argsort(kind="stable"), 1)
    while bounds.size:
        widest = int(bounds[WIDTH, 0])
        n_alike = int(np.count_nonzero(bounds[WIDTH] * 3 >= widest * 2))
        size = max(1, min(room // widest, max(n_alike, room // 8 // widest)))
        _offer_groupings(nodes, bounds[:, :size], widest, offers)
        bounds = bounds[:, size:]


def _offer_groupings(nodes: OpenNodes, bounds: Ints, widest: int, offers: Offers) -> None:
    context = nodes._batch.context
    node, column, first, width = bounds[NODE], bounds[COLUMN], bounds[FIRST], bounds[WIDTH]

    def tabulate(n_branches: int) -> Floats:
        tables = np.empty((n_branches, offers.statistics.shape[1], len(node)))
        pad_tables(offers.statistics, first, width, tables)
        return tables.transpose(2, 0, 1)

    values = Values(nodes, tabulate(widest), node, column)
    values.n_values = frozen(width.copy())
    grouping, tests = context.hooks.group(values, context), values
    if grouping is not values.one_each:
        merge_values(grouping, first, width, offers.branches, offers.statistics, np.empty(widest, np.int64))
        tests = values.replace(tabulate(max(2, int(width.max()))))  # type: ignore[assignment]
    scores = context.assess(tests)
    offers.score[node, column], offers.n_branches[node, column] = scores, width * (scores > -np.inf)
    context.crew.check()
