import attrs

from dtcore.plugin import TIE_TOLERANCE, Component, Context, Tree, hold_out, hookimpl, number
from dtcore_plugins.pruning.backfitting import backfit
from dtcore_plugins.pruning.ledger import Sample, held_out_errors
from dtcore_plugins.pruning.regrowing import earlier_pruners, regrow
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
        earlier = earlier_pruners(self, context)
        if tree.n_nodes == 1:
            return tree
        if context.validation is not None:
            return _pruned(tree, Sample.of_validation(context))
        held = hold_out(context.dataset, self.share, context.seed)
        regrown, _ = regrow(context, ~held, earlier, kept=context.kept)
        return backfit(_pruned(regrown, Sample.of_training(context, held)), context)


def _pruned(tree: Tree, sample: Sample) -> Tree:
    ledger, scale = held_out_errors(tree, sample)
    return tree.cut(weakest_links(tree.structure, ledger.savings - TIE_TOLERANCE * scale) <= 0)
