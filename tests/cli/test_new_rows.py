"""A tree reads new rows as it read its own, through `predict`, `--test` and `like=`."""

import datetime as dt
import json
from pathlib import Path

import pytest

import dtcore
from dtcore.files import delimited

GERMAN = "amount;y\n" + "120,50;low\n80;low\n1.200;high\n2.500,10;high\n" * 3
ENGLISH = "amount;y\n" + "120.50;low\n80;low\n1,200;high\n2,500.10;high\n" * 3
DAY_FIRST = "day,y\n" + "13/01/2024,early\n05/01/2024,early\n01/02/2024,late\n20/02/2024,late\n" * 3
MONTH_FIRST = "day,y\n" + "01/13/2024,early\n01/05/2024,early\n02/01/2024,late\n02/20/2024,late\n" * 3
MARKED = "x,y\n" + "1,a\n2,a\n8,b\n9,b\n9,b\n-999,b\n" * 3
PAIRS = "p,q,y\n" + "1,5,a\n2,6,b\n" * 3


@pytest.fixture(params=["small", "large"], autouse=True)
def either_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)


@pytest.fixture
def learn(run, write):
    def learn(text, flags=""):
        write("train.csv", text)
        run(f"fit train.csv --save t.json {flags}")
        return dtcore.load("t.json")

    return learn


@pytest.mark.parametrize(
    ("training", "flags", "cell", "value", "label"),
    [
        (GERMAN, "", "1.200", 1200, "high"),
        (GERMAN, "", "1,200", 1.2, "low"),
        (GERMAN, "", "7.5", 7.5, "low"),
        (ENGLISH, "", "1,200", 1200, "high"),
        (ENGLISH, "", "1.200", 1.2, "low"),
        ("amount,y\n" + "80,low\n900,high\n" * 3, "--decimal ,", "1.200", 1200, "high"),
        (DAY_FIRST, "", "01/02/2024", dt.date(2024, 2, 1), "late"),
        (MONTH_FIRST, "", "01/02/2024", dt.date(2024, 1, 2), "early"),
        (DAY_FIRST, "", "45350", dt.date(2024, 2, 28), "late"),
        (MARKED, "--missing-values=-999", "-999", None, "b"),
        (MARKED, "--missing-values=-999", "-999.0", None, "b"),
        ("x,y\n" + "01,a\n02,a\n11,b\n12,b\n" * 2, "--numeric x", "00", 0, "a"),
        ("x,y\n" + "1 kg,a\n9 kg,b\n" * 3, "", "12kg", 12, "b"),
    ],
)
def test_one_row_is_read_as_training_was(run, write, learn, training, flags, cell, value, label):
    tree = learn(training, flags)
    name = tree.columns[0].name
    path = write("new.csv", f"{name};y\n{cell};{label}\n")
    assert dtcore.read_table(path, like=tree.columns)[name] == [value]
    assert run("predict t.json new.csv").out.split() == ["prediction", label]
    assert "Test error: 0 of 1" in run(f"fit train.csv --test new.csv {flags}").out


@pytest.mark.parametrize(
    ("training", "rows", "flag"),
    [
        (GERMAN, "amount\n1.200\n7.5\n", "--decimal ."),
        (ENGLISH, "amount;other\n1.200;0,5\n", "--decimal ,"),
        (PAIRS, "p;q\n1,200;5\n0,5;6\n", "--decimal ,"),
        (DAY_FIRST, "day\n01/02/2024\n01/13/2024\n", "--month-first"),
        ("day,y\n" + "2024-01-05,a\n2024-02-05,b\n" * 3, "day\n01/02/2024\n13/01/2024\n", "--day-first"),
        ("p,q,y\n" + "4,5,0.5\n2,6,1.5\n" * 3, "1,5,7\n2,6,7\n3,5,7\n", "--row-numbers"),
    ],
)
def test_other_rows_may_object_but_never_decide(run, learn, training, rows, flag):
    learn(training, "--recipe cart_regression --pruning none" if "1.5" in training else "")
    assert flag.split()[0] in run("predict t.json -", stdin=rows, status=1).err
    run(f"predict t.json - {flag}", stdin=rows)


def test_another_unit_is_refused(run, learn):
    learn("x,y\n" + "1 kg,a\n9 kg,b\n" * 3)
    assert "not one of its numbers of kg" in run("predict t.json -", stdin="x\n500 g\n", status=1).err


def test_markers_are_remembered_from_any_format_and_added_to(run, write):
    write("d.arff", "@attribute x real\n@attribute y {a,b}\n@data\n" + MARKED.partition("\n")[2])
    run("fit d.arff --missing-values=-999 --save t.json")
    columns = dtcore.load("t.json").columns
    assert dtcore.read_table("d.arff", like=columns)["x"][5] is None
    assert dtcore.read_table(write("n.csv", "x\n-999\n-\n3\n"), like=columns, missing="-")["x"] == [
        None,
        None,
        3,
    ]


def test_a_regression_target_is_read_as_in_training(run, write):
    write("train.csv", "x;y\n" + "5;120,50\n7;1.200\n" * 3)
    write("test.csv", "x;y\n7;1.200\n")
    assert (
        "Test error: RMSE 0,"
        in run("fit train.csv --recipe cart_regression --pruning none --test test.csv").out
    )


@pytest.mark.parametrize(
    "notation", [[], {"decimal": ";"}, {"day_first": "yes"}, {"unit": 1}, {"missing": "?"}, {"missing": [1]}]
)
def test_a_damaged_notation_is_refused_and_none_is_needed(learn, notation):
    tree = learn(GERMAN)
    document = json.loads(Path("t.json").read_text())
    assert document["columns"][0].pop("notation") == {"decimal": ","}
    Path("t.json").write_text(json.dumps(document))
    assert dtcore.load("t.json") == tree
    document["columns"][0]["notation"] = notation
    Path("t.json").write_text(json.dumps(document))
    with pytest.raises(dtcore.TreeFileError, match="damaged"):
        dtcore.load("t.json")


@pytest.mark.parametrize(
    ("rows", "n_rows"),
    [("1,5\n,\n2,6\n", 3), (",\n1,5\n\n2,6\n,\n\n", 4), ("Title\n,\np,q\n,\n1,5\n?,?\n", 3)],
)
def test_a_row_with_no_values_gets_its_line(run, learn, rows, n_rows):
    learn(PAIRS)
    assert run("predict t.json -", stdin=rows).out.count("\n") == 1 + n_rows


def test_in_one_column_a_blank_line_is_a_row(run, learn):
    learn(MARKED, "--missing-values=-999")
    assert run("predict t.json -", stdin='x\n1\n\n""\n1\n').out.split() == ["prediction", *"abba"]


def test_totals_are_refused_by_every_command(run, write, learn):
    learn("city,x,y\n" + "Rome,1,a\nOslo,2,b\n" * 3)
    write("new.csv", "id,city,x\nk,Rome,1\nl,Oslo,2\n,Total,3\n,,\n")
    write("ids.csv", "id,city,x\nk,Rome,1\nl,Oslo,2\nTotal,,3\n")
    for line in "predict t.json new.csv", "predict t.json ids.csv --keep id", "fit ids.csv --ignore id":
        assert "Line 4 looks like a row of totals" in run(line, status=1).err
    assert run("predict t.json ids.csv --categorical id").out.count("\n") == 4


def test_a_test_file_in_the_style_of_uci(run, write):
    rows = [
        f"{age}, {'Clerk' if age % 2 else 'Smith'}, {'low' if age < 26 else 'high'}" for age in range(20, 32)
    ]
    write("pay.data", "\n".join(rows))
    write("pay.test", "|a remark\n" + ".\n".join(rows) + ".\n")
    assert "Test error: 0 of 12" in run("fit pay.data --test pay.test").out
    write("pay.test", "\n".join(row.rpartition(",")[0] for row in rows))
    assert "use dtcore predict" in run("fit pay.data --test pay.test", status=1).err
    write("pay.names", "low, high.\nage: continuous.\njob: Clerk, Smith.\n")
    assert "use dtcore predict" in run("fit pay.data --test pay.test --save t.json", status=1).err
    run("fit pay.data --save t.json")
    assert run("predict t.json pay.test").out.split()[1:] == ["low"] * 6 + ["high"] * 6


@pytest.mark.parametrize("above", ["p,q,y\n", "", "k,l,m\nn,o,r\np,q,y\n"])
def test_skip_takes_no_row_from_the_test_file(run, write, above):
    write("train.csv", "k,l,m\nn,o,r\n" + PAIRS)
    write("test.csv", above + PAIRS.partition("\n")[2])
    assert "Test error: 0 of 6" in run("fit train.csv --skip 2 --test test.csv").out


def test_numeric_is_an_exception_to_all_categorical(learn):
    tree = learn("p,q,y\n" + "01,5,a\n02,6,b\n" * 3, "--categorical all --numeric p")
    assert [column.kind for column in tree.columns] == ["numeric", "categorical"]
