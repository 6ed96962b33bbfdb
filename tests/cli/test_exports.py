"""`show` writes what the library writes, for a tree and for a forest."""

from pathlib import Path

import pytest

import dtcore


@pytest.fixture
def forest(run):
    forest = dtcore.Forest(n_trees=3).fit(dtcore.read_table("weather"), "play")
    forest.save("forest.json")
    return forest


def test_a_forest_and_each_of_its_trees_are_exported(run, forest):
    for flag, model in ("", forest), ("--tree 2", forest.trees[2]):
        run(f"show forest.json {flag} -o model.onnx")
        assert Path("model.onnx").read_bytes() == model.to_onnx()
        assert run(f"show forest.json {flag} --as pmml").out == model.to_pmml()
        assert run(f"show forest.json {flag}").out == f"{model}\n"
    assert run("show forest.json --as importances").out.startswith("column")


def test_sql_takes_a_dialect_and_outputs(run, forest):
    out = run("show forest.json --tree 0 --as sql --dialect spark --outputs leaf,probabilities").out
    assert out == forest.trees[0].to_sql(dialect="spark", outputs=["leaf", "probabilities"]) + "\n"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--as sql", "give show --tree N"),
        ("--as svg", "give show --tree N"),
        ("--tree 3", "has 3 trees, counted from 0"),
        ("--numbers", "--numbers does not apply"),
        ("--full", "--full (--surrogates) does not apply"),
    ],
)
def test_what_a_forest_lacks_is_refused(run, forest, flags, cause):
    assert cause in run(f"show forest.json -o out.txt {flags}", status=1).err
    assert not Path("out.txt").exists()
