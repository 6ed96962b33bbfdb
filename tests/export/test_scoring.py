"""PMML and ONNX give what `predict` gives, in programs that we did not write."""

import datetime as dt
import math
import tempfile
import uuid
from decimal import Decimal
from functools import partial
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import dtcore
from dtcore.data.notation import Notation
from dtcore.data.table import Column
from tests.export.scorers import assert_agrees, forest_of, onnx_scorer, pmml_scorer
from tests.export.test_fitted import holed_rows
from tests.export.test_kinds import clipped_trees, model_tree
from tests.export.test_sql_storage import naming
from tests.tree.by_hand import build, chain, curves, cut, fork, leaf
from tests.tree.strategies import AWKWARD, probe_rows, trees
from tests.tree.test_ranges import limited

X = Column("x", "numeric")


def in_jpmml(model):
    import jpmml_evaluator

    with tempfile.TemporaryDirectory() as folder:
        model.to_pmml(path := Path(folder, "model.pmml"))
        return pmml_scorer(model, jpmml_evaluator.make_evaluator(str(path)).verify().evaluate)


def in_pypmml(model):
    import pypmml

    return pmml_scorer(model, pypmml.Model.fromBytes(model.to_pmml().encode()).predict)


PEERS = [pytest.param(each, marks=pytest.mark.peer, id=each.__name__[3:]) for each in (in_jpmml, in_pypmml)]


@pytest.fixture(scope="module", params=[pytest.param(onnx_scorer, id="onnx"), *PEERS])
def agrees(request):
    return partial(assert_agrees, request.param)


@given(tree=trees())
def test_any_tree(agrees, tree):
    agrees(tree, probe_rows(tree, 25)[0])


@given(tree=trees(routings=["one_way"], surrogates=False, leaves=["classes", "number", "outputs"]))
def test_any_tree_that_sends_each_row_one_way(agrees, tree):
    agrees(tree, probe_rows(tree, 25)[0])


@given(
    tree=(trees() | trees(routings=["one_way"], leaves=["classes", "outputs"])),
    data=st.data(),
)
def test_any_forest(agrees, tree, data):
    assume(tree.n_nodes > 1)
    cuts = data.draw(st.lists(st.integers(0, tree.n_nodes - 1), min_size=1, max_size=3))
    agrees(forest_of(tree, *(tree.cut([node]) for node in cuts)), probe_rows(tree, 15)[0])


@settings(max_examples=settings().max_examples // 4)
@given(tree=clipped_trees())
def test_any_tree_whose_terms_have_ranges(agrees, tree):
    agrees(tree, probe_rows(tree, 15)[0])


@pytest.mark.compiled
def test_a_model_tree_beyond_its_training_range(agrees):
    agrees(*model_tree())


@pytest.mark.parametrize(("step", "wanted"), [(0.0, "a"), (4e-7, "a"), (9e-7, "c"), (-9e-7, "a")])
@pytest.mark.parametrize("shares", [[1, 0], [0.5, 0.5]])
def test_near_ties_follow_the_running_rule(agrees, step, wanted, shares):
    ends = [leaf(1 / 3 - step, 1 / 3, 1 / 3 + step)] * 2
    tree = build(fork(cut(0, 0.0), *ends, shares=shares), [X], Column("y", "categorical", tuple("abc")))
    assert tree.predict([[None]]).tolist() == [wanted]
    for model in tree, forest_of(tree, tree):
        agrees(model, [{"x": None}])


@pytest.mark.parametrize(("depth", "shares"), [(3000, [1, 0]), (3000, [0, 1]), (60, [0.5, 0.5])])
def test_a_deep_tree(agrees, depth, shares):
    agrees(chain(depth, shares), [{"x": x} for x in (0.0, 1.0, 45.0, 1500.0, 2998.0, 2999.0, 5000.0, None)])


def test_clipped_terms_and_several_targets(agrees):
    agrees(limited(), [{"x": x, "c": "a"} for x in (-1e300, 0.5, None, 4.0, 99.0)])
    agrees(curves(3, 2), [{"age": age, "income": None, "colour": None} for age in (20.0, 40.0, None)])


def test_awkward_text_is_a_value_and_a_label(agrees):
    texts = [*AWKWARD, "]]>", "&amp;", "[a]", "(?i)", "a|b", "$1", "\\Q"]
    agrees(naming(*texts), [{"c": text} for text in [*texts, None, "new"]])


def test_a_category_may_hold_what_xml_cannot(agrees):
    texts = ["a\0b", "a\x01b", "\x1b[0m", "a\x0b", "ab", "\uffff"]
    tree = attrs.evolve(naming(*texts), target=Column("y", "categorical", tuple(range(len(texts)))))
    agrees(tree, [{"c": text} for text in [*texts, "A\x01B ", "a", "a\x02b"]])


def test_padding_and_case_are_ignored_where_predict_ignores_them(agrees):
    tree = naming("Red", "blue", "BLUE", "Été", "Straße", "οδός", " x", "x ", "other")
    texts = [
        " red\t",
        "RED",
        "blue ",
        " BLUE",
        "Blue",
        "Été\u3000",
        "éTÉ",
        "\xa0STRASSE",
        "ΟΔΌΣ",
        "x",
        "x ",
        "re d",
    ]
    agrees(tree, [{"c": text} for text in texts])


def test_thousands_of_categories(agrees):
    column = Column("c", "categorical", tuple(f"Post Code {at}" for at in range(3000)))
    tree = dtcore.CART.replace(pruning=[]).fit({"c": column.categories}, [at % 7 < 3 for at in range(3000)])
    agrees(tree, [{"c": f" POST CODE {at}"} for at in range(0, 3100, 53)])


@pytest.mark.parametrize(
    ("categories", "texts"),
    [
        ((False, True), ["true", "TRUE", "1", "0.0", "False"]),
        ((1, 12345678, 2**60 + 1), ["1.0", "1.2345678E7", str(2**60 + 1), str(2**60)]),
        (
            (dt.date(2024, 1, 2), dt.date(2024, 1, 3)),
            ["2024-01-02", "2024-01-02T00:00:00", "2024-01-02 00:00:00"],
        ),
    ],
)
def test_other_programs_spellings_of_a_category(agrees, categories, texts):
    agrees(naming(*categories), [{"c": text} for text in texts])


@pytest.mark.parametrize("scorer", [pytest.param(onnx_scorer, id="onnx"), *PEERS])
def test_saved_markers_of_no_value_are_missing(scorer):
    column = Column("x", "numeric", notation=Notation(missing=("-", "-999")))
    score = scorer(build(fork(cut(0, 0.6), leaf(1, 0), leaf(0, 1), shares=[0, 1]), [column]))
    assert [score({"x": x})[0] for x in (-999, -998, math.nan)] == ["yes", "no", "yes"]


def every_type(n_rows=400):
    random = np.random.default_rng(0)
    start, codes = dt.datetime(2037, 1, 1), random.integers(0, 4, (14, n_rows))
    kinds = {
        "float": [0.1, 0.2, 0.3, math.inf],
        "int": [1, 2, 3, 2**40],
        "text": ["a", "A", "b & c", "é"],
        "bool": [False, True, False, True],
        "date": [(start + dt.timedelta(days=300 * at)).date() for at in range(4)],
        "time": [start + dt.timedelta(microseconds=at) for at in range(4)],
        "zoned": [start.replace(hour=at, tzinfo=dt.UTC) for at in range(4)],
        "duration": [dt.timedelta(seconds=at / 4) for at in range(4)],
        "clock": [dt.time(at) for at in range(4)],
        "decimal": [Decimal(at) / 10 for at in range(4)],
        "uuid": [uuid.UUID(int=at) for at in range(4)],
        "level": ["low", "mid", "high", "top"],
        "code": [7, 70, 700, 7000],
    }
    columns = {
        name: [None if random.random() < 0.1 else values[at] for at in own]
        for (name, values), own in zip(kinds.items(), codes, strict=False)
    }
    return columns, dict(zip(kinds, codes, strict=False))


@pytest.mark.compiled
@pytest.mark.parametrize("name", list(every_type(1)[0]))
def test_the_default_tree_exports_on_any_type_of_column(agrees, name):
    columns, codes = every_type(120)
    options = {
        "level": {"ordinal": {"level": ["low", "mid", "high", "top"]}},
        "code": {"categorical": ["code"]},
    }
    tree = dtcore.fit({name: columns[name]}, (codes[name] % 2).astype(bool), **options.get(name, {}))
    assert tree.n_nodes > 1
    agrees(tree, [{name: value} for value in dict.fromkeys(columns[name])])


@pytest.mark.compiled
@pytest.mark.parametrize("recipe", ["AUTO", "C45", "CART", "CHAID", "forest"])
def test_a_public_table(agrees, reference, recipe):
    table = dtcore.read_table(reference / "data/classification/colic.arff")
    model = (dtcore.Forest(n_trees=4) if recipe == "forest" else getattr(dtcore, recipe)).fit(
        table, table.names[-1]
    )
    agrees(model, holed_rows(table, 60))
