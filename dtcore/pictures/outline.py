"""What a picture of a tree says, whatever draws it: a card for each part, a legend and notes."""

import math
from numbers import Integral
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.data.phrases import count_text
from dtcore.errors import ExportError
from dtcore.export import wording
from dtcore.export.explanation import Explanation
from dtcore.export.notes import notes as tree_notes
from dtcore.pictures.colours import Bar, ClassColours, Key, ValueColours
from dtcore.pictures.folding import ALWAYS, FIRST, Part, fold
from dtcore.tree import Node, Tree
from dtcore.tree.leaves import Probabilities

MISSING_MARK = "\N{NO-BREAK SPACE}†"
MAX_BUNDLE_TEXT = 44
"""A few bundled branches are named if that takes two lines, and are otherwise counted."""
MAX_RATE_TEXT = 24
"""A card's line of facts does not wrap, so a long class name is cut there. The legend has it whole."""

_SIGNS = {"=": "", "<=": "≤ ", "!=": "≠ "}


@attrs.frozen
class Card:
    """One box of a picture, with the edge that leads to it."""

    part: Part
    branch: str
    """The test on its edge; empty at the top."""
    title: str
    """The column or the sum that it tests, or else what it predicts."""
    facts: str
    folded: str
    """What is folded into it, if anything."""
    weight: float
    bar: Bar
    colour: str | None
    """That of its prediction; None where it shows a test."""
    reach: float
    """The part of the highlighted row that comes here."""


@attrs.frozen
class Outline:
    """The cards are depth first."""

    cards: list[Card]
    target: str
    legend: list[Key]
    notes: list[str]
    explanation: Explanation | None

    def edge_text(self, card: Card) -> str:
        """Its test and, where the marked row divides, how much of the row went this way."""
        if card.part.parent is None or not 0 < card.reach < self.cards[card.part.parent].reach:
            return card.branch
        return f"{card.branch} [{wording.percent_text(card.reach)}]"

    def thickness(self, card: Card) -> float:
        """Of its edge, in points."""
        return 0.8 + 6.0 * card.weight / (self.cards[0].weight or 1.0)


def outline(
    tree: Tree,
    *,
    max_leaves: int | None = None,
    max_depth: int | None = None,
    root: Node | int = 0,
    row: Any = None,
    full: bool = False,
    numbers: bool = False,
) -> Outline:
    """See `dtcore.pictures.plot` for the options."""
    _check_count("max_leaves", max_leaves, 1)
    _check_count("max_depth", max_depth, 0)
    top = _top(tree, root)
    explanation = None if row is None else tree.explain(row)
    reach = {} if explanation is None else _reach(explanation)
    urgency = dict.fromkeys(reach, FIRST)
    if explanation is not None:
        heaviest = max(explanation.paths, key=lambda path: path.weight)
        urgency |= dict.fromkeys([0, *(step.node.index for step in heaviest.steps)], ALWAYS)
    parts = fold(top, max_leaves, max_depth, urgency)
    style = wording.Style(full, numbers=numbers)
    writer = _Writer(tree, parts, style)
    cards = [writer.card(part, sum(reach.get(node.index, 0.0) for node in part.nodes)) for part in parts]
    notes = []
    if top.index:
        notes.append(
            f"The subtree of node {top.index}, at depth {top.depth}, where {wording.branch_text(top, style)}."
        )
    if folded := [part for part in parts if part.is_folded]:
        n_hidden, n_leaves = sum(map(writer.n_leaves, folded)), writer.n_leaves(parts[0])
        share = sum(card.weight for card in cards if card.part.is_folded) / (top.weight or 1.0)
        notes.append(
            f"Folded into {count_text(len(folded), 'dashed card')}: {n_hidden:,} of the {n_leaves:,} leaves, "
            f"with {wording.percent_text(share)} of the weight."
        )
    notes += filter(None, [wording.visible(tree.why_one_leaf)])
    notes += tree_notes(tree, style, (node.condition for part in parts for node in part.nodes))
    if any(_takes_missing(node) for part in parts[1:] for node in part.nodes):
        notes.append(f"{MISSING_MARK.strip()} Missing values go this way.")
    if explanation is not None:
        divided = " Brackets give its part on each branch where it divides." * (len(explanation.paths) > 1)
        notes.append(f"The marked row: {explanation.lines[0]}.{divided}")
    return Outline(cards, wording.value_text(tree.target.name), writer.colours.legend, notes, explanation)


def amount_text(weight: float) -> str:
    """A weight, without the digits that a glance has no use for."""
    if weight >= 100:
        return f"{weight:,.0f}" if weight < 1e16 else wording.number_text(weight)
    return wording.weight_text(weight).removesuffix(".0")


def _check_count(name: str, value: object, least: int) -> None:
    if value is not None and not (isinstance(value, Integral) and int(value) >= least):
        raise ExportError(f"{name} is None or a whole number of at least {least}, not {value!r}.")


def _top(tree: Tree, root: Node | int) -> Node:
    if isinstance(root, Node) and root.tree is tree:
        return root
    if isinstance(root, Integral) and 0 <= int(root) < tree.n_nodes:
        return tree.node(int(root))
    raise ExportError(f"root is a node of this tree, or an index from 0 to {tree.n_nodes - 1}, not {root!r}.")


def _reach(explanation: Explanation) -> dict[int, float]:
    reach = {0: 1.0}
    for path in explanation.paths:
        weight = 1.0
        for step in path.steps:
            weight *= step.share
            reach[step.node.index] = weight
    return reach


class _Writer:
    def __init__(self, tree: Tree, parts: list[Part], style: wording.Style) -> None:
        self._tree, self._style = tree, style
        self._n_leaves = tree.structure.subtree_sums(tree.structure.is_leaf)
        self.colours: ClassColours | ValueColours = (
            ClassColours(tree)
            if isinstance(tree.root.leaf, Probabilities)
            else ValueColours(tree, [self._values(part).item(0) for part in parts])
        )

    def n_leaves(self, part: Part) -> int:
        return sum(self._n_leaves.item(node.index) for node in part.nodes)

    def card(self, part: Part, reach: float) -> Card:
        tree, node, is_bundle = self._tree, part.nodes[0], len(part.nodes) > 1
        test, full = None if part.is_folded else node.test, self._style.full
        leaf = tree._constant(self._values(part)) if is_bundle else node.leaf
        weight = math.fsum(each.weight for each in part.nodes)
        number = f"#{node.index} · " if self._style.numbers and not is_bundle else ""
        facts = f"{number}n = {amount_text(weight)}"
        if isinstance(self.colours, ValueColours):
            value = self._values(part).item(0)
            bar = self.colours.bar(value)
            colour = bar[0][0]
            facts += f" · ŷ = {wording.output_text(tree, value)}" if test else ""
        else:
            assert isinstance(leaf, Probabilities)
            counts = np.sum([each.counts for each in part.nodes], axis=0) if is_bundle else node.counts
            bar, colour = self.colours.bar(counts, weight), self.colours.colour(leaf.class_index)
            facts += f" · {self._mix_text(counts, weight, leaf.class_index)}" if weight and not test else ""
        return Card(
            part,
            "" if part.parent is None else _branch_text(part, self._style),
            wording.subject_text(test, full=full) if test else wording.leaf_text(tree, leaf, full=full),
            facts,
            f"{self.n_leaves(part):,} leaves folded" if part.is_folded else "",
            weight,
            bar,
            None if test else colour,
            reach,
        )

    def _mix_text(self, counts: Floats, weight: float, predicted: int) -> str:
        """The part in the predicted class. With two classes and some errors, it is the later one's rate."""
        if len(counts) != 2 or weight - counts.item(predicted) <= wording.NEGLIGIBLE_WEIGHT:
            return _purity_text(counts.item(predicted) / weight)
        text = wording.rate_text(self._tree, counts.item(1), weight)
        return text if len(text) <= MAX_RATE_TEXT else f"{text[: MAX_RATE_TEXT - 1]}…"

    def _values(self, part: Part) -> Floats:
        """The node's prediction, or a bundle's mean prediction."""
        if len(part.nodes) == 1:
            return self._tree.values[part.nodes[0].index]  # type: ignore[no-any-return]
        weights = np.array([node.weight for node in part.nodes])
        weights = weights if weights.any() else weights + 1
        return (weights / weights.sum()) @ self._tree.values[[node.index for node in part.nodes]]  # type: ignore[no-any-return]


def _purity_text(share: float) -> str:
    """Whole percents, but 100% only for a pure node."""
    return ">99%" if 0.995 <= share < 1 - wording.NEGLIGIBLE_WEIGHT else f"{share:.0%}"


def _takes_missing(node: Node) -> bool:
    """Whether this branch has known values and also takes all the missing ones, so that it gets the mark."""
    return node.share == 1 and node.condition is not None and not node.condition.is_empty


def _branch_text(part: Part, style: wording.Style) -> str:
    if len(part.nodes) <= 3:
        text = " | ".join(_outcome_text(node, style) for node in part.nodes)
        if len(part.nodes) == 1 or len(text) <= MAX_BUNDLE_TEXT:
            return text
    mark = MISSING_MARK * any(map(_takes_missing, part.nodes))
    return f"{len(part.nodes):,} other branches{mark}"


def _outcome_text(node: Node, style: wording.Style) -> str:
    if node.condition is not None and _takes_missing(node):
        text = f"{wording.outcome_text(node.condition, full=style.full)}{MISSING_MARK}"
    else:
        text = wording.branch_text(node, style, name=False)
    sign, _, rest = text.partition(" ")
    if sign == ">" and node.condition is not None and node.condition.at_most is not None:
        return text.replace(" and <= ", " and ≤ ", 1)
    return _SIGNS[sign] + rest if sign in _SIGNS else text
