"""The tree as the tutorials' nested dict: {column: {value: subtree or label}}."""

from typing import TYPE_CHECKING, Any

from dtcore.export.wording import outcome_text
from dtcore.tree.conditions import Condition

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
            branches[key] = node.label
        else:
            below: dict[Any, Any] = {}
            branches[key] = {node.test.column.name: below}
            pairs = zip(node.children, node.conditions, strict=True)
            stack.extend(reversed([(child, below, _key(condition)) for child, condition in pairs]))
    return top[None]
