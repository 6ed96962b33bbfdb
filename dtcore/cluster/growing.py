"""The builder's loop on spread rows. Each large node is a batch by itself, and small ones are handed to a worker."""

import functools
from typing import Any

import numpy as np

from dtcore.arrays import Ints, frozen
from dtcore.builder.children import Batch, Offspring
from dtcore.builder.frontier import ByLevel, Waiting
from dtcore.builder.grow import Grower
from dtcore.cluster.apart import refuse
from dtcore.cluster.brief import SentFacts
from dtcore.cluster.dividing import Division
from dtcore.cluster.finishing import Unplaced, grow_subtrees, on_one_worker
from dtcore.cluster.merged import MergedRows
from dtcore.cluster.recount import Counted
from dtcore.cluster.workers import Held
from dtcore.hooks.splits import Splits
from dtcore.kernels.records import CUT, LINK, NO_TEST
from dtcore.targets import Summary
from dtcore.threads import ThreadPool
from dtcore.tree import Structure
from dtcore.tree.grafting import graft
from dtcore.tuning import Tuning


class SpreadOffspring(Offspring):
    """Of one split."""

    def _count(self, splits: Splits) -> tuple[Summary, Ints]:
        context: Any = self._context
        rows: Any = splits.nodes._rows
        n_labels, size, test = context.n_classes, len(self.shares), self.tests.records
        if len(test) > 1:  # surrogates
            refuse()
        lost = splits.nodes._missing_of(splits.node, splits.column)[0, :n_labels] * (
            splits.missing_weight > 0
        )
        if lost.any() and not self.shares.any():
            raise self._no_branch(splits.column[0])
        counts = np.vstack([splits.nodes.counts, self.shares[:, None] * lost])
        counts[1 : 1 + len(splits.branch_counts)] += splits.branch_counts

        tests, links = NO_TEST.repeat(1 + size), np.zeros(1 + size, LINK)
        tests[0], links["first_child"][0], links["n_children"][0] = test[0], 1, size
        if test["kind"][0] == CUT:
            tests["threshold"][0] = rows.index.levels(splits.column.item())[int(test["threshold"][0])]
        shares, moments = np.append(1.0, self.shares), np.empty((1 + size, 0))
        stump = Structure(tests, links, tests[:0], self.tests.groups, shares, counts, moments)
        self._division = Division(rows.blocks, context._fit.held_setting, stump)

        spreads = self._division.counted.spreads
        # A child in which a quantity is never known takes its mean from the parent.
        spreads[..., 1] = np.where(spreads[..., 0] > 0, spreads[..., 1], splits.nodes.means.T)
        children = Counted(counts, spreads, np.empty(0, np.int64)).summary().take(np.arange(1, 1 + size))
        return children, frozen(np.zeros(size, np.int64))

    def in_batches(
        self, chosen: Ints, first_id: int, pool: ThreadPool, tuning: Tuning, *, is_last_use: bool
    ) -> Waiting:
        context: Any = self._context
        batches = []
        for children in self._division.groups(chosen, context._fit.node_rows if is_last_use else 0)[::-1]:
            blocks = self._division.blocks_of(children)
            rows: Any = MergedRows(context._index, len(blocks), blocks)
            batches.append([Batch(children + first_id, self._facts(children), rows)].pop)
        return batches


class SpreadGrower(Grower):
    _offspring = SpreadOffspring

    def tree(self) -> Unplaced:
        self._handed: list[tuple[Ints, Held]] = []
        self._subtrees: dict[int, Unplaced] = {}
        draft = self.grow()
        top, places = Unplaced.of(draft, self._context._index), draft.places(0)
        subtrees = self._subtrees.values()
        stock = {places[node]: own.structure for node, own in self._subtrees.items()}
        structure, sources = graft(top.structure, stock)
        above = np.concatenate([top.above, *(own.above for own in subtrees)])[sources]
        return Unplaced(structure, above, [seeds for own in subtrees for seeds in own.restricted])

    def _grow(self) -> None:
        super()._grow()
        context: Any = self._context
        for ids, held in self._handed:
            self._subtrees.update(zip(ids.tolist(), context._fit.workers.gather([held])[0], strict=True))
        self._handed.clear()

    def _root_rows(self, samples: Any) -> Any:
        return MergedRows(self._context._index, len(samples[0]), samples[0])  # type: ignore[arg-type]

    def _by_level(self) -> ByLevel:
        return _HandingOver(self, self._splitter, self._hooks, self._context, self._settle)

    def hand_over(self, batch: Batch) -> bool:
        """Let a worker finish these nodes, if they are small enough."""
        context: Any = self._context
        rows: Any = batch.rows
        if len(rows) > context._fit.node_rows:
            return False
        growing = functools.partial(grow_subtrees, SentFacts.of(batch.facts, context.recipe))
        held = on_one_worker(rows.blocks, growing, context._brief)
        self._handed.append((batch.ids, held))
        if self._reports:
            weight = float(batch.facts.summary.weight.sum())
            context._fit.workers.when_done(held, functools.partial(self._report, weight))
        return True


class _HandingOver(ByLevel):
    def __init__(self, grower: SpreadGrower, *others: Any) -> None:
        super().__init__(*others)
        self._grower = grower

    def push(self, batches: Waiting) -> None:
        made = [gather() for gather in batches]
        super().push([[batch].pop for batch in made if not self._grower.hand_over(batch)])
