"""CART, and each part of the catalogue swapped into it."""

import numpy as np
import pytest

import dtcore
from dtcore.tuning import Tuning
from tests.plugins.by_definition import mixed_table, shape

CLASSES, NUMBER = dtcore.CART.replace(pruning=[]), dtcore.CART_REGRESSION.replace(pruning=[])
VARIANTS = {
    **CLASSES.grid(criterion=["gini", "twoing", "chi_square", "mantaras", "gain_ratio(impurity=gini)"]),
    **CLASSES.grid(
        categorical_split=["subset", "one_vs_rest", "multiway"],
        missing=["surrogate", "own_branch", "best_branch", "fractional"],
    ),
    **NUMBER.grid(
        criterion=["squared_error", "poisson", "poisson(zero_leaves=True)"],
        categorical_split=["subset", "multiway"],
        missing=["surrogate", "best_branch"],
    ),
}
TUNINGS = [
    Tuning(shortcuts=False),
    Tuning(few_values=0, table_cells=300, task_cells=200, thread_cells=0),
    Tuning(batch_bytes=0),
]


@pytest.mark.compiled
@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("least", [1, 4])
def test_the_tree_does_not_depend_on_how_the_work_is_done(name, least):
    recipe = VARIANTS[name].replace(stopping=[f"min_branch({least})"])
    X, y = mixed_table(least, 200, n_classes=0 if recipe.is_regression else 3)
    random = np.random.default_rng(0)
    weights, order = random.choice([1, 1.1, 2.3], len(y)), random.permutation(len(y))
    tree = recipe.fit(X, y, sample_weight=weights, n_jobs=1)
    tree.validate()
    assert tree.n_leaves > 5
    for tuning in TUNINGS:
        other = recipe.fit(X.iloc[order], y[order], sample_weight=weights[order], tuning=tuning, n_jobs=2)
        assert shape(other) == shape(tree)


def test_cart_is_made_of_the_classic_parts():
    assert str(dtcore.CART) == (
        "criterion=gini, numeric_split=threshold, categorical_split=subset, missing=surrogate, "
        "stopping=[min_branch(n=1)], pruning=[cost_complexity], leaf=frequency, extras=[identifiers]"
    )
    assert dtcore.CART.replace(criterion="squared_error", leaf="mean") == dtcore.CART_REGRESSION


def test_cart_grows_through_a_useless_first_test():
    X, y = [[0, "a"], [0, "b"], [1, "a"], [1, "b"]] * 10, [0, 1, 1, 0] * 10
    assert dtcore.CART.fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize(
    "recipe", [dtcore.CART.replace(criterion="poisson"), dtcore.CART_REGRESSION.replace(criterion="gini")]
)
def test_a_criterion_and_a_leaf_must_be_for_one_task(recipe):
    with pytest.raises(dtcore.RecipeError, match=r"is for \w+, but the criterion"):
        recipe.fit([[0], [1]], [0, 1])
