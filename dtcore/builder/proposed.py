"""Tabulate and score the tests that components propose, and let each challenge its column's best."""

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.errors import RowsApartError
from dtcore.hooks.candidates import TIE_TOLERANCE, Candidates
from dtcore.hooks.components import hooks_of, text_of
from dtcore.hooks.context import Context
from dtcore.hooks.manager import Hooks
from dtcore.hooks.nodes import OpenNodes
from dtcore.hooks.proposals import Proposals
from dtcore.hooks.splits import Proposed, Rivals
from dtcore.index.ranked import RankedTests, join_tests, rank_tests
from dtcore.kernels.choose import challenge
from dtcore.kernels.records import KNOWN
from dtcore.rows.ordering import order_tests
from dtcore.rows.tables import padded_tables
from dtcore.tree.structure import spans


def enter_proposals(found: list[Proposals], rivals: Rivals, hooks: Hooks, context: Context) -> Rivals:
    """The rivals, with each proposal in its column's place if it scores at least as well as the test there."""
    nodes, best, index = rivals.nodes, rivals._best, rivals.nodes._rows.index
    if not context.rows_at_hand and any((one._records["kind"] != KNOWN).any() for one in found):
        proposers = (one for one in context.recipe.components if hooks_of(one).get("dtcore_propose") is False)
        raise RowsApartError.naming(" or ".join(map(text_of, proposers)))
    ranked = [rank_tests(one._records, one._groups, one._bounds, one._terms, index) for one in found]
    tests = ranked[0] if len(ranked) == 1 else join_tests(ranked)
    node, n_branches, penalty = map(
        np.concatenate, zip(*((p._node, p._n_branches, p._penalty) for p in found), strict=True)
    )
    column = tests.records["column"].astype(np.int64)
    wanted = (rivals.tried[node, column] & (n_branches > 1) & (n_branches <= nodes.most_branches)).nonzero()[
        0
    ]
    if not len(wanted):
        return rivals
    if len(wanted) < len(node):
        tests = tests.take(wanted)
        node, column, n_branches, penalty = node[wanted], column[wanted], n_branches[wanted], penalty[wanted]
    first = np.append(0, n_branches.cumsum())
    try:
        known, missing = _tabulate(nodes, node, column, tests, first)
    except ValueError as fault:
        raise hooks.blame("dtcore_propose", fault) from None

    lightest = np.minimum.reduceat(np.add.reduce(known[:, : context.n_classes], axis=1), first[:-1])
    scores, sound = np.full(len(node), -np.inf), (lightest > 0).nonzero()[0]
    if not len(sound):
        return rivals
    width = int(np.maximum.reduce(n_branches[sound]))
    tables = padded_tables(known, first[sound], n_branches[sound], width)
    candidates = Candidates(nodes, tables, node[sound], column[sound], None, missing[sound])
    candidates._find_order = lambda: order_tests(nodes._rows, node[sound], tests.take(sound), width)
    if any(one._n_values is not None for one in found):
        n_values = [np.zeros_like(one._node) if one._n_values is None else one._n_values for one in found]
        candidates.n_values = np.concatenate(n_values)[wanted[sound]]
    scores[sound] = context.assess(candidates) - penalty[sound]
    if any(one._discount is not None for one in found):
        discounts = [np.zeros(len(one._node)) if one._discount is None else one._discount for one in found]
        scores -= np.concatenate(discounts)[wanted] * np.where(np.isfinite(scores), np.abs(scores), 0)

    which = np.full(best.score.shape, -1)
    challenge(node, column, scores, TIE_TOLERANCE * nodes.scale, TIE_TOLERANCE, best.score, which)
    if not len(won := which[which >= 0]):
        return rivals
    places, sizes = (node[won], column[won]), n_branches[won]
    best.n_values[places], best.n_branches[places] = 0, sizes
    if width > 2:  # every column has room for two branches, but perhaps no more
        best.first[places] = len(best.statistics) + sizes.cumsum() - sizes
        best = best._replace(statistics=np.vstack([best.statistics, np.empty((sizes.sum(), known.shape[1]))]))
    best.statistics[spans(best.first[places], sizes)] = known[spans(first[won], sizes)]
    return Rivals(nodes, best, rivals.tried, Proposed(which, tests, missing))


def _tabulate(
    nodes: OpenNodes, node: Ints, column: Ints, tests: RankedTests, first: Ints
) -> tuple[Floats, Floats]:
    """`[branch, statistic]` of the rows with a value for each test, and `[test, statistic]` of the others."""
    if (tests.records["kind"] != KNOWN).any():
        return nodes._rows.tabulate(node, tests, first, nodes._tally)
    # The tally has these already, so no row is read.
    lacking = nodes._missing_of(node, column)
    sides = np.stack([nodes.statistics[node] - lacking, lacking], axis=1)
    return sides.reshape(-1, lacking.shape[1]), np.zeros_like(lacking)
