"""Components with one fault each, and the law that must be the first to catch it."""

import itertools

import attrs
import numpy as np

import dtcore
from dtcore import Routing, hookimpl
from dtcore.plugin import BestFirst, Proposals
from tests.testing.valid import Deviation, Excess, ExcessTarget, between

BROKEN = []


def caught_by(law, **options):
    def register(component):
        BROKEN.append((law, component, options))
        return component

    return register


def gini_fall(counts):
    def weighted(counts):
        weight = counts.sum(axis=-1)
        return weight - (counts**2).sum(axis=-1) / np.where(weight > 0, weight, 1)

    return (weighted(counts.sum(axis=1)) - weighted(counts).sum(axis=1)) / counts.sum(axis=(1, 2))


@caught_by("input_untouched")
@dtcore.criterion
def smooths_in_place(counts):
    counts += 1
    return gini_fall(counts)


@caught_by("input_untouched")
@dtcore.criterion
def writes_round_the_lock(counts):
    counts.base[...] += 1
    return gini_fall(counts)


@caught_by("finite")
@dtcore.impurity
def naive_entropy(p):
    return -(p * np.log2(p)).sum(axis=-1)


@caught_by("finite")
@dtcore.criterion
def divides_by_empty_branch(counts):
    return ((counts**2).sum(axis=2) / counts.sum(axis=2)).sum(axis=1) / counts.sum(axis=(1, 2))


@caught_by("finite")
@dtcore.criterion
def log_of_no_gain(counts):
    return np.log(np.abs(gini_fall(counts)))


@caught_by("finite")
@dtcore.criterion
def one_score_for_all(counts):
    return gini_fall(counts).sum()


@caught_by("independent")
@dtcore.criterion
def divides_by_the_batch(counts):
    return gini_fall(counts) * counts.sum(axis=(1, 2)) / counts.sum()


@caught_by("branch_order")
@dtcore.criterion
def reads_two_branches(counts):
    return gini_fall(counts[:, :2] + 1e-9)


@caught_by("empty_branch")
@dtcore.criterion
def divides_by_the_width(counts):
    return gini_fall(counts) / counts.shape[1]


@caught_by("prefers_perfect")
@dtcore.impurity
def purity_for_impurity(p):
    return (p**2).sum(axis=-1)


@caught_by("concave")
@dtcore.impurity(traits=["concave"])
def squared_gini(p):
    return (1 - (p**2).sum(axis=-1)) ** 2


@caught_by("additive")
@dtcore.criterion(traits=["additive"])
def squared_fall(counts):
    return gini_fall(counts) ** 2


@caught_by("scale_free")
@dtcore.impurity(traits=["scale_free"])
def laplace_gini(counts):
    return 1 - (((counts + 1) / (counts + 1).sum(axis=-1, keepdims=True)) ** 2).sum(axis=-1)


@caught_by("brute_force")
@attrs.frozen
class EverythingTies:
    @hookimpl
    def dtcore_score(self, candidates):
        return gini_fall(candidates.counts)

    @hookimpl
    def dtcore_scale(self):
        return 1e12


@caught_by("sweeps")
@attrs.frozen
class SweepsInOtherUnits:
    traits = ("sweeps",)

    @hookimpl
    def dtcore_score(self, candidates):
        return gini_fall(candidates.counts) * (1 if candidates.sweep is None else 2)


@caught_by("separates")
@attrs.frozen
class PlainMidpoint:
    @hookimpl
    def dtcore_threshold(self, low, high):
        return (low + high) / 2


@caught_by("two_branches")
@attrs.frozen
class UndeclaredMultiway:
    @hookimpl
    def dtcore_group(self, values):
        return values.one_each


@caught_by("batching")
@attrs.frozen
class HalvesThePadding:
    @hookimpl
    def dtcore_group(self, values):
        upper = values.one_each >= len(values.one_each) // 2
        return np.tile(upper, (len(values), 1))


@caught_by("weight_conserved")
@attrs.frozen
class HalfToEachBranch:
    @hookimpl
    def dtcore_route_missing(self, splits):
        return Routing(np.full(len(splits.branch_weight), 0.5))


@attrs.frozen
class Shared:
    @hookimpl
    def dtcore_route_missing(self, splits):
        return Routing(splits.known_share)


@caught_by("complete_data")
@attrs.frozen
class AlwaysSkipsAColumn(Shared):
    @hookimpl
    def dtcore_columns(self, nodes):
        return nodes.missing_weight < nodes.missing_weight.max(axis=1, keepdims=True)


@caught_by("complete_columns")
@attrs.frozen
class ChargesEveryColumn(Shared):
    @hookimpl
    def dtcore_score_missing(self, candidates, context):
        return 0.9 * context.score(candidates)


@caught_by("proportional")
@attrs.frozen
class EqualShares:
    traits = ("proportional",)

    @hookimpl
    def dtcore_route_missing(self, splits):
        return Routing(1 / splits.n_branches[splits.split])


@caught_by("concave")
@attrs.frozen
class PrefersEvenHalves:
    traits = ("concave", "classification")

    @hookimpl(wrapper=True)
    def dtcore_score(self, candidates):
        weights = candidates.counts.sum(axis=2)
        return (yield) - weights.max(axis=1) / weights.sum(axis=1) * 5


@caught_by("shortcuts")
@attrs.frozen
class TakesTheMiddleCut:
    traits = ("concave", "classification")

    @hookimpl
    def dtcore_choose_cut(self, cuts):
        best = cuts.first_best(0.0)
        return best._replace(cut=np.where(best.cut < 0, -1, (cuts.first[:-1] + cuts.first[1:]) // 2))


@caught_by("batching")
@attrs.frozen
class StopsTheLighterNodes:
    @hookimpl
    def dtcore_stop(self, nodes):
        return nodes.weight < nodes.weight.mean()


@caught_by("weights_repeat")
@attrs.frozen
class CountsRows:
    @hookimpl
    def dtcore_columns(self, nodes):
        return np.bincount(nodes.rows.node)[:, None] >= 4


@caught_by("row_order")
@attrs.frozen
class PeeksAtTheFirstRow:
    @hookimpl
    def dtcore_stop(self, context):
        return context.dataset.y[0] < context.dataset.y[-1]


@caught_by("only_stops")
@attrs.frozen
class ForgetsTheOtherRules:
    @hookimpl(wrapper=True)
    def dtcore_stop(self, nodes):
        yield
        return [nodes.depth > 5]


CALLS = itertools.count()


@caught_by("repeatable")
@attrs.frozen
class KeepsState:
    @hookimpl
    def dtcore_leaf(self, counts):
        smoothed = counts + 1 + next(CALLS) % 2
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    traits = ("classification",)


@caught_by("pure_leaf")
@attrs.frozen
class PredictsTheRarest:
    traits = ("classification",)

    @hookimpl
    def dtcore_leaf(self, counts):
        return 1 / (counts + 1) / (1 / (counts + 1)).sum(axis=1, keepdims=True)


# It shows only after another pruner has made the tree smaller.
@caught_by("never_grows", recipe=dtcore.ID3.add("cost_complexity(alpha=100)"))
@attrs.frozen
class GrowsBack:
    @hookimpl
    def dtcore_grown(self, tree, context):
        context.cache["whole"] = tree

    @hookimpl
    def dtcore_prune(self, context):
        return context.cache["whole"]


@caught_by("tree_untouched")
@attrs.frozen
class PrunesInPlace:
    @hookimpl
    def dtcore_prune(self, tree):
        tree.structure.counts[tree.structure.is_leaf] = 0
        return tree


@caught_by("fits")
@attrs.frozen
class AsksAboutTheFirstNode:
    @hookimpl
    def dtcore_columns(self, nodes, context):
        return np.ones(len(context.columns), bool)


@caught_by("portable")
@attrs.define
class NotFrozen:
    depth: int = 3

    @hookimpl
    def dtcore_stop(self, nodes):
        return nodes.depth >= self.depth


@caught_by("prefers_perfect")
@attrs.frozen
class NegatesTheScore:
    @hookimpl(wrapper=True)
    def dtcore_score(self):
        return -(yield)


@caught_by("prefers_perfect")
@dtcore.criterion(statistics=lambda extra: extra["group"] == 1)
def avoids_the_group(counts, sums):
    return -gini_fall(np.stack([sums[..., 0], counts.sum(axis=2) - sums[..., 0]], axis=2))


@caught_by("pure_leaf")
@attrs.frozen
class HalvesTheLeaves:
    traits = ("regression",)

    @hookimpl(wrapper=True)
    def dtcore_leaf(self):
        return (yield) / 2


@caught_by("separates")
@attrs.frozen
class RoundsThresholds:
    @hookimpl(wrapper=True)
    def dtcore_threshold(self):
        return np.round((yield), 3)


@caught_by("two_branches")
@attrs.frozen
class UndeclaredBands:
    @hookimpl
    def dtcore_propose(self, rivals, context):
        node, column = (rivals.tried & context.ordered).nonzero()
        return Proposals.intervals(node, column, np.tile([0.5, 1.5], (len(node), 1)))


@caught_by("rows_kept")
@attrs.frozen
class CentresTheTarget:
    traits = ("regression",)

    @hookimpl
    def dtcore_prepare(self, dataset):
        return attrs.evolve(dataset, y=dataset.y - dataset.y.mean())


@caught_by("rows_kept")
@attrs.frozen
class HoldsBackTheRareClasses:
    traits = ("classification",)

    @hookimpl
    def dtcore_prepare(self, dataset):
        return attrs.evolve(dataset, held_back=dataset.sample(np.bincount(dataset.y)[dataset.y] < 3))


@caught_by("loss_is_a_total")
@attrs.frozen
class MeanLoss(ExcessTarget):
    class kind(Excess):
        def loss(self, values, rows):
            return super().loss(values, rows) / np.maximum(rows.weight, 1)


@caught_by("least_loss")
@attrs.frozen
class EstimatesTooLittle(ExcessTarget):
    class kind(Excess):
        def estimate(self, rows):
            return rows.means / 2


@caught_by("other_rows")
@attrs.frozen
class ForgetsItsOrigin(ExcessTarget):
    class kind(Excess):
        def of(self, dataset):
            return type(self)(dataset)


@caught_by("leaf_suits_target", recipe=dtcore.CART_REGRESSION.add(ExcessTarget()))
@attrs.frozen
class IgnoresTheTarget:
    traits = ("regression",)

    @hookimpl
    def dtcore_leaf(self, rows, context):
        return rows.sums(context.dataset.y[rows.parts.row]) / rows.weight


@caught_by("own_rows")
@attrs.frozen
class ShrinksToAllRows:
    traits = ("regression",)

    @hookimpl
    def dtcore_leaf(self, rows, context):
        return (rows.weight * rows.means[:, 0] + context.dataset.y.mean()) / (rows.weight + 1)


@caught_by("statistics_per_row")
@attrs.frozen
class WeighsTwice:
    @hookimpl
    def dtcore_statistics(self, rows):
        return rows.weight


@caught_by("own_proposals")
@attrs.frozen
class SeedsTheBatch:
    @hookimpl
    def dtcore_propose(self, rivals, context):
        node, column = (rivals.tried & context.ordered).nonzero()
        return Proposals.cuts(node, column, np.random.default_rng(context.seed).random(len(node)))


@caught_by("own_inheritance")
@attrs.frozen
class TakesSplitsForNodes:
    @hookimpl
    def dtcore_inherit(self, splits, children):
        return splits.nodes.weight[children.split]


@caught_by("own_priority")
@attrs.frozen
class RanksWithinTheBatch:
    @hookimpl
    def dtcore_order(self):
        return BestFirst(9, lambda splits: splits.score.argsort())


@caught_by("own_sums")
@attrs.frozen
class ReadsTheLastStatistic:
    traits = ("regression",)

    @hookimpl
    def dtcore_allow(self, candidates):
        return candidates.statistics[:, 0, -1] < 1e-6


@caught_by("stays_ruled_out")
@attrs.frozen
class RevivesWhereValuesLack(Shared):
    @hookimpl
    def dtcore_score_missing(self, candidates, context):
        scores = context.score(candidates)
        return np.where(candidates.known_share < 1, 2**scores - 1, scores)


@caught_by("root_stays")
@attrs.frozen
class RegrowsWithoutRules:
    @hookimpl
    def dtcore_prune(self, context):
        return context.grow(recipe=context.recipe.replace(stopping=[], extras=[]))


@caught_by("without_rows")
@attrs.frozen
class AlwaysReadsRows:
    traits = ("reads_rows",)

    @hookimpl
    def dtcore_score(self, candidates):
        return gini_fall(candidates.counts) + 0 * candidates.in_order.sequence


@caught_by("own_charges")
@attrs.frozen
class ChargesByTheBatch:
    @hookimpl
    def dtcore_charge(self, rivals):
        return rivals.n_branches / rivals.nodes.weight.sum()


@caught_by("perfect_column_wins")
@attrs.frozen
class NegatesTheChosenCut:
    @hookimpl(wrapper=True)
    def dtcore_choose_cut(self):
        choice = yield
        return choice._replace(score=np.where(choice.cut < 0, choice.score, -choice.score))


@caught_by("perfect_column_wins")
@attrs.frozen
class ChargesMoreThanTheGain:
    @hookimpl
    def dtcore_charge(self, rivals):
        return 2 * np.maximum(rivals.score, 0)


@caught_by("target_order")
@attrs.frozen
class ScoresTheFirstTarget:
    traits = ("regression", "several_targets")

    @hookimpl
    def dtcore_statistics(self, rows):
        return rows.quantities[:, 0] - rows.spread(rows.nodes.means[:, 0])

    @hookimpl
    def dtcore_score(self, candidates):
        return between(candidates.counts, candidates.sums)


@caught_by("brute_force")
@attrs.frozen
class RowsAllTie(Deviation):
    @hookimpl
    def dtcore_scale(self):
        return 1e12
