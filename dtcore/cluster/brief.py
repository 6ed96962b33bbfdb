"""What a worker is told of a tree, and the contexts that it makes of that."""

from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Bools, Seeds
from dtcore.builder.children import NodeSeeds
from dtcore.builder.context import TreeContext
from dtcore.cluster.apart import ApartArray
from dtcore.cluster.blocks import Spine
from dtcore.cluster.dataset import SpreadDataset
from dtcore.data import Dataset, Sample
from dtcore.hooks.components import hooks_of
from dtcore.hooks.fit import Fit, RecipeLike
from dtcore.hooks.nodes import NodeFacts
from dtcore.targets import Summary, Target
from dtcore.threads import ThreadPool
from dtcore.tuning import Tuning

_NEWS = {"dtcore_start", "dtcore_settled", "dtcore_grown", "dtcore_pruned"}


def without_watchers(recipe: RecipeLike) -> RecipeLike:
    """Less the extras that only follow a fit, such as a progress bar. They stay with the user."""
    return recipe.replace(extras=[one for one in recipe.extras if not hooks_of(one).keys() <= _NEWS])


@attrs.frozen(eq=False)
class Setting:
    """What all the trees of a fit share."""

    dataset: SpreadDataset
    """Without its rows."""
    target_of: Callable[[Dataset], Target]
    incomplete: Bools
    """[column]"""
    has_gaps: bool
    seed: int
    tuning: Tuning

    def target(self, spine: Spine, cells: dict[int, Any]) -> Target:
        """That of a block. It has the block as its data set."""
        target = self.target_of(self.dataset.of_block(spine, cells))
        target.has_gaps = self.has_gaps
        return target


def sample_of(spine: Spine) -> Sample:
    """All of a block, as the builder weighs it."""
    return Sample(np.arange(len(spine), dtype=np.uint32), spine.weights)


@attrs.frozen(eq=False)
class Brief:
    setting: Setting
    recipe: RecipeLike
    members: dict[str, Any]
    """Those of the tree's context that speak of all its rows."""

    def context(self, spine: Spine, cells: dict[int, Any], seed: int = 0) -> TreeContext:
        """In memory, of one block's rows."""
        target, weighted = self.setting.target(spine, cells), sample_of(spine)
        weights, factors = spine.weights, target.label_weights
        if weights is not None and factors is not None:
            weights = weights / factors[target.labels]
        context = self._context(target.dataset, target, Sample(weighted.rows, weights), seed)
        vars(context)["_weighted"] = weighted
        return context

    def context_without_rows(self, one_row: Spine) -> TreeContext:
        """`one_row` is any, for the target to be made of."""
        dataset = self.setting.dataset
        sample: Any = ApartArray(len(dataset))
        context = self._context(dataset, self.setting.target(one_row, {}), sample, 0)
        context.rows_at_hand = False
        return context

    def _context(self, dataset: Dataset, target: Target, sample: Sample, seed: int) -> TreeContext:
        fit = Fit(dataset, target, self.setting.seed, self.setting.tuning, ThreadPool(1))
        context = TreeContext(fit, self.recipe, sample, seed=seed, nested=False, kept=True)
        vars(context).update(self.members, cache=dict(self.members["cache"]))
        return context


class SentFacts(NamedTuple):
    """`NodeFacts` in a form that can go to another process."""

    summary: Summary
    depth: int
    seeds: Seeds
    inherited: dict[int, Any]
    """By the position of the component among the recipe's."""
    most_branches: int

    @classmethod
    def of(cls, facts: NodeFacts, recipe: RecipeLike) -> "SentFacts":
        places = enumerate(map(id, recipe.components))
        inherited = {at: facts.inherited[key] for at, key in places if key in facts.inherited}
        return cls(facts.summary, facts.depth, facts.seeds(), inherited, facts.most_branches)

    def received(self, recipe: RecipeLike, nodes: Any = slice(None)) -> NodeFacts:
        nodes = np.arange(len(self.seeds))[nodes]
        inherited = {id(recipe.components[at]): state[nodes] for at, state in self.inherited.items()}
        seeds, trees = NodeSeeds(self.seeds[nodes]), np.zeros(len(nodes), np.int64)
        return NodeFacts(self.summary.take(nodes), self.depth, seeds, trees, inherited, self.most_branches)
