"""The engine, at work on the rows of one node. It never sees the tests above, so no pruner can remove them."""

import copy
from typing import Self

import attrs
import numpy as np

from dtcore.arrays import Floats, frozen, lazy
from dtcore.builder.children import Offspring
from dtcore.builder.context import TreeContext
from dtcore.builder.draft import Draft
from dtcore.builder.proposed import enter_proposals
from dtcore.data import Dataset, Sample
from dtcore.editing.typed import TypedTest
from dtcore.errors import DataError
from dtcore.hooks.candidates import Candidates
from dtcore.hooks.components import hooks_of, text_of
from dtcore.hooks.fit import RecipeLike
from dtcore.hooks.manager import Hooks
from dtcore.hooks.markers import hookimpl
from dtcore.hooks.nodes import OpenNodes
from dtcore.hooks.proposals import Proposals
from dtcore.hooks.splits import Rivals, Routing, Splits
from dtcore.rows.recount import FreshRecount
from dtcore.rows.tables import no_splits_yet
from dtcore.targets import Classes, Numbers
from dtcore.tree import Structure, Tree


class SubtreeContext(TreeContext):
    """A node as the root of a tree of its own. Its depth, its seed and `root_counts` are still the whole tree's."""

    _whole_counts: Floats
    """[class]: the whole tree's, for each unit of the node's own weight."""

    @lazy
    def root_counts(self) -> Floats:
        weights = self._weighted.weights
        return frozen(self._whole_counts * (len(self._weighted) if weights is None else weights.sum()))

    def _inner(
        self, recipe: RecipeLike | None, sample: Sample, seed: int | None = None, *, kept: bool = False
    ) -> Self:
        inner = super()._inner(recipe, sample, seed, kept=kept)
        inner._whole_counts = self._whole_counts
        return inner

    def grown(self) -> Tree:
        """Its subtree, grown and pruned by the recipe."""
        return self._build(self.recipe.pruning)

    def rivals(self) -> Rivals:
        """Where all the rows have the same target, no column offers a test."""
        nodes = self._opened()
        return self._splitter().rivals(nodes) if self._is_mixed(nodes) else _no_tests(nodes)

    def split_by(self, test: TypedTest) -> Structure:
        """A stump with this test, whatever the criterion and the rules make of it."""
        rivals, unjudged = _no_tests(self._opened()), copy.copy(self)
        self._check_allowed(test.proposal, rivals)
        unjudged.assess = _all_alike  # type: ignore[method-assign]
        entered = enter_proposals([test.proposal], rivals, self._hooks, unjudged)
        splits = entered.take(np.zeros(1, np.int64), np.array([test.position]))
        if test.missing is None:
            return self.stump(splits)
        n_branches = int(splits.n_branches[0])
        shares = np.eye(n_branches)[min(test.missing, n_branches - 1)]
        return self.stump(splits, Routing(shares, np.array([test.missing == n_branches])))

    def stump(self, splits: Splits, routing: Routing | None = None) -> Structure:
        """The node with this one split. Without a routing, the recipe says where missing rows go."""
        draft = Draft(splits.nodes._facts.summary)
        routing = routing or self._hooks.route_missing(splits, self)
        draft.attach(np.zeros(1, np.int64), Offspring(splits, routing, self._hooks, self))
        return draft.structure(0, self._placed)

    def _opened(self) -> OpenNodes:
        self._hooks.notify("dtcore_start", context=self)
        nodes = self.root()
        if not self._is_mixed(nodes):  # a criterion need have no scale there, as a fit never asks for one
            nodes.scale = np.ones(1)
        return nodes

    def _is_mixed(self, nodes: OpenNodes) -> bool:
        return bool(self.target.is_mixed(nodes._facts.summary)[0])

    def _check_allowed(self, proposal: Proposals, rivals: Rivals) -> None:
        """A component that vets proposals may have a promise to keep, such as that of a monotonic tree."""
        for vetting in (one for one in self.recipe.components if hooks_of(one).get("dtcore_propose")):
            kept = Hooks([_Offer(proposal), vetting]).propose(rivals, self)
            if not any(one._n_branches.any() for one in kept):
                raise DataError(f"{text_of(vetting)} does not allow that test.")


@attrs.frozen(eq=False)
class _Offer:
    proposal: Proposals

    @hookimpl
    def dtcore_propose(self) -> Proposals:
        return self.proposal


def _no_tests(nodes: OpenNodes) -> Rivals:
    tried = np.ones(nodes.missing_weight.shape, np.bool_)
    return Rivals(nodes, no_splits_yet(nodes._rows, nodes._tally, tried), tried)


def _all_alike(candidates: Candidates) -> Floats:
    return np.zeros(len(candidates))


class Subtrees:
    """Makes the context of any node of a tree. The rows are sent down the tree once for them all."""

    def __init__(self, whole: TreeContext, structure: Structure) -> None:
        self._whole, self._structure, self._seeds = whole, structure, whole.seeds(structure)
        dataset = whole.dataset
        self._growing = _Reach(structure, dataset, whole.sample)
        self._held_back = dataset.held_back and _Reach(structure, dataset, dataset.held_back)
        self._validation = dataset.validation and _Reach(
            structure, dataset.validation, dataset.validation.sample()
        )

    def at(self, node: int) -> SubtreeContext:
        whole, sample, fit = self._whole, self._growing.at(node), copy.copy(self._whole._fit)
        if not len(sample):
            raise DataError(f"No row reaches node {node}.")
        validation = None
        if self._validation and fit.dataset.validation and len(own := self._validation.at(node)):
            validation = fit.dataset.validation.take(own)
        held_back = self._held_back.at(node) if self._held_back else None
        fit.dataset = attrs.evolve(fit.dataset, validation=validation, held_back=held_back)
        # As a nested tree, it leaves the index's sorted lists for the next.
        context = SubtreeContext(
            fit, whole.recipe, sample, seed=self._seeds.item(node), nested=True, kept=True
        )
        weights = context._weighted.weights
        context._root_depth = self._structure.depths.item(node)
        context._whole_counts = whole.root_counts / (len(sample) if weights is None else weights.sum())
        return context


class _Reach:
    """The part of each of some rows that reaches each node."""

    def __init__(self, structure: Structure, dataset: Dataset, sample: Sample) -> None:
        plain = Classes(dataset) if dataset.target.categories else Numbers(dataset)
        self._parts = FreshRecount(structure, plain, sample).parts

    def at(self, node: int) -> Sample:
        own = slice(self._parts.first[node], self._parts.stop[node])
        rows, places = np.unique(self._parts.row[own], return_inverse=True)
        weights = np.bincount(places, self._parts.weight[own])
        return Sample(rows.astype(np.uint32), None if (weights == 1).all() else weights)
