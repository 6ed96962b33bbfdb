import attrs
import numpy as np

from dtcore.plugin import (
    TIE_TOLERANCE,
    WEIGHT_TOLERANCE,
    Bools,
    Candidates,
    Component,
    Context,
    Floats,
    Ints,
    Proposals,
    Rivals,
    Routing,
    Splits,
    hookimpl,
    number,
    option,
)
from dtcore.plugin.compiled import NONE, brief_kernel
from dtcore_plugins.missing.agreement import LEAST_SIDE, agreement_recipe, majority
from dtcore_plugins.missing.fractional import discounted
from dtcore_plugins.missing.most_common import heaviest

MOST_LABELS = 32
"""Surrogates lead only to this many of a test's heaviest branches: the search grows with their number."""


@attrs.frozen
class Surrogate(Component):
    """A row without a value follows other columns' tests that mimic the node's own (Breiman et al. 1984).

    Choose it where columns are correlated, or values may be missing only at prediction. As in rpart (Therneau
    and Atkinson 1997), a test is scored on the known rows, times their share of the node. A node keeps the
    `most` surrogates that agree with it on the greatest weight, of those that beat always taking the heaviest
    branch; a row that none can place takes that branch.

    Every node at which a training row lacks the value gets surrogates, so `where` never changes the tests
    that are grown. It says which others get them, for values that are missing only at prediction: by default
    all but those of a pruner's trial trees, all (`"everywhere"`), or none (`"needed"`, which saves time).
    """

    most: int = number(5, least=0, whole=True)
    where: str = option("auto", "everywhere", "needed")

    traits = ("concave", "sweeps")

    @hookimpl
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Floats:
        return discounted(candidates, context)

    @hookimpl
    def dtcore_propose(self, rivals: Rivals, context: Context) -> Proposals | None:
        """Where no test gains anything, one is still made, in case a later one does, as with XOR.

        If only the gaps tell the rows apart, that would peel off the known rows one by one. One test does it.
        """
        if not context.has_missing:
            return None
        nodes = rivals.nodes
        is_stuck = rivals.score.max(axis=1) <= TIE_TOLERANCE * nodes.scale
        node, column = (is_stuck[:, None] & (rivals.n_branches > 0) & (nodes.missing_weight > 0)).nonzero()
        return Proposals.known(node, column) if len(node) else None

    @hookimpl
    def dtcore_route_missing(self, splits: Splits, context: Context) -> Routing:
        wanted, most = self._wanted(splits, context), min(self.most, len(context.columns) - 1)
        found = _find(splits, wanted, most, context) if most and wanted.any() else ()
        return Routing(heaviest(splits), None, *found)

    def _wanted(self, splits: Splits, context: Context) -> Bools:
        """`[split]`: whether to seek its surrogates."""
        nodes, wanted = splits.nodes, splits.missing_weight > 0
        if self.where != "needed":
            # A tree that is only scored, and not kept, meets no gaps but those of the data.
            wanted |= context.kept | (self.where == "everywhere") | context.incomplete[splits.column]
        return wanted & (nodes.weight[splits.node] >= 2 * (LEAST_SIDE - WEIGHT_TOLERANCE))


def _find(splits: Splits, wanted: Bools, most: int, context: Context) -> tuple[Splits, Ints] | tuple[()]:
    """The surrogates of the wanted splits, and the branch that each of their branches stands for."""
    nodes, n_branches = splits.nodes, splits.n_branches
    first = np.zeros(len(nodes), np.int64)
    first[splits.node] = splits.first[:-1]
    widest = int(n_branches[wanted].max())
    n_labels = min(widest, MOST_LABELS)
    has_unplaced = widest > n_labels or bool(splits.missing_weight[wanted].any())
    branch_of, label_of = _by_weight(splits)
    branch = splits.row_branch
    labels = np.where(branch < 0, n_labels, label_of.take(nodes.rows.spread(first) + branch, mode="clip"))
    columns = np.zeros((len(nodes), len(context.columns)), np.bool_)
    columns[splits.node[wanted]] = True
    columns[splits.node, splits.column] = False

    n_classes = n_labels + has_unplaced
    rivals = context.search(
        nodes,
        agreement_recipe(has_unplaced, n_labels == 2),
        np.minimum(labels, n_classes - 1),
        n_classes,
        columns,
    )
    node, column = np.empty((2, len(splits) * most), np.int64)
    n_found = _rank(rivals.score.copy(), majority(rivals.nodes), most, node, column)
    if not n_found:
        return ()
    surrogates = rivals.take(node[:n_found], column[:n_found])
    counts = surrogates.branch_counts[:, :n_labels]
    agreed = counts.max(axis=1)
    label = (counts >= agreed[:, None] - WEIGHT_TOLERANCE).argmax(axis=1)
    stands_for = branch_of[first[surrogates.node][surrogates.split] + label]
    return surrogates, np.where(agreed > 0, stands_for, NONE)


def _by_weight(splits: Splits) -> tuple[Ints, Ints]:
    """Two of `[branch]`: each split's branches from the heaviest down, and each one's place among them."""
    order = np.lexsort((-np.rint(splits.branch_weight / WEIGHT_TOLERANCE), splits.split))
    first, place = splits.first[splits.split], np.empty_like(order)
    place[order] = np.arange(len(order)) - first
    return order - first, place


@brief_kernel
def _rank(agreement: Floats, least: Floats, most: int, nodes: Ints, columns: Ints) -> int:
    """List each node's best columns, the earlier first if they tie, and count them. Uses up `agreement`."""
    n_found = 0
    for node in range(len(agreement)):
        for _ in range(most):
            best, needed = -1, least[node]
            for column in range(agreement.shape[1]):
                if agreement[node, column] > needed:
                    best, needed = column, agreement[node, column] + WEIGHT_TOLERANCE
            if best < 0:
                break
            nodes[n_found], columns[n_found], agreement[node, best] = node, best, -np.inf
            n_found += 1
    return n_found
