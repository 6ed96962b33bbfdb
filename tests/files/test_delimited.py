import datetime as dt
import gzip

import pytest

from dtcore.errors import DataError

pytestmark = pytest.mark.usefixtures("either_size")

CLEAN = """city,joined,amount,ok
Zürich,2024-01-05,1234.5,yes
Paris,2024-02-17,20.25,no
Besançon,2023-11-30,-3.75,none
Paris,2024-03-04,,no
"""
EXPECTED = {
    "city": ["Zürich", "Paris", "Besançon", "Paris"],
    "joined": [dt.date(2024, 1, 5), dt.date(2024, 2, 17), dt.date(2023, 11, 30), dt.date(2024, 3, 4)],
    "amount": [1234.5, 20.25, -3.75, None],
    "ok": ["yes", "no", "none", "no"],
}
LINES = CLEAN.splitlines()


def each_line(change):
    return "".join(change(line) + "\n" for line in LINES)


SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    **{codec: CLEAN.encode(codec) for codec in ("utf-16", "utf-16-le", "utf-32")},
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "ctrl-z": CLEAN + "\x1a",
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "full-width commas": CLEAN.replace(",", "，"),
    "list commas": CLEAN.replace(",", "、"),
    "Chinese keyboard": CLEAN.replace(",,", ",？,").replace(",", "，").replace(".", "。"),
    "full-width spaces": CLEAN.replace(",,", ",?,").replace(",", "\u3000"),
    "both spaces": CLEAN.replace(",,", "\u3000?,").replace(",", " "),
    "spaces": CLEAN.replace(",,", ",?,").replace(",", " "),
    "aligned": each_line(lambda line: "".join(f"{cell or '?':>12}" for cell in line.split(","))),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "accounting": CLEAN.replace("-3.75", "($3.75)").replace("20.25", "$20.25"),
    "padding": each_line(lambda line: " " + line.replace(",", " , ") + "\xa0"),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted and padded": each_line(lambda line: '"' + line.replace(",", '" , "') + '" '),
    "empty rows": "\n\n" + CLEAN.replace("yes\n", "yes\n\n  \n,,,\n") + ",,,\n\n",
    "empty columns": each_line(lambda line: f",{line},,"),
    "separator after rows": LINES[0] + "\n" + "".join(f"{line},\n" for line in LINES[1:]),
    "title": "Members, by city\n\n" + CLEAN,
    "padded title": "Members,,,\nExported:,2024-05-01,,\n,,,\n" + CLEAN,
    "comments": "# a, b, c, d, e\n# more\n" + CLEAN,
    "stated separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "joined files": CLEAN.replace("yes\n", f"yes\n{LINES[0]}\n"),
    "pandas index": "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(LINES)),
    "r row names": "".join(f"{i},{line}\n" if i else f"{line}\n" for i, line in enumerate(LINES)),
    **{
        f"missing {text}": CLEAN.replace(",,", f",{text},")
        for text in ("?", "NA", "N/A", "NaN", "NULL", "#N/A")
    },
}


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_table(read, way):
    assert read(SAVED[way]).to_dict() == EXPECTED


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("gbk", "色泽,根蒂,好瓜\n青绿,蜷缩,是\n乌黑,稍蜷,否\n"),
        ("gbk", "年龄,类别\n青年,否\n中年,是\n"),
        ("big5", "色澤,根蒂,好瓜\n青綠,蜷縮,是\n烏黑,稍蜷,否\n"),
        ("cp932", "天気,気温,遊ぶ\n晴れ,暑い,いいえ\n曇り,寒い,はい\n"),
        ("cp1251", "погода,игра\nсолнечно,нет\nдождь,да\n"),
        ("cp1252", "größe,prix\ncafé,élevé\nthé,5 €\n"),
        ("cp1250", "miasto;pogoda\nŁódź;słońce\nKraków;śnieg\nGdańsk;mgła\n"),
        ("cp949", "날씨,경기\n맑음,예\n흐림,아니오\n"),
        ("gbk", "a,b\n" + "x,y\n" * 5000 + "青绿,蜷缩\n乌黑,稍蜷\n浅白,硬挺\n"),
        ("cp932", "a,b\n" + "x,y\n" * 5000 + "晴れ,暑い\n曇り,寒い①\n"),
        ("cp1251", "a,b\n" + "x,y\n" * 5000 + "солнечно,нет\nдождь,да\n"),
        ("cp1252", "item,price\ntea,£5\ncake,£3.50\n"),
        ("cp1252", "a,b\n" + "x,y\n" * 60_000 + "café,Zürich\n"),
    ],
    ids=lambda value: value[:6],
)
def test_legacy_encodings(read, codec, text):
    table = read(text.encode(codec))
    assert table.to_dict() == read(text).to_dict()
    assert "--encoding" in table.notes[0]


def test_a_very_short_western_file(read):
    assert read(CLEAN.encode("cp1252")).to_dict() == EXPECTED


@pytest.mark.parametrize("codec", ["cp1252", "cp1250", "mac-roman"])
def test_a_given_encoding_overrides_the_guess(read, codec):
    assert read(CLEAN.encode(codec), encoding=codec).to_dict() == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 has 2 cells, but line 1 has 3"),
        ("a,b,c\n1,2,3\n\n4,5,6,7\n", "Line 4 has 4 cells"),
        ("a,b,c\n1,2\n3,4,5,6\n7,8,9\n", "Line 2 has 2 cells"),
        ("1,2\n3,4,5\n6,7,8\n9,9,9\n", "Line 2 has 3 cells"),
        ("a,b\n" + "1,x\n" * 300 + "2\n3,y\n", "Line 302 has 1 cell,"),
        ("a,b\n" + "1,x\n" * 300 + "2,y,z\n", "Line 302 has 3 cells"),
        ("a,b\n" + '1,"x,y"\n' * 300 + "2\n", "Line 302 has 1 cell,"),
        ('a,b\n1,"x\n2,y\n3,z\n', "Line 2: a cell that starts with a quote"),
        ("a,b\n" + "1,x\n" * 300 + '2,"y\n3,z\n', "Line 302: a cell that starts with a quote"),
        (
            "a,b\n\n" + "1.5,x\n2,y\n" * 150 + "\noops,z\n",
            "Line 304: 'oops' in column 'a' is not one of its numbers",
        ),
        ("a,b\n1,x\n2,y\n3,z\n-,x\n", "Line 5: '-' .* is not one.*--missing-values.*--categorical"),
        ("a,b\n1,yes\n2,yes\n3,Yes\n", "Line 4: 'Yes' in column 'b' differs from 'yes'"),
        ("d,b\n01/02/2024,x\n03/04/2024,y\n", "Line 2: '01/02/2024'.*--day-first.*--month-first"),
        ("d,b\n31/01/2024,x\n01/31/2024,y\n", "Line 3: '01/31/2024' .* its dates with the day first"),
        ("d,b\n2024-01-31,x\n2024-02-30,y\n2024-03-01,y\n", "Line 3: .* not one of its dates"),
        ("a;b\n1,234;x\n5;y\n", "Line 2: '1,234'.*--decimal"),
        ("n,v\na,1\nb,2\nTotal,3\n", "Line 4 looks like a row of totals"),
        ("a,b,c\nx,y,z\nx，y,z\nu,v,w\n", "Line 3 has the comma '，' where other lines have ','"),
        ("a，b，c\nx，y，z\nx，y,z\nu，v，w\n", "Line 3 has the comma ','"),
        ("id,b，c\n1,y,z\n2,v,w\n", "Line 1 has the comma '，'"),
        ("a，b，c\nx,y,z\nu,v,w\n", "Line 1 has the comma '，'"),
        ("a,b\n" + "1,x\n" * 300 + "2，y\n", "Line 302 has the comma '，'"),
        ("a,b\n青绿,是\n-,否\n", "Line 3: '-' in column 'a' may be a label.*--missing-values.*--categorical"),
        ("a,b\nred,1\n—,2\n", "Line 3: '—' in column 'a' may be a label"),
        ("a;b\n950;x\n1.200;y\n", "Line 3: '1.200'.*--decimal"),
        ("a;b\n" + "950;x\n" * 300 + "1.200;y\n", "Line 302: '1.200'.*--decimal"),
        ("a,b\n" + "1,x\n" * 300 + '2,"y"z\n', "Line 302: a cell that starts with a quote"),
        ("2024,grade\n" + "5,A\n7,B\n" * 5, "first row .2024, grade. .*--header.*--no-header"),
        ("born,b\n31/1/65,x\n30/1/72,y\n", "'born' may span 1968 or 2068"),
        ("a,a\n1,2\n", "Duplicate column names"),
        ("", "empty"),
        ('[{"a": 1, "b": 2}]', "JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_doubtful_files_are_refused_with_the_place(read, text, message):
    with pytest.raises(DataError, match=f"table.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a,b\n1,x\n2,y\n-,x\n", {"missing": ["-"]}, [1, 2, None]),
        ("a,b\n1,x\n-999.0,y\n-999,x\n", {"missing": "-999"}, [1, None, None]),
        ("a,b\nNA,1\n?,2\n,3\n", {"missing": []}, ["NA", "?", None]),
        ("a,b\n1,x\n2,y\n-,x\n", {"categorical": ["a"]}, ["1", "2", "-"]),
        ("a,b\nred,1\n-,2\n", {"missing": "-"}, ["red", None]),
        ("a,b\nred,1\n-,2\n", {"categorical": "a"}, ["red", "-"]),
        ("a,b\n+,1\n-,2\n", {}, ["+", "-"]),
        ("西瓜，第二版\na,b\n1,x\n2,y\n", {}, [1, 2]),
        ("a,b\n1.50,x\n1.5,y\n", {"categorical": "a"}, ["1.50", "1.5"]),
        ("a,b\n10,x\n2,y\n", {"categorical": "all"}, [10, 2]),
        ("a,b\nx,1\nX,2\n", {"categorical": [0]}, ["x", "X"]),
        ("a,b\n01/02/2024,x\n", {"day_first": True}, [dt.date(2024, 2, 1)]),
        ("a,b\n01/02/2024,x\n", {"day_first": False}, [dt.date(2024, 1, 2)]),
        ("a,b\n01/02/2024,01/13/2024\n", {}, [dt.date(2024, 1, 2)]),
        ("a;b\n1,234;x\n", {"decimal": ","}, [1.234]),
        ("a;b\n1,234;x\n", {"decimal": "."}, [1234]),
        ("a;b\n1.234;x\n", {}, [1.234]),
        ("a;b\n1.234;0,5\n", {}, [1234]),
        ("a;b\n1,234;0,5\n", {}, [1.234]),
        ('a,b\n"1,234",0.5\n', {}, [1234]),
        ("\ufeff007,x\n7,x\n", {"names": ["a", "b"]}, ["007", "7"]),
        ("a,b\n007,x\n7,y\n", {}, ["007", "7"]),
        ("a,b\n" + "7,x\n" * 70_000 + "007,y\n", {}, ["7"] * 70_000 + ["007"]),
        ("a,b\n" + "7,x\n" * 300 + "?,y\nNA,y\n", {}, [7] * 300 + [None, None]),
        ("b,a\n" + "1,x\n" * 300 + '2, "y"\n', {}, ["x"] * 300 + ["y"]),
        ("b,a\n" + "1,x\n" * 300 + '2,5" nail\n', {}, ["x"] * 300 + ['5" nail']),
        ("a,b\n1,2\n?,?\n\n,\n3,4\n", {}, [1, None, 3]),
        ("a\n1\n?\n\n3\n", {}, [1, None, 3]),
        ("a,b\nEU,1\nNA,2\nUS,3\n", {}, ["EU", "NA", "US"]),
        ("a,b\nYES,1\nNA,2\nNO,3\n", {}, ["YES", None, "NO"]),
        ("a,b\nTRUE,1\nFALSE,2\n", {}, ["TRUE", "FALSE"]),
        ("a,b\n" + "2,x\n3,x\n5more,y\n" * 2, {}, ["2", "3", "5more"] * 2),
        ("a,b\n3G,1\n4G,2\n", {}, ["3G", "4G"]),
        ("a,b\n3 kg,1\n4 kg,2\n", {}, [3, 4]),
        ('a,b\n"x,\n""y""",1\nz,2\n', {}, ['x,\n"y"', "z"]),
        ("a\nNew York\nRome\nSan José\n", {}, ["New York", "Rome", "San José"]),
        ("a:b\n1:2\n", {"separator": ":"}, [1]),
        ("p,q\nr,s\na,b\n1,2\n", {"skip": 2}, [1]),
        ("x,y\nz,w\n", {"header": False, "names": ["a", "b"]}, ["x", "z"]),
        ("p,q\n5,6\n", {"names": ["a", "b"]}, [5]),
        ("1 5 x\n2 6 y\n3 7 x\n", {"names": ["a", "b"]}, [5, 6, 7]),
        ("a,b,c\n1,5,x\n2,6,y\n3,7,x\n", {"row_numbers": False}, [1, 2, 3]),
        ("a,b\n1,x\n2,y\n3,x\n", {}, [1, 2, 3]),
        ("a,b\n", {}, []),
        ("a,b\n00,x\n07,y\n11,x\n", {"numeric": "a"}, [0, 7, 11]),
        ("a,b\n00,1\n07,2\n", {"numeric": ["A"], "categorical": "all"}, [0, 7]),
        ("a,b,c\n1,5,x\n2,6,y\n3,7,x\n", {"numeric": "a"}, [1, 2, 3]),
        ("'a','b'\n'20','no'\n'24','yes'\n", {}, [20, 24]),
        ("a,b\n" + "x,1\n" * 300 + "'New York, NY',2\n", {}, ["x"] * 300 + ["New York, NY"]),
        ("a,b\n'it''s' , 1\n'x',2\n", {}, ["it's", "x"]),
        ("a,b\n'90s,1\nO'Brien,2\nsay 'hi',3\n", {}, ["'90s", "O'Brien", "say 'hi'"]),
        ("a,b\n\"x,'y',z\",1\nw,2\n", {}, ["x,'y',z", "w"]),
        ('a,b\n"say ""hi"" , ok",1\n" , x" ,2\n', {}, ['say "hi" , ok', ", x"]),
        ('a,b\n"x\n""y"" ,\nz" ,1\nw,2\n', {}, ['x\n"y" ,\nz', "w"]),
        ("a,b\r\n" + "w,2\r\n" * 300 + '"x\r\ny",1\r\n', {}, ["w"] * 300 + ["x\ny"]),
        ("PAR1,a\n5,6\n", {}, [6]),
        ("a,b\n9:05,x\n36:00,y\n1:30 PM,x\n", {}, [32_700, 129_600, 48_600]),
        ("a,b\n59:30,x\n1:02:10,y\n", {}, ["59:30", "1:02:10"]),
        ("a,b\n2024-01-02,x\n45292,y\n2024-01-03,y\n", {}, [dt.date(2024, 1, day) for day in (2, 1, 3)]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_column_a_is_read_as_meant(read, text, options, expected):
    assert read(text, **options)["a"] == expected


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", ("x0", "x1", "x2"), 2),
        ("?,rare,1\n4,a,2\n5,a,3\n", ("x0", "x1", "x2"), 3),
        ("a,x\nb,y\na,y\n", ("x0", "x1"), 3),
        ("a,x\na,x\nb,y\nb,y\n", ("x0", "x1"), 4),
        ("Report,,\n1.5,2,x\n3,4,y\n", ("x0", "x1", "x2"), 2),
        ("n,a,b\n1.0,5,x\n2.0,5,y\n3.0,6,x\n", ("a", "b"), 3),
        ("5,,\n1,2,3\n4,5,6\n", ("x0", "x1", "x2"), 3),
        ("colour,size\nred,big\nblue,small\n", ("colour", "size"), 2),
        ("a,,c\nred,big,x\nblue,small,y\n", ("a", "x1", "c"), 2),
        ("land,2019,2020\nPeru,1.5,2\nChad,3,4\n", ("land", "2019", "2020"), 2),
        ("0,1,2\n0.5,1.5,2\n3,4,5\n", ("0", "1", "2"), 2),
        ("0,1,2\n2,1,0\n1,1,1\n", ("x0", "x1", "x2"), 3),
        ("300,350,400,kind\n" + "311,402,365,A\n290,333,512,B\n" * 3, ("300", "350", "400", "kind"), 6),
        ("10,20,30,40,50,60\n1,5,2,8,3,9\n4,4,1,7,2,6\n", ("10", "20", "30", "40", "50", "60"), 2),
        ("|a remark\n5,x\n7,y\n9,x\n", ("x0", "x1"), 3),
        ("id,a,b\n9,1,x\n4,1,y\n", ("a", "b"), 2),
        ("id,a,b\n9,1,x\n9,1,y\n", ("id", "a", "b"), 2),
    ],
)
def test_header_and_row_numbers_are_told_from_data(read, text, names, n_rows):
    table = read(text)
    assert (table.names, table.n_rows) == (names, n_rows)


def test_each_guess_names_its_option(read):
    text = "Sales\nn;when;much;area\n1;31/01/2024;1,5;EU\n2;01/02/2024;2;NA\n3;02/02/2024;3;US\n"
    notes = read(text).notes
    flags = [
        "--separator",
        "--skip",
        "--no-header",
        "--keep-row-numbers",
        "--missing-values",
        "--month-first",
        "--decimal",
    ]
    assert sorted(flag for flag in flags for note in notes if flag in note) == sorted(flags)
    told = {
        "separator": ";",
        "skip": 1,
        "header": True,
        "row_numbers": True,
        "missing": [],
        "day_first": True,
    }
    assert read(text, decimal=",", **told).notes == ()
