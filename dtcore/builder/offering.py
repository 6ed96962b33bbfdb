"""Tabulate the candidates in some segments, have them scored, and record each column's best."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, frozen
from dtcore.builder.batch import Offers
from dtcore.hooks.candidates import Candidates, Cuts, Sweep, Values
from dtcore.hooks.nodes import OpenNodes
from dtcore.kernels.choose import pad_tables
from dtcore.kernels.cuts import (
    FIRST_CUT,
    FIRST_RUN,
    N_ALLOWED,
    PADDING,
    find_runs,
    tabulate_cuts,
)
from dtcore.kernels.offers import record_cuts
from dtcore.kernels.segments import COLUMN, LIST, NODE, START
from dtcore.kernels.values import FIRST, WIDTH, merge_values, tabulate_values


class Segments(NamedTuple):
    """Stretches of sorted lists, and the entries that their items point to (see `kernels.segments`)."""

    bounds: Ints
    n_segments: int
    most_items: int
    longest: int
    lists: NDArray[np.uint32]
    classes: NDArray[np.uint16]
    weights: Floats
    extras: Floats
    rows: NDArray[np.uint32]
    codes: Ints


def offer_cuts(nodes: OpenNodes, segments: Segments, offers: Offers, skip: bool) -> Bools | None:
    """Record the best cut of each segment. Returns the [node, column] that must be searched again in full."""
    if not segments.n_segments:
        return None
    batch, context, runs = nodes._batch, nodes._batch.context, _Runs(nodes, segments, skip)
    if not runs.n_cuts:
        return None
    scores, n_allowed = runs.score(), runs.extents[N_ALLOWED, :-1]
    if "dtcore_allow" in context.hooks.answered:
        n_allowed = np.diff(np.append(0, np.isfinite(scores).cumsum())[runs.first_cut])
    choice = context.hooks.choose_cut(
        Cuts(nodes, scores, runs.first_cut, runs.node, runs.column, n_allowed), context
    )
    in_doubt = np.zeros(batch.least.shape, np.bool_)
    bundle_codes = segments.rows[:0] if len(segments.codes) else segments.rows
    n_in_doubt = record_cuts(
        *runs.arrays, segments.lists, segments.weights, bundle_codes, scores, *choice, in_doubt,
        offers.score, offers.first, offers.n_values, offers.n_branches, offers.codes, offers.statistics,
    )  # fmt: skip
    if n_in_doubt < 0:
        raise context.hooks.blame("dtcore_choose_cut", "a chosen cut is not one of its group's")
    return in_doubt if n_in_doubt else None


class _Runs:
    """Some segments squeezed into runs (see `kernels.cuts`), from which their cuts are shown to the hooks."""

    def __init__(self, nodes: OpenNodes, segments: Segments, skip: bool) -> None:
        self.nodes, self.segments, batch = nodes, segments, nodes._batch
        bounds, n_segments, room, longest, lists, classes, weights, extras, _, _ = segments
        self.extents = np.empty((3, n_segments + 1), np.int64)
        self.ends, self.classes = np.empty(room + 1, np.uint32), np.empty(room + 1, np.uint16)
        self.upto, self.known = (
            np.empty((1 + len(extras), room + 1)),
            np.empty((n_segments, batch.totals.shape[1])),
        )
        longest += 2 * PADDING
        find_runs(
            bounds, lists, classes, weights, extras, batch.least, _may_skip(nodes, skip), batch.totals,
            batch.missing, batch.context.grid.missing_slot, self.extents, self.ends, self.classes, self.upto,
            self.known, np.empty(longest, np.uint32), np.empty(longest, np.uint8),
            np.empty(longest if len(weights) or len(extras) else 0),
        )  # fmt: skip
        self.first_cut, self.n_cuts = self.extents[FIRST_CUT], int(self.extents[FIRST_CUT, -1])
        self.node, self.column = bounds[NODE, :n_segments], bounds[COLUMN, :n_segments]
        self.arrays = bounds, self.extents, self.ends, self.classes, self.upto, self.known

    def score(self) -> Floats:
        batch, context, first = self.nodes._batch, self.nodes._batch.context, self.first_cut
        place, carried = np.zeros(2, np.int64), np.empty(batch.missing.shape[1])
        if context.tuning.shortcuts and (
            context.hooks.sweeps_with_missing if batch.has_missing else context.hooks.sweeps
        ):
            if_asked = functools.partial(self._tabulate, 0, self.n_cuts, place, carried)
            bounds = functools.partial(self._bounds, 0, self.n_cuts)
            candidates = Candidates(
                self.nodes, if_asked, self.node, self.column, first[1:] - first[:-1], bounds
            )
            arrays = self.extents[FIRST_RUN], self.known, self.classes, self.upto, self.ends
            candidates.sweep = Sweep._make([*map(frozen, arrays), not len(batch.weights)])
            return context.score_allowed(candidates)
        n_chunks = -(-2 * len(carried) * self.n_cuts // context.tuning.table_cells)
        width, scores = -(-self.n_cuts // n_chunks), np.empty(self.n_cuts)
        for start in range(0, self.n_cuts, width):
            stop, low = min(start + width, self.n_cuts), int(place[0])
            tables, high = self._tabulate(start, stop, place, carried), int(place[0]) + 1
            edges = np.minimum(np.maximum(first[low : high + 1], start), stop)
            scores[start:stop] = context.score_allowed(
                Candidates(
                    self.nodes, tables, self.node[low:high], self.column[low:high], edges[1:] - edges[:-1],
                    functools.partial(self._bounds, start, stop),
                )
            )  # fmt: skip
            context.crew.check()
        return scores

    def _tabulate(self, start: int, stop: int, place: Ints, carried: Floats) -> Floats:
        tables = np.empty((2, len(carried), stop - start))
        tabulate_cuts(*self.arrays[1:], start, place, carried, tables)
        return tables.transpose(2, 0, 1)

    def _bounds(self, start: int, stop: int) -> tuple[Floats, Floats]:
        segments, ends = self.segments, self.ends[: self.extents[FIRST_RUN, -1]]
        own = segments.bounds[:, self.first_cut.searchsorted(np.arange(start, stop), "right") - 1]
        above = own[START] + (ends[ends & 1 == 1][start:stop] >> 1)
        ranks = segments.rows[segments.lists[own[LIST], [above - 1, above]] >> 1]
        ranks = segments.codes[own[COLUMN], ranks] if len(segments.codes) else ranks
        values = np.empty(ranks.shape)
        for column in np.unique(own[COLUMN]).tolist():
            mine = own[COLUMN] == column
            values[:, mine] = self.nodes._batch.context.grid.levels(column)[ranks[:, mine]]
        return values[0], values[1]


def _may_skip(nodes: OpenNodes, skip: bool) -> Bools:
    """[node, column]: whether only class boundaries need scoring."""
    batch, context, hooks = nodes._batch, nodes._batch.context, nodes._batch.context.hooks
    skip = skip and context.tuning.shortcuts and hooks.concave and "dtcore_allow" not in hooks.answered
    if not skip or len(batch.extras):
        return np.zeros(batch.least.shape, np.bool_)
    return batch.missing_weight <= (np.inf if hooks.concave_with_missing else 0)


def offer_values(nodes: OpenNodes, segments: Segments, offers: Offers) -> None:
    """Record the test that each segment of a categorical column offers."""
    bounds, n_segments, _, _, lists, classes, weights, extras, rows, codes = segments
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
    if widest * n_segments <= room // 2:
        _offer_groupings(nodes, bounds, widest, offers)
        return
    # Tables of like width go together, so that little of each is padding.
    bounds = bounds.take((-bounds[WIDTH].clip(max=2**15 - 1)).astype(np.int16).argsort(kind="stable"), 1)
    while bounds.size:
        widest = int(np.maximum.reduce(bounds[WIDTH]))
        n_alike = int(np.count_nonzero(bounds[WIDTH] >= widest * 2 // 3 + 1))
        size = max(1, min(room // widest, max(n_alike, room // 4 // widest)))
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
