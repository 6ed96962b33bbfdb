import datetime
import pickle

import pytest
from hypothesis import given

from dtcore.data.table import Column
from dtcore.errors import DataError
from tests.tree.by_hand import build, chain, cut, fork, leaf, naive_parts, weather
from tests.tree.strategies import comparable, probe_rows, trees


@given(trees(routings=["one_way", "shared"]))
def test_paths_are_the_predicted_ones(tree):
    rows, cells = probe_rows(tree, 10)
    for found, row, label in zip(tree.explain_each(rows), cells, tree.predict(rows).tolist(), strict=True):
        assert comparable(found.prediction) == comparable(label)
        assert [(path.node.index, path.weight) for path in found.paths] == naive_parts(tree.structure, row)
        assert all(len(path.steps) == path.node.depth for path in found.paths)
        assert str(found).splitlines() == list(found.lines)


def test_each_weighted_path_is_told():
    assert str(weather().explain({"outlook": None, "humidity": 80, "windy": False})).splitlines() == [
        "answer = yes, with probability 64.3%",
        "outlook is missing, so 35.7% goes with outlook = sunny",
        "|   humidity = 80, so humidity > 75",
        "|   -> no (3.0), for 35.7% of the row",
        "outlook is missing, so 28.6% goes with outlook = overcast",
        "|   -> yes (4.0), for 28.6% of the row",
        "outlook is missing, so 35.7% goes with outlook = rainy",
        "|   windy = False",
        "|   -> yes (3.0), for 35.7% of the row",
    ]


def test_unknown_values_and_values_without_a_branch_are_told_apart():
    assert "outlook is unknown or missing" in str(weather().explain(["snowy", 80, False]))
    assert "outlook = foggy, which had no training rows here" in str(weather().explain(["foggy", 80, False]))


def test_a_surrogate_is_named():
    root = fork(cut(0, 1), leaf(1, 0), leaf(0, 2), shares=[0, 1], surrogates=[cut(1, 0.0)])
    tree = build(root, [Column("x", "numeric"), Column("day", "numeric", time="date")])
    [path] = tree.explain({"x": None, "day": datetime.date(1960, 2, 3)}).paths
    assert path.steps[0].text == "x is missing, but day = 1960-02-03, which stands for x <= 1"


def test_a_deep_path_prints_compares_and_pickles():
    tree = chain(3000)
    found = tree.explain([5000])
    assert found == tree.explain([5000])
    assert len(pickle.loads(pickle.dumps(found)).paths[0].steps) == 3000


def test_it_takes_one_row():
    with pytest.raises(DataError, match="one row"):
        chain(2).explain([[1.0], [2.0]])
