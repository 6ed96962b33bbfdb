"""Saved forests. tests/tree/test_files.py also edits one at random."""

from pathlib import Path

import numpy as np
import pytest

import dtcore
from dtcore.tree.files import dumps, loads

SAVED = Path(__file__).parents[1] / "tree/fixtures/format-2-two-trees.json"


def test_a_saved_forest_always_loads():
    forest = dtcore.load(SAVED)
    rows = [[1, "red"], [None, None], [7, "blue"]]
    np.testing.assert_allclose(forest.predict_proba(rows)[:, 1], [0, 0.5, 1])
    assert dumps(loads(dumps(forest))) == dumps(forest)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"trees": [', '"trees": [], "ignored": [', "0 entries where 1 to"),
        ('"trees": [', '"trees": [3,', "Tree 0: it lacks 'nodes'"),
        ('"slopes":null}]', '"slopes":3}]', "Tree 1: 'slopes' has the wrong type"),
        ('"labels":[', '"labels":[9', "Tree 0: Node 0 predicts a class that does not exist"),
        ('"sample_share": 1.0', '"sample_share": 2', "sample_share must be"),
        ('"bootstrap": true', '"bootstrap": "yes"', "'bootstrap' has the wrong type"),
    ],
)
def test_damage_is_named(old, new, cause):
    contents = SAVED.read_text("utf-8")
    assert old in contents
    with pytest.raises(dtcore.TreeFileError, match=cause):
        loads(contents.replace(old, new, 1))


def test_loading_runs_no_recipe():
    forest = loads(SAVED.read_text("utf-8").replace('"gini"', '"of_an_absent_plugin"'))
    assert forest == dtcore.load(SAVED)
    with pytest.raises(dtcore.RecipeError, match="of_an_absent_plugin"):
        forest.fit([[0], [1]], [0, 1])
