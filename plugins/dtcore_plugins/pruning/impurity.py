"""A finished tree's falls in impurity, as the recipe's own criterion measures them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.plugin import Candidates, Context, Floats, Ints, Nodes, Trait, Tree, delegate, frozen, traits_of
from dtcore_plugins.pruning.ledger import Ledger, Sample, reaching, spread, training_errors


def impurity(tree: Tree, context: Context) -> Ledger:
    """Impurity times weight: the criterion's if it is additive, and otherwise Gini impurity or variance."""
    structure, counts = tree.structure, context.steered(tree.structure)
    weights = counts.sum(axis=1)
    if context.is_regression:
        plain = training_errors(tree, context)
    else:
        shares = counts / weights[:, None]
        plain = spread(structure, weights, shares, 1 - np.vecdot(shares, shares))
    if Trait.ADDITIVE not in traits_of(context.recipe.criterion) or tree.n_nodes == 1:
        return plain
    root = _Root(tree, context)
    tables, purest = root.tabulate()
    falls, links = np.zeros(tree.n_nodes), structure.links
    for width in np.unique(links["n_children"][~structure.is_leaf]).tolist():
        nodes = np.flatnonzero(links["n_children"] == width)
        children = links["first_child"][nodes, None] + np.arange(width)
        falls[nodes] = root.falls(tables[children], structure.tests["column"][nodes])
    whole = root.falls(purest[None], structure.tests["column"][:1])
    # A test whose children all have their parent's mean saves nothing, whatever the score's rounding says.
    falls = falls if root.has_sums and not context.is_regression else np.where(plain.savings > 0, falls, 0.0)
    return Ledger(float(whole[0]), np.maximum(falls, 0.0))


class _Root(Nodes):
    """The root as a criterion sees it. Any node's table is then one of the root's, with some rows unknown."""

    def __init__(self, tree: Tree, context: Context) -> None:
        self._tree, self._context, self._counts = tree, context, context.steered(tree.structure)
        weight = self._counts[:1].sum(axis=1)
        super().__init__(self._counts[:1], weight, tree.structure.moments[:1], 0, lambda: context.root_seed)
        self.rows = _AllRows(self, context)
        self.missing_weight = np.zeros((1, len(context.columns)))
        self.known_weight = self.missing_weight + weight
        self.scale = context.hooks.scale(self, context)
        self._sums = delegate(context.recipe.criterion, "dtcore_statistics", rows=self.rows, context=context)
        self.has_sums = self._sums is not None

    def tabulate(self) -> tuple[Floats, Floats]:
        """`[node, statistic]`, and `[branch, statistic]` of a test that leaves no impurity."""
        context = self._context
        if not self.has_sums:
            return self._counts, np.diag(self.counts[0])
        sample = Sample.of_training(context)
        rows, nodes, weights = sample.parts(self._tree)
        sums = np.asarray(self._sums, np.float64).reshape(len(sample.y), -1).T
        tables = [reaching(self._tree.structure, nodes, weights, context.classes[rows], context.n_classes)]
        tables += [reaching(self._tree.structure, nodes, weights * terms[rows]) for terms in sums]
        if context.is_regression:
            purest = [sample.weights, *(sums * sample.weights)]
        else:
            by_class = [np.bincount(sample.y, sample.weights * terms, context.n_classes) for terms in sums]
            purest = [np.diag(self.counts[0]), *by_class]
        return np.hstack(tables), np.column_stack(purest)

    def falls(self, tables: Floats, columns: Ints) -> Floats:
        context, nodes = self._context, np.zeros(len(tables), np.int64)
        in_usual_layout = np.ascontiguousarray(tables.transpose(1, 2, 0)).transpose(2, 0, 1)
        candidates = Candidates(self, in_usual_layout, nodes, columns.astype(np.int64))  # type: ignore[arg-type]
        scores = delegate(context.recipe.criterion, "dtcore_score", candidates=candidates, context=context)
        return np.where(np.isfinite(scores), scores, 0.0) * candidates.counts.sum(axis=(1, 2))  # type: ignore[no-any-return]


class _AllRows:
    """The training rows, with what `Rows` offers."""

    def __init__(self, nodes: Nodes, context: Context) -> None:
        self.nodes, self.y, self.extra = nodes, frozen(context.dataset.y), context.extra
        self.index, self.node = np.arange(len(self), dtype=np.uint32), np.zeros(len(self), np.int64)
        self.weight = np.ones(len(self)) if context.row_weights is None else frozen(context.row_weights)

    def __len__(self) -> int:
        return len(self.y)

    def spread(self, by_node: NDArray[Any]) -> NDArray[Any]:
        return by_node.repeat(len(self), axis=0)
