"""`predict` and `show`."""

import csv
import io
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import dtcore


@pytest.fixture
def tree(run):
    run("fit weather --recipe c45 --save t.json")
    return dtcore.load("t.json")


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def test_predictions_are_csv_with_a_line_for_each_row(run, tree):
    table = dtcore.read_table("weather")
    assert run("predict t.json weather").out.split() == ["prediction", *tree.predict(table)]
    header, *rows = rows_of(run("predict t.json weather --proba").out)
    assert header == ["prediction", "P(yes)", "P(no)"]
    assert np.array(rows)[:, 1:].astype(float).tolist() == tree.predict_proba(table).tolist()


def test_one_row_with_no_header_from_standard_input(run, tree):
    assert run("predict t.json -", stdin="Sunny, hot, high, false\n").out == "prediction\nno\n"


def test_a_header_alone_gives_a_header_alone(run, tree):
    assert run("predict t.json - --proba", stdin="outlook,temperature,humidity,windy\n").out.count("\n") == 1


def test_unseen_values_are_counted_and_explained(run, tree):
    ran = run(
        "predict t.json - --explain", stdin="outlook,temperature,humidity,windy\nfoggy,warm,high,TRUE\n"
    )
    assert "2 values unseen in training, taken as missing: 1 in outlook, 1 in temperature" in ran.err
    _, (label, explanation) = rows_of(ran.out)
    assert label == "no"
    assert "outlook is unknown or missing, so 35.7% goes with outlook = sunny" in explanation
    assert ran.out.count("\n") == 2


def test_kept_columns_stay_as_typed_and_as_text(run, tree):
    text = "id,note,outlook,temperature,humidity,windy\n"
    text += "001,=1+1,sunny,hot,high,TRUE\n002,ok,overcast,hot,high,TRUE\n"
    run("predict t.json - --keep id --keep note --keep outlook -o p.csv", stdin=text)
    assert (
        Path("p.csv").read_text() == "id,note,outlook,prediction\n001,'=1+1,sunny,no\n002,ok,overcast,yes\n"
    )


def test_a_lacking_column_is_named(run, tree):
    ran = run("predict t.json -", stdin="outlook,temperature,humidity\nsunny,hot,high\n", status=1)
    assert "lacks the column 'windy'" in ran.err


@pytest.mark.parametrize("line", ["predict t.json weather -o t.json", "show t.json --as text -o t.json"])
def test_the_model_is_never_overwritten(run, tree, line):
    assert "would overwrite" in run(line, status=1).err
    assert dtcore.load("t.json") == tree


def test_regression_has_numbers_and_no_probabilities(run, write):
    write("d.csv", "x,y\n5,0.5\n7,1.5\n")
    run("fit d.csv --recipe cart_regression --pruning none --save r.json")
    assert run("predict r.json d.csv").out == "prediction\n0.5\n1.5\n"
    assert "predicts a number" in run("predict r.json d.csv --proba", status=1).err


def test_each_text_form_is_the_library_s(run, tree):
    forms = {"text": tree, "rules": tree.rules(), "dot": tree.to_dot(), "python": tree.to_python()}
    for form, expected in {**forms, "html": tree.to_html()}.items():
        assert run(f"show t.json --as {form}").out.strip() == str(expected).strip()
    assert run("show t.json --as importances").out.split()[-2:] == ["temperature", "0%"]


def test_the_sql_runs(run, tree):
    database = sqlite3.connect(":memory:")
    database.execute("create table days (outlook, temperature, humidity, windy)")
    database.execute("insert into days values ('rainy', 'hot', 'high', 'TRUE')")
    assert database.execute(run("show t.json --as sql --table days").out).fetchone()[-1] == "no"
    database.close()


def test_files_get_the_form_of_their_suffix(run, tree):
    run("fit weather --recipe c45 --plot a.png --plot a.sql")
    run("show t.json -o b.PDF --draw-depth 1")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert Path("a.sql").read_text().strip() == tree.to_sql().strip()
    assert Path("b.PDF").read_bytes().startswith(b"%PDF")
    assert "</svg>" in run("show t.json --as svg").out
