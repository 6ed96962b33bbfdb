"""One linear test for each node, charged for its terms."""

from typing import NamedTuple

import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Bools, Context, Floats, Ints, Proposals, Rivals, xlogx
from dtcore_plugins.pruning.oblique.cuts import find_cuts
from dtcore_plugins.pruning.oblique.directions import Fitting
from dtcore_plugins.pruning.oblique.rows import NodeRows
from dtcore_plugins.pruning.oblique.sums import Sums, find_sums

LEAST_ROWS = 12
"""A lighter node is offered no linear test."""

BANDS = (1.0, 0.5, 0.25)
"""A test is fitted again to the rows within about so many standard deviations of it, for as long as that helps."""
CLEARLY = 0.1
"""A refit has had one more chance to fit noise. It must add this part of the evidence, or of the entropy left."""

BLUR = 16
"""Sums that differ by fewer steps of their columns' precision may be equal but for rounding."""


class Tests(NamedTuple):
    """Each is `[node]`, or `[node, column]` for the weights."""

    weights: Floats
    leading: Ints
    threshold: Floats
    evidence: Floats
    price: Floats


def linear_tests(rivals: Rivals, context: Context, most_terms: int, charge: float) -> Proposals | None:
    nodes, is_plain = rivals.nodes, [one.kind == "numeric" and not one.time for one in context.columns]
    allowed = rivals.tried & is_plain
    node = np.flatnonzero((nodes.weight >= LEAST_ROWS) & (allowed.sum(axis=1) > 1))
    if not len(node):
        return None
    columns = np.flatnonzero(allowed[node].any(axis=0))
    precision = np.array([np.finfo(f"float{context.columns[at].bits}").eps for at in columns])

    def attempt(own: Ints, rows: NodeRows, to_fit: NodeRows) -> tuple[Tests, Floats]:
        """The tests of the nodes `own`, and each row's sum."""
        n_responses = len(rows.numbers) or context.n_classes
        sums = _sums(to_fit, allowed[own][:, columns], n_responses, min(most_terms, len(columns)))
        largest = np.array([np.fmax.reduceat(np.abs(cells), rows.first[:-1]) for cells in rows.cells]).T
        blur = BLUR * (np.abs(sums.weights) * np.where(sums.weights, largest, 0) * precision).sum(axis=1)
        least, found = nodes.least_weight[own, columns[sums.leading]], np.zeros((2, len(own)))
        find_cuts(rows, sums.values, rows.order(sums.values), least, blur, np.empty((2, n_responses)), found)
        # The threshold pays what `fair_columns` asks of a single column with as many cuts.
        n_more = np.count_nonzero(sums.weights, axis=1) - 1
        price = np.where(n_more > 0, charge * n_more + np.log(nodes.weight[own]) / 2, np.inf)
        return Tests(sums.weights, columns[sums.leading], found[1], found[0], price), sums.values

    rows, at = NodeRows.of(nodes, node, columns, context), np.arange(len(node))
    best, values = attempt(node, rows, rows)
    goes_on = best.evidence > best.price
    entropy = np.log(2) * (xlogx(nodes.weight[node]) - xlogx(nodes.counts[node]).sum(axis=1))
    for band in BANDS:
        if not goes_on.any():
            break
        distances = (values - rows.spread(best.threshold[at]))[rows.spread(goes_on)]
        rows, at = rows.take(goes_on), at[goes_on]
        again, values = attempt(node[at], rows, rows.near(distances, band))
        record = (best.evidence - best.price)[at]
        margin = CLEARLY * np.minimum(record, np.abs(entropy - best.evidence)[at])
        goes_on = again.evidence - again.price > record + margin + TIE_TOLERANCE * record
        for old, new in zip(best, again, strict=True):
            old[at[goes_on]] = new[goes_on]

    kept = best.evidence > best.price
    weights = np.zeros((np.count_nonzero(kept), len(context.columns)))
    weights[:, columns] = best.weights[kept]
    tests = Proposals.linear(node[kept], best.leading[kept], weights, best.threshold[kept])
    return tests.discounted(best.price[kept] / best.evidence[kept])


def _sums(rows: NodeRows, allowed: Bools, n_responses: int, n_terms: int) -> Sums:
    (n_nodes, n_columns), longest = allowed.shape, np.diff(rows.first).max()
    sums = Sums(np.zeros(allowed.shape), np.full(n_nodes, -1), np.full(len(rows.weights), np.nan))
    fit = Fitting.room_for(n_responses, n_columns, n_terms, longest)
    by_term = np.empty(n_terms, np.int64), np.empty(n_terms)
    room = np.empty(n_columns * longest), np.empty(n_columns)
    find_sums(rows, np.ascontiguousarray(allowed), fit, *room, *by_term, sums)
    return sums
