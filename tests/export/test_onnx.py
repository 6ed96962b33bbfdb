import attrs
import numpy as np
import pytest

import dtcore
from dtcore.data.table import Column
from dtcore.errors import ExportError
from tests.export.scorers import onnx_inputs, onnx_session
from tests.export.test_sql_storage import naming
from tests.tree.by_hand import NUMBER, PEOPLE, build, curves, every_test, leaf, linear_leaves, weather
from tests.tree.strategies import probe_rows


def described(tensors):
    return [(each.name, each.type, each.shape) for each in tensors]


def test_its_inputs_and_outputs():
    session = onnx_session(weather())
    text, number = ("tensor(string)", ["rows", 1]), ("tensor(double)", ["rows", 1])
    assert described(session.get_inputs()) == [("outlook", *text), ("humidity", *number), ("windy", *text)]
    assert described(session.get_outputs()) == [
        ("prediction", "tensor(string)", ["rows"]),
        ("probabilities", "tensor(double)", ["rows", 2]),
    ]
    assert session.get_modelmeta().custom_metadata_map == {"classes": '["no", "yes"]'}
    several = onnx_session(curves(3, 2))
    assert described(several.get_inputs()) == [("age", *number)]
    assert described(several.get_outputs()) == [("prediction", "tensor(double)", ["rows", 2])]


@pytest.mark.parametrize("n_rows", [0, 500])
@pytest.mark.parametrize(
    "model",
    [every_test(), linear_leaves(), build(leaf(3, mean=2.5), PEOPLE, NUMBER), dtcore.Forest(n_trees=3)],
    ids=repr,
)
def test_many_rows_at_once(model, n_rows):
    if isinstance(model, dtcore.Forest):
        model = model.fit(dtcore.read_table("lenses"), -1)
    session, rows = onnx_session(model), probe_rows(model, n_rows)[0]
    *_, found = session.run(None, onnx_inputs(session, model, rows))
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(
            found, (model.predict if model.is_regression else model.predict_proba)(rows), 1e-14
        )


@pytest.mark.parametrize("name", ["prediction", "probabilities"])
def test_an_output_gives_way_to_a_column_of_its_name(name):
    session = onnx_session(naming("a", "b", name=name))
    assert [each.name for each in session.get_inputs()] == [name]
    assert f"{name}_2" in [each.name for each in session.get_outputs()]


def test_a_space_stands_for_the_empty_category():
    texts = np.array([[" "], [""]], object)
    assert onnx_session(naming("", "other")).run(["prediction"], {"c": texts})[0].tolist() == ["", "other"]


@pytest.mark.parametrize(
    ("tree", "cause"),
    [
        (naming("a", "b", name=""), "empty text"),
        (naming("a", "\ud800"), "not valid Unicode"),
        (attrs.evolve(naming(1, "1"), target=Column("y", "categorical", (0, 1))), "both '1' as text"),
    ],
)
def test_what_it_cannot_say_is_refused_and_the_file_is_kept(tree, cause, tmp_path):
    contents = weather().to_onnx(path := tmp_path / "tree.onnx")
    with pytest.raises(ExportError, match=cause):
        tree.to_onnx(path)
    assert path.read_bytes() == contents
