import datetime as dt
import enum
import json
import math
import uuid
from decimal import Decimal
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given

from dtcore import limits
from dtcore.data.table import Column
from dtcore.errors import ExportError, TreeFileError
from dtcore.tree import load
from dtcore.tree.files import dumps, loads
from tests.fuzz.fuzz_tree_files import SOUND, edited, exercise
from tests.tree.by_hand import curves, every_test, linear_leaves, weather
from tests.tree.strategies import trees

FIXTURES = Path(__file__).parent / "fixtures"


@given(trees())
def test_saving_and_loading_changes_nothing(tree):
    contents = dumps(tree)
    json.loads(contents, parse_constant=pytest.fail)
    again = loads(contents)
    assert again == tree
    assert (repr(again.columns), again.recipe, dumps(again)) == (repr(tree.columns), tree.recipe, contents)


@pytest.mark.parametrize(
    "classes",
    [
        (False, True),
        (1.0, 2),
        ("1", 1),
        (10**30, -math.inf),
        ("\ud800", "色\0"),
        (Decimal("1.10"), uuid.UUID(int=7)),
        (dt.date(2020, 1, 2), dt.datetime(2020, 1, 2, 3, 4, 5, 6, dt.UTC)),
        (dt.time(1, 2), dt.timedelta(days=-1, microseconds=1)),
    ],
)
def test_labels_keep_their_types(classes, tmp_path):
    attrs.evolve(weather(), target=Column("y", "categorical", classes)).save(tmp_path / "tree.json")
    assert repr(load(tmp_path / "tree.json").classes) == repr(classes)


def test_a_label_that_would_need_code_is_refused_before_the_file_is_touched(tmp_path):
    target = Column("y", "categorical", tuple(enum.Enum("Answer", ["NO", "YES"])))
    with pytest.raises(ExportError, match="of type Answer"):
        attrs.evolve(weather(), target=target).save(tmp_path / "tree.json")
    assert not list(tmp_path.iterdir())


def test_files_of_format_1_always_load():
    tree = load(FIXTURES / "format-1-classes.json")
    rows = [
        ["red", 1.0, "S", dt.date(2020, 1, 1)],
        ["色", None, "L", None],
        ["it's", 0.0, None, dt.date(2020, 1, 2)],
        ["grey", 0.0, "S", None],
        [None, 3.0, "M", dt.date(2020, 1, 1)],
    ]
    wanted = [[1, 0], [0, 1], [0.25, 0.75], [0.55, 0.45], [0.45, 0.55]]
    np.testing.assert_allclose(tree.predict_proba(rows), wanted)
    assert tree.predict(rows).tolist() == [0, 1, 1, 1, 1]
    assert load(FIXTURES / "format-1-numbers.json").predict([[-1], [1], [None]]).tolist() == [1.5, 1.5, 1e9]


@pytest.mark.parametrize("name", ["classes", "numbers"])
def test_a_file_of_format_1_loses_nothing_in_format_2(name):
    path = FIXTURES / f"format-1-{name}.json"
    old, new = json.loads(path.read_bytes()), json.loads(dumps(load(path)))
    [tree] = new["trees"]
    del old["version"], tree["tests"]["kind"], tree["surrogates"]["kind"]
    assert {key: (new | tree)[key] for key in old} == old


def test_files_of_format_2_always_load():
    tests, slopes, outputs = (
        load(FIXTURES / f"format-2-{name}.json") for name in ("tests", "slopes", "outputs")
    )
    assert (tests, slopes, outputs) == (every_test(), linear_leaves(), curves(n_predicted=2))
    assert (tests.class_weights.tolist(), tests.left_out) == ([1, 1], {"id": "most values occur once"})
    rows = [[20, 9, "red"], [30, 39, "red"], [30, 36, "red"], [70, 0, None], [30, None, None]]
    assert tests.predict_proba(rows)[:, 1].tolist() == [0.5, 0, 0.25, 1, 0.8]
    assert slopes.predict([[25, 0, "red"], [25, 0, None], [None, 3, "blue"]]).tolist() == [17, 20, 16.5]
    assert outputs.predict([[40, 0, None]]).tolist() == [[1, 0.5]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_loads(encoding, tmp_path):
    (tmp_path / "tree.json").write_text(
        json.dumps(json.loads(dumps(weather())), indent=2), encoding, newline="\r\n"
    )
    assert load(tmp_path / "tree.json") == weather()


def test_a_file_cut_short_anywhere_is_refused():
    contents = dumps(weather()).rstrip()
    for length in range(len(contents)):
        with pytest.raises(TreeFileError, match="cut short"):
            loads(contents[:length])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"dtcore-tree"', '"other"', "not a saved tree"),
        ('"version": 2', '"version": 3', "Upgrade"),
        ('"model": "tree"', '"model": "hedge"', "holds a 'hedge' model"),
        ('"kind":["categories"', '"kind":["leaf"', "'kind' must be one of"),
        ('"kind":["categories","cut"', '"kind":["categories","known"', "does not suit"),
        ('"trees": [', '"trees": [{},', "2 entries where 1"),
        ('"outputs": []', '"outputs": ["a","b"]', "do not fit the target"),
        ('"n_predicted": 1', '"n_predicted": 2', "predicted outputs"),
        ('"class_weights": null', '"class_weights": [1,-1]', "class weights"),
        ('"left_out": {}', '"left_out": {"windy":"an id"}', "both used and left out"),
        ('"left_out": {}', '"left_out": {"id":1}', "must hold text"),
        ('"version": 2', '"version": 0', "no version 0"),
        ('"groups"', '"groops"', "lacks 'groups'"),
        ('"n_children":[3,2,0', '"n_children":[2147483647,2,0', "not a tree"),
        ('"n_children":[3,2,0', '"n_children":[0,2,3', "not a tree"),
        ('"n_children":[3,2,0', '"n_children":[3,2,-1', "negative"),
        ('"n_surrogates":[0', '"n_surrogates":[2147483647', "2147483647 are needed"),
        ('"n_values":[3', '"n_values":[99999999999', "damaged"),
        ('"column":[0', '"column":[0.5', "integers"),
        ("[5.0,9.0]", "[5.0,1e308]", "too large"),
        ('"labels":[1', '"labels":[2', "class that does not exist"),
        ("[0.6,0.4]", "[0.6,0.6]", "do not sum to 1"),
        ("[0.6,0.4]", '[0.6,"0.4"]', "must hold numbers"),
        ("[0.6,0.4]", "[0.6]", "list of 2 numbers"),
        ('"foggy"', '"sunny"', "repeats a category"),
        ('"foggy"', '{"pickle":"x"}', "known type"),
        ('"humidity"', '"windy"', "same name"),
        ('"by hand"', "NaN", "not component text"),
        ('"by hand"', "[" * 100_000, "not JSON"),
    ],
    ids=lambda text: text[:30],
)
def test_damage_is_named(old, new, cause):
    contents = dumps(weather()).decode()
    assert old in contents
    with pytest.raises(TreeFileError, match=cause):
        loads(contents.replace(old, new, 1))


def test_an_infinite_mean_is_damage():
    contents = (FIXTURES / "format-1-numbers.json").read_text("utf-8")
    with pytest.raises(TreeFileError, match="mean that is not a finite"):
        loads(contents.replace("[1.5,1.0]", '["inf",1.0]'))


@pytest.mark.parametrize(
    ("make", "old", "new", "cause"),
    [
        (every_test, '"bounds":[20.0,40.0]', '"bounds":[40.0,20.0]', "do not rise"),
        (every_test, '"bounds":[20.0,40.0]', '"bounds":[20.0]', "2 are needed"),
        (every_test, '"weight":[0.52', '"weight":["inf"', "not finite"),
        (every_test, '"terms":{"column":[0,1]', '"terms":{"column":[0,2]', "does not suit"),
        (every_test, '"shares":[1.0,0.0,1.0', '"shares":[1.0,1.0,0.0', "known and then missing"),
        (linear_leaves, '"n_terms":[0,2', '"n_terms":[0,2147483647', "are needed"),
        (linear_leaves, '"category":[-1,0', '"category":[-1,3', "does not suit"),
        (linear_leaves, '"costs": null', '"costs": []', "each pair of classes"),
        (curves, '"S(1)"', '"S(2)"', "repeat a name"),
        (curves, '"S(1)",', "", "values have the wrong"),
    ],
)
def test_damage_to_each_kind_is_named(make, old, new, cause):
    contents = dumps(make()).decode()
    assert old in contents
    with pytest.raises(TreeFileError, match=cause):
        loads(contents.replace(old, new, 1))


@pytest.mark.parametrize("at", range(len(SOUND)))
def test_edited_files_are_refused_or_work(at):
    random = np.random.default_rng(at)
    loaded = [exercise(edited(bytes([at]) + random.bytes(3 + 3 * (step % 3 == 0)))) for step in range(130)]
    changed = [tree for tree in loaded if tree is not None and tree != loads(SOUND[at])]
    assert len(changed) >= 10 and loaded.count(None) >= 30


def test_the_limit_on_size_holds_both_ways(tmp_path, monkeypatch):
    weather().save(tmp_path / "tree.json")
    monkeypatch.setattr(limits, "MAX_TREE_FILE_BYTES", 100)
    with pytest.raises(TreeFileError, match="over the limit"):
        load(tmp_path / "tree.json")
    with pytest.raises(ExportError, match="over the limit"):
        weather().save(tmp_path / "tree.json")
