"""Count spread rows at every node of a tree."""

import functools
from typing import Any, NamedTuple

import numpy as np

from dtcore.arrays import Floats, Ints, frozen, lazy
from dtcore.cluster.apart import refuse
from dtcore.cluster.blocks import Blocks, Spine, is_known
from dtcore.cluster.brief import Setting, sample_of
from dtcore.cluster.workers import Held
from dtcore.data import Sample
from dtcore.kernels.recounting import merge_moments
from dtcore.rows.recount import FreshRecount, OwnRecount, as_moments
from dtcore.targets import Summary, Target
from dtcore.tree import Structure


class Counted(NamedTuple):
    """Those of blocks add up."""

    counts: Floats
    """[node, label]"""
    spreads: Floats
    """[quantity, node, (weight, mean, sum of squared deviations)]"""
    strays: Ints
    """As in `FreshRecount`."""

    @classmethod
    def of(cls, recount: FreshRecount) -> "Counted":
        return cls(np.array(recount.counts), recount.spreads, recount.strays)

    @classmethod
    def total(cls, parts: list["Counted"]) -> "Counted":
        spreads = np.zeros_like(parts[0].spreads)
        for part in parts:
            merge_moments(np.array(part.spreads).reshape(-1, 3), spreads.reshape(-1, 3))
        strays = np.unique(np.hstack([part.strays for part in parts]), axis=1)
        return cls(sum((part.counts for part in parts), np.zeros(1)), spreads, strays)

    def summary(self) -> Summary:
        weight = self.counts.sum(axis=1)
        parts = self.counts, weight, weight - self.counts.max(axis=1), as_moments(self.spreads)
        return Summary._make(map(frozen, parts))


def count(blocks: Blocks, setting: Held, structure: Structure, known_in: int | None = None) -> Counted:
    """With `known_in`, only the rows that have a value in that column."""
    tests, workers = structure.packed(), blocks.workers
    columns = {*tests.tests["column"][~tests.is_leaf], *tests.surrogates["column"], *tests.terms["column"]}
    counting = functools.partial(_count_block, known_in)
    held = blocks.map_wide(counting, sorted(map(int, columns)), setting, workers.share(tests))
    return workers.reduce(Counted.total, held)


def _count_block(
    known_in: int | None, setting: Setting, tests: Structure, spine: Spine, cells: Any
) -> Counted:
    sample = sample_of(spine)
    if known_in is not None:
        sample = Sample.weighted(sample.by_row(len(spine)) * is_known(cells[known_in]))
    return Counted.of(FreshRecount(tests, setting.target(spine, cells), sample))


class SpreadRecount(FreshRecount):
    def __init__(self, structure: Structure, target: Target, blocks: Blocks, setting: Held) -> None:
        super().__init__(structure, target, blocks)  # type: ignore[arg-type]
        self._count = functools.cache(functools.partial(count, blocks, setting, structure))

    @property
    def _ends(self) -> Any:
        refuse()

    @lazy
    def counts(self) -> Floats:
        return frozen(self._count().counts)

    @lazy
    def spreads(self) -> Floats:
        return self._count().spreads


class OwnSpreadRecount(OwnRecount, SpreadRecount):
    """Of the rows that the structure has already counted."""
