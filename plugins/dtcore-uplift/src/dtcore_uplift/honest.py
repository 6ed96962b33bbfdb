import attrs

from dtcore.plugin import (
    Component,
    Context,
    DataError,
    Dataset,
    RecipeError,
    Tree,
    hold_out,
    hookimpl,
    number,
    text_of,
)


@attrs.frozen
class Honest(Component):
    """Holds back a `share` of the rows, and counts only those into the pruned tree (Athey and Imbens 2016).

    The rows that chose a test overstate how much its branches differ. Fresh ones do not. It suits any target.
    """

    share: float = number(0.5, least=0, most=1, exclusive=True)

    @hookimpl
    def dtcore_prepare(self, dataset: Dataset, seed: int) -> Dataset:
        _, held = hold_out(dataset, self.share, seed)
        if not len(held):
            raise DataError("honest has no rows to hold back: they are all one group, or copies of one row.")
        return attrs.evolve(dataset, held_back=held)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        pruners = context.recipe.pruning
        for later in map(text_of, pruners[pruners.index(self) + 1 :]):
            if not later.startswith("max_leaves"):  # which has done its work while the tree grew
                raise RecipeError(
                    f"honest must be the last pruner, or {later} would choose by the rows held back."
                )

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        return context.refit(tree, context.dataset.held_back)
