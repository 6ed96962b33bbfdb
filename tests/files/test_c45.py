import datetime as dt

import pytest

from dtcore.errors import DataError
from dtcore.files import read_table

NAMES = r"""| The classes
Play, Don't Play.

outlook: sunny, over\,cast,
    rain.   | three
temp: continuous. id: ignore.
size: 0.5, 1.5
who: discrete 20.
"""
DATA = "| a comment\nover\\,cast, 1.5, 7, 0.5, Ann, Don't  Play.\n\nrain,?,8,1.5,Bo,Play\n"


@pytest.fixture
def pair(tmp_path):
    def save(names, data):
        (tmp_path / "t.names").write_bytes(names.encode())
        for suffix in "data", "test":
            (tmp_path / f"t.{suffix}").write_bytes(data.encode())
        return tmp_path / "t.data"

    return save


@pytest.mark.parametrize("suffix", [".names", ".data", ".test"])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n")])
def test_either_file_gives_the_table(pair, suffix, saved):
    table = read_table(pair(saved(NAMES), saved(DATA)).with_suffix(suffix))
    assert table.names == ("outlook", "temp", "size", "who", "class")
    assert table.column("outlook").categories == ("sunny", "over,cast", "rain")
    assert table.to_rows() == [
        ["over,cast", 1.5, "0.5", "Ann", "Don't Play"],
        ["rain", None, "1.5", "Bo", "Play"],
    ]


def test_the_names_may_name_the_target(pair):
    table = read_table(pair("y.\ny: a, b.\ns: [ordered] low, high.\nd: date.\n", "b,high,2024/01/31\n"))
    assert table.to_dict() == {"s": ["high"], "d": [dt.date(2024, 1, 31)], "y": ["b"]}
    assert [column.kind for column in table.columns] == ["ordinal", "numeric", "categorical"]


def test_names_in_prose_are_passed_over(pair):
    path = pair("1. Title: Plants\n\n2. Sources:\n  Someone, in 1936\n", "5.1,3.5,a\n4.9,3.0,b\n")
    table = read_table(path)
    assert table.to_rows() == [[5.1, 3.5, "a"], [4.9, 3.0, "b"]]
    assert "t.names is not in C4.5's format" in table.notes[0]
    with pytest.raises(DataError, match="Line 3 of the names"):
        read_table(path.with_suffix(".names"))


def test_rows_that_differ_from_the_names(pair):
    path = pair(NAMES, "1,2\n3,4\n")
    with pytest.raises(DataError, match=r"In t.data: Line 1 has 2 values.*--format csv"):
        read_table(path.with_suffix(".names"))
    assert read_table(path, format="csv").shape == (2, 2)


def test_accents_match_however_they_are_stored(pair):
    assert read_table(pair("a, b.\nc: u\u0308, o.\n", "ü,a\n")).to_rows() == [["ü", "a"]]


def test_names_alone(read):
    with pytest.raises(DataError, match=r"ending in \.data"):
        read(NAMES, "t.names")


def test_case_weights_are_relative_and_no_feature(pair):
    path = pair(
        "a, b.\nx: continuous.\ncase weight: continuous.\n", "1,10,a\n2,30,b\n3,?,a\n4,N/A,a\n5,0,b\n"
    )
    with pytest.raises(DataError, match=r"rows have weights.*--weight"):
        read_table(path)
    table = read_table(path, weight="w")
    assert (table.names, table["w"]) == (("w", "x", "class"), [0.5, 1.5, 1, 1, 1])
    assert read_table(path, like=table.drop("w").columns).names == ("x", "class")


@pytest.mark.parametrize("entry", ["attributes excluded: p, r.", "attributes included: q."])
def test_attributes_may_be_excluded(pair, entry):
    names = f"a, b.\np: continuous.\nq: time.\nr: u, v.\n{entry}\n"
    assert read_table(pair(names, "N/A,01:02:03,u,a\n")).to_dict() == {"q": [3723], "class": ["a"]}


@pytest.mark.parametrize("declared", ["continuous", "u, v", "[ordered] u, v"])
def test_not_applicable_is_never_taken_for_unknown_unasked(pair, declared):
    path = pair(f"a, b.\nx: {declared}.\ny: discrete 5.\nz: N/A, w.\n", "N/A,N/A,N/A,a\n")
    with pytest.raises(DataError, match=r"Line 1: C5.0 gives N/A in 'x' a branch of its own"):
        read_table(path)
    assert read_table(path, missing="N/A").to_rows() == [[None, None, "N/A", "a"]]


@pytest.mark.parametrize(
    ("names", "feature"),
    [("a, b.\nx: continuous.\ny := x * 2.\n", "formula"), ("x: 5, 9.\nx: continuous.\n", "thresholds")],
)
def test_what_we_lack_is_named(pair, names, feature):
    with pytest.raises(DataError, match=feature):
        read_table(pair(names, "1,a\n2,b\n"))


def test_the_empty_rows_of_a_spreadsheet_are_no_rows(pair):
    assert read_table(pair("a, b.\nx: continuous.\n", "1,a\n,\n, \n")).to_rows() == [[1, "a"]]
