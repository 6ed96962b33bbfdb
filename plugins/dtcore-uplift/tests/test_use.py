"""With the catalogue, with bad input, from the command line, and where the plugin is not installed."""

import doctest
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dtcore
from dtcore.recipes import list_components
from dtcore_uplift import UPLIFT

README = Path(__file__).parents[1] / "README.md"
BUILT_INS = [one for one in list_components() if one.package == "dtcore"]
USUAL = {
    "squared_error",
    "threshold",
    "multiway",
    "subset",
    "one_vs_rest",
    "fractional",
    "most_common",
    "own_branch",
    "best_branch",
    "surrogate",
    "min_leaf",
    "min_branch",
    "significance",
    "max_leaves",
    "cost_complexity",
    "reduced_error",
    "mean",
    "shrinkage",
    "smoothed",
    "tuned",
    "fair_columns",
}

YOUNG_AND_OLD = {"age": [25, 55], "region": ["a", "b"], "income": [0.5, 0.5]}


class Watching:
    has_grown = False

    @dtcore.hookimpl(tryfirst=True)
    def dtcore_stop(self):
        self.has_grown = True


@pytest.mark.parametrize("part", BUILT_INS, ids=lambda part: part.name)
def test_each_built_in_works_or_is_refused_before_any_work(customers, part):
    table, watcher = customers(1500, missing=0.1), Watching()
    own = {"pruning": [part.name, "honest"]}.get(part.slot, part.name)
    recipe = UPLIFT.add(own) if part.slot in ("stopping", "extras") else UPLIFT.replace(**{part.slot: own})
    try:
        tree = recipe.add(watcher).fit(table, "spend", extra=["offer"], max_depth=3)
    except (dtcore.RecipeError, dtcore.DataError):
        assert (watcher.has_grown, part.name in USUAL) == (False, False)
        return
    assert part.name in USUAL or part.slot not in ("criterion", "leaf")
    young, old = tree.predict(YOUNG_AND_OLD)
    assert young > old + 3


def test_a_forest_averages_the_effects(customers):
    forest = dtcore.Forest(UPLIFT.replace(pruning=["honest"]), n_trees=10)
    young, old = forest.fit(customers(3000), "spend", extra=["offer"]).predict(YOUNG_AND_OLD)
    assert (young > 4, old < 0) == (True, True)


def test_validation_rows_bring_their_own_arms(customers):
    recipe, fresh = UPLIFT.replace(pruning=["reduced_error"]), customers(2000, seed=1)
    tree = recipe.fit(customers(2000), "spend", extra=["offer"], validation=(fresh, "spend"))
    assert 4 <= tree.n_leaves < 15
    fresh["offer"][0] = 7
    with pytest.raises(dtcore.DataError, match="No training row has the arm 7"):
        recipe.fit(customers(2000), "spend", extra=["offer"], validation=(fresh, "spend"))


def test_the_arms_may_have_any_names(customers):
    table = customers(600)
    plain, offer = UPLIFT.fit(table, "spend", extra=["offer"]), table.pop("offer")
    for arms in ([False, True], ["Control", "A mail"], ["no", "yes"]):
        assert UPLIFT.fit(table, "spend", extra={"group": np.array(arms)[offer]}) == plain
    extra = {"group": np.array(["B", "A"])[offer], "other": offer}
    assert UPLIFT.add("treatment('group', control='B')").fit(table, "spend", extra=extra) == plain


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        (None, "Give the column that holds each row's arm"),
        ([1] * 12, "from 2 to 10 arms, and 'arm' has 1"),
        (range(12), "from 2 to 10 arms, and 'arm' has 12"),
        ([0, 1, None] * 4, "has missing values"),
        (["A", "B"] * 6, "Say which of 'A', 'B' in 'arm' is the control"),
        ([1, 2] * 6, "is the control"),
        ([0] * 11 + [1], "The arm 1 has too few rows"),
    ],
)
def test_bad_arms_are_refused_with_their_cause(arms, message):
    with pytest.raises(dtcore.DataError, match=message):
        UPLIFT.fit({"x": range(12)}, range(12), extra=arms and {"arm": list(arms)})


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (dtcore.CART_REGRESSION.replace(criterion="effect_variance"), "effect_variance needs a treatment"),
        (dtcore.CART_REGRESSION.replace(categorical_split="by_effect"), "by_effect needs a treatment"),
        (dtcore.CART_REGRESSION.add("min_arm"), "min_arm needs a treatment"),
        (UPLIFT.add("reduced_error"), "honest must be the last pruner"),
        (UPLIFT.replace(criterion="divergence"), "takes outcomes of 0 and 1"),
    ],
)
def test_bad_recipes_are_refused_with_their_cause(customers, recipe, message):
    with pytest.raises(dtcore.DtcoreError, match=message):
        recipe.fit(customers(100), "spend", extra=["offer"])


def run(*words, **variables):
    done = subprocess.run(
        [sys.executable, *words], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readme_runs_and_its_tree_needs_no_plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testfile(str(README), False, optionflags=doctest.ELLIPSIS, encoding="utf-8")
    assert (results.failed, results.attempted > 5) == (0, True)
    commands = [line for line in README.read_text("utf-8").splitlines() if line.startswith("dtcore ")]
    assert "effect = " in "".join(run("-m", *shlex.split(command)) for command in commands)

    code = """if True:
        import sys, dtcore
        tree, row = dtcore.load("tree.json"), {"age": 30, "income": 50}
        exported = {}
        exec(tree.to_python(), exported)
        for text in (str(tree), str(tree.explain(row)), str(tree.rules()), tree.to_dot(), tree.to_html()):
            assert "effect" in text
        assert tree.to_sql().startswith(("SELECT", "WITH"))
        assert "dtcore_uplift" not in sys.modules
        print(exported["predict"](row))"""
    [effect] = dtcore.load("tree.json").predict([{"age": 30, "income": 50}])
    assert float(run("-c", code, DTCORE_NO_PLUGINS="1")) == effect
