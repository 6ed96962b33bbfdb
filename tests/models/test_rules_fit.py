"""Fitting a rule set."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import dtcore
from dtcore.errors import DataError, DataTypeError, RecipeError
from dtcore.models.rules import candidates, training
from tests.models.rule_sets import fires


def messy(n_rows=1500, seed=0):
    """A table with gaps, an id and text, its classes, and each row's true chance of "yes"."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 3)).round(2), columns=list("abc"))
    X["town"], X["id"] = random.choice(list("uvwxyz"), n_rows), [f"r{at}" for at in range(n_rows)]
    X.loc[random.random(n_rows) < 0.1, "c"] = np.nan
    chance = 1 / (
        1 + np.exp(2.5 - 3 * ((X.a > 0) & (X.b > 0)) - 2 * X.town.isin(["u", "v"]) - 3 * X.c.isna())
    )
    return X, np.where(random.random(n_rows) < chance, "yes", "no"), chance.to_numpy()


def premises(rules):
    return {(frozenset(map(str, rule.clauses)), rule.label) for rule in rules}


def test_paths_are_generalised_to_the_rules_that_made_the_table():
    X = pd.DataFrame(np.indices((2,) * 6).reshape(6, -1).T.repeat(8, axis=0), columns=list("abcdef")).astype(
        bool
    )
    y = X.a & X.b | X.c & X.d | X.e & X.f
    rules = dtcore.Rules("c45").fit(X, y)
    assert dtcore.C45.fit(X, y).n_leaves == 15
    pairs = [frozenset(f"{name} = True" for name in pair) for pair in ("ab", "cd", "ef")]
    assert premises(rules) == {(pair, True) for pair in pairs}
    assert (rules.predict(X) == y).all()


@pytest.mark.parametrize(
    "recipe",
    [None, "auto", "id3", "c45", "cart", "chaid", "ctree", dtcore.C45.replace(missing="own_branch")],
    ids=lambda recipe: str(recipe)[:12],
)
def test_any_recipe_gives_accurate_rules_with_true_figures(recipe):
    (X, y, _), (new, _, chance) = messy(), messy(3000, seed=1)
    weights = np.random.default_rng(0).integers(1, 3, len(y))
    rules = dtcore.Rules(recipe, n_trees=2).fit(X, y, sample_weight=weights)
    assert len(rules) > 0 and rules.left_out.keys() == {"id"}
    assert (rules.predict(new) == np.where(chance > 0.5, "yes", "no")).mean() > 0.8
    cells = rules.encode(X)
    fired = np.array([[fires(rule, row) for row in cells] for rule in rules])
    for rule, rows in zip([*rules, rules.default], [*fired, ~fired.any(axis=0)], strict=True):
        assert (rule.support, rule.correct) == (weights[rows].sum(), weights[rows & (y == rule.label)].sum())
        if rule.support:
            assert rule.lift == pytest.approx(rule.confidence / np.average(y == rule.label, weights=weights))
    for found in rules.explain_each(new[:300]):
        assert found.prediction in [rule.label for rule in found.rules or [rules.default]]


def test_probabilities_are_near_the_true_chances():
    (X, y, _), (new, _, chance) = messy(6000), messy(3000, seed=1)
    rules = dtcore.Rules().fit(X, y)
    assert np.abs(rules.predict_proba(new)[:, 1] - chance).mean() < 0.035
    assert any(str(clause) == "c is missing" for rule in rules for clause in rule.clauses)


def test_no_probability_is_0_or_1_however_sure_the_rows():
    y = pd.Categorical(["a", "b"], categories=["a", "b", "unused"])
    rules = dtcore.Rules().fit([[0.0], [1.0]], y, sample_weight=[4e14, 4e14], weights_are="counts")
    chances = rules.predict_proba([[0.0], [1.0], [None]])
    assert ((chances > 0) & (chances < 1)).all() and chances[0, 0] > 0.999999 < chances[1, 1]


def test_noise_gives_few_rules_and_one_class_gives_none():
    X, y, _ = messy()
    assert len(dtcore.Rules().fit(X, np.random.default_rng(0).permutation(y))) <= 2
    lone = dtcore.Rules().fit(X.drop(columns="id"), ["same"] * len(X))
    assert str(lone) == "DEFAULT y = same (support 1500.0, confidence 100%, lift 1)"
    assert set(lone.predict(X)) == {"same"}


def test_a_count_is_that_many_rows_in_any_order():
    X, y, _ = messy(600)
    X, counts = X.drop(columns="id"), np.random.default_rng(0).integers(0, 4, 600)
    rows = np.random.default_rng(1).permutation(np.arange(600).repeat(counts))
    assert dtcore.Rules().fit(X, y, sample_weight=counts) == dtcore.Rules().fit(X.iloc[rows], y[rows])


def test_the_scale_of_relative_weights_does_not_matter():
    X, y, _ = messy(600)
    weights = np.random.default_rng(0).uniform(0.2, 3, 600)
    one, other = (dtcore.Rules().fit(X, y, sample_weight=weights * scale) for scale in (1e-3, 1234.5))
    np.testing.assert_array_equal(one.predict_proba(X), other.predict_proba(X))
    with pytest.raises(DataError, match="weights_are"):
        dtcore.Rules().fit(X, y, sample_weight=np.rint(weights * 1000))


def test_class_weights_move_the_probabilities_and_costs_only_the_labels():
    X, y, _ = messy(4000)
    plain, weighted = dtcore.Rules().fit(X, y), dtcore.Rules().fit(X, y, class_weight="balanced")
    costly = dtcore.Rules().fit(X, y, costs={"yes": 5})
    is_yes, chances = y == "yes", weighted.predict_proba(X)[:, 1]
    assert (chances[is_yes].mean() + chances[~is_yes].mean()) / 2 == pytest.approx(0.5, abs=0.02)
    assert "reweighted by class" in str(weighted) and "least expected cost" in str(costly)
    chances = costly.predict_proba(X)[:, 1]
    assert chances.mean() == pytest.approx(is_yes.mean(), abs=0.02)
    np.testing.assert_array_equal(costly.predict(X) == "yes", chances > 1 / 6)
    paid = [np.where(is_yes, 5, 1) @ (rules.predict(X) != y) for rules in (costly, plain)]
    assert paid[0] < 0.8 * paid[1]
    assert set(dtcore.Rules().fit(X, y, class_weight={"yes": 0}).predict(X)) == {"no"}


def test_limits():
    X, y, _ = messy()
    assert len(dtcore.Rules(max_rules=2).fit(X, y)) == 2 < len(dtcore.Rules().fit(X, y))
    assert {len(rule.clauses) for rule in dtcore.Rules().fit(X, y, max_depth=1)} == {1}


def test_one_tree_gives_only_its_own_tests_and_a_small_table_gets_more():
    X, y = load_wine(return_X_y=True)
    tests = [node.test for node in dtcore.C45.fit(X, y).nodes() if node.test]

    def others(rules):
        clauses = [clause for rule in rules for clause in rule.clauses]
        cuts = {
            (one.position, cut) for one in clauses for cut in (one.condition.above, one.condition.at_most)
        }
        return {cut for cut in cuts if cut[1] is not None} - {(test.position, test.cut) for test in tests}

    assert not others(dtcore.Rules("c45", n_trees=1).fit(X, y)) and others(dtcore.Rules("c45").fit(X, y))


def test_a_recipe_that_refuses_missing_values_gives_rules_that_do():
    X, y, _ = messy()
    rules = dtcore.Rules(dtcore.C45.replace(missing="refuse")).fit(X.fillna(9.0), y)
    with pytest.raises(DataError, match="refuses missing"):
        rules.predict(X)


def test_a_large_table_is_searched_on_a_sample_that_keeps_a_rare_class(monkeypatch):
    X, y, chance = messy(8000)
    y = np.where(X.a > 2.7, "rare", y)
    monkeypatch.setattr(training, "MAX_SEARCH_ROWS", 2000)
    monkeypatch.setattr(candidates, "MAX_NODES", 40)
    rules = dtcore.Rules().fit(X, y)
    [rare] = [rule for rule in rules if rule.label == "rare"]
    assert rare.support == rare.correct == (y == "rare").sum() < 40
    assert np.abs(rules.predict_proba(X)[:, 2] - chance).mean() < 0.06
    assert dtcore.Rules().fit(X[::-1], y[::-1]) == rules


def test_a_deep_tree_gives_short_rules():
    x = np.arange(4000.0)
    rules = dtcore.Rules("cart").fit({"x": x}, x // 40 % 2)
    assert {len(rule.clauses) for rule in rules} == {1} and (rules.predict({"x": x}) == x // 40 % 2).all()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda X, y: dtcore.Rules().fit(X, X.a), DataError, "'a' is continuous.*predicts classes"),
        (lambda X, y: dtcore.Rules().fit(X, "a", task="regression"), DataError, "predicts classes"),
        (lambda X, y: dtcore.Rules("cart_regression"), RecipeError, "predicts classes"),
        (lambda X, y: dtcore.Rules(dtcore.CART.add("monotonic({'a': 1})")), RecipeError, "monotonic"),
        (lambda X, y: dtcore.Rules("c46"), RecipeError, "Did you mean 'c45'"),
        (lambda X, y: dtcore.Rules(max_rules=0), RecipeError, "max_rules"),
        (lambda X, y: dtcore.Rules(n_trees=1.5), RecipeError, "n_trees"),
        (lambda X, y: dtcore.Rules().fit(X, y, cost=1), DataTypeError, "Did you mean 'costs'"),
        (lambda X, y: dtcore.Rules().fit(X, y[1:]), DataError, "lengths must be equal"),
        (lambda X, y: dtcore.Rules().fit(X, y, seed=0.5), DataTypeError, "seed"),
    ],
)
def test_bad_input_is_refused(call, error, words):
    with pytest.raises(error, match=words):
        call(*messy(50)[:2])


@pytest.mark.parametrize("weighted", [False, True])
def test_neither_many_categories_nor_heavy_rows_give_rules_by_luck(weighted):
    X, y, _ = messy(3000)
    random = np.random.default_rng(0)
    X["postcode"] = random.integers(0, 300, len(X)).astype(str)
    weights = random.lognormal(0, 1, len(X)) if weighted else None
    assert "postcode" not in str(premises(dtcore.Rules().fit(X, y, sample_weight=weights)))
    assert len(dtcore.Rules().fit(X, random.permutation(y), sample_weight=weights)) <= 2
