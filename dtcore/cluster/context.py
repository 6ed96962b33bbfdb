"""The context of a tree whose rows are spread. It has the services that can be had from sums."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats, Records, frozen, lazy
from dtcore.builder.context import TreeContext
from dtcore.cluster import folds, thresholds
from dtcore.cluster.apart import refuse
from dtcore.cluster.blocks import Blocks, Spine
from dtcore.cluster.brief import Brief, Setting, without_watchers
from dtcore.cluster.dataset import SpreadDataset
from dtcore.cluster.dividing import Division
from dtcore.cluster.finishing import at_side, change_subtrees, node_rows, on_one_worker
from dtcore.cluster.growing import SpreadGrower
from dtcore.cluster.merged import MergedIndex
from dtcore.cluster.recount import OwnSpreadRecount, SpreadRecount, count
from dtcore.cluster.refitting import refit
from dtcore.cluster.splitter import MergingSplitter
from dtcore.cluster.workers import Held
from dtcore.data import Dataset, Sample
from dtcore.data.folds import every_so_often, in_turn
from dtcore.hooks.context import Context, Item, Result
from dtcore.hooks.fit import Fit
from dtcore.index.ranked import RankedTests
from dtcore.kernels.records import LINK, NO_TEST
from dtcore.rows.weighing import weighted
from dtcore.seeds import as_seeds
from dtcore.targets import Recount, Summary
from dtcore.threads import ThreadPool
from dtcore.tree import Structure, Tree
from dtcore.tree.grafting import graft

_OF_ALL_ROWS = (
    "root_counts",
    "weight",
    "has_missing",
    "incomplete",
    "nested",
    "kept",
    "cache",
    "_root_depth",
)


class ClusterFit(Fit):
    def __init__(self, dataset: SpreadDataset, setting: Setting, one_row: Spine, pool: ThreadPool) -> None:
        """Its target is made of `one_row`, since only its methods are of use here."""
        super().__init__(dataset, setting.target(one_row, {}), setting.seed, setting.tuning, pool)
        self.workers, self.setting, self.one_row = dataset.spines.workers, setting, one_row
        self.held_setting = self.workers.share(setting)
        self.node_rows = node_rows(self.workers.task_bytes, len(dataset.table.columns), self.target.n_labels)


class ClusterContext(TreeContext):
    rows_at_hand = False
    search = root = coded = refuse
    _fit: ClusterFit

    @lazy
    def root_counts(self) -> Floats:
        return frozen(self._root.counts.ravel())

    def folds(self, n_folds: int) -> list[Any]:
        dealt = folds.deal(self._copied(self.sample), self._fit.held_setting, self.seed, in_turn(n_folds))
        return dealt if len(dealt) > 1 else []

    def hold_out(self, share: float) -> Any:
        return folds.deal(
            self._copied(self.sample), self._fit.held_setting, self.seed, every_so_often(share)
        )[1]

    def recount(self, tree: Tree, rows: Sample | Dataset | None = None) -> Recount:
        super().recount(tree)  # refuses a tree that does not fit
        kind, blocks = (
            (OwnSpreadRecount, self._weighted) if rows is None else (SpreadRecount, self._weigh(rows))
        )
        return kind(tree.structure, self.target, blocks, self._fit.held_setting)

    def refit(self, tree: Tree, rows: Sample | None = None) -> Tree:
        self.recount(tree)  # refuses a tree that does not fit
        inner = self if rows is None else self._inner(None, rows, kept=self.kept)
        inner.notes, inner.cache = self.notes, self.cache
        return refit(inner, tree.structure, inner._weighted, self._fit.held_setting)

    def map_subtrees(self, tree: Tree, change: Callable[[Tree, Context], Tree]) -> Tree:
        self.recount(tree)
        structure, workers = tree.structure, self._fit.workers
        if not len(children := np.flatnonzero(~structure.is_leaf[structure.depths == 1])):
            return tree
        stump = structure.compact(structure.depths > 0)[0]
        stump = attrs.evolve(stump, counts=self.steered(stump))
        division, seeds = Division(self._weighted, self._fit.held_setting, stump), self.seeds(stump)[1:]
        groups = division.groups(children, self._fit.node_rows)
        waiting = [[division.blocks_of(group)] for group in groups]
        brief = workers.share(self._told(_restricted=self._restricted))
        del division

        def change_group(at: int) -> list[Structure]:
            blocks, group = waiting[at].pop(), groups[at]
            subtrees = [structure.compact(root=1 + child)[0].packed() for child in group.tolist()]
            if len(blocks) > self._fit.node_rows:
                inner = self._beneath(blocks, seeds.item(group[0]))  # type: ignore[arg-type]
                vars(inner).update(_weighted=blocks, root_counts=self.root_counts)
                return [inner._changed(subtrees[0], change)]
            changing = functools.partial(change_subtrees, change, seeds[group])
            return workers.gather([on_one_worker(blocks, changing, brief, workers.share(subtrees))])[0]  # type: ignore[no-any-return]

        changed = self._fit.pool.map(change_group, range(len(groups)))
        nodes = (1 + np.concatenate(groups)).tolist()
        subtrees = dict(zip(nodes, (one for own in changed for one in own), strict=True))
        return self.finish(graft(structure, subtrees)[0], check=False)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """In turn, so that the workers hold one fold's copy of the rows at a time."""
        return list(map(function, items))

    @lazy
    def _index(self) -> MergedIndex:
        return MergedIndex(self.columns, self._fit.setting.incomplete, self._hooks.gap())

    @lazy
    def _weighted(self) -> Any:
        return self._weigh(self.sample)

    @lazy
    def _root(self) -> Summary:
        tests, groups = (NO_TEST, np.zeros(1, LINK), NO_TEST[:0]), np.empty((0, 2), np.int32)
        leaf = Structure(*tests, groups, np.ones(1), np.ones((1, self.n_classes)), np.empty((1, 0)))
        return count(self._weighted, self._fit.held_setting, leaf).summary()

    @lazy
    def _brief(self) -> Held:
        """It is sent once `dtcore_start` has filled the cache."""
        return self._fit.workers.share(self._told())

    def _told(self, **members: Any) -> Brief:
        members |= {name: getattr(self, name) for name in _OF_ALL_ROWS}
        return Brief(self._fit.setting, without_watchers(self.recipe), members)

    def _summarise(self) -> Summary:
        return self._root

    def _splitter(self) -> MergingSplitter:
        return MergingSplitter(self)

    def _count_groups(self, n_rows: int) -> int:
        return n_rows  # so each tree grows alone

    def _grow_together(self, trees: list[Any]) -> Iterator[Structure]:
        [tree] = trees
        if not len(tree.sample):
            raise ValueError("a tree needs at least one row")
        self._hooks.notify("dtcore_start", context=self)
        roots = self._at_roots(tree._root, as_seeds(tree._tree_seed))
        structure, above, restricted = SpreadGrower(self._splitter(), self, [tree._weighted], roots).tree()
        self._restricted += restricted
        tree.cache, tree._restricted = self.cache, self._restricted
        yield attrs.evolve(structure, tests=tree._with_thresholds(structure.tests, above))

    def _placed(self, tests: RankedTests) -> Records:
        low, high = (at_side(self._index, side, tests) for side in range(2))
        return self._with_thresholds(low, high["threshold"])

    def _with_thresholds(self, tests: Records, above: Floats) -> Records:
        return thresholds.placed(tests, above, self._weighted, self.columns, self._thresholds)

    def _copied(self, sample: Any) -> Blocks:
        if not isinstance(sample, Blocks | folds.Fold):
            refuse()
        return sample.copied() if isinstance(sample, folds.Fold) else sample

    def _weigh(self, sample: Any) -> Blocks:
        blocks, setting = self._copied(sample), self._fit.held_setting
        total = sum(blocks.workers.gather(blocks.map_spines(_total_weight, setting)))
        return blocks.with_spines(functools.partial(_weighed, total), setting)


def _as_given(setting: Setting, spine: Spine, total: float | None) -> Floats | None:
    sample = Sample(np.arange(len(spine), dtype=np.uint32), spine.given)
    return weighted(sample, setting.target(spine, {}), total).weights


def _total_weight(setting: Setting, spine: Spine) -> float:
    weights = _as_given(setting, spine, None)
    return len(spine) if weights is None else float(weights.sum())


def _weighed(total: float, setting: Setting, spine: Spine) -> Spine:
    weights = _as_given(setting, spine, total)
    return attrs.evolve(spine, weights=weights, whole=weights)
