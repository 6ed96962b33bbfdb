"""The tree of rows that are spread equals the one from memory. A tiny limit forces the merged path."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import dtcore
from dtcore import AUTO, AUTO_REGRESSION, C45, CART, CART_REGRESSION, ID3, J48
from dtcore.cluster.context import ClusterContext
from dtcore.data import folds
from dtcore_plugins.extras import known_rows
from dtcore_plugins.pruning import raising_top
from tests.cluster.in_process import fit_apart, messy, partitioned
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import frame as frame_of
from tests.engine.problems import problems


@dtcore.impurity
def tsallis(p):
    return (1 - (p**1.5).sum(axis=-1)) / 0.5


def assert_same_apart(recipe, frame, seed=0, block_rows=60, y="y", **options):
    if "w" in frame:
        options["sample_weight"] = "w"
    wanted = recipe.fit(frame, y, **options)
    found = fit_apart(recipe, partitioned(frame, seed), y, block_rows, **options)
    assert (found.columns, found.target, found.left_out) == (wanted.columns, wanted.target, wanted.left_out)
    assert_same_tree(found, wanted)
    return found


@pytest.mark.parametrize("recipe", [ID3, C45, J48, AUTO, AUTO_REGRESSION], ids=lambda recipe: recipe.name)
@pytest.mark.parametrize(
    ("seed", "missing", "weights"), [(0, 0, None), (1, 0.1, "counts"), (2, 0.2, "relative")]
)
def test_the_built_in_recipes(recipe, seed, missing, weights):
    tree = assert_same_apart(recipe, messy(seed, task=recipe.task, missing=missing, weights=weights), seed)
    assert tree.n_nodes > 4


@pytest.mark.parametrize(
    "recipe",
    [
        C45.replace(criterion=tsallis),
        C45.replace(missing="own_branch", pruning=["reduced_error"]),
        C45.replace(numeric_split="threshold(gap=0.02)", pruning=["pessimistic"]).add("min_leaf(5)"),
        C45.replace(criterion="chi_square", categorical_split="one_vs_rest").add("random_columns(3)"),
        CART.replace(missing="most_common", pruning=["cost_complexity(folds=2)"]).add("max_depth(3)"),
        CART.replace(missing="best_branch", categorical_split="quick_subset", pruning=[]).add("max_depth(4)"),
        CART_REGRESSION.replace(missing="fractional", pruning=["max_leaves(7)"]),
        AUTO_REGRESSION.replace(pruning=[]).add("monotonic({'count': 1})", "max_depth(4)"),
    ],
    ids=str,
)
def test_other_parts(recipe):
    assert assert_same_apart(recipe, messy(3, task=recipe.task)).n_nodes > 4


@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced"},
        {"class_weight": {"a": 0, "b": 1, "c": 2}},
        {"costs": {"c": 4}},
        {"categorical": ["count"], "ignore": ["town"], "ordinal": {"colour": ["red", "green", "blue"]}},
        {"only": ["size", "town"], "extra": ["count"]},
    ],
    ids=str,
)
@pytest.mark.parametrize("recipe", [C45, AUTO], ids=lambda recipe: recipe.name)
def test_options(recipe, options):
    assert_same_apart(recipe, messy(4), block_rows=120, **options)


def test_equal_rows_with_relative_weights_are_dealt_alike():
    """The weights' mean is rounded in another way here."""
    for seed in range(8):
        frame = messy(seed, 100, weights="relative")[["colour", "grade", "y", "w"]]
        tuning = assert_same_apart(AUTO, frame, seed, block_rows=200).notes["tuning"]
        assert tuning == AUTO.fit(frame, "y", sample_weight="w").notes["tuning"]


def test_several_targets_with_gaps():
    frame = messy(5, task="regression")
    frame["z"] = (frame["y"] ** 2).mask(frame["colour"] == "blue")
    assert_same_apart(AUTO_REGRESSION, frame, block_rows=120, y=["y", "z"])


@pytest.mark.parametrize(("seed", "missing"), [(3, 0), (11, 0), (5, 0.15), (23, 0.15)])
def test_a_subtree_is_raised_where_the_rows_are_spread(seed, missing, monkeypatch):
    """Then the same node is pruned twice."""
    pruned, descend = [], ClusterContext.map_subtrees

    def noting(context, tree, change):
        if getattr(change, "func", None) is raising_top.prune_from_the_top:
            pruned.append(context)
        return descend(context, tree, change)

    monkeypatch.setattr(ClusterContext, "map_subtrees", noting)
    frame = messy(seed, 120, missing=missing)
    assert_same_apart(C45, frame.assign(y=frame["y"] == "a"), block_rows=25)
    assert len(set(map(id, pruned))) < len(pruned)


@settings(max_examples=max(settings().max_examples // 2, 1))
@given(st.sampled_from([ID3, C45, AUTO, AUTO_REGRESSION]), problems(), st.integers(3, 30), st.integers(0, 99))
def test_any_table_however_it_is_partitioned(recipe, problem, block_rows, seed):
    table = frame_of(problem).assign(
        y=[row.label for row in problem.rows], w=[row.weight for row in problem.rows]
    )
    assume(table["w"].any())
    kind = "counts" if (table["w"] % 1 == 0).all() else "relative"
    assert_same_apart(recipe, table, seed, block_rows, weights_are=kind)


@pytest.mark.parametrize("recipe", [AUTO, AUTO_REGRESSION], ids=lambda recipe: recipe.name)
@pytest.mark.parametrize("weights", [None, "counts", "relative"])
def test_folds_that_are_dealt_in_lots(recipe, weights, monkeypatch):
    monkeypatch.setattr(folds, "LOT_ROWS", 100)
    frame = messy(6, task=recipe.task, weights=weights)
    frame = pd.concat([frame, frame.iloc[[7] * 30].assign(**({"w": np.arange(30) % 3} if weights else {}))])
    recipe = recipe.replace(pruning=["reduced_error", "tuned(folds=2)"])
    assert_same_apart(recipe, frame, block_rows=150)


@pytest.mark.parametrize("most_rows", [10**6, 100])
def test_identifiers_are_left_out(most_rows, monkeypatch):
    monkeypatch.setattr(known_rows, "MOST_ROWS", most_rows)
    frame = messy(7)
    rows = np.arange(len(frame))
    frame = frame.assign(
        name=[f"n{row}" for row in rows], pair=[f"p{row // 2}" for row in rows], order_id=rows
    )
    tree = assert_same_apart(C45, frame.assign(store_id=rows % 9), block_rows=120)
    assert set(tree.left_out) == {"name", "pair", "order_id"}


def test_a_wild_target_is_tamed():
    frame = messy(8, task="regression")
    frame.loc[5, "y"] = 1e6
    with pytest.warns(UserWarning, match="holds 1000000, far from all") as caught:
        assert assert_same_apart(AUTO_REGRESSION, frame, block_rows=100).values.max() < 10
    assert len(caught) == 2 and str(caught[0].message) == str(caught[1].message)


def test_values_at_the_ends_of_the_doubles():
    x = np.array([-np.inf, -1e308, -0.0, 0.0, 5e-324, 1.0, np.nextafter(1, 2), 1e308, np.inf]).repeat(6)
    frame = pd.DataFrame({"x": x, "y": np.array([0, 1, 0, 0, 1, 0, 1, 0, 1]).repeat(6)})
    with warnings.catch_warnings(action="error"):
        for recipe in (ID3, J48.replace(pruning=[])):
            assert_same_apart(recipe, frame, block_rows=7)


@pytest.mark.parametrize(("y", "why"), [([1] * 40, "same target"), ([0, 1] * 20, "no test satisfied")])
def test_a_lone_leaf_says_why(y, why):
    frame = pd.DataFrame({"x": np.arange(40) // 20, "y": y})
    assert why in assert_same_apart(ID3, frame, block_rows=8).why_one_leaf
