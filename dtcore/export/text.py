"""The tree as indented text, one line for each branch, in the manner of C4.5."""

from typing import TYPE_CHECKING

from dtcore.export import wording
from dtcore.export.notes import notes

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree


def to_text(tree: "Tree", *, full: bool = False, numbers: bool = False) -> str:
    """See `Tree.to_text`."""
    style = wording.Style.of(tree, full=full, numbers=numbers)
    lines, conditions = [], []
    for node in tree.nodes():
        parts = [wording.branch_text(node, style)] if node.index else []
        conditions.append(node.condition)
        if full and (stand_ins := wording.surrogate_conditions(node)):
            parts[0] += f" [surrogates: {'; '.join(map(wording.condition_text, stand_ins))}]"
        if node.is_leaf:
            label = wording.label_text(node, full=full)
            parts.append(f"{label} {wording.support_text(node)}{wording.rate_after(node)}")
        if parts:
            lines.append("|   " * (node.depth - 1) + style.number_of(node) + ": ".join(parts))
    below = notes(tree, style, conditions)
    return "\n".join([*lines, "", *below] if below else lines)
