import attrs
import numpy as np

from dtcore.plugin import Component, Context, Floats, Ints, OpenNodes, Trait, Values, hookimpl
from dtcore_plugins.categorical_split.subset import Subset


@attrs.frozen
class QuickSubset(Component):
    """Two branches, from the best cut along the values' means, or along their shares of the node's commonest class.

    With two classes or one number, and a concave criterion, those are the best of all groups (Breiman et al. 1984).
    With more classes they may not be. Choose it in a forest, where that matters less than the time that it saves.
    Where one line will not do, as with several targets, it is `subset`.
    """

    @hookimpl
    def dtcore_line_up(self, nodes: OpenNodes, context: Context) -> Floats | None:
        sums, n_quantities = nodes.own_sums, len(context.target.quantities)
        if context.recipe.has(Trait.READS_ROWS):
            return None
        if not n_quantities:
            direction = np.zeros((len(nodes), context.n_classes))
            direction[np.arange(len(nodes)), nodes.counts.argmax(axis=1)] = 1
            return direction
        if (context.n_classes, n_quantities, sums.stop - sums.start) != (1, 1, 1):
            return None
        direction = np.zeros((len(nodes), sums.stop))
        direction[:, -1] = np.where(nodes.variance > 0, nodes.variance, 1) ** -0.5
        return direction

    @hookimpl
    def dtcore_group(self, values: Values, context: Context) -> Ints:
        return context.ask(Subset(), "dtcore_group", values=values)  # type: ignore[no-any-return]
