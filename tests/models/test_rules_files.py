"""Saved rule sets."""

import functools
import json
import operator
from pathlib import Path

import pytest
from hypothesis import given

import dtcore
from dtcore.errors import DataError, TreeFileError
from dtcore.tree.files import dumps, loads
from tests.models.rule_sets import rule_sets
from tests.models.test_rule_sets import people
from tests.models.test_rules_fit import messy

FIXTURE = Path(__file__).parents[1] / "tree/fixtures/format-2-rules.json"


@given(rule_sets())
def test_a_saved_rule_set_loads_as_it_was(rules):
    loaded = loads(dumps(rules))
    assert loaded == rules and dumps(loaded) == dumps(rules)
    assert loaded.to_text(full=True) == rules.to_text(full=True)


def test_a_fitted_one_does_too(tmp_path):
    X, y, _ = messy(500)
    rules = dtcore.Rules().fit(X, y, costs={"yes": 2}, sample_weight=X.b.abs())
    rules.save(tmp_path / "rules.json")
    loaded = dtcore.load(tmp_path / "rules.json")
    assert loaded == rules and str(loaded) == str(rules) and loaded.recipe == rules.recipe
    with pytest.raises(DataError, match="only records its recipe"):
        loaded.fit(X, y)


def test_the_format_stays():
    assert dtcore.load(FIXTURE) == people()


FIRST, SECOND, SUM = ("rules", 0, "clauses", 0), ("rules", 0, "clauses", 1), ("rules", 2, "clauses", 0)


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (("floor",), 0, "floor"),
        (("floor",), 0.6, "floor"),
        (("base_points",), [0], "base_points"),
        (("base_points", 1), 10**7, "base points"),
        (("counts", 0), -1, "counts"),
        (("default", "class"), 1, "default is not"),
        (("default", "correct"), 99, "default has a support"),
        (("rules", 1), None, "Rule 1"),
        (("rules", 1, "class"), 2, "Rule 1: 'class'"),
        (("rules", 1, "points"), 0, "Rule 1 .*points"),
        (("rules", 1, "points"), 2.5, "'points'"),
        (("rules", 1, "clauses"), [], "no clauses"),
        ((*FIRST, "columns"), [3], "'columns'"),
        ((*FIRST, "columns"), [2], "does not suit"),
        ((*FIRST, "bounds"), [40, 20], "do not rise"),
        ((*FIRST, "negated"), True, "leaves out no category"),
        ((*SECOND, "categories"), [9], "does not exist"),
        ((*SECOND, "categories"), [1, 0], "out of order"),
        ((*SECOND, "columns"), [0], "does not suit"),
        ((*SUM, "columns"), [0, 2], "malformed linear"),
        ((*SUM, "weights"), [1, "inf"], "malformed linear"),
        ((*SUM, "weights"), [1], "'columns'"),
    ],
)
def test_an_edited_file_is_refused(path, value, words):
    document = json.loads(FIXTURE.read_text())
    functools.reduce(operator.getitem, path[:-1], document)[path[-1]] = value
    with pytest.raises(TreeFileError, match=f"damaged: .*{words}"):
        loads(json.dumps(document))
