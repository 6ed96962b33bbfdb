"""The laws of leaves, and of their wrappers. Each example is a `Sample`."""

import attrs
import numpy as np

from dtcore.data import Dataset
from dtcore.hooks.context import Context
from dtcore.hooks.markers import hookimpl
from dtcore.recipes import Recipe
from dtcore.testing.laws.law import Laws, drawn, require, require_same, samples
from dtcore.testing.looking import unpruned, when_grown
from dtcore.testing.sample import Sample
from dtcore.testing.subject import Subject
from dtcore.tree import Tree

LAWS = Laws()

HEAVY = 1e7
"""A row's weight, against which any smoothing is nothing."""

SMOOTHING = 1e-3
"""What smoothing may yet leave of a prediction, or of a loss, at that weight."""


def _heavy(sample: Sample) -> Sample:
    return attrs.evolve(sample, sample_weight=[HEAVY] * len(sample.y))


@LAWS.add(samples(missing=False, weights=None), "leaf", unless=lambda subject: subject.redefines_y)
def pure_leaf(subject: Subject, sample: Sample) -> None:
    """At large counts, a leaf whose rows all have one target predicts it. A wrapper, which may bound a deep leaf, is
    tried on one test. Not where extra columns or a target of the recipe's own give `y` another meaning."""

    def suited(host: Recipe) -> Recipe:
        return unpruned(host) if subject.slot == "leaf" else unpruned(host).add("max_depth(1)")

    tree = subject.fit(_heavy(sample), suited)
    for node in (node for node in tree.nodes() if node.is_leaf):
        if node.value is None:
            require(node.counts.max() < node.weight or not node.errors, f"{node} is wrong in\n{drawn(tree)}")
        else:
            mean, variance = tree.structure.moments[node.index]
            require(
                variance or abs(node.value - mean) <= SMOOTHING * max(abs(mean), 1),
                f"{node} should predict {mean:g}.",
            )


@LAWS.add(
    samples(missing=False, weights=None),
    "leaf",
    unless=lambda subject: subject.slot != "leaf" or not subject.has_own_target,
)
def leaf_suits_target(subject: Subject, sample: Sample) -> None:
    """At large counts, under a target of the recipe's own, a leaf costs no more than that target's estimate."""

    def look(tree: Tree, context: Context) -> None:
        rows, target = context.recount(tree), context.target
        own, least = target.loss(tree.values, rows), target.loss(target.estimate(rows), rows)
        require(
            own <= least + SMOOTHING * (np.abs(least) + rows.weight),
            f"The nodes cost {own}, and the target's estimates {least}, in\n{drawn(tree)}",
        )

    when_grown(subject, _heavy(sample), look)


@attrs.frozen
class _HoldingBackHalf:
    @hookimpl
    def dtcore_prepare(self, dataset: Dataset) -> Dataset:
        return attrs.evolve(dataset, held_back=dataset.sample(slice(len(dataset) // 2, None)))


@LAWS.add(
    samples(),
    *("leaf", "dtcore_statistics"),
    unless=lambda subject: subject.has_own_target or subject.answers("dtcore_prepare"),
)
def own_rows(subject: Subject, sample: Sample) -> None:
    """Leaves and statistics come from the rows that they are given. `context.dataset` also has rows that a fold holds
    out, whose targets must change nothing."""
    twice = sample.take([*range(len(sample.y))] * 2)
    one, other = (
        subject.fit(
            attrs.evolve(twice, y=sample.y + held), lambda host: subject.bare(host).add(_HoldingBackHalf())
        )
        for held in (sample.y, [max(sample.y)] * len(sample.y))
    )
    require_same(one, other, "with other targets in the rows that are held out")
