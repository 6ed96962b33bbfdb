"""Trees that the builder grew on real tables, through every way of shipping them."""

import numpy as np
import pytest

import dtcore
from tests.export.databases import connect

RECIPES = {
    "id3": lambda: dtcore.ID3,
    "c45": lambda: dtcore.C45,
    "laplace": lambda: dtcore.C45.replace(leaf="laplace"),
    "cart": lambda: dtcore.CART,
    "own_branch": lambda: dtcore.CART.replace(
        missing="own_branch", categorical_split="one_vs_rest", pruning=[]
    ),
    "multiway_surrogates": lambda: dtcore.C45.replace(missing="surrogate"),
}


def holed_rows(table, n_rows=150):
    random = np.random.default_rng(0)
    rows = table.take(random.integers(len(table), size=n_rows)).to_rows()
    return [
        {
            name: None if random.random() < 0.15 else value
            for name, value in zip(table.names, row, strict=True)
        }
        for row in rows
    ]


def assert_all_agree(recipe, table, folder, **options):
    tree = recipe.fit(table, table.names[-1], **options)
    rows, module = holed_rows(table), {}
    wanted = tree.predict(rows).tolist()
    wanted = pytest.approx(wanted, rel=1e-12) if tree.is_regression else wanted
    tree.save(folder / "tree.json")
    assert dtcore.load(folder / "tree.json") == tree
    exec(tree.to_python(), module)
    assert list(map(module["predict"], rows)) == wanted
    assert [found.prediction for found in tree.explain_each(rows)] == wanted
    rules = tree.rules()
    assert [sum(weight for _, weight in rules.matching(row)) for row in rows[:10]] == pytest.approx([1] * 10)
    for dialect in ("sqlite", "duckdb"):
        with connect(dialect) as database:
            assert database.predict(tree, rows) == wanted


@pytest.mark.parametrize("recipe", RECIPES)
def test_lenses(recipe, tmp_path):
    assert_all_agree(RECIPES[recipe](), dtcore.read_table("lenses"), tmp_path)


@pytest.mark.compiled
@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("name", ["colic", "soybean"])
def test_public_tables(recipe, name, reference, tmp_path):
    assert_all_agree(
        RECIPES[recipe](), dtcore.read_table(reference / f"data/classification/{name}.arff"), tmp_path
    )


@pytest.mark.compiled
@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_regression(missing, reference, tmp_path):
    table = dtcore.read_table(reference / "data/classification/autos.arff")
    table = table.select([name for name in table.names if name != "price"], "price")
    assert_all_agree(dtcore.CART_REGRESSION.replace(missing=missing), table, tmp_path)


@pytest.mark.compiled
def test_costs(reference, tmp_path):
    table = dtcore.read_table(reference / "data/classification/credit-g.arff")
    assert_all_agree(dtcore.C45, table, tmp_path, costs=[[0, 1], [5, 0]])
