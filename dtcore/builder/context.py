"""The context of one tree, with the services that need the builder: searching, growing, pruning and finishing."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import attrs
import numpy as np

from dtcore.arrays import Bools, Ints, Seeds, frozen
from dtcore.builder.children import NodeSeeds
from dtcore.builder.grow import Grower
from dtcore.builder.splitter import Splitter
from dtcore.data import Sample
from dtcore.hooks import answers
from dtcore.hooks.context import Context, Result
from dtcore.hooks.fit import RecipeLike
from dtcore.hooks.nodes import NodeFacts, OpenNodes
from dtcore.hooks.splits import Rivals
from dtcore.hooks.traits import Trait
from dtcore.rows.node_rows import NodeRows, summarise
from dtcore.rows.recount import FreshRecount, OwnRecount
from dtcore.rows.refit import refit, with_room_for
from dtcore.seeds import as_seeds, child_seeds
from dtcore.targets.classes import Labels
from dtcore.targets.target import MOST_LABELS, Summary
from dtcore.tree import Structure, Tree
from dtcore.tree.grafting import graft

SHARED_CELLS = 2**21
"""Folds grow in the same batches while their rows times columns come to less than this."""


class TreeContext(Context):
    _earlier: Sequence[object] = ()
    """The pruners that ran before the one that is running."""
    _cuts: Sequence[tuple[object, int]] = ()
    """Each pruner that took leaves away, with how many it was handed."""

    def _build(self, pruners: Sequence[object] = ()) -> Tree:
        """Grow this context's tree, and run these pruners on it."""
        return self._pruned(next(self._grow_together([self])), pruners)

    def search(
        self, nodes: OpenNodes, recipe: RecipeLike, labels: Ints, n_labels: int, columns: Bools
    ) -> Rivals:
        labels, columns = np.asarray(labels), np.array(columns, np.bool_, order="C")
        if labels.shape != (len(nodes._rows),) or columns.shape != nodes.missing_weight.shape:
            raise ValueError("search() takes a label for each row, and a flag for each node and column")
        if not 0 <= labels.min() <= labels.max() < n_labels <= MOST_LABELS:
            raise ValueError("labels must be at least 0 and below n_labels, which is at most 65,536")
        rows, other = nodes._rows.relabelled(labels.astype(np.uint16)), self._inner(recipe, self.sample)
        tally = rows.tally(n_labels, None, None)
        other._aim_at(Labels(self.dataset, n_labels))
        vars(other).update(
            _index=self._index, _weighted=self._weighted, root_counts=frozen(tally.totals.sum(axis=0))
        )
        minority = nodes.weight - tally.totals.max(axis=1)
        facts = nodes._facts._replace(
            summary=Summary(frozen(tally.totals), nodes.weight, minority, np.empty((len(nodes), 0)))
        )
        splitter = other._splitter()
        if "dtcore_statistics" in other._hooks.answered:
            return splitter.rivals(splitter.open(facts, rows), columns)
        return splitter.rivals(OpenNodes(facts, other, rows, tally, [slice(n_labels, n_labels)]), columns)

    def root(self) -> OpenNodes:
        samples = [self._weighted]
        rows = NodeRows.at_roots(self._index, self.target, samples, self._index.lists_of(samples, once=False))
        return self._splitter().open(self._at_roots(self._summarise(), as_seeds(self._tree_seed)), rows)

    def grow(
        self,
        rows: Sample | Ints | Bools | None = None,
        recipe: RecipeLike | None = None,
        seed: int | None = None,
    ) -> Tree:
        sample = (
            self.sample if rows is None else rows if isinstance(rows, Sample) else self.dataset.sample(rows)
        )
        return self._inner(recipe, sample, seed, kept=self.kept)._build()

    def regrow(
        self,
        samples: Sequence[Sample],
        visit: Callable[[int, Tree, Context], Result],
        *,
        recipe: RecipeLike | None = None,
        kept: bool = False,
    ) -> list[Result]:
        n_rows, positions = sum(map(len, samples)), range(len(samples))
        return self._grow_each(
            positions,
            samples.__getitem__,
            n_rows,
            visit,
            self._earlier,
            recipe=recipe,
            kept=kept,
            alone=len(samples) == 1,
        )

    def refit(self, tree: Tree, rows: Sample | None = None) -> Tree:
        self.recount(tree)  # refuses a tree that does not fit
        inner = self if rows is None else self._inner(None, rows, kept=self.kept)
        recipe, sample = self.recipe, inner._weighted
        structure = with_room_for(tree.structure, self.target, sample, own_leaves=self._gives_values_leaves)
        structure = refit(
            structure, self._index, self.target, sample, proportional=recipe.has(Trait.PROPORTIONAL)
        )
        inner.notes, inner.cache = self.notes, self.cache
        return inner.finish(structure, steered=True)

    def map_subtrees(self, tree: Tree, change: Callable[[Tree, Context], Tree]) -> Tree:
        self.recount(tree)  # refuses a tree that does not fit
        structure, changed = tree.structure, {}
        stump = structure.compact(structure.depths > 0)[0]
        parts, seeds = FreshRecount(stump, self.target, self.sample).parts, self.seeds(stump)
        for child in np.flatnonzero((structure.depths == 1) & ~structure.is_leaf).tolist():
            own = slice(parts.first[child], parts.stop[child])
            inner = self._beneath(Sample(parts.row[own], parts.weight[own]), seeds.item(child))
            changed[child] = inner._changed(structure.compact(root=child)[0], change)
        return self.finish(graft(structure, changed)[0], check=False)

    def _beneath(self, sample: Sample, seed: int) -> Self:
        """The context of one of the root's children."""
        inner = self._inner(None, sample, seed, kept=self.kept)
        inner._root_depth += 1
        inner.notes, inner.cache, inner._restricted = self.notes, self.cache, self._restricted
        return inner

    def _changed(self, structure: Structure, change: Callable[[Tree, Context], Tree]) -> Structure:
        before = self.finish(structure, check=False)
        return answers.pruned(change(before, self), before).structure

    def finish(self, structure: Structure, *, steered: bool = False, check: bool = True) -> Tree:
        target, factors = self.target, self.target.label_weights
        if check:
            structure.validate(self.columns)
        if steered and factors is not None:
            raw = structure.counts / np.where(factors > 0, factors, 1.0)
            structure = attrs.evolve(
                structure, counts=np.where(np.isclose(raw, raw.round(), 1e-9, 0), raw.round(), raw)
            )
        counts = frozen(structure.counts if target.priors is None else structure.counts * target.priors)
        values, slopes = self._hooks.leaf(
            structure, counts, OwnRecount(structure, target, self._weighted), self
        )
        n_classes = len(self.dataset.target.categories)
        tree = Tree(
            columns=self.columns,
            target=self.dataset.target,
            structure=structure,
            values=values,
            labels=target.decide(values),
            recipe=self.recipe.to_dict(),
            costs=target.costs,
            notes=self.notes,
            outputs=target.outputs,
            n_predicted=target.n_predicted,
            slopes=slopes,
            class_weights=np.ones(n_classes) if n_classes and target.priors is None else target.priors,
            left_out=dict(self.dataset.left_out),
        )
        return tree if check else tree._vouched_for()

    def _inner(
        self, recipe: RecipeLike | None, sample: Sample, seed: int | None = None, *, kept: bool = False
    ) -> Self:
        seed = self._tree_seed if seed is None else seed
        inner = type(self)(self._fit, recipe or self.recipe, sample, seed=seed, nested=True, kept=kept)
        inner._root_depth = self._root_depth
        return inner

    def _at_roots(self, summary: Summary, seeds: Seeds) -> NodeFacts:
        return NodeFacts(summary, self._root_depth, NodeSeeds(seeds), np.arange(len(seeds)))

    def _splitter(self) -> Splitter:
        return Splitter(self._hooks, self, self._fit.tuning, self._fit.pool)

    def _grow_each(
        self,
        positions: range,
        sample_at: Callable[[int], Sample],
        n_rows: int,
        visit: Callable[[int, Tree, Context], Result],
        pruners: Sequence[object],
        *,
        recipe: RecipeLike | None = None,
        kept: bool = True,
        alone: bool = False,
    ) -> list[Result]:
        """What `visit` makes of a tree for each position, whose samples have about `n_rows` rows in all.

        A tree depends on its position and its sample, and not on those that it shares batches with.
        """

        def grow_some(some: range) -> list[Result]:
            seeds = child_seeds(~as_seeds(self._tree_seed), np.array(some)).tolist()
            trees = [
                self._inner(recipe, sample_at(at), seed, kept=kept)
                for at, seed in zip(some, seeds, strict=True)
            ]
            # Whether or not trees share batches, hooks are told the same: the facts of the rows that they come from.
            together = trees[0] if alone else self._inner(recipe, self.sample, kept=kept)
            grown = zip(some, trees, together._grow_together(trees), strict=True)
            return [visit(at, inner._pruned(structure, pruners), inner) for at, inner, structure in grown]

        n_groups = min(len(positions), self._count_groups(n_rows))
        edges = [len(positions) * group // (n_groups or 1) for group in range(n_groups + 1)]
        groups = [positions[start:stop] for start, stop in itertools.pairwise(edges)]
        return list(itertools.chain(*self.map(grow_some, groups)))

    def _count_groups(self, n_rows: int) -> int:
        """How many groups of trees grow apart, if their samples have this many rows in all."""
        most, index = min(SHARED_CELLS, self._fit.tuning.batch_bytes) or 1, self._index
        if index.bins is None:
            return max(self.n_threads, -(-n_rows * len(self.columns) // most))
        # Few columns have lists, so much of the memory is in the nodes' arrays by column and by label.
        row_cells = max(2, len(self.columns) // 32) + self.n_classes // 8 + len(index.listed)
        return -(-n_rows * row_cells // (most * self.n_threads)) * self.n_threads  # as many for each thread

    def _grow_together(self, trees: list[TreeContext]) -> Iterator[Structure]:
        """The structures of these contexts' trees, which are grown under this one and then share its cache."""
        if not all(len(tree._weighted) for tree in trees):
            raise ValueError("a tree needs at least one row")
        self._hooks.notify("dtcore_start", context=self)
        samples, seeds = [tree._weighted for tree in trees], as_seeds(*(tree._tree_seed for tree in trees))
        roots = self._at_roots(summarise(self.target, samples), seeds)
        draft = Grower(self._splitter(), self, samples, roots).grow()
        for tree in trees:
            tree.cache, tree._restricted = self.cache, self._restricted
        if self._index.bins is not None:  # its trees share their columns' values
            return draft.structures(self._placed)
        structures = [draft.structure(root, tree._placed) for root, tree in enumerate(trees)][::-1]
        return (structures.pop() for _ in trees)  # so that no reference outlasts a tree's pruning

    def _pruned(self, structure: Structure, pruners: Sequence[object]) -> Tree:
        tree = self.finish(structure, steered=True, check=False)
        del structure
        self._hooks.notify("dtcore_grown", tree=tree, context=self)
        for position, pruner in enumerate(pruners):
            self._earlier = pruners[:position]
            before, tree = tree, self._hooks.prune(pruner, tree, self)
            self._hooks.notify("dtcore_pruned", pruner=pruner, before=before, after=tree, context=self)
            if tree.n_nodes < before.n_nodes and not self.nested:
                self._cuts = (*self._cuts, (pruner, before.n_leaves))
            del before  # with many classes, each tree is large
        return tree
