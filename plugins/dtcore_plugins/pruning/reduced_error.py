import attrs

from dtcore.plugin import Component, Context, Recount, Tree, hookimpl, number
from dtcore_plugins.pruning.costs import losses
from dtcore_plugins.pruning.weakest_link import weakest_links


@attrs.frozen
class ReducedError(Component):
    """The smallest subtree with the fewest errors on held-out rows (Quinlan 1987).

    The rows are those of `validation=`. Without them, the tree is grown again with a seeded `share` of
    the rows held out, and these are counted into the nodes once it is pruned.
    """

    share: float = number(1 / 3, least=0, most=1, exclusive=True)

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        if tree.n_nodes == 1:
            return tree
        if context.dataset.validation is not None:
            return _pruned(tree, context.recount(tree, context.dataset.validation))
        growing, held = context.hold_out(self.share)
        if not len(held):  # all the rows are of one group
            return tree
        [regrown] = context.regrow([growing], lambda _, tree, __: tree, kept=context.kept)
        return context.refit(_pruned(regrown, context.recount(regrown, held)))


def _pruned(tree: Tree, rows: Recount) -> Tree:
    costs = losses(tree, tree.values, rows)
    return tree.cut(weakest_links(tree.structure, costs.savings - costs.rounding) <= 0)
