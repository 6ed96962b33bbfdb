import attrs

from dtcore.plugin import Component, Context, Tree, hookimpl

SLACK = 1e-3
"""A subtree must save more errors than this to stay."""


@attrs.frozen
class Collapse(Component):
    """Removes each subtree that makes no fewer training errors than a leaf would (Quinlan 1993)."""

    traits = ("classification",)

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        counts = context.steered(tree.structure)
        errors = counts.sum(axis=1) - counts.max(axis=1)
        useless = (tree.structure.subtree_sums(errors) >= errors - SLACK) & ~tree.structure.is_leaf
        return tree.cut(useless) if useless.any() else tree
