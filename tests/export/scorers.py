"""Other programs that score an exported model, and what they must agree with.

A scorer takes a model and gives a function from one row, in the user's values, to (prediction, probabilities).
That is None if the row is refused.
"""

import json
import math
import warnings

import attrs
import numpy as np
import onnx
import onnxruntime

from dtcore.data.scalars import to_number
from dtcore.export.wording import prediction_names
from dtcore.models.forest.forest import read_forest
from dtcore.tree import Model, UnseenValuesWarning
from dtcore.tree.saved_trees import dump_tree
from tests.tree.by_hand import naive_amounts
from tests.tree.strategies import predictions


def forest_of(*trees):
    shared = {own.name: getattr(trees[0], own.name) for own in attrs.fields(Model) if own.name != "notes"}
    settings = {"bootstrap": True, "sample_share": 1.0, "exact": False}
    return read_forest(json.loads(json.dumps({**settings, "trees": list(map(dump_tree, trees))})), shared)


def as_given(column, value):
    """Times go in as seconds, and categories as text."""
    return value if value is None else to_number(value) if column.kind == "numeric" else str(value)


def onnx_session(model):
    contents, options = model.to_onnx(), onnxruntime.SessionOptions()
    onnx.checker.check_model(contents, full_check=True)
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(contents, options, providers=["CPUExecutionProvider"])


def onnx_inputs(session, model, rows):
    wanted, inputs = {each.name for each in session.get_inputs()}, {}
    for column in (column for column in model.columns if column.name in wanted):
        gap, kind = (math.nan, float) if column.kind == "numeric" else ("", object)
        cells = [gap if row[column.name] is None else as_given(column, row[column.name]) for row in rows]
        inputs[column.name] = np.array(cells, kind).reshape(-1, 1)
    return inputs


def onnx_scorer(model):
    session = onnx_session(model)

    def score(row):
        try:
            prediction, *probabilities = session.run(None, onnx_inputs(session, model, [row]))
        except Exception as error:
            assert "refuses missing values" in str(error)
            return None
        return prediction.tolist()[0], probabilities[0][0] if probabilities else None

    return score


def pmml_scorer(model, evaluate):
    used = [column for column, is_used in zip(model.columns, model.columns_used, strict=True) if is_used]
    names = prediction_names(model)

    def score(row):
        found = dict(evaluate({column.name: as_given(column, row[column.name]) for column in used}))
        # An output gives way to a column of its name.
        results = [
            found.get(next((key for key in found if key.startswith(f"{name}_") and key not in names), name))
            for name in names
        ]
        if not model.is_regression:
            probabilities = np.array([found.get(f"probability({label})") for label in model.classes], float)
            return None if np.isnan(probabilities).all() else (results[0], probabilities)
        numbers = np.array(results, float)
        return None if np.isnan(numbers).all() else (numbers, None)

    return score


def assert_agrees(scorer, model, rows):
    score = scorer(model)
    with warnings.catch_warnings(action="ignore", category=UnseenValuesWarning):
        for row, wanted in zip(rows, predictions(model, rows), strict=True):
            got = score(row)
            if wanted is None:
                assert got is None, row
            elif model.is_regression:
                _assert_same_numbers(model, row, np.nan if got is None else got[0], np.array(wanted, float))
            else:
                assert got is not None and got[0] in (wanted, str(wanted)), row
                np.testing.assert_allclose(got[1], model.predict_proba([row])[0], rtol=0, atol=1e-15)


def _assert_same_numbers(model, row, got, wanted):
    """Exactly, but for the order in which a row's parts, or a forest's trees, are added up."""
    cells = model.encode([row])[0]
    amounts = np.array(
        [each for tree in getattr(model, "trees", [model]) for each in naive_amounts(tree, cells)]
    )
    slack = 1e-15 * (len(amounts) - 1) * np.abs(amounts).max(initial=0.0, where=np.isfinite(amounts))
    np.testing.assert_allclose(np.ravel(got), wanted.ravel(), rtol=0, atol=slack, err_msg=str(row))
