import itertools

import numpy as np
import pytest

import dtcore
from dtcore_plugins.pruning import COMPONENTS, Compensated, CostComplexity
from tests.engine import laws
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import KINDS, fit, problem_from

PRUNERS = [
    str(pruner(folds=3) if pruner is CostComplexity else pruner())
    for pruner in COMPONENTS
    if pruner is not Compensated
]
"""Those that take classes."""
FOR_BOTH_TASKS = ["cost_complexity", "cost_complexity(cost='impurity')", "max_leaves(1)", "reduced_error"]


@pytest.mark.parametrize(("first", "second"), list(itertools.product(PRUNERS, repeat=2)))
def test_any_pruner_may_follow_any_other(first, second):
    recipe = dtcore.C45.replace(pruning=[first, second])
    for seed in range(2):
        problem = problem_from(seed, 150, KINDS * 2, 3, missing=0.2, weights="fractional")
        laws.statistics_equal_a_recount(recipe, problem, None)


@pytest.mark.parametrize("other", [*FOR_BOTH_TASKS, "tuned"])
@pytest.mark.parametrize("way", [1, -1])
def test_m5_s_pruner_may_come_before_or_after_another(other, way):
    problem = problem_from(0, 80, KINDS * 2, 4, missing=0.2, weights="fractional")
    laws.statistics_equal_a_recount(dtcore.M5.replace(pruning=["compensated", other][::way]), problem, None)


@pytest.mark.parametrize("pruner", FOR_BOTH_TASKS)
@pytest.mark.parametrize("base", [dtcore.CART, dtcore.CART_REGRESSION], ids=["classes", "numbers"])
@pytest.mark.parametrize("y", [[1], [1, 1], [1, 2], [1, 2, 1]])
def test_tiny_tables(base, pruner, y):
    tree = base.replace(pruning=[pruner]).fit([[x] for x in range(len(y))], y)
    assert (tree.n_nodes, tree.root.weight) == (1, len(y))


@pytest.mark.compiled
@pytest.mark.parametrize("pruner", [*PRUNERS, "max_leaves(2999)"])
def test_depth_is_no_limit(pruner):
    x = np.arange(3000)
    tree = dtcore.ID3.add(pruner).fit(
        x[:, None], x % 2, sample_weight=np.full(3000, 50), weights_are="counts"
    )
    tree.validate()
    assert tree.root.weight == 150_000


@pytest.mark.parametrize("pruner", [*PRUNERS, "cost_complexity(0.01, 'impurity')", "max_leaves(6)"])
@pytest.mark.parametrize("leaf", ["frequency", "shrinkage"])
def test_class_weights_steer_as_row_weights_would_but_leave_the_counts(pruner, leaf):
    problem = problem_from(4, 200, KINDS * 2, missing=0.1)
    recipe = dtcore.C45.replace(pruning=[pruner], leaf=leaf)
    factors = np.array([1, 3]) * 200 / (np.array([1, 3]) @ problem.counts(problem.rows))
    reweighted = problem._replace(rows=[row._replace(weight=factors[row.label]) for row in problem.rows])
    steered = fit(recipe, problem, class_weight={"c1": 3})
    assert steered.root.counts.tolist() == problem.counts(problem.rows)
    if pruner not in ("cost_complexity(folds=3)", "reduced_error"):  # row weights change what is held out
        expected = fit(recipe, reweighted)
        np.testing.assert_allclose(steered.structure.counts * factors, expected.structure.counts, atol=1e-7)
        np.testing.assert_allclose(steered.values, expected.values, atol=1e-9)


@pytest.mark.parametrize("pruner", PRUNERS)
def test_equal_costs_change_nothing(pruner):
    problem, recipe = problem_from(5, 200, KINDS * 2, 3, missing=0.1), dtcore.C45.replace(pruning=[pruner])
    assert_same_tree(fit(recipe, problem, costs=7 * (1 - np.eye(3))), fit(recipe, problem))


@pytest.mark.parametrize("pruner", ["collapse", "error_based", "pessimistic"])
def test_those_that_count_errors_refuse_regression(pruner):
    with pytest.raises(dtcore.RecipeError, match=f"{pruner} is for classification"):
        dtcore.CART_REGRESSION.add(pruner).fit([[0], [1]], [0.0, 1.0])
