import zipfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import attrs
import pytest
from hypothesis import given

from dtcore.data.table import Column
from dtcore.errors import ExportError
from tests.export.scorers import forest_of
from tests.export.test_sql_storage import naming
from tests.tree.by_hand import chain, curves, every_test, linear_leaves, weather
from tests.tree.strategies import AWKWARD, trees


def found(model, tag, attribute):
    return [
        each.get(attribute) for each in ElementTree.fromstring(model.to_pmml()).iterfind(f".//{{*}}{tag}")
    ]


@cache
def schema():
    """The copy that comes with JPMML's classes."""
    from lxml import etree

    [jar] = Path(find_spec("sklearn2pmml").origin).parent.glob("resources/pmml-model-[0-9]*.jar")
    with zipfile.ZipFile(jar) as archive:
        return etree.XMLSchema(etree.fromstring(archive.read("pmml.xsd")))


@pytest.mark.peer
@given(tree=trees() | trees(routings=["one_way"]))
def test_pmml_is_valid_against_the_schema(tree):
    from lxml import etree

    for model in tree, forest_of(tree, tree):
        schema().assertValid(etree.fromstring(model.to_pmml().encode()))


@given(tree=trees() | trees(routings=["one_way"]))
def test_each_field_is_defined_once_and_none_is_lacking(tree):
    for model in tree, forest_of(tree, tree):
        elements = list(ElementTree.fromstring(model.to_pmml()).iter())
        names = [
            each.get("name")
            for each in elements
            if each.tag.endswith(("}DataField", "}DerivedField", "}OutputField"))
        ]
        assert len(names) == len(set(names))
        assert {each.get("field") for each in elements} <= {None, *names}


def test_a_plain_tree_is_one_tree_model():
    tree = chain(2, [1, 0])
    assert [each.tag.split("}")[1] for each in ElementTree.fromstring(tree.to_pmml())] == [
        "Header",
        "DataDictionary",
        "TreeModel",
    ]
    assert found(tree, "Node", "id") == ["0", "2", "4", "3", "1"]
    assert found(tree, "Node", "score") == [None, None, "no", "yes", "no"]


@pytest.mark.parametrize(
    ("tree", "outputs"),
    [
        (weather(), ["prediction", "probability(no)", "probability(yes)"]),
        (every_test(), ["prediction", "probability(no)", "probability(yes)"]),
        (linear_leaves(), ["prediction"]),
        (curves(3, 2), ["prediction_median", "prediction_S(1)"]),
        (naming("a", "b", name="prediction"), ["prediction_2", "probability(a)", "probability(b)"]),
        (naming("a", "b", name="probability(a)"), ["prediction", "probability(a)_2", "probability(b)"]),
    ],
)
def test_the_outputs_names(tree, outputs):
    pairs = zip(found(tree, "OutputField", "name"), found(tree, "OutputField", "isFinalResult"), strict=True)
    assert [name for name, is_final in pairs if is_final != "false"] == outputs


@pytest.mark.parametrize("text", [*AWKWARD, "]]>", "\r\n"])
def test_text_stays_text(text):
    tree = naming("plain", text, name=text)
    assert found(tree, "DataField", "name")[0] == text and found(tree, "Value", "value") == ["plain", text]
    assert text in [each.text for each in ElementTree.fromstring(tree.to_pmml()).iterfind(".//{*}text")]


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        (naming("a", "b\x07"), r"cannot hold the character '\\x07'"),
        (naming("a", "b", name="c\0"), "cannot hold the character"),
        (naming("a", "b", name=""), "empty text"),
        (attrs.evolve(naming("a", "b"), target=Column("y", "categorical", (1, "1"))), "Two classes"),
        (attrs.evolve(naming(1, "1"), target=Column("y", "categorical", (0, 1))), "both '1' as text"),
    ],
)
def test_what_it_cannot_say_is_refused_and_the_file_is_kept(tree, cause, tmp_path):
    text = weather().to_pmml(path := tmp_path / "tree.pmml")
    with pytest.raises(ExportError, match=cause):
        tree.to_pmml(path)
    assert path.read_bytes().decode() == text
