import gzip
import io
import subprocess
import sys

import pytest

from dtcore import limits
from dtcore.errors import DataError, DataTypeError
from dtcore.files import read_table


def test_bundled_tables_need_no_heavy_library():
    code = (
        "import sys; from dtcore.files import BUNDLED, read_table;"
        "print([read_table(name).shape for name in BUNDLED], {'polars', 'pyarrow', 'chardetng_py'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed == "[(5, 3), (14, 5), (24, 5)] set()\n"


@pytest.mark.parametrize(("name", "original"), [("lenses", "contact-lenses"), ("weather", "weather-nominal")])
def test_bundled_tables_equal_the_public_ones(reference, name, original):
    ours, theirs = read_table(name), read_table(reference / "data" / "classification" / f"{original}.arff")
    assert (ours.columns, ours.to_rows()) == (theirs.columns, theirs.to_rows())


def test_the_textbooks_files(reference):
    shapes = {
        path.stem + path.suffix[:2]: read_table(path).shape
        for path in (reference / "data/textbook").iterdir()
    }
    assert shapes == {
        "lenses.d": (24, 5),
        "lenses.t": (24, 5),
        "lihang_loan_5-1.t": (15, 5),
        "watermelon2_0_Ch.t": (17, 7),
        "watermelon2_0_En.c": (17, 7),
        "watermelon2_0_train_Ch.c": (10, 7),
        "watermelon2_0_valid_Ch.c": (7, 7),
        "watermelon2_0a_Ch.t": (17, 7),
        "watermelon3_0_Ch.c": (17, 9),
        "watermelon3_0_En.c": (17, 9),
    }


def test_a_file_wins_over_a_bundled_table_and_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fish").write_text("a,b\n1,2\n")
    (tmp_path / "lenses").mkdir()
    assert (read_table("fish").shape, read_table("lenses").shape) == ((1, 2), (24, 5))


def test_streams_and_standard_input(monkeypatch):
    data = "a,b\né,2\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(data.encode())), "ascii"))
    for stream in "-", io.StringIO(data), io.BytesIO(data.encode()):
        assert read_table(stream).to_rows() == [["é", 2]]


@pytest.mark.usefixtures("either_size")
def test_a_name_is_no_pattern(read):
    read("a,b\n3,4\n", "t1.csv")
    assert read("a,b\n1,2\n", "t[1].csv").to_rows() == [[1, 2]]


def test_what_is_no_file(tmp_path):
    (tmp_path / "credit.csv").touch()
    for given, message in [
        (tmp_path / "credt.csv", "Did you mean 'credit.csv'"),
        ("lens", "Did you mean 'lenses'"),
        (tmp_path, "Cannot read"),
        ("scheme://place/a.csv", "is a URL"),
        ("a,b\n" * 5000, "not the table's text"),
    ]:
        with pytest.raises(DataError, match=message):
            read_table(given)
    with pytest.raises(DataTypeError, match="not from a list"):
        read_table([[1]])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (gzip.compress(b"a,b\n1,2\n")[:-6], {}, "damaged gzip"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not text"),
        (b"a\n\xe9\n", {"encoding": "utf-8"}, "Line 2 is not utf-8"),
        ("é\n".encode() * 100_000 + b"\xe9\n", {}, "Line 100001 is not utf-8"),
        ("né\n".encode() * 9 + b"n\xe9\n", {}, "Line 10 is not utf-8"),
        (b"a,b\n1,x\n", {"numeric": "b"}, "'x' in column 'b' is not one of its numbers"),
        (b"a,b\n1,x\n", {"numeric": "a", "categorical": "a"}, "both categorical and numeric"),
        (b"a\n", {"encoding": "klingon"}, "no text encoding"),
        (b"a\n", {"separator": ";;"}, "one character"),
        (b"a\n", {"decimal": ";"}, "decimal must be"),
        (b"a\n", {"skip": -1}, "skip must be"),
        (b"a,b\n1,2\n", {"names": ["x"]}, "1 names, but there are 2"),
        (b"size,b\n1,2\n", {"categorical": ["sise"]}, "Did you mean 'size'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_bytes_and_options(read, content, options, message):
    with pytest.raises(DataError, match=message):
        read(content, **options)


def test_a_bomb_is_refused_long_before_it_is_unpacked(read, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_UNPACKED_BYTES", 2**20)
    # It holds 419 million bytes.
    with pytest.raises(
        DataError, match=r"There are [0-9]{2},[0-9]{3},[0-9]{3} bytes or more once it is unpacked"
    ):
        read(gzip.compress(b"0" * 2**22) * 100)


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_ROWS", "MAX_COLUMNS"])
@pytest.mark.parametrize("head", ["a,b\n", "@attribute a real\n@attribute b real\n@data\n"])
def test_limits(read, monkeypatch, limit, head):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(DataError, match="the limit is 1"):
        read(head + "1,2\n3,4\n")


def test_large_files_do_not_wait_for_pandas(tmp_path):
    """pyarrow imports it for its own conversions to NumPy."""
    (tmp_path / "t.csv").write_text("a,b,c\n" + "1.5,x,2024-01-31\n,y,\n" * 20_000)
    code = "import sys, dtcore; print(dtcore.read_table(sys.argv[1]).shape, 'pandas' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code, tmp_path / "t.csv"], capture_output=True, check=True)
    assert ran.stdout.strip() == b"(40000, 3) False"
