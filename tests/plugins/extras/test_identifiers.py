"""A column that cannot predict a new row changes nothing."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_score

import dtcore
from dtcore.sklearn import TreeClassifier, TreeRegressor
from tests.peers import quantities

RECIPES = [dtcore.ID3, dtcore.C45, dtcore.CART, dtcore.CART_REGRESSION]
N_ROWS = 300


def passengers():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"sex": random.choice(["f", "m"], N_ROWS), "fare": random.gamma(2, 20, N_ROWS).round(2)})
    return X, (random.random(N_ROWS) < np.where(X["sex"] == "f", 0.8, X["fare"] / 200)).astype(int)


NUMBERS = np.random.default_rng(1).permutation(N_ROWS)
IDENTIFIERS = {
    "name": [f"Person {number}" for number in NUMBERS],
    "ticket": [f"T{number % 240}" for number in NUMBERS],
    "amount": [f"{number * 1.37:.2f} EUR" for number in NUMBERS],
    "remark": [f"said {number}" if number % 3 else None for number in NUMBERS],
    "declared": pd.Categorical(NUMBERS),
    "PassengerId": NUMBERS * 3,
    "customer_id": np.where(NUMBERS == 7, np.nan, NUMBERS),
    "row.names": NUMBERS,
    "编号": NUMBERS,
}


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
@pytest.mark.parametrize("name", IDENTIFIERS)
def test_the_tree_is_that_without_the_column(recipe, name):
    X, y = passengers()
    tree = recipe.fit(X.assign(**{name: IDENTIFIERS[name]}), y)
    assert tree == recipe.fit(X, y)
    assert tree.n_leaves > 1
    assert list(tree.left_out) == list(tree.notes["left_out"]) == [name]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
def test_values_in_twos_and_threes_are_kept_only_if_they_say_something(recipe):
    X, y = passengers()
    shared = X.assign(ticket=[f"T{number % 130}" for number in NUMBERS])
    assert recipe.fit(shared, y) == recipe.fit(X, y)
    assert recipe.fit(shared, np.where(NUMBERS % 7, NUMBERS % 130 % 2, y)).left_out == {}


@pytest.mark.parametrize(
    "weights",
    [
        {"sample_weight": NUMBERS % 4 + 1},
        {"sample_weight": NUMBERS + 0.5},
        {"sample_weight": NUMBERS + 900, "weights_are": "relative"},
    ],
    ids=["counts", "fractions", "survey"],
)
def test_with_weights_too(weights):
    X, y = passengers()
    assert dtcore.CART.fit(X.assign(name=IDENTIFIERS["name"]), y, **weights) == dtcore.CART.fit(
        X, y, **weights
    )


@pytest.mark.parametrize("copies", [2, 10, NUMBERS % 3 + 1], ids=["twice", "ten times", "resampled"])
def test_in_a_table_whose_rows_were_copied(copies):
    X, y = passengers()
    rows = np.arange(N_ROWS).repeat(copies)
    assert list(dtcore.ID3.fit(X.assign(name=IDENTIFIERS["name"]).iloc[rows], y[rows]).left_out) == ["name"]


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ({"name": IDENTIFIERS["name"]}, {"categorical": ["name"]}),
        ({"paid": NUMBERS, "valid": NUMBERS, "GRID": NUMBERS}, {}),
        ({"store_id": NUMBERS % 20}, {}),
        ({"town": [f"town {number % 60}" for number in NUMBERS]}, {}),
        ({"town": IDENTIFIERS["name"]}, {"sample_weight": NUMBERS + 20, "weights_are": "counts"}),
    ],
    ids=["named", "amounts", "repeated ids", "many values", "a table of counts"],
)
def test_what_is_kept(column, options):
    X, y = passengers()
    assert dtcore.ID3.fit(X.assign(**column), y, max_depth=1, **options).left_out == {}


def test_j48_and_a_variant_without_the_component_keep_it():
    X, y = passengers()
    for recipe in (dtcore.J48, dtcore.ID3.replace(extras=[])):
        assert "name" in recipe.fit(X.assign(name=IDENTIFIERS["name"]), y).importances


def test_small_tables():
    days = dtcore.read_table("weather").to_dict() | {"day": [f"D{day}" for day in range(14)]}
    assert dtcore.ID3.fit(days, "play").root.test.column.name == "outlook"
    assert dtcore.ID3.fit({"fruit": list("abcde")}, [0, 1, 0, 1, 1]).n_leaves == 5


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.name)
def test_with_no_other_column_the_tree_is_a_leaf(recipe, tmp_path):
    X = {"name": IDENTIFIERS["name"]}
    recipe.fit(X, passengers()[1]).save(tmp_path / "tree.json")
    tree = dtcore.load(tmp_path / "tree.json")
    assert (tree.n_nodes, len(tree.predict(X)), list(tree.left_out)) == (1, N_ROWS, ["name"])
    assert "Person" not in (tmp_path / "tree.json").read_text("utf-8")


def test_rows_to_predict_may_have_the_column_or_lack_it():
    X, y = passengers()
    whole = X.assign(name=IDENTIFIERS["name"])[["sex", "name", "fare"]]
    tree = dtcore.C45.fit(whole, y)
    for rows in (whole, whole.to_numpy(), X.to_numpy()):
        assert tree.predict(rows).tolist() == tree.predict(X).tolist()


def test_an_estimator_still_counts_it_among_its_features():
    X, y = passengers()
    whole = X.assign(name=IDENTIFIERS["name"])[["name", "sex", "fare"]]
    for rows in (whole, whole.to_numpy()):
        model = TreeClassifier("cart").fit(rows, y)
        assert (model.n_features_in_, model.feature_importances_[0]) == (3, 0)
        assert cross_val_score(model, rows, y, cv=2).tolist() == cross_val_score(model, X, y, cv=2).tolist()


CLASS_SETS = (
    "autos",
    "breast-cancer",
    "colic",
    "credit-a",
    "glass",
    "heart-c",
    "hepatitis",
    "iris",
    "vote",
    "zoo",
)
PUBLIC = [
    *((recipe, f"classification/{name}.arff") for recipe in RECIPES[:3] for name in CLASS_SETS),
    *((dtcore.CART_REGRESSION, file) for file in quantities.FILES),
]


@pytest.mark.compiled
@pytest.mark.parametrize(("recipe", "file"), PUBLIC, ids=lambda one: getattr(one, "name", one))
def test_the_cross_validated_score_on_a_public_set_is_unchanged(reference, recipe, file):
    X = pd.DataFrame(dtcore.read_table(reference / "data" / file).to_dict())
    X = X.sample(min(len(X), 600), random_state=0)
    y, number = X.pop(X.columns[-1]), np.arange(len(X))
    model = (TreeRegressor if recipe.is_regression else TreeClassifier)(recipe)
    added = {
        "id": [f"P{one}" for one in number],
        "a tenth repeat": [f"T{one % (len(X) * 9 // 10)}" for one in number],
        "free text": ["no comment" if one % 8 == 0 else f"rang back after {one} minutes" for one in number],
    }
    plain = cross_val_score(model, X, y, cv=KFold(3)).mean()
    for values in added.values():
        assert cross_val_score(model, X.assign(extra=values), y, cv=KFold(3)).mean() == pytest.approx(
            plain, abs=1e-9
        )
