"""`predict` reads and writes in pieces. Nothing that it says or writes depends on where they end."""

import datetime as dt
import gzip
import io
import random
import shlex
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dtcore
from dtcore.cli import main, predict
from dtcore.files import delimited, parquet, source

N_ROWS = 700
HEADER = ["id", "amount", "count", "day", "city", "note"]


def clean_rows(n_rows=N_ROWS):
    return [
        [
            f"{row + 1}",
            f"{row % 23}.5",
            f"{row % 7}",
            f"2024-01-{row % 28 + 1:02}",
            ["Rome", "Oslo"][row % 2],
            "n",
        ]
        for row in range(n_rows)
    ]


def as_text(rows, header=HEADER, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in ([header] if header else []) + rows)


@pytest.fixture
def tree(run, write):
    rows = [[*row[1:5], "ab"[(float(row[1]) > 9) ^ (row[4] == "Rome")]] for row in clean_rows(200)]
    write("train.csv", as_text(rows, [*HEADER[1:5], "y"]))
    run("fit train.csv --recipe cart --pruning none --save t.json")
    return dtcore.load("t.json")


@pytest.fixture
def each_way(tree, monkeypatch, capsys):
    """Runs `predict` on a file whole and in pieces of several sizes. Gives the outcome, which must be one."""

    def each_way(content, flags=""):
        Path("new.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        outcomes = []
        for small_bytes, piece_bytes in (2**30, 2**30), (0, 2**30), (0, 1), (0, 9000), (2**30, 1):
            monkeypatch.setattr(delimited, "SMALL_BYTES", small_bytes)
            monkeypatch.setattr(delimited, "PIECE_BYTES", piece_bytes)
            monkeypatch.setattr(parquet, "PIECE_CELLS", piece_bytes)
            outcomes.append((main(shlex.split(f"predict t.json new.csv {flags}")), *capsys.readouterr()))
            assert sorted(outcomes[-1][2].splitlines()) == sorted(outcomes[0][2].splitlines()), (
                small_bytes,
                piece_bytes,
            )
            assert outcomes[-1][1].splitlines() == outcomes[0][1].splitlines(), (small_bytes, piece_bytes)
        return outcomes[0]

    return each_way


def changed(*cells):
    rows = clean_rows()
    for row, name, text in cells:
        rows[row][HEADER.index(name)] = text
    return rows


def test_the_result_is_that_of_the_whole_table(each_way, tree):
    rows = changed(
        (3, "city", "Bern"), (650, "city", "Bonn"), (400, "amount", "?"), (500, "note", '"a\nb, ""c"""')
    )
    _, out, err = each_way("Sales\n\n" + as_text(rows, end="\r\n"), "--proba --leaf")
    table = dtcore.read_table("new.csv", like=tree.columns)
    header, *lines = (line.split(",") for line in out.splitlines())
    assert header == ["prediction", "P(a)", "P(b)", "leaf"]
    assert [line[0] for line in lines] == tree.predict(table).tolist()
    assert [list(map(float, line[1:3])) for line in lines] == tree.predict_proba(table).tolist()
    assert [int(line[3]) for line in lines] == tree.apply(table).tolist()
    assert "700 rows" in err and "2 values unseen in training" in err and "Skipped a row" in err


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([(650, "amount", "-")], "Line 652: '-' in column 'amount'"),
        ([(300, "note", '"a\nb"'), (650, "day", "soon")], "Line 653: 'soon' in column 'day'"),
        ([(250, "note", '5" pipe'), (650, "amount", "x")], "Line 652: 'x'"),
        ([(250, "day", "soon"), (650, "amount", "x")], "Line 652: 'x'"),
        ([(250, "amount", "x"), (650, "note", "a,b")], "Line 652 has 7 cells"),
        ([(450, "note", '"open')], "Line 452: a cell that starts with a quote"),
        ([(650, "amount", '"0,5"')], "Line 652: '0,5' in column 'amount' is not one of its numbers with a"),
        ([(250, "count", "1.200"), (650, "count", '"0,5"')], "Line 652: '0,5' in column 'count'"),
        ([(250, "day", "13/01/2024"), (650, "day", "01/13/2024")], "Line 652: '01/13/2024'"),
        ([(250, "count", "$3"), (650, "count", "€3")], "Line 252: '$3'"),
        (
            [(699, "id", "Total"), (699, "day", ""), (699, "city", ""), (699, "note", "")],
            "Line 701 looks like",
        ),
    ],
)
def test_a_late_fault_is_named_and_nothing_is_written(each_way, cells, message):
    status, out, err = each_way(as_text(changed(*cells)))
    assert (status, out) == (1, "") and message in err
    Path("out.csv").write_text("earlier")
    assert main(["predict", "t.json", "new.csv", "-o", "out.csv"]) == 1
    assert Path("out.csv").read_text() == "earlier" and not list(Path().glob(".dtcore*"))


def test_a_late_row_objects_to_an_early_number(each_way):
    rows = [["1.200" if row == 300 else "5", "2", "2024-01-01", "Rome", "1"] for row in range(N_ROWS)]
    assert each_way(as_text(rows, HEADER[1:], ";"), "--keep amount")[1].splitlines()[301].startswith("1.2,")
    rows[690][-1] = "0,5"
    assert "Line 302: '1.200' in column 'amount' may have" in each_way(as_text(rows, HEADER[1:], ";"))[2]


@pytest.mark.parametrize(
    ("cells", "name", "first"),
    [
        ([], "count", "0"),
        ([(650, "count", "2.5")], "count", "0.0"),
        ([(650, "day", "2024-01-01 10:00:00")], "day", "2024-01-01 00:00:00"),
        ([(0, "id", "007")], "id", "007"),
        (
            [(0, "note", "NA"), *((row, "note", "ABC") for row in range(1, 699)), (699, "note", "EU")],
            "note",
            "NA",
        ),
    ],
)
def test_a_kept_column_is_written_one_way(each_way, cells, name, first):
    assert each_way(as_text(changed(*cells)), f"--keep {name}")[1].splitlines()[1].split(",")[0] == first


def test_repeated_headers_and_totals_are_judged_on_all_rows(each_way):
    rows = clean_rows()
    rows[400] = HEADER
    assert "699 rows" in each_way(as_text(rows))[2]
    rows[690][-1] = "note"
    assert "Line 402: 'amount' in column 'amount'" in each_way(as_text(rows))[2]
    rows = [[*row[1:3], "", "", "Total" if at == 699 else "n"] for at, row in enumerate(clean_rows())]
    assert "row of totals" in each_way(as_text(rows + [[""] * 5] * 300, HEADER[1:]))[2]
    rows[5][-1] = "Total"
    assert each_way(as_text(rows, HEADER[1:]))[0] == 0


def test_columns_without_names_are_lined_up_on_all_rows(each_way):
    expected = each_way(as_text(clean_rows()))[1]
    rows = [[*row[:5], "a" if at == 690 else "", ""] for at, row in enumerate(clean_rows())]
    assert each_way(as_text(rows, None))[1] == expected


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_gzip_and_pipes(each_way, monkeypatch, capsys, encoding, pack):
    monkeypatch.setattr(source, "MAPPED_BYTES", 1000)
    content = pack(as_text(changed((690, "note", "déjà vu à la crèche"))).encode(encoding))
    out = each_way(content, "--keep note")[1]
    assert out.splitlines()[691].startswith("déjà vu à la crèche,")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert main(["predict", "t.json", "-", "--keep", "note", "-o", "out.csv.gz"]) == 0
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == out


@pytest.mark.parametrize("seed", range(12))
def test_any_few_odd_cells(each_way, seed):
    chance = random.Random(seed)
    odd = [
        "",
        "?",
        "NA",
        "007",
        "1.200",
        '"1,200"',
        '"0,5"',
        "7.5",
        "3 kg",
        "$4",
        "x",
        "ROME",
        "Total",
        "city",
    ]
    odd += ["01/02/2024", "13/01/2024", "45292", '"a\r\nb"', "2024-01-01 10:00:00", '5"', " 4 "]
    names = chance.sample(HEADER, 3)
    rows = changed(*((chance.randrange(N_ROWS), chance.choice(names), chance.choice(odd)) for _ in range(3)))
    if chance.random() < 0.5:
        rows = [[cell.removesuffix(".5") for cell in row] for row in rows]
    status, out, _ = each_way(
        as_text(rows, end=chance.choice(["\n", "\r\n", "\r"])),
        "--keep id --keep count --keep day --keep city",
    )
    assert out == "" if status else out.count("\n") > N_ROWS


def test_a_refused_row_is_counted_from_the_start(each_way, run, monkeypatch):
    run("fit train.csv --recipe id3 --missing refuse --categorical count --save t.json")
    monkeypatch.setattr(predict, "SLICE_CELLS", 1000)
    rows = changed((650, "city", ""), (650, "amount", ""), (650, "count", ""), (650, "day", ""))
    assert "Row 650 (counting from 0)" in each_way(as_text(rows))[2]


def test_parquet_in_and_out_keeps_types(each_way, tree, run):
    expected = each_way(as_text(clean_rows()), "--proba --leaf")[1]
    table = dtcore.read_table("new.csv", like=tree.columns)
    prices = pa.array([None] * 600 + [Decimal("0.10")] * 100, pa.decimal128(5, 2))
    pq.write_table(pa.table(table.to_dict() | {"price": prices}), "new.parquet")
    assert each_way(Path("new.parquet").read_bytes(), "--proba --leaf")[1] == expected
    run("predict t.json new.parquet --keep price --proba --leaf --explain -o out.parquet")
    written = pq.read_table("out.parquet")
    assert written["price"].combine_chunks() == prices
    assert written["prediction"].to_pylist() == tree.predict(table).tolist()
    np.testing.assert_array_equal(written["P(b)"], tree.predict_proba(table)[:, 1])
    np.testing.assert_array_equal(written["leaf"], tree.apply(table))


@pytest.mark.parametrize(("late_id", "first_id"), [("700", 1), ("0700", "1")])
def test_text_gets_one_type_in_parquet(each_way, late_id, first_id):
    rows = changed(
        (699, "id", late_id), (1, "count", ""), (1, "day", ""), (1, "note", ""), (0, "note", "=1+1")
    )
    each_way(as_text(rows), "--keep id --keep count --keep day --keep amount --keep note -o out.parquet")
    first, second = pq.read_table("out.parquet").to_pylist()[:2]
    assert list(first.values())[:5] == [first_id, 0, dt.date(2024, 1, 1), 0.5, "=1+1"]
    assert (second["count"], second["day"], second["note"]) == (None, None, None)


def test_no_rows_and_clashing_names(each_way, run):
    assert each_way(as_text([]), "--leaf")[1] == "prediction,leaf\n"
    run("predict t.json new.csv --keep id -o out.parquet")
    assert pq.read_table("out.parquet").shape == (0, 2)
    assert "two columns named 'id'" in run("predict t.json new.csv --keep id --keep id -o o.pq", status=1).err
