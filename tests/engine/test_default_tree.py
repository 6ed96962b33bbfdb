"""What someone who chooses no recipe can rely on."""

import numpy as np
import pandas as pd
import pytest

import dtcore
from dtcore.tree import Categories, Cut, Known


def loans(n_rows=3000, seed=0):
    """One segment in ten goes bad at 30%, and the rest at 1%. No leaf's label can be "bad"."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"debt": random.random(n_rows).round(3), "age": random.integers(18, 80, n_rows)})
    X["region"] = random.choice(list("nesw"), n_rows)
    rate = np.where(X["debt"] > 0.9, 0.3, 0.01)
    return X, np.where(random.random(n_rows) < rate, "bad", "good"), rate


def prices(n_rows=600, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"area": random.uniform(30, 200, n_rows).round(), "town": random.choice(list("abc"), n_rows)}
    )
    return X, X["area"].to_numpy() * 2 + (X["town"] == "a").to_numpy() * 100 + random.normal(0, 30, n_rows)


def r_squared(tree, X, y):
    return 1 - np.mean((tree.predict(X) - y) ** 2) / np.var(y)


@pytest.mark.parametrize(
    ("y", "name"),
    [
        (["a", "b"] * 20, "auto"),
        ([True, False] * 20, "auto"),
        ([0.0, 1.0] * 20, "auto"),
        (pd.Categorical(list(range(20)) * 2), "auto"),
        ([0.5, 1.0] * 20, "auto_regression"),
        (list(range(20)) * 2, "auto_regression"),
        (np.arange(80.0).reshape(40, 2), "auto_regression"),
    ],
)
def test_the_target_chooses_the_recipe(y, name):
    assert dtcore.fit({"x": [0, 1] * 20}, y).recipe["name"] == name


def test_fit_takes_the_options_of_a_recipe():
    X, y, _ = loans()
    options = {"only": ["debt", "age"], "max_depth": 1, "class_weight": "balanced", "seed": 3}
    assert dtcore.fit(X, y, **options) == dtcore.AUTO.fit(X, y, **options)
    assert dtcore.fit(X, y == "bad", task="regression").is_regression
    with pytest.raises(TypeError, match="max_deep"):
        dtcore.fit(X, y, max_deep=2)


def test_a_test_that_changes_a_rate_and_no_label_is_kept():
    X, y, _ = loans()
    tree = dtcore.fit(X, y)
    fresh, _, rate = loans(seed=1)
    assert (tree.root.test.column.name, set(tree.predict(fresh))) == ("debt", {"good"})
    assert np.abs(tree.predict_proba(fresh)[:, 0] - rate).mean() < 0.01


def test_a_small_sure_segment_is_kept_beside_a_large_effect():
    X, _, _ = loans(40_000)
    rate = np.where(X["age"] < 49, 0.97, np.where(X["debt"] > 0.98, 0.3, 0.01))
    tree = dtcore.fit(X, np.random.default_rng(5).random(len(X)) < rate)
    rows = {"debt": [0.5, 0.995], "age": [60, 60], "region": ["n", "n"]}
    assert tree.predict_proba(rows)[:, 1] == pytest.approx([0.01, 0.3], rel=0.3)


def test_noise_gives_little_more_than_the_base_rate():
    for seed in range(5):
        X, _, _ = loans(1000, seed)
        tree = dtcore.fit(X, np.random.default_rng(seed + 9).random(1000) < 0.2)
        assert tree.n_leaves <= 4
        assert tree.predict_proba(X)[:, 1].std() < 0.03


@pytest.mark.parametrize("count", [1, 10**12])
def test_no_probability_is_0_or_1(count):
    x = np.arange(512)
    tree = dtcore.fit({"x": x}, x // 64, sample_weight=np.full(512, count), weights_are="counts")
    assert tree.n_leaves == 8
    assert 0 < tree.values.min() < tree.values.max() < 1


def test_tests_are_two_way_and_each_row_reaches_one_leaf():
    X, y, _ = loans()
    X["shop"] = np.random.default_rng(2).integers(0, 30, len(X)).astype(str)
    y[X["shop"].isin(["3", "7"]) & (X["age"] < 40)] = "bad"
    holed = X.mask(np.random.default_rng(3).random(X.shape) < 0.1)
    tree = dtcore.fit(holed, y)
    fresh = pd.concat([holed, X.assign(shop=X["shop"].sample(frac=1, random_state=0).to_numpy())])
    fresh.iloc[::7, 3] = "new"
    rows, nodes, _ = tree.route(tree.encode(fresh))
    assert (len(rows), tree.structure.is_leaf[nodes].all()) == (len(fresh), True)
    tests = [node.test for node in tree.nodes() if node.test]
    assert all(isinstance(test, Cut | Categories | Known) and test.n_branches == 2 for test in tests)


def test_a_category_that_a_node_never_saw_takes_its_heavier_branch():
    X = {"size": [0] * 60 + [1] * 60, "colour": ["red"] * 40 + ["blue"] * 20 + ["green", "red", "blue"] * 20}
    tree = dtcore.fit(X, [0] * 40 + [1] * 20 + [2] * 60)
    green, red = tree.apply({"size": [0, 0], "colour": ["green", "red"]})
    assert (green, tree.node(green).is_leaf) == (red, True)


def test_a_gap_that_says_something_is_used():
    X, _, _ = loans()
    random = np.random.default_rng(4)
    is_blank = random.random(len(X)) < 0.1
    tree = dtcore.fit(
        X.assign(age=X["age"].mask(is_blank)), random.random(len(X)) < np.where(is_blank, 0.4, 0.02)
    )
    rows = {"debt": [0.5, 0.5], "age": [None, 40], "region": ["n", "n"]}
    assert tree.predict_proba(rows)[:, 1] == pytest.approx([0.4, 0.02], rel=0.3)


@pytest.mark.parametrize("n_codes", [100, 1500])
def test_a_postcode_that_says_nothing_costs_nothing(n_codes):
    def coded(X, seed):
        return X.assign(postcode=np.random.default_rng(seed).integers(0, n_codes, len(X)).astype(str))

    X, y, _ = loans()
    assert dtcore.fit(coded(X, 7), y, categorical=["postcode"]).importances["postcode"] == 0
    (X, y), (fresh, truth) = prices(3000), prices(seed=1)
    with_codes = dtcore.fit(coded(X, 7), y, categorical=["postcode"])
    assert r_squared(with_codes, coded(fresh, 8), truth) > r_squared(dtcore.fit(X, y), fresh, truth) - 0.005


def test_a_postcode_that_says_much_is_used():
    random = np.random.default_rng(0)
    code = random.integers(0, 1000, 20_000)
    X = {"postcode": code.astype(str), "age": random.integers(18, 80, 20_000)}
    tree = dtcore.fit(X, random.random(20_000) < np.where(code % 4, 0.05, 0.6))
    rates = tree.predict_proba({"postcode": np.arange(1000).astype(str), "age": np.full(1000, 40)})[:, 1]
    assert (rates[::4].mean(), rates[1::4].mean()) == pytest.approx((0.6, 0.05), abs=0.03)


@pytest.mark.parametrize("wild", [1e9, -99999, 9999])
def test_one_wild_target_changes_next_to_nothing(wild):
    (X, y), fresh = prices(), prices(seed=1)
    with pytest.warns(UserWarning, match="far from all its other values"):
        tree = dtcore.fit(X, np.where(np.arange(len(y)) == 5, wild, y))
    assert r_squared(tree, *fresh) > r_squared(dtcore.fit(X, y), *fresh) - 0.02


@pytest.mark.parametrize("name", ["weather", "lenses"])
def test_a_textbook_table_gives_a_tree(name):
    table = dtcore.read_table(name)
    assert dtcore.fit(table, table.names[-1]).n_leaves >= 3


def test_every_textbook_file_gives_a_tree(reference):
    tables = [dtcore.read_table(path) for path in sorted((reference / "data" / "textbook").iterdir())]
    assert len(tables) >= 10
    assert min(dtcore.fit(table, table.names[-1]).n_leaves for table in tables) >= 2


def test_the_unit_of_a_numeric_target_changes_no_test():
    X, y = prices()
    tree, scaled = dtcore.fit(X, y), dtcore.fit(X, y * 2.0**-60)
    assert np.array_equal(tree.apply(X), scaled.apply(X))
    assert scaled.predict(X) * 2.0**60 == pytest.approx(tree.predict(X))
