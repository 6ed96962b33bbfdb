"""Narrow floats and nanoseconds take the same branches in every form that a row can come in."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import dtcore
from dtcore.cli import main
from dtcore.data.precision import clear_of_both_readings, for_stored_values
from dtcore.sklearn import TreeClassifier

TENTHS = np.arange(1, 41) / 10
CLASSES = [0, 0, 1, 1, 1] * 8
SNAPPING = dtcore.ID3.replace(numeric_split="threshold(snap=True)")
FORMS = {
    "array": lambda x: x[:, None],
    "rows": lambda x: [[value] for value in x],
    "pandas": lambda x: pd.DataFrame({"x0": x}),
    "polars": lambda x: pl.DataFrame({"x0": x}),
    "arrow": lambda x: pa.table({"x0": x}),
    "table": lambda x: dtcore.data.as_table({"x0": x}).take(np.arange(len(x))),
}


def csv_of(x):
    return dtcore.read_table(io.StringIO(pd.DataFrame({"x0": x}).to_csv(index=False)))


def assert_every_way_gives(tree, x, wanted):
    module, table = {}, {"x0": x}
    exec(tree.to_python(), module)
    found = {name: tree.predict(form(x)).tolist() for name, form in FORMS.items()} | {
        "one by one": [tree.predict({"x0": value})[0] for value in x],
        "pandas rows": [tree.predict(row)[0] for _, row in pd.DataFrame(table).iterrows()],
        "encoded": tree.labels_encoded(tree.encode(table)).tolist(),
        "probabilities": tree.predict_proba(table).argmax(axis=1).tolist(),
        "nodes": tree.labels[tree.apply(table)].tolist(),
        "explained": [each.prediction for each in tree.explain_each(table)],
        "rules": [tree.rules().matching([value])[0][0].label for value in x],
        "python": [module["predict"]({"x0": value}) for value in x],
    }
    assert found == dict.fromkeys(found, wanted)


@given(st.sampled_from([16, 32]), st.floats(allow_nan=False, width=32), st.floats(-1e-3, 1e-3))
@example(32, 33554448.0, 2 / 33554448)  # midway to the next float32, and also how this one is written
@example(32, float(np.float32(0.7)), 0.0)
@example(32, float(np.float32(0.6)), -2e-8)
def test_thresholds_against_both_readings(bits, near, offset):
    threshold = np.array([near * (1 + offset)])
    with np.errstate(over="ignore"):
        nearest = threshold.astype(f"float{bits}")[0]
        neighbours = np.nextafter(nearest, -np.inf), nearest, np.nextafter(nearest, np.inf)
    cleared, raised = clear_of_both_readings(threshold, bits), for_stored_values(threshold, bits)
    for value in neighbours:
        stored, written = float(value), float(str(value))
        assert (stored <= cleared) == (written <= cleared) == (stored <= threshold)
        assert (stored <= raised) == (min(stored, written) <= threshold)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_tree_of_float32_predicts_them_written_or_widened(form):
    x = TENTHS.astype(np.float32)
    tree = SNAPPING.fit(form(x), CLASSES)
    for same in (form(x), csv_of(x), x.tolist()):
        assert tree.predict(same).tolist() == CLASSES


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("recipe", [SNAPPING, dtcore.ID3])
def test_neighbouring_narrow_floats_stay_apart_when_written(recipe, dtype):
    for start in (0.1, 2.0 ** (np.finfo(dtype).nmant + 2)):
        x = dtype(start) + np.spacing(dtype(start)) * np.arange(40, dtype=dtype)
        tree = recipe.fit(x[:, None], CLASSES)
        assert tree.predict(x).tolist() == tree.predict(list(map(str, x))).tolist() == CLASSES


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_tree_of_doubles_predicts_their_narrow_floats(dtype, monkeypatch):
    tree, x = SNAPPING.fit(TENTHS[:, None], CLASSES), TENTHS.astype(dtype)
    if dtype is np.float16:  # which older releases of polars lack
        monkeypatch.delitem(FORMS, "polars")
    assert_every_way_gives(tree, x, CLASSES)
    monkeypatch.setattr("dtcore.tree.model.LONG_ARRAY", 0)
    assert TreeClassifier(SNAPPING).fit(TENTHS[:, None], CLASSES).score(x[:, None], CLASSES) == 1


def test_doubles_are_compared_exactly_beside_narrow_floats():
    tree = SNAPPING.fit({"a": [0.6, 0.7] * 2, "b": [0.6, 0.6, 0.7, 0.7]}, [0, 1, 2, 3])
    single, double = np.float32([0.6]), [float(np.float32(0.6))]
    given = [(single, single), (double, single), (single, double), (double, double)]
    assert [tree.predict({"a": a, "b": b})[0] for a, b in given] == [0, 1, 2, 3]


def test_a_surrogate_reads_a_narrow_float_alike():
    recipe = dtcore.CART.replace(numeric_split="threshold(snap=True)", pruning=[])
    tree = recipe.fit({"a": [1, 1, 2, 2, 2], "b": [0.6, 0.6, 0.7, 0.7, 0.7]}, CLASSES[:5])
    assert tree.predict({"a": None, "b": np.float32(0.6)}).tolist() == [0]


def test_thresholds_on_doubles_stay_on_the_values_even_if_float32_holds_them():
    x = TENTHS.astype(np.float32).astype(np.float64)
    tree = SNAPPING.fit(x[:, None], CLASSES)
    assert {node.test.threshold for node in tree.nodes() if node.test} <= set(x.tolist())


@pytest.mark.parametrize(("learnt", "new"), [("t.parquet", "t.csv"), ("t.csv", "t.parquet")])
def test_the_command_line_takes_parquet_and_its_csv_alike(learnt, new, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = pl.DataFrame({"x": TENTHS.astype(np.float32), "y": CLASSES})
    frame.write_parquet("t.parquet")
    frame.write_csv("t.csv")
    recipe = ["--recipe", "id3", "--numeric-split", "threshold(snap=True)"]
    assert main(["fit", learnt, *recipe, "--save", "t.json"]) == 0
    capsys.readouterr()
    assert main(["predict", "t.json", new]) == 0
    assert capsys.readouterr().out.split()[1:] == list(map(str, CLASSES))


@pytest.mark.parametrize("start", ["2024-01-01T00:00:02.999995", "1969-12-31T23:59:58.999995"])
def test_a_time_counts_whole_microseconds_in_every_form(start):
    x = np.datetime64(start, "ns") + np.arange(40) * np.timedelta64(137, "ns")
    wanted = (np.arange(40) * 137 // 1000 % 2).tolist()
    tree = dtcore.ID3.fit({"x0": x}, wanted)
    assert_every_way_gives(tree, x, wanted)
    assert tree.predict(csv_of(x)).tolist() == tree.predict(x.astype(str)).tolist() == wanted
    assert len(dtcore.ID3.fit({"x0": x}, wanted, categorical="all").columns[0].categories) == 6


def test_a_duration_keeps_its_nanoseconds_in_every_form():
    x = np.arange(-20, 20) * np.timedelta64(137, "ns")
    tree, boxed, module = dtcore.ID3.fit({"x0": x}, CLASSES), [*pd.Series(x), pd.NaT], {}
    assert_every_way_gives(tree, x, CLASSES)
    assert dtcore.ID3.fit({"x0": boxed[:-1]}, CLASSES) == tree
    exec(tree.to_python(), module)
    assert [module["predict"]({"x0": value}) for value in boxed] == tree.predict({"x0": boxed}).tolist()
