"""The figures of `dtcore fit`, and `dtcore report`."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import TimeSeriesSplit

import dtcore

EFFECT = """
import attrs, dtcore
from tests.builder import test_services

class Effect(test_services.Effect):
    def __init__(self, dataset):
        super().__init__(attrs.evolve(dataset, extra={"arm": dataset.extra["arm"].astype(int)}))
        self.dataset = dataset

@attrs.frozen
class ByArm(dtcore.Component):
    @dtcore.hookimpl
    def dtcore_target(self, dataset):
        return Effect(dataset)
"""


@pytest.fixture
def table(run):
    rng = np.random.default_rng(0)
    x, day = rng.random(200).round(3), pd.date_range("2024-01-01", periods=200)
    grade = np.where(np.arange(200) < 2, "rare", np.where(rng.random(200) < x, "good", "bad"))
    amount, weight = (10 * x + rng.random(200)).round(2), rng.gamma(2, 1, 200).round(2)
    table = pd.DataFrame(
        {"x": x, "grade": grade, "amount": amount, "w": weight, "arm": np.arange(200) % 2, "day": day}
    )
    table.to_csv("d.csv", index=False)
    return table


def last_figures(out, name):
    cells = re.findall(rf"^{name} +(.*)$", out, re.MULTILINE)[-1].split()
    return [float(cell[:-1]) / 100 if cell.endswith("%") else float(cell) for cell in cells]


def test_folds_give_the_figures_of_compare_with_weights_and_a_class_that_some_lack(run, table):
    out = run("fit d.csv --recipe c45 --leaf laplace --target grade --only x --weight w --folds 5").out
    contestants = {"tree": dtcore.C45.replace(leaf="laplace"), "baseline": DummyClassifier()}
    data = table[["x"]], table["grade"], {"sample_weight": table["w"]}
    result = dtcore.compare(contestants, data, folds=5, metrics=["accuracy", "auc", "log_loss"], n_jobs=1)
    weights = np.bincount(result.folds["data"][0], table["w"])
    for at, name in enumerate(contestants):
        accuracy, auc, loss = (result.scores(metric)[0, at, 0] for metric in result.metrics)
        expected = 1 - np.average(accuracy, weights=weights), auc.mean(), np.average(loss, weights=weights)
        assert last_figures(out, name) == pytest.approx(expected, abs=6e-4)


def test_folds_follow_time_and_the_baseline_is_each_fold_s_own(run, table):
    table.assign(amount=table["amount"] + np.arange(200) / 10)[["x", "amount", "day"]][::-1].to_csv(
        "t.csv", index=False
    )
    out = run("fit t.csv --recipe cart_regression --time day --folds 4").out
    y = (table["amount"] + np.arange(200) / 10).to_numpy()
    guesses = [
        DummyRegressor().fit(y[old], y[old]).predict(y[new]) for old, new in TimeSeriesSplit(4).split(y)
    ]
    assert "4-fold forward validation error" in out and "day" not in out
    assert last_figures(out, "baseline")[1] == pytest.approx(
        mean_absolute_error(y[40:], np.concatenate(guesses)), 1e-4
    )
    assert "--folds" in run("fit t.csv --time day", status=1).err
    assert "rmse" in run("compare t.csv --recipe cart_regression --time day --folds 3 -j 1").out


def test_several_targets(run, table):
    flags = "--target amount --target w --only x"
    out = run(
        f"fit d.csv --recipe cart_regression {flags} --folds 3 --test d.csv --validation d.csv --save t.json"
    ).out
    assert out.count("w: baseline") == 4
    mae = mean_absolute_error(table["w"], dtcore.load("t.json").predict(table)[:, 1])
    assert last_figures(run("report t.json d.csv").out, "w: tree")[1] == pytest.approx(mae, 1e-4)
    assert "must be numbers" in run(f"fit d.csv --recipe c45 {flags}", status=1).err


def test_a_plugin_s_target_is_judged_by_its_loss(run, write, table):
    write("effect.py", EFFECT)
    flags = (
        "--plugin effect.py --recipe cart_regression --pruning none --max-depth 2 --add by_arm --extra arm"
    )
    out = run(f"fit d.csv {flags} --target amount --only x --folds 3 --test d.csv --save t.json").out
    training, test, folds = re.findall(r"^tree +(\S+)\nbaseline +(\S+)$", out, re.MULTILINE)
    effect = table["amount"] * (4 * table["arm"] - 2)
    expected = ((effect - dtcore.load("t.json").predict(table)) ** 2).mean(), effect.var(ddof=0)
    assert tuple(map(float, test)) == pytest.approx(expected, 1e-4)
    assert training == test and float(folds[0]) > float(test[0])
    assert "plugin's own" in run("report t.json d.csv").out


def test_a_lone_leaf_says_why_even_without_its_text(run):
    for flag in ("", "--no-tree"):
        assert (
            run(f"fit weather --max-depth 0 {flag}").out.count("one leaf: max_depth(depth=0) stopped it") == 1
        )


def test_report_prints_and_writes_what_the_library_gives(run, table, tmp_path):
    run("fit d.csv --recipe c45 --target grade --only x --save t.json")
    report = dtcore.load("t.json").report(table, "grade", sample_weight="w", positive="bad")
    table.rename(columns={"grade": "outcome"}).to_csv("new.csv", index=False)
    line = "report t.json new.csv --target outcome --weight w --positive BAD"
    assert run(f"{line} -o leaves.csv --plot gains.svg").out == f"{report}\n"
    assert run(f"{line} --csv").out == (tmp_path / "leaves.csv").read_text()
    pd.testing.assert_frame_equal(pd.read_csv("leaves.csv"), pd.DataFrame(report.to_rows()))
    assert "<svg" in (tmp_path / "gains.svg").read_text()
    assert "no values of the target, 'grade'" in run("report t.json new.csv", status=1).err
    assert "would overwrite" in run("report t.json d.csv -o d.csv", status=1).err
    assert ".png" in run("report t.json d.csv --plot gains.txt", status=1).err


@pytest.mark.parametrize(
    ("target", "flags"), [("grade", ""), ("amount", ""), ("grade", "--recipe id3 --max-depth 2")]
)
def test_a_forest_is_the_library_s(run, table, target, flags):
    line = f"fit d.csv --target {target} --only x --only arm --weight w"
    out = run(f"{line} --forest 5 {flags} --test d.csv --folds 2 --save f.json").out
    options = {"only": ["x", "arm"], "sample_weight": "w", "max_depth": 2 if flags else None}
    forest = dtcore.Forest("id3" if flags else None, 5, out_of_bag=True).fit(
        dtcore.read_table("d.csv"), target, **options
    )
    assert (
        dtcore.load("f.json") == forest and "Size: 5 trees" in out and re.search(r"^x +\d", out, re.MULTILINE)
    )
    out_of_bag = last_figures(out.partition("Test error")[0], "forest")
    assert forest.out_of_bag.score == pytest.approx(
        out_of_bag[2] if target == "amount" else 1 - out_of_bag[0], abs=6e-4
    )
    of_tree = run(f"{line} --max-depth 1 --pruning none --folds 2").out
    assert last_figures(out, "baseline") == last_figures(of_tree, "baseline")
    reported = run("report f.json d.csv --weight w --plot f.svg").out
    assert last_figures(reported, "forest") == last_figures(out.partition("2-fold")[0], "forest")


@pytest.mark.parametrize("flag", ["--trace", "--numbers", "--plot f.png"])
def test_what_only_a_tree_has_is_refused_for_a_forest(run, flag):
    assert "single tree" in run(f"fit weather --forest 3 {flag}", status=1).err


def test_compare_takes_a_forest(run):
    assert "forest of 3" in run("compare lenses --recipe c45 --forest 3 --folds 2 -j 1").out


@pytest.mark.parametrize("flags", ["", "--recipe c45 --max-rules 1"])
def test_a_rule_set_is_the_library_s(run, table, flags):
    line = "fit d.csv --target grade --only x --only arm --weight w"
    out = run(f"{line} --rules {flags} --test d.csv --folds 2 --save r.json --plot r.py").out
    learner = dtcore.Rules("c45", max_rules=1) if flags else dtcore.Rules()
    rules = learner.fit(dtcore.read_table("d.csv"), "grade", only=["x", "arm"], sample_weight="w")
    assert dtcore.load("r.json") == rules and out.lstrip().startswith(f"{rules}\n\nSize: {len(rules)} rule")
    reported = run("report r.json d.csv --weight w --plot r.svg").out
    for name in ("rules", "baseline"):
        assert last_figures(reported, name) == last_figures(out.partition("2-fold")[0], name)
    assert run("show r.json").out == f"{rules}\n"
    assert run("show r.json --as python").out == rules.to_python()
    assert run("show r.json --as sql --dialect duckdb").out == rules.to_sql(dialect="duckdb") + "\n"
    predicted = pd.read_csv(io.StringIO(run("predict r.json d.csv --proba --explain").out))
    assert predicted.prediction.tolist() == rules.predict(table).tolist()
    np.testing.assert_allclose(predicted.iloc[:, 1:4], rules.predict_proba(table), atol=1e-4)
    assert predicted.explanation.str.contains("#0 IF").any()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--rules --target amount", "auto_regression, without --rules"),
        ("--rules --target amount --recipe cart_regression", "predicts classes"),
        ("--rules --target grade --plot r.png", "single tree"),
        ("--max-rules 3", "needs --rules"),
    ],
)
def test_what_a_rule_set_cannot_do_is_refused(run, table, flags, words):
    assert words in run(f"fit d.csv {flags}", status=1).err


def test_compare_takes_a_rule_set(run):
    assert re.search(r"auto +rules", run("compare lenses --rules --folds 2 -j 1").out)
