"""With the catalogue, with bad input, from the command line, and where the plugin is not installed."""

import doctest
import os
import shlex
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import dtcore
from dtcore.recipes import list_components
from dtcore_survival import SURVIVAL, curves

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
    "tuned",
    "fair_columns",
}


class Watching:
    has_grown = False

    @dtcore.hookimpl(tryfirst=True)
    def dtcore_stop(self):
        self.has_grown = True


@pytest.mark.parametrize("part", BUILT_INS, ids=lambda part: part.name)
def test_each_built_in_works_or_is_refused_before_any_work(patients, part):
    table, watcher = patients(400, missing=0.1), Watching()
    is_listed = part.slot in ("stopping", "pruning", "extras")
    recipe = SURVIVAL.add(part.name) if is_listed else SURVIVAL.replace(**{part.slot: part.name})
    try:
        tree = recipe.add(watcher).fit(table, "days", extra=["event"], max_depth=3)
    except (dtcore.RecipeError, dtcore.DataError):
        assert (watcher.has_grown, part.name in USUAL) == (False, False)
        return
    assert part.name in USUAL or part.slot not in ("criterion", "leaf")
    low, high = curves(tree, {"age": [45, 75], "site": ["a", "b"], "noise": [0.5, 0.5]}).survival
    assert (np.diff([low, high]) <= 1e-12).all()
    assert low.mean() > high.mean() + 0.1


def test_a_forest_averages_the_curves(patients):
    table = patients(300)
    forest = dtcore.Forest(SURVIVAL.replace(pruning=[]), n_trees=5).fit(table, "days", extra=["event"])
    each = [curves(tree, table).survival for tree in forest.trees]
    np.testing.assert_allclose(curves(forest, table).survival, np.mean(each, axis=0))


def test_validation_rows_bring_their_own_events(patients):
    fresh = patients(1000, seed=1)
    fresh["days"][0], fresh["event"][0] = 0, True  # before any training event
    recipe = SURVIVAL.replace(pruning=["reduced_error"])
    tree = recipe.fit(patients(1000), "days", extra=["event"], validation=(fresh, "days"))
    assert 4 <= tree.n_leaves < 15


def test_the_event_may_have_any_name_and_value(patients):
    table = patients(200)
    plain, status = (
        SURVIVAL.fit(table, "days", extra=["event"]),
        np.where(table.pop("event"), "dead", "alive"),
    )
    recipe = SURVIVAL.add("time_to_event('status', event='dead')")
    assert recipe.fit(table, "days", extra={"status": status, "other": status}) == plain
    for values in ([0.0, 1.0], ["FALSE", "TRUE"], ["no", "Yes "]):
        assert SURVIVAL.fit(table, "days", extra={"died": np.take(values, status == "dead")}) == plain


@pytest.mark.parametrize(
    ("y", "extra", "message"),
    [
        ([1, 2, 3], None, "Give the column that says"),
        ([1, -2, 3], {"event": [1, 0, 1]}, "cannot be negative"),
        ([1, 2, 3], {"event": [1, 2, 1]}, "must hold 1 for an event and 0 for none, but has 1, 2"),
        ([1, 2, 3], {"event": ["dead", "alive", "dead"]}, "Name the event's value"),
        ([1, 2, 3], {"event": [1, None, 0]}, "has missing values"),
        ([1, 2, 3], {"event": [0, 0, 0]}, "No row has the event 1"),
    ],
)
def test_bad_data_is_refused_with_its_cause(y, extra, message):
    with pytest.raises(dtcore.DataError, match=message):
        SURVIVAL.fit({"x": [1, 2, 3]}, y, extra=extra)


def test_bad_recipes_are_refused_with_their_cause():
    with pytest.raises(dtcore.RecipeError, match="takes one target"):
        SURVIVAL.fit({"x": [1, 2, 3]}, [[1, 1], [2, 0], [3, 1]])
    with pytest.raises(dtcore.RecipeError, match="log_rank needs censored times"):
        dtcore.CART_REGRESSION.replace(criterion="log_rank").fit([[1], [2]], [1, 2])
    for times in ("0", "[]", "[-1]", "2.5", "['a']", "True"):
        with pytest.raises(dtcore.RecipeError, match="times must be"):
            dtcore.component(f"time_to_event(times={times})")
    with pytest.raises(dtcore.DataError, match="no survival curves"):
        curves(dtcore.CART_REGRESSION.fit([[1], [2]], [1, 2]), [[1]])


def test_memory_is_linear_when_every_row_has_its_own_time():
    def peak(n):
        random = np.random.default_rng(0)
        X, time = random.random((n, 2)), random.random(n)
        tracemalloc.start()
        SURVIVAL.replace(pruning=[]).fit(X, time, extra={"event": np.ones(n)}, n_jobs=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    _, small, large = map(peak, (100, 2000, 8000))
    assert large < 5 * small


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
    assert "mean_time = " in "".join(run("-m", *shlex.split(command)) for command in commands)

    code = """if True:
        import sys, dtcore
        tree, row = dtcore.load("tree.json"), {"age": 70, "site": "b"}
        exported = {}
        exec(tree.to_python(), exported)
        for text in (str(tree), str(tree.explain(row)), str(tree.rules()), tree.to_dot(), tree.to_html()):
            assert "mean_time" in text
        assert tree.to_sql().startswith(("SELECT", "WITH"))
        assert exported["predict"](row) == tree.predict([row])[0]
        assert "dtcore_survival" not in sys.modules
        print(tree.predict_outputs([row])[0, 3:].tolist())"""
    [survival] = curves(dtcore.load("tree.json"), [{"age": 70, "site": "b"}]).survival
    assert run("-c", code, DTCORE_NO_PLUGINS="1").strip() == str(survival.tolist())
