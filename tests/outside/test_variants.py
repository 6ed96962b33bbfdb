"""Two published variants, written as outside plugins, against naive references and through the public surface."""

import io
import itertools
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dtcore
from dtcore.cli import main
from dtcore.plugin import DataError
from tests.outside.guide import GUIDE, ResidualSigns, log_p_value
from tests.outside.quantile import QUANTILE, Pinball

HERE = Path(__file__).parent
COLUMNS = ["age", "dose", "city"]
each_variant = pytest.mark.parametrize("recipe", [GUIDE, QUANTILE], ids=["guide", "quantile"])


def messy(seed, n=120):
    random = np.random.default_rng(seed)
    age, dose, city = random.integers(20, 45, n), random.integers(0, 6, n), random.choice(list("abcd"), n)
    y = 3 * (age > 32) + 2 * (city == "b") + random.normal(0, 1 + dose / 3)
    table = pd.DataFrame({"age": age, "dose": dose, "city": city}).mask(random.random((n, 3)) < 0.1)
    return table.assign(w=random.integers(1, 4, n), y=y)


def fit(recipe, table, **options):
    return recipe.fit(table, "y", sample_weight="w", **options)


def quantile(y, level):
    return np.quantile(y, level, method="inverted_cdf")


def pinball(y, q, level):
    return np.maximum(level * (y - q), (level - 1) * (y - q)).sum()


def halves(values):
    """Every way to part a column's rows in two, with its gaps on either side."""
    gaps, seen = values.isna().to_numpy(), sorted(values.dropna().unique())
    if values.name == "city":
        sides = [side for n in range(1, len(seen) + 1) for side in itertools.combinations(seen, n)]
    else:
        sides = [seen[:n] for n in range(1, len(seen) + 1)]
    masks = [values.isin(side).to_numpy() for side in sides]
    return [mask for known in masks for mask in (known, known | gaps) if not mask.all()]


def naive_p_value(values, y):
    if values.name != "city":
        quartiles = quantile(values.dropna(), [0.25, 0.5, 0.75])
        values = values.map(lambda value: (value > quartiles).sum(), na_action="ignore")
    table = stats.contingency.crosstab(y > y.mean(), pd.factorize(values)[0]).count
    return stats.chi2_contingency(table, correction=False).pvalue


def naive_predictions(table, columns_of, cost, leaf, depth=2):
    """Grow by trying everything. A row of weight 3 must stand three times in the table."""
    y = table["y"].to_numpy()
    masks = [mask for name in columns_of(table) for mask in halves(table[name])] if depth else []
    if not masks:
        return np.tile(leaf(y), (len(y), 1))
    best = min(masks, key=lambda mask: cost(y[mask]) + cost(y[~mask]))
    predictions = np.empty((len(y), len(leaf(y))))
    for side in (best, ~best):
        predictions[side] = naive_predictions(table[side], columns_of, cost, leaf, depth - 1)
    return predictions


@pytest.mark.parametrize("seed", range(3))
def test_guide_equals_the_naive_tree(seed):
    def chosen(rows):
        return [min(COLUMNS, key=lambda name: naive_p_value(rows[name], rows["y"].to_numpy()))]

    table = messy(seed)
    rows = table.loc[table.index.repeat(table["w"])]
    expected = naive_predictions(rows, chosen, lambda y: y.var() * len(y), lambda y: [y.mean()])
    tree = fit(GUIDE.replace(pruning=[]), table, max_depth=2)
    np.testing.assert_allclose(tree.predict_outputs(rows), expected)


@pytest.mark.parametrize(("seed", "level"), [(0, 0.25), (1, 0.5), (2, 0.75)])
def test_quantile_tree_equals_the_naive_tree(seed, level):
    table = messy(seed)
    rows = table.loc[table.index.repeat(table["w"])]
    expected = naive_predictions(
        rows,
        lambda rows: COLUMNS,
        lambda y: pinball(y, quantile(y, level), level),
        lambda y: quantile(y, [level, 0.125, 0.875]),
    )
    tree = fit(QUANTILE.replace(criterion=Pinball(level, 0.75), stopping=[], pruning=[]), table, max_depth=2)
    np.testing.assert_allclose(tree.predict_outputs(rows), expected)


def test_guide_does_not_favour_a_column_for_its_many_values():
    def wins(recipe):
        random = np.random.default_rng(0)
        tables = [{"many": random.random(60), "two": random.integers(0, 2, 60)} for _ in range(40)]
        stump = recipe.replace(pruning=[]).add("max_depth(1)")
        return sum(stump.fit(table, random.normal(size=60)).columns_used[0] for table in tables)

    assert 12 <= wins(GUIDE) <= 28 < wins(dtcore.CART_REGRESSION)


def test_tiny_p_values_do_not_tie():
    assert log_p_value(np.eye(2) * 5000) == pytest.approx(np.log(2) + stats.norm.logsf(100))


def test_guide_refuses_several_targets():
    with pytest.raises(DataError, match="one target"):
        GUIDE.fit(messy(0), ["y", "w"])


@pytest.mark.parametrize("cost", ["errors", "impurity"])
def test_pruning_goes_by_the_pinball_loss(cost):
    table = messy(0)
    recipe = QUANTILE.replace(criterion=Pinball(0.75), pruning=[f"cost_complexity(0.01, cost='{cost}')"])
    tree = fit(recipe, table, max_depth=2)
    rows, path = table.loc[table.index.repeat(table["w"])], tree.notes["pruning_path"]
    assert tree.n_leaves > 1
    assert path.costs[path.chosen] == pytest.approx(pinball(rows["y"], tree.predict(rows), 0.75) / len(rows))


@each_variant
@pytest.mark.parametrize("pruner", ["reduced_error", "tuned(folds=2)", "max_leaves(2)"])
def test_other_pruners_keep_the_main_effect(recipe, pruner):
    assert fit(recipe.replace(pruning=[pruner]), messy(1), max_depth=2).root.test.column.name == "age"


@each_variant
def test_a_forest_averages_every_output(recipe):
    table = messy(0)
    forest = fit(dtcore.Forest(recipe.replace(pruning=[]).add("max_depth(2)"), n_trees=3), table)
    mean = np.mean([tree.predict_outputs(table) for tree in forest.trees], axis=0)
    np.testing.assert_allclose(forest.predict_outputs(table), mean)


@each_variant
def test_it_is_shown_saved_and_exported(recipe, tmp_path):
    table = messy(1)
    tree = fit(recipe.replace(pruning=[]), table, max_depth=2)
    row = table.dropna().iloc[0].to_dict()
    for text in (tree, tree.explain(row), tree.rules(), tree.to_dot(), tree.to_html()):
        assert "age" in str(text)
    tree.save(tmp_path / "tree.json")
    assert dtcore.load(tmp_path / "tree.json") == tree
    module = {}
    exec(tree.to_python(), module)
    assert list(module["predict_outputs"](row).values()) == tree.predict_outputs(row)[0].tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("data", database)
        np.testing.assert_allclose(
            [line[-1] for line in database.execute(tree.to_sql())], tree.predict(table)
        )


def test_the_command_writes_further_outputs(tmp_path, capsys):
    table = messy(1)
    table.to_csv(tmp_path / "rows.csv", index=False)
    command = ["predict", str(tmp_path / "tree.json"), str(tmp_path / "rows.csv"), "--outputs"]
    tree = fit(QUANTILE.replace(pruning=[]), table, max_depth=2)
    tree.save(command[1])
    assert main(command) == 0
    written = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(written)[1:] == list(tree.outputs[1:])
    np.testing.assert_allclose(written, tree.predict_outputs(table))
    fit(GUIDE.replace(pruning=[]), table, max_depth=2).save(command[1])
    assert main(command) != 0
    assert "--outputs needs leaves that hold more" in capsys.readouterr().err


def test_a_target_of_its_own_does_not_pass_over_further_columns_of_y():
    table = messy(0)
    with pytest.raises(dtcore.RecipeError, match="takes one target, and y has 2 columns"):
        QUANTILE.fit(table[COLUMNS], table[["y", "w"]])


def test_both_work_by_name_on_the_command_line(tmp_path):
    table = messy(0)
    table.to_csv(tmp_path / "table.csv", index=False)
    command = [
        sys.executable,
        "-m",
        "dtcore",
        "fit",
        tmp_path / "table.csv",
        "--weight",
        "w",
        "--max-depth",
        "2",
    ]
    command += ["--plugin", HERE / "guide.py", "--plugin", HERE / "quantile.py", "--pruning", "none"]
    command += ["--recipe", "guide", "--criterion", "pinball(0.75)"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert str(fit(GUIDE.replace(criterion=Pinball(0.75), pruning=[]), table, max_depth=2)) in printed


@pytest.mark.parametrize("component", [ResidualSigns(), Pinball(0.75)], ids=str)
def test_the_laws_hold(component):
    dtcore.testing.check_component(component, max_examples=3)


def test_an_additive_criterion_that_reads_rows_is_pruned_by_its_loss():
    table = messy(0)[[*COLUMNS, "y"]]
    by_errors, by_impurity = (
        QUANTILE.replace(pruning=[f"cost_complexity(alpha=0.01, cost={cost!r})"]).fit(table, "y")
        for cost in ("errors", "impurity")
    )
    assert by_impurity.n_leaves > 1 and str(by_impurity) == str(by_errors)


def test_importance_goes_by_what_is_predicted():
    random = np.random.default_rng(0)
    spread, shift = random.integers(0, 2, (2, 2000))
    y = 0.5 * shift + random.normal(0, 1 + 3 * spread)
    recipe = QUANTILE.replace(criterion=Pinball(0.9), pruning=[])
    assert recipe.fit({"spread": spread, "shift": shift}, y).importances["spread"] > 0.9


def test_a_comparison_needs_a_metric_that_suits_it():
    data = messy(0)[[*COLUMNS, "y"]], "y"
    with pytest.raises(DataError, match="quantile predicts 'quantile' and not the target"):
        dtcore.compare([GUIDE, QUANTILE], data, folds=2)
    assert not dtcore.compare([QUANTILE.replace(pruning=[])], data, folds=2, metrics="mae", n_jobs=1).failures
