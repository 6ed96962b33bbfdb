"""Tests that part one category from the missing rows, as a column of ticks and blanks calls for."""

import numpy as np

from dtcore.arrays import Bools
from dtcore.builder.batch import Offers
from dtcore.hooks.candidates import Candidates
from dtcore.hooks.nodes import OpenNodes


def offer_lone_values(nodes: OpenNodes, offers: Offers, wanted: Bools) -> None:
    """Where a categorical column has one value and missing rows, record a test with that value's branch alone."""
    batch, grid = nodes._batch, nodes._batch.context.grid
    lighter = np.minimum(batch.missing_weight, batch.totals.sum(axis=1, keepdims=True) - batch.missing_weight)
    is_lone = wanted & ~grid.ordered & (offers.n_values < 2) & (lighter > 0) & (lighter >= batch.least)
    node, column = is_lone.nonzero()
    if not len(node):
        return
    sums = np.add.reduceat(batch.extras.reshape(-1, len(batch.rows)), batch.starts[:-1], axis=1).T
    known = np.hstack([batch.totals, sums])[node] - batch.missing_of(node, column)
    tables = np.stack([known.T, np.zeros_like(known.T)]).transpose(2, 0, 1)
    scores = batch.context.score_allowed(Candidates(nodes, tables, node, column))
    first = offers.first[node, column]
    for one in np.unique(column).tolist():
        codes = np.maximum.reduceat(grid.codes[one, batch.rows], batch.starts[:-1])
        offers.codes[first[column == one]] = codes[node[column == one]]
    offers.branches[first], offers.statistics[first] = 0, known
    offers.score[node, column], offers.n_values[node, column] = scores, 1
    offers.n_branches[node, column] = scores > -np.inf
