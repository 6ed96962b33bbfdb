"""CHAID against the PyPI package. Every difference must be of a kind that docs/statistical-trees.md explains.

Each of the package's nodes is grown again on its own rows, so that one difference does not hide those below it.
Run with -s to see the counts.
"""

import collections
import math

import numpy as np
import pytest

import dtcore
from tests.benchmarks.workloads import public
from tests.naive.statistical import log_p_of_groups, log_p_of_pair, merged, pairs_that_may_merge
from tests.peers import chaid
from tests.peers.divisions import at_root

pytestmark = [pytest.mark.peer, pytest.mark.filterwarnings("ignore:Imports of optional packages")]

RECIPE = dtcore.CHAID.replace(criterion="kass(bonferroni=False)", stopping=[], extras=[])
"""The package has no Bonferroni correction, and checks the size of only one pair of branches."""

MIN_SPLIT, LOG_LEVEL = 30, math.log(0.05)

SETS = ["car", "tic-tac-toe", "nursery", "mushroom", "kr-vs-kp", "splice", "credit-g", "diabetes", "vote"]
SETS += ["breast-cancer", "soybean", "colic", "credit-a"]


def at_their_root(X, y):
    return next(chaid.divisions(chaid.fit(X, y, max_depth=1, min_child_node_size=0)))


def difference_in_column(X, y):
    """Why the two divide one column differently, or None if they do not."""
    ours, theirs, x = at_root(RECIPE, X, y, np.arange(len(y))), at_their_root(X, y), X.iloc[:, 0]
    if ours.parts_alike(theirs):
        return None
    codes = x.cat.codes.to_numpy()
    if ours.column is not None:  # whatever the package does, we must follow the definition
        branch = sum(at * np.isin(codes, group) for at, group in enumerate(merged(x, y)))
        assert ours.parts_alike(ours._replace(branch=branch), codes >= 0)
    groups = [tuple(set(codes[theirs.branch == branch])) for branch in set(theirs.branch)]
    if any(log_p_of_pair(pair, codes, y) > LOG_LEVEL for pair in pairs_that_may_merge(groups, x.cat.ordered)):
        return "it stops merging early"
    if ours.column is None and log_p_of_groups(theirs.branch, y) > LOG_LEVEL:
        return "the whole test is not significant"
    assert x.isna().any()
    assert ours.parts_alike(theirs, x.notna().to_numpy())
    return "missing rows"


def difference(ours, theirs, X, y):
    if ours.column == theirs.column and ours.parts_alike(theirs):
        return "same"
    X = X.apply(lambda x: x.cat.remove_unused_categories())
    theirs = at_their_root(X, y)
    if ours.column == theirs.column and ours.parts_alike(theirs):
        return "an absent level"
    for column in sorted({ours.column, theirs.column} - {None}):
        if found := difference_in_column(X.iloc[:, [column]], y):
            return found
    assert log_p_of_groups(ours.branch, y) == pytest.approx(log_p_of_groups(theirs.branch, y), 1e-9)
    return "two columns tie"


@pytest.mark.parametrize("name", SETS)
def test_nodes_are_divided_alike(name, reference):
    X, y, _ = public(name)
    X, counts = chaid.in_levels(X.drop(columns="Instance_name", errors="ignore")), collections.Counter()
    tree = chaid.fit(X, y, max_depth=99, min_parent_node_size=MIN_SPLIT, min_child_node_size=0)
    for theirs in chaid.divisions(tree):
        if len(rows := theirs.rows) > MIN_SPLIT:
            counts[difference(at_root(RECIPE, X, y, rows), theirs, X.iloc[rows], y.iloc[rows])] += 1
    print(name, dict(counts))
    assert counts["same"] > counts.total() / 2
