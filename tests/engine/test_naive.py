"""The engine equals the naive reference, node for node and in its probabilities."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtcore
from tests.engine.comparing import as_nested, assert_same_nested
from tests.engine.problems import KINDS, fit, frame, problem_from, problems, unseen_rows
from tests.naive.c45_pruning import c45
from tests.naive.id3 import id3
from tests.naive.trees import probabilities


def nested(node):
    column, _, threshold = node.question or (None, None, None)
    return node.counts, column, threshold, [nested(child) for child in node.children]


def assert_equals_naive(recipe, problem, expected):
    tree = fit(recipe, problem)
    assert_same_nested(as_nested(tree), nested(expected))
    rows = problem.rows + unseen_rows(problem)
    wanted = [probabilities(expected, row.values) for row in rows]
    np.testing.assert_allclose(tree.predict_proba(frame(problem, rows)), wanted, rtol=0, atol=1e-9)


@given(problems())
def test_id3(problem):
    assert_equals_naive(dtcore.ID3, problem, id3(problem))


@given(problems())
def test_c45(problem):
    assert_equals_naive(dtcore.C45, problem, c45(problem))


@given(problems())
def test_j48(problem):
    assert_equals_naive(dtcore.J48, problem, c45(problem, weka=True))


@given(problems(), st.sampled_from([1, 2, 5, 30]))
def test_unpruned_c45_with_any_minimum(problem, minimum):
    stopping = [f"min_branch({minimum}, share=0.1, cap=25)", "min_gain"]
    recipe = dtcore.C45.replace(stopping=stopping, pruning=["collapse"])
    assert_equals_naive(recipe, problem, c45(problem, minimum=minimum, pruned=False))


@given(problems(), st.sampled_from([0.01, 0.1, 0.5, 0.6]), st.booleans())
def test_c45_with_any_confidence(problem, confidence, raising):
    recipe = dtcore.C45.replace(pruning=["collapse", f"error_based({confidence}, raising={raising})"])
    assert_equals_naive(recipe, problem, c45(problem, confidence=confidence, raising=raising))


@pytest.mark.parametrize(("missing", "weights"), [(0.0, "none"), (0.3, "fractional"), (0.3, "heavy")])
def test_tables_on_which_subtrees_are_raised(missing, weights):
    n_raised = 0
    for seed in range(200):
        problem = problem_from(seed, 80, ["categorical"] * 3 + [*KINDS], 2, missing, weights)
        expected = c45(problem)
        if expected != c45(problem, raising=False):
            assert_equals_naive(dtcore.C45, problem, expected)
            if (n_raised := n_raised + 1) == 8:
                break
    assert n_raised == 8
