"""A batch of open nodes at one depth, with their rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, Seeds
from dtcore.builder.thresholds import to_thresholds
from dtcore.hooks.nodes import child_seeds
from dtcore.kernels.choose import lay_out_offers
from dtcore.kernels.partition import assign_branches
from dtcore.kernels.records import LINK, MISSING, NO_BOUNDS, NO_TERMS, Routes
from dtcore.kernels.route import LOOKUP_SIZE
from dtcore.kernels.segments import weigh_nodes

if TYPE_CHECKING:
    from dtcore.builder.context import Context
    from dtcore.hooks.splits import Splits

UNIT_WEIGHTS = np.empty(0)
"""Stands for weights that are all 1."""

NO_EXTRAS = np.empty((0, 0))


class Lineage:
    """Some nodes' seeds, worked out only if a component asks."""

    def __init__(self, source: Seeds | tuple[Lineage, Any]) -> None:
        self._source = source

    def __call__(self) -> Seeds:
        unknown, known = [], self
        while isinstance(source := known._source, tuple):
            unknown.append((known, source[1]))
            known = source[0]
        seeds = source
        for lineage, paths in reversed(unknown):
            parents, branches = paths()
            seeds = lineage._source = child_seeds(seeds[parents], branches)
        return seeds


class Offers(NamedTuple):
    """The best test of each column at each node. Each has a stretch of the last three arrays."""

    score: Floats
    """[node, column]"""
    first: Ints
    """[node, column]: where its stretch starts."""
    n_values: Ints
    """[node, column]"""
    n_branches: Ints
    """[node, column]"""
    codes: Ints
    """[value]: the categories present, or on either side of a cut the rank, or else ~entry."""
    branches: Ints
    """[value]"""
    statistics: Floats
    """[branch, statistic]"""


@attrs.define(eq=False)
class Batch:
    """An entry is a row at a node. A node's entries are consecutive."""

    context: Context
    level: int
    ids: Ints
    """[node]: its place in the draft tree."""
    counts: Floats
    weight: Floats
    moments: Floats
    seeds: Lineage
    sizes: Ints
    starts: Ints
    """[node + 1]: its first entry."""
    rows: NDArray[np.uint32]
    classes: NDArray[np.uint16]
    weights: Floats
    lists: NDArray[np.uint32]
    """[sorted list, entry]"""
    spare: NDArray[np.uint32] | None = None
    """The memory of its parent's lists, for its children's: fresh pages cost as much as dealing the lists."""
    extras: Floats = attrs.field(init=False)
    """[statistic, entry]: what the criterion adds up besides the class weights."""
    totals: Floats = attrs.field(init=False)
    """[node, class]: the exact sums of the entries' weights, which `counts` equals only within rounding."""
    missing: Floats = attrs.field(init=False)
    """[node, statistic, slot] of the entries that lack a column."""
    missing_weight: Floats = attrs.field(init=False)
    """[node, column]"""
    has_missing: bool = attrs.field(init=False)
    least: Floats = attrs.field(init=False)
    """[node, column]: the weight that two branches must reach."""

    def weigh(self, extras: Floats | None, recount: bool = False) -> None:
        """Sum the statistics of each node, and of its rows that lack each column."""
        grid, (n_nodes, n_classes) = self.context.grid, self.counts.shape
        self.extras = NO_EXTRAS if extras is None else extras * self.weights if len(self.weights) else extras
        n_incomplete = grid.n_incomplete
        self.missing = np.zeros((n_nodes, n_classes + len(self.extras), n_incomplete + 1))
        self.missing_weight = np.zeros((n_nodes, len(grid.ordered)))
        if n_incomplete or len(self.weights) or recount:
            self.totals = np.zeros((n_nodes, n_classes))
            weigh_nodes(
                self.starts, self.rows, self.classes, self.weights, self.extras, grid.absent, grid.incomplete,
                self.totals, self.missing, self.missing_weight,
            )  # fmt: skip
        else:
            self.totals = self.counts.copy()
        self.has_missing = bool(n_incomplete and np.count_nonzero(self.missing_weight))

    def missing_of(self, node: Ints, column: Ints) -> Floats:
        return self.missing[node, :, self.context.grid.missing_slot[column]]

    def empty_offers(self) -> Offers:
        widths = self.context.grid.widths
        score = np.empty((len(self.sizes), len(widths)))
        places = np.empty((3, *score.shape), np.int64)
        room = lay_out_offers(self.sizes, widths, score, places)
        codes, branches = np.empty(room, np.int32), np.empty(room, np.int32)
        return Offers(
            score, places[0], places[1], places[2], codes, branches, np.empty((room, self.missing.shape[1]))
        )

    def thresholds(self, splits: Splits) -> Floats:
        return to_thresholds(splits._tests, self.context)["threshold"]

    def branches(self, splits: Splits) -> Ints:
        """[entry]: its branch by these splits alone, or MISSING."""
        branches = np.full(len(self.rows), MISSING, np.int32)
        assign_branches(
            splits.node,
            Routes(splits._tests, np.zeros(len(splits), LINK), splits._tests, splits._groups, NO_BOUNDS, NO_TERMS),
            self.starts,
            self.rows, self.context.grid.as_codes, np.empty(LOOKUP_SIZE, np.int32), branches,
        )  # fmt: skip
        return branches
