"""Sound components of the kinds that published variants need. The kit must pass each without a waiver."""

import attrs
import numpy as np

import dtcore
from dtcore import hookimpl
from dtcore.plugin import BestFirst, LinearLeaves, Numbers, Proposals, Target

VALID = []


def valid(**options):
    def register(component):
        VALID.append((component, options))
        return component

    return register


def ratio(above, below):
    return above / np.where(below > 0, below, np.inf)


def by_arm(y, extra):
    treated = extra["arm"] == 1
    return np.column_stack([treated, y * treated, y * ~treated])


@valid()
@dtcore.criterion(traits=["regression"], statistics=by_arm)
def uplift(counts, sums):
    """`y` is only part of the target."""
    weight, treated = counts[:, :, 0], sums[:, :, 0]
    effect = ratio(sums[:, :, 1], treated) - ratio(sums[:, :, 2], weight - treated)
    size = ratio(treated * (weight - treated), weight)
    mean = ratio((size * effect).sum(axis=1), size.sum(axis=1))
    return (size * (effect - mean[:, None]) ** 2).sum(axis=1) / weight.sum(axis=1)


@valid()
@dtcore.criterion(traits=["regression"], statistics=lambda extra: extra["gradient"] - 0.5)
def gradient_gain(counts, sums):
    """`y` is no part of the target."""
    gradient, weight = sums[:, :, 0], counts[:, :, 0]
    return (gradient**2 / (weight + 1)).sum(axis=1) - gradient.sum(axis=1) ** 2 / (weight.sum(axis=1) + 1)


@valid()
@attrs.frozen
class GradientStep:
    """A leaf that does not predict `y`."""

    traits = ("regression",)

    @hookimpl
    def dtcore_leaf(self, rows, context):
        return -rows.sums(context.extra("gradient")[rows.parts.row]) / (rows.weight + 1)


@valid()
@attrs.frozen
class Effect:
    """A leaf that predicts a difference between values of `y`."""

    traits = ("regression",)

    @hookimpl
    def dtcore_leaf(self, rows, context):
        treated, y = context.extra("arm")[rows.parts.row] == 1, context.dataset.y[rows.parts.row]
        return np.subtract(*(ratio(rows.sums(y * own), rows.sums(own)) for own in (treated, ~treated)))


@valid()
@dtcore.impurity(traits=["regression"], statistics=lambda y, extra: np.column_stack([extra["event"], y]))
def hazard_deviance(means):
    """`y` is a time, which may be censored."""
    return -means[:, 0] * np.log(np.where(means[:, 0] > 0, means[:, 0], 1) / means[:, 1])


@valid()
@attrs.frozen
class Hazard:
    """A leaf that predicts a rate, from times."""

    traits = ("regression",)

    @hookimpl
    def dtcore_leaf(self, rows, context):
        row = rows.parts.row
        return ratio(rows.sums(context.extra("event")[row]), rows.sums(context.dataset.y[row]))


def between(counts, sums):
    """The variance of the branches' means, added up over the statistics."""
    weight = counts.sum(axis=1)
    falls = ratio(sums**2, counts).sum(axis=1) - sums.sum(axis=1) ** 2 / weight
    return (falls / weight).sum(axis=1)


@valid()
@attrs.frozen
class AllTargets:
    traits = ("regression", "several_targets")

    @hookimpl
    def dtcore_statistics(self, rows):
        return rows.quantities - rows.spread(rows.nodes.means)

    @hookimpl
    def dtcore_score(self, candidates):
        return between(candidates.counts, candidates.sums)


@valid()
@attrs.frozen
class DearFirstColumn:
    """Its charge outweighs even a perfect test, but only in one column."""

    @hookimpl
    def dtcore_charge(self, context):
        return 1e9 * (np.arange(len(context.columns)) == 0)[None]


@valid()
@attrs.frozen
class HalvesTheCharges:
    @hookimpl(wrapper=True)
    def dtcore_charge(self):
        return [charge / 2 for charge in (yield)]


def absolute_deviation(y, weight):
    return (np.abs(y[:, None] - y) @ weight).min(initial=np.inf) if len(y) else 0.0


@valid()
@attrs.frozen
class Deviation:
    """Scores from the rows, and refuses a recipe that would not show them."""

    traits = ("regression", "reads_rows", "scale_free")

    @hookimpl
    def dtcore_start(self, context):
        if context.recipe.categorical_split != dtcore.component("multiway"):
            raise dtcore.RecipeError("deviation needs multiway.")

    @hookimpl
    def dtcore_score(self, candidates):
        order, rows, falls = candidates.in_order, candidates.nodes.rows, []
        y, weight = rows.y[order.rows], rows.weight[order.rows]
        for start, ends in zip(order.first[order.sequence], order.ends, strict=True):
            known, *branches = map(
                slice, start + np.append([0, 0], ends[:-1]), start + np.append(ends[-1], ends)
            )
            left = sum(absolute_deviation(y[own], weight[own]) for own in branches)
            falls.append((absolute_deviation(y[known], weight[known]) - left) / weight[known].sum())
        return np.array(falls)


@valid(columns=["dose", "other"])
@attrs.frozen
class Rising:
    """Wraps the score and the leaves, hands down state, and wants numbers."""

    traits = ("regression", "two_branches")

    @hookimpl
    def dtcore_start(self, context):
        if not context.ordered[0]:
            raise dtcore.DataError("The first column must be ordered.")

    @hookimpl(wrapper=True)
    def dtcore_score(self, candidates):
        means = ratio(candidates.sums[:, :, 0], candidates.counts[:, :, 0])
        return np.where((candidates.column == 0) & (means[:, 0] > means[:, 1] + 1e-9), -np.inf, (yield))

    @hookimpl(wrapper=True)
    def dtcore_leaf(self, structure):
        values = np.array((yield))
        for node in np.flatnonzero(structure.depths > 1):
            values[node] = np.minimum(values[node], values[structure.parents[node]] + 1)
        return values


@valid()
@attrs.frozen
class CostAware:
    """Its formula would revive a test that is ruled out, if the builder let it."""

    @hookimpl(wrapper=True)
    def dtcore_score(self, candidates):
        return (2 ** (yield) - 1) / (1 + candidates.column)


@valid()
@attrs.frozen
class SpreadOverGroups:
    """A rule with sums of its own, beside the criterion's."""

    @hookimpl
    def dtcore_statistics(self, rows):
        return rows.extra("group") == 1

    @hookimpl
    def dtcore_allow(self, candidates):
        return np.count_nonzero(candidates.sums[:, :, 0] > 1e-6, axis=1) != 1


@valid()
@attrs.frozen
class ForcedRoot:
    @hookimpl
    def dtcore_columns(self, nodes, context):
        return (nodes.depth > 0)[:, None] | (np.arange(len(context.columns)) == 0)


@valid()
@attrs.frozen
class DrawnCuts:
    traits = ("proposes_cuts",)

    @hookimpl
    def dtcore_propose(self, rivals, context):
        node, column = (rivals.tried & context.ordered).nonzero()
        return Proposals.cuts(node, column, 5 * rivals.nodes.random(len(context.columns))[node, column])


@valid()
@attrs.frozen
class Bands:
    traits = ("many_branches",)

    @hookimpl
    def dtcore_propose(self, rivals, context):
        node, column = (rivals.tried & context.ordered).nonzero()
        return Proposals.intervals(node, column, np.tile([0.5, 1.5], (len(node), 1)))


@valid()
@attrs.frozen
class Diagonal:
    """Its weights come from sums, and so vary by rounding."""

    @hookimpl
    def dtcore_propose(self, rivals, context):
        is_number, nodes = np.array([column.kind == "numeric" for column in context.columns]), rivals.nodes
        if is_number.sum() < 2:
            return None
        node, slope = np.arange(len(nodes)), np.pi + nodes.variance
        weights = is_number * slope[:, None] ** np.arange(len(is_number))
        return Proposals.linear(node, np.full(len(node), is_number.argmax()), weights, np.e * slope)


@valid()
@attrs.frozen
class TwoLeftTurns:
    @hookimpl
    def dtcore_inherit(self, splits, children):
        above = splits.nodes.inherited(self)
        return (children.branch == 0) + (0 if above is None else above[splits.node[children.split]])

    @hookimpl
    def dtcore_stop(self, nodes):
        return None if nodes.inherited(self) is None else nodes.inherited(self) >= 2


@valid()
@attrs.frozen
class HeaviestFirst:
    @hookimpl
    def dtcore_order(self):
        return BestFirst(5, lambda splits: splits.nodes.weight[splits.node].round(6))


@valid()
@attrs.frozen
class Line:
    """A linear leaf, made from its rows."""

    traits = ("regression",)

    @hookimpl
    def dtcore_leaf(self, rows, context):
        if context.columns[0].kind != "numeric":
            return rows.means
        x, y = np.nan_to_num(rows.cells()[rows.parts.row, 0]), rows.target.quantities[0, rows.parts.row]
        mean = rows.sums(x) / rows.weight
        slope = (rows.sums(x * y) - mean * rows.sums(y)) / (rows.sums(x * x) - mean * rows.sums(x) + 1)
        return LinearLeaves(rows.means[:, 0], slope[:, None], mean[:, None], [0])


@valid()
@attrs.frozen
class Honest:
    @hookimpl
    def dtcore_prepare(self, dataset, seed):
        _, held = dtcore.plugin.hold_out(dataset, 0.5, seed)
        return attrs.evolve(dataset, held_back=held) if len(held) else None

    @hookimpl
    def dtcore_prune(self, tree, context):
        return context.refit(tree, context.dataset.held_back)


class Excess(Numbers):
    """How far `y` exceeds the training rows' least, where a row was seen."""

    def __init__(self, dataset, least=None):
        self.least = dataset.y.min() if least is None else least
        Target.__init__(self, dataset, [(dataset.y - self.least) * dataset.extra_column("seen")])

    def of(self, dataset):
        return type(self)(dataset, self.least)


@valid()
@attrs.frozen
class ExcessTarget:
    traits = ("regression",)
    kind = Excess

    @hookimpl
    def dtcore_target(self, dataset):
        return self.kind(dataset)


@valid(recipe=dtcore.CART_REGRESSION.add(ExcessTarget()).replace(pruning=[]))
@attrs.frozen
class Damped:
    traits = ("regression",)

    @hookimpl
    def dtcore_leaf(self, rows):
        return rows.target.estimate(rows) * (rows.weight / (rows.weight + 1))[:, None]


@valid()
@attrs.frozen
class KeepsTheTop:
    """Wraps every pruner."""

    @hookimpl(wrapper=True)
    def dtcore_prune(self, tree):
        pruned = yield
        return pruned if pruned.n_nodes > 1 else tree.cut(tree.structure.depths == 1)
