"""Reading a file with a tree's columns."""

import numpy as np
import pytest

from dtcore.data import encode, prepare
from dtcore.errors import DataError

pytestmark = pytest.mark.usefixtures("either_size")

ROWS = "1,007,1.5,EU,yes\n2,12,2.5,NA,no\n3,12,4,US,no\n"


@pytest.fixture(params=["named", "unnamed"])
def learned(read, request):
    table = read(("n,code,size,area,ok\n" if request.param == "named" else "") + ROWS)
    return prepare(table, table.names[-1], task="classification")


@pytest.mark.parametrize("with_target", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "12,3,NA",
        "12,3,NA,no",
        "9,12,3,NA,no",
        "9,12,3,NA",
        "12;3,0;NA",
        "code,size,area\n12,3,NA",
        "12,3,NA,",
    ],
)
def test_one_row_is_enough(read, learned, text, with_target):
    columns = learned.table.columns
    table = read(text, like=(*columns, learned.target) if with_target else columns)
    encoded = encode(table, columns)
    assert (encoded.cells.tolist(), encoded.unseen) == ([[1, 3, 1]], {})


def test_the_target_gets_its_name(read, learned):
    table = read("12,3,NA,no", like=(*learned.table.columns, learned.target))
    assert table[learned.target.name] == ["no"]


def test_an_empty_cell_keeps_its_place(read, learned):
    columns = learned.table.columns
    np.testing.assert_equal(encode(read("007,,us", like=columns), columns).cells, [[0, np.nan, 2]])


def test_names_and_values_match_in_any_case_and_order(read):
    columns = read("code,size,area\n007,1,EU\n12,2,US\n").columns
    text = " AREA ,junk,Size,code\neu,1,5,7\nUS.,2,6,007\nUs,x,7,12\n"
    encoded = encode(read(text, like=columns), columns)
    np.testing.assert_equal(encoded.cells, [[np.nan, 5, 0], [0, 6, 1], [1, 7, 1]])
    assert encoded.unseen == {"code": 1}


def test_a_column_of_the_tree_is_never_taken_for_row_numbers(read):
    columns = read("id,a,b\n5,1,x\n5,2,y\n").columns
    assert read("id,a,b\n1,1,x\n2,1,x\n3,1,x\n", like=columns)["id"] == [1, 2, 3]


def test_a_column_that_was_empty_keeps_its_place(read):
    columns = prepare(read("5,,7,x\n1,,3,y\n"), -1, task="classification").table.columns
    assert encode(read("4,5,6", like=columns), columns).cells.tolist() == [[4, 5, 6]]


def test_a_target_that_came_first(read):
    learned = prepare(read("p,1.5,x\ne,2,y\np,3,y\n"), 0, task="classification")
    columns = learned.table.columns
    for text in "e,7,y", "7,y":
        assert encode(read(text, like=columns), columns).cells.tolist() == [[7, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("12,big,EU", "Line 1: 'big' in column .* is not one of its numbers"),
        ("12,1,EU,a,b,c,d", "Its 7 columns .*--names"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(read, learned, text, message):
    with pytest.raises(DataError, match=message):
        read(text, like=learned.table.columns)
