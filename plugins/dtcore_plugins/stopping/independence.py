import math

import attrs
import numpy as np

from dtcore.plugin import (
    TIE_TOLERANCE,
    Component,
    Context,
    Floats,
    Ints,
    OpenNodes,
    Rivals,
    flag,
    hookimpl,
    number,
)
from dtcore_plugins.criterion.p_values import require_plain_target
from dtcore_plugins.stopping.dependence import UNTESTED, surprises


@attrs.frozen
class Independence(Component):
    """A node tests the column that is most surely tied to the target (Hothorn, Hornik and Zeileis 2006).

    Choose it so that no column wins for having many values, and in place of pruning. The choice is made by a test
    of independence on the whole column, and the criterion then only divides that column. A node is a leaf unless
    the p-value is at most `level`, after allowing for the number of columns if `bonferroni`. Each side needs
    `share` of the node's weight. A column that has no test which the rules allow gives way to the next.
    """

    level: float = number(0.05, least=1e-300, most=1)
    bonferroni: bool = flag(True)
    share: float = number(0.01, least=0, most=0.5)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        require_plain_target(self, context)

    @hookimpl
    def dtcore_least_weight(self, nodes: OpenNodes) -> Floats:
        return self.share * nodes.weight[:, None]

    @hookimpl
    def dtcore_choose_column(self, rivals: Rivals, context: Context) -> tuple[Ints, Floats]:
        surprise = surprises(rivals.nodes, rivals.tried, context)
        n_tests = np.count_nonzero(surprise != UNTESTED, axis=1).clip(1) if self.bonferroni else 1
        surprise = np.where(rivals.n_branches > 0, surprise.clip(0), -np.inf)
        best = surprise.max(axis=1)
        column = (surprise >= (best - TIE_TOLERANCE * (1 + best.clip(0)))[:, None]).argmax(axis=1)
        # The chance that the least of n p-values is at most p is 1 - (1 - p) ** n.
        needed = 0.0 if self.level == 1 else -np.log(-np.expm1(math.log1p(-self.level) / n_tests))
        return np.where(best >= needed, column, -1), rivals.score[np.arange(len(column)), column]
