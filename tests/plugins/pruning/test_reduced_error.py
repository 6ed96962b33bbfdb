import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import dtcore
from dtcore.data import hold_out, prepare
from tests.engine import laws
from tests.engine.problems import KINDS, fit, frame, problem_from, problems
from tests.plugins.pruning.brute_force import GROWERS, cheapest, held_out_loss, n_subtrees


@given(st.sampled_from(GROWERS), problems(sizes=(30, 60, 12), weights=["none"]), st.booleans())
def test_it_leaves_the_smallest_subtree_with_the_least_validation_loss(grower, problem, has_costs):
    growing, held = problem._replace(rows=problem.rows[::2]), problem.rows[1::2]
    size = problem.n_classes
    costs = (1 - np.eye(size)) * (1 + np.arange(size * size).reshape(size, size) % 5)
    costs = costs if has_costs and not grower.is_regression else None
    full, X, y = fit(grower, growing, costs=costs), frame(problem, held), [row.label for row in held]
    assume(n_subtrees(full.root) < 60)
    expected = cheapest(
        full, lambda leaves: held_out_loss(full.cut([leaf.index for leaf in leaves]), X, y, costs=costs)
    )
    validation = X, y if grower.is_regression else [f"c{label}" for label in y]
    assert fit(grower.add("reduced_error"), growing, validation=validation, costs=costs) == expected


@pytest.mark.parametrize("earlier", [[], ["max_leaves(5)"]])
def test_without_validation_rows_it_holds_some_out_and_counts_them_back_in(earlier):
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(400, 3)), random.integers(1, 4, 400)
    y = X.sum(axis=1) + random.normal(size=400) > 0
    recipe = dtcore.CART.replace(pruning=[*earlier, "reduced_error(0.25)"])
    held = hold_out(prepare(X, y, task="classification", sample_weight=weights), 0.25, 3)[1].by_row(400) > 0
    validation = X[held].repeat(weights[held], axis=0), y[held].repeat(weights[held])
    expected = recipe.fit(X[~held], y[~held], sample_weight=weights[~held], validation=validation)
    tree = recipe.fit(X, y, sample_weight=weights, seed=3)
    assert [node.test for node in tree.nodes()] == [node.test for node in expected.nodes()]
    assert tree.n_leaves > 2
    assert tree.root.weight == weights.sum()
    assert [node.surrogates for node in tree.nodes()] == [node.surrogates for node in expected.nodes()]


@pytest.mark.parametrize("grower", GROWERS)
@pytest.mark.parametrize("missing", [0.0, 0.3])
def test_held_out_rows_of_a_new_category_are_not_lost(grower, missing):
    for seed in range(12):
        problem = problem_from(
            seed, 80, ["categorical", *KINDS], missing=missing, weights="fractional", noise=0
        )
        laws.statistics_equal_a_recount(grower.add("reduced_error(0.6)"), problem, None)


@pytest.mark.parametrize("grower", [GROWERS[0], GROWERS[-1]])
def test_fractional_shares_follow_all_the_rows(grower):
    for seed in range(12):
        problem = problem_from(seed, 120, ["categorical", *KINDS], missing=0.3, noise=0)
        structure = fit(grower.add("reduced_error(0.6)"), problem).structure
        weight = structure.counts.sum(axis=1)
        np.testing.assert_allclose(structure.shares[1:], weight[1:] / weight[structure.parents[1:]])


def test_watermelons_as_in_the_book(reference):
    train, valid = (
        dtcore.read_table(reference / f"data/textbook/watermelon2_0_{part}_Ch.csv").to_dict()
        for part in ("train", "valid")
    )
    X = {name: train[name] for name in ("脐部", "色泽", "根蒂", "敲声", "纹理", "触感")}
    full = dtcore.ID3.fit(X, train["好瓜"])
    pruned = dtcore.ID3.add("reduced_error").fit(X, train["好瓜"], validation=(valid, valid["好瓜"]))
    assert pruned.root.test.column.name == "脐部"
    assert pruned.n_leaves < full.n_leaves
    assert (pruned.predict(valid) == valid["好瓜"]).sum() >= (full.predict(valid) == valid["好瓜"]).sum() + 1
