"""Falls in impurity times weight: the criterion's own if it is additive, and otherwise Gini impurity or variance."""

import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Candidates, Context, Floats, Ints, OpenNodes, Splits, Tree
from dtcore_plugins.criterion.spread import variance_between
from dtcore_plugins.pruning.costs import SubtreeCosts, over_children, training_losses


def falls_of_splits(splits: Splits, context: Context) -> Floats:
    """`[split]`, while a tree grows."""
    tests, n_classes = splits.candidates(), context.n_classes
    is_own = context.scores_are("additive") or not context.dataset.target.categories
    scores = context.score(tests) if is_own else variance_between(tests, 0, n_classes)
    return np.where(np.isfinite(scores), scores, 0.0) * tests.counts.sum(axis=(1, 2))  # type: ignore[no-any-return]


def falls_in_tree(tree: Tree, context: Context) -> SubtreeCosts:
    structure = tree.structure
    plain = _gini(tree, context) if tree.classes else training_losses(tree, context)
    if not context.scores_are("additive") or tree.n_nodes == 1:
        return plain
    # An additive score depends on the table alone, so any node's table can be scored as one of the root's.
    root = context.root()
    tables, purest = _tabulate(tree, root, context)
    falls, links = np.zeros(tree.n_nodes), structure.links
    for width in np.unique(links["n_children"][~structure.is_leaf]).tolist():
        nodes = np.flatnonzero(links["n_children"] == width)
        children = links["first_child"][nodes, None] + np.arange(width)
        falls[nodes] = _falls(root, tables[children], structure.tests["column"][nodes], context)
    if not (tree.classes and tables.shape[1] > context.n_classes):
        # A test whose children all have their parent's mean saves nothing, whatever the score's rounding says.
        falls[plain.savings <= 0] = 0.0
    whole = _falls(root, purest[None], structure.tests["column"][:1], context)
    return plain._replace(root=float(whole[0]), savings=np.maximum(falls, 0.0))


def _gini(tree: Tree, context: Context) -> SubtreeCosts:
    """As the squared distances of the children's shares from their parent's, which subtracts no large sums."""
    counts = context.steered(tree.structure)
    weights = counts.sum(axis=1)
    shares = counts / weights[:, None]
    gaps, impurities = (
        shares[1:] - shares[tree.structure.parents[1:]],
        weights * (1 - np.vecdot(shares, shares)),
    )
    savings = over_children(tree.structure, weights[1:] * np.vecdot(gaps, gaps))
    return SubtreeCosts(float(impurities[0]), savings, TIE_TOLERANCE * impurities).without_rounding()


def _tabulate(tree: Tree, root: OpenNodes, context: Context) -> tuple[Floats, Floats]:
    """`[node, statistic]`, and `[branch, statistic]` of a test that leaves no impurity."""
    rows, recount, n_classes = root.rows, context.recount(tree), context.n_classes
    by_class = rows.tabulate(rows.label, n_classes)
    if by_class.shape[1] == n_classes:
        return recount.counts, by_class
    by_row = rows.tabulate(np.arange(len(rows)), len(rows))
    terms = (by_row[:, n_classes:] / rows.weight[:, None])[rows.index.searchsorted(recount.parts.row)]
    return np.hstack([recount.counts, recount.sums(terms)]), by_class if tree.classes else by_row


def _falls(root: OpenNodes, tables: Floats, columns: Ints, context: Context) -> Floats:
    in_usual_layout = np.ascontiguousarray(tables.transpose(1, 2, 0)).transpose(2, 0, 1)
    none_missing = np.zeros((len(tables), tables.shape[2]))
    tests = Candidates(root, in_usual_layout, np.zeros(len(tables), np.int64), columns, None, none_missing)
    scores = context.score(tests)
    return np.where(np.isfinite(scores), scores, 0.0) * tests.counts.sum(axis=(1, 2))  # type: ignore[no-any-return]
