import datetime as dt
import gzip
import io

import pytest
from scipy.io import arff

from dtcore.errors import DataError
from dtcore.files import read_table

HEAD = "@relation r\n@attribute x numeric\n@attribute c {b, a, NA}\n@data\n"


def test_quotes_escapes_comments_and_dates(read):
    table = read(
        r"""% a comment, with a ' quote
        @RELATION 'a b'
        @ATTRIBUTE 'it\'s x' INTEGER [0,9] % more
        @attribute c{"a,b", '?', '50%',
            '{x}', 青绿}
        @attribute s string
        @attribute d date "dd/MM/yyyy 'at' HH:mm"
        @attribute e DATE
        @Data
        1, 'a,b', "x\ty\\\u00e9\ud83d\ude00", '31/01/2024 at 10:30', 2024-01-31T01:02:03 % end

        ? '?' ? ? ?
        '2',青绿,'',?,?
        """,
        "t.txt",
    )
    assert table.columns[1].categories == ("a,b", "?", "50%", "{x}", "青绿")
    assert table.to_dict() == {
        "it's x": [1, None, 2],
        "c": ["a,b", "?", "青绿"],
        "s": ["x\ty\\é😀", None, ""],
        "d": [dt.datetime(2024, 1, 31, 10, 30), None, None],
        "e": [dt.datetime(2024, 1, 31, 1, 2, 3), None, None],
    }


def test_a_sparse_row_leaves_out_zeros_and_first_values(read):
    assert read(HEAD + "{}\n{1 a, 0 2}\n{0 ?}\n3,NA\n").to_rows() == [
        [0, "b"],
        [2, "a"],
        [None, "b"],
        [3, "NA"],
    ]


def test_row_weights_are_never_dropped_silently(read):
    text = HEAD + "1,a,{2.5}\n2,b\n{0 3}, {4}\n"
    with pytest.raises(DataError, match="--weight"):
        read(text)
    assert read(text, weight="w").to_dict() == {"w": [2.5, 1, 4], "x": [1, 2, 3], "c": ["a", "b", "b"]}
    assert read(HEAD + "1,a,{1}\n").names == ("x", "c")


def test_options_apply_or_are_noted(read):
    table = read(HEAD + "1,NA\n-9,z\n", names=["p", "q"], categorical="p", missing=["-9", "z", "NA"], sheet=1)
    assert table.to_dict() == {"p": [1, None], "q": ["NA", None]}
    assert table.column("p").kind == "categorical"
    assert table.notes == ("The format 'arff' has no use for sheet.",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "1,a\n2,z\n", "Line 6: 'z' in column 'c' is not one of its declared values"),
        (HEAD + "1,a\n\nbig,a\n", "Line 7: 'big' in column 'x' is not a number"),
        (HEAD + "1\n", "Line 5 has 1 values, but 2"),
        (HEAD + "1,'a\n", "Line 5: the quote"),
        (HEAD + "{2 a}\n", "Line 5: '2' is repeated, or is not a position"),
        (HEAD + "{0 1, 0 2}\n", "Line 5: '0' is repeated"),
        (HEAD + "{0 1\n", "Line 5: a sparse row"),
        (HEAD + "1,a,{w}\n", "Line 5: the row's weight"),
        ("@attribute a {x, y\n@data\n", "Line 1: .* closing brace"),
        ("@attribute a relational\n", "Line 1: the type of 'a'"),
        ("@attribute a date yyyy-ww\n", "Line 1: cannot use 'ww'"),
        ("@attribute a real\n@attribute a real\n@data\n", "Duplicate"),
        ("@attribute a real\n", "needs an @data"),
        ("@data\n", "after the @attribute"),
    ],
)
def test_damage_is_named(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text, "t.arff")


@pytest.mark.parametrize(
    "name", ["classification/labor.arff", "classification/vote.arff", "regression/cal-housing.arff.gz"]
)
def test_public_sets_read_as_scipy_reads_them(reference, name):
    path = reference / "data" / name
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rows, meta = arff.loadarff(io.StringIO(data.decode().replace("'", "")))
    expected = [[cell.decode() if isinstance(cell, bytes) else cell for cell in row] for row in rows.tolist()]
    table = read_table(path)
    assert list(table.names) == meta.names()
    assert table.to_rows() == [
        [None if cell == "?" or cell != cell else cell for cell in row] for row in expected
    ]


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ('"yy-MM-dd"', "55-01-02", "1955-01-02T00:00:00Z"),
        ('"yy-MM-dd"', "30-01-02", "2030-01-02T00:00:00Z"),
        ('"yy-MM-dd"', "1955-01-02", "1955-01-02T00:00:00Z"),
        ('"yyMMdd"', "550131", "1955-01-31T00:00:00Z"),
        ('"HH:mm:ss.S"', "01:02:03.5", "1970-01-01T01:02:03.005Z"),
        ('"HH:mm:ss.SSS"', "01:02:03.123", "1970-01-01T01:02:03.123Z"),
        ('"MM-dd"', "03-04", "1970-03-04T00:00:00Z"),
        ('"yyyyMMddHHmmssSSS"', "20240131102030005", "2024-01-31T10:20:30.005Z"),
        ('"yyyy-MM-dd HH:mm z"', "2024-07-31 10:00 EST", "2024-07-31T15:00:00Z"),
        ('"yyyy-MM-dd HH:mm z"', "2024-01-31 10:00 CEST", "2024-01-31T08:00:00Z"),
        ('"yyyy-MM-dd HH:mm z"', "2024-01-31 10:00 GMT-8:00", "2024-01-31T18:00:00Z"),
        ('"yyyy-MM-dd HH:mmX"', "2024-01-31 10:00+05", "2024-01-31T05:00:00Z"),
        ('"yyyy-MM-dd HH:mmXXX"', "2024-01-31 10:00-03:30", "2024-01-31T13:30:00Z"),
        ('"yyyy-MM-dd kk:mm"', "2024-01-31 24:30", "2024-01-31T00:30:00Z"),
        ('"KK:mm a"', "00:30 PM", "1970-01-01T12:30:00Z"),
        ('"hh:mm"', "12:30", "1970-01-01T00:30:00Z"),
        ('"EEE MMM dd HH:mm:ss zzz yyyy"', "Wed Jan 31 10:00:00 EST 2024", "2024-01-31T15:00:00Z"),
        ('"d MMMM yyyy"', "1 Feb 2024", "2024-02-01T00:00:00Z"),
        ('"yyyy-DDD"', "2024-060", "2024-02-29T00:00:00Z"),
        ('"yyyy-MM-dd" {2.0}', "2024-01-31", "2024-01-31T00:00:00Z"),
        ("{2.0}", "2024-01-31T01:02:03", "2024-01-31T01:02:03Z"),
        ('"yyyy-MM-dd"', "{1 5}", "1970-01-01T00:00:00Z"),
        ("", "{1 5}", "1970-01-01T00:00:00Z"),
    ],
)
def test_dates_have_the_values_that_weka_gave(read, pattern, text, expected):
    """Weka 3.9.7, run in UTC in 2027. Like it, the reader will take 55 for 2055 from 2035 on."""
    if text.startswith("55") and dt.date.today().year >= 2035:
        expected = expected.replace("19", "20", 1)
    row = text if text.startswith("{") else f"'{text}',1"
    table = read(f"@attribute d date {pattern}\n@attribute x real\n@data\n{row}\n", "t.arff")
    assert table.cells[0].tolist() == [dt.datetime.fromisoformat(expected).timestamp()]


@pytest.mark.parametrize(
    ("pattern", "text"),
    [("kk:mm", "00:30"), ("hh:mm", "13:30"), ("MM-dd", "02-29"), ("ss.S", "03.5000"), ("HH z", "10 XYZ")],
)
def test_impossible_dates_are_refused(read, pattern, text):
    with pytest.raises(DataError, match=r"Line 3: .* is not a date like"):
        read(f"@attribute d date '{pattern}'\n@data\n'{text}'\n", "t.arff")


def test_a_declared_column_of_numerals_can_be_read_as_numbers(read):
    assert read("@attribute a {01,2,x}\n@data\n2\n01\n?\n", "t.arff", numeric="a")["a"] == [2, 1, None]
