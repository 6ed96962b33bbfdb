"""`gains`, `compare`, `plugins` and `check`."""

import csv
from pathlib import Path

import dtcore

PLUGIN = '''
import dtcore

@dtcore.impurity
def mine(p, *, q=2.0):
    """My own impurity."""
    return 1 - (p**q).sum(axis=-1)

@dtcore.criterion
def broken(counts):
    return counts.sum(axis=(1, 2)) * float("nan")
'''


def test_gains_are_the_library_s(run):
    table = dtcore.read_table("weather")
    expected = dtcore.gains(table, "play", where="outlook = sunny", criterion="gain_ratio", ignore="windy")
    assert (
        run("gains weather --where outlook=sunny --criterion gain_ratio --ignore windy").out
        == f"{expected}\n"
    )
    assert "0.420" in run("gains fish --categorical all").out


def test_gains_of_a_quantity_need_a_regression_criterion(run, write):
    write("d.csv", "x,y\n5,0.5\n7,1.5\n")
    assert "--criterion squared_error" in run("gains d.csv", status=1).err
    assert "<= 6" in run("gains d.csv --criterion squared_error").out


def test_compare_gives_the_library_s_scores(run):
    ran = run(
        "compare lenses weather --recipe id3 --vary 'leaf=laplace; add=max_depth(1)' --folds 3 --repeats 2 "
        "--metric log_loss,accuracy --estimator sklearn.dummy.DummyClassifier --seed 4 -j 1 "
        "--save c.csv --plot c.svg"
    )
    variant = dtcore.ID3.replace(leaf="laplace").add("max_depth(1)")
    expected = dtcore.compare(
        [variant], ["weather"], folds=3, repeats=2, seed=4, metrics="log_loss", n_jobs=1
    )
    rows = list(csv.DictReader(Path("c.csv").read_text().splitlines()))
    assert len(rows) == 2 * 3 * 6
    assert [float(row["log_loss"]) for row in rows[24:30]] == expected.scores().ravel().tolist()
    assert "(3) DummyClassifier" in ran.out
    assert "</svg>" in Path("c.svg").read_text()


def test_compare_reports_a_failing_variant_beside_the_rest(run, write):
    write("mine.py", PLUGIN)
    out = run("compare lenses --plugin mine.py --vary criterion=broken --folds 2 -j 1", status=1).out
    assert "criterion=broken failed on lenses" in out
    assert "±" in out


def test_plugins_lists_slot_parameters_summary_and_package(run, write):
    path = write("mine.py", PLUGIN)
    out = run("plugins --plugin mine.py").out
    assert f"  mine(q=2.0)  [{path}]\n      My own impurity.\n" in out
    assert (
        out.index("criterion\n") < out.index("mine(") < out.index("pruning\n") < out.index("  c45  [dtcore]")
    )
    assert run("plugins max_depth").out.startswith("stopping\n  max_depth(")


def test_check_passes_a_sound_component_and_a_recipe(run):
    out = run("check laplace ID3 --examples 3").out
    assert out.startswith("laplace\npassed")
    assert "\nID3\npassed" in out
    assert "FAILED" not in out


def test_check_tries_all_of_a_plugin_and_prints_the_example_that_fails(run, write):
    write("mine.py", PLUGIN)
    sound, broken = run("check --plugin mine.py --examples 2", status=1).out.split("\nbroken\n")
    assert "FAILED" not in sound
    assert "The smallest example found" in broken
