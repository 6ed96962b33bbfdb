import datetime as dt
import io
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dtcore.errors import DataError
from dtcore.files import bulk, delimited, read_table
from dtcore.files.dates import read_date
from dtcore.files.numbers import read_number


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("1,234", 1234, 1.234),
        ("-1.234", -1.234, -1234),
        ("0.123", 0.123, None),
        ("0,123", None, 0.123),
        ("1,23,456.5", 123456.5, None),
        ("1 234,5", None, 1234.5),
        ("1'234.5", 1234.5, None),
        ("1,5E-3", None, 0.0015),
        ("−３.５", -3.5, None),
        ("3.5-", -3.5, None),
        ("-$5", -5, -5),
    ],
)
def test_number_spellings(text, point, comma):
    assert read_number(text)[:2] == (point, comma)


@pytest.mark.parametrize("text", ["1_000", "1.2.3", "1-2", "--1", "-(1)", "(1", "0x10", "<5", "1,2,3", "."])
def test_what_is_no_number(text):
    assert read_number(text) is None


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2024-01-31",
            "2024/1/31",
            "2024.01.31",
            "2024年1月31日",
            "31.01.2024",
            "31.1.2024",
            "31/1/24",
            "1/31/2024",
        ),
        *(
            "31-01-2024",
            "31 Jan 2024",
            "31-Jan-24",
            "31JAN2024",
            "Jan 31, 2024",
            "Wednesday, January 31st, 2024",
        ),
        *("1/31/2024 12:00 AM", "2024-01-31T01:00:00+01:00", "2024-01-31 00:00:00 UTC", "31.01.2024 0:00"),
    ],
)
def test_date_spellings(text):
    assert set(read_date(text)) - {None} == {dt.datetime(2024, 1, 31, tzinfo=dt.UTC).timestamp()}


@pytest.mark.parametrize("text", ["1.2.10", "10-12", "1-2-10", "2024-13-01", "31 Foo 2024", "20240131"])
def test_what_is_no_date(text):
    assert read_date(text) is None


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("mark", ".,")
def test_numbers_are_the_doubles_that_float_gives(read, mark):
    doubles = np.random.default_rng(0).integers(0, 2**63 - 2**52, 1000).view(np.float64).tolist()
    texts = [form.format(double) for double in doubles for form in ("{!r}", "{:.25e}", "-{:.7e}")]
    texts += [
        "9007199254740993",
        "2.2250738585072011e-308",
        "1e400",
        "1.00000000000000011102230246251565404236316680908203126",
    ]
    table = read("a;b\n" + "".join(f"{text.replace('.', mark)};x\n" for text in texts))
    assert table["a"] == list(map(float, texts))


def test_a_large_regular_file_is_parsed_by_pyarrow_once(read):
    text = "a,b,c,d\n" + "1.5,7,x,2024-01-31 10:00:00\n?,8,y,\n" * 10_000 + "\n"
    with (
        mock.patch.object(bulk.csv, "read_csv", wraps=bulk.csv.read_csv) as parse,
        mock.patch.object(delimited, "_gather", None),
    ):
        table = read(text)
    assert parse.call_count == 1
    assert table.to_rows() == [[1.5, 7, "x", dt.datetime(2024, 1, 31, 10)], [None, 8, "y", None]] * 10_000


CELLS = st.sampled_from(
    [
        *(
            "1",
            "2.5",
            "-0",
            "1e3",
            "007",
            " 4",
            "5 ",
            "",
            " ",
            "?",
            "NA",
            "nan",
            "inf",
            "x",
            "X",
            " y",
            "é",
            "1.234",
        ),
        *(
            '"x"',
            '""',
            '"1"',
            '"a,b"',
            '"1,5"',
            ' "z"',
            '"q" ',
            '"l\nm"',
            '5"',
            "2024-01-31",
            "2024-02-30",
            "1,2",
            "\r",
            '"1,234"',
            "950",
            '"a""b" ,c"',
            '"k"l',
            '"l\r\nm"',
        ),
    ]
)


@given(
    first=st.lists(st.sampled_from(["1", "2.5", "x", "?", "2024-01-31", '"0,5"']), min_size=3, max_size=3),
    rows=st.lists(st.lists(CELLS, min_size=3, max_size=3) | st.lists(CELLS, max_size=4), max_size=3),
    end=st.sampled_from(["\n", "\r\n"]),
    for_tree=st.booleans(),
)
@example(first=["1", "1", "1"], rows=[["1", "1.234", '"1,5"']], end="\n", for_tree=False)
@example(first=["1", "1", '"0,5"'], rows=[["1", "1", "x"], ["1", "1.234", "x"]], end="\n", for_tree=False)
@example(first=["1", "2.5", '"0,5"'], rows=[['"1,234"', "1", "1"]], end="\n", for_tree=False)
@example(first=["1", "1", "1"], rows=[["", "", ""], ["1"]], end="\n", for_tree=False)
def test_size_changes_nothing(first, rows, end, for_tree):
    text = end.join(map(",".join, [["a", "b", "c"], *[first] * 200, *rows])) + end
    layout = {"header": True, "separator": ",", "encoding": "utf-8"}
    like = read_table(io.StringIO("a,b,c\n" + ",".join(first)), **layout).columns if for_tree else None

    def outcome():
        try:
            table = read_table(io.BytesIO(text.encode()), like=like, **layout)
        except DataError as error:
            return str(error)
        return table.columns, table.to_dict()

    small = outcome()
    with mock.patch.object(delimited, "SMALL_BYTES", 0):
        assert outcome() == small
