"""Weka's ARFF: declared columns, then dense or sparse rows."""

import calendar
import datetime as dt
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np

from dtcore import limits
from dtcore.data.scalars import to_number
from dtcore.data.table import Column
from dtcore.errors import DataError
from dtcore.files.dates import MONTHS
from dtcore.files.declared import Field, check_fields, tabulate, with_weights
from dtcore.files.grid import Grid, Row
from dtcore.files.options import Options

Lines = Iterator[tuple[int, str]]

_QUOTED = re.compile("|".join(rf"{q}[^{q}\\]*+(?:\\.[^{q}\\]*+)*+{q}" for q in "'\""))
_WORD = re.compile(_QUOTED.pattern + r"""|[^\s,{}%'"][^\s,{}%]*+|[{}]|[%'"].*""", re.ASCII)
_NEEDLESS_ESCAPE = re.compile(r"(\\(?:u[0-9a-fA-F]{4}|[0-3][0-7]{2}|[nrtbf\\]))|\\")
_DATE_PART = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|.", re.DOTALL)
_HOURS = {"H": range(24), "k": range(1, 25), "K": range(12), "h": range(1, 13)}
_ZONES = (
    "Z+0 UTC+0 GMT+0 WET+0 WEST+1 BST+1 CET+1 CEST+2 EET+2 EEST+3 MSK+3 HKT+8 SGT+8 JST+9 KST+9 AEST+10 AEDT+11 "
    "NZST+12 NZDT+13 AST-4 ADT-3 EST-5 EDT-4 CST-6 CDT-5 MST-7 MDT-6 PST-8 PDT-7 AKST-9 AKDT-8 HST-10"
)
_ZONE_HOURS = dict(re.findall(r"([A-Z]+)(\S+)", _ZONES))
_LEFT_OUT = "{}"
"""Stands for a date that a sparse row leaves out, which is 0 like any number."""


def read_arff(text: Iterable[str], options: Options) -> Grid:
    lines = enumerate(text, 1)
    fields = _read_header(lines)
    weights: dict[int, float] = {}
    grid = tabulate(fields, _read_rows(lines, fields, weights), _unquote, options)
    cells = np.ones(len(grid.columns[0]))
    cells[list(weights)] = list(weights.values())
    return with_weights(grid, cells, options) if weights else grid


def _words(line: str, number: int) -> list[str]:
    """A line's words, still in their quotes, without its comment."""
    words = _WORD.findall(line)
    if words and words[-1][0] == "%":
        words.pop()
    elif words and words[-1][0] in "'\"" and not _QUOTED.fullmatch(words[-1]):
        raise DataError(f"Line {number}: the quote in {words[-1][:40]} is never closed.")
    return words


def _unquote(word: str) -> str:
    if not word.startswith(("'", '"')):
        return word
    if "\\" not in word:
        return word[1:-1]
    escaped = _NEEDLESS_ESCAPE.sub(r"\1", word[1:-1]).encode("ascii", "backslashreplace")
    # Java escapes a character past U+FFFF as two halves.
    return escaped.decode("unicode_escape").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _read_header(lines: Lines) -> list[Field]:
    fields = []
    for number, line in lines:
        words = _words(line, number)
        keyword = words[0].lower() if words else "@relation"
        if keyword == "@attribute":
            fields.append(_read_attribute(words, number, lines))
        elif keyword == "@data":
            if not fields or len(words) > 1:
                raise DataError(f"Line {number}: @data must stand alone, after the @attribute lines.")
            check_fields(fields)
            return fields
        elif keyword not in ("@relation", "@inputs", "@input", "@outputs", "@output"):
            raise DataError(f"Line {number}: expected @attribute or @data, but found {words[0][:40]!r}.")
    raise DataError("An ARFF file needs an @data line, and this has none.")


def _read_attribute(words: list[str], number: int, lines: Lines) -> Field:
    if len(words) < 3:
        raise DataError(f"Line {number}: an @attribute needs a name and a type.")
    name, kind = _unquote(words[1]), words[2].lower().partition("[")[0]
    if kind == "{":
        values, more = [], words[3:]
        while "}" not in more:
            values += more
            later, line = next(lines, (0, "@"))
            if line.lstrip().startswith("@"):
                raise DataError(f"Line {number}: the values of {name!r} lack their closing brace.")
            more = _words(line, later)
        categories = tuple(dict.fromkeys(map(_unquote, values + more[: more.index("}")])))
        return Field(Column(name, "categorical", categories, True))
    if kind in ("numeric", "real", "integer"):
        return Field(Column(name, "numeric"))
    if kind == "string":
        return Field(Column(name, "categorical"))
    if kind == "date":
        # Braces after the pattern hold the column's own weight, which trees have no use for.
        return _date_field(name, " ".join(map(_unquote, takewhile("{".__ne__, words[3:]))), number)
    raise DataError(
        f"Line {number}: the type of {name!r} must be numeric, string, date or {{values}}, "
        f"not {words[2][:40]!r}. A name with spaces needs quotes."
    )


def _date_field(name: str, pattern: str, number: int) -> Field:
    """A column of dates in a pattern of Java's SimpleDateFormat, or else in ISO's form."""
    form, widths = "", {}
    for match in _DATE_PART.finditer(pattern):
        part, letter = match[0], match[1]
        if not letter:
            form += re.escape(re.sub("'(')?", r"\1", part))
            continue
        if letter not in "yMdDEHkKhmsSazZX" or letter in widths:
            raise DataError(f"Line {number}: cannot use {part!r} in the date format of {name!r}. Remove it.")
        widths[letter] = len(part)
        # A number takes all the digits, unless another follows at once.
        most = len(part) if re.match("(?!MMM)[yMdDHkKhmsS]", pattern[match.end() :]) else 9
        cell = "[a-z]+" if letter in "Ea" or part.startswith("MMM") else f"[0-9]{{1,{most}}}+"
        form += f" *(?P<{letter}>{'[a-z]*(?:[+-][0-9:]+)?' if letter in 'zZX' else cell})"
    spelling = re.compile(form, re.IGNORECASE)

    def parse(text: str) -> float:
        if text == _LEFT_OUT or not pattern:
            return 0 if text == _LEFT_OUT else to_number(dt.datetime.fromisoformat(text))
        if not (found := spelling.fullmatch(text)):
            raise ValueError(text)
        return _java_seconds(found.groupdict(), widths.get("y", 4) <= 2)

    column = Column(name, "numeric", time="date" if pattern and widths.keys() <= set("yMdDE") else "datetime")
    return Field(column, parse, f"a date like {pattern or '2024-12-31T23:59:59'}")


def _java_seconds(parts: dict[str, str], has_short_year: bool) -> float:
    """As in Java, what a pattern lacks comes from 1970-01-01, and S counts milliseconds: .5 is 0.005."""
    year, day = int(parts.get("y", 1970)), int(parts.get("d", 1))
    minute, second, millis = (int(parts.get(letter, 0)) for letter in "msS")
    month = MONTHS.get(parts.get("M", "").lower()) or int(parts.get("M", 1))
    if has_short_year and len(parts["y"]) == 2:
        today = dt.date.today()
        earliest = today.year - 80 + ((month, day) <= (today.month, today.day))
        year = earliest + (year - earliest) % 100
    hour, is_pm = 0, ["am", "pm"].index(parts.get("a", "am").lower())
    for letter, hours in _HOURS.items():
        if letter in parts:
            hour = hours[hours.index(int(parts[letter]))] % len(hours) + 12 * (is_pm and len(hours) == 12)
    zone = parts.get("z", parts.get("Z", parts.get("X", "Z"))).upper()
    if not (shift := re.fullmatch(r"(?:GMT)?([+-])(\d\d?):?(\d\d)?", _ZONE_HOURS.get(zone, zone))):
        raise ValueError(zone)
    time = dt.datetime(year, month, day, hour, minute, second, 1000 * millis)
    if "D" in parts:
        time += dt.timedelta(range(1, 366 + calendar.isleap(year)).index(int(parts["D"])))
    return to_number(time) - int(shift[1] + "60") * (60 * int(shift[2]) + int(shift[3] or 0))


def _read_rows(lines: Lines, fields: list[Field], weights: dict[int, float]) -> Iterator[Row]:
    """Each row's words. The weights that rows state go into `weights`, by row."""
    width, row = len(fields), 0
    zeros = [_zero(field.column) for field in fields]
    for number, line in lines:
        braced = "{" in line or "}" in line
        if braced or "'" in line or '"' in line or "%" in line or not line.isascii():
            words = _words(line, number)
        else:
            words = line.replace(",", " ").split()
        if not words:
            continue
        if braced:
            if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
                weights[row] = _weight(words[-2], number)
                del words[-3:]
            if words[0] == "{":
                limits.check_limit(
                    (row + 1) * width * 8, limits.MAX_FILE_BYTES, "bytes in the rows, made dense"
                )
                words = _fill(words, zeros, number)
            elif "{" in words or "}" in words:
                raise DataError(f"Line {number}: a value with a brace in it needs quotes.")
        if len(words) != width:
            raise DataError(
                f"Line {number} has {len(words)} values, but {width} columns are declared. "
                "Write ? for a missing value, and put quotes round one with spaces or commas."
            )
        yield number, words
        row += 1


def _weight(word: str, number: int) -> float:
    try:
        return float(word)
    except ValueError:
        raise DataError(f"Line {number}: the row's weight {word[:40]!r} is not a number.") from None


def _zero(column: Column) -> str:
    """The word for a cell that a sparse row leaves out: 0, or the first declared value."""
    if column.categories:
        return "'" + re.sub(r"(['\\])", r"\\\1", column.categories[0]) + "'"
    return _LEFT_OUT if column.time else "0" if column.kind == "numeric" else "?"


def _fill(words: list[str], zeros: list[str], number: int) -> list[str]:
    """A sparse row, {position value, ...}, made dense."""
    positions, values = words[1:-1:2], words[2:-1:2]
    if words[-1] != "}" or len(positions) != len(values) or "{" in values or "}" in values:
        raise DataError(f"Line {number}: a sparse row must be written {{position value, position value}}.")
    row, seen = zeros.copy(), set()
    for word, value in zip(positions, values, strict=True):
        position = int(word) if word.isdecimal() and len(word) < 10 else len(row)
        if position >= len(row) or position in seen:
            raise DataError(
                f"Line {number}: {word[:40]!r} is repeated, or is not a position from 0 to {len(row) - 1}."
            )
        row[position] = value
        seen.add(position)
    return row
