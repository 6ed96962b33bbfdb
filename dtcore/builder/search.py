"""Find the best test of every column at every node of a batch, in tasks of bounded size."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np

from dtcore.arrays import Bools, Ints
from dtcore.builder.batch import Batch, Offers
from dtcore.builder.grid import Counted
from dtcore.builder.offering import Segments, offer_cuts, offer_values
from dtcore.hooks.candidates import WEIGHT_TOLERANCE
from dtcore.hooks.nodes import OpenNodes
from dtcore.hooks.splits import Rivals
from dtcore.kernels.segments import bundle_rows, list_segments

_NO_CODES = np.empty((0, 0), np.int32)


def search(batch: Batch, wanted: Bools | None = None, recount: bool = False) -> Rivals:
    context, hooks, nodes = batch.context, batch.context.hooks, OpenNodes(batch)
    batch.weigh(
        hooks.statistics(nodes.rows, context) if "dtcore_statistics" in hooks.answered else None, recount
    )
    if recount:
        nodes.counts = batch.counts = batch.totals.copy()
        nodes.counts.setflags(write=False)
    shape = batch.missing_weight.shape
    least, allowed = hooks.least_weight(nodes, context), hooks.columns(nodes, context)
    batch.least = np.zeros(shape) if least is None else least - WEIGHT_TOLERANCE
    if allowed is not None:
        wanted = allowed if wanted is None else allowed & wanted
    finder = _Finder(nodes, batch.empty_offers(), np.full(shape, True) if wanted is None else wanted)
    if batch.rows.size * shape[1] >= context.tuning.thread_cells:
        context.crew.map(_run, list(finder.tasks()))
    else:
        for task in finder.tasks():
            task()
    return Rivals(nodes, finder.offers)


def _run(task: Callable[[], None]) -> None:
    task()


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
        n_entries, n_classes = len(batch.rows), batch.counts.shape[1]
        for counted in grid.counted:
            n_slots, n_cells = len(counted.columns), int(counted.first_bin[-1]) * n_classes
            ranges = [(0, len(batch.sizes))]
            if min(n_entries * n_slots, len(batch.sizes) * n_cells) > most:
                bundles = np.minimum(batch.sizes * n_slots, n_cells)
                ranges = _ranges(bundles, int(bundles.sum()), most)
            for first, stop in ranges:
                yield functools.partial(self._count, counted, first, stop)
        if len(grid.listed):
            for first, stop in _ranges(batch.sizes, n_entries, most):
                size = int(batch.starts[stop] - batch.starts[first])
                for low, high in ((0, grid.n_ordered_lists), (grid.n_ordered_lists, len(grid.listed))):
                    n_parts = min(high - low, -(-size * (high - low) // most))
                    for part in range(n_parts):
                        lists = (
                            low + (high - low) * part // n_parts,
                            low + (high - low) * (part + 1) // n_parts,
                        )
                        yield functools.partial(self._scan, first, stop, *lists, size, self.wanted)

    def _scan(
        self,
        first: int,
        stop: int,
        first_list: int,
        stop_list: int,
        size: int,
        wanted: Bools,
        skip: bool = True,
    ) -> None:
        batch, grid, n_lists = self.batch, self.grid, stop_list - first_list
        bounds = np.empty((5, (stop - first) * n_lists), np.int64)
        n_segments = list_segments(
            first, stop, first_list, stop_list, grid.listed, batch.starts, self.lists, wanted,
            batch.missing_weight, bounds,
        )  # fmt: skip
        segments = Segments(
            bounds, n_segments, size * n_lists, size, self.lists, batch.classes, batch.weights, batch.extras,
            batch.rows, grid.codes,
        )  # fmt: skip
        if first_list >= grid.n_ordered_lists:
            offer_values(self.nodes, segments, self.offers)
        elif (in_doubt := offer_cuts(self.nodes, segments, self.offers, skip)) is not None:
            self._scan(first, stop, first_list, stop_list, size, in_doubt, skip=False)

    def _count(self, counted: Counted, first: int, stop: int) -> None:
        batch, (n_statistics, n_classes) = (
            self.batch,
            (self.batch.missing.shape[1], self.batch.counts.shape[1]),
        )
        _, columns, packed, first_bin = counted
        n_bins, size = int(first_bin[-1]), int(batch.starts[stop] - batch.starts[first])
        room = min(size * len(columns), (stop - first) * n_bins * n_classes) + n_classes + 1
        if room > 4 * self.tuning.task_cells:
            room = (
                int(np.minimum(batch.sizes[first:stop] * len(columns), n_bins * n_classes).sum())
                + n_classes
                + 1
            )
        items, codes, classes = (
            np.empty((1, room), np.uint32),
            np.empty(room, np.uint32),
            np.empty(room, np.uint16),
        )
        weights, extras = np.empty(room), np.empty((len(batch.extras), room))
        bounds = np.empty((5, (stop - first) * len(columns)), np.int64)
        padded = n_bins + 3 + 31 & -32  # the unread bins, and whole vectors
        n_segments = bundle_rows(
            first, stop, columns, first_bin, packed,
            batch.starts, batch.rows, batch.classes, batch.weights, batch.extras, batch.totals, self.wanted,
            np.zeros((n_statistics, padded)), np.empty((3, max(padded, n_classes + 1)), np.uint32),
            items, codes, classes, weights, extras, bounds,
        )  # fmt: skip
        segments = Segments(
            bounds,
            n_segments,
            room,
            min(size, 256 * n_classes),
            items,
            classes,
            weights,
            extras,
            codes,
            _NO_CODES,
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
