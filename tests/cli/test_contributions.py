"""`dtcore predict --contributions`."""

import csv

import numpy as np
import pyarrow.parquet as pq
import pytest

import dtcore
from tests.tree.by_hand import curves


@pytest.fixture
def saved(run, write):
    write("rows.csv", "=town,age\n=a,20\nb,\n")
    X = {"=town": ["=a", "=a", "b", "b"] * 5, "age": [20, 60] * 10}
    dtcore.C45.fit(X, ["yes", "no", "no", "no"] * 5).save("tree.json")


def test_each_row_gets_the_reasons_for_its_class(run, saved):
    first, second = csv.DictReader(run("predict tree.json rows.csv --contributions").out.splitlines())
    assert (first["prediction"], first["reason_2"], first["reason_3"]) == ("yes", "age = 20", "")
    assert first["reason_1"] == "'=town = =a"  # a spreadsheet must not run it
    assert [float(first[f"contribution_{rank}"]) for rank in (1, 2)] == pytest.approx([0.375, 0.375])
    assert (second["prediction"], second["contribution_2"]) == ("no", "")


def test_parquet_has_text_and_numbers(run, saved):
    run("predict tree.json rows.csv --contributions -o out.parquet")
    table = pq.read_table("out.parquet").to_pydict()
    assert table["reason_2"] == ["age = 20", None] and table["contribution_3"] == [None, None]
    np.testing.assert_allclose(table["contribution_1"], [0.375, 0.25])


def test_several_targets_each_have_reasons(run, write):
    tree = curves(n_predicted=2)
    tree.save("tree.json")
    write("rows.csv", "age,income,colour\n30,10,red\n")
    header = run("predict tree.json rows.csv --contributions").out.splitlines()[0].split(",")
    assert [name for name in header if name.startswith("reason_1")] == [
        f"reason_1_{n}" for n in tree.outputs[:2]
    ]
