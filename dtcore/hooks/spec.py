"""Every hook that the builder calls, in the order of a fit. The docstrings are the reference.

An implementation names only the arguments that it needs. Arrays are read-only, hooks may run on several threads
at once, and an answer about one node or candidate must not depend on the others in its batch.
"""

# mypy: disable-error-code="empty-body"
from __future__ import annotations

from typing import TYPE_CHECKING

from dtcore.hooks.markers import hookspec

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike

    from dtcore.arrays import Bools, Floats, Ints
    from dtcore.data import Dataset
    from dtcore.hooks.candidates import Candidates, CutChoice, Cuts, Values
    from dtcore.hooks.context import Context
    from dtcore.hooks.growth import BestFirst, LinearLeaves
    from dtcore.hooks.nodes import Children, Nodes, OpenNodes, Rows
    from dtcore.hooks.proposals import Proposals
    from dtcore.hooks.splits import Rivals, Routing, Splits
    from dtcore.targets import Recount, Target
    from dtcore.tree.structure import Structure
    from dtcore.tree.tree import Tree


@hookspec(firstresult=True)
def dtcore_prepare(dataset: Dataset, seed: int) -> Dataset:
    """The data set that the fit goes on with: this one without some columns, or with some rows held back.

    Components are asked one at a time, in the recipe's order, once for the whole fit.
    """


@hookspec(firstresult=True)
def dtcore_target(dataset: Dataset) -> Target | Callable[[Dataset], Target]:
    """What is to be predicted, and by what loss. The default is the classes, or the numbers, of `dataset.y`.

    It may be a function that makes the target of any block of the rows, which a cluster needs.
    """


@hookspec
def dtcore_start(context: Context) -> None:
    """A tree is about to be grown, or several folds' trees together. Raise a `DtcoreError` to refuse the data."""


@hookspec(firstresult=True)
def dtcore_order(context: Context) -> BestFirst:
    """The order in which nodes are split. The default is level by level, with no limit on the leaves."""


@hookspec(firstresult=True)
def dtcore_gap() -> float:
    """Neighbouring numbers u < v are cut only if u + gap < v. The default is 0."""


@hookspec
def dtcore_stop(nodes: Nodes, context: Context) -> Bools:
    """`[node]`: True makes it a leaf. Any rule may. Nodes whose targets are all equal are not asked about."""


@hookspec(firstresult=True)
def dtcore_statistics(rows: Rows, context: Context) -> Floats:
    """`[row, statistic]`: numbers of each row, which the builder adds up for each branch beside `counts`.

    Each is multiplied by its row's weight. Every component that answers sees its own totals as
    `candidates.sums`, and the others see the criterion's.
    """


@hookspec(firstresult=True)
def dtcore_scale(nodes: Nodes, context: Context) -> Floats:
    """`[node]`: the size of a large score there, against which ties are judged.

    The default is the variance of the target, which for classes is their Gini impurity. While tests are sought,
    `nodes` are `OpenNodes`.
    """


@hookspec
def dtcore_columns(nodes: OpenNodes, context: Context) -> Bools:
    """`[node, column]`: False keeps the column from being tried at that node. Any rule may.

    This is the hook for sampling columns, or for forcing one.
    """


@hookspec
def dtcore_least_weight(nodes: OpenNodes, context: Context) -> Floats:
    """`[node, column]`: the least weight of rows with a value that a branch needs, by itself.

    A test is tried only if two or more of its branches reach it. The largest answer holds. This is quicker than
    `dtcore_allow`, because the cuts that it rules out are never tabulated.
    """


@hookspec(firstresult=True)
def dtcore_line_up(nodes: OpenNodes, context: Context) -> Floats:
    """`[node, statistic]`: factors that put each categorical column's values in line, to be cut as numbers are.

    A value's place goes by the mean, over its rows, of their statistics times these factors, to within 1e-10. Factors
    that are left off the end are 0. This is quicker than `dtcore_group`, which is asked instead if the answer is None,
    or if a component wraps it. Such cuts have no `bounds` and no `in_order`.
    """


@hookspec(firstresult=True)
def dtcore_group(values: Values, context: Context) -> Ints:
    """`[candidate, value]`: the branch of each value in the one test that a categorical column offers.

    Branches are numbered from 0 and below the number of values. Putting all values in one branch offers no
    test. Entries for the padding are ignored. `context.assess` scores any groupings that are being weighed up.
    """


@hookspec
def dtcore_allow(candidates: Candidates, context: Context) -> Bools:
    """`[candidate]`: False rules it out before the best is chosen. Any rule may."""


@hookspec(firstresult=True)
def dtcore_score(candidates: Candidates, context: Context) -> Floats:
    """`[candidate]`: how good each test is. Higher is better, 0 is useless, and an infinity rules it out."""


@hookspec(firstresult=True)
def dtcore_score_missing(candidates: Candidates, context: Context) -> Floats:
    """`[candidate]`: the score once the rows without a value are taken into account.

    It is asked in place of `dtcore_score` when any candidate has such rows, and calls `context.score`. A
    candidate with none must get the criterion's own score. The default ignores those rows.
    """


@hookspec(firstresult=True)
def dtcore_choose_cut(cuts: Cuts, context: Context) -> CutChoice:
    """The cut that each numeric or ordinal column puts forward.

    The default is the one with the highest score. Of several that tie, it is the one at the lowest value.
    """


@hookspec
def dtcore_propose(rivals: Rivals, context: Context) -> Proposals | list[Proposals]:
    """Whole tests to set beside those that the search found, such as random cuts, intervals or linear tests."""


@hookspec
def dtcore_charge(rivals: Rivals, context: Context) -> Floats:
    """`[node, column]`: what is taken off each column's score before one is chosen. Infinity rules it out.

    A negative charge is a bonus. NaN and -inf are errors, so mind that `rivals.score` is -inf where a column has
    no test. The charges are added up. `dtcore_choose_column` and `dtcore_accept` see the scores that are left.
    """


@hookspec(firstresult=True)
def dtcore_choose_column(rivals: Rivals, context: Context) -> tuple[Ints, Floats]:
    """For each node, the winning column (-1 for none) and its final score.

    The default is the one with the highest score. Of several that tie, it is the first. Rules such as `min_gain`
    read the final score, so keep it in the criterion's units.
    """


@hookspec
def dtcore_accept(splits: Splits, context: Context) -> Bools:
    """`[split]`: False rejects the winner, and its node becomes a leaf. Any rule may."""


@hookspec(firstresult=True)
def dtcore_route_missing(splits: Splits, context: Context) -> Routing:
    """Where rows without a value go, now and at prediction. It is asked even where there are none."""


@hookspec(firstresult=True)
def dtcore_inherit(splits: Splits, children: Children, context: Context) -> ArrayLike:
    """`[child, ...]`: state to hand down. Each component that answers reads its own as `nodes.inherited(self)`."""


@hookspec
def dtcore_settled(weight: float, context: Context) -> None:
    """This much more of `context.weight` has reached its leaves."""


@hookspec(firstresult=True)
def dtcore_threshold(low: Floats, high: Floats, values: Floats, context: Context) -> Floats:
    """`[cut]`: a threshold t with low <= t < high for each chosen cut of one column.

    `values` holds the column's distinct values in this tree's rows, in order. On a cluster it holds only `low`,
    `high` and the values next to each midpoint. The default is the midpoint.
    """


@hookspec(firstresult=True)
def dtcore_leaf(
    structure: Structure, counts: Floats, rows: Recount, context: Context
) -> Floats | LinearLeaves:
    """What each node would predict as a leaf: `[node, class]` probabilities, or `[node, output]` numbers.

    `counts[node, class]` follows `class_weight=`, but not `costs=`. `rows` has the training rows at each node.
    """


@hookspec
def dtcore_grown(tree: Tree, context: Context) -> None:
    """The tree is fully grown, and not yet pruned."""


@hookspec(firstresult=True)
def dtcore_prune(tree: Tree, context: Context) -> Tree:
    """The tree that replaces this one. Pruners run one at a time, in the recipe's order."""


@hookspec
def dtcore_pruned(pruner: object, before: Tree, after: Tree, context: Context) -> None:
    """One pruner has run."""
