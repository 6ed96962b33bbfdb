"""Components with one fault each, and the law that must be the first to catch it."""

import itertools

import attrs
import numpy as np

import dtcore
from dtcore import Routing, hookimpl

BROKEN = []


def caught_by(law):
    def register(component):
        BROKEN.append((law, component))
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


@caught_by("shortcuts")
@attrs.frozen
class PrefersEvenHalves:
    traits = ("concave", "classification")

    @hookimpl(wrapper=True)
    def dtcore_score(self, candidates):
        weights = candidates.counts.sum(axis=2)
        return (yield) - weights.max(axis=1) / weights.sum(axis=1) * 5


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
class StopsAndReorders:
    @hookimpl
    def dtcore_stop(self, nodes):
        return nodes.depth > 5

    @hookimpl(wrapper=True)
    def dtcore_score(self):
        return -(yield)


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


@caught_by("never_grows")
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
