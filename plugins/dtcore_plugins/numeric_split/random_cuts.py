import attrs
import numpy as np

from dtcore.plugin import Component, Context, Proposals, Rivals, hookimpl

STREAM = 2006
"""Its own stream of random numbers, so that its draws are not those of another component."""


@attrs.frozen
class RandomCuts(Component):
    """One cut for each column, drawn evenly between its lowest and highest value at the node.

    These are the cuts of Geurts, Ernst and Wehenkel (2006, "Extremely randomized trees"). Choose it in a forest.
    """

    slot = "numeric_split"
    traits = ("proposes_cuts",)

    @hookimpl
    def dtcore_propose(self, rivals: Rivals, context: Context) -> Proposals | None:
        wanted = rivals.tried & context.ordered
        node, column = wanted.nonzero()
        if not len(node):
            return None
        low, high = rivals.nodes.extremes(node, column)
        turn = np.arange(len(node)) - node.searchsorted(node)  # among its node's columns
        share = rivals.nodes.random(int(turn.max()) + 1, STREAM)[node, turn]
        with np.errstate(invalid="ignore", over="ignore"):
            cut = low * (1 - share) + high * share
        cut = np.where(
            (low <= cut) & (cut < high), cut, low
        )  # rounding, or an infinite value, may leave the range
        is_ordinal = np.array([own.kind == "ordinal" for own in context.columns])[column]
        cut, varies = np.where(is_ordinal, np.floor(cut), cut), low < high
        return Proposals.cuts(node[varies], column[varies], cut[varies])
