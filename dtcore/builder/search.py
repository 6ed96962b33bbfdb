"""Find the best test of every column at every node of a batch, in tasks of bounded size."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterator

import numpy as np

from dtcore.arrays import Bools, Ints, frozen
from dtcore.builder.batch import Batch, Offers
from dtcore.builder.grid import Counted
from dtcore.builder.lone import offer_lone_values
from dtcore.builder.offering import Segments, offer_cuts, offer_values
from dtcore.hooks.candidates import WEIGHT_TOLERANCE
from dtcore.hooks.nodes import OpenNodes
from dtcore.hooks.splits import Rivals
from dtcore.hooks.traits import Trait
from dtcore.kernels.segments import bundle_rows, list_segments

_NO_CODES = np.empty((0, 0), np.int32)


def search(batch: Batch, wanted: Bools | None = None, recount: bool = False) -> Rivals:
    """With `recount`, the batch's classes were replaced, and its counts are worked out afresh."""
    context, hooks, nodes = batch.context, batch.context.hooks, OpenNodes(batch)
    extras = hooks.statistics(nodes.rows, context) if "dtcore_statistics" in hooks.answered else None
    batch.weigh(extras, recount)
    if recount:
        nodes.counts = batch.counts = frozen(batch.totals)
    shape = batch.missing_weight.shape
    least, allowed = hooks.least_weight(nodes, context), hooks.columns(nodes, context)
    batch.least = np.zeros(shape) if least is None else least - WEIGHT_TOLERANCE
    if allowed is not None:
        wanted = allowed if wanted is None else allowed & wanted
    finder = _Finder(nodes, batch.empty_offers(), ~np.zeros(shape, np.bool_) if wanted is None else wanted)
    tasks = list(finder.tasks())
    if len(batch.rows) * shape[1] >= context.tuning.thread_cells:
        context.crew.map(operator.call, tasks)
    else:
        for task in tasks:
            task()
    if batch.has_missing and context.recipe.has(Trait.MISSING_BRANCH):
        offer_lone_values(nodes, finder.offers, finder.wanted)
    return Rivals(nodes, finder.offers)


def _ranges(sizes: Ints, total: int, most: int) -> list[tuple[int, int]]:
    """Even stretches of consecutive nodes, whose sizes come to about `most` or less unless one alone is larger."""
    if total <= most:
        return [(0, len(sizes))]
    n_ranges = -(-total // most)
    stretch = (sizes.cumsum() - sizes // 2) * n_ranges // (total + 1)
    return list(itertools.pairwise([0, *(np.diff(stretch).nonzero()[0] + 1).tolist(), len(sizes)]))


class _Finder:
    def __init__(self, nodes: OpenNodes, offers: Offers, wanted: Bools) -> None:
        self.nodes, self.offers, self.wanted = nodes, offers, wanted
        self.batch = batch = nodes._batch
        self.grid, self.tuning = batch.context.grid, batch.context.tuning
        self.lists = self._without_crowded_cuts() if self.grid.crowded else batch.lists

    def tasks(self) -> Iterator[Callable[[], None]]:
        batch, grid, most = self.batch, self.grid, self.tuning.task_cells
        n_entries, (n_nodes, n_classes) = len(batch.rows), batch.counts.shape
        for counted in grid.counted:
            n_columns, n_cells = len(counted.columns), int(counted.first_bin[-1]) * n_classes
            if (n_bundles := min(n_entries * n_columns, n_nodes * n_cells)) <= most:
                yield functools.partial(self._count, counted, 0, n_nodes, n_bundles)
                continue
            bundles = np.minimum(batch.sizes * n_columns, n_cells)
            for first, stop in _ranges(bundles, int(bundles.sum()), most):
                yield functools.partial(self._count, counted, first, stop, int(bundles[first:stop].sum()))
        for kind in (range(grid.n_ordered_lists), range(grid.n_ordered_lists, len(grid.listed))):
            for first, stop in _ranges(batch.sizes, n_entries, most) if kind else []:
                size = int(batch.starts[stop] - batch.starts[first])
                n_parts = min(len(kind), -(-size * len(kind) // most))
                for part in range(n_parts):
                    lists = kind[len(kind) * part // n_parts : len(kind) * (part + 1) // n_parts]
                    yield functools.partial(self._scan, first, stop, lists, size, self.wanted, True)

    def _scan(self, first: int, stop: int, lists: range, size: int, wanted: Bools, skip: bool) -> None:
        """Search these sorted lists at these nodes, which hold `size` entries."""
        batch, grid = self.batch, self.grid
        bounds = np.empty((5, (stop - first) * len(lists)), np.int64)
        n_segments = list_segments(
            first, stop, lists.start, lists.stop, grid.listed, batch.starts, self.lists, wanted,
            batch.missing_weight, bounds,
        )  # fmt: skip
        entries = batch.classes, batch.weights, batch.extras, batch.rows, grid.codes
        segments = Segments(bounds, n_segments, size * len(lists), size, self.lists, *entries)
        if lists.start >= grid.n_ordered_lists:
            offer_values(self.nodes, segments, self.offers)
        elif (in_doubt := offer_cuts(self.nodes, segments, self.offers, skip)) is not None:
            self._scan(first, stop, lists, size, in_doubt, skip=False)

    def _count(self, counted: Counted, first: int, stop: int, most_bundles: int) -> None:
        """Search these counted columns at these nodes."""
        batch, columns, n_classes = self.batch, counted.columns, self.batch.counts.shape[1]
        room = most_bundles + n_classes + 1
        items, codes = np.empty((1, room), np.uint32), np.empty(room, np.uint32)
        bundles = np.empty(room, np.uint16), np.empty(room), np.empty((len(batch.extras), room))
        bounds = np.empty((5, (stop - first) * len(columns)), np.int64)
        n_bins = int(counted.first_bin[-1]) + 31 & -32  # in whole vectors
        n_segments = bundle_rows(
            first, stop, columns, counted.first_bin, counted.packed,
            batch.starts, batch.rows, batch.classes, batch.weights, batch.extras, batch.totals, self.wanted,
            np.zeros((batch.missing.shape[1], n_bins)), np.empty((3, max(n_bins, n_classes + 1)), np.uint32),
            items, codes, *bundles, bounds,
        )  # fmt: skip
        segments = Segments(
            bounds, n_segments, room, min(room, 256 * n_classes), items, *bundles, codes, _NO_CODES
        )
        if counted.ordered:
            offer_cuts(self.nodes, segments, self.offers, skip=False)
        else:
            offer_values(self.nodes, segments, self.offers)

    def _without_crowded_cuts(self) -> np.ndarray:
        """The lists, with neighbours that lie within the gap marked as one value. Neighbours differ by node."""
        batch, grid, lists = self.batch, self.grid, self.batch.lists.copy()
        for which, column in enumerate(grid.listed.tolist()):
            if column in grid.crowded:
                items = lists[which, : len(batch.rows)]
                values = np.append(grid.levels(column), np.nan)[grid.codes[column, batch.rows[items >> 1]]]
                items[1:] &= ~(values[:-1] + grid.gap >= values[1:]).astype(np.uint32)
        return lists
