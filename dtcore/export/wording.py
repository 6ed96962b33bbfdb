"""The words for a tree's parts, shared by every export and picture.

All of it is plain text on one line. Each format still escapes it in its own way.
"""

import datetime
import itertools
import math
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs

from dtcore.tree.conditions import Condition, Test
from dtcore.tree.leaves import Constant, Leaf, LinearModel, Probabilities
from dtcore.tree.model import Model
from dtcore.tree.nodes import Node
from dtcore.tree.terms import Term

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

NEGLIGIBLE_WEIGHT = 1e-6
"""Errors below this are the rounding of fractional weights, and are not shown."""

SHARE_TOLERANCE = 1e-4
"""A share this near its branch's part of the weight would print as the same percentage."""

LONG_LIST = 100
"""A list of categories with more characters than this is cut, to about two thirds of them."""

SHORT_LIST = 3
"""A list with at most this many categories is never cut."""

DIGITS = 6
"""The significant digits of a predicted number or a term's weight, unless it is asked for in full."""

MANY_OUTPUTS, OUTPUTS_KEPT = 6, 3
"""A leaf with more outputs than the first, such as a curve, is cut to the second."""

_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling of Persian words and of emoji


@attrs.frozen
class Style:
    """How much a condition says. The notes under a tree say what is left out."""

    full: bool = True
    """Lists are whole, terms are exact, and a branch gives its part of the rows without a value."""
    marks_one_way: bool = True
    """A branch that takes all such rows says `(or missing)`."""
    numbers: bool = False
    """Each node shows its index."""

    @classmethod
    def of(cls, tree: "Tree", *, full: bool, numbers: bool = False) -> "Style":
        """With surrogates, `(or missing)` would mislead, as they are tried first. Only the full form has it."""
        return cls(full, full or not tree.structure.has_surrogates, numbers)

    def number_of(self, node: Node) -> str:
        """`#17 `, if nodes show their numbers."""
        return f"#{node.index} " if self.numbers else ""


FULL = Style()


def visible(text: str) -> str:
    """The text, with line breaks and other control characters written as escapes such as \\n."""
    if text.isprintable():
        return text
    return "".join(
        char
        if char.isprintable() or char in _JOINERS or unicodedata.category(char) == "Zs"
        else ascii(char)[1:-1]
        for char in text
    )


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number)).removesuffix(".0")


def rounded_text(number: float, digits: int) -> str:
    """To this many significant digits, or to a whole number if that has more."""
    rounded = round(number, 0) if abs(number) >= 10 ** (digits - 1) else float(f"{number:.{digits}g}")
    return number_text(rounded)


def value_text(value: Any) -> str:
    """A name, category, label or threshold. Text that is empty or has blank ends is quoted."""
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    text = visible(str(value))
    return text if text and text == text.strip() else f'"{text}"'


def weight_text(weight: float) -> str:
    """Two decimals, as C4.5 prints them, or two digits of a weight that would round to nothing."""
    return f"{weight:.2g}" if NEGLIGIBLE_WEIGHT < weight < 0.005 else repr(round(weight, 2))


def percent_text(share: float) -> str:
    """Three digits, or more where those would round up to 100%."""
    text = f"{100 * share:.3g}"
    return f"{100 * share:.8g}%" if text == "100" else f"{text}%"


def _members(condition: Condition) -> list[str]:
    return [f'"{text}"' if "," in text else text for text in map(value_text, condition.values)]


def _cut_short(members: list[str]) -> list[str]:
    """A long list as its first members and a count of the rest."""
    ends = list(itertools.accumulate(len(member) + len(", ") for member in members))
    if len(members) <= SHORT_LIST or ends[-1] <= LONG_LIST:
        return members
    n_kept = min(max(sum(end <= LONG_LIST * 2 / 3 for end in ends), 1), len(members) - 2)
    return [*members[:n_kept], f"... and {len(members) - n_kept:,} more"]


def is_long(condition: Condition) -> bool:
    """Whether its list of categories is cut, unless it is asked for in full."""
    if len(condition.codes or ()) <= SHORT_LIST or condition.is_empty:
        return False
    members = _members(condition)
    return _cut_short(members) != members


def _amount_text(number: float, *, full: bool) -> str:
    return number_text(number) if full else rounded_text(number, DIGITS)


def is_rounded(terms: Sequence[Term], *numbers: float | None) -> bool:
    """Whether the weights, or these other numbers, lose digits unless they are asked for in full."""
    shown = [*(term.weight for term in terms), *filter(None, numbers)]
    return any(_amount_text(number, full=False) != number_text(number) for number in shown)


def _factor_text(term: Term, *, centred: bool) -> str:
    """What a weight multiplies: `age`, `(colour = red)` or `(age - 40)`."""
    text = value_text(term.column.name)
    if term.code is not None:
        text = f"({text} = {value_text(term.column.categories[term.code])})"
    if centred and (math.isfinite(term.low) or math.isfinite(term.high)):
        text = f"clip({text}, {number_text(term.low)}, {number_text(term.high)})"
    if centred and term.centre:
        text = f"({text} {'+' if term.centre < 0 else '-'} {number_text(abs(term.centre))})"
    return text


def sum_text(terms: Sequence[Term], start: str = "", *, full: bool = True) -> str:
    """`0.52 * age - income`, after `start` if there is one. Only the full form shows the terms' centres."""
    text = start
    for term in terms:
        size, factor = _amount_text(abs(term.weight), full=full), _factor_text(term, centred=full)
        sign = (" - " if term.weight < 0 else " + ") if text else "-" * (term.weight < 0)
        text += sign + (factor if size == "1" else f"{size} * {factor}")
    return text


def subject_text(subject: Test | Condition, *, full: bool = True) -> str:
    """What is tested: a column's name, or a linear test's sum."""
    return sum_text(subject.terms, full=full) if subject.terms else value_text(subject.column.name)


def _bound_text(condition: Condition, bound: Any, *, full: bool) -> str:
    return _amount_text(bound, full=full) if condition.terms else value_text(bound)


def outcome_text(condition: Condition, *, full: bool = True) -> str:
    """A condition without its column's name: `<= 2.5`, `= red`, `in {red, blue}`, `is missing`."""
    if condition.is_empty:
        return "is missing"
    if condition.is_total:
        return "is known"
    if condition.codes is None:
        if condition.above is None:
            return f"<= {_bound_text(condition, condition.high, full=full)}"
        lower = f"> {_bound_text(condition, condition.low, full=full)}"
        if condition.at_most is None:
            return lower
        return f"{lower} and <= {_bound_text(condition, condition.high, full=full)}"
    if len(condition.codes) == 1:
        return f"{'!=' if condition.negated else '='} {value_text(condition.values[0])}"
    members = _members(condition) if full else _cut_short(_members(condition))
    return f"{'not in' if condition.negated else 'in'} {{{', '.join(members)}}}"


def condition_text(condition: Condition, *, full: bool = True) -> str:
    """A whole condition: `age <= 30`, `20 < age <= 30`, `colour = red`."""
    name = subject_text(condition, full=full)
    if condition.above is not None and condition.at_most is not None and not condition.is_empty:
        low, high = (_bound_text(condition, bound, full=full) for bound in (condition.low, condition.high))
        return f"{low} < {name} <= {high}"
    return f"{name} {outcome_text(condition, full=full)}"


def route_text(
    condition: Condition, share: float, style: Style = FULL, *, name: bool = True, how: str = ""
) -> str:
    """A condition that also takes this share of the rows without a value: `age <= 30 (or missing)`."""
    text = (condition_text if name else outcome_text)(condition, full=style.full)
    part = "" if share == 1 else f"{percent_text(share)} of "
    if not condition.is_empty:
        is_marked = share and (style.marks_one_way if share == 1 else style.full)
        return f"{text} (or {part}missing{how and ', '}{how})" if is_marked else text
    if not share:
        return text.removesuffix("is missing") + "has no other value"
    return f"{text} ({', '.join(filter(None, [part and part + 'such rows', how]))})" if part or how else text


def branch_text(node: Node, style: Style = FULL, *, name: bool = True) -> str:
    """What leads to a node from its parent, with or without the column's name; empty at the root.

    In full, it says if missing values come this way, unless they are shared by weight: a note says that.
    """
    parent, condition = node.parent, node.condition
    if parent is None or condition is None:
        return ""
    share, is_empty = node.share, condition.is_empty
    if is_empty and not share and parent.surrogates:
        return route_text(condition, 1.0, style, name=name, how="by surrogates")
    if not is_empty and (not share or shares_by_weight(node)):
        return (condition_text if name else outcome_text)(condition, full=style.full)
    return route_text(condition, share, style, name=name)


def shares_by_weight(node: Node) -> bool:
    """Whether the node's parent shares out missing rows, and gives it a share in proportion to its weight."""
    parent = node.parent
    if parent is None or parent.missing != "shared":
        return False
    return bool(is_share_of_weight(node.share, node.weight, parent.weight))


def is_share_of_weight(share: Any, weight: Any, parent_weight: Any) -> Any:
    """Whether a share is the node's part of its parent's weight. It takes numbers or arrays."""
    return abs(share * parent_weight - weight) <= SHARE_TOLERANCE * parent_weight


def surrogate_conditions(node: Node) -> list[Condition]:
    """The conditions on other columns that lead to a node when its parent's is missing, as they are tried."""
    conditions = (
        each[node.branch or 0] for each in (node.parent.surrogate_conditions if node.parent else ())
    )
    return [condition for condition in conditions if not condition.is_empty]


def adjustment_text(tree: "Tree") -> str:
    """The words for `tree.adjustment`; empty if it has none."""
    if tree.adjustment != "smoothed":
        return "reweighted by class" if tree.adjustment else ""
    if tree.class_weights is None:
        return "smoothed or reweighted"
    return "smoothed and reweighted by class" if len(set(tree.class_weights.tolist())) > 1 else "smoothed"


def unweighted_text(tree: "Tree") -> str:
    """What is said of the counts where the predictions have class weights, and the counts do not."""
    return ", not reweighted" if "reweighted" in adjustment_text(tree) else ""


def output_text(tree: "Tree", number: float, output: int = 0) -> str:
    """A predicted number. It gets more digits if it is large beside its target's spread."""
    moments = tree.structure.moments
    has_target = output < min(tree.n_predicted, moments.shape[1] // 2)
    spread = math.sqrt(max(moments.item(0, 2 * output + 1), 0.0)) if has_target else 0.0
    ratio = abs(number) / spread if spread else 1.0
    return rounded_text(number, 4 + math.ceil(math.log10(min(ratio, 1e13))) if ratio > 100 else DIGITS)


def outputs_text(tree: "Tree", values: Sequence[float], *, full: bool = False) -> str:
    """The first outputs, by name: `width = 2.5, height = 3`."""
    kept = values if full or len(values) <= MANY_OUTPUTS else values[:OUTPUTS_KEPT]
    names = tree.output_names
    texts = [f"{value_text(names[at])} = {output_text(tree, value, at)}" for at, value in enumerate(kept)]
    return ", ".join(texts + [f"... and {len(values) - len(kept):,} more"] * (kept is not values))


def leaf_text(tree: "Tree", leaf: Leaf, *, full: bool = False) -> str:
    """A class, a number, outputs by name, or the right side of an equation."""
    match leaf:
        case Probabilities():
            return value_text(leaf.prediction)
        case Constant() if tree.outputs:
            return outputs_text(tree, leaf.values.tolist(), full=full)
        case LinearModel() if leaf.terms:
            start = number_text(leaf.prediction) if full else output_text(tree, leaf.intercept)
            return sum_text(leaf.terms, start, full=full)
    return output_text(tree, leaf.prediction)


def label_text(node: Node, *, full: bool = False) -> str:
    """What a node predicts."""
    return leaf_text(node.tree, node.leaf, full=full)


def conclusion_text(node: Node, *, full: bool = False) -> str:
    """What a node predicts, with the name of what is predicted: `play = yes`."""
    tree, leaf = node.tree, node.leaf
    text = leaf_text(tree, leaf, full=full)
    is_named = tree.outputs and isinstance(leaf, Constant)
    return text if is_named else f"{value_text((tree.outputs or [tree.target.name])[0])} = {text}"


def prediction_names(model: Model, name: str = "prediction") -> list[str]:
    """The headers of the prediction's columns in a table: `name`, or `name_width` for each of several."""
    several = model.outputs[: model.n_predicted] if model.n_predicted > 1 else ()
    return [f"{name}_{output}" for output in several] or [name]


def support_text(node: Node) -> str:
    """`(weight)`, or `(weight/errors)` where a class label gets some training rows wrong."""
    errors = node.errors if node.variance is None else 0.0
    return f"({weight_text(node.weight)}{'/' + weight_text(errors) if errors > NEGLIGIBLE_WEIGHT else ''})"


def rate_text(tree: "Tree", later: float, weight: float) -> str:
    """`41% yes`, given the training weight of the later of two classes, and that of both."""
    return f"{percent_text(later / weight)} {value_text(tree.classes[1])}"


def rate_after(node: Node) -> str:
    """What follows a leaf's figures if there are two classes: `, 41% yes`. A leaf without errors needs none."""
    tree = node.tree
    if len(tree.classes) != 2 or node.errors <= NEGLIGIBLE_WEIGHT:
        return ""
    return f", {rate_text(tree, tree.structure.counts.item(node.index, 1), node.weight)}"
