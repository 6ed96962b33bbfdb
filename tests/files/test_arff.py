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
