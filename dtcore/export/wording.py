"""The words for a tree's parts, shared by every export and picture.

All of it is plain text on one line. Each format still escapes it in its own way.
"""

import datetime
import itertools
import math
import unicodedata
from typing import TYPE_CHECKING, Any

import attrs

from dtcore.tree.conditions import Condition
from dtcore.tree.nodes import Node

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

NEGLIGIBLE_WEIGHT = 1e-6
"""Errors below this are the rounding of fractional weights, and are not shown."""

SHARE_TOLERANCE = 1e-4
"""A share this near its branch's part of the weight would print as the same percentage."""

LONG_LIST = 100
"""A list of categories with more characters than this is cut, to about two thirds of them."""

ADJUSTMENTS = {"reweighted": "reweighted by class", "smoothed": "smoothed or reweighted"}
"""The words for each `Tree.adjustment`."""

_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling of Persian words and of emoji


@attrs.frozen
class Style:
    """How much a condition says. The notes under a tree say what is left out."""

    full: bool = True
    """Lists of categories are whole, and a branch gives its part of the rows without a value."""
    marks_one_way: bool = True
    """A branch that takes all such rows says `(or missing)`."""

    @classmethod
    def of(cls, tree: "Tree", *, full: bool) -> "Style":
        """Where surrogates come first, a mark would name only the last resort, so it is left to the full form."""
        return cls(full, full or not tree.structure.has_surrogates)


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
    """Three digits, or as many as keep a part from looking like the whole."""
    text = f"{100 * share:.3g}"
    return f"{100 * share:.8g}%" if text == "100" else f"{text}%"


def _members(condition: Condition) -> list[str]:
    return [f'"{text}"' if "," in text else text for text in map(value_text, condition.values)]


def _cut_short(members: list[str]) -> list[str]:
    """A long list as its first members and a count of the rest. Two or three are always named."""
    ends = list(itertools.accumulate(len(member) + len(", ") for member in members))
    if len(members) <= 3 or ends[-1] <= LONG_LIST:
        return members
    n_kept = min(max(sum(end <= LONG_LIST * 2 / 3 for end in ends), 1), len(members) - 2)
    return [*members[:n_kept], f"... and {len(members) - n_kept:,} more"]


def is_long(condition: Condition) -> bool:
    """Whether its list of categories is cut, unless it is asked for in full."""
    members = [] if condition.is_empty else _members(condition)
    return _cut_short(members) != members


def outcome_text(condition: Condition, *, full: bool = True) -> str:
    """A condition without its column's name: `<= 2.5`, `= red`, `in {red, blue}`, `is missing`."""
    if condition.is_empty:
        return "is missing"
    if condition.is_total:
        return "is known"
    if condition.codes is None:
        bounds = ((">", condition.above, condition.low), ("<=", condition.at_most, condition.high))
        return " and ".join(f"{sign} {value_text(value)}" for sign, cut, value in bounds if cut is not None)
    if len(condition.codes) == 1:
        return f"{'!=' if condition.negated else '='} {value_text(condition.values[0])}"
    members = _members(condition) if full else _cut_short(_members(condition))
    return f"{'not in' if condition.negated else 'in'} {{{', '.join(members)}}}"


def condition_text(condition: Condition, *, full: bool = True) -> str:
    """A whole condition: `age <= 30`, `20 < age <= 30`, `colour = red`."""
    name = value_text(condition.column.name)
    if condition.above is not None and condition.at_most is not None and not condition.is_empty:
        return f"{value_text(condition.low)} < {name} <= {value_text(condition.high)}"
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
    if condition.is_empty and not node.share and parent.surrogates:
        return route_text(condition, 1.0, style, name=name, how="by surrogates")
    unmarked = shares_by_weight(node) and not condition.is_empty
    return route_text(condition, 0.0 if unmarked else node.share, style, name=name)


def shares_by_weight(node: Node) -> bool:
    """Whether the node's parent shares out missing rows, and gives it the part that its weight suggests."""
    parent = node.parent
    if parent is None or parent.missing != "shared":
        return False
    return abs(node.share * parent.weight - node.weight) <= SHARE_TOLERANCE * parent.weight


def surrogate_conditions(node: Node) -> list[Condition]:
    """The conditions on other columns that lead to a node when its parent's is missing, as they are tried."""
    conditions = (
        each[node.branch or 0] for each in (node.parent.surrogate_conditions if node.parent else ())
    )
    return [condition for condition in conditions if not condition.is_empty]


def prediction_text(tree: "Tree", prediction: Any) -> str:
    """A class, or a number with enough digits to tell it from the tree's other predictions."""
    if not tree.is_regression:
        return value_text(prediction)
    spread = math.sqrt(max(tree.structure.moments.item(0, 1), 0.0))
    ratio = abs(prediction) / spread if spread else 1.0
    digits = 4 + math.ceil(math.log10(min(max(ratio, 100.0), 1e13)))
    return rounded_text(prediction, digits)


def label_text(node: Node) -> str:
    """What a node predicts."""
    return prediction_text(node.tree, node.label)


def support_text(node: Node) -> str:
    """`(weight)`, or `(weight/errors)` where a class label gets some training rows wrong."""
    errors = 0.0 if node.tree.is_regression else node.errors
    return f"({weight_text(node.weight)}{'/' + weight_text(errors) if errors > NEGLIGIBLE_WEIGHT else ''})"
