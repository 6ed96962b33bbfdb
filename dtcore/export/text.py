"""The tree as indented text, one line for each branch, in the manner of C4.5."""

from typing import TYPE_CHECKING

from dtcore.export import wording

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree


def to_text(tree: "Tree", *, surrogates: bool = False) -> str:
    """See `Tree.to_text`."""
    lines = []
    for node in tree.nodes():
        parts = [wording.branch_text(node)] if node.index else []
        if surrogates and (stand_ins := wording.surrogate_texts(node)):
            parts[0] += f" [surrogates: {'; '.join(stand_ins)}]"
        if node.is_leaf:
            parts.append(f"{wording.label_text(node)} {wording.support_text(node)}")
        if parts:
            lines.append("|   " * (node.depth - 1) + ": ".join(parts))
    notes = wording.missing_notes(tree)
    return "\n".join([*lines, "", *notes] if notes else lines)
