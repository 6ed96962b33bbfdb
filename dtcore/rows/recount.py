"""Count some rows at every node of a finished tree."""

import numpy as np

from dtcore.arrays import Floats, Ints, frozen, lazy, sum_by
from dtcore.data import Sample
from dtcore.kernels.recounting import add_to_ancestors, lay_out_parts, measure_parts
from dtcore.targets import Target
from dtcore.targets.target import Parts
from dtcore.tree import Structure, Tree
from dtcore.tree.router import Router
from dtcore.tree.structure import spans


class FreshRecount:
    """A `Recount` of rows that are sent down a valid structure as prediction would send them."""

    def __init__(self, structure: Structure, target: Target, sample: Sample) -> None:
        """The sample's weights must hold any class weights and costs."""
        self._structure, self._sample, self.target = structure, sample, target
        self.parents = structure.parents

    @lazy
    def _ends(self) -> tuple[Ints, Ints, Floats]:
        """The row, the node and the weight of each part, in order of rows."""
        dataset, sample = self.target.dataset, self._sample
        router = Router(self._structure, dataset.table.columns)
        places, nodes, shares = router.route(dataset.cells(sample.rows, router.needed))
        return (
            sample.rows[places],
            nodes,
            shares if sample.weights is None else shares * sample.weights[places],
        )

    @lazy
    def counts(self) -> Floats:
        rows, nodes, weights = self._ends
        width = self.target.n_labels
        return frozen(self._beneath(nodes * width + self.target.labels[rows], weights, width))

    @lazy
    def weight(self) -> Floats:
        weight: Floats = np.add.reduce(self.counts, axis=1)
        return frozen(weight)

    @property
    def means(self) -> Floats:
        return self._moments[:, ::2]

    @property
    def variances(self) -> Floats:
        return self._moments[:, 1::2]

    @property
    def known_weights(self) -> Floats:
        return frozen(self.spreads[:, :, 0].T)

    @lazy
    def parts(self) -> Parts:
        rows, nodes, weights = self._ends
        n_own = np.bincount(nodes, minlength=self._structure.n_nodes)
        first, n_beneath = np.empty_like(n_own), self._beneath(nodes, None, 1)[:, 0].astype(np.int64)
        lay_out_parts(self._structure.parents, n_own, n_beneath, first)
        order = first[nodes].argsort(kind="stable")
        return Parts._make(map(frozen, (rows[order], nodes[order], weights[order], first, first + n_beneath)))

    @property
    def strays(self) -> Ints:
        """`[(node, category), pair]`: each category that a row brings to a test with no branch for it."""
        rows, nodes, _ = self._ends
        is_stray = ~self._structure.is_leaf[nodes]
        hosts, cells = nodes[is_stray], self.target.dataset.table.cells
        pairs = zip(self._structure.tests["column"][hosts].tolist(), rows[is_stray].tolist(), strict=True)
        return np.unique(np.array([hosts, [cells[column][row] for column, row in pairs]], np.int64), axis=1)

    def sums(self, by_part: Floats) -> Floats:
        parts, terms = self.parts, np.asarray(by_part, np.float64)
        sums = [
            self._beneath(parts.node, parts.weight * own, 1) for own in terms.reshape(len(parts.node), -1).T
        ]
        return np.hstack(sums).reshape(-1, *terms.shape[1:])

    def squared_errors(self, tree: Tree, models: Ints) -> Floats:
        parts, errors, models = self.parts, np.empty(tree.n_nodes), np.arange(tree.n_nodes)[models]
        if tree.slopes is None or len(errors) != len(parts.first) or errors.shape != models.shape:
            raise ValueError(
                "squared_errors() takes the counted tree, with linear leaves, and a model for each node"
            )
        cells, y = (
            np.ascontiguousarray(self.target.dataset.cells(parts.row)),
            self.target.quantities[0, parts.row],
        )
        for level in np.split(np.arange(len(errors)), np.diff(tree.structure.depths).nonzero()[0] + 1):
            sizes = parts.stop[level] - parts.first[level]
            own, model = spans(parts.first[level], sizes), models[level].repeat(sizes)
            residuals = y[own] - tree.values[model, 0] - tree.slopes.sums(cells, own, model)
            errors[level] = sum_by(
                np.arange(len(level)).repeat(sizes), parts.weight[own] * residuals**2, len(level)
            )
        return errors

    def cells(self) -> Floats:
        return self.target.dataset.cells()

    @lazy
    def spreads(self) -> Floats:
        """`[quantity, node, (weight, mean, sum of squared deviations)]`"""
        spreads = np.zeros((len(self.target.quantities), self._structure.n_nodes, 3))
        for own, values in zip(spreads, self.target.quantities, strict=True):
            rows, nodes, weights = self._ends
            measure_parts(self._structure.parents, nodes, weights, values[rows], own)
        return spreads

    @lazy
    def _moments(self) -> Floats:
        return frozen(as_moments(self.spreads))

    def _beneath(self, places: Ints, weights: Floats | None, width: int) -> Floats:
        totals = sum_by(places, weights, self._structure.n_nodes * width).reshape(-1, width)
        add_to_ancestors(self._structure.parents, totals)
        return totals


def as_moments(spreads: Floats) -> Floats:
    """`[node, 2 * quantity]`: the mean and the variance of each."""
    weights, means, squares = spreads.transpose(2, 1, 0)
    moments = np.stack([means, squares / np.where(weights > 0, weights, 1)], axis=2)
    return moments.reshape(len(means), 2 * len(spreads))


class OwnRecount(FreshRecount):
    """A `Recount` of the rows that the structure has already counted. They are sent down only if asked for."""

    @lazy
    def counts(self) -> Floats:
        counts, factors = self._structure.counts, self.target.label_weights
        return counts if factors is None else frozen(counts * factors)

    @lazy
    def _moments(self) -> Floats:
        return self._structure.moments
