"""CTREE against R's partykit. Every difference must be of a kind that docs/statistical-trees.md explains.

Each of partykit's nodes is grown again on its own rows, so that one difference does not hide those below it.
Run with -s to see the counts.
"""

import collections

import numpy as np
import pytest

import dtcore
from tests.benchmarks.workloads import public
from tests.naive.statistical import log_p_of_independence
from tests.peers import chaid, partykit
from tests.peers.divisions import at_root

pytestmark = pytest.mark.peer

RECIPE = dtcore.CTREE.replace(missing="surrogate(most=0)", extras=[])
"""Without surrogates, rows that lack a value go with the majority, as partykit is told to send them."""

CLASSES = ["iris", "diabetes", "credit-g", "vehicle", "segment", "car", "cmc", "mushroom", "vote", "colic"]
CLASSES += ["credit-a", "hypothyroid", "heart-c", "breast-w"]
NUMBERS = ["auto-mpg", "abalone", "servo"]


@pytest.mark.parametrize(
    ("name", "is_ordinal"),
    [*((name, False) for name in CLASSES + NUMBERS), ("heart-c", True), ("auto-mpg", True)],
)
def test_nodes_are_divided_alike(name, is_ordinal, reference, tmp_path):
    X, y, _ = public(name, "regression" if name in NUMBERS else "classification")
    X, counts = chaid.in_levels(X) if is_ordinal else X, collections.Counter()
    for theirs in partykit.grow(X, y, tmp_path)[0]:
        ours = at_root(RECIPE, X, y, theirs.rows)
        if ours.column == theirs.column:
            assert ours.parts_alike(theirs)
            counts["same"] += 1
        else:
            columns = (X.iloc[theirs.rows, one.column] for one in (ours, theirs))
            np.testing.assert_allclose(
                *(log_p_of_independence(x, y.iloc[theirs.rows]) for x in columns), 1e-9
            )
            counts["two columns tie"] += 1
    print(name, dict(counts))
    assert counts["same"] >= 0.85 * counts.total()
