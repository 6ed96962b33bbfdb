"""The tree as the tutorials' nested dict: {column: {value: subtree or label}}."""

from typing import TYPE_CHECKING, Any

from dtcore.export.wording import label_text, outcome_text, sum_text
from dtcore.tree.conditions import Condition, Linear
from dtcore.tree.leaves import LinearModel

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree


def _key(condition: Condition) -> Any:
    if condition.is_empty:
        return None
    if condition.codes is None or condition.negated:
        return outcome_text(condition)
    return condition.values[0] if len(condition.codes) == 1 else condition.values


def to_dict(tree: "Tree") -> Any:
    """See `Tree.to_dict`."""
    top: dict[Any, Any] = {}
    stack = [(tree.root, top, None)]
    while stack:
        node, branches, key = stack.pop()
        while key in branches:  # a category may be spelt like another branch's condition
            key = (key,)  # type: ignore[assignment]
        if node.test is None:
            leaf = node.leaf
            is_equation = isinstance(leaf, LinearModel) and leaf.terms
            branches[key] = label_text(node, full=True) if is_equation else leaf.prediction
        else:
            below: dict[Any, Any] = {}
            subject = sum_text(node.test.terms) if isinstance(node.test, Linear) else node.test.column.name
            branches[key] = {subject: below}
            pairs = zip(node.children, node.conditions, strict=True)
            stack.extend(reversed([(child, below, _key(condition)) for child, condition in pairs]))
    return top[None]
